"""From what the user names to recordings with distinct ids, references and UEMs. No audio is opened here."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from diarcore import limits
from diarcore.audio.decode import AUDIO_SUFFIXES
from diarcore.audio.recording import ArrayAudio, Recording
from diarcore.components import CorpusReader
from diarcore.errors import InputError, UsageError
from diarcore.labels import safe_id
from diarcore.labels.lines import contents
from diarcore.registry import Registry


def in_order(paths: Iterable[Path]) -> list[Path]:
    """By name, with mic2 before mic10."""

    def order(path: Path) -> tuple[str, str]:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name.casefold()), str(path)

    return sorted(paths, key=order)


def audio_among(files: Iterable[Path]) -> list[Path]:
    return in_order(file for file in files if file.suffix.lower() in AUDIO_SUFFIXES)


def audio_files(folder: Path) -> list[Path]:
    """The folder's own audio files, in order."""
    return audio_among(contents(folder)[0])


def folder_name(folder: Path) -> str:
    return folder.name if folder.name not in ("", "..") else folder.resolve().name


def from_path(path: Path, registry: Registry) -> Recording:
    """A file, or a folder of one meeting's microphones."""
    return recognise(path, registry)[0]


def recognise(path: Path, registry: Registry) -> tuple[Recording, str]:
    """The recording at `path`, and the name of the reader that knows its files, or "" if none does."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder.")
    if not path.is_dir():
        return Recording(safe_id(path.stem), path.stem, (path,)), ""
    readers = {name: reader()(path) for name, reader in registry.components(CorpusReader).items()}
    claims = [(found[0], name) for name, found in readers.items() if len(found) == 1]
    if len(claims) > 1:
        names = ", ".join(name for _, name in claims)
        raise InputError(f"{path}: it holds files of several corpora ({names}). Give each its own folder.")
    if claims:
        return claims[0]
    if not (files := audio_files(path)):
        hint = f" If each folder in it is a recording, name them all, {path / '*'}/, or give it as --corpus."
        raise InputError(f"{path}: no audio files in this folder.{hint if contents(path)[1] else ''}")
    limits.check_files(len(files), path)
    return Recording(safe_id(folder_name(path)), folder_name(path), tuple(files)), ""


def from_array(samples: NDArray[Any], sample_rate: int | None) -> Recording:
    """The longer axis is time."""
    if sample_rate is None or not sample_rate > 0:
        raise UsageError("An array needs its rate in samples a second, such as sample_rate=16000.")
    if samples.ndim not in (1, 2) or samples.dtype.kind not in "fi":
        raise InputError(
            f"Audio is floats or signed integers in 1 or 2 dimensions, not {samples.dtype}{samples.shape}."
        )
    samples = np.atleast_2d(samples)
    if len(samples) > samples.shape[1] > 0:
        samples = samples.T
    where = f"An array of shape {samples.shape}"
    limits.check_channels(len(samples), where)
    limits.check_rate(sample_rate, where)
    limits.check_length(samples.shape[1] / sample_rate, where)
    return Recording("audio", "audio", (ArrayAudio(samples, sample_rate),))


def with_distinct_ids(recordings: Sequence[Recording]) -> list[Recording]:
    """A repeated id gets -2, -3... Ids that differ only in case count as repeated: they name files."""
    wanted = {recording.id.casefold() for recording in recordings}
    given: set[str] = set()
    numbers: dict[str, int] = {}  # the last that each id got
    distinct = []
    for recording in recordings:
        id, number = recording.id, numbers.get(recording.id.casefold(), 1)
        while id.casefold() in given or (number > 1 and id.casefold() in wanted):
            number += 1
            id = f"{recording.id}-{number}"
        given.add(id.casefold())
        numbers[recording.id.casefold()] = number
        distinct.append(replace(recording, id=id))
    return distinct
