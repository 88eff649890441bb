"""Which cluster speaks in each frame."""

import math
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PositiveFloat

from diarcore.clusters import Scores
from diarcore.components import Segmenter
from diarcore.numerics.viterbi import min_duration_path


class Viterbi(Segmenter):
    """An ergodic HMM over the speech with its pauses taken out. Staying costs nothing, and a change adds log Tr."""

    name = "viterbi"

    min_duration_s: float = Field(2.5, gt=0, le=3600)
    """The least speech between two changes of speaker."""
    transition_weight: Literal["1/M"] | PositiveFloat = "1/M"
    """Tr: a number, or 1/M for one over the number of clusters."""
    across_pauses: bool = True
    """If false, each stretch of speech is segmented alone, so that a word between two pauses can be anyone's."""

    def __call__(self, scores: Scores) -> NDArray[np.intp]:
        n_clusters = scores.log_likelihoods.shape[1]
        weight = 1 / n_clusters if self.transition_weight == "1/M" else self.transition_weight
        pauses = np.flatnonzero(np.diff(scores.times_s) > 1.5 * scores.hop_s) + 1
        frames = round(self.min_duration_s / scores.hop_s)
        parts = [scores.log_likelihoods] if self.across_pauses else np.split(scores.log_likelihoods, pauses)
        return np.concatenate([min_duration_path(part, frames, math.log(weight)) for part in parts])
