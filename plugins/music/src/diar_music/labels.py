"""Label files as Audacity exports them, `start end label`, and which recording each is about."""

import csv
import re
from collections.abc import Sequence
from itertools import dropwhile
from pathlib import Path

import numpy as np

from diarcore.audio.recording import Recording
from diarcore.errors import InputError, UsageError, suggest
from diarcore.labels import safe_id
from diarcore.labels.ids import some
from diarcore.labels.lines import Line, contents, read_lines
from diarcore.text import unquoted
from diarcore.timeline import Region, Spans

from .model import CLASSES
from .statistics import STEP_S
from .training import UNLABELLED, Classes

ALIASES = {"speech_music": "speech_with_music", "bed": "speech_with_music", "speech_noise": "speech_with_noise"}
ALIASES |= dict.fromkeys(("other", "others", "silence"), "noise")
ENDING = re.compile(r"(\.music|[._ -]labels?)?\.(txt|tsv|csv|lab)$", re.IGNORECASE)


def read_labels(path: Path) -> list[Region]:
    """Without headings, points in time, and the lines that give a label's frequencies."""
    regions = []
    lines = [cut for line in read_lines(path) if (cut := _cut(line)).fields and cut.fields[0] != "\\"]
    for line in _with_points(list(dropwhile(_is_heading, lines)) or lines):  # text with no figures at all is a fault
        if len(line.fields) < 2:
            raise line.error("expected a start, an end and a label, as in '12.5 30 music'.")
        start_s, end_s = line.seconds(0, "start"), line.seconds(1, "end")
        if end_s < start_s:
            raise line.error(f"it ends at {end_s:g}, before its start. The second field is the end, not a duration.")
        if end_s > start_s:
            regions.append(Region(start_s, end_s, _class(line)))
    return regions


def _cut(line: Line) -> Line:
    """At tabs, semicolons, spaces or commas: whichever follows the first time."""
    text = line.text.strip()
    if parting := re.match(r"[^\t;,]*(,\d+\"? *)?([\t;])", text):
        fields = _cells(line, parting[2])
    elif "," not in text or re.match(r"[-+\d.]+(,\d+)?\s+[-+\d.]", text):
        fields = line.fields
    else:
        fields = _cells(line, ",")
    return line._replace(fields=[unquoted(field.strip()) for field in fields] if any(map(str.strip, fields)) else [])


def _with_points(lines: list[Line]) -> list[Line]:
    """A comma within a time is a decimal mark, unless each might as well mark thousands."""
    commas = {time: line for line in lines for time in line.fields[:2] if re.fullmatch(r"[-+]?\d*,\d+", time)}
    if commas and all(re.fullmatch(r"[1-9]\d{0,2},\d{3}", time) for time in commas):
        time, line = next(iter(commas.items()))
        raise line.error(f"'{time}' may be {time.replace(',', '.')} or {time.replace(',', '')}. Write one of these.")
    return [
        line._replace(fields=[t.replace(",", ".") if t in commas else t for t in line.fields[:2]] + line.fields[2:])
        for line in lines
    ]


def _cells(line: Line, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([line.text.strip()], delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise line.error(f"this is not a start, an end and a label ({error}).") from error


def _is_heading(line: Line) -> bool:
    if any(char.isdigit() for char in line.text):
        return False
    if re.search("dur|length", line.text, re.IGNORECASE):
        raise line.error("the columns must be start, end and label. Give each label's end, not its duration.")
    return True


def _class(line: Line) -> str:
    text = " ".join(line.fields[2:]).strip()
    name = "_".join(re.findall(r"[^\W_]+", text.casefold()))
    if (name := ALIASES.get(name, name)) not in CLASSES:
        raise line.error(f"the label '{text}' is not a class. {suggest(name, CLASSES)}")
    return name


def classes_of(regions: Sequence[Region], n_steps: int, rest: str | None = None) -> Classes:
    """Labels that overlap add up: `speech` and `music` make `speech_with_music`, and music prevails over noise."""
    times_s = STEP_S * (np.arange(n_steps) + 0.5)
    speech, music, noise = (
        Spans.of(region for region in regions if sound in region.label).contains(times_s)
        for sound in ("speech", "music", "noise")
    )
    cases = {
        "speech_with_music": speech & music,
        "speech_with_noise": speech & noise,
        "speech": speech,
        "music": music,
        "noise": noise,
    }
    default = UNLABELLED if rest is None else CLASSES.index(rest)
    return np.select(list(cases.values()), [CLASSES.index(name) for name in cases], default)


def label_files(recordings: Sequence[Recording], given: Path | None) -> dict[str, Path]:
    """By id, for those that have one: in the folder that is given, or else beside the audio or its folder."""
    if given is not None and not given.exists():
        raise UsageError(f"--labels {given}: no such file or folder.")
    if given is not None and not given.is_dir() and len(recordings) == 1:
        return {recordings[0].id: given}
    found, listed = {}, dict[Path, dict[str, list[Path]]]()
    for recording in recordings:
        beside = [folder for file in recording.files[:1] for folder in file.absolute().parents[:2]]
        for place in [given] if given else beside:
            if place not in listed:
                listed[place] = _by_id(contents(place)[0] if place.is_dir() else [place])
            if files := listed[place].get(recording.id.casefold()):
                if len(files) > 1:
                    names = some(file.name for file in files)
                    raise InputError(f"{place}: {names} could each be the labels of {recording.id}. Keep one of them.")
                found[recording.id] = files[0]
                break
    return found


def _by_id(files: Sequence[Path]) -> dict[str, list[Path]]:
    """`show.music.txt` may be about `show` or `show.music`."""
    by_id: dict[str, list[Path]] = {}
    for file in files:
        if ENDING.search(file.name):
            for name in {safe_id(stem).casefold() for stem in (file.stem, ENDING.sub("", file.name))}:
                by_id.setdefault(name, []).append(file)
    return by_id
