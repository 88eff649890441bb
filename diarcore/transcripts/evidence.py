"""What the turns say about who spoke at a moment, or during a segment."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from diarcore.timeline import Spans, Turn

Times = NDArray[np.float64]


class Talk:
    """Each speaker's time. Speakers are numbered in the order in which they first speak."""

    def __init__(self, turns: Iterable[Turn]) -> None:
        own: dict[str, list[Turn]] = {}
        for turn in sorted(turns, key=lambda turn: (turn.start_s, turn.end_s, turn.speaker)):
            if turn.end_s > turn.start_s:
                own.setdefault(turn.speaker, []).append(turn)
        self.speakers = list(own)
        self._edges_s = [Spans.of(its).edges_s for its in own.values()]

    def distances(self, times_s: Sequence[float], reach_s: float) -> list[dict[int, float]]:
        """For each time, the speakers within `reach_s` of the nearest one, and how much farther they are."""
        order = np.argsort(times_s, kind="stable")
        at_s: Times = np.array(times_s, np.float64)[order]
        starts_s, ends_s = np.concatenate(self._edges_s).reshape(-1, 2).T
        owners = np.repeat(np.arange(len(self.speakers)), [len(edges) // 2 for edges in self._edges_s])
        nearest_s = _distance_to(Spans(zip(starts_s.tolist(), ends_s.tolist(), strict=True)).edges_s, at_s)

        # Both ends of a time's reach grow with the time, so the times that reach a turn are one stretch.
        first = np.searchsorted(np.maximum.accumulate(at_s + nearest_s + reach_s), starts_s)
        counts = np.searchsorted(np.maximum.accumulate(at_s - nearest_s - reach_s), ends_s, "right") - first
        turn = np.repeat(np.arange(len(counts)), counts)
        time = np.arange(len(turn)) + np.repeat(first - (np.cumsum(counts) - counts), counts)
        farther_s = np.maximum(starts_s[turn] - at_s[time], at_s[time] - ends_s[turn]).clip(0) - nearest_s[time]

        found: list[dict[int, float]] = [{} for _ in times_s]
        for n, speaker, by_s in zip(order[time].tolist(), owners[turn].tolist(), farther_s.tolist(), strict=True):
            if by_s < found[n].get(speaker, np.inf):
                found[n][speaker] = by_s
        return found

    def most_heard(self, spans_s: Sequence[tuple[float, float]]) -> list[list[int]]:
        """For each span, those who speak longest in it: several if they tie, and none if nobody speaks."""
        bounds_s = np.array(spans_s, np.float64).reshape(-1, 2)
        longest_ms = np.ones(len(spans_s))
        found: list[list[int]] = [[] for _ in spans_s]
        for speaker, edges_s in enumerate(self._edges_s if spans_s else ()):
            spoken_s = np.cumsum(np.diff(edges_s, prepend=0) * (np.arange(len(edges_s)) % 2))
            talk_ms = np.round(np.diff(np.interp(bounds_s, edges_s, spoken_s))[:, 0] * 1000)
            for n in np.flatnonzero(talk_ms >= longest_ms):
                found[n] = [*found[n], speaker] if talk_ms[n] == longest_ms[n] else [speaker]
            longest_ms = np.maximum(longest_ms, talk_ms)
        return found

    def fitting(self, spans_s: Sequence[tuple[float, float]], slack_s: float) -> list[list[int]]:
        """For each span, those whose turn at its middle starts and ends within `slack_s` of it."""
        bounds_s = np.array(spans_s, np.float64).reshape(-1, 2)
        found: list[list[int]] = [[] for _ in spans_s]
        for speaker, edges_s in enumerate(self._edges_s):
            after = np.searchsorted(edges_s, bounds_s.mean(axis=1))
            inside = np.flatnonzero(after % 2)
            off_s = np.abs(edges_s.reshape(-1, 2)[after[inside] // 2] - bounds_s[inside]).max(axis=1)
            for n in inside[off_s <= slack_s]:
                found[n].append(speaker)
        return found


def _distance_to(edges_s: Times, at_s: Times) -> Times:
    after = np.searchsorted(edges_s, at_s)
    padded_s = np.concatenate([[-np.inf], edges_s, [np.inf]])
    return np.where(after % 2, 0.0, np.minimum(at_s - padded_s[after], padded_s[after + 1] - at_s))
