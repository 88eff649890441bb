"""The speech divided among clusters, as it changes from merge to merge."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from diarcore.clusters import Cluster, Scores
from diarcore.components import Segmenter
from diarcore.result import Diarization
from diarcore.run import Run

from .speech import Labels, Mask, Speech


class Partition:
    """The live clusters, under ids that last, and each frame's id. It starts as equal parts of the training frames."""

    def __init__(self, run: Run, speech: Speech, trainable: Mask, count: int, iterations: int) -> None:
        self._run, self._speech, self._trainable, self._iterations = run, speech, trainable, iterations
        self.labels: Labels = (np.cumsum(trainable) - 1).clip(0) * count // trainable.sum()
        self.clusters = self._each(lambda id: speech.new_cluster((self.labels == id) & trainable))

    def trained(self, allowed: Mask) -> dict[int, Cluster]:
        """Each cluster retrained on those of its frames that are allowed, or on all of them if none is."""

        def train(id: int) -> Cluster:
            own = self.labels == id
            chosen = own & allowed
            return self.clusters[id].trained(self._speech.take(chosen if chosen.any() else own), self._iterations)

        return self._each(train)

    def resegment(self, segmenter: Segmenter, rounds: int, at_least: int) -> None:
        """Segment and retrain. A cluster that gets no frames ends; a round that leaves too few is not taken."""
        for _ in range(rounds):
            labels = np.array(list(self.clusters))[segmenter(self._scores())]
            if np.count_nonzero(np.bincount(labels)) < min(at_least, len(self.clusters)):
                return
            self.labels = labels
            self.clusters = {id: replace(cluster, data=()) for id, cluster in self.clusters.items()}  # frees the frames
            self.clusters = self.trained(self._trainable)

    def merge(self, a: int, b: int) -> None:
        self.clusters[a] = self.clusters[a].merged(self.clusters.pop(b), self._iterations)
        self.labels[self.labels == b] = a

    def diarization(self) -> Diarization:
        indices = np.searchsorted(list(self.clusters), self.labels)
        return self._speech.diarization(indices, self._scores(), list(self.clusters.values()))

    def _scores(self) -> Scores:
        clusters, data = list(self.clusters.values()), self._speech.data
        return self._speech.scores(list(self._run.map(lambda c: c.log_likelihoods(data), clusters, progress=False)))

    def _each(self, make: Callable[[int], Cluster]) -> dict[int, Cluster]:
        ids = np.flatnonzero(np.bincount(self.labels)).tolist()
        return dict(zip(ids, self._run.map(make, ids, progress=False), strict=True))
