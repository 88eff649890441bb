"""Weka's six classifiers, as scikit-learn fits them. Each takes standardised statistics and their labels."""

import warnings
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from .scorers import Doubles, Perceptron, Polynomial, Scorer, Tables

Flags = NDArray[np.bool_]

MOST_INTERVALS = 12


def zero_r(x: Doubles, overlap: Flags) -> Scorer:
    """Always the commoner class."""
    single, several = DummyClassifier().fit(x, overlap).class_prior_
    return Polynomial(bias=np.log(several / single), linear=(0.0,) * x.shape[1], squares=(0.0,) * x.shape[1])


def one_r(x: Doubles, overlap: Flags) -> Scorer:
    """The one statistic whose intervals make the fewest errors."""
    edges = [_edges(column, overlap) for column in x.T]
    counts = [
        np.bincount(2 * np.searchsorted(own, column) + overlap, minlength=2 * len(own) + 2).reshape(-1, 2)
        for column, own in zip(x.T, edges, strict=True)
    ]
    best = int(np.argmin([table.min(axis=1).sum() for table in counts]))
    scores = np.log((counts[best][:, 1] + 0.5) / (counts[best][:, 0] + 0.5))
    return Tables(
        bias=0.0,
        edges=tuple(edges[n] if n == best else () for n in range(len(edges))),
        scores=tuple(tuple(scores) if n == best else (0.0,) for n in range(len(edges))),
    )


def naive_bayes(x: Doubles, overlap: Flags) -> Scorer:
    """A Gaussian for each statistic and class."""
    fitted, signs = GaussianNB().fit(x, overlap), np.array([-1.0, 1.0])
    means, variances = fitted.theta_, fitted.var_ + 1e-9
    bias = signs @ (np.log(fitted.class_prior_) - 0.5 * (means**2 / variances + np.log(variances)).sum(axis=1))
    return Polynomial(bias=bias, linear=tuple(signs @ (means / variances)), squares=tuple(signs @ (-0.5 / variances)))


def bayes_net(x: Doubles, overlap: Flags) -> Scorer:
    """Weka's default network: each statistic is cut into intervals, and has the class as its one parent."""
    edges = [_edges(column, overlap) for column in x.T]
    intervals = np.stack([np.searchsorted(own, column) for column, own in zip(x.T, edges, strict=True)], axis=1)
    fitted = CategoricalNB(alpha=0.5, min_categories=[len(own) + 1 for own in edges]).fit(intervals, overlap)
    scores = tuple(tuple(several - single) for single, several in fitted.feature_log_prob_)
    return Tables(bias=np.diff(fitted.class_log_prior_)[0], edges=tuple(edges), scores=scores)


def mlp(x: Doubles, overlap: Flags) -> Scorer:
    """One layer of sigmoids, half as many as there are statistics and classes."""
    network = MLPClassifier((x.shape[1] + 2) // 2, "logistic", solver="lbfgs", alpha=0.1, max_iter=80, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit(x, overlap)
    (hidden, output), (hidden_bias, bias) = network.coefs_, network.intercepts_
    return Perceptron(bias=bias[0], hidden=hidden.tolist(), hidden_bias=tuple(hidden_bias), output=tuple(output[:, 0]))


def smo(x: Doubles, overlap: Flags) -> Scorer:
    """A linear support vector machine."""
    fitted = LinearSVC(dual=False).fit(x, overlap)
    return Polynomial(bias=fitted.intercept_[0], linear=tuple(fitted.coef_[0]), squares=(0.0,) * x.shape[1])


def _edges(column: Doubles, overlap: Flags) -> tuple[float, ...]:
    """Cuts that lower the classes' entropy by more than it takes to describe them, after Fayyad and Irani (1993)."""
    least_bits = (np.log2(len(column)) + np.log2(7)) / len(column)
    splitter = DecisionTreeClassifier(
        criterion="entropy", max_leaf_nodes=MOST_INTERVALS, min_impurity_decrease=least_bits, random_state=0
    )
    tree = splitter.fit(column[:, None], overlap).tree_
    return tuple(np.sort(tree.threshold[tree.feature >= 0]).tolist())


CLASSIFIERS: dict[str, Callable[[Doubles, Flags], Scorer]] = {
    fit.__name__: fit for fit in (zero_r, one_r, naive_bayes, bayes_net, mlp, smo)
}
