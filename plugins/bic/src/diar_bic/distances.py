"""How alike two clusters are. Every distance adds its streams by their weights, and is positive for one speaker."""

import math
from abc import abstractmethod

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from diarcore.clusters import Cluster
from diarcore.components import Distance, Options

WILD = 4.0  # in standard deviations of all speech: a full-covariance Gaussian sees no value farther out
USUAL_FRAMES = 100  # the effective size at which the penalty of BIC is the textbook's, whatever its growth


def effective_frames(a: Cluster, b: Cluster) -> float:
    """n = 1/(1/N_a + 1/N_b). Two samples of one source differ by chance in proportion to 1/n."""
    return a.n_frames * b.n_frames / (a.n_frames + b.n_frames)


class DeltaBic(Distance):
    """log p(A∪B | merged) − log p(A | a) − log p(B | b). The merged model has the Gaussians of both, so no penalty."""

    name = "delta_bic"

    iterations: int = Field(4, ge=1, le=100)
    """Steps of EM for the merged model, which starts from the two that it joins."""

    def __call__(self, a: Cluster, b: Cluster) -> float:
        return a.merged(b, self.iterations).log_likelihood - a.log_likelihood - b.log_likelihood


class FullGaussians(Options):
    ridge: float = Field(0.05, ge=1e-5, le=10)
    """Added to each variance, as a share of the feature's over all speech, so that a few frames have a Gaussian."""

    def log_ratio(self, a: Cluster, b: Cluster) -> float:
        """log GLR = ½(N log|Σ| − N_a log|Σ_a| − N_b log|Σ_b|): what two Gaussians gain over one. Never negative."""
        streams = zip(a.weights, a.data, b.data, strict=True)
        return sum(weight * self._gain(_features(first), _features(second)) for weight, first, second in streams)

    def _gain(self, first: NDArray[np.float32], second: NDArray[np.float32]) -> float:
        def cost(scatter: NDArray[np.float64], count: int) -> float:
            return count / 2 * float(np.linalg.slogdet(scatter / count + self.ridge * np.eye(len(scatter)))[1])

        (mean_a, scatter_a), (mean_b, scatter_b), n_a, n_b = _scatter(first), _scatter(second), len(first), len(second)
        between = n_a * n_b / (n_a + n_b) * np.outer(mean_a - mean_b, mean_a - mean_b)
        return cost(scatter_a + scatter_b + between, n_a + n_b) - cost(scatter_a, n_a) - cost(scatter_b, n_b)


class PenalisedBic(Distance, FullGaussians):
    """λ·½·P·log N − log GLR, with one full-covariance Gaussian of P parameters for each cluster."""

    name = "penalised_bic"

    penalty: float = Field(0.85, ge=0)
    """λ. A higher one merges more."""
    growth: float = Field(0.45, ge=0, le=1)
    """λ grows with the clusters' size to this power, as one person's speech varies. 0 is the textbook's constant λ."""

    def __call__(self, a: Cluster, b: Cluster) -> float:
        dimensions = np.array([data.shape[1] // 2 for data in a.data])
        parameters = float(np.dot(a.weights, dimensions * (dimensions + 3) / 2))
        weight = self.penalty * (effective_frames(a, b) / USUAL_FRAMES) ** self.growth
        return weight * parameters / 2 * math.log(a.n_frames + b.n_frames) - self.log_ratio(a, b)


class Divergence(Distance):
    """threshold + allowance/n − a divergence per frame. Without the allowance, small clusters would never merge."""

    threshold: float
    allowance: float

    def __call__(self, a: Cluster, b: Cluster) -> float:
        return self.threshold + self.allowance / effective_frames(a, b) - self.divergence(a, b)

    @abstractmethod
    def divergence(self, a: Cluster, b: Cluster) -> float: ...


class Glr(Divergence, FullGaussians):
    """The generalised likelihood ratio of two full-covariance Gaussians to one, per frame, against a threshold."""

    name = "glr"

    threshold: float = 1.5
    """Large clusters merge when (log GLR)/n is under this. A higher one merges more."""
    allowance: float = Field(400.0, ge=0)
    """The threshold rises by this over n, the clusters' effective number of frames."""

    def divergence(self, a: Cluster, b: Cluster) -> float:
        return self.log_ratio(a, b) / effective_frames(a, b)


class Kl2(Divergence):
    """The symmetric Kullback-Leibler divergence of the clusters' models, on their own frames, against a threshold."""

    name = "kl2"

    threshold: float = 4.6
    """Large clusters merge when KL2 is under this. A higher one merges more."""
    allowance: float = Field(1000.0, ge=0)
    """The threshold rises by this over n, the clusters' effective number of frames."""

    def divergence(self, a: Cluster, b: Cluster) -> float:
        return a.log_likelihood / a.n_frames + b.log_likelihood / b.n_frames - _crossed(a, b)


class Clr(Divergence):
    """The cross likelihood ratio: how much better than a model of all speech each cluster's explains the other."""

    name = "clr"

    threshold: float = -2.1
    """Large clusters merge when −CLR is under this. A higher one merges more."""
    allowance: float = Field(850.0, ge=0)
    """The threshold rises by this over n, the clusters' effective number of frames."""

    def divergence(self, a: Cluster, b: Cluster) -> float:
        return _background(a) + _background(b) - _crossed(a, b)


def _crossed(a: Cluster, b: Cluster) -> float:
    """log p(A | b)/N_a + log p(B | a)/N_b."""
    return float(b.log_likelihoods(a.data).mean(dtype=np.float64) + a.log_likelihoods(b.data).mean(dtype=np.float64))


def _background(cluster: Cluster) -> float:
    """Its mean log-likelihood under N(0, 1), which is the Gaussian of all speech: features are centred and scaled."""
    squares = [data[:, data.shape[1] // 2 : -1].mean(axis=0, dtype=np.float64) for data in cluster.data]
    return float(np.dot(cluster.weights, [-0.5 * (each + math.log(2 * math.pi)).sum() for each in squares]))


def _features(moments: NDArray[np.float32]) -> NDArray[np.float32]:
    return moments[:, : moments.shape[1] // 2].clip(-WILD, WILD)


def _scatter(features: NDArray[np.float32]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The mean, and Σ (x − mean)(x − mean)ᵀ."""
    mean = features.mean(axis=0, dtype=np.float64)
    return mean, (features - mean).T @ (features - mean)
