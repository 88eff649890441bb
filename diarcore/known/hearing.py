"""What is heard of a person, and what it says about who they are."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from diarcore.timeline import Region, Spans, Turn
from diarcore.voices import Trust, Voices

Doubles = NDArray[np.float64]

PIECE_S = 4.0  # that is embedded at once
LEAST_S = 1.0  # less speech than this says nothing


@dataclass(frozen=True, eq=False)
class Heard:
    vector: Doubles  # (n_dims,), of unit length
    seconds: float


def pooled(parts: Sequence[Heard]) -> Heard:
    total = np.sum([part.vector * part.seconds for part in parts], axis=0)
    return Heard(total / max(np.linalg.norm(total), 1e-12), sum(part.seconds for part in parts))


def alone(speaker: str, turns: Sequence[Turn], regions: Sequence[Region]) -> Spans:
    """Where the detectors hear speech and no overlap, and the turns have this speaker and no other."""
    own, others = (Spans.of(turn for turn in turns if (turn.speaker == speaker) == mine) for mine in (True, False))
    speech, overlap = (Spans.of(r for r in regions if r.label == label) for label in ("speech", "overlap"))
    return (own & speech) - others - overlap


def pieces(speech: Spans, most_s: float) -> list[Spans]:
    """About `most_s` of the speech, from all through its longer stretches: the short ones are more often wrong."""
    longest = np.array(sorted(speech, key=lambda span: span[0] - span[1]))
    enough = 1 + np.searchsorted(np.cumsum(np.diff(longest)), 2 * most_s)
    kept = Spans(map(tuple, longest[:enough].tolist()))
    said_s = np.r_[0, np.cumsum(np.diff(kept.edges_s)[::2])].repeat(2)[1:-1]  # up to each edge
    count = max(round(kept.duration_s / PIECE_S), 1)
    cuts_s = np.interp(np.linspace(0, said_s[-1], count + 1), said_s, kept.edges_s).round(3).tolist()
    every = [kept & Spans([cut]) for cut in pairwise(cuts_s)]
    wanted = min(count, max(round(most_s / PIECE_S), 1))
    return [every[index] for index in np.linspace(0, count - 1, wanted).round().astype(int)]


def hear(speech: Spans, voices: Voices, most_s: float) -> Heard:
    """There is at least LEAST_S of speech."""
    chosen = pieces(speech, most_s)
    vectors = voices.embed(chosen).astype(np.float64)
    return pooled([Heard(vector, piece.duration_s) for vector, piece in zip(vectors, chosen, strict=True)])


def log_odds(a: Heard, b: Heard, trust: Trust) -> float:
    """That two samples are of one person.

    Noise shrinks the cosine of s seconds by √(1 + half_s / s). That is undone, but what is left is less sure.
    """
    noise_a, noise_b = trust.half_s / a.seconds, trust.half_s / b.seconds
    cosine = min(a.vector @ b.vector * np.sqrt((1 + noise_a) * (1 + noise_b)), 1.0)
    return float((cosine - trust.threshold) / (trust.doubt * np.sqrt(1 + noise_a + noise_b)))


def probabilities(odds: Iterable[float]) -> Doubles:
    """That a speaker is each of the enrolled, from the log-odds of each.

    Beforehand, a stranger is as likely as all of them together: among many, someone sounds alike by chance.
    """
    each = np.fromiter(odds, np.float64)
    each -= np.log(len(each))
    return np.exp(each - np.logaddexp.reduce([0.0, *each]))
