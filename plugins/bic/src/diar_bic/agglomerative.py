"""Bottom-up clustering of several streams at once."""

import itertools

import numpy as np
from pydantic import Field

from diarcore.clusters import Cluster, Scores
from diarcore.components import Clusterer, Distance, Segmenter, by_name
from diarcore.numerics.gmm import Gmm, moments
from diarcore.result import Diarization
from diarcore.run import Run
from diarcore.timeline import Spans, Turn, stretches


class Agglomerative(Clusterer):
    name = "agglomerative"
    uses_streams = True

    initial_clusters: int = 16
    per_cluster_s: float = 18
    purify: float = 0.2
    step: int = 2
    iterations: int = 3
    first_rounds: int = 3
    rounds: int = 1
    distance: Distance = by_name("delta_bic")
    segmenter: Segmenter = by_name("viterbi")

    def needs(self):
        return ("energy",)

    def __call__(self, run, *, speech, train, min_speakers, max_speakers):
        streams = run.streams
        clock = streams[0].frames
        times = clock.centres_s[speech.contains(clock.centres_s)]
        data = []
        for s in streams:
            x = s.frames.at(times)
            x = x - np.median(x, axis=0)
            x = x / (np.abs(x).mean(axis=0) * 1.25 + 1e-12)
            data.append(moments(x))
        data = tuple(data)
        n = len(times)
        weights = tuple(s.weight for s in streams)
        e = run.feature("energy").at(times)[:, 0]
        use = np.arange(n) % self.step == 0
        pure = use & (e >= np.quantile(e, self.purify))
        k = int(np.clip(round(n * clock.hop_s / self.per_cluster_s), 1, self.initial_clusters))
        labels = np.arange(n) * k // n
        take = lambda m: tuple(d[m] for d in data)
        clusters = []
        for c in range(k):
            d = take((labels == c) & use)
            clusters.append(
                Cluster(d, tuple(Gmm.fit(x, s.gaussians, floor=s.variance_floor) for x, s in zip(d, streams)), weights)
            )
        rounds = self.first_rounds
        while True:
            for _ in range(rounds):
                ll = np.stack([c.log_likelihoods(data) for c in clusters], axis=1)
                labels = self.segmenter(Scores(ll, times, clock.hop_s))
                live, labels = np.unique(labels, return_inverse=True)
                clusters = [clusters[c].trained(take((labels == i) & use), self.iterations) for i, c in enumerate(live)]
            rounds = self.rounds
            if len(clusters) == 1:
                break
            p = [c.trained(take((labels == i) & pure), self.iterations) for i, c in enumerate(clusters)]
            pairs = list(itertools.combinations(range(len(p)), 2))
            d = [self.distance(p[a], p[b]) if p[a].n_frames and p[b].n_frames else 1e9 for a, b in pairs]
            best = int(np.argmax(d))
            if d[best] <= 0:
                break
            a, b = pairs[best]
            clusters[a] = clusters[a].merged(clusters[b], self.iterations)
            del clusters[b]
        full = np.full(len(clock.values), -1)
        full[speech.contains(clock.centres_s)] = labels
        h = clock.hop_s
        return Diarization(tuple(Turn(a * h, b * h, str(full[a])) for a, b in stretches(full) if full[a] >= 0))
