"""Results that exist already: diar's own JSON, or any tool's RTTM."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path

from diarcore.errors import InputError
from diarcore.labels import read_rttm, safe_id
from diarcore.labels.ids import one_field
from diarcore.labels.lines import contents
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


def read_results(path: str | PathLike[str], *, run: str | PathLike[str] | None = None) -> list[Result]:
    """From a result's JSON, an RTTM file, or a folder of them.

    What RTTM cannot hold comes from the run's JSON, if that lies in the folder `run`, or else beside the RTTM.
    """
    path = Path(path)
    files = result_files(path)
    whole = [Result.load(file) for file in files if file.suffix.lower() == ".json"]
    recordings = read_rttm(path) if len(whole) < len(files) else {}
    folder = Path(run or files[0].parent)
    results = [_with_its_run(from_turns(id, labels.turns), folder) for id, labels in recordings.items()]
    ids = {result.id for result in results}
    return results + [result for result in whole if result.id not in ids]


def result_files(path: Path) -> list[Path]:
    """The file itself; or a folder's RTTM files, and its results that have only a JSON file."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder.")
    if not path.is_dir():
        if path.suffix.lower() == ".html":
            raise InputError(f"{path}: this is a page. Give the RTTM or JSON beside it, or the RTTM that it saves.")
        return [path]
    files = contents(path)[0]
    rttms = [file for file in files if file.suffix.lower() == ".rttm"]
    stems = {file.stem for file in rttms}
    jsons = [file for file in files if file.suffix.lower() == ".json" and file.stem not in stems and result_in(file)]
    if not (rttms or jsons):
        raise InputError(f"{path}: this folder has no .rttm file and no result. Folders inside it are not searched.")
    return rttms + jsons


def result_in(file: Path) -> Result | None:
    """None if the file is missing, or holds something else."""
    with suppress(InputError):
        return Result.load(file)
    return None


def _with_its_run(result: Result, folder: Path) -> Result:
    """The RTTM's turns count. If they were corrected, the rest of the run still holds, as do the spaces in names."""
    own = result_in(folder / f"{result.id}.json")
    if own is None or own.id != result.id:
        return result
    if own.to_rttm() == result.to_rttm():
        return own
    known = [speaker.name for speaker in own.speakers]
    spelt = {one_field(name): name for name in known} | {name: name for name in known}
    corrected = from_turns(own.name, (replace(t, speaker=spelt.get(t.speaker, t.speaker)) for t in result.turns))
    return replace(own, speakers=corrected.speakers, turns=corrected.turns)
