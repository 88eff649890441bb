"""Scores as plain tables that fit 80 columns, and look the same on a terminal and in a pipe."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from textwrap import fill

from rich.cells import cell_len

from diarcore.scoring import Score
from diarcore.scoring.conventions import conventions

from .console import out

_WIDTH = 80

_Columns = Sequence[tuple[str, Callable[[Score], float | None]]]

_TABLES: dict[str, _Columns] = {
    "Errors, in % of scored speaker time (JER: mean % per speaker)": (
        ("DER", lambda score: score.der),
        ("Band", lambda score: score.der_band),
        ("Missed", lambda score: score.missed),
        ("False alarm", lambda score: score.false_alarm),
        ("Confusion", lambda score: score.confusion),
        ("Band", lambda score: score.confusion_band),
        ("JER", lambda score: score.jer),
    ),
    "Clusters in %, and numbers of speakers": (
        ("Precision", lambda score: score.precision),
        ("Recall", lambda score: score.recall),
        ("Merit", lambda score: score.merit),
        ("Ref", lambda score: score.reference_speakers),
        ("Hyp", lambda score: score.hypothesis_speakers),
        ("Found", lambda score: score.found_speakers),
        ("Missed", lambda score: score.missed_speakers),
        ("Spurious", lambda score: score.spurious_speakers),
    ),
    "Region and speech in seconds, overlap counted once": (
        ("From", lambda score: score.extent_s[0] if score.extent_s else None),
        ("To", lambda score: score.extent_s[1] if score.extent_s else None),
        ("Scored", lambda score: score.scored_s),
        ("Speech", lambda score: score.speech_s),
        ("Missed", lambda score: score.missed_speech_s),
        ("False", lambda score: score.false_speech_s),
    ),
}


def print_scores(scores: Mapping[str, Score], *, collar_s: float, skip_overlap: bool) -> None:
    """Print each recording's figures, the pooled ones if there are several, and the conventions."""
    pooled = sum(scores.values(), Score())
    rows = [*scores.items()] if len(scores) == 1 else [*scores.items(), ("(pooled)", pooled)]
    for title, columns in _TABLES.items():
        out.print(title, style="bold")
        out.print("\n".join(_table(rows, columns)), end="\n\n")
    out.print("Conventions", style="bold")
    facts = conventions(pooled, collar_s=collar_s, skip_overlap=skip_overlap)
    if pooled.outside_s >= 0.005:
        facts["region"] += f"; {pooled.outside_s:.2f} s of hypothesis speech lies outside it and is not counted"
    for topic, fact in facts.items():
        out.print(fill(fact, _WIDTH, initial_indent=f"{topic:9}", subsequent_indent=" " * 9))


def _table(rows: Sequence[tuple[str, Score]], columns: _Columns) -> Iterator[str]:
    """Figures are never cut: a name that leaves them no room gets a line of its own."""
    names = ["Recording", *(name.encode(out.encoding, "backslashreplace").decode(out.encoding) for name, _ in rows)]
    cells = [[heading for heading, _ in columns], *([_cell(get(score)) for _, get in columns] for _, score in rows)]
    widths = [2 + max(map(len, column)) for column in zip(*cells, strict=True)]
    name_width = max((width for width in map(cell_len, names) if width + sum(widths) <= _WIDTH), default=0)
    names[0] = names[0] if cell_len(names[0]) <= name_width else ""
    for name, row in zip(names, cells, strict=True):
        figures = "".join(cell.rjust(width) for cell, width in zip(row, widths, strict=True))
        padding = name_width - cell_len(name)
        yield name + (" " * padding if padding >= 0 else "\n" + " " * name_width) + figures


def _cell(value: float | None) -> str:
    if value is None:
        return "undefined"
    return str(value) if isinstance(value, int) else f"{value:.2f}"
