"""What was said and when; and, once it is labelled, by whom."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Word:
    text: str
    start_s: float | None = None  # a recognizer may leave a word untimed
    end_s: float | None = None
    speaker: str | None = None
    score: float | None = None  # the recognizer's


@dataclass(frozen=True)
class Segment:
    start_s: float
    end_s: float
    text: str
    words: tuple[Word, ...] = ()
    speaker: str | None = None


@dataclass(frozen=True)
class Transcript:
    segments: tuple[Segment, ...]
    language: str | None = None
