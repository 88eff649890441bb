"""Fit a model, or adapt one, and judge it on audio that it was not fitted on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from diarcore.numerics.gmm import Gmm, moments

from .hmm import decode
from .model import CLASSES, VARIANCE_FLOOR, Class, Layer, Mixture, Model, Projection, standardised
from .statistics import STEP_S
from .tracks import Floats

UNLABELLED = -1
LEAST_S = 3.0  # of a class, for it to be fitted
GAUSSIANS, S_PER_GAUSSIAN = 8, 20.0
RELEVANCE_S = 30.0  # with this much of a class, new Gaussians weigh as much as those that they are added to
HIDDEN, BATCH, UPDATES, MOST_STEPS = (64, 32), 256, 12_000, 400_000

Classes = NDArray[np.intp]  # indices in CLASSES, or UNLABELLED
Counts = NDArray[np.intp]  # (true class, class found), in steps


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
    mixtures, times_s = dict(base.classes), seconds(parts)
    with threadpool_limits(1):
        for name in learnable(parts):
            gmm = _gmm(base.projection(_pooled(parts, [name])[0]))
            share = times_s[name] / (times_s[name] + RELEVANCE_S)
            mixtures[name] = _mixture(gmm.joined(mixtures[name].gmm, share) if name in mixtures else gmm)
    return Model(projection=base.projection, classes=mixtures)


def judge(model: Model, parts: Sequence[Examples]) -> Counts:
    counts = np.zeros((len(CLASSES), len(CLASSES)), np.intp)
    for part in parts:
        labelled = part.classes != UNLABELLED
        np.add.at(counts, (part.classes[labelled], decode(model.log_chances(part.statistics))[labelled]), 1)
    return counts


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
    members, updates = (
        [np.flatnonzero(classes == own) for own in np.unique(classes)],
        min(UPDATES, 200 + len(inputs) // 20),
    )
    rounds = 20
    kept = []
    for _ in range(rounds):
        drawn = np.concatenate([rng.choice(own, BATCH * updates // rounds // len(members)) for own in members])
        jitter = 0.3 * rng.standard_normal((len(drawn), inputs.shape[1]), np.float32)
        network.partial_fit(inputs[drawn] + jitter, classes[drawn], classes=np.unique(classes))
        kept.append([each.copy() for each in (*network.coefs_, *network.intercepts_)])
    means = [np.mean(each, axis=0) for each in zip(*kept[-rounds // 3 :], strict=True)]  # steadier than the last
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
