"""What files of lines share: finding them, cutting them into fields, and saying where a fault is."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple, TypeVar
from unicodedata import normalize

from diarcore.errors import InputError
from diarcore.limits import MAX_TIME_S
from diarcore.text import read_text

T = TypeVar("T")

NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
_COMMENT = (";", "#")


class Line(NamedTuple):
    path: Path
    number: int
    fields: list[str]
    text: str

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.path}, line {self.number}: {cause}")

    def require_fields(self, counts: tuple[int, ...], example: str) -> None:
        """Fail unless the line has one of these numbers of fields, a comment at its end aside."""
        found = len(self.fields)
        if found in counts or any(found > count and self.fields[count].startswith(_COMMENT) for count in counts):
            return
        wanted = " or ".join(map(str, counts))
        hint = "Names cannot hold spaces" if found > max(counts) else "Fields are separated by spaces or tabs"
        raise self.error(f"expected {wanted} fields, found {found}. {hint}, as in '{example}'.")

    def seconds(self, index: int, what: str) -> float:
        text = self.fields[index].removesuffix("*")  # NIST's mark for an estimated time
        if NUMBER.fullmatch(text) and abs(value := float(text)) < MAX_TIME_S:
            return value
        raise self.error(f"the {what} '{text}' is not a time. Write seconds with a decimal point, as in 1234.5.")


def read_lines(path: Path) -> Iterator[Line]:
    """The lines that are neither blank nor comments. In fields, an accented letter has one spelling."""
    for number, row in enumerate(read_text(path).split("\n"), start=1):
        fields = normalize("NFC", row).split()
        if fields and not fields[0].startswith(_COMMENT):
            yield Line(path, number, fields, row)


def read_files(path: Path, suffix: str, read_file: Callable[[Path], dict[str, T]]) -> dict[str, T]:
    """The recordings of one file, or of all the files in a folder that end in `suffix`."""
    recordings: dict[str, T] = {}
    sources: dict[str, Path] = {}
    for file in label_files(path, suffix):
        for recording_id, content in read_file(file).items():
            if recording_id in sources:
                raise InputError(
                    f"{path}: the recording '{recording_id}' is in both {sources[recording_id].name} and {file.name}. "
                    "Keep one of them, or join them if they are parts of one whole."
                )
            recordings[recording_id], sources[recording_id] = content, file
    return recordings


def label_files(path: Path, suffix: str) -> list[Path]:
    if not os.path.isdir(path):  # noqa: PTH112  # reading it will tell what is wrong
        return [path]
    if files := [file for file in contents(path)[0] if file.suffix.lower() == suffix]:
        return files
    raise InputError(f"{path}: this folder has no {suffix} file. Folders inside it are not searched.")


def contents(folder: Path) -> tuple[list[Path], list[Path]]:
    """The files and the folders in it, by name, without hidden ones."""
    try:
        with os.scandir(folder) as listing:
            visible = sorted((entry.name, entry.is_dir()) for entry in listing if not entry.name.startswith("."))
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}.") from error
    return [folder / name for name, inner in visible if not inner], [folder / name for name, inner in visible if inner]
