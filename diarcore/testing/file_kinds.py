"""The contracts of the kinds that deal in files: corpus readers and writers."""

import csv
import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

from diarcore.audio.recording import Recording
from diarcore.labels import safe_id
from diarcore.testing.inputs import make_result, write_meeting
from diarcore.testing.sounds import conversation, noise
from diarcore.testing.trial import Trial
from diarcore.testing.values import ContractError, about, require, require_type
from diarcore.timeline import Turn

TAG, FORMULA, SECOND_LINE = "<img src=x>", "=1+1", "second-line"
HOSTILE = (f"</script>{TAG}&", FORMULA, 'O"Neil, \\Ann', "a\tb", f"first\n{SECOND_LINE}", "José 李")


def corpus_reader(trial: Trial) -> None:
    require(
        not any(field.is_required() for field in type(trial.component).model_fields.values()),
        "it must have no required option, since every reader is asked about every folder.",
    )
    with TemporaryDirectory() as scratch:
        (empty := Path(scratch, "empty")).mkdir()
        ordinary = write_meeting(Path(scratch, "monday"), noise(0.1))
        for name, folder in {"an empty folder": empty, "a folder of no corpus": ordinary}.items():
            with about(f"given {name}"), _untouched(folder):
                require(
                    trial.call(folder) == [] and trial.call(folder, method="read_manifest") is None,
                    "it must return [], and no manifest, for what is not its own: it is asked about every folder.",
                )
    if trial.example:
        with about(f"given {trial.example}"), _untouched(trial.example):
            found = trial.call(trial.example)
            require_type(found, list)
            require(found and all(isinstance(r, Recording) for r in found), "it must find a Recording in its corpus.")
            require(len({recording.id for recording in found}) == len(found), "each recording needs its own id.")
            for recording in found:
                id = recording.id
                require(id == safe_id(id), f"an id must suit RTTM and file names, unlike {id!r}. Use safe_id.")
                exist = recording.sources and all(file.exists() for file in recording.files)
                require(exist, f"a recording's sources must be files that exist, unlike those of {id}.")


def writer(trial: Trial) -> None:
    suffix = trial.component.suffix
    require(re.fullmatch(r"[._-][\w.-]*\w", suffix), f"its suffix must end a file's name, as '.txt' does: {suffix!r}.")
    cases = {
        "overlapping turns": [*conversation("ABA"), Turn(7.0, 10.0, "C", 0.5)],
        "no speech": [],
        "names with markup, formulas, quotes and line breaks": conversation(HOSTILE),
    }
    with TemporaryDirectory() as scratch:
        folder = write_meeting(Path(scratch, "meeting"), noise(0.1))
        recording = Recording("meeting", "meeting", (folder / "mic1.wav",))
        for name, turns in cases.items():
            with about(f"given {name}"), _untouched(folder):
                result = make_result(turns)
                if name.startswith("names"):
                    result = replace(result, name=HOSTILE[0], notes=HOSTILE)
                for content in (trial.call(result), trial.call(result, recording, folder, method="render")):
                    require_type(content, str, bytes)
                    if isinstance(content, str):
                        _stays_text(content, suffix.rpartition(".")[2].lower())


def _stays_text(text: str, extension: str) -> None:
    contract = "names must stay text"
    if extension == "json":
        with _parsing("JSON"):
            json.loads(text)
    elif extension in ("xml", "svg") or text.startswith("<?xml"):
        with _parsing("XML"):
            ElementTree.fromstring(text)
    elif extension in ("html", "htm"):
        tags = _Tags()
        tags.feed(text)
        require(TAG not in tags.seen, f"{contract}, and one became a tag. Use html.escape.")
    elif extension in ("csv", "tsv"):
        rows = [row for row in csv.reader(io.StringIO(text), delimiter="," if extension == "csv" else "\t") if row]
        require(len({len(row) for row in rows}) <= 1, f"{contract}, and one broke its row. Use the csv module.")
        require(
            not any(FORMULA in row for row in rows),
            f"{contract}, and a spreadsheet would run {FORMULA}. Use diarcore.tables.",
        )
    else:
        require(extension not in ("srt", "vtt", "md") or TAG not in text, f"{contract}, and one became a tag.")
        require(not re.search(f'\n{SECOND_LINE}(?!")', text), f"{contract}, and one started a line of its own.")


class _Tags(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.seen: set[str | None] = set()

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.seen.add(self.get_starttag_text())


@contextmanager
def _parsing(language: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, ElementTree.ParseError) as error:
        raise ContractError(f"it must write valid {language}, whatever the names: {error}.") from error


@contextmanager
def _untouched(folder: Path) -> Iterator[None]:
    def listing() -> dict[Path, int]:
        return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}

    before = listing()
    yield
    require(listing() == before, "it must not write files itself.")
