"""What a stage can depend on, by name: the audio, the core, the recording, the recipe or one part of it."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from pydantic import BaseModel

from diarcore.audio.recording import Recording
from diarcore.cache.code import Code
from diarcore.cache.digests import UNKNOWN, Digest, Files, Stamp, digest, files_under, stamp
from diarcore.components import Component
from diarcore.errors import DiarError
from diarcore.recipe.schema import Recipe
from diarcore.timeline import Spans

ALWAYS = ("audio", "core")
EVERYTHING = (*ALWAYS, "recipe", "recording")
UNKNOWABLE = "unknowable"  # what depends on this is never kept
MOST_FILES = 10_000  # in a folder that an option names; reading more would cost more than most stages

_PLAIN = (type(None), bool, int, float, complex, bytes, range, Enum, Decimal, date, time, timedelta)


class Facts:
    """The facts of one run. Each is found when it is first needed, and then stays."""

    def __init__(self, recording: Recording, recipe: Recipe, files: Files) -> None:
        self._recording, self._recipe, self._files = recording, recipe, files
        self._found: dict[str, Digest] = {}
        self._stamps: dict[Path, Stamp | None] = {}
        self._code = Code(self._stamp)

    def __getitem__(self, name: str) -> Digest:
        if name not in self._found:
            try:
                self._found[name] = self._find(name)
            except (DiarError, OSError, RecursionError):  # the stage itself will say what is wrong
                self._found[name] = UNKNOWN
        return self._found[name]

    def key(self, node: str, names: tuple[str, ...]) -> Digest:
        return digest(node, names, *map(self.__getitem__, names))

    def still_hold(self) -> bool:
        """Whether every file is as it was when it was read for a fact."""
        return all(stamp(path) == then for path, then in self._stamps.items())

    def _find(self, name: str) -> Digest:
        recording, (stage, _, feature) = self._recording, name.partition(".")
        if name == "core":
            return self._code.core()
        if name == "audio":
            return digest(*(self._file(s) if isinstance(s, Path) else self._value(s) for s in recording.sources))
        if name == "recording":
            known = (field.name for field in fields(recording) if field.name != "sources")
            return digest(*(self._value(getattr(recording, field)) for field in known))
        if name == "recipe":
            return digest(*map(self.__getitem__, Recipe.model_fields))
        if stage == "features" and feature:
            return self._value(self._recipe.features.get(feature))
        return self._value(getattr(self._recipe, name)) if name in Recipe.model_fields else UNKNOWN

    def _value(self, value: Any) -> Digest:
        kind = type(value).__qualname__
        if isinstance(value, _PLAIN):
            return digest(value)
        if isinstance(value, str):
            return digest(value, self._file(Path(value))) if stamp(Path(value)) else digest(value)
        if isinstance(value, Path):
            return digest(str(value), self._named(value))
        if isinstance(value, np.ndarray | np.generic):
            return _array(np.asarray(value))
        if isinstance(value, Component):
            if not value.cacheable:
                return UNKNOWN
            options = dict(value), value.__pydantic_private__, value.files()
            return digest(value.name, self._code.of(type(value)), self._value(options))
        if isinstance(value, BaseModel):
            return digest(kind, self._value(dict(value)))
        if is_dataclass(value) and not isinstance(value, type):
            return digest(kind, *(self._value(getattr(value, field.name)) for field in fields(value)))
        if isinstance(value, Spans):
            return digest(kind, _array(value.edges_s))
        if isinstance(value, Mapping):
            return digest(kind, *(part for key, item in value.items() for part in (key, self._value(item))))
        if isinstance(value, set | frozenset):
            return digest(kind, *sorted(map(self._value, value), key=lambda found: found.hex))
        return digest(kind, *map(self._value, value)) if isinstance(value, tuple | list) else UNKNOWN

    def _named(self, path: Path) -> Digest:
        """What is at a path that an option gives."""
        if not path.is_dir():
            return self._file(path) if path.exists() else digest(self._stamp(path))
        paths = [file for file, _ in zip(files_under(path), range(MOST_FILES + 1), strict=False)]
        return digest(list(map(str, paths)), *map(self._file, paths)) if len(paths) <= MOST_FILES else UNKNOWN

    def _file(self, path: Path) -> Digest:
        self._stamp(path)
        return digest(path.name, self._files.content(path))

    def _stamp(self, path: Path) -> Stamp | None:
        return self._stamps.setdefault(path, stamp(path))


def _array(array: np.ndarray[Any, Any]) -> Digest:
    if array.dtype.hasobject:
        return UNKNOWN
    state = xxhash.xxh3_128()
    turned = array.flags.f_contiguous  # as samples are that came with time as their first axis
    for block in np.nditer(
        array, ["external_loop", "buffered", "zerosize_ok"], order="F" if turned else "C", buffersize=1 << 16
    ):
        state.update(np.asarray(block).tobytes())
    return digest(str(array.dtype), array.shape, turned, state.hexdigest())
