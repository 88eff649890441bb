"""A folder of results. A file appears whole or not at all, and only diar's own unedited files are replaced."""

import hashlib
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from diarcore.errors import OutputError

LEDGER = ".diar-written"  # the SHA-256 of every file that was written here, one a line


class OutputFolder:
    def __init__(self, path: Path, inputs: Iterable[Path] = ()) -> None:
        """`inputs` are files that the command reads, which it must not replace even if diar wrote them."""
        self.path = path
        self._inputs = {file.resolve() for file in inputs}
        existing = next(folder for folder in (path, *path.absolute().parents) if folder.exists())
        if not existing.is_dir():
            raise OutputError(f"{existing}: this is a file, and results need a folder. Choose another --out.")
        if not os.access(existing, os.W_OK):
            raise OutputError(f"{existing}: no permission to write here. Choose another --out.")

    def check(self, name: str) -> None:
        """Refuse a name that `create` would refuse, before any work is done for it."""
        target, ledger = self.path / name, self.path / LEDGER
        if target.resolve() in self._inputs:
            raise OutputError(f"{target}: this is one of the inputs, so it is not replaced. Choose another --out.")
        if target.exists() and not (target.is_file() and ledger.exists() and _digest(target) in ledger.read_bytes()):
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
                with (self.path / LEDGER).open("ab") as ledger:
                    ledger.write(_digest(temporary) + b"\n")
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


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest().encode()
