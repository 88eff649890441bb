"""The highest peaks of cross-correlations, between the samples."""

import numpy as np
from numpy.typing import NDArray

from diarcore.numerics.jit import kernel

Floats = NDArray[np.float32]

MARGIN = 16  # lags on each side of a peak that its interpolation reads
LANES = 32  # the lags are searched in this many columns at once
_OFFSETS = np.arange(-MARGIN, MARGIN) + 0.5
_HALFWAY = (np.sinc(_OFFSETS) * np.cos(np.pi * _OFFSETS / (2 * MARGIN))).astype(np.float32)


@kernel
def best_peaks(gcc: Floats, rows: NDArray[np.float64], max_lag: int, n_best: int) -> tuple[Floats, Floats]:
    """Lags in samples and heights, each (len(rows), n_best), highest first.

    Each row of `gcc` is a circular correlation: lag 0 first, negative lags last. Row 2.25 is three quarters of row 2
    and a quarter of row 3. Where there are too few positive peaks, the rest have height 0.
    """
    n_fft, reach = gcc.shape[1], max_lag + MARGIN
    lags, heights = np.zeros((len(rows), n_best), np.float32), np.zeros((len(rows), n_best), np.float32)
    curve, tops = np.empty(2 * reach + 1, np.float32), np.zeros((2 * max_lag // LANES + 1, LANES), np.float32)
    flat, running = tops.ravel(), np.zeros(tops.size + LANES, np.float32)  # each column's highest so far
    negative, positive, lane_best = curve[:reach], curve[reach:], running[tops.size :]
    before, here, after = curve[MARGIN - 1 :], curve[MARGIN:], curve[MARGIN + 1 :]
    for t, row in enumerate(rows):
        first, second, share = gcc[int(row)], gcc[min(int(row) + 1, len(gcc) - 1)], np.float32(row - int(row))
        _blend(negative, first[n_fft - reach :], second[n_fft - reach :], share)
        _blend(positive, first, second, share)
        for i in range(2 * max_lag + 1):
            flat[i] = here[i] if (here[i] > before[i]) & (here[i] >= after[i]) else np.float32(0)
        for i in range(len(flat)):
            running[i + LANES] = flat[i] if flat[i] > running[i] else running[i]
        for _ in range(n_best):
            i = _take_highest(tops, lane_best)
            if i >= 0:
                offset, height = _refine(curve, i + MARGIN)
                _insert(heights[t], lags[t], height, i - max_lag + offset)
    return lags, heights


@kernel
def _take_highest(tops: Floats, lane_best: Floats) -> int:
    """The flat index of the highest of `tops`, which becomes 0; or −1 if all are. `lane_best` is each column's."""
    lane, highest = 0, np.float32(0)
    for k in range(LANES):
        if lane_best[k] > highest:
            lane, highest = k, lane_best[k]
    if highest == 0:
        return -1
    row, rest = 0, np.float32(0)
    while tops[row, lane] != highest:
        row += 1
    tops[row, lane] = 0
    for j in range(len(tops)):
        rest = tops[j, lane] if tops[j, lane] > rest else rest
    lane_best[lane] = rest
    return row * LANES + lane


@kernel
def _blend(out: Floats, first: Floats, second: Floats, share: np.float32) -> None:
    for i in range(len(out)):
        out[i] = first[i] + share * (second[i] - first[i])


@kernel
def _insert(heights: Floats, places: Floats, height: float, place: float) -> None:
    """Into a list that is sorted from high to low, whose last entry drops out."""
    n = len(heights) - 1
    while n > 0 and heights[n - 1] < height:
        heights[n], places[n] = heights[n - 1], places[n - 1]
        n -= 1
    heights[n], places[n] = height, place


@kernel
def _refine(curve: Floats, i: int) -> tuple[float, float]:
    """A peak's offset from sample i, and its height: a parabola through the curve sampled twice as finely."""
    left = right = np.float32(0)
    around = curve[i - MARGIN :]
    for k in range(2 * MARGIN):
        left += _HALFWAY[k] * around[k]
        right += _HALFWAY[k] * around[k + 1]
    centre, a, b, c = 0.0, left, curve[i], right
    if left > b and left >= right:
        centre, a, b, c = -0.5, curve[i - 1], left, b
    elif right > b:
        centre, a, b, c = 0.5, b, right, curve[i + 1]
    step = 0.5 * (c - a) / max(2 * b - a - c, 1e-12)
    return float(centre + 0.5 * step), min(float(b + 0.25 * (c - a) * step), 1.0)
