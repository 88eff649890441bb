"""The distances between all clusters, of which a merge changes only a few."""

import itertools
import threading

import numpy as np

from diarcore.clusters import Cluster
from diarcore.components import Distance
from diarcore.errors import DiarError
from diarcore.run import Run

from .speech import Labels, Mask

MOST_FRAMES = 600_000  # in the pairs that are being scored at one time


class DistanceTable:
    """An alike pair is scored again once a share `rescore_after` of either cluster's frames has changed.

    An unlike pair waits until no alike pair is left.
    """

    def __init__(self, run: Run, distance: Distance, rescore_after: float) -> None:
        self._run, self._distance, self._rescore_after = run, distance, rescore_after
        self._values: dict[tuple[int, int], float] = {}
        self._scored_on: dict[int, Mask] = {}

    def most_alike(self, clusters: dict[int, Cluster], labels: Labels) -> tuple[int, int, float]:
        """Two ids and their distance. That one is always fresh, and it is negative only if all are, freshly."""
        changed = {id for id in clusters if self._renew(id, labels == id)}
        pairs = list(itertools.combinations(clusters, 2))
        due, fresh = [pair for pair in pairs if changed.intersection(pair) and self._values.get(pair, 1) > 0], set()
        while True:
            self._score(due, clusters)
            if np.isnan([self._values[pair] for pair in due]).any():
                raise DiarError(f"{self._run.recording.id}: the distance {self._distance.name} gave NaN.")
            fresh.update(due)
            best = max(pairs, key=self._values.__getitem__)
            if best not in fresh:
                due = [best]
            elif self._values[best] <= 0 and len(fresh) < len(pairs):
                due = [pair for pair in pairs if pair not in fresh]
            else:
                return *best, self._values[best]

    def merge(self, a: int, b: int) -> None:
        """Cluster a has taken in b, and until it is scored it is as like any other as either of them was."""
        del self._scored_on[a]
        for pair in self._values:
            if a in pair and b not in pair:
                other = sum(pair) - a
                self._values[pair] = max(self._values[pair], self._values[min(b, other), max(b, other)])

    def _score(self, pairs: list[tuple[int, int]], clusters: dict[int, Cluster]) -> None:
        """A distance may copy its two clusters, so large ones are not all scored at once, however many the threads."""
        largest = max((clusters[a].n_frames + clusters[b].n_frames for a, b in pairs), default=1)
        room = threading.Semaphore(max(MOST_FRAMES // largest, 2))

        def distance(pair: tuple[int, int]) -> float:
            with room:
                return self._distance(*map(clusters.__getitem__, pair))

        self._values.update(zip(pairs, self._run.map(distance, pairs, progress=False), strict=True))

    def _renew(self, id: int, own: Mask) -> bool:
        old = self._scored_on.get(id)
        if old is not None and np.count_nonzero(own ^ old) < self._rescore_after * np.count_nonzero(own):
            return False
        self._scored_on[id] = own
        return True
