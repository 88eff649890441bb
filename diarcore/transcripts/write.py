"""A transcript as JSON, SRT, WebVTT and plain text. Names and speech never become markup in any of them."""

from __future__ import annotations

import html
import json
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from diarcore.clock import clock
from diarcore.transcripts.text import ends_sentence, joined

if TYPE_CHECKING:
    from diarcore.transcripts.model import Segment, Transcript, Word

FORMAT_VERSION = 1
SPEAKER_PREFIX = re.compile(r"\[([^\n]+?)\]:\s+|\((speaker [\d?])\)\s*")  # WhisperX's and ours; whisper.cpp's
PARAGRAPH_PAUSE_S = 5.0
PARAGRAPH_S = 60.0  # a longer paragraph ends with its sentence

# SRT has no escapes. An invisible word joiner after one of these keeps players from seeing a tag, a code or times.
_JOINER = "\u2060"
_RISKY = re.compile(
    rf"[<{{\\]|&(?=#?\w+;)|[-–—](?= *>)|\](?=:)|:(?=\d\d[.,]\d{{3}})|\((?=speaker )|[-–—&\]:(](?={_JOINER})"
)
_GUARDED = re.compile(rf"([-–—<{{\\&\]:(]){_JOINER}")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def as_json(transcript: Transcript) -> str:
    """With a line for each segment, and for each of `word_segments`."""
    dump = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
    words = [[_word(word) for word in segment.words] for segment in transcript.segments]
    segments = [
        _known(start=round(s.start_s, 3), end=round(s.end_s, 3), text=s.text, speaker=s.speaker, words=own)
        for s, own in zip(transcript.segments, words, strict=True)
    ]

    def rows(items: list[dict[str, object]]) -> str:
        return "[" + ",".join(f"\n    {dump(item)}" for item in items) + "\n  ]"

    fields = {
        "format_version": FORMAT_VERSION,
        "language": dump(transcript.language),
        "segments": rows(segments),
        "word_segments": rows([word for own in words for word in own]),
    }
    return "{\n" + ",\n".join(f'  "{key}": {value}' for key, value in fields.items()) + "\n}\n"


def as_srt(transcript: Transcript) -> str:
    blocks = []
    for number, (timing, speaker, text) in enumerate(_cues(transcript, ","), start=1):
        prefix = f"[{_guarded(speaker)}]: " if speaker else ""
        blocks.append(f"{number}\n{timing}\n{prefix}{_guarded(text)}\n\n")
    return "".join(blocks)


def as_vtt(transcript: Transcript) -> str:
    blocks = ["WEBVTT\n"]
    for timing, speaker, text in _cues(transcript, "."):
        text = html.escape(text, quote=False)
        if speaker:
            text = f"<v {html.escape(speaker, quote=False)}>{text}"
        elif SPEAKER_PREFIX.match(text):
            text = f"&#{ord(text[0])};{text[1:]}"
        blocks.append(f"\n{timing}\n{text}\n")
    return "".join(blocks)


def as_txt(transcript: Transcript) -> str:
    paragraphs: list[list[Segment]] = []
    for segment in transcript.segments:
        if paragraphs and _goes_on(paragraphs[-1], segment):
            paragraphs[-1].append(segment)
        else:
            paragraphs.append([segment])
    return "\n".join(map(_paragraph, paragraphs))


RENDERERS = {
    ".transcript.json": as_json,
    ".transcript.srt": as_srt,
    ".transcript.vtt": as_vtt,
    ".transcript.txt": as_txt,
}


def file_names(id: str) -> list[str]:
    return [id + suffix for suffix in RENDERERS]


def files_of(id: str, transcript: Transcript) -> dict[str, str | bytes]:
    return {id + suffix: render(transcript) for suffix, render in RENDERERS.items()}


def unguarded(text: str) -> str:
    """SRT text without the joiners that `as_srt` put in."""
    return _GUARDED.sub(r"\1", text)


def _guarded(text: str) -> str:
    return _RISKY.sub(rf"\g<0>{_JOINER}", text)


def _word(word: Word) -> dict[str, object]:
    start, end, score = (None if value is None else round(value, 3) for value in (word.start_s, word.end_s, word.score))
    return _known(word=word.text, start=start, end=end, score=score, speaker=word.speaker)


def _known(**fields: object) -> dict[str, object]:
    return {key: value for key, value in fields.items() if value is not None}


def _cues(transcript: Transcript, decimal: str) -> Iterator[tuple[str, str, str]]:
    """Times, speaker and text. Players need them in order, each with some length and without blank lines."""
    for segment in sorted(transcript.segments, key=lambda segment: segment.start_s):
        if lines := _lines(segment.text):
            start_ms = max(round(segment.start_s * 1000), 0)
            end_ms = max(round(segment.end_s * 1000), start_ms + 1)
            timing = " --> ".join(f"{clock(ms // 1000, full=True)}{decimal}{ms % 1000:03}" for ms in (start_ms, end_ms))
            yield timing, " ".join(_lines(segment.speaker or "")), "\n".join(lines)


def _lines(text: str) -> list[str]:
    return [line for row in text.splitlines() if (line := _CONTROL.sub(" ", row).strip())]


def _goes_on(paragraph: list[Segment], segment: Segment) -> bool:
    last, length_s = paragraph[-1], segment.start_s - paragraph[0].start_s
    full = length_s >= PARAGRAPH_S * (1 if ends_sentence(last.text) else 2)
    return segment.speaker == last.speaker and segment.start_s - last.end_s < PARAGRAPH_PAUSE_S and not full


def _paragraph(segments: list[Segment]) -> str:
    name = " ".join(_lines(segments[0].speaker or ""))
    text = joined(line for segment in segments for line in _lines(segment.text))
    return f"[{clock(max(int(segments[0].start_s), 0), full=True)}] {name}{': ' * bool(name)}{text}\n"
