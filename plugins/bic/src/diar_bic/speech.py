"""The frames of speech as the clusterer sees them, and the way back from their labels to turns and voices."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from diarcore.clusters import Cluster, Scores, StreamFrames
from diarcore.numerics.gmm import Gmm, moments
from diarcore.result import Diarization, Voice
from diarcore.timeline import Spans, Turn, stretches

Labels = NDArray[np.intp]
Mask = NDArray[np.bool_]


class Speech:
    """Every `step`-th frame of speech on the first stream's clock, each feature centred and scaled."""

    def __init__(self, streams: Sequence[StreamFrames], spans: Spans, step: int) -> None:
        self.streams, self.spans, self.step = streams, spans, step
        self.hop_s = step * streams[0].frames.hop_s
        centres_s = streams[0].frames.centres_s
        self.times_s = centres_s[spans.contains(centres_s)][::step]
        if not len(self.times_s):
            self.times_s = spans.edges_s[:1]
        features = [stream.frames.at(self.times_s) for stream in streams]
        self._centres = [np.median(x, axis=0) for x in features]
        self._scales = [_spread(x - centre) for x, centre in zip(features, self._centres, strict=True)]
        self.data = tuple(moments((x - c) / s) for x, c, s in zip(features, self._centres, self._scales, strict=True))

    def take(self, mask: Mask) -> tuple[NDArray[np.float32], ...]:
        which = np.flatnonzero(mask)
        return tuple(stream.take(which, axis=0) for stream in self.data)

    def new_cluster(self, mask: Mask) -> Cluster:
        """Fitted from nothing."""
        data = self.take(mask)
        both = zip(data, self.streams, strict=True)
        models = tuple(Gmm.fit(x, s.gaussians, floor=s.variance_floor, outliers=s.outliers) for x, s in both)
        return Cluster(data, models, tuple(stream.weight for stream in self.streams))

    def scores(self, log_likelihoods: Sequence[NDArray[np.float32]]) -> Scores:
        """A frame stands for `step` of them, so that a transition weight means the same at any step."""
        stacked = np.stack(log_likelihoods, axis=1)
        stacked *= self.step
        return Scores(stacked, self.times_s, self.hop_s)

    def diarization(self, labels: Labels, scores: Scores, clusters: Sequence[Cluster]) -> Diarization:
        """Each instant of speech goes to the nearest frame's cluster, or if a pause lies between, to its own side's."""
        changes = np.flatnonzero(np.diff(labels)) + 1
        before, after, edges_s = self.times_s[changes - 1], self.times_s[changes], self.spans.edges_s
        span_end = edges_s[np.searchsorted(edges_s, before, side="right")]
        cuts_s = [-np.inf, *np.where(span_end <= after, span_end, (before + after) / 2), np.inf]
        turns, spans = [], list(self.spans)
        for n, (start, stop) in enumerate(stretches(labels)):
            mean = scores.log_likelihoods[start:stop].mean(axis=0, dtype=np.float64) / self.step
            odds = np.exp(mean - mean.max())
            speaker, confidence = str(labels[start]), float(odds[labels[start]] / odds.sum())
            first, last = np.searchsorted(edges_s, cuts_s[n : n + 2], side="right")
            near = Spans(spans[first // 2 : (last + 1) // 2])
            turns += [Turn(a, b, speaker, confidence) for a, b in near & Spans([(cuts_s[n], cuts_s[n + 1])])]
        return Diarization(tuple(turns), {str(n): self._voice(cluster) for n, cluster in enumerate(clusters)})

    def _voice(self, cluster: Cluster) -> Voice:
        """The cluster's GMMs in the features' own units, to five digits."""
        arrays = {}
        for stream, model, centre, scale in zip(self.streams, cluster.models, self._centres, self._scales, strict=True):
            parts = {
                "weights": model.weights,
                "means": model.means * scale + centre,
                "variances": model.variances * scale**2,
            }
            for name, values in parts.items():
                arrays[f"{stream.name}.{name}"] = np.char.mod("%.5g", values).astype(float).tolist()
        return Voice("diagonal_gmm", arrays)


def _spread(deviations: NDArray[np.float32]) -> NDArray[np.float32]:
    """The standard deviation if the values are normal, and far less swayed by wild ones."""
    spread = np.abs(deviations).mean(axis=0) * np.float32(np.sqrt(np.pi / 2))
    return np.where(spread > 0, spread, np.float32(1))
