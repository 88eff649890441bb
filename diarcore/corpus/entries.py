"""From an input, or from what a manifest lists, to an entry whose files are there and can be told apart."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from diarcore import inputs
from diarcore.audio.recording import ArrayAudio, ListedFile, Recording, Source
from diarcore.corpus.model import Entry
from diarcore.errors import DiarError, InputError
from diarcore.labels import safe_id
from diarcore.limits import check_files
from diarcore.registry import Registry


def from_input(path: Path, registry: Registry) -> Entry:
    try:
        return Entry(*inputs.recognise(path, registry))
    except (DiarError, OSError) as error:
        return failed(path, error)


def failed(path: Path, error: DiarError | OSError) -> Entry:
    """It has no id, so that it takes none from a namesake."""
    return Entry(Recording("", path.name, ()), "", error=_explained(error, ""))


def checked(entry: Entry, registry: Registry) -> Entry:
    """With each folder replaced by its microphones, or else with its error."""
    recording = replace(entry.recording, id=safe_id(entry.recording.id))
    if entry.error:
        return replace(entry, recording=recording)
    sources: list[Source] = []
    try:
        for source in recording.sources:
            if isinstance(source, ListedFile) and not source.path.is_file():
                raise InputError(f"{source.path}: no such file.")
            if isinstance(source, Path) and not source.is_file():
                inner = inputs.from_path(source, registry)
                recording = replace(recording, skewed=recording.skewed or inner.skewed)
                sources += inner.sources
            else:
                sources.append(source)
        if not sources:
            raise InputError("it has no audio.")
        check_files(len(set(sources)), "its audio")
    except (DiarError, OSError) as error:
        return replace(entry, recording=recording, error=_explained(error, f"{entry.where}: {recording.id}: "))
    return replace(entry, recording=replace(recording, sources=_told_apart(list(dict.fromkeys(sources)))))


def with_distinct_ids(entries: Sequence[Entry]) -> list[Entry]:
    recordings = inputs.with_distinct_ids([entry.recording for entry in entries])
    return [replace(entry, recording=recording) for entry, recording in zip(entries, recordings, strict=True)]


def _told_apart(sources: Sequence[Source]) -> tuple[Source, ...]:
    """Microphones go by their files' names, and those of one name are taken to share a clock."""
    paths = {s: s if isinstance(s, Path) else s.path for s in sources if not isinstance(s, ArrayAudio)}
    counts = Counter(path.name for path in set(paths.values()))
    if len(counts) == counts.total():
        return tuple(sources)
    top = os.path.commonpath([path.absolute() for path in paths.values()])
    renamed: dict[Source, Source] = {
        source: ListedFile(
            path.absolute(), path.absolute().relative_to(top).as_posix(), getattr(source, "channels", ())
        )
        for source, path in paths.items()
        if counts[path.name] > 1
    }
    return tuple(renamed.get(source, source) for source in sources)


def _explained(error: DiarError | OSError, where: str) -> DiarError:
    cause = f"{error.filename}: {error.strerror}." if isinstance(error, OSError) else error
    return InputError(f"{where}{cause}")
