"""From what the user names to recordings with distinct ids, references and UEMs. No audio is opened here."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from diarcore.audio.decode import AUDIO_SUFFIXES
from diarcore.audio.recording import ArrayAudio, Recording
from diarcore.components import CorpusReader
from diarcore.errors import InputError, UsageError
from diarcore.labels import find_uem, read_rttm, read_uem, safe_id
from diarcore.registry import Registry

MAX_CHANNELS = 256


def audio_files(folder: Path) -> list[Path]:
    """The folder's own audio files, with mic2 before mic10."""

    def order(path: Path) -> tuple[str, str]:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name.casefold()), path.name

    named = (path for path in folder.iterdir() if path.suffix.lower() in AUDIO_SUFFIXES)
    return sorted((path for path in named if not path.name.startswith(".") and not path.is_dir()), key=order)


def from_path(path: Path, registry: Registry) -> Recording:
    """A file, or a folder of one meeting's microphones."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder.")
    if not path.is_dir():
        return Recording(safe_id(path.stem), path.stem, (path,))
    readers = {name: reader()(path) for name, reader in registry.components(CorpusReader).items()}
    claims = {name: found[0] for name, found in readers.items() if len(found) == 1}
    if len(claims) > 1:
        raise InputError(f"{path}: it holds files of several corpora ({', '.join(claims)}). Give each its own folder.")
    if claims:
        return next(iter(claims.values()))
    if not (files := audio_files(path)):
        inner = any(child.is_dir() and audio_files(child) for child in path.iterdir())
        hint = f" If each folder in it is a recording, name them all: {path / '*'}/" if inner else ""
        raise InputError(f"{path}: no audio files in this folder.{hint}")
    name = path.name if path.name not in ("", "..") else path.resolve().name
    return Recording(safe_id(name), name, tuple(files))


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
    if len(samples) > MAX_CHANNELS:
        raise InputError(f"An array of shape {samples.shape} has over {MAX_CHANNELS} channels; is it audio?")
    return Recording("audio", "audio", (ArrayAudio(samples, sample_rate),))


def with_distinct_ids(recordings: Sequence[Recording]) -> list[Recording]:
    """A repeated id gets -2, -3... Ids that differ only in case count as repeated: they name files."""
    wanted = {recording.id.casefold() for recording in recordings}
    given: set[str] = set()
    distinct = []
    for recording in recordings:
        id, number = recording.id, 1
        while id.casefold() in given or (number > 1 and id.casefold() in wanted):
            number += 1
            id = f"{recording.id}-{number}"
        given.add(id.casefold())
        distinct.append(replace(recording, id=id))
    return distinct


def with_labels(recordings: Sequence[Recording], reference: Path | None, uem: Path | None) -> list[Recording]:
    """Match by id. A lone recording takes the labels of a file that holds only one."""

    def match(labels: dict[str, Any], path: Path, find: Callable[[dict[str, Any], str], Any]) -> list[Any]:
        if len(recordings) == len(labels) == 1 and not path.is_dir():
            return list(labels.values())
        safe = {safe_id(id): item for id, item in labels.items()} | labels
        found = [find(safe, recording.id) for recording in recordings]
        if recordings and all(item is None for item in found):
            held = ", ".join(list(labels)[:5]) + (", ..." if len(labels) > 5 else "")
            raise InputError(f"{path}: nothing in it is about '{recordings[0].id}'. Its ids: {held or 'none'}.")
        return found

    references = match(read_rttm(reference), reference, dict.get) if reference else [r.reference for r in recordings]
    uems = match(read_uem(uem), uem, find_uem) if uem else [r.uem for r in recordings]
    return [
        replace(r, reference=labels, uem=spans) for r, labels, spans in zip(recordings, references, uems, strict=True)
    ]
