"""Results that exist already: diar's own JSON, or any tool's RTTM."""

from collections.abc import Iterable
from pathlib import Path

from diarcore.errors import InputError
from diarcore.labels import read_rttm, safe_id
from diarcore.result import Result, Speaker
from diarcore.timeline import Turn


def from_turns(name: str, turns: Iterable[Turn], duration_s: float | None = None) -> Result:
    """A result that holds nothing but turns. Their speakers keep their names."""
    ordered = sorted(turns, key=lambda turn: (turn.start_s, turn.end_s, turn.speaker))
    talks: dict[str, list[float]] = {}
    for turn in ordered:
        talks.setdefault(turn.speaker, []).append(turn.duration_s)
    speakers = tuple(Speaker(speaker, round(sum(own), 3), len(own)) for speaker, own in talks.items())
    end_s = max((turn.end_s for turn in ordered), default=0.0)
    return Result(safe_id(name), name, max(duration_s or 0.0, end_s), speakers, tuple(ordered))


def read_results(path: Path) -> list[Result]:
    """From a result's JSON, an RTTM file, or a folder of RTTM files."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder.")
    if path.suffix.lower() == ".json" and not path.is_dir():
        return [Result.load(path)]
    return [from_turns(id, labels.turns) for id, labels in read_rttm(path).items()]
