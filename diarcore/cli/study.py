"""`diar sweep`, and `diar compare`, which is a sweep over recipes alone."""

import inspect
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from diarcore.cli import options


class Format(StrEnum):
    text = "text"
    markdown = "markdown"
    csv = "csv"


class Metric(StrEnum):
    der = "der"
    ser = "ser"
    precision = "precision"
    merit = "merit"


_ARGUMENTS = "Recipes, each a .yaml file or a shipped recipe's name; then any recordings."
_VARY = "A setting and its values: a list such as 1/M,1,2, or a range such as 0:0.3:0.05. Repeat it for a grid."


def sweep(
    arguments: Annotated[list[str], typer.Argument(metavar="RECIPE... [INPUT]...", help=_ARGUMENTS)],
    vary: Annotated[list[str], typer.Option(metavar="KEY=VALUES", help=_VARY)],
    baseline: Annotated[
        str | None, typer.Option(metavar="RECIPE", help="Measure against this recipe, not the first point.")
    ] = None,
    out: options.Out = options.DEFAULT_OUT,
    settings: options.Set = None,
    corpus: options.Corpus = None,
    split: options.Split = None,
    reference: options.Reference = None,
    uem: options.Uem = None,
    collar: Annotated[
        float | None, typer.Option(metavar="S", help="Every system's collar, per side; by default the baseline's.")
    ] = None,
    metric: Annotated[Metric, typer.Option(help="What is tested, ranked and plotted.")] = Metric.der,
    format: Annotated[Format, typer.Option(help="How the table is printed. --out gets every form.")] = Format.text,
    meetings: Annotated[bool, typer.Option("--meetings", help="Print each meeting's figures too.")] = False,
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
    threads: options.Threads = None,
    redo: options.Redo = False,
) -> None:
    """Score a recipe at every combination of some settings; with no input, on the sample meeting."""
    from diarcore.cli import console, registry
    from diarcore.cli.batch import Batch
    from diarcore.sample.corpus import THAT_WAS_IT
    from diarcore.study import report
    from diarcore.study.conduct import conduct
    from diarcore.study.files import write_report
    from diarcore.study.plan import make_plan
    from diarcore.workers import Workers

    workers = Workers(jobs, scheduler, threads)
    count = next((n for n, argument in enumerate(arguments) if _is_input(argument)), len(arguments))
    plan = make_plan(
        arguments[:count],
        arguments[count:],
        vary=vary,
        baseline=baseline,
        settings=settings or (),
        corpus=corpus,
        split=split,
        reference=reference,
        uem=uem,
        collar_s=collar,
        registry=registry(),
    )
    batch = Batch(plan.corpus, out)
    with batch.working():
        study = conduct(plan, metric.value, workers, batch.out, registry(), batch, redo=redo)
    if format is Format.csv:
        text = report.meetings_csv(study) if meetings else report.summary_csv(study)
        for note in study.notes:
            batch.note(note)
    else:
        blocks = [*report.summary(study), *(report.meetings(study) if meetings else ())]
        text = report.as_text(blocks) if format is Format.text else report.as_markdown(blocks)
    typer.echo(text, nl=False)
    written = write_report(study, batch.out)
    console.err.print(f"\nWrote {', '.join(written)} in {out}, beside a folder of results for each system.")
    if plan.is_sample:
        console.err.print(f"{THAT_WAS_IT}\nFor your own meetings, add:  --corpus PATH")
    batch.close()


def compare(**given: Any) -> None:
    """Score recipes side by side, against the first; with no input, on the sample meeting."""
    sweep(**given, vary=[])


# typer reads a command's options from its signature.
compare.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
    [parameter for name, parameter in inspect.signature(sweep).parameters.items() if name not in ("vary", "baseline")]
)


def _is_input(argument: str) -> bool:
    """A bare word that is neither a recipe nor on the disk is taken for a misspelt recipe."""
    from diarcore.cli import registry

    path = Path(argument)
    if argument in registry().recipes() or path.suffix.lower() in (".yaml", ".yml"):
        return False
    return path.exists() or bool(path.suffix) or path.name != argument
