"""`diar train music`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from diarcore.cli import options


class Rest(StrEnum):
    speech = "speech"
    music = "music"
    noise = "noise"


def train__music(
    inputs: options.OptionalInputs = None,
    out: options.Out = options.DEFAULT_OUT,
    labels: Annotated[
        Path | None,
        typer.Option(
            metavar="PATH",
            help="A folder of ID.txt, or one recording's file, with lines of `start end label` as Audacity exports "
            "them. By default they are beside the recordings.",
        ),
    ] = None,
    rest: Annotated[
        Rest | None, typer.Option(help="The class of unlabelled time, which is otherwise not used.")
    ] = None,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Fit on these labels alone, in place of adapting the shipped model.")
    ] = False,
    folds: Annotated[int, typer.Option(min=2, max=100, metavar="N", help="Of the cross-validation.")] = 5,
    corpus: options.Corpus = None,
    split: options.Split = None,
    recipe: options.RecipeName = "coralrom_music",
    settings: options.Set = None,
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
    threads: options.Threads = None,
) -> None:
    """Fit the music detector on labels: speech, speech_with_music, speech_with_noise, music and noise."""
    from diarcore.workers import Workers

    from .fitting import fit_and_report, labelled, recipe_of

    workers = Workers(jobs, scheduler, threads)
    found, regions = labelled(inputs or [], recipe_of(recipe, settings or []), corpus, split, labels)
    chosen, unlabelled = recipe_of(recipe, settings or [], found.name), rest.value if rest else None
    fit_and_report(found, regions, chosen, rest=unlabelled, fresh=fresh, n_folds=folds, workers=workers, out=out)
