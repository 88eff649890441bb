"""A folder of results. A file appears whole or not at all, and only diar's own unedited files are replaced."""

import hashlib
import json
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from diarcore.errors import OutputError

# A line for every file that was written here: its SHA-256. And one for all that was remembered: `KEY JSON`.
LEDGER = ".diar-written"


class OutputFolder:
    def __init__(self, path: Path, inputs: Iterable[Path] = ()) -> None:
        """`inputs` are files that the command reads, which it must not replace even if diar wrote them."""
        self.path = path
        self._inputs = {file.resolve() for file in inputs}
        self._ledger: dict[bytes, bytes] = {}
        self._ledger_read = 0
        existing = next(folder for folder in (path, *path.absolute().parents) if folder.exists())
        if not existing.is_dir():
            raise OutputError(f"{existing}: this is a file, and results need a folder. Choose another --out.")
        if not os.access(existing, os.W_OK):
            raise OutputError(f"{existing}: no permission to write here. Choose another --out.")

    def inside(self, name: str) -> "OutputFolder":
        """A subfolder, in which the same inputs are safe."""
        folder = OutputFolder(self.path / name)
        folder._inputs = self._inputs
        return folder

    def check(self, name: str) -> None:
        """Refuse a name that `create` would refuse, before any work is done for it."""
        target = self.path / name
        if target.resolve() in self._inputs:
            raise OutputError(f"{target}: this is one of the inputs, so it is not replaced. Choose another --out.")
        if target.exists() and not (target.is_file() and _digest(target) in self._entries()):
            raise OutputError(
                f"{target}: diar did not write this, or it was edited since, so it is not replaced. "
                "Move it, or choose another --out."
            )

    @contextmanager
    def create(self, name: str) -> Iterator[Path]:
        """A temporary path to fill, which takes the name if the block ends well."""
        self.check(name)
        temporary = self.path / f".{secrets.token_hex(8)}.part"
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            try:
                yield temporary
                with temporary.open("rb+") as file:
                    os.fsync(file.fileno())
                self._append(_digest(temporary))
                temporary.replace(self.path / name)
            finally:
                temporary.unlink(missing_ok=True)
        except OSError as error:
            raise OutputError(f"{self.path / name}: cannot be written ({error.strerror or error}).") from error

    def write(self, contents: dict[str, str | bytes]) -> None:
        """Several files, of which none is replaced until all are on the disk."""
        with ExitStack() as stack:
            for name, content in contents.items():
                data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
                stack.enter_context(self.create(name)).write_bytes(data)

    def remember(self, key: str, names: Iterable[str], facts: object) -> None:
        """Keep JSON data with these files, under a key without spaces."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            entry = {"files": {name: _digest(self.path / name).decode() for name in names}, "facts": facts}
            self._append(f"{key} {json.dumps(entry)}".encode())
        except OSError as error:
            raise OutputError(f"{self.path / LEDGER}: cannot be written ({error.strerror or error}).") from error

    def recall(self, key: str) -> Any:
        """What was last remembered under the key; None unless its files are all still as they were."""
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            entry = json.loads(self._entries()[key.encode()])
            if all(_digest(self.path / name).decode() == digest for name, digest in entry["files"].items()):
                return entry["facts"]
        return None

    def _append(self, line: bytes) -> None:
        with (self.path / LEDGER).open("a+b") as ledger:
            ledger.seek(max(ledger.tell() - 1, 0))
            torn = ledger.read(1) not in (b"", b"\n")  # by a full disk or a power cut
            ledger.write(b"\n" * torn + line + b"\n")

    def _entries(self) -> dict[bytes, bytes]:
        """Each line is read once, however many files are checked."""
        with suppress(FileNotFoundError), (self.path / LEDGER).open("rb") as ledger:
            ledger.seek(self._ledger_read)
            for line in ledger:
                key, _, rest = line.strip().partition(b" ")
                self._ledger[key] = rest
                self._ledger_read += len(line) * line.endswith(b"\n")
        return self._ledger


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest().encode()
