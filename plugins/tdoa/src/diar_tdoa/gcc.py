"""The generalised cross-correlation (GCC) of pairs of channels.

A window's cross-spectrum is the mean of those of the short frames in it. So each channel is transformed once, for all
its pairs and all the windows. Under PHAT, which gives every frequency the same weight, each frame is whitened alone.
"""

from collections.abc import Iterator

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from diarcore.audio.signal import RATE, Signal, blocks, to_samples
from diarcore.numerics.jit import kernel
from diarcore.numerics.stft import hann, power, stft
from diarcore.pairs import Peaks
from diarcore.run import Run

from .peaks import MARGIN, Floats, best_peaks
from .weightings import Weighting, weighted

BLOCK_S = 10.0
BATCH = 256  # correlations that are made at once, so that they stay in the CPU's cache


class Correlator:
    """The correlations of some pairs, over windows of about `window_s`, that reach `max_delay_s` either way."""

    def __init__(
        self, signal: Signal, pairs: NDArray[np.intp], window_s: float, max_delay_s: float, weighting: Weighting
    ) -> None:
        self.weighting = weighting
        self.signal, self.pairs, self.max_lag = signal, pairs, to_samples(max_delay_s)
        self.n_fft = max(1024, 1 << (2 * (self.max_lag + MARGIN)).bit_length())
        self.hop = self.n_fft * 25 // 32  # 50 ms for frames of 64 ms
        self.span = max(round(to_samples(window_s) / self.hop), 1)  # short frames in a window

    def windows(self, first: int, count: int, stride: int) -> Iterator[Floats]:
        """Circular correlations (a few pairs, count, n_fft). Window w starts at short frame first + w·stride."""
        frames, taper = range(first, first + (count - 1) * stride + self.span), np.sqrt(hann(self.n_fft))
        spectra, powers = {}, {}
        for channel in np.unique(self.pairs).tolist():
            samples = self.signal.select([channel]).read_frames(frames, self.hop, self.n_fft)[0]
            spectrum = stft(samples, taper, self.hop, self.n_fft)
            spectra[channel] = spectrum.view(np.float32)
            if self.weighting == "phat":
                _whiten(spectra[channel])
            else:
                powers[channel] = np.empty((count, self.n_fft // 2 + 1), np.float32)
                _sum_windows(powers[channel], power(spectrum) / np.float32(self.span), self.span, stride)
        for batch in blocks(len(self.pairs), max(BATCH // count, 1)):
            cross = np.empty((len(batch), count, self.n_fft // 2 + 1), np.complex64)
            for means, (a, b) in zip(cross, self.pairs[batch.start : batch.stop].tolist(), strict=True):
                _mean_cross_spectra(means.view(np.float32), spectra[a], spectra[b], self.span, stride)
                if self.weighting != "phat":
                    means[:] = weighted(means, powers[a], powers[b], self.weighting)
            yield scipy.fft.irfft(cross)

    def heights(self, most_windows: int, run: Run) -> Floats:
        """(n_windows, n_pairs) of the highest peak, in evenly spaced windows that do not overlap."""
        n_frames, rows = self.signal.n_frames(self.hop), np.arange(len(self.pairs), dtype=float)
        count = min(most_windows, max(n_frames // self.span, 1))

        def measure(first: int) -> Floats:
            curves = np.concatenate(list(self.windows(first, 1, 1)))[:, 0]
            return best_peaks(curves, rows, self.max_lag, 1)[1][:, 0]

        firsts = np.linspace(0, max(n_frames - self.span, 0), count).astype(int).tolist()
        return np.array(list(run.map(measure, firsts)))

    def peaks(self, hop_s: float, n_best: int, run: Run) -> Peaks:
        """Every `hop_s`. Windows closer together than the short frames blend the two nearest correlations."""
        hop = to_samples(hop_s)
        stride = max(hop // self.hop, 1)
        lead = (self.span - stride) // 2

        def measure(frames: range) -> list[tuple[Floats, Floats]]:
            # Where each frame's centre lies among windows that start at short frames w·stride − lead.
            rows = ((np.arange(frames.start, frames.stop) + 0.5) * hop / self.hop - self.span / 2 + lead) / stride
            first = int(np.floor(rows[0]))
            batches = self.windows(first * stride - lead, int(np.ceil(rows[-1])) - first + 1, stride)
            return [best_peaks(curve, rows - first, self.max_lag, n_best) for curves in batches for curve in curves]

        shape = self.signal.n_frames(hop), len(self.pairs), n_best
        delays_s, heights = np.empty(shape, np.float32), np.empty(shape, np.float32)
        pieces = blocks(shape[0], max(to_samples(BLOCK_S) // hop, 1))
        for frames, found in zip(pieces, run.map(measure, pieces), strict=True):
            for pair, (lags, height) in enumerate(found):
                delays_s[frames.start : frames.stop, pair] = lags / RATE
                heights[frames.start : frames.stop, pair] = height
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
def _mean_cross_spectra(means: Floats, first: Floats, second: Floats, span: int, stride: int) -> None:
    """means[w] = the mean of second · conj(first) over `span` frames from w·stride. Each product is formed once."""
    n_frames, width = first.shape
    products, scale = np.empty((n_frames, width), np.float32), np.float32(1 / span)
    for t in range(n_frames):
        a, b, product = first[t], second[t], products[t]
        for k in range(width // 2):
            product[2 * k] = (b[2 * k] * a[2 * k] + b[2 * k + 1] * a[2 * k + 1]) * scale
            product[2 * k + 1] = (b[2 * k + 1] * a[2 * k] - b[2 * k] * a[2 * k + 1]) * scale
    _sum_windows(means, products, span, stride)


@kernel
def _sum_windows(sums: Floats, frames: Floats, span: int, stride: int) -> None:
    """sums[w] = the sum of `span` frames from w·stride."""
    for w in range(len(sums)):
        total = sums[w]
        total[:] = 0
        for t in range(w * stride, w * stride + span):
            frame = frames[t]
            for k in range(len(total)):
                total[k] += frame[k]
