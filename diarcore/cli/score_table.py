"""Scores as plain tables that fit 80 columns, and look the same on a terminal and in a pipe."""

from collections.abc import Callable, Mapping, Sequence
from textwrap import fill

from diarcore.scoring import Score
from diarcore.scoring.conventions import conventions
from diarcore.tables import Table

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
        body = [[_printable(name), *(_cell(get(score)) for _, get in columns)] for name, score in rows]
        out.print(Table(title, [["Recording", *(heading for heading, _ in columns)], *body]).text(_WIDTH), end="\n\n")
    out.print("Conventions", style="bold")
    facts = conventions(pooled, collar_s=collar_s, skip_overlap=skip_overlap)
    if pooled.outside_s >= 0.005:
        facts["region"] += f"; {pooled.outside_s:.2f} s of hypothesis speech lies outside it and is not counted"
    for topic, fact in facts.items():
        out.print(fill(fact, _WIDTH, initial_indent=f"{topic:9}", subsequent_indent=" " * 9))


def _printable(name: str) -> str:
    return name.encode(out.encoding, "backslashreplace").decode(out.encoding)


def _cell(value: float | None) -> str:
    if value is None:
        return "undefined"
    return str(value) if isinstance(value, int) else f"{value:.2f}"
