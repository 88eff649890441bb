"""What a stage can depend on, by name: the audio, the core, a field of the recording, or a key of the recipe."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from diarcore.audio.recording import Recording
from diarcore.cache.code import Code
from diarcore.cache.digests import UNKNOWN, Digest, Files, Reach, Stamp, array_digest, digest, files_under, stamp
from diarcore.components import Component
from diarcore.recipe.schema import Recipe
from diarcore.timeline import Spans, Turn

OF_RECIPE = {key: key for key in Recipe.model_fields}  # and "features.NAME" is a fact too
OF_RECORDING = {field.name: f"recording.{field.name}" for field in fields(Recording)}
PLACES = ("recording.sources", "corpus")  # where the audio is: with that, a component could read any file beside it
ALWAYS = ("audio", "core")
EVERYTHING = tuple(name for name in (*ALWAYS, *OF_RECIPE, *OF_RECORDING.values()) if name not in PLACES)
UNKNOWABLE = "unknowable"  # what depends on this is never kept

_PLAIN = (type(None), bool, int, float, complex, bytes, range, Enum, Decimal, date, time, timedelta, Turn)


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
            except Exception:  # a missing model, say; if it matters, the stage itself will tell what is wrong
                self._found[name] = UNKNOWN
        return self._found[name]

    def key(self, node: str, names: tuple[str, ...]) -> Digest:
        return digest(node, names, *map(self.__getitem__, names))

    def still_hold(self) -> bool:
        """Whether every file is as it was when it was read for a fact."""
        return all(stamp(path) == then for path, then in self._stamps.items()) and self._code.unchanged()

    def _find(self, name: str) -> Digest:
        owner, _, part = name.partition(".")
        if name == "core":
            return self._code.core()
        if name == "audio":
            return self._value(self._recording.sources)
        if name in PLACES:
            return digest(self._recording.sources, self._recipe.corpus, reach=Reach.MEMORY)
        if owner == "recording":
            return self._value(getattr(self._recording, part))
        if owner == "features" and part:
            return self._value(self._recipe.features.get(part))
        return self._value(getattr(self._recipe, name)) if name in OF_RECIPE else UNKNOWN

    def _value(self, value: Any, option: bool = False) -> Digest:
        """In a component's option, text may name a file, and the whole of a path counts."""

        def of(*items: object) -> Digest:
            return digest(type(value).__qualname__, *(self._value(item, option) for item in items))

        if isinstance(value, _PLAIN):
            return digest(value)
        if isinstance(value, str):
            return digest(value, self._file(Path(value))) if option and stamp(Path(value)) else digest(value)
        if isinstance(value, Path):
            return digest(str(value), self._named(value)) if option else self._file(value)
        if isinstance(value, np.ndarray | np.generic):
            return array_digest(np.asarray(value))
        if isinstance(value, Component):
            return self._component(value)
        if isinstance(value, BaseModel | Mapping):
            return of(*dict(value).items())
        if is_dataclass(value) and not isinstance(value, type):
            return of(*(getattr(value, field.name) for field in fields(value)))
        if isinstance(value, Spans):
            return of(value.edges_s)
        if isinstance(value, set | frozenset):
            return of(*sorted(value, key=repr))
        return of(*value) if isinstance(value, tuple | list) else UNKNOWN

    def _component(self, component: Component) -> Digest:
        if not component.cacheable:
            return UNKNOWN
        options = [getattr(component, name) for name in type(component).model_fields], component.__pydantic_private__
        files = (self._named(Path(path)) for path in component.files_read())
        return digest(component.name, self._code.of(type(component)), self._value(options, option=True), *files)

    def _named(self, path: Path) -> Digest:
        """What is at a path: a file, a folder or nothing."""
        if not path.is_dir():
            return self._file(path) if path.exists() else digest(self._stamp(path))
        files = files_under(path)
        return digest([file.relative_to(path) for file in files], *map(self._file, files))

    def _file(self, path: Path) -> Digest:
        self._stamp(path)
        return digest(path.name, self._files.content(path))

    def _stamp(self, path: Path) -> Stamp | None:
        return self._stamps.setdefault(path, stamp(path))
