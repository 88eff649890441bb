"""Things that happen in time: turns, labelled regions, sets of spans, and frames with their clock."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, order=True)
class Turn:
    """One person speaking. Turns of different speakers may overlap."""

    start_s: float
    end_s: float
    speaker: str
    confidence: float | None = None  # 0 to 1

    @property
    def duration_s(self) -> float:
        return self.end_s - self.start_s


@dataclass(frozen=True, order=True)
class Region:
    """What a detector found. The run acts on `speech`, `overlap`, `music` and `noise`; other labels are only kept."""

    start_s: float
    end_s: float
    label: str
    score: float = 1.0  # 0 to 1


class Spans:
    """A set of times, held as sorted half-open spans that neither touch nor overlap. Combine with `|`, `&`, `-`."""

    def __init__(self, spans: Iterable[tuple[float, float]] = ()) -> None:
        merged: list[list[float]] = []
        for start, end in sorted(span for span in spans if span[1] > span[0]):
            if merged and start <= merged[-1][1]:
                merged[-1][1] = max(merged[-1][1], end)
            else:
                merged.append([start, end])
        self.edges_s: NDArray[np.float64] = np.array(merged, np.float64).reshape(-1)  # start, end, start, end...

    @classmethod
    def of(cls, items: Iterable[Turn | Region]) -> "Spans":
        return cls((item.start_s, item.end_s) for item in items)

    @classmethod
    def by_speaker(cls, turns: Iterable[Turn]) -> dict[str, "Spans"]:
        """When each one speaks, in the order of their names."""
        own: dict[str, list[Turn]] = {}
        for turn in turns:
            own.setdefault(turn.speaker, []).append(turn)
        return {speaker: cls.of(own[speaker]) for speaker in sorted(own)}

    @property
    def duration_s(self) -> float:
        return float(np.sum(self.edges_s[1::2] - self.edges_s[::2]))

    def contains(self, times_s: NDArray[np.float64]) -> NDArray[np.bool_]:
        return np.searchsorted(self.edges_s, times_s, side="right") % 2 == 1

    def _keep(self, other: "Spans", where_other_is: bool) -> "Spans":
        edges = np.union1d(self.edges_s, other.edges_s)
        keep = self.contains(edges[:-1]) & (other.contains(edges[:-1]) == where_other_is)
        return Spans(zip(edges[:-1][keep].tolist(), edges[1:][keep].tolist(), strict=True))

    def __or__(self, other: "Spans") -> "Spans":
        return Spans([*self, *other])

    def __and__(self, other: "Spans") -> "Spans":
        return self._keep(other, where_other_is=True)

    def __sub__(self, other: "Spans") -> "Spans":
        return self._keep(other, where_other_is=False)

    def __iter__(self) -> Iterator[tuple[float, float]]:
        return zip(self.edges_s[::2].tolist(), self.edges_s[1::2].tolist(), strict=True)

    def __len__(self) -> int:
        return len(self.edges_s) // 2

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Spans) and np.array_equal(self.edges_s, other.edges_s)

    def __repr__(self) -> str:
        return f"Spans({list(self)})"


@dataclass(frozen=True, eq=False)
class Frames:
    """A feature vector every `hop_s` seconds."""

    values: NDArray[np.float32]  # (n_frames, n_dims)
    hop_s: float
    first_centre_s: float

    @property
    def centres_s(self) -> NDArray[np.float64]:
        return self.first_centre_s + self.hop_s * np.arange(len(self.values))

    def at(self, times_s: NDArray[np.float64]) -> NDArray[np.float32]:
        """The frame nearest to each time: how features on different clocks meet."""
        index = np.floor((times_s - self.first_centre_s) / self.hop_s + 0.5).astype(np.intp)
        return self.values[index.clip(0, len(self.values) - 1)]


def stretches(labels: NDArray[np.generic]) -> list[tuple[int, int]]:
    """(start, stop) of each stretch of equal labels."""
    edges = [0, *(np.flatnonzero(labels[1:] != labels[:-1]) + 1).tolist(), len(labels)]
    return [(start, stop) for start, stop in pairwise(edges) if stop > start]
