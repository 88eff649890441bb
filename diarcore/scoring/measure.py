"""Scoring one recording: counting over a comparison, as md-eval does."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from diarcore.errors import UsageError
from diarcore.labels import Labels
from diarcore.limits import MAX_COLLAR_S
from diarcore.timeline import Spans, Turn

from .assignment import best_assignment
from .comparison import Comparison, compare
from .grid import US_PER_S, Grid
from .result import Score


def score(
    reference: Labels | Iterable[Turn],
    hypothesis: Labels | Iterable[Turn],
    *,
    uem: Spans | None = None,
    collar_s: float = 0.0,
    skip_overlap: bool = False,
) -> Score:
    """Score one recording. The collar is per side. With no UEM, time outside the reference's extent is not scored."""
    check_collar(collar_s)
    return counted(compare(reference, hypothesis, uem=uem, collar_s=collar_s, skip_overlap=skip_overlap))


def counted(compared: Comparison) -> Score:
    _, _, has_uem, grid, region, evaluated, scored, ref, hyp, shared_us, shared_scored_us, mapping = compared
    evaluated_us, scored_us = grid.lengths_us * evaluated, grid.lengths_us * scored
    ref_us, hyp_us = ref.totals(evaluated_us), hyp.totals(evaluated_us)

    def seconds(counts: NDArray[np.intp] | NDArray[np.bool_], lengths_us: NDArray[np.float64] = scored_us) -> float:
        return float(np.sum(counts * lengths_us)) / US_PER_S

    n_ref, n_hyp = ref.talking(), hyp.talking()
    paired_us = np.sum(np.minimum(n_ref, n_hyp) * scored_us)
    return Score(
        reference_s=seconds(n_ref),
        hypothesis_s=seconds(n_hyp),
        missed_s=seconds(np.maximum(n_ref - n_hyp, 0)),
        false_alarm_s=seconds(np.maximum(n_hyp - n_ref, 0)),
        confusion_s=float(paired_us - shared_scored_us[mapping].sum()) / US_PER_S,
        scored_s=seconds(scored),
        speech_s=seconds(n_ref > 0),
        missed_speech_s=seconds((n_ref > 0) & (n_hyp == 0)),
        false_speech_s=seconds((n_ref == 0) & (n_hyp > 0)),
        evaluated_s=seconds(evaluated, grid.lengths_us),
        extent_s=_extent_s(grid, evaluated),
        outside_s=0.0 if has_uem else seconds((n_hyp > 0) & ~grid.covers(region), grid.lengths_us),
        reference_speakers=int(np.count_nonzero(ref_us)),
        hypothesis_speakers=int(np.count_nonzero(hyp_us)),
        found_speakers=int(np.count_nonzero(shared_us[mapping])),
        jaccard_error_sum=_jaccard_error_sum(shared_us, ref_us, hyp_us),
        n_recordings=1,
        n_recordings_with_uem=int(has_uem),
    )


def check_collar(collar_s: float) -> None:
    if not 0 <= collar_s <= MAX_COLLAR_S:
        raise UsageError(f"The collar must be from 0 to {MAX_COLLAR_S} seconds, not {collar_s:g}. NIST's is 0.25.")


def _jaccard_error_sum(
    shared_us: NDArray[np.float64], ref_us: NDArray[np.float64], hyp_us: NDArray[np.float64]
) -> float:
    """Σ (1 − |r ∩ h| / |r ∪ h|) over reference speakers r, with the partners h that make it least. No partner: 1."""
    jaccard = shared_us / np.maximum(ref_us[:, None] + hyp_us - shared_us, 1)
    return float(np.count_nonzero(ref_us) - jaccard[best_assignment(jaccard)].sum())


def _extent_s(grid: Grid, chosen: NDArray[np.bool_]) -> tuple[float, float] | None:
    if not len(pieces := np.flatnonzero(chosen)):
        return None
    return float(grid.edges_us[pieces[0]]) / US_PER_S, float(grid.edges_us[pieces[-1] + 1]) / US_PER_S
