"""The stretches of a reference that md-eval scores by default, and those that it leaves out."""

import numpy as np
from numpy.typing import NDArray

from diarcore.labels import Labels

from .grid import US_PER_S, Intervals, intervals

NON_LEXICAL_MARGIN_S = 0.5


def labelled_extent(reference: Labels) -> Intervals:
    """What stands in for a UEM: from the first to the last time that the reference's turns and transcript name."""
    times_s = [time_s for turn in reference.turns for time_s in (turn.start_s, turn.end_s)]
    times_s += reference.annotated_s or ()
    return intervals([(min(times_s), max(times_s))] if times_s else [])


def collars(turns: Intervals, collar_s: float) -> Intervals:
    """`collar_s` on each side of both ends of every turn, even where the same speaker goes on."""
    return turns.reshape(-1, 1) + intervals([(-collar_s, collar_s)])


def non_lexical_zones(reference: Labels, turns: Intervals) -> Intervals:
    """Breaths, laughs and coughs, widened by the margin or up to the nearest word or edge of a turn."""
    sounds, words = intervals(reference.non_lexical), intervals(reference.words)
    turns = turns[turns[:, 1] > turns[:, 0]]
    mirrored = (-spans[::-1, ::-1] for spans in (sounds, words, turns))  # with time reversed, ends are starts
    return np.column_stack([_widened_starts(sounds, words, turns), -_widened_starts(*mirrored)[::-1]])


def _widened_starts(sounds: Intervals, words: Intervals, turns: Intervals) -> NDArray[np.float64]:
    starts = sounds[:, 0]
    limits = [
        starts - NON_LEXICAL_MARGIN_S * US_PER_S,
        _latest(np.concatenate([words[:, 1], turns[:, 1]]), up_to=starts),
        _latest(turns[:, 0], up_to=starts - 1),  # as in md-eval, a turn that starts with the sound is no limit
    ]
    in_word = np.searchsorted(words.ravel(), starts, side="right") % 2 == 1
    return np.where(in_word, starts, np.max(limits, axis=0))


def _latest(times: NDArray[np.float64], *, up_to: NDArray[np.float64]) -> NDArray[np.float64]:
    ordered = np.sort(np.append(times, -np.inf))
    return ordered[np.searchsorted(ordered, up_to, side="right") - 1]
