"""Experiments: several recipes, or a grid of settings, scored alike on the same meetings."""

from os import PathLike
from pathlib import Path
from typing import TypedDict, Unpack, get_args

from diarcore.corpus import Corpus
from diarcore.corpus.read import Where
from diarcore.errors import UsageError
from diarcore.output import OutputFolder
from diarcore.recipe import Recipe
from diarcore.recipe.load import Settings
from diarcore.registry import Registry
from diarcore.study.conduct import conduct
from diarcore.study.files import write_report
from diarcore.study.grid import Vary
from diarcore.study.plan import RecipeLike, Recipes, System, make_plan
from diarcore.study.result import Metric, Study
from diarcore.workers import Monitor, Workers

__all__ = ["Study", "System", "compare", "sweep"]


class StudyOptions(TypedDict, total=False):
    """The keywords of `compare`."""

    baseline: RecipeLike | None
    settings: Settings
    corpus: Where | Corpus | None
    split: str | None
    reference: Where | None
    uem: Where | None
    collar_s: float | None
    metric: Metric
    out: Where | None
    jobs: int
    scheduler: str | None
    threads: int | None
    redo: bool
    registry: Registry | None
    monitor: Monitor | None


def compare(
    recipes: Recipes | RecipeLike,
    *inputs: Where,
    vary: Vary = (),
    baseline: RecipeLike | None = None,
    settings: Settings = (),
    corpus: Where | Corpus | None = None,
    split: str | None = None,
    reference: Where | None = None,
    uem: Where | None = None,
    collar_s: float | None = None,
    metric: Metric = "der",
    out: Where | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    threads: int | None = None,
    redo: bool = False,
    registry: Registry | None = None,
    monitor: Monitor | None = None,
) -> Study:
    """`diar compare`. Nothing is printed, and without `out` no result is written. What failed is in `failures`."""
    if metric not in get_args(Metric):
        raise UsageError(f"metric is 'der', 'ser', 'precision' or 'merit', not {metric!r}.")
    registry, workers = registry or Registry(), Workers(jobs, scheduler, threads)
    plan = make_plan(
        [recipes] if isinstance(recipes, str | PathLike | Recipe) else recipes,
        inputs,
        vary=vary,
        baseline=baseline,
        settings=settings,
        corpus=corpus,
        split=split,
        reference=reference,
        uem=uem,
        collar_s=collar_s,
        registry=registry,
    )
    monitor = monitor or Monitor()
    for note in plan.corpus.notes:
        monitor.note(note)
    folder = None if out is None else OutputFolder(Path(out), plan.corpus.files)
    study = conduct(plan, metric, workers, folder, registry, monitor, redo=redo)
    if folder:
        write_report(study, folder)
    return study


def sweep(recipes: Recipes | RecipeLike, vary: Vary, *inputs: Where, **options: Unpack[StudyOptions]) -> Study:
    """`diar sweep`, with `vary` such as {"pairs.count": [2, 4]}. The rest is as in `compare`."""
    return compare(recipes, *inputs, vary=vary, **options)
