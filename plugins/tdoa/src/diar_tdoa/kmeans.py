"""The selectors that cluster each pair's delays.

On a line, the best clusters are runs of the sorted values. So k-means has an exact solution, by dynamic programming,
and needs neither a start nor a seed.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PositiveInt, model_validator

from diarcore.numerics.jit import kernel

from .peaks import Floats
from .ranking import ByDelays

Doubles = NDArray[np.float64]


@dataclass(frozen=True)
class Clustering:
    centres: Doubles  # rising
    sizes: Doubles
    silhouette: float


def best_clustering(values: Floats, fewest: int, most: int) -> Clustering:
    """The k-means of highest silhouette, for k from `fewest` to `most` or as near as the distinct values allow."""
    distinct, repeats = np.unique(values, return_counts=True)
    x, weights = distinct.astype(np.float64), repeats.astype(np.float64)
    sizes, sums = np.append(0, np.cumsum(weights)), np.append(0, np.cumsum(weights * x))
    most = min(most, len(x))
    starts, found = _last_starts(sizes, sums, most), []
    for k in range(min(fewest, most), most + 1):
        edges = np.full(k + 1, len(x))
        for cluster in reversed(range(k)):
            edges[cluster] = starts[cluster, edges[cluster + 1]]
        centres = np.diff(sums[edges]) / np.diff(sizes[edges])
        found.append(Clustering(centres, np.diff(sizes[edges]), _silhouette(x, sizes, sums, edges, centres)))
    return max(found, key=lambda clustering: clustering.silhouette)


def fused_centres(clustering: Clustering, within: float) -> list[float]:
    """The centres, once the nearest two clusters have been joined until no two are `within` of each other."""
    centres, sizes = clustering.centres.tolist(), clustering.sizes.tolist()
    while (gaps := [b - a for a, b in pairwise(centres)]) and min(gaps) <= within:
        both = slice(first := gaps.index(min(gaps)), first + 2)
        centres[both], sizes[both] = [float(np.average(centres[both], weights=sizes[both]))], [sum(sizes[both])]
    return centres


class ByKMeans(ByDelays):
    min_clusters: int = Field(4, ge=2, le=64)
    """The least k that is tried; the silhouette chooses."""
    max_clusters: int = Field(7, ge=2, le=64)
    """The greatest."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.min_clusters > self.max_clusters:
            raise ValueError(f"min_clusters, {self.min_clusters}, is more than max_clusters, {self.max_clusters}")
        return self

    def clusterings(self, delays_s: Floats) -> list[Clustering]:
        return [best_clustering(column, self.min_clusters, self.max_clusters) for column in delays_s.T]


class KMeansMargin(ByKMeans):
    """The pairs whose delays form many clusters, far apart."""

    name = "kmeans_dm"

    count: PositiveInt = 5
    """How many pairs; all of them if there are fewer."""
    fuse_s: float = Field(0.001, ge=0)
    """Clusters whose centres are this near are one."""

    def scores(self, delays_s: Floats) -> Doubles:
        fused = [fused_centres(clustering, self.fuse_s) for clustering in self.clusterings(delays_s)]
        return np.array([(centres[-1] - centres[0]) * len(centres) for centres in fused])


class KMeansSilhouette(ByKMeans):
    """The pairs whose delays form the clearest clusters."""

    name = "kmeans_silhouette"

    count: PositiveInt = 4
    """How many pairs; all of them if there are fewer."""

    def scores(self, delays_s: Floats) -> Doubles:
        return np.array([clustering.silhouette for clustering in self.clusterings(delays_s)])


@kernel
def _last_starts(sizes: Doubles, sums: Doubles, most: int) -> NDArray[np.intp]:
    """[k, j]: where the last cluster starts, in the best split of the first j values into k + 1.

    `sizes` and `sums` are cumulative, from 0. The least squared error is the greatest Σ sum²/size over the clusters.
    The start never falls as j grows, so each j is searched only between the starts of two that are done.
    """
    n = len(sizes) - 1
    starts, gains = np.zeros((most, n + 1), np.intp), np.full((most, n + 1), -np.inf)
    for j in range(1, n + 1):
        gains[0, j] = sums[j] ** 2 / sizes[j]
    widest = 1
    while 2 * widest <= n:
        widest *= 2
    for k in range(1, most):
        step = widest
        while step:
            for j in range(step, n + 1, 2 * step):
                last = min(starts[k, j + step], j - 1) if j + step <= n else j - 1
                for i in range(max(starts[k, j - step], k), last + 1):
                    gain = gains[k - 1, i] + (sums[j] - sums[i]) ** 2 / (sizes[j] - sizes[i])
                    if gain > gains[k, j]:
                        gains[k, j], starts[k, j] = gain, i
            step //= 2
    return starts


@kernel
def _silhouette(x: Doubles, sizes: Doubles, sums: Doubles, edges: NDArray[np.intp], centres: Doubles) -> float:
    """The mean of (b − a)/max(a, b): a is a value's mean distance to its own cluster, and b to the nearest other.

    All of another cluster lies to one side, so b is the distance to its centre. A value alone in its cluster scores 0.
    """
    total = 0.0
    for c in range(len(centres) if len(centres) > 1 else 0):
        first, stop = edges[c], edges[c + 1]
        others = sizes[stop] - sizes[first] - 1
        for i in range(first, stop if others else first):
            below = x[i] * (sizes[i] - sizes[first]) - (sums[i] - sums[first])
            above = sums[stop] - sums[i + 1] - x[i] * (sizes[stop] - sizes[i + 1])
            a = (below + above) / others
            b = min(x[i] - centres[c - 1] if c else np.inf, centres[c + 1] - x[i] if c + 1 < len(centres) else np.inf)
            total += (sizes[i + 1] - sizes[i]) * (b - a) / max(a, b, 1e-30)
    return total / sizes[-1]
