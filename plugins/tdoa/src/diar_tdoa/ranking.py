"""What the selectors that look at the delays themselves have in common."""

from abc import abstractmethod

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveInt

from diarcore.components import PairSelector
from diarcore.pairs import Pairs
from diarcore.run import Run

from .peaks import Floats


class ByDelays(PairSelector):
    """The pairs whose coarse delays score highest. Ties go to the higher xcorr."""

    count: PositiveInt

    def needs(self) -> tuple[str, ...]:
        return ("xcorr", "coarse_delays")

    def __call__(self, candidates: Pairs, run: Run) -> Pairs:
        if len(candidates) == 1:
            return candidates
        delays_s = candidates.columns(run.feature("coarse_delays").values, of=run.feature("xcorr"))
        return candidates.best(self.count, by=self.scores(delays_s))

    @abstractmethod
    def scores(self, delays_s: Floats) -> NDArray[np.float64]:
        """(n_pairs,) from (n_frames, n_pairs)."""
