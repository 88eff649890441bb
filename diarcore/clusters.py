"""What clusterers, distance metrics and segmenters hand each other."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from diarcore.numerics.gmm import Gmm
from diarcore.timeline import Frames


@dataclass(frozen=True)
class StreamFrames:
    """A feature, and how the recipe wants it modelled."""

    name: str
    frames: Frames
    weight: float
    gaussians: int
    variance_floor: float
    outliers: float


@dataclass(frozen=True, eq=False)
class Cluster:
    """Some frames of speech, and a model of them in each stream."""

    data: tuple[NDArray[np.float32], ...]  # per stream, gmm.moments of its centred and scaled features
    models: tuple[Gmm, ...]
    weights: tuple[float, ...]

    @property
    def n_frames(self) -> int:
        return len(self.data[0])

    @cached_property
    def log_likelihood(self) -> float:
        """Of its own frames."""
        return float(self.log_likelihoods(self.data).sum(dtype=np.float64))

    def log_likelihoods(self, data: tuple[NDArray[np.float32], ...]) -> NDArray[np.float32]:
        """Of each of any frames: Σ weight · log p(frame | model) over the streams."""
        streams = zip(self.weights, self.models, data, strict=True)
        return np.sum([weight * model.log_likelihoods(frames) for weight, model, frames in streams], axis=0)

    def trained(self, data: tuple[NDArray[np.float32], ...], iterations: int) -> "Cluster":
        """A cluster of those frames, its models started from this one's."""
        models = tuple(model.trained(frames, iterations) for model, frames in zip(self.models, data, strict=True))
        return Cluster(data, models, self.weights)

    def merged(self, other: "Cluster", iterations: int) -> "Cluster":
        """Both clusters' frames, modelled with as many Gaussians as the two have together."""
        share = self.n_frames / (self.n_frames + other.n_frames)
        data = tuple(np.concatenate(both) for both in zip(self.data, other.data, strict=True))
        models = tuple(mine.joined(theirs, share) for mine, theirs in zip(self.models, other.models, strict=True))
        return Cluster(data, models, self.weights).trained(data, iterations)


@dataclass(frozen=True, eq=False)
class Scores:
    """How well each cluster explains each frame of speech. Pauses are left out, and show as gaps in `times_s`."""

    log_likelihoods: NDArray[np.float32]  # (n_frames, n_clusters)
    times_s: NDArray[np.float64]  # (n_frames,)
    hop_s: float
