"""The JSON of Whisper and its relatives, and SegLST. A file's shape tells which it is."""

import codecs
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import accumulate
from statistics import fmean

from diarcore.errors import InputError
from diarcore.transcripts.entries import Entry, entry_of
from diarcore.transcripts.model import Segment, Transcript, Word
from diarcore.transcripts.segments import are_words, segment_of, sentences, transcript_of, word_of
from diarcore.transcripts.text import can_begin, is_one_word, joined, spellings, word_starts
from diarcore.transcripts.write import FORMAT_VERSION

_SPECIAL_TOKEN = re.compile(r"\[_\w+\]|<\|.*\|>")
_PUNCTUATION = re.compile(r"[^\w\udc80-\udcff]+")  # and no part of a character
_WORD_S = 0.4  # to guess the end of a last chunk that has none


class NotATranscriptError(InputError):
    """The file is sound, but holds something else."""


def from_data(data: object, source: str) -> dict[str | None, Transcript]:
    """By session; under None if the format names none."""
    if isinstance(data, Iterable) and not isinstance(data, str | Mapping) and not hasattr(data, "segments"):
        listed = Entry({"": list(data)}, f"{source}: ").entries("")
        if listed and "session_id" in listed[0].fields:
            return _seglst(listed)
        return {None: transcript_of(map(_segment, listed))}
    top = entry_of(data, f"{source}: ")
    language = top.name("language")
    if top.fields.get("segments") or ("segments" in top.fields and not top.fields.get("words")):
        if top.fields.get("format_version", FORMAT_VERSION) != FORMAT_VERSION:
            raise top.error("format_version", f"{FORMAT_VERSION}, which this release reads")
        return {None: transcript_of(_whisper(top), language)}
    if "transcription" in top.fields:
        return {None: transcript_of(_whisper_cpp(top), top.inner("result").name("language"))}
    if "chunks" in top.fields:
        return {None: transcript_of(_chunks(top), language)}
    if top.fields.get("words"):
        words = [_word(entry) for entry in top.entries("words")]
        if all(word.start_s is None for word in words):
            raise top.error("words", "words with a start and an end")
        written = spellings(top.text("text"), [word.text for word in words]) if top.fields.get("text") else None
        return {None: transcript_of(sentences(words, written), language)}
    if "turns" in top.fields:
        raise NotATranscriptError(f"{source}: this is a diarization result, not a transcript.")
    if "text" in top.fields:
        raise InputError(f"{source}: this has text but no times. Ask the recognizer for timestamps, or verbose_json.")
    raise NotATranscriptError(
        f"{source}: this is no transcript, as it has no segments, transcription, chunks or words."
    )


def _word(entry: Entry) -> Word:
    score_key = next((key for key in ("score", "probability") if key in entry.fields), "confidence")
    text = entry.text("text" if "text" in entry.fields and "word" not in entry.fields else "word")
    return word_of(text, entry.number("start"), entry.number("end"), entry.name("speaker"), entry.number(score_key))


def _segment(entry: Entry) -> Segment:
    words = [_word(word) for word in entry.entries("words")]
    times_s = [time_s for word in words for time_s in (word.start_s, word.end_s) if time_s is not None]
    text = joined(word.text for word in words) if words and "text" not in entry.fields else entry.text("text")
    start_s, end_s = entry.time("start", min(times_s, default=None)), entry.time("end", max(times_s, default=None))
    return segment_of(start_s, end_s, text, words, entry.name("speaker"))


def _whisper(top: Entry) -> list[Segment]:
    """OpenAI's API lists the words apart from the segments, and without punctuation."""
    segments = [_segment(entry) for entry in top.entries("segments")]
    if any(segment.words for segment in segments):
        return segments
    words = [word for word in map(_word, top.entries("words")) if word.text]
    ends = list(accumulate(len(segment.text) + 1 for segment in segments))
    starts = word_starts(" ".join(segment.text for segment in segments), [word.text for word in words])
    own: list[list[Word]] = [[] for _ in segments]
    for word, start in zip(words, starts, strict=True):
        own[bisect_right(ends, start)].append(word)
    return [replace(segment, words=tuple(its)) for segment, its in zip(segments, own, strict=True)]


