"""Measures of the glottal source, from 50 ms of the flow's derivative around each frame and its pitch."""

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from diarcore.audio.signal import RATE
from diarcore.numerics.jit import kernel
from diarcore.numerics.stft import Floats, hann, power

from .pitch import LENGTH

SOURCE_LENGTH = 800  # three periods at 60 Hz; in 25 ms a low voice's harmonics would run together
N_FFT = 1024
BANDS, N_CEPSTRUM = 4, 256
QUEFRENCY_S = N_FFT / RATE / N_CEPSTRUM  # from one bin of a band's cepstrum to the next
REST = slice(round(0.001 / QUEFRENCY_S), round(0.021 / QUEFRENCY_S))  # under 1 ms lies the spectrum's envelope
HARMONICS = 10


def levels_db(derivatives: Floats) -> Floats:
    """(n_frames, N_FFT / 2 + 1), each frame on a scale of its own."""
    peaks = np.abs(derivatives).max(axis=1, keepdims=True) + np.float32(1e-30)
    return 10 * np.log10(power(scipy.fft.rfft(derivatives / peaks * hann(SOURCE_LENGTH), N_FFT)) + np.float32(1e-10))


def hnr(levels: Floats, hz: Floats) -> Floats:
    """(n_frames, BANDS) in dB: each band's cepstral peak at the period, over the mean of the rest of its cepstrum."""
    bands = levels[:, :-1].reshape(len(levels), BANDS, N_FFT // 2 // BANDS)
    ramp = np.linspace(-1, 1, bands.shape[2], dtype=np.float32)
    slopes = (bands * ramp).sum(axis=2, keepdims=True) / (ramp**2).sum()
    ripple = bands - bands.mean(axis=2, keepdims=True) - slopes * ramp
    cepstra = np.abs(scipy.fft.rfft(ripple, N_CEPSTRUM)[:, :, REST]) + np.float32(1e-6)
    periods = 1 / hz[:, None, None] / np.float32(QUEFRENCY_S)
    near = np.abs(np.arange(REST.start, REST.stop, dtype=np.float32) - periods) <= 1 + 0.05 * periods
    rest = (cepstra * ~near).sum(axis=2) / (~near).sum(axis=2, dtype=np.float32)
    return 20 * np.log10((cepstra * near).max(axis=2).clip(1e-6) / rest)


@kernel
def harmonics(levels: Floats, hz: Floats) -> Floats:
    """(n_frames, HARMONICS − 1): the flow's first harmonic over each later one, in dB."""
    out, heights = np.empty((len(hz), HARMONICS - 1), np.float32), np.empty(HARMONICS)
    for t, level in enumerate(levels):
        spacing = hz[t] * N_FFT / RATE
        for k in range(1, HARMONICS + 1):
            last = min(round((k + 0.3) * spacing), len(level) - 2)
            first = min(round((k - 0.3) * spacing), last)
            top = first + np.argmax(level[first : last + 1])
            left, right = level[top] - level[top - 1], level[top] - level[top + 1]
            between_bins = (left - right) ** 2 / (8 * (left + right)) if min(left, right) > 0 else 0.0
            derivative_gain = 20 * np.log10(np.sin(np.pi * k * hz[t] / RATE))
            heights[k - 1] = level[top] + between_bins - derivative_gain
        for k in range(1, HARMONICS):
            out[t, k - 1] = heights[0] - heights[k]
    return out


@kernel
def naq(derivatives: Floats, hz: Floats) -> NDArray[np.float32]:
    """(n_frames, 1): the flow's amplitude over the derivative's peak and the period, averaged over the frame's periods.

    The peak is the largest of either sign. In a voice that is the closure's, however the microphone was wired.
    """
    out = np.zeros((len(hz), 1), np.float32)
    for t, derivative in enumerate(derivatives):
        period = round(RATE / hz[t])
        count = max(LENGTH // period, 1)
        first = (len(derivative) - count * period) // 2
        for start in range(first, first + count * period, period):
            cycle = derivative[start : start + period]
            mean, flow, lowest, highest, peak = cycle.mean(), 0.0, 0.0, 0.0, 1e-30
            for value in cycle:
                flow += value - mean
                lowest, highest, peak = min(lowest, flow), max(highest, flow), max(peak, abs(value - mean))
            out[t, 0] += (highest - lowest) / (peak * RATE / hz[t]) / count
    return out
