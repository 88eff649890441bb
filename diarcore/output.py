"""A folder of results. A file appears whole or not at all, and only diar's own unedited files are replaced."""

import errno
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath
from typing import Any

from diarcore.errors import OutputError
from diarcore.ledger import LEDGER, Ledger, checksum_of
from diarcore.parts import PART, parts_in, sweep

__all__ = ["LEDGER", "OUTDATED", "OutputFolder", "cannot_write"]

OUTDATED = ".outdated"  # ends the name of a file that was set aside


class OutputFolder:
    def __init__(self, path: Path, inputs: Iterable[Path] = ()) -> None:
        """`inputs` are files that the command reads, which it must not replace even if diar wrote them."""
        self.path = path
        self._inputs = {mark for file in inputs for mark in _marks(file)}
        self._ledger = Ledger(path)
        self._swept = False
        existing = next(folder for folder in (path, *path.absolute().parents) if folder.exists())
        if not existing.is_dir():
            raise OutputError(f"{existing}: this is a file, and results need a folder. Choose another --out.")
        if not os.access(existing, os.W_OK):
            raise OutputError(f"{existing}: no permission to write here. Choose another --out.")
        _vet_ledger(path)

    def inside(self, name: str) -> "OutputFolder":
        """A subfolder, in which the same inputs are safe."""
        self._place(f"{name}/file")
        folder = OutputFolder(self.path / name)
        folder._inputs = self._inputs
        return folder

    def anchored(self) -> "OutputFolder":
        """The same, for a process that works in another folder."""
        folder = OutputFolder(self.path.absolute())
        folder._inputs = self._inputs
        return folder

    def check(self, name: str) -> None:
        """Refuse a name that `create` would refuse, before any work is done for it."""
        target = self._place(name)
        with _writing(target), suppress(FileNotFoundError):
            target.lstat()
            if not self._inputs.isdisjoint(_marks(target)):
                raise OutputError(f"{target}: this is one of the inputs, so it is not replaced. Choose another --out.")
            if target.is_symlink() or not (target.is_file() and self._ledger.has_file(name, checksum_of(target))):
                raise OutputError(
                    f"{target}: diar did not write this, or it was edited since, so it is not replaced. "
                    "Move it, or choose another --out."
                )

    @contextmanager
    def together(self) -> Iterator[Callable[[str], Path]]:
        """Gives, for each name, a temporary path to fill. They all take their names if the block ends well."""
        staged: dict[str, Path] = {}

        def stage(name: str) -> Path:
            self._place(name)
            staged[name] = new_part()
            return staged[name]

        self.tidy()
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            with parts_in(self.path) as new_part:
                yield stage
                self._commit(staged)
        except OSError as error:
            raise cannot_write(self.path / next(reversed(staged), ""), error) from error

    @contextmanager
    def create(self, name: str) -> Iterator[Path]:
        """A temporary path to fill, which takes the name if the block ends well."""
        self.check(name)
        with self.together() as stage:
            yield stage(name)

    def write(self, contents: Mapping[str, str | bytes]) -> None:
        """Several files, of which none is replaced until all are on the disk."""
        if contents:
            with self.together() as stage:
                for name, content in contents.items():
                    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
                    stage(name).write_bytes(data)

    def remove(self, name: str) -> bool:
        """Only what could be replaced. Whether it is gone."""
        with suppress(OutputError, OSError):
            self.check(name)
            (self.path / name).unlink(missing_ok=True)
            return True
        return False

    def prune(self, name: str) -> None:
        """Remove a subfolder that holds no file but its ledger."""
        with suppress(OSError, OutputError):
            if (ledger := self._place(f"{name}/file").with_name(LEDGER)).parent != self.path:
                if list(ledger.parent.iterdir()) == [ledger]:
                    ledger.unlink()
                ledger.parent.rmdir()

    def set_aside(self, name: str) -> bool:
        """Add OUTDATED to its name until it is written again, if it could be replaced. Whether that was done."""
        with suppress(OutputError, OSError):
            self.check(name)
            self.check(name + OUTDATED)
            self._ledger.add_files({name + OUTDATED: checksum_of(self.path / name)})
            (self.path / name).replace(self.path / (name + OUTDATED))
            return True
        return False

    def tidy(self) -> None:
        """Delete what killed runs left unfinished here, once."""
        if not self._swept:
            self._swept = True
            sweep(self.path)

    def remember(self, key: str, names: Iterable[str], facts: object) -> None:
        """Keep JSON data with these files, under a key without spaces."""
        with _writing(self._ledger.path):
            self.path.mkdir(parents=True, exist_ok=True)
            self._ledger.add(key, {"files": {name: checksum_of(self.path / name) for name in names}, "facts": facts})

    def recall(self, key: str) -> Any:
        """What was last remembered under the key; None unless its files are all still as they were."""
        files, facts = self.record(key)
        with suppress(OSError, OutputError):
            if all(checksum_of(self._place(name)) == checksum for name, checksum in files.items()):
                return facts
        return None

    def record(self, key: str) -> tuple[dict[str, str], Any]:
        """The files' checksums and the data that were last remembered, whatever has become of the files."""
        with suppress(OSError, LookupError, TypeError):
            entry = self._ledger.get(key)
            return {**entry["files"]}, entry["facts"]
        return {}, None

    def remembered(self, prefix: str) -> list[str]:
        """The rest of each key that starts so."""
        return self._ledger.keys_after(prefix)

    def _place(self, name: str) -> Path:
        """Every name comes through here, whatever it was made from."""
        steps = PurePath(name).parts
        if not steps or PurePath(name).anchor or ".." in steps or "\0" in name or _is_reserved(steps[-1]):
            raise OutputError(f"{name!r} cannot name a file inside {self.path}, so it is not written.")
        for depth in range(1, len(steps)):
            if os.path.islink(folder := self.path.joinpath(*steps[:depth])):  # noqa: PTH114
                raise OutputError(f"{folder}: nothing is written through a link. Choose another --out.")
        return self.path / name

    def _commit(self, staged: Mapping[str, Path]) -> None:
        """All that can fail or take room comes first. Old files go before new ones come, so the two never mix."""
        checksums = {}
        for name, part in staged.items():
            with part.open("rb+") as file:
                os.fsync(file.fileno())
            checksums[name] = checksum_of(part)
        for name in staged:
            self.check(name)  # it may have been edited during the work
        self._ledger.add_files(checksums)
        for folder in {PurePath(name).parent for name in staged} - {PurePath()}:
            (self.path / folder).mkdir(parents=True, exist_ok=True)
            _vet_ledger(self.path / folder)  # its own tells a corpus's reader that these are no recordings
            own = {PurePath(name).name: checksums[name] for name in staged if PurePath(name).parent == folder}
            Ledger(self.path / folder).add_files(own)
        for name in list(staged)[1:]:
            (self.path / name).unlink(missing_ok=True)
        for name, part in staged.items():
            self.remove(name + OUTDATED)
            part.replace(self.path / name)


def cannot_write(path: Path, error: OSError) -> OutputError:
    advice = " That disk is full: make room on it, and run the command again."
    is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
    return OutputError(f"{path}: cannot be written ({error.strerror or error}).{advice * is_full}")


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise cannot_write(path, error) from error


def _marks(file: Path) -> list[object]:
    """The number finds a file under any spelling of its name, and the path finds it from another machine."""
    with suppress(OSError):
        if (status := file.stat()).st_ino:
            return [os.path.realpath(file), (status.st_dev, status.st_ino)]
    return [os.path.realpath(file)]


def _is_reserved(name: str) -> bool:
    return name.casefold() == LEDGER or bool(PART.fullmatch(name))


def _vet_ledger(folder: Path) -> None:
    if (ledger := folder / LEDGER).is_symlink() or (ledger.exists() and not ledger.is_file()):
        raise OutputError(f"{ledger}: diar needs this name for a plain file. Move it, or choose another --out.")
