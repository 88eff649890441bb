"""A hypothesis laid over its reference, in md-eval's order: find the region, map the speakers, take out the collars."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from diarcore.errors import InputError
from diarcore.labels import Labels
from diarcore.timeline import Spans, Turn

from .assignment import best_assignment
from .grid import US_PER_S, Grid, Intervals, Speakers, intervals
from .regions import collars, labelled_extent, non_lexical_zones


class Comparison(NamedTuple):
    reference: Labels
    hypothesis: Labels
    has_uem: bool
    grid: Grid
    region: Intervals  # the UEM, or what stands in for it
    evaluated: NDArray[np.bool_]  # (n_pieces,): the region less NOSCORE
    scored: NDArray[np.bool_]  # and less the collars and the rest
    ref: Speakers
    hyp: Speakers
    shared_us: NDArray[np.float64]  # (n_ref, n_hyp), in the evaluated pieces
    shared_scored_us: NDArray[np.float64]
    mapping: tuple[NDArray[np.intp], NDArray[np.intp]]

    def partners(self) -> list[tuple[str, str]]:
        """Each reference speaker who was found, and the hypothesis speaker who stands for them."""
        refs, hyps = (sorted({turn.speaker for turn in side.turns}) for side in (self.reference, self.hypothesis))
        return [(refs[r], hyps[h]) for r, h in zip(*self.mapping, strict=True) if self.shared_us[r, h]]

    def errors(self) -> dict[str, NDArray[np.intp]]:
        """(n_pieces,) for each kind of error: how many speakers it befalls."""
        n_ref, n_hyp = self.ref.talking(), self.hyp.talking()
        ref, hyp = _by_speaker(self.reference), _by_speaker(self.hypothesis)
        right = sum(
            self.grid.covers(intervals(ref[r])) & self.grid.covers(intervals(hyp[h])) for r, h in self.partners()
        )
        return {
            "missed": np.maximum(n_ref - n_hyp, 0) * self.scored,
            "false_alarm": np.maximum(n_hyp - n_ref, 0) * self.scored,
            "confusion": (np.minimum(n_ref, n_hyp) - right) * self.scored,
        }

    def spans(self, pieces: NDArray[np.bool_]) -> Spans:
        changes = np.flatnonzero(np.diff(pieces, prepend=False, append=False))
        edges_s = (self.grid.edges_us[changes] / US_PER_S).tolist()
        return Spans(zip(edges_s[::2], edges_s[1::2], strict=True))


def compare(
    reference: Labels | Iterable[Turn],
    hypothesis: Labels | Iterable[Turn],
    *,
    uem: Spans | None = None,
    collar_s: float = 0.0,
    skip_overlap: bool = False,
) -> Comparison:
    reference, hypothesis = _as_labels(reference), _as_labels(hypothesis)
    ref_turns, hyp_turns = _turn_intervals(reference, "reference"), _turn_intervals(hypothesis, "hypothesis")
    region = labelled_extent(reference) if uem is None else intervals(uem)
    no_score = intervals(reference.no_score)
    forgiven = np.concatenate([collars(ref_turns, collar_s), non_lexical_zones(reference, ref_turns)])

    grid = Grid(ref_turns, hyp_turns, region, no_score, forgiven)
    evaluated = grid.covers(region) & ~grid.covers(no_score)
    scored = evaluated & ~grid.covers(forgiven)
    if skip_overlap:
        scored &= grid.depth(grid.pieces(ref_turns)) < 2  # counts lines, so overlapping oneself is overlap too

    ref, hyp = Speakers(grid, reference.turns, ref_turns), Speakers(grid, hypothesis.turns, hyp_turns)
    shared_us, scored_us = ref.shared(hyp, grid.lengths_us * evaluated), ref.shared(hyp, grid.lengths_us * scored)
    # The second term stays under 1 µs in all, so it only settles ties: in favour of the lower error.
    mapping = best_assignment(shared_us + scored_us / (scored_us.sum() + 1))
    return Comparison(
        reference, hypothesis, uem is not None, grid, region, evaluated, scored, ref, hyp, shared_us, scored_us, mapping
    )


def _by_speaker(labels: Labels) -> dict[str, list[tuple[float, float]]]:
    spans: dict[str, list[tuple[float, float]]] = {}
    for turn in labels.turns:
        spans.setdefault(turn.speaker, []).append((turn.start_s, turn.end_s))
    return spans


def _as_labels(labels: Labels | Iterable[Turn]) -> Labels:
    return labels if isinstance(labels, Labels) else Labels(tuple(labels))


def _turn_intervals(labels: Labels, role: str) -> Intervals:
    spans = intervals((turn.start_s, turn.end_s) for turn in labels.turns)
    sound = np.isfinite(spans).all(axis=1) & (spans[:, 0] <= spans[:, 1])
    if not sound.all():
        turn = labels.turns[int(sound.argmin())]
        raise InputError(f"In the {role}, a turn of '{turn.speaker}' runs from {turn.start_s} s to {turn.end_s} s.")
    return spans
