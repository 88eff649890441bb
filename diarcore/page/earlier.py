"""A run's material, read back from its page: nothing else knows where the audio is."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import unquote_to_bytes

from diarcore.labels import Labels
from diarcore.result import Result
from diarcore.timeline import Spans, Turn
from diarcore.transcripts.model import Segment, Transcript, Word

from .data import FORMAT_VERSION
from .document import data_in
from .material import AudioFile, Material


def material_in(page: Path, result: Result) -> Material | None:
    """None unless the page is of this result's run."""
    try:
        data = data_in(page.read_text("utf-8"))
        ours = FORMAT_VERSION, result.id, [(m.name, m.offset_s) for m in result.microphones]
        theirs = data["format_version"], data["id"], [(m["name"], m["offset_s"]) for m in data["microphones"]]
        if ours != theirs or (result.microphones and data["duration_s"] != result.duration_s):
            return None
        audio = tuple(_audio(file, page.resolve().parent) for file in data["audio"])
        reference = transcript = None
        if labels := data["reference"]:
            no_score, non_lexical, words = map(Spans, labels["spans"])
            turns = tuple(Turn(*turn) for turn in labels["turns"])
            reference = Labels(turns, no_score, non_lexical, words, labels["annotated_s"])
        if (rows := data["transcript"]) is not None:
            segments = (Segment(a, b, text, tuple(Word(*word) for word in said)) for a, b, _, text, said in rows)
            transcript = Transcript(tuple(segments))
        return Material(audio, reference, None if data["uem"] is None else Spans(data["uem"]), transcript)
    except (OSError, ValueError, LookupError, TypeError):
        return None


def _audio(fields: dict[str, Any], folder: Path) -> AudioFile:
    paths = [os.fsdecode(unquote_to_bytes(url.removeprefix("file:///"))) for url in fields.pop("urls")]
    path = Path(os.path.normpath(folder / paths[0])) if paths else None
    return AudioFile(path=path, channels=tuple(fields.pop("channels")), **fields)
