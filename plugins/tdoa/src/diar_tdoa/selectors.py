"""Which pairs of microphones give the delays that are clustered: the selectors that go by xcorr alone."""

from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PositiveInt

from diarcore.components import PairSelector
from diarcore.pairs import Pairs
from diarcore.run import Run


def ranked_channels(pairs: Pairs, by: Pairs) -> NDArray[np.intp]:
    """The channels that `pairs` hold, from the highest mean xcorr in `by` to the lowest."""
    held = np.array(list(dict.fromkeys(pairs.channels.ravel().tolist())))
    return held[np.argsort(-by.channel_xcorr()[held], kind="stable")]


def reference_channel(pairs: Pairs) -> int:
    """The channel with the highest mean xcorr against the others."""
    return int(ranked_channels(pairs, pairs)[0])


def at_most(count: int | None, pairs: Pairs) -> Pairs:
    return pairs if count is None else pairs.best(count, by=pairs.xcorr)


class Baseline(PairSelector):
    """The reference channel against each of the others."""

    name = "baseline"

    count: PositiveInt | None = None
    """Keep only this many, those of highest xcorr."""
    reference_among: Literal["candidates", "all_pairs"] = "candidates"
    """After another selector, which pairs a channel's mean xcorr is taken over."""

    def __call__(self, candidates: Pairs, run: Run) -> Pairs:
        by = candidates if self.reference_among == "candidates" else run.feature("xcorr")
        return at_most(self.count, candidates.against(int(ranked_channels(candidates, by)[0])))


class Threshold(PairSelector):
    """The pairs that agree nearly as well as the best, for another selector to choose from."""

    name = "threshold"

    share: float = Field(2 / 3, ge=0, le=1)
    """The least xcorr, as a share of the best pair's."""
    count: PositiveInt | None = None
    """Keep only this many, those of highest xcorr."""

    def __call__(self, candidates: Pairs, run: Run) -> Pairs:
        return at_most(self.count, candidates.select(candidates.xcorr >= self.share * candidates.xcorr.max()))


class XCorrPairs(PairSelector):
    """The pairs whose channels agree best."""

    name = "xcorr_pairs"

    count: PositiveInt = 4
    """How many pairs; all of them if there are fewer."""

    def __call__(self, candidates: Pairs, run: Run) -> Pairs:
        return at_most(self.count, candidates)


class XCorrChannels(PairSelector):
    """The pairs among the channels that agree best with all the others."""

    name = "xcorr_channels"

    count: PositiveInt = 3
    """How many pairs: 1, 3, 6 and 10 are all those among 2, 3, 4 and 5 channels."""

    def __call__(self, candidates: Pairs, run: Run) -> Pairs:
        channels = ranked_channels(candidates, run.feature("xcorr"))
        ranks = np.zeros(channels.max() + 1)
        ranks[channels] = np.arange(len(channels))
        return candidates.best(self.count, by=-ranks[candidates.channels].max(axis=1))


class Pca(PairSelector):
    """Many pairs, whose delays are reduced to their principal components."""

    name = "pca"

    count: PositiveInt = 8
    """How many components; no more than there are pairs."""
    max_pairs: PositiveInt = 50
    """How many pairs are measured, those of highest xcorr."""

    def __call__(self, candidates: Pairs, run: Run) -> Pairs:
        return replace(at_most(self.max_pairs, candidates), n_components=self.count)
