"""How well a way of fitting does on audio that it was not fitted on."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from diarcore.tables import Table

from .hmm import decode
from .model import CLASSES, Model
from .training import UNLABELLED, Examples, learnable, seconds

Counts = NDArray[np.intp]  # (true class, class found), in steps
Folds = list[list[Examples]]


def judge(model: Model, parts: Sequence[Examples]) -> Counts:
    counts = np.zeros((len(CLASSES), len(CLASSES)), np.intp)
    for part in parts:
        labelled, found = part.classes != UNLABELLED, decode(model.log_chances(part.statistics))
        np.add.at(counts, (part.classes[labelled], found[labelled]), 1)
    return counts


def split(recordings: Sequence[Examples], n_folds: int) -> tuple[Folds, bool]:
    """The folds, and whether they keep recordings whole, which they do if each class is then still learnt."""
    names = learnable(recordings)
    ordered = sorted(recordings, key=lambda each: learnable([each]))  # so that each fold is dealt every kind
    folds = [ordered[n::n_folds] for n in range(min(n_folds, len(ordered)))]
    if all(learnable(_others(folds, fold)) == names for fold in folds):
        return folds, True
    folds = [[] for _ in range(n_folds)]
    for each in recordings:
        if len(labelled := np.flatnonzero(each.classes != UNLABELLED)):
            for fold, steps in zip(folds, np.array_split(labelled, n_folds), strict=True):
                if len(steps):
                    own = slice(steps[0], steps[-1] + 1)
                    fold.append(Examples(each.statistics[own], each.classes[own]))
    return folds, False


def cross_validate(fit: Callable[[list[Examples]], Model | None], folds: Folds) -> Counts:
    """A fold is not counted if the others give no model."""
    counts = np.zeros((len(CLASSES), len(CLASSES)), np.intp)
    for fold in folds:
        if model := fit(_others(folds, fold)):
            counts += judge(model, fold)
    return counts


def _others(folds: Folds, fold: list[Examples]) -> list[Examples]:
    return [part for other in folds if other is not fold for part in other]


def accuracy(counts: Counts) -> float:
    """In %. NaN if nothing was counted."""
    return float(100 * counts.trace() / counts.sum()) if counts.any() else np.nan


def accuracy_table(title: str, parts: Sequence[Examples], counts: Mapping[str, Counts]) -> Table:
    rows = [["Class", "Seconds", *counts]]
    for n, (name, time_s) in enumerate(seconds(parts).items()):
        rows.append([name, f"{time_s:.0f}", *(_percent(each[n, n], each[n].sum()) for each in counts.values())])
    total_s = sum(seconds(parts).values())
    rows.append(["all", f"{total_s:.0f}", *(_percent(each.trace(), each.sum()) for each in counts.values())])
    return Table(title, rows)


def confusion_table(title: str, counts: Counts) -> Table:
    heading = ["Class", *(name.replace("speech_with_", "+") for name in CLASSES)]
    rows = [[name, *(_percent(n, row.sum()) for n in row)] for name, row in zip(CLASSES, counts, strict=True)]
    return Table(title, [heading, *rows])


def _percent(part: int, whole: int) -> str:
    return f"{100 * part / whole:.1f}" if whole else "-"
