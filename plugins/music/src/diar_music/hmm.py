"""The HMM over the five classes."""

import numpy as np
from numpy.typing import NDArray

from diarcore.numerics.viterbi import min_duration_path

from .model import CLASSES
from .statistics import STEP_S
from .tracks import Floats

INSERTION, MIN_DURATION_S, CAUTION = 5.0, 1.0, 1.0
MOST_EVIDENCE = 4.0  # that one step may hold against a class: steps share their audio, so they err together
CHANGE_COST = 20.0  # at an insertion of 0
WITHOUT_SPEECH = np.isin(CLASSES, ["music", "noise"])


def decode(
    log_chances: Floats, insertion: float = INSERTION, min_duration_s: float = MIN_DURATION_S, caution: float = CAUTION
) -> NDArray[np.intp]:
    """Each step's index in CLASSES. Every 10 of `insertion` halve what a change of class costs."""
    scores = log_chances - caution * WITHOUT_SPEECH
    scores = (scores - scores.max(axis=1, keepdims=True)).clip(-MOST_EVIDENCE)
    known = np.flatnonzero(np.isfinite(log_chances).any(axis=0))
    cost = CHANGE_COST * 2 ** (-insertion / 10)
    return known[min_duration_path(scores[:, known], round(min_duration_s / STEP_S), -cost)]
