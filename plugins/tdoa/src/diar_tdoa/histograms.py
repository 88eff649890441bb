"""The selectors that read histograms of each pair's delays."""

from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PositiveInt

from diarcore.audio.signal import RATE

from .peaks import Floats
from .ranking import ByDelays


def bin_width_s(delays_s: Floats) -> float:
    """Freedman and Diaconis's 2·IQR/∛n, for all pairs' spread and one pair's n, and at least one sample."""
    low, high = np.percentile(delays_s, [25, 75])
    return max(float(2 * (high - low) / np.cbrt(len(delays_s))), 1 / RATE)


class ByHistograms(ByDelays):
    bin_s: Literal["auto"] | Annotated[float, Field(ge=1e-5, le=1)] = 0.005
    """The width of a bin, or auto to set it from the spread of the delays."""
    min_values: PositiveInt = 25
    """A pair's bin with fewer values than this is ignored."""

    def histograms(self, delays_s: Floats) -> NDArray[np.intp]:
        """(n_pairs, n_bins), with as many bins under zero as from zero up."""
        width_s = bin_width_s(delays_s) if self.bin_s == "auto" else self.bin_s
        bins = np.floor(delays_s / width_s).astype(np.int32)
        half = max(int(bins.max()) + 1, -int(bins.min()))
        counts = np.array([np.bincount(column + half, minlength=2 * half) for column in bins.T])
        return np.where(counts >= self.min_values, counts, 0)


class DynamicMargin(ByHistograms):
    """The pairs whose delays span the widest range."""

    name = "dynamic_margin"

    count: PositiveInt = 3
    """How many pairs; all of them if there are fewer."""

    def scores(self, delays_s: Floats) -> NDArray[np.float64]:
        filled = map(np.flatnonzero, self.histograms(delays_s))
        return np.array([bins[-1] - bins[0] + 1 if len(bins) else 0 for bins in filled], float)


class ExtremeRegions(ByHistograms):
    """The pairs with the most delays among the longest of all pairs'."""

    name = "extreme_regions"

    count: PositiveInt = 2
    """How many pairs; all of them if there are fewer."""
    outliers: float = Field(0.005, ge=0, lt=1)
    """The share of all delays, the very longest, that is ignored."""
    extreme: float = Field(0.4, gt=0, le=1)
    """The share of the rest, the longest, that counts."""

    def scores(self, delays_s: Floats) -> NDArray[np.float64]:
        negative, positive = np.hsplit(self.histograms(delays_s), 2)
        counts = negative + positive[:, ::-1]  # from the longest delays, of either sign, to the shortest
        pooled = counts.sum(axis=0)
        start, stop = pooled.sum() * self.outliers, pooled.sum() * (self.outliers + self.extreme * (1 - self.outliers))
        inside = np.diff(np.cumsum(np.append(0, pooled)).clip(start, stop))  # of each bin's values
        return (counts * (inside / pooled.clip(1))).sum(axis=1)


class MostCommon(ByHistograms):
    """The pairs with the most delays in the fullest bins of all pairs'."""

    name = "most_common"

    count: PositiveInt = 8
    """How many pairs, and how many bins."""

    def scores(self, delays_s: Floats) -> NDArray[np.float64]:
        counts = self.histograms(delays_s)
        return counts[:, np.argsort(-counts.sum(axis=0), kind="stable")[: self.count]].sum(axis=1, dtype=np.float64)
