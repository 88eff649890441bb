"""Fit a model, or adapt one, and judge it on audio that it was not fitted on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from diarcore.numerics.gmm import Gmm, moments

from .model import CLASSES, VARIANCE_FLOOR, Class, Layer, Mixture, Model, Projection, standardised
from .statistics import STEP_S
from .tracks import Floats

UNLABELLED = -1
LEAST_S = 3.0  # of a class, for it to be fitted
GAUSSIANS, S_PER_GAUSSIAN = 8, 4.0
MOST_SHARE, RELEVANCE_S = 0.9, 20.0  # of a class's weight that added Gaussians get, and the time that earns half of it
HIDDEN, BATCH, ROUNDS = (96, 32), 256, 20
MOST_UPDATES, MOST_STEPS = 24_000, 800_000

Classes = NDArray[np.intp]  # indices in CLASSES, or UNLABELLED


@dataclass(frozen=True, eq=False)
class Examples:
    """A stretch of one recording, step by step."""

    statistics: Floats
    classes: Classes


def seconds(parts: Sequence[Examples]) -> dict[Class, float]:
    return {name: STEP_S * sum(int((p.classes == n).sum()) for p in parts) for n, name in enumerate(CLASSES)}


def learnable(parts: Sequence[Examples]) -> list[Class]:
    return [name for name, time_s in seconds(parts).items() if time_s >= LEAST_S]


def fit(parts: Sequence[Examples]) -> Model:
    """From these alone. It has only the classes that are `learnable`, which must be two or more."""
    names = learnable(parts)
    statistics, classes = _pooled(parts, names)
    with threadpool_limits(1):  # so that sums, and so the model's bytes, do not depend on the cores
        projection = _projection(statistics, classes)
        values = projection(statistics)
        gmms = {name: _gmm(values[classes == CLASSES.index(name)]) for name in names}
    return Model(projection=projection, classes={name: _mixture(gmm) for name, gmm in gmms.items()})


def adapt(base: Model, parts: Sequence[Examples]) -> Model:
    """`base` with Gaussians added to each learnable class. The more there is of the class, the more they weigh."""
    names, times_s = learnable(parts), seconds(parts)
    if not names:
        return base
    statistics, classes = _pooled(parts, names)
    with threadpool_limits(1):
        values = base.projection(statistics)
        gmms = _corrected({name: mixture.gmm for name, mixture in base.classes.items()}, values, classes)
        for name in names:
            added = _gmm(values[classes == CLASSES.index(name)])
            share = MOST_SHARE * times_s[name] / (times_s[name] + RELEVANCE_S)
            gmms[name] = added.joined(gmms[name], share) if name in gmms else added
    return Model(projection=base.projection, classes={name: _mixture(gmm) for name, gmm in gmms.items()})


def _corrected(gmms: dict[Class, Gmm], values: Floats, classes: Classes) -> dict[Class, Gmm]:
    """A Gaussian loses weight for the steps of other classes that it claims, whether or not its own has labels."""
    data, allowance = moments(values), 0.1 * len(values)
    singles = [
        replace(gmm, weights=gmm.weights[[n]], means=gmm.means[[n]], variances=gmm.variances[[n]])
        for gmm in gmms.values()
        for n in range(len(gmm.weights))
    ]
    owners = np.array([CLASSES.index(name) for name, gmm in gmms.items() for _ in gmm.weights])
    claimant = np.argmax([single.log_likelihoods(data) for single in singles], axis=0)
    claimed, right = (np.bincount(claimant, counted, len(owners)) for counted in (None, owners[claimant] == classes))
    kept = ((right + allowance) / (claimed + allowance)) ** 6
    return {name: replace(g, weights=g.weights * kept[owners == CLASSES.index(name)]) for name, g in gmms.items()}


def _pooled(parts: Sequence[Examples], names: Sequence[Class]) -> tuple[Floats, Classes]:
    """Their steps of those classes; of very many, every second, or third, or so."""
    wanted = [np.flatnonzero(np.isin(part.classes, [CLASSES.index(name) for name in names])) for part in parts]
    stride = 1 + sum(map(len, wanted)) // MOST_STEPS
    chosen = [
        (part.statistics[own[::stride]], part.classes[own[::stride]]) for part, own in zip(parts, wanted, strict=True)
    ]
    statistics, classes = map(np.concatenate, zip(*chosen, strict=True))
    return statistics, classes


def _projection(statistics: Floats, classes: Classes) -> Projection:
    """A perceptron learns the classes, and its outputs, before the softmax, are what the Gaussians model."""
    from sklearn.neural_network import MLPClassifier

    centres, scales = _short(statistics.mean(axis=0, dtype=float)), _short(statistics.std(axis=0, dtype=float) + 1e-3)
    inputs, rng = standardised(statistics, centres, scales), np.random.default_rng(0)
    network = MLPClassifier(HIDDEN, alpha=0.05, batch_size=BATCH, random_state=0)
    labels, kept = np.unique(classes), []
    members = [np.flatnonzero(classes == label) for label in labels]
    each_round = BATCH * min(MOST_UPDATES, 200 + len(inputs) // 20) // ROUNDS // len(labels)  # of each class
    for _ in range(ROUNDS):
        drawn = np.concatenate([rng.choice(own, each_round) for own in members])
        jitter = 0.3 * rng.standard_normal((len(drawn), inputs.shape[1]), np.float32)
        network.partial_fit(inputs[drawn] + jitter, classes[drawn], classes=labels)
        kept.append([each.copy() for each in (*network.coefs_, *network.intercepts_)])
    means = [np.mean(each, axis=0) for each in zip(*kept[-ROUNDS // 3 :], strict=True)]  # steadier than the last
    weights, biases = means[: len(HIDDEN) + 1], means[len(HIDDEN) + 1 :]
    if len(members) > 2:  # the softmax ignores what all outputs share
        weights[-1], biases[-1] = weights[-1] - weights[-1].mean(axis=1, keepdims=True), biases[-1] - biases[-1].mean()
    layers = tuple(Layer(weights=_short(w), biases=_short(b)) for w, b in zip(weights, biases, strict=True))
    return Projection(centres=centres, scales=scales, layers=layers)


def _gmm(values: Floats) -> Gmm:
    count = int(np.clip(len(values) * STEP_S / S_PER_GAUSSIAN, 1, GAUSSIANS))
    return Gmm.fit(moments(values), count, floor=VARIANCE_FLOOR, iterations=10)


def _mixture(gmm: Gmm) -> Mixture:
    return Mixture(weights=_short(gmm.weights), means=_short(gmm.means), variances=_short(gmm.variances))


def _short(values: NDArray[np.floating]) -> Any:
    """As tuples, with four digits, which keeps the file small."""
    if values.ndim > 1:
        return tuple(map(_short, values))
    return tuple(float(f"{value:.4g}") for value in values)
