"""Fit classifiers, and judge them on meetings that they were not fitted on."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from .classifiers import CLASSIFIERS, Flags
from .examples import Examples
from .model import Model
from .scorers import Doubles

TRIAL_MOMENTS, MODEL_MOMENTS = 8_000, 200_000  # that a classifier in the tables is fitted on, and the saved one
FEW, CLEARLY = 8, 0.1  # statistics, and the gain in held-out F1 for which a model keeps only those


@dataclass(frozen=True)
class Counts:
    """Of moments, by truth and verdict. They add up."""

    found: int = 0
    missed: int = 0
    false: int = 0
    single: int = 0

    @classmethod
    def of(cls, truth: Flags, verdict: Flags) -> "Counts":
        single, false, missed, found = np.bincount(2 * truth + verdict, minlength=4).tolist()
        return cls(found, missed, false, single)

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(*(mine + theirs for mine, theirs in zip(astuple(self), astuple(other), strict=True)))

    @property
    def precision(self) -> float:
        return self.found / max(self.found + self.false, 1)

    @property
    def recall(self) -> float:
        return self.found / max(self.found + self.missed, 1)

    @property
    def f1(self) -> float:
        return 2 * self.found / max(2 * self.found + self.false + self.missed, 1)

    @property
    def of_single(self) -> "Counts":
        """With speech of one speaker as what is to be found."""
        return Counts(self.single, self.false, self.missed, self.found)

    @property
    def merit(self) -> float:
        """Half the F1 of single speech, plus half the recall of overlap."""
        return (self.of_single.f1 + self.recall) / 2


@dataclass(frozen=True, eq=False)
class Fold:
    train: Examples
    test: Examples
    ranking: NDArray[np.intp]  # from `train` alone

    @classmethod
    def of(cls, train: Examples, test: Examples, most: int) -> "Fold":
        return cls(train.at_most(most), test, train.ranking())


def split(examples: Examples, n_folds: int) -> Iterator[tuple[Examples, Examples]]:
    """What to fit on and what to test on. No meeting is in both. Meetings are dealt out by their amount of overlap."""
    amounts = np.bincount(examples.meetings, examples.overlap)
    folds = (np.argsort(np.argsort(-amounts, kind="stable")) % n_folds)[examples.meetings]
    return ((examples[folds != fold], examples[folds == fold]) for fold in np.unique(folds))


def fit(classifier: str, examples: Examples, chosen: NDArray[np.intp]) -> Model:
    """On those statistics. Its log-odds are the classifier's own scores."""
    x = examples.values[:, chosen].astype(float)
    centres, scales = x.mean(axis=0), np.where(x.std(axis=0) > 0, x.std(axis=0), 1)
    return Model(
        classifier=classifier,
        statistics=tuple(examples.names[n] for n in chosen),
        centres=tuple(centres),
        scales=tuple(scales),
        scorer=CLASSIFIERS[classifier]((x - centres) / scales, examples.overlap),
    )


def held_out(classifier: str, fold: Fold, count: int) -> Doubles:
    """The scores of a fold's test moments, from its best `count` statistics."""
    chosen = fold.ranking[:count]
    return fit(classifier, fold.train, chosen).log_odds(fold.test.values[:, chosen].astype(float))


def judge(classifier: str, folds: list[Fold], count: int) -> Counts:
    return sum((Counts.of(fold.test.overlap, held_out(classifier, fold, count) > 0) for fold in folds), Counts())


def train(classifier: str, examples: Examples, count: int, n_folds: int) -> tuple[Model, Doubles]:
    """A model of all the moments, and each moment's log-odds when its meeting is held out.

    Scores become log-odds by Platt's method, on the held-out scores.
    """
    scores = np.empty(len(examples))
    for fit_on, rest in split(examples, n_folds):
        fold = Fold.of(fit_on, rest, MODEL_MOMENTS // 4)
        scores[np.isin(examples.meetings, rest.meetings)] = held_out(classifier, fold, count)
    platt = LogisticRegression().fit(scores[:, None], examples.overlap)
    slope, offset = float(platt.coef_[0, 0]), float(platt.intercept_[0])
    model = fit(classifier, examples.at_most(MODEL_MOMENTS), examples.ranking()[:count])
    return model.model_copy(update={"slope": slope, "offset": offset}), slope * scores + offset


def train_on_what_holds(classifier: str, examples: Examples, n_folds: int) -> tuple[Model, Doubles]:
    """On all statistics, unless the best few do clearly better: with few meetings, many describe only the room."""
    whole, few = (train(classifier, examples, count, n_folds) for count in (len(examples.names), FEW))
    whole_f1, few_f1 = (Counts.of(examples.overlap, crossed > 0).f1 for _, crossed in (whole, few))
    return few if few_f1 > whole_f1 + CLEARLY else whole
