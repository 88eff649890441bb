"""`diar score`. numpy and rich are imported only when it runs, to keep `diar --help` quick."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from diarcore.errors import InputError

if TYPE_CHECKING:
    from diarcore.labels import Labels
    from diarcore.scoring import Score


def score(
    reference: Annotated[Path, typer.Argument(metavar="REF", help="The true labels: an RTTM file or a folder.")],
    hypothesis: Annotated[Path, typer.Argument(metavar="HYP", help="The labels to score: an RTTM file or a folder.")],
    uem: Annotated[
        Path | None,
        typer.Option(help="The times to score: a UEM file or a folder. Without it, first to last reference label."),
    ] = None,
    collar: Annotated[
        float, typer.Option(metavar="S", help="Seconds left unscored on each side of every reference boundary.")
    ] = 0.0,
    skip_overlap: Annotated[
        bool, typer.Option("--skip-overlap", help="Leave unscored the times when reference turns overlap.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object in place of the tables.")] = False,
) -> None:
    """Score labels against a reference: DER as NIST md-eval counts it, JER, and cluster precision and recall."""
    from diarcore import scoring
    from diarcore.labels import find_uem, read_rttm, read_uem

    references, hypotheses = read_rttm(reference), read_rttm(hypothesis)
    uems = read_uem(uem) if uem else {}
    scores = {}
    for name, labels in sorted(references.items()):
        try:
            scores[name] = scoring.score(
                labels, hypotheses.get(name, ()), uem=find_uem(uems, name), collar_s=collar, skip_overlap=skip_overlap
            )
        except InputError as error:
            raise InputError(f"{name}: {error}") from error
    for note in _notes(scores, references, hypotheses, uem_given=uem is not None):
        typer.echo(f"Note: {note}", err=True)
    if as_json:
        typer.echo(json.dumps(_report(scores, collar_s=collar, skip_overlap=skip_overlap), indent=2))
    else:
        from .score_table import print_scores

        print_scores(scores, collar_s=collar, skip_overlap=skip_overlap)


def _notes(
    scores: Mapping[str, "Score"],
    references: Mapping[str, "Labels"],
    hypotheses: Mapping[str, "Labels"],
    *,
    uem_given: bool,
) -> Iterator[str]:
    missing = [name for name in scores if name not in hypotheses and references[name].turns]
    unmatched = sorted(name for name, labels in hypotheses.items() if name not in scores and labels.turns)
    without_uem = [name for name, result in scores.items() if not result.n_recordings_with_uem]
    for role, recordings in (("reference", references), ("hypothesis", hypotheses)):
        if empty := [name for name in scores if name in recordings and not recordings[name].turns]:
            yield f"the {role} has no turns for {_listed(empty)}: taken as silence."
    if missing:
        yield f"no hypothesis for {_listed(missing)}: all of the speech counts as missed."
    if unmatched:
        yield f"no reference for {_listed(unmatched)}: not scored."
    if missing and unmatched:
        yield "recordings are paired by the id in each line's second field, letter case included, not by file name."
    if uem_given and without_uem:
        yield f"the UEM lacks {_listed(without_uem)}: scored from the first to the last reference label."


def _listed(names: list[str], limit: int = 10) -> str:
    shown = ", ".join(f"'{name}'" for name in names[:limit])
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit} more"


def _report(scores: Mapping[str, "Score"], *, collar_s: float, skip_overlap: bool) -> dict[str, object]:
    from diarcore.scoring import Score
    from diarcore.scoring.conventions import conventions

    pooled = sum(scores.values(), Score())
    in_words = conventions(pooled, collar_s=collar_s, skip_overlap=skip_overlap)
    return {
        **pooled.as_dict(),
        "recordings": {name: result.as_dict() for name, result in scores.items()},
        "conventions": {"collar_s": collar_s, "skip_overlap": skip_overlap, **in_words},
    }
