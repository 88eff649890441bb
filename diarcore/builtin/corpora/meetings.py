"""The meeting folders of AMI, NIST RT and ICSI: the meeting's id, and which files are distant microphones."""

import re
from collections.abc import Iterable
from pathlib import Path

from diarcore.audio.recording import Recording
from diarcore.builtin.corpora.thesis_splits import AMI_SPLITS, RT_SPLITS
from diarcore.components import CorpusReader
from diarcore.inputs import audio_files
from diarcore.labels import safe_id

AMI = r"(?P<meeting>[A-Z]{2}\d{4}[a-z]?)"
RT = r"(?P<meeting>[A-Z]+_\d{8}-\d{4})"
ICSI = r"B[a-z]{2}\d{3}"


def recorded_at_icsi(files: Iterable[Path]) -> bool:
    """ICSI's recorder opened its channels one after another. Some of RT's meetings were made with it too."""
    return all(
        re.search(rf"(^|/)({ICSI}/chan\w|ICSI_\d{{8}}-\d{{4}}_\w+)\.\w+$", f.as_posix(), re.IGNORECASE) for f in files
    )


def _meetings(files: Iterable[Path], pattern: str, default_name: str = "") -> list[Recording]:
    """The files whose stems match, grouped by the pattern's `meeting`."""
    meetings: dict[str, list[Path]] = {}
    for path in files:
        if match := re.fullmatch(pattern, path.stem, re.IGNORECASE):
            meetings.setdefault(match.groupdict().get("meeting", default_name), []).append(path)
    return [
        Recording(safe_id(name), name, tuple(own), skewed=recorded_at_icsi(Path(name, file.name) for file in own))
        for name, own in meetings.items()
    ]


def _meeting_in(id: str, pattern: str) -> str | None:
    return match["meeting"] if (match := re.fullmatch(pattern, id, re.IGNORECASE)) else None


class Ami(CorpusReader):
    """An AMI meeting or its audio folder: the arrays, without headsets and lapels."""

    name = "ami"
    named_splits = AMI_SPLITS
    preferred_labels = ("only_words",)

    def __call__(self, path: Path) -> list[Recording]:
        files = audio_files(path / "audio" if (path / "audio").is_dir() else path)
        arrays, mixes = _meetings(files, rf"{AMI}\.Array\d-\d\d"), _meetings(files, rf"{AMI}\.Mix-Headset")
        return arrays + [mix for mix in mixes if all(mix.id != array.id for array in arrays)]

    def meeting_of(self, id: str) -> str | None:
        return _meeting_in(id, rf"(AMI_)?{AMI}[._](Mix-Headset|Mix-Lapel|Array\d-\d\d|[SM]DM\d*)")


class NistRt(CorpusReader):
    """A NIST Rich Transcription meeting: its distant microphones, d01... and ci01..."""

    name = "nist_rt"
    named_splits = RT_SPLITS
    preferred_labels = (r"spkr[^/]*$", r"mdm[^/]*$")  # the diarization task, with several distant microphones

    def __call__(self, path: Path) -> list[Recording]:
        return _meetings(audio_files(path), rf"{RT}_(d|ci)\d\d_NONE")

    def meeting_of(self, id: str) -> str | None:
        """Any suffix but a headset's or a lapel's, whose labels are one person's."""
        return _meeting_in(id, rf"{RT}[._-](?![hl]\d\d).+")


class Icsi(CorpusReader):
    """An ICSI meeting: its table microphones, chan6, chan7, chanE and chanF."""

    name = "icsi"

    def __call__(self, path: Path) -> list[Recording]:
        name = path.resolve().name.capitalize()
        return _meetings(audio_files(path), "chan[67EF]", name) if re.fullmatch(ICSI, name) else []

    def meeting_of(self, id: str) -> str | None:
        return _meeting_in(id, rf"(?P<meeting>{ICSI})\.interaction")
