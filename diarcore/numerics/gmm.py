"""Gaussian mixtures with diagonal covariances.

Data comes as `moments`, rows of [x, x², 1], so that likelihoods and EM statistics are each one matrix product.
That is done in float32: centre and scale the features first.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from diarcore.numerics.jit import kernel

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]

CHUNK = 2048  # frames at a time, so that their responsibilities stay in the CPU's cache


def moments(features: NDArray[np.floating]) -> Floats:
    """(n_frames, n_dims) to (n_frames, 2·n_dims + 1)."""
    return np.concatenate([features, features**2, np.ones((len(features), 1), np.float32)], axis=1, dtype=np.float32)


@dataclass(frozen=True, eq=False)
class Gmm:
    weights: Doubles  # (n_gaussians,)
    means: Doubles  # (n_gaussians, n_dims)
    variances: Doubles  # (n_gaussians, n_dims)
    floor: float  # no variance goes under this
    outliers: float = 0.0  # the weight of one more Gaussian, N(0, 1), which is never trained and takes in wild frames

    @classmethod
    def fit(cls, data: Floats, n_gaussians: int, *, floor: float, outliers: float = 0.0, iterations: int = 5) -> "Gmm":
        """Grow from one Gaussian by splitting the heaviest, with EM after each round. No randomness is involved."""
        n_dims = data.shape[1] // 2
        model = cls(np.ones(1), np.zeros((1, n_dims)), np.ones((1, n_dims)), floor).trained(data, 1)
        if outliers:
            model = replace(model, outliers=outliers).trained(data, iterations)
        while (count := len(model.weights)) < n_gaussians:
            model = model._split(min(count, n_gaussians - count)).trained(data, iterations)
        return model

    def log_likelihoods(self, data: Floats) -> Floats:
        """log p(x) of each frame."""
        return np.concatenate([np.empty(0, np.float32), *(scores for _, _, scores in self._posteriors(data))])

    def trained(self, data: Floats, iterations: int) -> "Gmm":
        """After that many steps of EM. A Gaussian that draws no frames stays where it is."""
        model, n_dims = self, self.means.shape[1]
        for _ in range(iterations if len(self.weights) > 1 or self.outliers else min(iterations, 1)):
            sums = np.zeros((len(self.weights), data.shape[1]))
            for chunk, responsibilities, _ in model._posteriors(data):
                sums += np.dot(responsibilities[: len(sums)], chunk)  # @ keeps the GIL when its result is small
            counts = sums[:, -1:] + 1e-3
            means = (sums[:, :n_dims] + 1e-3 * model.means) / counts
            squares = (sums[:, n_dims:-1] + 1e-3 * (model.variances + model.means**2)) / counts
            model = model._with(counts[:, 0] / counts.sum(), means, np.maximum(squares - means**2, self.floor))
        return model

    def joined(self, other: "Gmm", share: float) -> "Gmm":
        """Both models' Gaussians, with `share` of the weight on this one's."""
        weights = np.concatenate([share * self.weights, (1 - share) * other.weights])
        means, variances = np.concatenate([self.means, other.means]), np.concatenate([self.variances, other.variances])
        return self._with(weights, means, variances)

    def _with(self, weights: Doubles, means: Doubles, variances: Doubles) -> "Gmm":
        return Gmm(weights, means, variances, self.floor, self.outliers)

    def _split(self, count: int) -> "Gmm":
        heaviest = np.argsort(-self.weights, kind="stable")[:count]
        weights, means, step = self.weights.copy(), self.means.copy(), 0.2 * np.sqrt(self.variances[heaviest])
        weights[heaviest] /= 2
        means[heaviest] -= step
        return self._with(
            np.concatenate([weights, weights[heaviest]]),
            np.concatenate([means, self.means[heaviest] + step]),
            np.concatenate([self.variances, self.variances[heaviest]]),
        )

    @cached_property
    def _coefficients(self) -> Floats:
        """log w + log N(x; μ, σ²) = (μ/σ²)·x − x²/2σ² + log w − Σ (μ²/σ² + log 2πσ²)/2."""
        weights, means, variances = self.weights, self.means, self.variances
        if self.outliers:
            weights, zeros = np.append((1 - self.outliers) * weights, self.outliers), np.zeros((1, means.shape[1]))
            means, variances = np.concatenate([means, zeros]), np.concatenate([variances, zeros + 1])
        scaled = means / variances
        constant = np.log(weights) - 0.5 * (means * scaled + np.log(2 * np.pi * variances)).sum(axis=1)
        return np.concatenate([scaled, -0.5 / variances, constant[:, None]], axis=1, dtype=np.float32)

    def _posteriors(self, data: Floats) -> Iterator[tuple[Floats, Floats, Floats]]:
        """For each chunk: itself, its responsibilities (n_gaussians, n_frames), and its log-likelihoods."""
        for start in range(0, len(data), CHUNK):
            chunk = data[start : start + CHUNK]
            joint = self._coefficients @ chunk.T
            top, total = _softmax(joint)
            yield chunk, joint, top + np.log(total)


@kernel
def _softmax(scores: Floats) -> tuple[Floats, Floats]:
    """Turn each column into probabilities, in place. Returns its maximum m, and Σ exp(score − m)."""
    n_rows, n = scores.shape
    top, total = scores[0].copy(), np.zeros(n, np.float32)
    for g in range(1, n_rows):
        row = scores[g]
        for t in range(n):
            top[t] = row[t] if row[t] > top[t] else top[t]
    one = np.float32(1)
    for g in range(n_rows):
        row = scores[g]
        for t in range(n):
            # exp(x) as (exp(x/32))³², by a series that vectorises where a call to exp would not.
            x = row[t] - top[t]
            x = (x if x > np.float32(-24) else np.float32(-24)) * np.float32(1 / 32)
            y = np.float32(1 / 24) + x * (np.float32(1 / 120) + x * np.float32(1 / 720))
            y = one + x * (one + x * (np.float32(1 / 2) + x * (np.float32(1 / 6) + x * y)))
            for _ in range(5):
                y *= y
            row[t] = y
            total[t] += y
    scale = one / total
    for g in range(n_rows):
        row = scores[g]
        for t in range(n):
            row[t] *= scale[t]
    return top, total
