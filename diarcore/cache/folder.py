"""The cache's files. Any number of processes may share them without locks, and no fault of the disk fails a run."""

import math
import os
import re
import secrets
import shutil
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple, TypeVar

from diarcore.errors import UsageError

T = TypeVar("T")

DEFAULT_GB = 4.0
OFF = ("off", "0", "no", "false", "none")
OWN = re.compile(r"[0-9a-f]{32}\.diar-(entry|index|part)")  # no other file is ever deleted
BLOCK = 4096  # the least that a file takes of a disk
LOW_WATER = 0.8  # of the bound; evicting to here leaves room for many entries before the next listing
LONGEST_TALLY = 1 << 14
MOST_EVICTIONS = 5  # in a row: other processes may fill the cache again meanwhile
ABANDONED_S = 3600
SPARE_BYTES = 256 << 20  # of the disk are left for results and temporary audio


class Stored(NamedTuple):
    used_s: float
    path: Path
    size: int


def folder_from_environment() -> Path | None:
    """DIAR_CACHE, or `diar` in the user's cache folder. None if it is off, or the user has no home."""
    given = os.environ.get("DIAR_CACHE", "").strip()
    if given.lower() in OFF:
        return None
    base = Path(os.environ.get("LOCALAPPDATA" if os.name == "nt" else "XDG_CACHE_HOME", ""))
    if not base.is_absolute():
        base = Path("~/Library/Caches" if sys.platform == "darwin" else "~/.cache")
    try:
        return (Path(given) if given else base / "diar").expanduser()
    except RuntimeError:
        return None


def bound_from_environment() -> float:
    given = os.environ.get("DIAR_CACHE_GB", "").strip()
    with suppress(ValueError):
        if 0 <= (max_gb := float(given or DEFAULT_GB)) < math.inf:
            return max_gb
    raise UsageError(f"DIAR_CACHE_GB is '{given}', but must be a number of gigabytes, such as 4 or 0.5.")


class Folder:
    """Files that appear whole or not at all. Those that were used longest ago go when there are too many bytes."""

    def __init__(self, path: Path, max_bytes: int) -> None:
        self.path, self.max_bytes = path.absolute(), max_bytes
        self._stages = self.path / "stages"
        self._tally = self._stages / ".diar-tally"  # sizes, one a line, whose sum is at least that of the files

    def read(self, name: str, parse: Callable[[IO[bytes]], T]) -> T | None:
        try:
            with (self._stages / name).open("rb") as file:
                found = parse(file)
        except OSError:
            return None
        with suppress(OSError):
            os.utime(self._stages / name)
        return found

    def write(self, name: str, size: int, fill: Callable[[IO[bytes]], object]) -> bool:
        """Whether it was written. `size` is about what `fill` will write."""
        if _on_disk(size) > LOW_WATER * self.max_bytes:
            return False
        part = self._stages / f"{secrets.token_hex(16)}.diar-part"
        try:
            self._stages.mkdir(parents=True, exist_ok=True)
            if shutil.disk_usage(self._stages).free < size + SPARE_BYTES:
                return False
            with part.open("xb") as file:
                fill(file)
                size = file.tell()
            part.replace(self._stages / name)
            self._count(_on_disk(size))
        except OSError:
            return False
        finally:
            _remove(part)
        return True

    def files(self) -> list[Stored]:
        """The least recently used first."""
        found = []
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(self._stages) as listing:
            for item in listing:
                if OWN.fullmatch(item.name) and item.is_file(follow_symlinks=False):
                    with suppress(FileNotFoundError):
                        found.append(Stored(item.stat().st_mtime, Path(item), _on_disk(item.stat().st_size)))
        return sorted(found)

    def clear(self) -> None:
        """Raises OSError if a file cannot be deleted."""
        if files := self.files():
            for path in (self._tally, *(file.path for file in files)):
                path.unlink(missing_ok=True)

    def _count(self, size: int) -> None:
        with suppress(OSError):  # without a sound tally, the files are listed
            if self._tally.stat().st_size < LONGEST_TALLY:
                self._add(size)
                if self._fits():
                    return
        for _ in range(MOST_EVICTIONS):
            self._evict()
            if self._fits():
                return

    def _fits(self) -> bool:
        try:
            return sum(map(int, self._tally.read_bytes().split())) <= self.max_bytes
        except (OSError, ValueError):
            return False

    def _evict(self) -> None:
        _remove(self._tally)  # first, so that what others write meanwhile is counted twice and not lost
        files = self.files()
        total = sum(file.size for file in files)
        goal = LOW_WATER * self.max_bytes if total > self.max_bytes else total
        for used_s, path, size in files:
            due = time.time() - used_s > ABANDONED_S if path.suffix == ".diar-part" else total > goal
            if due and _remove(path):
                total -= size
        self._add(total)

    def _add(self, size: int) -> None:
        with self._tally.open("ab") as tally:
            tally.write(b"%d\n" % size)


def _on_disk(size: int) -> int:
    return -(-size // BLOCK) * BLOCK


def _remove(path: Path) -> bool:
    try:
        path.unlink(missing_ok=True)
    except OSError:
        return False
    return True
