"""The folder of enrolled voices.

Each enrolment adds a JSON file, named by its content, and no file is ever changed. So two commands at once lose
nothing, and folders are joined by copying their files.
"""

import hashlib
import json
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from diarcore.errors import InputError, UsageError
from diarcore.known.hearing import Heard, pooled
from diarcore.labels import safe_id
from diarcore.labels.lines import contents
from diarcore.output import OutputFolder
from diarcore.text import read_text

FORMAT_VERSION = 1


def plain_name(name: str) -> str:
    """One spelling of each name, however it was typed. Raises ValueError."""
    name = " ".join(unicodedata.normalize("NFC", name).split())
    if not name or any(unicodedata.category(char) in ("Cc", "Cs") for char in name):
        raise ValueError(f"{name!r} cannot be a name: it needs letters, and no control characters")
    return name


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


class Clip(_Stored):
    id: str  # a checksum of the audio and of which part was taken
    source: str  # for people to read
    speech_s: float = Field(gt=0)
    voices: dict[str, Annotated[list[float], Field(min_length=1)]]  # a unit vector by each kind of voice model


class Enrolment(_Stored):
    format_version: int = FORMAT_VERSION
    name: Annotated[str, AfterValidator(plain_name)]
    clips: list[Clip] = Field(min_length=1)


@dataclass
class Person:
    name: str
    clips: dict[str, Clip] = field(default_factory=dict)  # by id

    def add(self, clip: Clip) -> bool:
        """Whether that was news. A clip that is there already gains only the voice models that it lacked."""
        old = self.clips.get(clip.id)
        self.clips[clip.id] = old.model_copy(update={"voices": clip.voices | old.voices}) if old else clip
        return self.clips[clip.id] != old

    @property
    def speech_s(self) -> float:
        return sum(clip.speech_s for clip in self.clips.values())

    def heard_by(self, kind: str) -> list[Clip]:
        return [clip for clip in self.clips.values() if kind in clip.voices]

    def voice(self, kind: str) -> Heard:
        """At least one clip was heard by this kind of model."""
        return pooled([Heard(np.array(clip.voices[kind]), clip.speech_s) for clip in self.heard_by(kind)])


def read_people(folder: Path) -> dict[str, Person]:
    """By name; nobody if the folder is not there. A damaged file is an error: without it, names could go astray."""
    people: dict[str, Person] = {}
    sizes: dict[str, int] = {}
    for file in contents(folder)[0] if folder.exists() else ():
        if file.suffix.lower() == ".json":
            enrolment = _read(file)
            for clip in enrolment.clips:
                if any(sizes.setdefault(kind, len(vector)) != len(vector) for kind, vector in clip.voices.items()):
                    raise InputError(f"{file} is damaged, or another file is: one model's voices differ in length.")
                people.setdefault(enrolment.name, Person(enrolment.name)).add(clip)
    return dict(sorted(people.items()))


def _read(file: Path) -> Enrolment:
    try:
        data = json.loads(read_text(file))
        if not (isinstance(data, dict) and "clips" in data and isinstance(data.get("format_version"), int)):
            raise InputError(f"{file} is not a voice from `diar enrol`. Give the voices a folder of their own.")
        if data["format_version"] > FORMAT_VERSION:
            raise InputError(f"{file} has format {data['format_version']}, from a later release. Upgrade diar.")
        return Enrolment.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{file} is damaged ({'.'.join(map(str, first['loc']))}: {first['msg']}).") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is damaged: it is not JSON ({error}).") from error


def someone_in(folder: Path) -> dict[str, Person]:
    """The people in a folder that a command relies on."""
    try:
        people = read_people(folder)
    except InputError as error:
        raise UsageError(str(error)) from error
    if not people:
        problem = "nobody is enrolled here" if folder.exists() else "no such folder"
        raise UsageError(f"{folder}: {problem}. To put a voice in it: diar enrol NAME CLIP --known DIR.")
    return people


def save(folder: OutputFolder, name: str, clips: Sequence[Clip]) -> Path:
    text = Enrolment(name=name, clips=list(clips)).model_dump_json() + "\n"
    stem = f"{safe_id(name)[:40]}-{hashlib.sha256(text.encode()).hexdigest()[:12]}"
    while (folder.path / f"{stem}.json").exists():  # and was edited since, as to change the name
        stem += "_"
    file = f"{stem}.json"
    folder.write({file: text})
    return folder.path / file
