"""Embedding is the dearest step, so only as many remarks are embedded as the decision needs."""

from dataclasses import replace

import numpy as np

from diarcore.voices import Voices

from .evidence import Evidence
from .people import find_people
from .remarks import PERIOD_S, Indices, Remarks

SHORTEST_S = 0.3, 0.7  # that is embedded: with one microphone, and where the place can name the speaker
FEW = 12  # remarks in a place, all of which are embedded
NEAR_S = 30.0


def listen(remarks: Remarks, voices: Voices) -> Evidence:
    """In a busy place, every second remark; and the rest too if that finds more than one person there, about then."""
    seconds = np.array([sample.duration_s for sample in remarks.samples])
    clarity = voices.trust.clarity(seconds)
    wanted = np.flatnonzero(seconds >= min(SHORTEST_S[remarks.located], seconds.max()))
    spared = _between_others(remarks, wanted) if remarks.located else wanted[:0]
    heard = np.setdiff1d(wanted, spared)
    vectors = voices.embed([remarks.samples[remark] for remark in heard])
    embeddings = np.zeros((len(remarks), vectors.shape[1]), np.float32)
    embeddings[heard] = vectors
    evidence = Evidence(remarks, embeddings, clarity * embeddings.any(axis=1), voices.trust)
    if len(spared):
        there_and_then = remarks.places + len(remarks.alike) * (remarks.times_s // PERIOD_S).astype(np.intp)
        visits = np.unique(np.c_[there_and_then, find_people(evidence, 1, len(remarks))][heard], axis=0)
        shared = np.flatnonzero(np.bincount(visits[:, 0]) > 1)
        if len(doubted := spared[np.isin(there_and_then[spared], shared)]):
            embeddings[doubted] = voices.embed([remarks.samples[remark] for remark in doubted])
    return replace(evidence, clarity=clarity * embeddings.any(axis=1))


def _between_others(remarks: Remarks, wanted: Indices) -> Indices:
    """Every second one of each busy place, if another from there is near it in time."""
    spared = [wanted[:0]]
    for place in np.unique(remarks.places[wanted]):
        if len(own := wanted[remarks.places[wanted] == place]) > FEW:
            gaps_s = np.diff(remarks.times_s[own])
            spared.append(own[1:-1][np.minimum(gaps_s[:-1], gaps_s[1:]) < NEAR_S][::2])
    return np.sort(np.concatenate(spared))
