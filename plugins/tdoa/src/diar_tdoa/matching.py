"""Where one recording lies in another, to about 10 ms, from how their loudness changes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from .loudness import PER_SECOND, Doubles, mean_around

Floats = NDArray[np.float32]

MAX_DRIFT = 500e-6  # between two clocks
LEAST_COMMON = 45 * PER_SECOND  # or half of the shorter recording; less could be a shared jingle
SCALES = (1, 6, 36)  # frames taken as one; drift smears the finer scales over a long common time
PIECE, MOST_PIECES = 15 * PER_SECOND, 40
PARTS = 5  # of the common time, most of which must match
CHANCE = 11.0  # over n frames, unrelated speech correlates under CHANCE/√n at its best lag


class Contour:
    """A recording's loudness in dB, down to 30 dB under its loud moments."""

    def __init__(self, level: Doubles) -> None:
        self.level = level.clip(np.percentile(level[:: 1 + len(level) // 20_000], 99) - 30)

    def __len__(self) -> int:
        return len(self.level)

    @cached_property
    def syllables(self) -> Floats:
        """Without the slower rise and fall of turns, which unrelated recordings can share by chance."""
        return _changes(self.level)

    def changes(self, scale: int) -> Floats:
        return self.syllables if scale == 1 else _changes(mean_around(self.level, scale)[scale // 2 :: scale])


@dataclass(frozen=True)
class Match:
    """Frame i of one recording is frame i + lag + slope·(i − the middle of `common`) of the anchor."""

    lag: int
    slope: float
    common: range  # of i
    correlation: float  # the median over parts of the common time


def match(anchor: Contour, other: Contour, min_correlation: float) -> Match | None:
    """None unless they correlate that well, and better than the best of so many lags could by chance."""
    least = min(len(anchor) // 2, len(other) // 2, LEAST_COMMON)
    best = None
    for scale in SCALES:
        if least < 20 * scale:
            break
        lag = scale * _best_lag(anchor.changes(scale), other.changes(scale), least // scale)
        found = _follow(anchor.syllables, other.syllables, lag, 2 * scale)
        if found.correlation >= (best.correlation if best else min_correlation):
            best = found
        if best and best.correlation >= 2 * min_correlation:
            break
    return best


def _changes(level: Doubles) -> Floats:
    return (mean_around(level, 3) - mean_around(level, 9)).clip(-1, 1).astype(np.float32)


def _best_lag(anchor: Floats, other: Floats, least: int) -> int:
    """The frame of `anchor` at which `other` starts, of those that leave `least` frames in common."""
    n_fft = scipy.fft.next_fast_len(len(anchor) + len(other), real=True)
    sums = scipy.fft.irfft(scipy.fft.rfft(anchor, n_fft) * scipy.fft.rfft(other, n_fft).conj(), n_fft)
    lags = np.arange(least - len(other), len(anchor) - least + 1, dtype=np.int32)
    common = np.minimum(len(anchor), lags + len(other)) - np.maximum(lags, 0)
    return int(lags[(sums.take(lags) / np.sqrt(common, dtype=np.float32)).argmax()])


def _follow(anchor: Floats, other: Floats, lag: int, slack: int) -> Match:
    """The straight line near `lag` along which pieces of the common time correlate best."""
    common = range(max(-lag, 0), min(len(other), len(anchor) - lag))
    most_walk = round(MAX_DRIFT * len(common) / 2)  # frames gained from the middle to the end
    reach, size = 2 * most_walk + slack, min(PIECE, len(common))
    starts = np.linspace(common.start, common.stop - size, min(len(common) // size, MOST_PIECES)).astype(int)
    padded = np.pad(anchor, reach)
    sums = np.array([np.correlate(padded[s + lag : s + lag + size + 2 * reach], other[s : s + size]) for s in starts])
    middle, width = (common.start + common.stop) / 2, 2 * (most_walk + slack) + 1
    places, rows = (starts + size / 2 - middle) / (len(common) / 2), np.arange(len(starts))
    windows = np.lib.stride_tricks.sliding_window_view(sums, width, axis=1)
    walks = sorted(range(-most_walk, most_walk + 1), key=abs)
    totals = np.array([windows[rows, most_walk + np.rint(walk * places).astype(int)].sum(axis=0) for walk in walks])
    row, column = divmod(int(totals.argmax()), width)
    lag, slope = lag + column - width // 2, 2 * walks[row] / len(common)
    frames = np.arange(common.start, common.stop)
    along = anchor.take(frames + lag + np.rint(slope * (frames - middle)).astype(int), mode="clip")
    return Match(lag, slope, common, _correlation(along, other[common.start : common.stop]))


def _correlation(a: Floats, b: Floats) -> float:
    parts = zip(np.array_split(a, PARTS), np.array_split(b, PARTS), strict=True)
    heard = [x @ y / np.sqrt((x @ x) * (y @ y)) for x, y in parts if min(x @ x, y @ y) > 1e-4 * len(x)]
    correlation, both = float(np.median(heard)) if heard else 0.0, np.count_nonzero(np.abs(a * b) > 1e-6)
    return correlation if correlation * np.sqrt(both) > CHANCE else 0.0
