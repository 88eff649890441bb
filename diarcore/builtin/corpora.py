"""The meeting folders of AMI, NIST RT and ICSI: the meeting's id, and which files are distant microphones."""

import re
from pathlib import Path

from diarcore.audio.recording import Recording
from diarcore.components import CorpusReader
from diarcore.inputs import audio_files
from diarcore.labels import safe_id


def _meetings(folder: Path, pattern: str, default_name: str = "") -> list[Recording]:
    """The files whose stems match, grouped by the pattern's `meeting`."""
    files: dict[str, list[Path]] = {}
    for path in audio_files(folder):
        if match := re.fullmatch(pattern, path.stem, re.IGNORECASE):
            files.setdefault(match.groupdict().get("meeting", default_name), []).append(path)
    return [Recording(safe_id(name), name, tuple(paths)) for name, paths in files.items()]


class Ami(CorpusReader):
    """An AMI meeting or its audio folder: the arrays, without headsets and lapels."""

    name = "ami"

    def __call__(self, path: Path) -> list[Recording]:
        folder = path / "audio" if (path / "audio").is_dir() else path
        meeting = r"(?P<meeting>[A-Z]{2}\d{4}[a-z]?)"
        return _meetings(folder, rf"{meeting}\.Array\d-\d\d") or _meetings(folder, rf"{meeting}\.Mix-Headset")


class NistRt(CorpusReader):
    """A NIST Rich Transcription meeting: its distant microphones, d01... and ci01..."""

    name = "nist_rt"

    def __call__(self, path: Path) -> list[Recording]:
        return _meetings(path, r"(?P<meeting>[A-Z]+_\d{8}-\d{4})_(d|ci)\d\d_NONE")


class Icsi(CorpusReader):
    """An ICSI meeting: its table microphones, chan6, chan7, chanE and chanF."""

    name = "icsi"

    def __call__(self, path: Path) -> list[Recording]:
        name = path.resolve().name
        return _meetings(path, "chan[67EF]", name) if re.fullmatch(r"B[a-z]{2}\d{3}", name) else []


READERS = Ami, Icsi, NistRt
