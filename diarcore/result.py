"""What a run finds, and its JSON form."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from diarcore.audio.recording import Microphone
from diarcore.errors import InputError
from diarcore.labels import format_rttm
from diarcore.text import read_text
from diarcore.timeline import Region, Turn

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Voice:
    """A model of one speaker: what kind it is, and its arrays as nested lists."""

    kind: str
    arrays: dict[str, list[Any]]


@dataclass(frozen=True)
class Diarization:
    """What clusterers give and refiners change. Any labels will do: the result numbers the speakers afresh."""

    turns: tuple[Turn, ...] = ()
    voices: Mapping[str, Voice] = field(default_factory=dict)
    names: Mapping[str, str] = field(default_factory=dict)  # by label, for those whose name is known


@dataclass(frozen=True)
class Speaker:
    name: str
    talk_s: float
    n_turns: int
    voice: Voice | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    xcorr: float


@dataclass(frozen=True)
class DelayTrack:
    """A pair's delay at some moments of speech: enough to draw. It is positive when `second` hears the sound later."""

    first: str
    second: str
    times_s: tuple[float, ...]
    delays_ms: tuple[float, ...]


@dataclass(frozen=True)
class Result:
    """Who spoke when in one recording. Times are seconds from the start of the recorder that started first."""

    id: str
    name: str
    duration_s: float
    speakers: tuple[Speaker, ...]
    turns: tuple[Turn, ...]
    regions: tuple[Region, ...] = ()
    microphones: tuple[Microphone, ...] = ()
    pairs: tuple[Pair, ...] = ()
    notes: tuple[str, ...] = ()
    listen_to: tuple[str, ...] = ()  # the fewest microphones that hear everyone, if the recipe found them
    delays: tuple[DelayTrack, ...] = field(default=(), repr=False)

    def _repr_html_(self) -> str:
        """How a notebook shows it."""
        from diarcore.page.notebook import draw

        return draw(self)

    def to_rttm(self) -> str:
        return format_rttm(self.id, self.turns)

    def to_json(self) -> str:
        """One object, with a line for each speaker, turn and so on."""

        def dump(value: object) -> str:
            if isinstance(value, tuple) and value:
                return "[\n" + ",\n".join(f"    {dump(item)}" for item in value) + "\n  ]"
            return json.dumps(value, ensure_ascii=False, allow_nan=False, default=vars)

        fields = {"format_version": FORMAT_VERSION, **vars(self)}
        return "{\n" + ",\n".join(f'  "{key}": {dump(value)}' for key, value in fields.items()) + "\n}\n"

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Result":
        """Open a result's JSON file."""
        try:
            data = json.loads(read_text(Path(path)), parse_float=_finite, parse_constant=_finite)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}: cannot be read as JSON ({error}).") from error
        version = data.get("format_version") if isinstance(data, dict) else None
        if isinstance(data, dict) and "segments" in data:
            raise InputError(f"{path}: this is a transcript, not a diarization result.")
        if version != FORMAT_VERSION:
            raise InputError(f"{path}: format_version is {version}; this release reads results of version 1.")
        try:
            return TypeAdapter(cls).validate_python(data)
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"{path}: {'.'.join(map(str, first['loc']))}: {first['msg']}.") from error


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a finite number")
    return number
