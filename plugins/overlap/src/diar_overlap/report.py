"""The thesis's tables and plots of overlap detection (its section 6.4.2)."""

from collections.abc import Mapping
from functools import partial

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy.special import logit

from diarcore.plotting import png
from diarcore.tables import Table

from .classifiers import CLASSIFIERS
from .examples import Examples
from .model import Model
from .scorers import Doubles
from .training import TRIAL_MOMENTS, Counts, Fold, judge, split

COUNTS = 5, 4, 3  # of statistics, in the tables of classifiers
MOST_RANKED = 20
THRESHOLDS = 0.5, 0.3, 0.15
MEASURES = "single P", "single R", "overlap P", "overlap R", "merit"
SCATTER_MOMENTS = 4000


def report(examples: Examples, test: Examples | None, n_folds: int) -> tuple[dict[str, Table], dict[str, bytes]]:
    """Tables and plots, by the names of their files. They are of the time in which someone speaks."""
    speech = examples.speech()
    natural = [Fold.of(*parts, TRIAL_MOMENTS) for parts in split(speech, n_folds)]
    balanced = [Fold.of(fit_on.balanced(), rest.balanced(), TRIAL_MOMENTS) for fit_on, rest in split(speech, n_folds)]
    how = f"{len(natural)} folds by meeting"
    swept = natural if test is None else [Fold.of(speech, test.speech(), TRIAL_MOMENTS)]
    swept_how = how if test is None else "on the test split"
    sweep = {n: judge("bayes_net", swept, n) for n in range(1, min(MOST_RANKED, len(speech.names)) + 1)}
    tables = {
        "ranking": _ranking(speech),
        "balanced": _classifiers(f"Balanced priors, {how}", balanced),
        "natural": _classifiers(f"Natural priors ({speech.overlap.mean():.1%} of speech is overlap), {how}", natural),
        "counts": Table(
            f"The Bayes net by its number of statistics, natural priors, {swept_how}",
            [("statistics", *MEASURES), *((str(n), *_measures(counts)) for n, counts in sweep.items())],
        ),
    }
    sample = speech.balanced().at_most(SCATTER_MOMENTS)
    drawings = {"counts": partial(_draw_sweep, sweep), "scatter": partial(_draw_scatter, sample, speech.ranking())}
    return tables, {name: png(draw) for name, draw in drawings.items()}


def model_table(model: Model, examples: Examples, crossed: Doubles, test: Examples | None) -> Table:
    """`crossed` holds each example's log-odds when its meeting was held out."""
    trials = {"held-out folds": (examples.overlap, crossed)}
    if test is not None:
        values = test.values[:, [test.names.index(name) for name in model.statistics]]
        trials["test split"] = test.overlap, model.log_odds(values.astype(float))
    rows = [("tested on", "threshold", "overlap P", "overlap R")]
    for name, (truth, log_odds) in trials.items():
        for threshold in THRESHOLDS:
            counts = Counts.of(truth, log_odds > logit(threshold))
            rows.append((name, str(threshold), f"{counts.precision:.3f}", f"{counts.recall:.3f}"))
    return Table(f"The saved model: {model.classifier} on {len(model.statistics)} statistics, pauses included", rows)


def _ranking(speech: Examples) -> Table:
    correlations = speech.balanced().correlations()
    rows = [(speech.names[n], f"{correlations[n]:.3f}") for n in speech.ranking()[:MOST_RANKED]]
    return Table("Correlation with overlap, at balanced priors", [("statistic", "Pearson"), *rows])


def _classifiers(title: str, folds: list[Fold]) -> Table:
    counts = dict.fromkeys(min(count, len(folds[0].ranking)) for count in COUNTS)
    rows = [
        (name, "0" if name == "zero_r" else str(count), *_measures(judge(name, folds, count)))
        for name in CLASSIFIERS
        for count in ([1] if name == "zero_r" else counts)
    ]
    return Table(title, [("classifier", "statistics", *MEASURES), *rows])


def _measures(counts: Counts) -> list[str]:
    single = counts.of_single
    return [f"{x:.3f}" for x in (single.precision, single.recall, counts.precision, counts.recall, counts.merit)]


def _draw_sweep(sweep: Mapping[int, Counts], figure: Figure) -> None:
    axes = figure.subplots()
    for measure, label in (("merit", "merit"), ("precision", "precision of overlap"), ("recall", "recall of overlap")):
        axes.plot(list(sweep), [getattr(counts, measure) for counts in sweep.values()], marker=".", label=label)
    axes.set(xlabel="statistics", xticks=list(sweep), ylim=(0, 1), title="The Bayes net, at natural priors")
    axes.legend()


def _draw_scatter(sample: Examples, ranking: NDArray[np.intp], figure: Figure) -> None:
    """The best statistic against each of the next four."""
    figure.set(size_inches=(9, 7), layout_engine="constrained")
    for place, other in enumerate(ranking[1:5], 1):
        axes = figure.add_subplot(2, 2, place, xlabel=sample.names[ranking[0]], ylabel=sample.names[other])
        x, y = sample.values[:, [ranking[0], other]].T
        axes.scatter(x, y, 5, np.where(sample.overlap, "tab:red", "tab:blue"), alpha=0.4, linewidths=0)
    figure.suptitle("Overlap (red) and one speaker (blue), at balanced priors")
