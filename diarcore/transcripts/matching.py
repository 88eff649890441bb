"""Find each recording's transcript in a file or a folder."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from diarcore.errors import InputError, UsageError
from diarcore.labels import safe_id
from diarcore.labels.ids import some
from diarcore.labels.lines import contents
from diarcore.transcripts.model import Transcript
from diarcore.transcripts.read import SUFFIXES, read_sessions
from diarcore.transcripts.recognizers import NotATranscriptError

# What programs put between a recording's name and the format's: a language, the audio's own ending, or a kind.
_EXTRA = re.compile(r"\.(?:[a-z]{2,3}(?:[-_][a-z]{2,4})?|mp[34]|m4[ab]|flac|opus|webm|aiff|transcript|seglst)$", re.I)


@dataclass
class Matches:
    transcripts: dict[str, Transcript] = field(default_factory=dict)  # by id
    failures: dict[str, InputError] = field(default_factory=dict)  # by id
    files: list[Path] = field(default_factory=list)  # that the transcripts came from
    notes: list[str] = field(default_factory=list)

    def take(self, id: str, transcript: Transcript, file: Path) -> None:
        self.transcripts[id] = transcript
        self.files.append(file)

    def of(self, id: str) -> Transcript | None:
        """Raises if it has one that cannot be read."""
        if id in self.failures:
            raise self.failures[id]
        return self.transcripts.get(id)


def match_transcripts(ids: Iterable[str], path: Path) -> Matches:
    """Raises if no id has a transcript. A bad file in a folder is only its own recording's failure."""
    wanted = list(dict.fromkeys(ids))
    if not path.exists():
        raise UsageError(f"{path}: no such file or folder.")
    matches = _in_folder(wanted, path) if path.is_dir() else _in_file(wanted, path)
    if missing := [id for id in wanted if id not in matches.transcripts and id not in matches.failures]:
        if len(missing) == len(wanted):
            raise UsageError(
                f"{path}: no transcript here is for {some(missing)}. Name each after its recording, as in "
                f"{missing[0]}.json or {missing[0]}.srt; in CTM and SegLST, the ids inside the file count."
            )
        matches.notes.append(f"{path} has no transcript for {some(missing)}.")
    return matches


def _in_file(ids: list[str], file: Path) -> Matches:
    """One transcript is for one recording whatever their names."""
    matches, sessions = Matches(), read_sessions(file)
    if len(ids) == len(sessions) == 1:
        matches.take(ids[0], next(iter(sessions.values())), file)
    else:
        for id, transcript in _by_id(sessions, _Ids(ids), file).items():
            matches.take(id, transcript, file)
    return matches


def _in_folder(ids: list[str], folder: Path) -> Matches:
    matches, known = Matches(), _Ids(ids)
    named: dict[str | None, list[Path]] = {}
    for file in sorted((file for file in contents(folder)[0] if file.suffix.lower() in SUFFIXES), key=_promise):
        named.setdefault(known.named(file.stem), []).append(file)
    for id in ids:
        try:
            _take_richest(id, named.get(id, []), known, matches)
        except InputError as error:
            matches.failures[id] = error
    for file in named.get(None, []):
        if len(matches.transcripts) + len(matches.failures) < len(ids) and _may_name_sessions(file):
            try:
                found = _by_id(read_sessions(file), known, file)
            except InputError as error:
                matches.notes.append(f"Passed over {error}")
                continue
            for id, transcript in found.items():
                if id not in matches.transcripts and id not in matches.failures:
                    matches.take(id, transcript, file)
    return matches


def _take_richest(id: str, files: list[Path], known: "_Ids", matches: Matches) -> None:
    """The first file with word times, or else the first. A labelled one counts only if there is no other."""
    usable: dict[Path, Transcript] = {}
    for file in files:
        if usable and _is_labelled(file) and not _is_labelled(next(iter(usable))):
            break
        with suppress(InputError if usable else NotATranscriptError):
            sessions = read_sessions(file)
            found = {id: next(iter(sessions.values()))} if len(sessions) == 1 else _by_id(sessions, known, file)
            if id in found:
                usable[file] = found[id]
                if found[id].has_word_times:
                    break
    if usable:
        best = max(usable, key=lambda file: (usable[file].has_word_times, bool(usable[file].segments)))
        matches.take(id, usable[best], best)
        if len(files) > 1:
            matches.notes.append(f"{id}: of {len(files)} files with its name, the transcript is read from {best}.")


def _by_id(sessions: dict[str | None, Transcript], known: "_Ids", file: Path) -> dict[str, Transcript]:
    found: dict[str, Transcript] = {}
    for name in sorted(sessions, key=lambda name: len(name or "")):  # `talk` before `talk.en`
        if id := known.named(name or file.stem):
            found.setdefault(id, sessions[name])
    return found


class _Ids:
    def __init__(self, ids: list[str]) -> None:
        self._ids = {safe_id(id).casefold(): id for id in ids} | {safe_id(id): id for id in ids}

    def named(self, name: str) -> str | None:
        """The id that a file's stem or a session's name stands for."""
        keys = (key for stem in map(safe_id, _stems(name)) for key in (stem, stem.casefold()))
        return next((self._ids[key] for key in keys if key in self._ids), None)


def _stems(name: str) -> Iterator[str]:
    yield name
    while extra := _EXTRA.search(name):
        yield (name := name[: extra.start()])


def _is_labelled(file: Path) -> bool:
    return file.stem.endswith(".transcript")


def _promise(file: Path) -> tuple[bool, int, int]:
    return _is_labelled(file), SUFFIXES.index(file.suffix.lower()), len(file.name)


def _may_name_sessions(file: Path) -> bool:
    """Told from its start, so that a folder of other recordings' transcripts is not read whole."""
    if file.suffix.lower() != ".json":
        return file.suffix.lower() in (".ctm", ".seglst")
    with suppress(OSError), file.open("rb") as stream:
        return stream.read(256).lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"[")
    return False
