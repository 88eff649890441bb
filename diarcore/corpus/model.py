"""What a command works on."""

from dataclasses import dataclass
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
