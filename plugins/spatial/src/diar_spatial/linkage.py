"""Average linkage on the dot products of vectors, without a matrix over all of them."""

import numpy as np
from numpy.typing import NDArray

from diarcore.audio.signal import blocks

from .directions import Floats

CHUNK = 1000


def link(vectors: Floats, weights: NDArray[np.float64], least: float) -> NDArray[np.intp]:
    """A group for each vector, numbered from 0. Groups join while their mean dot product is at least `least`.

    That mean is the dot product of the groups' means, so neighbours can be grouped first, and then their groups.
    """
    parts = [_link(vectors[part], weights[part], least) for part in blocks(len(vectors), CHUNK)]
    if len(parts) == 1:
        return parts[0]
    firsts = np.cumsum([0, *(part.max() + 1 for part in parts)])
    groups = np.concatenate([part + first for part, first in zip(parts, firsts, strict=False)])
    again = link if firsts[-1] < 0.8 * len(vectors) else _link
    return again(means(vectors, weights, groups), np.bincount(groups, weights).astype(np.float64), least)[groups]


def means(vectors: Floats, weights: NDArray[np.float64], groups: NDArray[np.intp]) -> Floats:
    members = [np.flatnonzero(groups == group) for group in range(groups.max() + 1)]
    return np.array([(weights[own] / weights[own].sum()).astype(np.float32) @ vectors[own] for own in members])


def _link(vectors: Floats, weights: NDArray[np.float64], least: float) -> NDArray[np.intp]:
    alike, weights, groups = vectors @ vectors.T, weights.copy(), np.arange(len(vectors))
    np.fill_diagonal(alike, -np.inf)
    while alike.flat[best := alike.argmax()] >= least:
        a, b = sorted(divmod(int(best), len(alike)))
        alike[a] = alike[:, a] = (weights[a] * alike[a] + weights[b] * alike[b]) / (weights[a] + weights[b])
        alike[b] = alike[:, b] = -np.inf
        weights[a] += weights[b]
        groups[groups == b] = a
    return np.unique(groups, return_inverse=True)[1]


def unit(vectors: Floats) -> Floats:
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-20)
