"""RTTM: who spoke when, and the other kinds of line that bear on scoring."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from unicodedata import normalize

from diarcore.errors import suggest
from diarcore.limits import check_labels
from diarcore.timeline import Spans, Turn

from .ids import one_field, safe_id
from .lines import NUMBER, Line, read_files, read_lines

_EXAMPLE = "SPEAKER meeting 1 12.5 3.25 <NA> <NA> Ann <NA> <NA>"
_ANNOTATIONS = {"SEGMENT", "LEXEME", "NON-LEX", "SU", "EDIT", "FILLER", "IP", "CB", "A/P"}
_IGNORED = {"SPKR-INFO", "NON-SPEECH", "NO_RT_METADATA"}
_TYPES = {"SPEAKER", "NOSCORE", *_ANNOTATIONS, *_IGNORED}
_NO_VALUE = {"<NA>", "NA", "N/A", "-", "NAN", "NONE"}


@dataclass(frozen=True)
class Labels:
    """One recording's RTTM lines. Only a reference needs more than its turns."""

    turns: tuple[Turn, ...] = ()  # as written: neither sorted nor joined
    no_score: Spans = field(default_factory=Spans)  # NOSCORE
    non_lexical: Spans = field(default_factory=Spans)  # NON-LEX: breaths, laughs, coughs
    words: Spans = field(default_factory=Spans)  # LEXEME
    annotated_s: tuple[float, float] | None = None  # first and last time of the transcript's lines (SEGMENT, SU...)


def read_rttm(path: str | Path) -> dict[str, Labels]:
    """Each recording's labels, from a file or a folder of `.rttm` files. Channels are not told apart.

    A file with no lines stands for a recording in which nobody speaks; its id is the file's stem.
    """
    return read_files(Path(path), ".rttm", _read_file)


def _read_file(path: Path) -> dict[str, Labels]:
    lines: defaultdict[str, list[Line]] = defaultdict(list)
    for line in read_lines(path):
        line.require_fields((9, 10), _EXAMPLE)
        if line.fields[0].upper() not in _TYPES:
            hint = suggest(line.fields[0], map(str.lower, _TYPES))
            raise line.error(f"{line.fields[0]!r} is not a type of RTTM line. {hint} A comment starts with ';'.")
        if line.fields[0].upper() == "SPEAKER" and NUMBER.fullmatch(line.fields[5]) and line.fields[7] == "<NA>":
            raise line.error(f"the fields are one place too far right. Names cannot hold spaces, as in '{_EXAMPLE}'.")
        lines[line.fields[1]].append(line)
    recordings = {recording_id: _labels(found) for recording_id, found in lines.items()}
    for recording_id, labels in recordings.items():
        check_labels(len({turn.speaker for turn in labels.turns}), f"{path}: {recording_id}")
    return recordings or {normalize("NFC", path.stem): Labels()}


def _labels(lines: list[Line]) -> Labels:
    turns: list[Turn] = []
    spans: defaultdict[str, list[tuple[float, float]]] = defaultdict(list)
    for line in lines:
        kind = line.fields[0].upper()
        if kind == "SPEAKER":
            turns.append(Turn(*_span(line), speaker=line.fields[7], confidence=_confidence(line)))
        elif kind not in _IGNORED:
            spans[kind].append(_span(line, may_be_instant=True))
    times_s = [time_s for kind in _ANNOTATIONS for span in spans[kind] for time_s in span]
    return Labels(
        turns=tuple(turns),
        no_score=Spans(spans["NOSCORE"]),
        non_lexical=Spans(spans["NON-LEX"]),
        words=Spans(spans["LEXEME"]),
        annotated_s=(min(times_s), max(times_s)) if times_s else None,
    )


def _span(line: Line, *, may_be_instant: bool = False) -> tuple[float, float]:
    start_s = line.seconds(3, "start")
    if may_be_instant and line.fields[4].upper() in _NO_VALUE:
        return start_s, start_s
    duration_s = line.seconds(4, "duration")
    if duration_s < 0:
        raise line.error(f"the duration, {line.fields[4]}, is negative.")
    return start_s, round(start_s + duration_s, 9)  # so that 0.1 + 0.2 ends where 0.3 starts


def _confidence(line: Line) -> float | None:
    text = line.fields[8]
    if text.upper() in _NO_VALUE:
        return None
    if not NUMBER.fullmatch(text):
        raise line.error(
            f"after the speaker '{line.fields[7]}' comes '{text}', where a confidence or <NA> belongs. "
            f"Names cannot hold spaces, as in '{_EXAMPLE}'."
        )
    return float(text) if 0 <= float(text) <= 1 else None


def format_rttm(recording_id: str, turns: Iterable[Turn]) -> str:
    """The text of an RTTM file that any reader takes, to the millisecond and in order of time.

    Turns of one speaker that overlap are joined, and those that round to nothing are left out.
    """
    rows: list[tuple[int, int, str]] = []
    latest: dict[str, int] = {}  # each speaker's last row
    for start, end, speaker in sorted((max(0, _ms(turn.start_s)), _ms(turn.end_s), turn.speaker) for turn in turns):
        if speaker in latest and start < (row := rows[latest[speaker]])[1]:
            rows[latest[speaker]] = (row[0], max(row[1], end), speaker)
        elif end > start:
            latest[speaker] = len(rows)
            rows.append((start, end, speaker))
    recording_id, names = safe_id(recording_id), _distinct_fields(set(latest))
    return "".join(
        f"SPEAKER {recording_id} 1 {start / 1000:.3f} {(end - start) / 1000:.3f} <NA> <NA> {names[speaker]} <NA> <NA>\n"
        for start, end, speaker in rows
    )


def _ms(time_s: float) -> int:
    return round(time_s * 1000)


def _distinct_fields(speakers: set[str]) -> dict[str, str]:
    """A name without spaces for each speaker, such that 'Ann B' and 'Ann_B' stay two people."""
    names: dict[str, str] = {}
    taken = set(speakers)
    for speaker in sorted(speakers):
        name = one_field(normalize("NFC", speaker))
        while name != speaker and name in taken:
            name += "_"
        taken.add(name)
        names[speaker] = name
    return names
