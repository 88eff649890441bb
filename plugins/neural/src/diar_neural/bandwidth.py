"""How high a recording's sound reaches, whatever its file's rate, and a stand-in for the top that resampling takes."""

from functools import cache

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from diarcore.audio.signal import RATE, Samples, Signal
from diarcore.components import FeatureExtractor
from diarcore.numerics.stft import hann, power
from diarcore.run import Run

TELEPHONE_HZ, RESAMPLED_HZ, FULL_HZ = 4000, 7600, RATE // 2
# For each edge: a band under it, a band over it, and the least fall in decibels from the one to the other.
EDGES = {TELEPHONE_HZ: ((2500, 3300), (4400, 7000), 25), RESAMPLED_HZ: ((7000, 7400), (7800, 7950), 12)}
N_FFT, PROBE, MOST_PROBES = 512, 2048, 256

STEP, TAPS = 16, 128  # one sample in 16 holds a band of 500 Hz
TOP_GAIN = 0.7


class Bandwidth(FeatureExtractor):
    """Where the enhanced signal's spectrum ends, in hertz: 4000 for telephone sound, 7600 if resampled, else 8000."""

    name = "bandwidth"
    gives = int

    def __call__(self, run: Run) -> int:
        return bandwidth_hz(run.enhanced)


def bandwidth_hz(signal: Signal) -> int:
    """The lowest edge at which the mean spectrum of short probes, from all through one channel, falls steeply."""
    starts = range(0, signal.n_samples, max(signal.n_samples // MOST_PROBES, PROBE))
    frames = np.array([signal.read(start, start + PROBE) for start in starts], np.float32).reshape(-1, N_FFT)
    spectrum = power(scipy.fft.rfft(frames * hann(N_FFT))).sum(axis=0, dtype=np.float64)

    def level(band_hz: tuple[int, int]) -> float:
        return float(spectrum[band_hz[0] * N_FFT // RATE : band_hz[1] * N_FFT // RATE].mean())

    steep = (edge for edge, (under, over, db) in EDGES.items() if level(over) * 10 ** (db / 10) < level(under))
    return next(steep, FULL_HZ)


def with_top(samples: Samples) -> Samples:
    """The samples, a multiple of 16, plus their band from 7 to 7.5 kHz mirrored into that from 7.5 to 8 kHz.

    Keeping every 16th sample of a band 500 Hz wide mirrors it into its neighbours; the second filter picks one.
    """
    lower, upper = _filters()
    parts = TAPS // STEP
    products = lower @ np.pad(samples, TAPS - STEP).reshape(-1, STEP).T
    kept = np.sum([row[part : len(row) - parts + 1 + part] for part, row in enumerate(products)], axis=0)
    return samples + TOP_GAIN * (np.ascontiguousarray(sliding_window_view(kept, parts)) @ upper[::-1]).ravel()


@cache
def _filters() -> NDArray[np.float32]:
    """(2, TAPS / STEP, STEP): band-passes around 7.25 and 7.75 kHz."""
    times = np.arange(TAPS) - (TAPS - 1) / 2
    lowpass = np.sinc(times / (2 * STEP)) * np.hanning(TAPS)
    bands = 2 * lowpass / lowpass.sum() * np.cos(2 * np.pi * np.array([[7250], [7750]]) / RATE * times + np.pi / 4)
    return (bands * [[1], [STEP]]).astype(np.float32).reshape(2, -1, STEP)
