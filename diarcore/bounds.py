"""The bounds on the number of speakers hold in the end, whatever the clusterer and the refiners did."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from diarcore.timeline import Turn

SHORTEST_S = 0.5  # a turn is not cut into parts shorter than this


def bounded(refined: Sequence[Turn], clustered: Sequence[Turn], fewest: int, most: int) -> list[Turn]:
    """The refined turns, with as few changes as bring the count within the bounds, if the speech allows it."""
    turns = list(refined)
    talk = _talk(turns)
    if len(talk) > most:
        kept = dict(talk.most_common(most))
        others = [turn for turn in turns if turn.speaker in kept]
        return [turn if turn.speaker in kept else _given_away(turn, others) for turn in turns]
    lost = [name for name, _ in _talk(clustered).most_common() if name not in talk][: max(fewest - len(talk), 0)]
    turns += [turn for turn in clustered if turn.speaker in lost]
    names = (name for n in count() if (name := f"added{n}") not in talk and name not in lost)
    for _ in range(fewest - len(talk) - len(lost)):
        n_turns = Counter(turn.speaker for turn in turns)
        if spare := [turn for turn in turns if n_turns[turn.speaker] > 1]:
            turn = min(spare, key=lambda turn: (turn.duration_s, turn.start_s))
            turns[turns.index(turn)] = Turn(turn.start_s, turn.end_s, next(names), 0.0)
        elif turns and (turn := max(turns, key=lambda turn: turn.duration_s)).duration_s >= 2 * SHORTEST_S:
            turns[turns.index(turn)] = replace(turn, end_s=turn.end_s - SHORTEST_S)
            turns.append(Turn(turn.end_s - SHORTEST_S, turn.end_s, next(names), 0.0))
        else:
            break
    return turns


def _talk(turns: Sequence[Turn]) -> Counter[str]:
    """In milliseconds."""
    talk = Counter[str]()
    for turn in turns:
        talk[turn.speaker] += round(1000 * turn.duration_s)
    return talk


def _given_away(turn: Turn, others: Sequence[Turn]) -> Turn:
    nearest = min(others, key=lambda other: max(other.start_s - turn.end_s, turn.start_s - other.end_s))
    return Turn(turn.start_s, turn.end_s, nearest.speaker, 0.0)
