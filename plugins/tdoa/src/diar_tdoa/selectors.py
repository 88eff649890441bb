"""Which pairs of microphones give the delays that are clustered."""

from pydantic import PositiveInt

from diarcore.components import PairSelector
from diarcore.pairs import Pairs
from diarcore.run import Run


def reference_channel(pairs: Pairs) -> int:
    """The channel with the highest mean xcorr against the others."""
    held = pairs.channels.ravel()
    return int(held[pairs.channel_xcorr()[held].argmax()])


class Baseline(PairSelector):
    """The reference channel against each of the others."""

    name = "baseline"

    def __call__(self, candidates: Pairs, run: Run) -> Pairs:
        return candidates.against(reference_channel(candidates))


class XCorrPairs(PairSelector):
    """The pairs whose channels agree best."""

    name = "xcorr_pairs"

    count: PositiveInt = 4
    """How many pairs; all of them if there are fewer."""

    def __call__(self, candidates: Pairs, run: Run) -> Pairs:
        return candidates.best(self.count, by=candidates.xcorr)
