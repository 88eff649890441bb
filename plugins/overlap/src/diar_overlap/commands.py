"""`diar train overlap`."""

from enum import StrEnum
from typing import Annotated

import typer

from diarcore.cli import options
from diarcore.defaults import DELAYS_RECIPE


class Classifier(StrEnum):
    zero_r = "zero_r"
    one_r = "one_r"
    naive_bayes = "naive_bayes"
    bayes_net = "bayes_net"
    mlp = "mlp"
    smo = "smo"


def train__overlap(
    inputs: options.OptionalInputs = None,
    out: options.Out = options.DEFAULT_OUT,
    corpus: options.Corpus = None,
    split: options.Split = None,
    test_split: Annotated[
        str | None, typer.Option(metavar="NAME", help="Also test on this part of the corpus, and never fit on it.")
    ] = None,
    reference: options.Reference = None,
    uem: options.Uem = None,
    features: Annotated[
        str, typer.Option(metavar="NAMES", help="Whose statistics are used. The thesis's are those of gcc_peaks.")
    ] = "gcc_peaks,seats",
    classifier: Annotated[Classifier, typer.Option(help="The one that is saved.")] = Classifier.smo,
    count: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="It uses the best N statistics; by default all, or 8.")
    ] = None,
    folds: Annotated[int, typer.Option(min=2, metavar="N", help="Of the cross-validation, by meeting.")] = 10,
    recipe: options.RecipeName = DELAYS_RECIPE,
    settings: options.Set = None,
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
    threads: options.Threads = None,
) -> None:
    """Fit a detector of overlap on labelled meetings, and compare the thesis's classifiers."""
    from diarcore.workers import Workers

    from .fitting import Sources, fit_and_report

    sources = Sources(inputs or [], corpus, split, test_split, reference, uem)
    names = list(dict.fromkeys(features.replace(",", " ").split()))
    workers = Workers(jobs, scheduler, threads)
    fit_and_report(sources, recipe, settings or [], names, classifier.value, count, folds, workers, out)
