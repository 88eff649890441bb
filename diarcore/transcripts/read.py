"""Read a transcript from a file, or from what a recognizer returned."""

from os import PathLike
from pathlib import Path

from diarcore.errors import InputError
from diarcore.labels import safe_id
from diarcore.labels.ids import some
from diarcore.labels.lines import NUMBER, Line, read_lines
from diarcore.text import decoded, parse_json, read_bytes, read_text
from diarcore.transcripts.model import Transcript, Word
from diarcore.transcripts.recognizers import from_data
from diarcore.transcripts.segments import sentences, transcript_of, word_of
from diarcore.transcripts.subtitles import read_subtitles

SUFFIXES = (".json", ".ctm", ".seglst", ".vtt", ".srt")  # those that tend to hold most come first

_CTM_EXAMPLE = "meeting 1 12.5 0.32 hello 0.98"


def read_transcript(source: object, id: str | None = None) -> Transcript:
    """From a file's path, or from what a recognizer returned. `id` chooses one session of a CTM or SegLST file."""
    if isinstance(source, Transcript):
        return source
    if isinstance(source, str | PathLike):
        name, sessions = str(source), read_sessions(Path(source))
    else:
        name, sessions = "transcript", from_data(source, "transcript")
    if None in sessions or (id is None and len(sessions) == 1):
        return next(iter(sessions.values()))
    for session, transcript in sessions.items():
        if id is not None and safe_id(str(session)) == safe_id(id):
            return transcript
    raise InputError(f"{name}: choose one of its recordings with `id`: {some(map(str, sessions))}.")


def read_sessions(path: Path) -> dict[str | None, Transcript]:
    """By the recording's name in the file; under None if the format names none."""
    suffix = path.suffix.lower()
    if path.is_file() and suffix not in SUFFIXES:
        raise InputError(f"{path}: a transcript needs times, and a name that ends in one of {', '.join(SUFFIXES)}.")
    if suffix in (".json", ".seglst"):
        return _read_json(path)
    return _read_ctm(path) if suffix == ".ctm" else {None: read_subtitles(read_text(path), path)}


def _read_json(path: Path) -> dict[str | None, Transcript]:
    data = read_bytes(path)
    from_whisper_cpp = b'"transcription"' in data  # which splits characters, and does not escape line breaks
    text = decoded(data, path, "surrogateescape" if from_whisper_cpp else "strict")
    return from_data(parse_json(text, path), str(path))


def _read_ctm(path: Path) -> dict[str | None, Transcript]:
    """Each channel's words are grouped apart, as the two sides of a call may talk at once."""
    sessions: dict[str, dict[str, list[Word]]] = {}
    for line in read_lines(path):
        word = _ctm_word(line)
        sessions.setdefault(line.fields[0], {}).setdefault(line.fields[1], []).append(word)
    return {
        id: transcript_of(
            segment for words in channels.values() for segment in sentences(sorted(words, key=lambda w: w.start_s or 0))
        )
        for id, channels in sessions.items()
    } or {None: Transcript(())}


def _ctm_word(line: Line) -> Word:
    """After the word may come a confidence, a type and a speaker."""
    if not 5 <= len(line.fields) <= 8:
        raise line.error(f"expected 5 to 8 fields, found {len(line.fields)}. Write a word a line: '{_CTM_EXAMPLE}'.")
    start_s, duration_s = line.seconds(2, "start"), line.seconds(3, "duration")
    if duration_s < 0:
        raise line.error(f"the duration, {line.fields[3]}, is negative.")
    confidence = line.fields[5] if len(line.fields) > 5 else "NA"
    score = line.seconds(5, "confidence") if NUMBER.fullmatch(confidence) else None
    if score is None and confidence.strip("<>").upper() not in ("NA", "N/A", "-", "NAN") and confidence[0] != ";":
        raise line.error(f"after the word comes '{confidence}', where a confidence belongs, as in '{_CTM_EXAMPLE}'.")
    return word_of(line.fields[4], start_s, round(start_s + duration_s, 9), score=score)
