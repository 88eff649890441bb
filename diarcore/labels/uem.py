"""UEM: the times of each recording that are scored."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from diarcore.errors import InputError
from diarcore.timeline import Spans

from .ids import safe_id
from .lines import read_files, read_lines

_AUDIO_SUFFIXES = (".sph", ".wav", ".flac", ".mp3", ".m4a", ".ogg", ".opus")


def read_uem(path: str | Path) -> dict[str, Spans]:
    """Each recording's scored times, from a file or a folder of `.uem` files. Channels are not told apart."""
    if uems := read_files(Path(path), ".uem", _read_file):
        return uems
    raise InputError(f"{path}: there is no UEM line here. One is id, channel, start and end, as in 'meeting 1 0 600'.")


def _read_file(path: Path) -> dict[str, Spans]:
    spans: defaultdict[str, list[tuple[float, float]]] = defaultdict(list)
    for line in read_lines(path):
        line.require_fields((4,), "meeting 1 0 600")
        start_s, end_s = line.seconds(2, "start"), line.seconds(3, "end")
        if end_s <= start_s:
            raise line.error(
                f"the end, {line.fields[3]}, is not after the start, {line.fields[2]}. "
                "The last field is a time, not a duration."
            )
        spans[line.fields[0]].append((start_s, end_s))
    return {recording_id: Spans(found) for recording_id, found in spans.items()}


def find_uem(uems: Mapping[str, Spans], recording_id: str) -> Spans | None:
    """A recording's entry. As in NIST's files, it may go by the audio file's name: `audio/meeting.sph`."""
    if recording_id in uems:
        return uems[recording_id]
    for name, spans in uems.items():
        if recording_id in (name.rpartition("/")[2], audio_stem(name)):
            return spans
    return None


def audio_stem(name: str) -> str:
    """Without folders, and without the suffix if it is an audio file's."""
    file = PurePosixPath(name)
    return file.stem if file.suffix.lower() in _AUDIO_SUFFIXES else file.name


def format_uem(recording_id: str, spans: Spans) -> str:
    """The text of a UEM file, to the millisecond."""
    rounded = Spans((max(0.0, round(start_s, 3)), round(end_s, 3)) for start_s, end_s in spans)
    return "".join(f"{safe_id(recording_id)} 1 {start_s:.3f} {end_s:.3f}\n" for start_s, end_s in rounded)
