"""A plain list of recordings, as CSV or YAML."""

# ruff: noqa: PTH110, PTH111, PTH112, PTH207  # pathlib's forms raise on some texts, such as a long or an absolute one

import csv
import glob
import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import yaml

from diarcore.builtin.corpora.listed import ManifestReader, listed, refusal
from diarcore.corpus.model import Entry, Manifest
from diarcore.errors import InputError
from diarcore.inputs import folder_name, in_order
from diarcore.labels.ids import some
from diarcore.labels.lines import read_text

COLUMNS = {name: name for name in ("id", "audio", "reference", "uem", "split", "corpus")}
COLUMNS |= {"path": "audio", "file": "audio", "wav": "audio", "rttm": "reference"}


class Row(NamedTuple):
    where: str
    cells: list[tuple[str, str]]  # the column as it was written, and the value

    def values(self, column: str) -> list[str]:
        texts = [value.strip() for key, value in self.cells if _column(key) == column and value.strip()]
        return [normalize("NFC", text) for text in texts] if column == "id" else texts


class PlainList(ManifestReader):
    """A CSV or YAML list with `audio`, and if wanted `id`, `reference`, `uem`, `split` and `corpus`."""

    name = "list"

    def read_manifest(self, path: Path) -> Manifest | None:
        read = {".csv": _csv_rows, ".tsv": _csv_rows, ".yaml": _yaml_rows, ".yml": _yaml_rows}.get(path.suffix.lower())
        if read is None or path.is_dir():
            return None
        rows = list(read(path))
        groups: dict[str | int, list[Row]] = {}
        for n, row in enumerate(rows):
            groups.setdefault(ids[0].casefold() if (ids := row.values("id")) else n, []).append(row)
        unknown = [key.strip() for row in rows for key, value in row.cells if value.strip() and not _column(key)]
        notes = (f"These columns of {path} are not used: {some(unknown)}.",) * bool(unknown)
        return Manifest(tuple(_entry(group, path.parent) for group in groups.values()), (path,), notes=notes)


def _column(key: str) -> str | None:
    return COLUMNS.get(key.strip().lower())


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
    reference, uem = (_place(folder, text) if (text := one(column)) else None for column in ("reference", "uem"))
    error = next(filter(None, (refusal(where, name, text) for text in every("audio"))), None)
    corpus = one("corpus").lower() or PlainList.name
    return Entry(listed(name, files), corpus, tuple(every("split")), reference, uem, where, error)


def _place(folder: Path, text: str) -> Path:
    """A list that was made on Windows works elsewhere too."""
    path = folder / os.path.expanduser(text)
    return path if os.path.exists(path) else folder / os.path.expanduser(text.replace("\\", "/"))


def _files(folder: Path, text: str) -> list[Path]:
    path = _place(folder, text)
    if os.path.exists(path):
        return [path]
    return in_order(folder / found for found in glob.glob(os.path.expanduser(text), root_dir=folder)) or [path]


def _csv_rows(path: Path) -> Iterator[Row]:
    """The header is the first row that names the audio's column, and it shows the delimiter."""
    lines = read_text(path).split("\n")
    try:
        for skipped, line in enumerate(lines):
            cuts = {
                delimiter: next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) for delimiter in ",;\t"
            }
            if fitting := [delimiter for delimiter, cells in cuts.items() if "audio" in map(_column, cells)]:
                header, rest = cuts[fitting[0]], io.StringIO("\n".join(lines[skipped + 1 :]))
                reader = csv.reader(rest, delimiter=fitting[0], skipinitialspace=True, strict=True)
                for cells in reader:
                    where = f"{path}, line {skipped + 1 + reader.line_num}"
                    if not "".join(cells).strip() or cells == header or cells[0].startswith("# "):
                        continue
                    if "".join(cells[len(header) :]).strip():
                        raise InputError(f"{where}: more cells than columns. Quote a value that holds {fitting[0]!r}.")
                    yield Row(where, list(zip(header, cells, strict=False)))
                return
    except csv.Error as error:
        raise InputError(f"{path}: not valid CSV ({error}). Is a quote left open?") from error
    raise InputError(f"{path}: no column is called audio. Start the list with a header such as: id,audio,reference")


def _yaml_rows(path: Path) -> Iterator[Row]:
    """Values stay text, so the id 007 keeps its zeros; and tags build nothing."""
    try:
        root = yaml.compose(read_text(path), yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from error
    if isinstance(root, yaml.MappingNode) and [key.value for key, _ in root.value] == ["recordings"]:
        root = root.value[0][1]
    if not isinstance(root, yaml.SequenceNode):
        raise InputError(f"{path}: expected a list of recordings, such as `- {{id: monday, audio: monday.wav}}`.")
    for item in root.value:
        row = Row(f"{path}, line {item.start_mark.line + 1}", [])
        pairs = item.value if isinstance(item, yaml.MappingNode) else [(yaml.ScalarNode("", "audio"), item)]
        for key, value in pairs:
            column = key.value if isinstance(key, yaml.ScalarNode) else "?"
            for node in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                if _column(column) and not isinstance(node, yaml.ScalarNode):
                    raise InputError(f"{row.where}: {column}: expected text, or a list of texts.")
                if not node.tag.endswith(":null"):
                    row.cells.append((column, node.value if _column(column) else "..."))
        yield row
