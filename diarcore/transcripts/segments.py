"""Build segments from what a reader found."""

from collections.abc import Iterable, Iterator, Sequence
from statistics import median

from diarcore.transcripts.model import Segment, Transcript, Word
from diarcore.transcripts.text import can_begin, ends_sentence, is_one_word, joined

PAUSE_S = 1.0  # between loose words, this ends a segment
LONGEST_S = 10.0  # and so does this length, which a subtitle can still show


def transcript_of(segments: Iterable[Segment], language: str | None = None) -> Transcript:
    """In order of time, and without the segments that say nothing."""
    spoken = (segment for segment in segments if segment.text)
    return Transcript(tuple(sorted(spoken, key=lambda segment: segment.start_s)), language)


def segment_of(
    start_s: float, end_s: float, text: str, words: Iterable[Word] = (), speaker: str | None = None
) -> Segment:
    """Recognizers do give an end before the start now and then; that is taken as an instant."""
    return Segment(start_s, max(start_s, end_s), text.strip(), tuple(word for word in words if word.text), speaker)


def word_of(
    text: str, start_s: float | None, end_s: float | None, speaker: str | None = None, score: float | None = None
) -> Word:
    """With both times or neither."""
    if start_s is None or end_s is None or end_s < start_s:
        start_s = end_s = end_s if start_s is None else start_s
    return Word(text.strip(), start_s, end_s, speaker, score)


def are_words(pieces: Sequence[Segment]) -> bool:
    """Whether a format that may hold either holds words, not segments. Without spaces, only their length tells."""
    if not pieces or sum(len(piece.text.split()) > 1 for piece in pieces) > len(pieces) // 20:
        return False
    return median(piece.end_s - piece.start_s for piece in pieces) < 1.0


def sentences(words: Sequence[Word], spellings: Sequence[str] | None = None) -> Iterator[Segment]:
    """Segments for words that came without any. They end at full stops and pauses.

    `spellings` has each word with the spaces and punctuation around it, where those are known.
    """
    written = spellings or [word.text for word in words]
    join = "".join if spellings else joined
    first, start_s, end_s = 0, None, 0.0
    for n, word in enumerate(words):
        if word.start_s is None or word.end_s is None:
            continue
        if start_s is not None and can_begin(word.text):
            paused = word.start_s - end_s >= PAUSE_S or word.end_s - start_s > LONGEST_S
            if (paused or ends_sentence(written[n - 1])) and not (spellings and is_one_word(*written[n - 1 : n + 1])):
                yield segment_of(start_s, end_s, join(written[first:n]), words[first:n], words[first].speaker)
                first, start_s = n, None
        start_s, end_s = (word.start_s, word.end_s) if start_s is None else (start_s, max(end_s, word.end_s))
    if words:
        yield segment_of(start_s or 0.0, end_s, join(written[first:]), words[first:], words[first].speaker)
