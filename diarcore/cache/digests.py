"""Digests of values and files, and how far each can be trusted."""

import os
import stat
import time
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Any, Literal

import numpy as np
import xxhash
from numpy.typing import NDArray

SETTLED_NS = 2 * 10**9  # the coarsest file clocks give two changes within this time the same stamp
MOST_FILES = 10_000  # in one folder; to read more would cost more than most stages

Stamp = tuple[int, int, int, int]


class Reach(IntEnum):
    """Where a digest stands for one thing only, and so where what depends on it may be kept."""

    NOWHERE = 0
    MEMORY = 1
    DISK = 2


@dataclass(frozen=True)
class Digest:
    hex: str
    reach: Reach = Reach.DISK


UNKNOWN = Digest("", Reach.NOWHERE)


def digest(*parts: object, reach: Reach = Reach.DISK) -> Digest:
    """Of other digests, and of values whose repr tells all about them. It reaches as far as its weakest part."""
    text = ascii([part.hex if isinstance(part, Digest) else part for part in parts])
    reaches = [part.reach for part in parts if isinstance(part, Digest)]
    return Digest(xxhash.xxh3_128_hexdigest(text.encode()), min([reach, *reaches]))


def stamp(path: Path | str) -> Stamp | None:
    """What changes whenever a file does, ending with the time of that change. None if it is not a regular file."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except (OSError, ValueError):
        return None
    changed_ns = status.st_ctime_ns if os.name == "posix" else status.st_mtime_ns  # no program can set ctime back
    return (status.st_ino, status.st_size, status.st_mtime_ns, changed_ns) if stat.S_ISREG(status.st_mode) else None


def settled(changed_ns: int) -> bool:
    """Whether any later change will show as another time."""
    return time.time_ns() - changed_ns > SETTLED_NS


def files_under(folder: Path, skip: tuple[str, ...] = (), entered: Callable[[str], object] = str) -> list[Path]:
    """In a fixed order, through links, without hidden files and what Python compiled. `entered` hears each folder."""
    seen: set[str] = set()
    files: list[Path] = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        entered(parent)
        seen.add(real := os.path.realpath(parent))
        wanted = (name for name in sorted(folders) if name[0] != "." and name not in ("__pycache__", *skip))
        folders[:] = [name for name in wanted if os.path.realpath(Path(real, name)) not in seen]
        files += (Path(parent, name) for name in sorted(names) if name[0] != ".")
        if len(files) + len(seen) > MOST_FILES:
            raise OverflowError(f"{folder} holds too many files to watch.")
    return files


class Files:
    """The digests of files' contents. A file is read again only if it may have changed."""

    def __init__(self) -> None:
        self._known: dict[Path, tuple[Stamp, Digest]] = {}

    def content(self, path: Path) -> Digest:
        if (now := stamp(path)) is None:  # a pipe can be read only once
            return UNKNOWN
        if path in self._known and self._known[path][0] == now:
            return self._known[path][1]
        lasting = settled(now[-1])
        state, block = xxhash.xxh3_128(), memoryview(bytearray(min(now[1] + 1, 1 << 18)))
        try:
            with path.open("rb", buffering=0) as file:
                while count := file.readinto(block):
                    state.update(block[:count])
        except OSError:
            return UNKNOWN
        found = Digest(state.hexdigest())
        if lasting:
            self._known[path] = now, found
        return found


def array_digest(array: NDArray[Any]) -> Digest:
    if array.dtype.hasobject:
        return UNKNOWN
    state = xxhash.xxh3_128()
    order: Literal["C", "F"] = "F" if array.flags.f_contiguous else "C"  # as it lies in memory
    for block in np.nditer(array, ["external_loop", "buffered", "zerosize_ok"], order=order, buffersize=1 << 16):
        state.update(np.asarray(block).tobytes())
    return digest(str(array.dtype), array.shape, order, state.hexdigest())
