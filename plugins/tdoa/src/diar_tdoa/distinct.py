"""A pair selector that decides for each meeting how many pairs it takes, and takes none that repeats the others."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PositiveInt

from diarcore.audio.signal import RATE
from diarcore.components import PairSelector
from diarcore.pairs import Pairs, Peaks
from diarcore.run import Run

from .features import CHANCE_HEIGHT, NOTHING_SHARED, Search

WINDOW_S, HOP_S = 0.5, 0.25
LATER = 2  # frames to the next window that shares no sound
MOMENTS = 200
QUIET_PERCENTILE, CLEAR_PERCENTILE = 40, 95
LEAST_STEP_S, STEP_SHARE = 0.5 / RATE, 0.1  # delays differ if by this, and by this share of the pair's span
WITNESSES = 0.2  # the share of the pairs that must tell two moments apart, for them to be different seats
TRUST = 0.8  # that a steady pair which tells two seats apart is enough


class DistinctPairs(PairSelector, Search):
    """As many pairs as it takes to tell this meeting's seats apart, each chosen for what the others cannot."""

    name = "distinct_pairs"

    min_gain: float = Field(0.02, gt=0, le=1)
    """A further pair must tell apart this share of the moments from different seats, beyond what the others do."""
    count: PositiveInt = 12
    """The most pairs that are chosen."""
    max_pairs: PositiveInt = 28
    """How many pairs are considered, those of highest xcorr."""
    min_height: float = Field(CHANCE_HEIGHT, ge=0, le=1)
    """If no pair's peak reaches this for a twentieth of the time, delays are chance, and are not clustered."""

    def __call__(self, candidates: Pairs, run: Run) -> Pairs:
        candidates = candidates.best(self.max_pairs, by=candidates.xcorr)
        peaks = self.correlator(run.filtered, candidates.channels, WINDOW_S).peaks(HOP_S, 1, run)
        if np.percentile(peaks.heights[:, :, 0], CLEAR_PERCENTILE, axis=0).max() < self.min_height:
            run.note(NOTHING_SHARED)
            return replace(candidates.best(1, by=candidates.xcorr), projection=np.zeros((1, 1)))
        return candidates.select(cover(tells_apart(peaks), self.min_gain, self.count))


def tells_apart(peaks: Peaks) -> NDArray[np.float64]:
    """(n_couples, n_pairs): for couples of moments from different seats, the chance that a pair tells them apart.

    A pair counts for less the more often its delay jumps while most others stand still.
    """
    delays_s, heights = peaks.delays_s[:, :, 0], peaks.heights[:, :, 0].mean(axis=1)
    loud = heights >= np.percentile(heights, QUIET_PERCENTILE)
    step_s = np.maximum(STEP_SHARE * np.ptp(np.percentile(delays_s[loud], [10, 90], axis=0), axis=0), LEAST_STEP_S)
    moments = np.flatnonzero(loud[:-LATER] & loud[LATER:])
    jumps = np.abs(delays_s[moments] - delays_s[moments + LATER]) > step_s
    still = np.flatnonzero(jumps.mean(axis=1) < 0.5)
    steadiness = (1 - 2 * jumps[still].sum(axis=0) / max(len(still), 1)).clip(0) ** 2
    sample = still[:: 1 + len(still) // MOMENTS]
    held_s = np.where(jumps[sample], np.nan, delays_s[moments[sample]])
    first, second = np.triu_indices(len(sample), 1)
    apart = np.abs(held_s[first] - held_s[second]) > step_s
    return TRUST * steadiness * apart[apart.mean(axis=1) > WITNESSES]


def cover(chances: NDArray[np.float64], min_gain: float, most: int) -> NDArray[np.intp]:
    """Greedily, the pairs that leave the fewest couples confused: Σ over couples of Π (1 − chance). At least one."""
    confused, chosen = np.ones(len(chances)), list[int]()
    while len(chosen) < min(most, chances.shape[1]):
        gains = confused @ chances / max(len(chances), 1)
        gains[chosen] = -1
        if chosen and gains.max() < min_gain:
            break
        chosen.append(int(gains.argmax()))
        confused *= 1 - chances[:, chosen[-1]]
    return np.array(chosen, np.intp)
