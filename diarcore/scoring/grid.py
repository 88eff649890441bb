"""Time cut into pieces within which nothing changes, so that every sum is exact and no frame rate is involved."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from diarcore.errors import InputError
from diarcore.limits import MAX_SPEAKERS, check_labels
from diarcore.timeline import Turn

US_PER_S = 1e6

Intervals = NDArray[np.float64]  # (n, 2): start and end in whole microseconds; they may overlap


def intervals(spans_s: Iterable[tuple[float, float]]) -> Intervals:
    return np.rint(np.array(list(spans_s), np.float64).reshape(-1, 2) * US_PER_S)


class Grid:
    """The pieces between all the starts and ends given."""

    def __init__(self, *parts: Intervals) -> None:
        times_us = np.sort(np.concatenate(parts), axis=None)
        self.edges_us = times_us[np.diff(times_us, prepend=-np.inf) > 0]
        self.lengths_us = np.diff(self.edges_us)  # (n_pieces,)

    def pieces(self, spans: Intervals) -> NDArray[np.intp]:
        """(n, 2): each interval's first piece, and the one after its last."""
        return np.searchsorted(self.edges_us, spans)

    def depth(self, pieces: NDArray[np.intp]) -> NDArray[np.intp]:
        """(n_pieces,): how many of these runs of pieces lie over each piece."""
        n_edges = len(self.edges_us)
        steps = np.bincount(pieces[:, 0], minlength=n_edges) - np.bincount(pieces[:, 1], minlength=n_edges)
        return np.cumsum(steps)[:-1]

    def covers(self, spans: Intervals) -> NDArray[np.bool_]:
        return self.depth(self.pieces(spans)) > 0


class Speakers:
    """Who speaks in which pieces of a grid, numbered in order of name. One who overlaps themself counts once."""

    def __init__(self, grid: Grid, turns: Sequence[Turn], spans: Intervals) -> None:
        numbers = {name: number for number, name in enumerate(sorted({turn.speaker for turn in turns}))}
        owners = np.array([numbers[turn.speaker] for turn in turns], np.intp)
        pieces = grid.pieces(spans)
        order = np.lexsort((pieces[:, 0], owners))
        self._grid, self._count, self._owners, self._pieces = grid, len(numbers), owners[order], pieces[order]
        # With the speakers laid end to end, one running maximum cuts from each turn what earlier ones covered.
        shift = self._owners[:, None] * len(grid.edges_us)
        laid_out = self._pieces + shift
        self._pieces[1:] = np.maximum(laid_out[1:], np.maximum.accumulate(laid_out[:-1, 1:])) - shift[1:]

    def __len__(self) -> int:
        return self._count

    def talking(self) -> NDArray[np.intp]:
        """(n_pieces,): how many speak."""
        return self._grid.depth(self._pieces)

    def totals(self, weights: NDArray[np.float64]) -> NDArray[np.float64]:
        """(n_speakers,): the sum of the weights of the pieces in which each speaks."""
        before = np.concatenate([[0.0], np.cumsum(weights)])
        per_turn = before[self._pieces[:, 1]] - before[self._pieces[:, 0]]
        return np.bincount(self._owners, per_turn, self._count).astype(np.float64)

    def shared(self, others: "Speakers", weights: NDArray[np.float64]) -> NDArray[np.float64]:
        """(n_speakers, n_others): the same, for the pieces in which both speak."""
        if len(self) > len(others):
            return others.shared(self, weights).T
        check_labels(len(others), "Cannot score")
        if len(self) > MAX_SPEAKERS:
            raise InputError(
                f"Cannot score {len(self):,} speakers against {len(others):,}: one side must have at most "
                f"{MAX_SPEAKERS:,}. Give all the turns of a person the same name."
            )
        shared = np.zeros((len(self), len(others)))
        for number in range(len(self)):
            shared[number] = others.totals(weights * self._grid.depth(self._pieces[self._owners == number]))
        return shared
