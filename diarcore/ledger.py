"""What diar knows of a folder of results: which files it wrote there, and what they were made from."""

import hashlib
import json
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

# Lines are only ever appended. One for each file, `SHA-256/NAME`; and one for all that is remembered, `KEY JSON`.
LEDGER = ".diar-written"


class Ledger:
    def __init__(self, folder: Path) -> None:
        self.path = folder / LEDGER
        self._entries: dict[bytes, bytes] = {}
        self._read = 0

    def add_files(self, checksums: Mapping[str, str]) -> None:
        self._append(b"\n".join(_mark(name, checksum) for name, checksum in checksums.items()))

    def has_file(self, name: str, checksum: str) -> bool:
        """Earlier releases kept the checksum alone."""
        return not self._latest().keys().isdisjoint((_mark(name, checksum), checksum.encode()))

    def add(self, key: str, value: object) -> None:
        self._append(_bytes(f"{key} {json.dumps(value)}"))

    def get(self, key: str) -> Any:
        """The last value; None if there is none, or it is damaged."""
        with suppress(KeyError, ValueError, RecursionError):
            return json.loads(self._latest()[_bytes(key)])
        return None

    def keys_after(self, prefix: str) -> list[str]:
        start = _bytes(prefix)
        return [key[len(start) :].decode(errors="surrogateescape") for key in self._latest() if key.startswith(start)]

    def _append(self, lines: bytes) -> None:
        """In one write, so that several processes can share the ledger."""
        with self.path.open("a+b") as file:
            file.seek(max(file.tell() - 1, 0))
            torn = file.read(1) not in (b"", b"\n")  # by a full disk or a power cut
            file.write(b"\n" * torn + lines + b"\n")

    def _latest(self) -> dict[bytes, bytes]:
        """Each line is read once, however many files are checked."""
        with suppress(FileNotFoundError, NotADirectoryError), self.path.open("rb") as file:
            file.seek(self._read)
            whole = b"".join(file.read().rpartition(b"\n")[:2])  # another process may be in the middle of a line
            self._read += len(whole)
            self._entries.update(line.strip().partition(b" ")[::2] for line in whole.splitlines())
        return self._entries


def checksum_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _mark(name: str, checksum: str) -> bytes:
    """The same for every spelling that some disk takes for one name."""
    return f"{checksum}/{quote(_bytes(unicodedata.normalize('NFC', name.casefold())))}".encode()


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
