"""A position as a unit vector, so that the cosine says how near two are. It needs no geometry."""

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from diarcore.audio.signal import blocks
from diarcore.numerics.jit import kernel
from diarcore.run import Run

from .covariance import scatter
from .directions import FIRST_BIN, LENGTH, N_BINS, Directions, Floats
from .linkage import unit

REACH = 256  # samples of delay to either side: 5.5 m
MOST_PAIRS, N_PEAKS = 28, 4


def positions(pieces: list[range], directions: Directions, run: Run) -> tuple[Floats, Floats]:
    """Each piece's vector, and how sharp its peaks are, from 0 to 1.

    The vector has a bump at each pair's likeliest delays; or, if only one channel hears the piece, names that channel.
    """
    count = directions.n_channels
    pairs = np.array(np.triu_indices(count, 1))
    first, second = pairs[:, np.linspace(0, pairs.shape[1] - 1, min(pairs.shape[1], MOST_PAIRS)).astype(np.intp)]

    def measure(piece: range) -> tuple[Floats, Floats]:
        block = directions.read(piece)
        square = scatter(block.units, block.fresh).reshape(count, count, N_BINS)
        own = square[np.arange(count), np.arange(count)]
        total = own.sum(axis=0)
        scale = total / (total + 0.2 * len(piece) ** 0.5) / np.sqrt(own[first] * own[second] + 1e-12)
        spectra = np.zeros((len(first), LENGTH // 2 + 1), np.complex64)
        band = spectra[:, FIRST_BIN : FIRST_BIN + N_BINS]
        band.real, band.imag = square[first, second] * scale, square[second, first] * scale
        return _peaks(scipy.fft.irfft(spectra) * np.float32(LENGTH / 2 / N_BINS)), own.sum(axis=1)

    batches = run.map(lambda batch: [measure(pieces[n]) for n in batch], blocks(len(pieces), 32))
    peaks, shares = map(np.array, zip(*(one for batch in batches for one in batch), strict=True))
    delays = unit(np.hstack([_bumps(peaks[:, pair, 0], peaks[:, pair, 1]) for pair in range(len(first))]))
    next_highest, highest = np.sort(shares + 1e-9, axis=1)[:, -2:].T
    apart = np.interp(10 * np.log10(highest / next_highest), [6, 12], [0, 1]).astype(np.float32)[:, None]
    delays *= np.sqrt(1 - apart)
    vectors = np.hstack([delays, np.sqrt(apart) * (shares.argmax(axis=1)[:, None] == np.arange(count))])
    return vectors, np.maximum(peaks[:, :, 1, 0].mean(axis=1), 0.3 * apart[:, 0]).clip(1e-3)


def _bumps(lags: Floats, heights: Floats) -> Floats:
    """From one pair's (n_pieces, N_PEAKS) to Gaussians over its delays, as wide as a moving head makes them.

    A head moves a delay in proportion to the span of the pair's delays, since both grow with the pair's spacing.
    """
    low, high = np.percentile(lags[heights[:, 0] >= np.median(heights[:, 0]), 0], [3, 97])
    width = min(np.hypot(0.45, 0.045 * (high - low)), 4)
    weights = heights**4 / ((heights**4).sum(axis=1, keepdims=True) + 1e-30)
    reach = 6 + 0.5 * (high - low)
    # Someone who says little may lie outside that span, so the grid also has every delay that was clearly heard.
    clear = np.round(lags[weights[:, 0] > 0.7, 0] / width / 1.5)
    usual = np.arange((low - reach) // (1.5 * width), (high + reach) // (1.5 * width))
    grid = 1.5 * width * np.union1d(usual, clear[:, None] + [-1, 0, 1])
    return _render(lags, weights, grid, width)


@kernel
def _render(lags: Floats, weights: Floats, grid: NDArray[np.float64], width: float) -> Floats:
    bumps = np.zeros((len(lags), len(grid)), np.float32)
    for piece in range(len(lags)):
        for lag, weight in zip(lags[piece], weights[piece]):  # noqa: B905 (numba has no `strict`)
            for at in range(np.searchsorted(grid, lag - 3 * width), np.searchsorted(grid, lag + 3 * width)):
                bumps[piece, at] += weight * np.exp(-0.5 * ((grid[at] - lag) / width) ** 2)
    return bumps


@kernel
def _peaks(correlations: Floats) -> Floats:
    """(n_pairs, 2, N_PEAKS): the lags and heights of the highest peaks, placed between the samples by a parabola."""
    peaks = np.zeros((len(correlations), 2, N_PEAKS), np.float32)
    for pair in range(len(correlations)):
        row, lags, heights = correlations[pair], peaks[pair, 0], peaks[pair, 1]
        for lag in range(-REACH, REACH):
            before, top, after = row[lag - 1], row[lag], row[lag + 1]
            if top > 0.7 * heights[-1] and top > before and top >= after:
                shift = 0.5 * (before - after) / (before - 2 * top + after)
                height, rank = top - 0.25 * (before - after) * shift, N_PEAKS
                while rank and height > heights[rank - 1]:
                    rank -= 1
                    if rank + 1 < N_PEAKS:
                        lags[rank + 1], heights[rank + 1] = lags[rank], heights[rank]
                    lags[rank], heights[rank] = lag + shift, height
    return peaks