def _whisper_cpp(top: Entry) -> Iterable[Segment]:
    """It writes raw bytes, so a character may be split between two tokens, or two segments."""
    of_texts, of_tokens = (codecs.getincrementaldecoder("utf-8")("replace") for _ in range(2))
    segments, texts = [], []
    for entry in top.entries("transcription"):
        start_s, end_s = (entry.inner("offsets").time(key) / 1000 for key in ("from", "to"))
        words = list(_words_of_tokens(entry.entries("tokens"), of_tokens))
        if any(word.start_s is not None and word.start_s < start_s - 1 for word in words):
            words = []  # with --vad, some releases time the tokens as if the pauses were cut out
        if text := of_texts.decode(_bytes(entry)):
            texts.append(text)
            segments.append(segment_of(start_s, end_s, text, words, entry.name("speaker")))
    return _regrouped(segments, texts)  # with --max-len 1, they are words


def _bytes(entry: Entry) -> bytes:
    try:
        return entry.text("text").encode(errors="surrogateescape")
    except UnicodeEncodeError:
        raise entry.error("text", "whole characters") from None


def _words_of_tokens(tokens: list[Entry], decoder: codecs.IncrementalDecoder) -> Iterator[Word]:
    groups: list[tuple[str, list[Entry]]] = []
    held: list[Entry] = []
    text = ""
    for token in tokens:
        if _SPECIAL_TOKEN.fullmatch(token.text("text")):
            continue
        held.append(token)
        text += decoder.decode(_bytes(token))
        if text and not decoder.getstate()[0]:  # no character is left half read
            if groups and not text[0].isspace() and (is_one_word(groups[-1][0], text) or not can_begin(text)):
                before, earlier = groups.pop()
                text, held = before + text, earlier + held
            groups.append((text, held))
            text, held = "", []
    for text, own in groups:
        spoken = [token for token in own if not _PUNCTUATION.fullmatch(token.text("text"))] or own  # it spans pauses
        start_ms, end_ms = spoken[0].inner("offsets").number("from"), spoken[-1].inner("offsets").number("to")
        scores = [score for token in own if (score := token.number("p")) is not None]
        start_s, end_s = (None if ms is None else ms / 1000 for ms in (start_ms, end_ms))
        yield word_of(text, start_s, end_s, score=fmean(scores) if scores else None)


def _chunks(top: Entry) -> Iterable[Segment]:
    """Hugging Face's pipeline: words or segments, of which one that the audio cuts short has no end."""
    entries = top.entries("chunks")
    spans = [_timestamp(entry) for entry in entries]
    texts = [entry.text("text") for entry in entries]
    chunks: list[Segment] = []
    for n, (span, text) in enumerate(zip(spans, texts, strict=True)):
        start_s = span.time("[0]", chunks[-1].end_s if chunks else 0.0)
        guess_s = start_s + _WORD_S * len(text.split())
        end_s = span.time("[1]", spans[n + 1].time("[0]", guess_s) if n + 1 < len(spans) else guess_s)
        chunks.append(segment_of(start_s, end_s, text))
    return _regrouped(chunks, texts)


def _regrouped(chunks: list[Segment], texts: list[str]) -> Iterable[Segment]:
    """Segments as they are; but words, which `texts` has with their spaces, are gathered into segments."""
    if not are_words(chunks):
        return chunks
    spaced = any(text[:1].isspace() for text in texts)  # Whisper's words bring their spaces; wav2vec 2.0's do not
    return sentences([Word(chunk.text, chunk.start_s, chunk.end_s) for chunk in chunks], texts if spaced else None)


def _timestamp(chunk: Entry) -> Entry:
    pair = chunk.fields.get("timestamp")
    if not isinstance(pair, list | tuple) or len(pair) != 2:
        raise chunk.error("timestamp", "a start and an end")
    return Entry({"[0]": pair[0], "[1]": pair[1]}, f"{chunk.where}timestamp")


def _seglst(entries: list[Entry]) -> dict[str | None, Transcript]:
    sessions: dict[str | None, list[Segment]] = {}
    for entry in entries:
        if (session := entry.name("session_id")) is None:
            raise entry.error("session_id", "the recording's id")
        times_s = entry.time("start_time"), entry.time("end_time")
        sessions.setdefault(session, []).append(segment_of(*times_s, entry.text("words"), (), entry.name("speaker")))
    return {id: transcript_of(_by_speaker(own) if are_words(own) else own) for id, own in sessions.items()}


def _by_speaker(pieces: list[Segment]) -> Iterator[Segment]:
    """Segments from entries of one word. Each speaker's are grouped apart, as people may talk at once."""
    streams: dict[str | None, list[Word]] = {}
    for piece in transcript_of(pieces).segments:
        streams.setdefault(piece.speaker, []).append(Word(piece.text, piece.start_s, piece.end_s, piece.speaker))
    for words in streams.values():
        yield from sentences(words)
