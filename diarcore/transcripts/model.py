"""What was said and when; and, once it is labelled, by whom."""

from dataclasses import dataclass

from diarcore.transcripts import write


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
    text: str  # all that was said, with its spaces and punctuation; the words need not spell it
    words: tuple[Word, ...] = ()
    speaker: str | None = None


@dataclass(frozen=True)
class Transcript:
    segments: tuple[Segment, ...]
    language: str | None = None

    @property
    def has_word_times(self) -> bool:
        return any(word.start_s is not None for segment in self.segments for word in segment.words)

    def to_json(self) -> str:
        """In WhisperX's shape."""
        return write.as_json(self)

    def to_srt(self) -> str:
        return write.as_srt(self)

    def to_vtt(self) -> str:
        return write.as_vtt(self)

    def to_txt(self) -> str:
        """Paragraphs by speaker, with their times."""
        return write.as_txt(self)
