"""GCC-PHAT: the cross-correlation of two channels with every frequency given the same weight."""

from collections.abc import Sequence

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from diarcore.audio.signal import RATE, Signal, blocks, to_samples
from diarcore.numerics.jit import kernel
from diarcore.numerics.stft import Spectra, hann, stft
from diarcore.pairs import Peaks
from diarcore.run import Run

from .peaks import MARGIN, Floats, best_peaks

BLOCK_S = 10.0


def block_peaks(samples: Floats, pairs: NDArray[np.intp], max_lag: int) -> Floats:
    """(n_pairs,) the height of each pair's highest peak in one long window, (n_channels, n_samples)."""
    n_fft = scipy.fft.next_fast_len(max(samples.shape[1], max_lag + MARGIN) + max_lag + MARGIN + 1, real=True)
    spectra = scipy.fft.rfft(samples * hann(samples.shape[1]), n_fft)
    _whiten(spectra.view(np.float32))
    heights = []
    for some in blocks(len(pairs), 16):
        cross = np.empty((len(some), spectra.shape[1]), np.complex64)
        for row, (first, second) in zip(cross, pairs[some.start : some.stop], strict=True):
            np.multiply(spectra[second], spectra[first].conj(), out=row)
        heights.append(
            best_peaks(scipy.fft.irfft(cross, n_fft), np.arange(len(some), dtype=float), max_lag, 1)[1][:, 0]
        )
    return np.concatenate(heights)


def sliding_peaks(
    signal: Signal, pairs: NDArray[np.intp], run: Run, *, window_s: float, hop_s: float, max_delay_s: float, n_best: int
) -> Peaks:
    """The peaks of a window of `window_s` every `hop_s`.

    A window's cross-spectrum is the mean of those of the short frames in it, each whitened alone. So each channel is
    transformed once, for all its pairs and all the windows. Windows closer together than the short frames take their
    correlation from the two nearest, in proportion.
    """
    hop, max_lag = to_samples(hop_s), to_samples(max_delay_s)
    n_fft = max(1024, 1 << (2 * (max_lag + MARGIN)).bit_length())
    short_hop, taper = n_fft * 125 // 256, hann(n_fft)  # about half a frame, and a whole number of them in 250 ms
    span, stride = max(round(to_samples(window_s) / short_hop), 1), max(hop // short_hop, 1)
    channels: Sequence[int] = np.unique(pairs).tolist()

    def measure(frames: range) -> tuple[Floats, Floats]:
        # Window w is short frames w·stride to w·stride + span. `rows` says where the frames lie among the windows.
        centres = (np.arange(frames.start, frames.stop) + 0.5) * hop
        lead = (span - stride) // 2
        rows = (centres / short_hop - span / 2 + lead) / stride
        first = int(np.floor(rows[0]))
        n_windows = int(np.ceil(rows[-1])) - first + 1
        short = range(first * stride - lead, (first + n_windows - 1) * stride - lead + span)
        spectra: dict[int, Spectra] = {}
        for channel in channels:
            samples = signal.select([channel]).read_frames(short, short_hop, n_fft)[0]
            spectra[channel] = stft(samples, taper, short_hop, n_fft)
            _whiten(spectra[channel].view(np.float32))
        found = []
        for a, b in pairs:
            cross = _mean_cross_spectra(spectra[a].view(np.float32), spectra[b].view(np.float32), span, stride)
            found.append(best_peaks(scipy.fft.irfft(cross.view(np.complex64)), rows - first, max_lag, n_best))
        return np.stack([lags for lags, _ in found], axis=1), np.stack([heights for _, heights in found], axis=1)

    shape = signal.n_frames(hop), len(pairs), n_best
    delays_s, heights = np.empty(shape, np.float32), np.empty(shape, np.float32)
    pieces = blocks(shape[0], max(to_samples(BLOCK_S) // hop, 1))
    for frames, (lags, found) in zip(pieces, run.map(measure, pieces), strict=True):
        delays_s[frames.start : frames.stop], heights[frames.start : frames.stop] = lags / RATE, found
    return Peaks(delays_s, heights, hop / RATE)


@kernel
def _whiten(parts: Floats) -> None:
    """X/|X| in place, on (real, imaginary) pairs. Zeros stay zero."""
    flat = parts.ravel()
    for k in range(len(flat) // 2):
        real, imaginary = flat[2 * k], flat[2 * k + 1]
        scale = np.float32(1) / np.sqrt(real * real + imaginary * imaginary + np.float32(1e-30))
        flat[2 * k], flat[2 * k + 1] = real * scale, imaginary * scale


@kernel
def _mean_cross_spectra(first: Floats, second: Floats, span: int, stride: int) -> Floats:
    """The mean of second · conj(first) over `span` frames, every `stride` frames, as a running sum."""
    n_frames, width = first.shape
    means = np.empty(((n_frames - span) // stride + 1, width), np.float32)
    recent, total = np.zeros((span, width), np.float32), np.zeros(width, np.float64)
    product, scale = np.empty(width, np.float32), 1 / span
    for t in range(n_frames):
        a, b, oldest = first[t], second[t], recent[t % span]
        for k in range(width // 2):
            product[2 * k] = b[2 * k] * a[2 * k] + b[2 * k + 1] * a[2 * k + 1]
            product[2 * k + 1] = b[2 * k + 1] * a[2 * k] - b[2 * k] * a[2 * k + 1]
        for k in range(width):
            total[k] += np.float64(product[k]) - np.float64(oldest[k])
            oldest[k] = product[k]
        if t + 1 >= span and (t + 1 - span) % stride == 0:
            mean = means[(t + 1 - span) // stride]
            for k in range(width):
                mean[k] = total[k] * scale
    return means
