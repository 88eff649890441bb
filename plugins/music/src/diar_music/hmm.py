"""The HMM over the five classes. Music starts and stops less often than speech does, so it is decoded first."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from diarcore.numerics.viterbi import min_duration_path
from diarcore.timeline import stretches

from .model import CLASSES
from .statistics import STEP_S
from .tracks import Floats

INSERTION, MIN_DURATION_S = 5.0, 1.0
MOST_EVIDENCE = 4.0  # that one step may hold against a state: steps share their audio, so they err together
CHANGE_COST = 30.0  # at an insertion of 0; music's start or end costs twice as much
# Log-odds that are held against music playing, against its playing alone, and against noise alone. An unknown
# instrument passes for a voice more often than the reverse, and a far or soft voice passes for noise.
AGAINST_PLAYING, AGAINST_MUSIC, AGAINST_NOISE = 0.5, -3.0, 4.0

SPEECH, SPEECH_WITH_NOISE, SPEECH_WITH_MUSIC, MUSIC, NOISE = range(len(CLASSES))
# The states where music plays and where it does not, each with the classes whose chances it then takes.
WITH_MUSIC = {SPEECH_WITH_MUSIC: [SPEECH, SPEECH_WITH_NOISE, SPEECH_WITH_MUSIC], MUSIC: [MUSIC, NOISE]}
WITHOUT_MUSIC = {SPEECH: [SPEECH, SPEECH_WITH_MUSIC], SPEECH_WITH_NOISE: [SPEECH_WITH_NOISE], NOISE: [MUSIC, NOISE]}


def decode(
    log_chances: Floats,
    insertion: float = INSERTION,
    min_duration_s: float = MIN_DURATION_S,
    caution: float = 0.0,
    sensitivity: float = 0.0,
) -> NDArray[np.intp]:
    """Each step's index in CLASSES. Every 10 of `insertion` halve what a change costs."""
    cost, known = CHANGE_COST * 2 ** (-insertion / 10), np.isfinite(log_chances[0])
    kinds = [{state: own for state, own in kind.items() if known[state]} for kind in (WITHOUT_MUSIC, WITH_MUSIC)]
    kinds = [kind for kind in kinds if kind]
    against = np.array([0, 0, 0, caution + AGAINST_MUSIC, caution + AGAINST_NOISE])
    durations_s = min_duration_s * np.array([0.5, 1, 0.5, 1, 2])  # a word or two can stand alone

    def within(steps: Floats, kind: Mapping[int, Sequence[int]]) -> NDArray[np.intp]:
        states = np.array(list(kind))
        return states[_path(_pooled(steps, list(kind.values())) - against[states], durations_s[states], cost)]

    scores = _pooled(log_chances, [list(kind) for kind in kinds]) - [0, AGAINST_PLAYING - sensitivity][: len(kinds)]
    playing = _path(scores, np.array(2 * min_duration_s), 2 * cost)
    return np.concatenate(
        [within(log_chances[start:stop], kinds[playing[start]]) for start, stop in stretches(playing)]
    )


def _pooled(log_chances: Floats, groups: Sequence[Sequence[int]]) -> NDArray[np.float64]:
    return np.column_stack([np.logaddexp.reduce(log_chances[:, group], axis=1) for group in groups]).astype(float)


def _path(scores: NDArray[np.float64], durations_s: NDArray[np.float64], cost: float) -> NDArray[np.intp]:
    evidence = (scores - scores.max(axis=1, keepdims=True)).clip(-MOST_EVIDENCE)
    return min_duration_path(evidence, np.rint(durations_s / STEP_S), -cost)
