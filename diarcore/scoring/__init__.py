"""Diarization scores by the rules of NIST's md-eval. Needs numpy alone, so that it starts quickly."""

from .measure import score
from .result import Score

__all__ = ["Score", "score"]
