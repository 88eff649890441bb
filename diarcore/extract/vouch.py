"""Whether each phrase is in its speaker's voice, and whether two speakers are one person."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np
from numpy.typing import NDArray

from diarcore.timeline import Spans
from diarcore.voices import Trust, Voices

PART_S = 3.0  # a longer phrase is heard in parts, so that a few words of someone else are not drowned out
SHORTEST_S = 0.4  # of less, the voice model can tell nothing
KNOWN = 1.5  # the weight of evidence that makes a voice: some three phrases
STRANGER_DOUBTS = 3  # a phrase this far under the threshold is as likely someone else's, whoever that is
SAME_DOUBTS = 3  # two speakers this far over it are one

Doubles = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Heard:
    """A part's embedding is its speaker's voice times the part's clarity, plus noise."""

    edges_s: Doubles  # (n_parts, 2)
    embeddings: Doubles  # (n_parts, n_dims)
    clarity: Doubles  # (n_parts,)

    @property
    def weight(self) -> float:
        return float(self.clarity @ self.clarity)

    @property
    def total(self) -> Doubles:
        return self.clarity @ self.embeddings


def listen(phrases: Mapping[str, Spans], voices: Voices) -> dict[str, Heard]:
    """Each speaker's phrases, as the voice model hears them."""
    parts = [
        (speaker, part)
        for speaker, own in phrases.items()
        for start_s, end_s in own
        if end_s - start_s >= SHORTEST_S
        for part in pairwise(np.linspace(start_s, end_s, 1 + int(np.ceil((end_s - start_s) / PART_S))).tolist())
    ]
    if not parts:
        return {}
    speakers, edges_s = np.array([speaker for speaker, _ in parts]), np.array([part for _, part in parts])
    embeddings = voices.embed([Spans([part]) for _, part in parts]).astype(np.float64)
    clarity = voices.trust.clarity(edges_s[:, 1] - edges_s[:, 0])
    own = {speaker: speakers == speaker for speaker in phrases}
    return {name: Heard(edges_s[rows], embeddings[rows], clarity[rows]) for name, rows in own.items() if rows.any()}


def alike(heard: Mapping[str, Heard], least: float) -> list[tuple[str, str]]:
    """The pairs of speakers whose voices have at least this cosine."""
    known = {name: _unit(own.total) for name, own in heard.items() if own.weight >= KNOWN}
    return [(a, b) for a, b in combinations(known, 2) if known[a] @ known[b] >= least]


def one_person(heard: Mapping[str, Heard], trust: Trust) -> list[tuple[str, str]]:
    return alike(heard, trust.threshold + SAME_DOUBTS * trust.doubt)


def chances(heard: Mapping[str, Heard], trust: Trust) -> dict[str, Doubles]:
    """For each part, the chance that it is its speaker's, and not another speaker's or a stranger's.

    A part is compared with the rest of its speaker's. A speaker who sounds like its own is no rival.
    """
    close = {frozenset(pair) for pair in alike(heard, trust.threshold)}
    found = {}
    for name, own in heard.items():
        rest = own.weight - own.clarity**2
        voices = _unit(own.total - own.clarity[:, None] * own.embeddings)
        # The mean of a few parts is partly noise, which lowers every cosine with it.
        mine = np.vecdot(own.embeddings, voices) / own.clarity * np.sqrt(1 + 0.6 / rest.clip(0.1))
        rivals = [
            own.embeddings @ _unit(other.total) / own.clarity
            for key, other in heard.items()
            if key != name and other.weight >= KNOWN and frozenset((name, key)) not in close
        ]
        best = np.max([np.full(len(mine), trust.threshold - STRANGER_DOUBTS * trust.doubt), *rivals], axis=0)
        odds = own.clarity * (mine - best) / trust.doubt
        found[name] = np.where(rest > 1e-6, 0.5 + 0.5 * np.tanh(odds / 2), 0.5)
    return found


def _unit(vectors: Doubles) -> Doubles:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)
