"""Hidden files that are still being written, and the removal of those that a killed process left.

A group of parts, `.<token>-<n>.part`, comes with an empty `.<token>.part` on which their writer holds a lock. The
system lifts that lock however the writer ends.
"""

import os
import re
import secrets
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

PART = re.compile(r"\.([0-9a-f]{16})(-\d+)?\.part")
ABANDONED_S = 24 * 3600  # where no lock can tell


@contextmanager
def parts_in(folder: Path) -> Iterator[Callable[[], Path]]:
    """Gives a maker of new paths. What is still at them at the end is deleted."""
    token, made = secrets.token_hex(8), list[Path]()
    lock = folder / f".{token}.part"

    def new() -> Path:
        made.append(folder / f".{token}-{len(made)}.part")
        return made[-1]

    try:
        with lock.open("xb") as file:
            _take(file)
            yield new
    finally:
        _delete([*made, lock])


def sweep(folder: Path) -> None:
    """Delete the parts that nobody is writing."""
    groups: dict[str, list[Path]] = {}
    with suppress(OSError), os.scandir(folder) as listing:
        for item in listing:
            if found := PART.fullmatch(item.name):
                groups.setdefault(found[1], []).append(Path(item))
    for token, parts in groups.items():
        if _is_abandoned(folder / f".{token}.part", parts):
            _delete(sorted(parts))  # the lock last


def _is_abandoned(lock: Path, parts: list[Path]) -> bool:
    with suppress(OSError), lock.open("rb+") as file:
        if _take(file):
            return True
    with suppress(OSError):
        return all(time.time() - part.lstat().st_mtime > ABANDONED_S for part in parts)
    return False


def _take(file: IO[bytes]) -> bool:
    """False if another process has the lock, or the disk has no locks."""
    with suppress(OSError):
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False


def _delete(paths: list[Path]) -> None:
    for path in paths:
        with suppress(OSError):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
