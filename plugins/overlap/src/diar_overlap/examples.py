"""Labelled moments of meetings, and the samples of them that classifiers are fitted and tested on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from diarcore.errors import InputError
from diarcore.recipe import Recipe
from diarcore.run import Run
from diarcore.timeline import Spans

from .statistics import Floats, statistics

HOP_S = 0.2  # statistics span a second, so closer moments would repeat each other


@dataclass(frozen=True, eq=False)
class Examples:
    names: tuple[str, ...]
    values: Floats  # (n_moments, n_statistics)
    speakers: NDArray[np.intp]  # (n_moments,): how many speak
    meetings: NDArray[np.intp]  # (n_moments,): which meeting it is from

    @classmethod
    def joined(cls, parts: Sequence["Examples"]) -> "Examples":
        """One part for each meeting."""
        if any(part.names != parts[0].names for part in parts):
            raise InputError("A feature's size differs between these meetings, so no one model fits them all.")
        meetings = np.repeat(np.arange(len(parts)), list(map(len, parts)))
        values, speakers = np.concatenate([p.values for p in parts]), np.concatenate([p.speakers for p in parts])
        return cls(parts[0].names, values, speakers, meetings)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, which: NDArray[np.bool_] | NDArray[np.intp]) -> "Examples":
        return Examples(self.names, self.values[which], self.speakers[which], self.meetings[which])

    @property
    def overlap(self) -> NDArray[np.bool_]:
        return self.speakers > 1

    @property
    def hours(self) -> float:
        return len(self) * HOP_S / 3600

    def speech(self) -> "Examples":
        return self[self.speakers > 0]

    def balanced(self) -> "Examples":
        """As many moments of one speaker as of several."""
        classes = np.flatnonzero(self.speakers == 1), np.flatnonzero(self.overlap)
        return self[np.sort(np.concatenate([_evenly(own, min(map(len, classes))) for own in classes]))]

    def at_most(self, count: int) -> "Examples":
        """With the priors that it had, and neither class left empty."""
        if len(self) <= count:
            return self
        classes = np.flatnonzero(~self.overlap), np.flatnonzero(self.overlap)
        return self[np.sort(np.concatenate([_evenly(own, -(-len(own) * count // len(self))) for own in classes]))]

    def correlations(self) -> NDArray[np.float64]:
        """Pearson's, of each statistic with overlap; 0 for one that never changes."""
        x, y = self.values - self.values.mean(axis=0, dtype=float), self.overlap - self.overlap.mean()
        return y @ x / (np.linalg.norm(x, axis=0) * np.linalg.norm(y) + 1e-30)

    def ranking(self) -> NDArray[np.intp]:
        """The statistics by the size of their correlation at balanced priors, highest first."""
        return np.argsort(-np.abs(self.balanced().correlations()), kind="stable")


def _evenly(items: NDArray[np.intp], count: int) -> NDArray[np.intp]:
    return items[np.arange(count) * len(items) // max(count, 1)]


def examples_of(run: Run, features: Sequence[str]) -> Examples | None:
    """Of the time that would be scored; None, with a note, if there is nothing to learn from."""
    reference, uem, signal = run.recording.reference, run.recording.uem, run.channels.signal
    if signal.n_channels < (needed := min_channels(run.recipe, features)):
        run.note(f"Left out: these features take {needed} microphones.")
        return None
    if reference is None:
        run.note("Left out: it has no reference.")
        return None
    turns, times_s = reference.turns, np.arange(HOP_S / 2, signal.duration_s, HOP_S)
    edges_s = Spans.of(turns).edges_s.tolist()
    labelled = Spans(zip(edges_s[:1], edges_s[-1:], strict=True)) if uem is None else uem
    if not len(times_s := times_s[(labelled - reference.no_score).contains(times_s)]):
        run.note("Left out: its labels cover none of its audio.")
        return None
    speakers, columns = np.zeros(len(times_s), np.intp), statistics(run, features, times_s)
    for own in Spans.by_speaker(turns).values():
        speakers += own.contains(times_s)
    return Examples(tuple(columns), np.stack(list(columns.values()), axis=1), speakers, np.zeros_like(speakers))


def min_channels(recipe: Recipe, features: Sequence[str]) -> int:
    return max(recipe.features[name].min_channels for name in features)
