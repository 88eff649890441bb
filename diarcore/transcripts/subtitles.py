"""Read SRT and WebVTT."""

import html
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from diarcore.errors import InputError
from diarcore.transcripts.model import Segment, Transcript, Word
from diarcore.transcripts.segments import segment_of, transcript_of, word_of
from diarcore.transcripts.write import SPEAKER_PREFIX, unguarded

_TIME = r"(?:\d{1,6}:)?\d{1,3}:\d\d?(?:[.,]\d+)?"
_TIMING = re.compile(rf"\s*({_TIME})\s*-->\s*({_TIME})(?:\s.*)?")
_MEANT_AS_TIMING = re.compile(r"\s*-?\d+:\S*\s*-->|\s*[\d:]+:\d\d[.,]\d{3}\W+[\d:]+:\d\d[.,]\d{3}\s*$")
_INLINE_TIME = re.compile(rf"<({_TIME})>")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]*)>")
_VTT_MARKUP = re.compile(r"<rt>[^<]*|</?(?:[biucv]|lang|ruby|rt|font|span)(?:[.\s][^<>]*)?>", re.IGNORECASE)
_SRT_MARKUP = re.compile(r"</?(?:[bius]|font)(?:\s[^<>]*)?>|\{\\[^{}]*\}", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w{1,32};")
_NOT_A_CUE = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)(?:\s|$)")


class _Cue(NamedTuple):
    start_s: float
    end_s: float
    lines: list[str]


def read_subtitles(text: str, path: Path) -> Transcript:
    """The first line tells which of the two formats it is, as files do get the other's name."""
    is_vtt = text.lstrip().startswith("WEBVTT") or path.suffix.lower() == ".vtt"
    cues = _cues(text, path, is_vtt)
    if not is_vtt:
        return transcript_of(map(_srt_segment, cues))
    timed = bool(_INLINE_TIME.search(text))
    return transcript_of(_vtt_segment(cue, timed) for cue in (_without_repeats(cues) if timed else cues))


def _cues(text: str, path: Path, is_vtt: bool) -> list[_Cue]:
    """Text after a blank line stays with its cue, unless it is a comment or names the next cue."""
    cues: list[_Cue] = []
    rows = text.split("\n")
    after_blank, skipping = True, False
    for number, (row, following) in enumerate(zip(rows, [*rows[1:], ""], strict=True), start=1):
        if timing := _TIMING.fullmatch(row):
            cues.append(_Cue(_seconds(timing[1]), _seconds(timing[2]), []))
            skipping = False
        elif not row.strip():
            skipping = False
        elif skipping or (is_vtt and after_blank and _NOT_A_CUE.match(row)):
            skipping = True
        elif _TIMING.fullmatch(following) and (row.strip().isdecimal() or (is_vtt and after_blank)):
            pass  # the cue's number or name
        elif _MEANT_AS_TIMING.match(row) or not (cues or _MEANT_AS_TIMING.match(following)):
            example = "00:01:02.500 --> 00:01:04.000".replace(".", "." if is_vtt else ",")
            raise InputError(f"{path}, line {number}: expected times such as '{example}', found {row.strip()[:60]!r}.")
        elif cues:
            cues[-1].lines.append(row.strip())
        after_blank = not row.strip() and (not row or not cues or bool(cues[-1].lines))
    return cues


def _seconds(clock: str) -> float:
    return round(sum(float(part) * 60**n for n, part in enumerate(clock.replace(",", ".").split(":")[::-1])), 6)


def _srt_segment(cue: _Cue) -> Segment:
    speaker, text = _without_prefix(_SRT_MARKUP.sub("", "\n".join(cue.lines)))
    return segment_of(cue.start_s, cue.end_s, unguarded(_unescaped(text)), (), speaker and unguarded(speaker))


def _vtt_segment(cue: _Cue, timed: bool) -> Segment:
    marked = "\n".join(cue.lines)
    text = _VTT_MARKUP.sub("", marked)
    voice = _VOICE.search(marked)
    speaker, text = (voice[1], text) if voice else _without_prefix(text)
    parts = _INLINE_TIME.split(text)
    texts = [_unescaped(part) for part in parts[::2]]
    times_s = [cue.start_s, *map(_seconds, parts[1::2]), cue.end_s]
    words = _timed_words(texts, times_s) if timed else ()
    return segment_of(cue.start_s, cue.end_s, "".join(texts), words, speaker and _unescaped(speaker).strip())


def _timed_words(texts: list[str], times_s: list[float]) -> Iterator[Word]:
    """Several words between two times share the interval evenly."""
    if len(texts) > 1:
        for text, start_s, end_s in zip(texts, times_s, times_s[1:], strict=False):
            words = text.split()
            each_s = (end_s - start_s) / max(len(words), 1)
            for n, word in enumerate(words):
                yield word_of(word, start_s + n * each_s, start_s + (n + 1) * each_s)


def _without_repeats(cues: list[_Cue]) -> Iterator[_Cue]:
    """Captions that roll, as YouTube's do, show each line again above the next."""
    shown, shown_until_s = None, 0.0
    for cue in cues:
        repeated = cue.lines[:1] == [shown] and cue.start_s <= shown_until_s
        yield cue._replace(lines=cue.lines[repeated:])
        if cue.lines:
            shown, shown_until_s = _INLINE_TIME.sub("", _VTT_MARKUP.sub("", cue.lines[-1])).strip(), cue.end_s


def _without_prefix(text: str) -> tuple[str | None, str]:
    prefix = SPEAKER_PREFIX.match(text)
    return (prefix[1] or prefix[2], text[prefix.end() :]) if prefix else (None, text)


def _unescaped(text: str) -> str:
    """Only entities that end in a semicolon: Whisper writes a bare `&`, and `&notes` is no `¬es`."""
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
