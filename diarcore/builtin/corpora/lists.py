"""A plain list of recordings, as CSV or YAML."""

# ruff: noqa: PTH110, PTH111, PTH112, PTH207  # pathlib's forms raise on some texts, such as a long or an absolute one

import csv
import glob
import io
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from diarcore.builtin.corpora.listed import ManifestReader, listed, refusal
from diarcore.corpus.model import Entry, Manifest
from diarcore.errors import InputError, RecipeError
from diarcore.inputs import folder_name, in_order
from diarcore.labels.ids import some
from diarcore.limits import MAX_VALUES
from diarcore.recipe.nodes import Node
from diarcore.recipe.syntax import parse
from diarcore.text import file_spellings, named_path, read_text, unquoted

COLUMNS = {name: name for name in ("id", "audio", "reference", "uem", "split", "corpus")}
COLUMNS |= {"path": "audio", "file": "audio", "wav": "audio", "rttm": "reference"}


class Row(NamedTuple):
    where: str
    cells: list[tuple[str, str]]  # the column as it was written, and the value

    def values(self, column: str) -> list[str]:
        texts = [text for key, value in self.cells if _column(key) == column and (text := unquoted(value.strip()))]
        return [normalize("NFC", text) for text in texts] if column in ("id", "split") else texts


class _NoHeaderError(InputError): ...


class PlainList(ManifestReader):
    """A CSV or YAML list with `audio`, and if wanted `id`, `reference`, `uem`, `split` and `corpus`."""

    name = "list"

    def read_manifest(self, path: Path) -> Manifest | None:
        readers = dict.fromkeys((".csv", ".tsv", ".txt"), _csv_rows) | dict.fromkeys((".yaml", ".yml"), _yaml_rows)
        read = readers.get(path.suffix.lower())
        if read is None or path.is_dir():
            return None
        try:
            rows = list(read(path))
        except _NoHeaderError:
            if path.suffix.lower() == ".txt":  # it may be another reader's
                return None
            raise
        groups: dict[str | int, list[Row]] = {}
        for n, row in enumerate(rows):
            groups.setdefault(ids[0].casefold() if (ids := row.values("id")) else n, []).append(row)
        unknown = [key.strip() for row in rows for key, value in row.cells if value.strip() and not _column(key)]
        notes = (f"These columns of {path} are not used: {some(unknown)}.",) * bool(unknown)
        return Manifest(tuple(_entry(group, path.parent) for group in groups.values()), (path,), notes=notes)


def _column(key: str) -> str | None:
    return COLUMNS.get(unquoted(key.strip()).lower())


def _entry(rows: list[Row], folder: Path) -> Entry:
    """Rows with one id are one meeting's microphones."""
    where = rows[0].where

    def every(column: str) -> list[str]:
        return list(dict.fromkeys(value for row in rows for value in row.values(column)))

    def one(column: str) -> str:
        if len(values := every(column)) > 1:
            raise InputError(f"{rows[-1].where}: a recording has one {column}, and this has {some(values)}.")
        return "".join(values)

    files = [file for text in every("audio") for file in _files(folder, text)]
    if not one("id") and len(files) != 1:
        raise InputError(f"{where}: give {'an id for these files' if files else 'its audio, a file or a folder'}.")
    name = one("id") or (folder_name(files[0]) if os.path.isdir(files[0]) else files[0].stem)
    reference, uem = (named_path(folder, text) if (text := one(column)) else None for column in ("reference", "uem"))
    error = next(filter(None, (refusal(where, name, text) for text in every("audio"))), None)
    corpus = one("corpus").lower() or PlainList.name
    return Entry(listed(name, files), corpus, tuple(every("split")), reference, uem, where, error)


def _files(folder: Path, text: str) -> list[Path]:
    path = named_path(folder, text)
    if os.path.exists(path):
        return [path]
    forms = {text, *file_spellings(text.replace("\\", "/"))}
    with suppress(ValueError, RecursionError):  # text that no file can be called
        found = {name for form in forms for name in glob.glob(os.path.expanduser(form), root_dir=folder)}
        return in_order(folder / name for name in found) or [path]
    return [path]


def _csv_rows(path: Path) -> Iterator[Row]:
    """The header is the first row that names the audio's column, and it shows the delimiter."""
    lines = read_text(path).split("\n")
    number = 1  # of the line on which the next row starts
    try:
        for skipped, line in enumerate(lines):
            number = skipped + 1
            cuts = {
                delimiter: next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) for delimiter in ",;\t"
            }
            if fitting := [delimiter for delimiter, cells in cuts.items() if "audio" in map(_column, cells)]:
                header, rest = cuts[fitting[0]], io.StringIO("\n".join(lines[skipped + 1 :]))
                reader = csv.reader(rest, delimiter=fitting[0], skipinitialspace=True, strict=True)
                number += 1
                for cells in reader:
                    where, number = f"{path}, line {number}", skipped + 2 + reader.line_num
                    if not "".join(cells).strip() or cells == header or cells[0].startswith("# "):
                        continue
                    if "".join(cells[len(header) :]).strip():
                        raise InputError(f"{where}: more cells than columns. Quote a value that holds {fitting[0]!r}.")
                    yield Row(where, list(zip(header, cells, strict=False)))
                return
    except csv.Error as error:
        raise InputError(f"{path}, line {number}: not valid CSV ({error}). Is a quote left open?") from error
    raise _NoHeaderError(f"{path}: no column is called audio. Start the list with a header such as: id,audio,reference")


def _yaml_rows(path: Path) -> Iterator[Row]:
    """Values stay text, so the id 007 keeps its zeros."""
    text = read_text(path)
    try:
        root = parse(text, str(path), path.parent, what="list", most_values=MAX_VALUES + len(text))
    except RecipeError as error:
        raise InputError(str(error)) from error
    if isinstance(root.value, dict) and [key.lower() for key in root.value] == ["recordings"]:
        [root] = root.value.values()
    if not isinstance(root.value, list):
        raise InputError(f"{path}: expected a list of recordings, such as `- {{id: monday, audio: monday.wav}}`.")
    for item in root.value:
        row = Row(item.where, [])
        columns: dict[str, Node] = item.value if isinstance(item.value, dict) else {"audio": item}
        for column, cell in columns.items():
            for node in cell.value if isinstance(cell.value, list) else [cell]:
                if _column(column) and isinstance(node.value, dict | list):
                    raise InputError(f"{row.where}: {column}: expected text, or a list of texts.")
                if node.value is not None:
                    row.cells.append((column, str(node.value) if _column(column) else "..."))
        yield row
