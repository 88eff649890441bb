"""The JSON inside a page. Its scripts draw from it, and `diar report` reads a run's material back from it."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any
from urllib.parse import quote

from diarcore.labels import Labels, safe_id
from diarcore.result import Result
from diarcore.scoring.comparison import compare
from diarcore.scoring.measure import counted
from diarcore.timeline import Spans
from diarcore.transcripts.model import Transcript

from .colours import COLOURS
from .material import AudioFile, Material

FORMAT_VERSION = 1


def page_data(result: Result, material: Material, folder: Path, collars_s: Sequence[float]) -> dict[str, Any]:
    """Turns and spans are in whole milliseconds, and name a speaker by number."""
    turns = sorted(result.turns, key=lambda turn: (turn.start_s, turn.end_s, turn.speaker))
    numbers = {name: n for n, name in enumerate(dict.fromkeys(turn.speaker for turn in turns))}
    labels = sorted({region.label for region in result.regions} - {"speech"})
    data: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "id": safe_id(result.id),
        "name": result.name,
        "duration_s": result.duration_s,
        "colours": COLOURS,
        "speakers": list(numbers),
        "turns": [(max(_ms(turn.start_s), 0), _ms(turn.end_s), numbers[turn.speaker]) for turn in turns],
        "regions": [(label, _edges(Spans.of(r for r in result.regions if r.label == label))) for label in labels],
        "microphones": [asdict(microphone) | {"name": microphone.name} for microphone in result.microphones],
        "pairs": [asdict(pair) for pair in result.pairs],
        "delays": [vars(track) for track in result.delays],
        "notes": result.notes,
        "audio": [_audio(file, folder) for file in material.audio],
        "uem": None if material.uem is None else list(material.uem),
        "reference": None,
        "scores": [],
        "transcript": None,
    }
    if (reference := material.reference) is not None:
        data["reference"] = {
            "turns": [(turn.start_s, turn.end_s, turn.speaker) for turn in reference.turns],
            "spans": [list(spans) for spans in (reference.no_score, reference.non_lexical, reference.words)],
            "annotated_s": reference.annotated_s,
        }
        data["scores"] = [_errors(result, reference, material.uem, collar_s) for collar_s in collars_s]
    if material.transcript is not None:
        data["transcript"] = _transcript(result, material.transcript, numbers)
    return data


def _audio(file: AudioFile, folder: Path) -> dict[str, Any]:
    """A browser follows `..` from the path by which the page was opened, which may or may not go through a link."""
    urls, size = [], file.size
    if path := file.path:
        urls = [_url(path.resolve(), folder.resolve()), _url(path.absolute(), folder.absolute())]
        with suppress(OSError):
            size = size or path.stat().st_size
    fields = {key: value for key, value in file._asdict().items() if key != "path"}
    return fields | {"urls": list(dict.fromkeys(urls)), "size": size}


def _url(path: Path, folder: Path) -> str:
    try:
        return quote(os.fsencode(Path(os.path.relpath(path, folder)).as_posix()))
    except ValueError:  # on another drive
        return path.as_uri()


def _errors(result: Result, reference: Labels, uem: Spans | None, collar_s: float) -> dict[str, Any]:
    compared = compare(reference, result.turns, uem=uem, collar_s=collar_s)
    found = counted(compared)
    return {
        "collar_s": collar_s,
        "der": _percent(found.der),
        "partners": compared.partners(),
        "unscored": _edges(Spans([(0.0, result.duration_s)]) - compared.spans(compared.scored)),
        "errors": {
            kind: {"percent": _percent(getattr(found, kind)), "spans": _edges(compared.spans(counts > 0))}
            for kind, counts in compared.errors().items()
        },
    }


def _transcript(result: Result, transcript: Transcript, numbers: dict[str, int]) -> list[Any]:
    """Each segment's start, end, speaker, text and words; each word's text, start and end. Times are seconds."""
    from diarcore.transcripts.labelling import label_transcript

    def short(time_s: float | None) -> float | None:
        return None if time_s is None else round(time_s, 3)

    return [
        (
            short(segment.start_s),
            short(segment.end_s),
            numbers.get(segment.speaker or ""),
            segment.text,
            [(word.text, short(word.start_s), short(word.end_s)) for word in segment.words],
        )
        for segment in label_transcript(transcript, result.turns).segments
    ]


def _percent(value: float | None) -> str:
    """As `diar score` prints it. JavaScript rounds a half the other way."""
    return "undefined" if value is None else f"{value:.2f}%"


def _ms(time_s: float) -> int:
    return round(time_s * 1000)


def _edges(spans: Iterable[tuple[float, float]]) -> list[int]:
    return [_ms(time_s) for span in spans for time_s in span]
