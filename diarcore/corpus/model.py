"""A corpus as its reader lists it, and as a command gets it."""

from dataclasses import dataclass, replace
from pathlib import Path

from diarcore.audio.recording import Recording
from diarcore.errors import DiarError


@dataclass(frozen=True)
class Corpus:
    name: str  # its reader's; "" for inputs of no known corpus
    recordings: tuple[Recording, ...]  # with distinct ids, and their references and UEMs
    failures: tuple[DiarError, ...] = ()  # entries that cannot be used
    notes: tuple[str, ...] = ()  # to tell the user once
    files: tuple[Path, ...] = ()  # all that was or will be read, so that no output replaces it
    on_scoring: tuple[str, ...] = ()  # those of the notes that matter only to a score

    def unscored(self) -> "Corpus":
        """For a command that scores nothing, and so need not say what cannot be scored."""
        return replace(self, notes=tuple(note for note in self.notes if note not in self.on_scoring), on_scoring=())


@dataclass(frozen=True)
class Entry:
    """One recording of a corpus. Nobody has yet checked that its files exist, and a source may be a folder."""

    recording: Recording
    corpus: str  # a reader's name
    splits: tuple[str, ...] = ()  # those of the corpus's own that it is in
    reference: Path | None = None  # an RTTM file that the manifest names for it
    uem: Path | None = None
    where: str = ""  # "list.csv, line 3"
    error: DiarError | None = None  # why it cannot be used


@dataclass(frozen=True)
class Manifest:
    entries: tuple[Entry, ...]
    files: tuple[Path, ...] = ()  # that were read
    turns_from: tuple[Path, ...] = ()  # those of them that gave the entries' own references
    references: tuple[Path, ...] = ()  # RTTM files in which to look for the entries' ids
    uems: tuple[Path, ...] = ()
    notes: tuple[str, ...] = ()
