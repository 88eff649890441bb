"""Finding and keeping entries: in memory first, then on disk.

An entry's key is the digest of the facts that its trace names. Which those are is known only once the node has been
computed, so each node has an index of the sets of names that it has had, and a look-up tries them all.
"""

import json
from contextlib import suppress
from enum import Enum
from functools import partial
from os import PathLike
from pathlib import Path
from typing import IO, NamedTuple

from diarcore.audio.recording import Recording
from diarcore.cache import codec
from diarcore.cache.digests import Files, Reach, digest
from diarcore.cache.facts import EVERYTHING, Facts
from diarcore.cache.folder import Folder, bound_from_environment, folder_from_environment
from diarcore.cache.trace import Entry, kind_of
from diarcore.errors import UsageError
from diarcore.recipe.schema import Recipe

MOST_SETS = 32  # in a node's index
MOST_UNSIZED = 2  # values of a node in memory, if their size is unknown: signals, and plugins' own types
MEMORY_BYTES = 256 << 20  # for all other values


class _Default(Enum):
    ENVIRONMENT = "from the environment"


class _Held(NamedTuple):
    node: str
    entry: Entry
    size: int | None


class Cache:
    """Make one for each recording, and give it to each of that recording's runs, one run at a time.

    `folder` and `max_gb` are by default DIAR_CACHE and DIAR_CACHE_GB. With `folder=None` there is only memory.
    """

    def __init__(
        self, folder: str | PathLike[str] | _Default | None = _Default.ENVIRONMENT, max_gb: float | None = None
    ) -> None:
        path = folder_from_environment() if isinstance(folder, _Default) else folder
        if max_gb is not None and not 0 <= max_gb < float("inf"):
            raise UsageError(f"max_gb must be a number of gigabytes, such as 4 or 0.5, not {max_gb}.")
        self.disk: Folder | None = None
        if path is not None:
            self.disk = Folder(Path(path), round(1e9 * (bound_from_environment() if max_gb is None else max_gb)))
        self.files = Files()
        self._memory: dict[str, _Held] = {}  # by key, the least recently used first

    def fingerprint(self, recording: Recording, recipe: Recipe) -> str | None:
        """Of all that decides a result: the audio, the recording's names and labels, the recipe, its files and code.

        None if that cannot be known, as with a component that has no source file or is not `cacheable`.
        """
        key = Facts(recording, recipe, self.files).key("result", EVERYTHING)
        return key.hex if key.reach == Reach.DISK else None

    def find(self, node: str, facts: Facts) -> Entry | None:
        for names in {held.entry.trace.names for held in self._memory.values() if held.node == node}:
            key = facts.key(node, names)
            if key.reach and (kept := self._memory.pop(key.hex, None)) and codec.intact(kept.entry):
                return self._hold(key.hex, kept)
        if self.disk is None:
            return None
        for names in self.disk.read(_index(node, facts), _read_index) or ():
            key = facts.key(node, names)
            if key.reach == Reach.DISK and (found := self.disk.read(_file(key.hex), partial(codec.read, key.hex))):
                return self._hold(key.hex, _Held(node, *found))
        return None

    def keep(self, node: str, facts: Facts, entry: Entry) -> None:
        names = entry.trace.names
        key = facts.key(node, names)
        if not key.reach or not facts.still_hold():
            return
        arrays = codec.encode(key.hex, entry)
        self._hold(key.hex, _Held(node, entry, None if arrays is None else codec.size(arrays)))
        if self.disk is None or arrays is None or key.reach < Reach.DISK:
            return
        if self.disk.write(_file(key.hex), codec.size(arrays), partial(codec.write, arrays)):
            known = self.disk.read(_index(node, facts), _read_index) or []
            if names not in known:  # of two processes that do this at once one may lose, which costs a miss
                index = json.dumps([names, *known][:MOST_SETS]).encode()
                self.disk.write(_index(node, facts), len(index), lambda file: file.write(index))

    def _hold(self, key: str, new: _Held) -> Entry:
        self._memory.pop(key, None)
        self._memory[key] = new
        unsized = [key for key, held in self._memory.items() if held.size is None and held.node == new.node]
        for old in unsized[:-MOST_UNSIZED]:
            del self._memory[old]
        sizes = {key: held.size for key, held in self._memory.items() if held.size is not None}
        total = sum(sizes.values())
        for old, size in sizes.items():
            if total > MEMORY_BYTES:
                del self._memory[old]
                total -= size
        return new.entry


def _file(key: str) -> str:
    return f"{key}.diar-entry"


def _index(node: str, facts: Facts) -> str:
    return f"{digest(kind_of(node), facts['core']).hex}.diar-index"


def _read_index(file: IO[bytes]) -> list[tuple[str, ...]]:
    with suppress(ValueError, TypeError, RecursionError):
        return [tuple(map(str, names)) for names in json.load(file)]
    return []
