"""The results at a path that was given to `diar report`, each joined with what its run stored."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from diarcore.errors import InputError
from diarcore.labels import safe_id
from diarcore.labels.lines import contents
from diarcore.result import Result
from diarcore.stored import read_results


class Found(NamedTuple):
    result: Result
    file: Path | None
    stem: str  # of its page
    page: Path | None  # the one that its run may have written


def find(path: Path, run: Path | None) -> list[Found]:
    """`run` is the folder of the run that the results come from, if they have left it."""
    found = []
    for file in _files(path) if path.is_dir() else [path]:
        results, folder = read_results(file), run or file.parent
        for result in results:
            id = safe_id(result.id)
            if file.suffix.lower() != ".json" and (own := stored(folder / f"{id}.json")) and own.id == id:
                same = own.to_rttm() == result.to_rttm()
                result = own if same else replace(own, speakers=result.speakers, turns=result.turns)
            found.append(Found(result, file, file.stem if len(results) == 1 else id, folder / f"{id}.html"))
    return found


def _files(folder: Path) -> list[Path]:
    """Its RTTM files, less other views such as `<id>.exclusive.rttm`; and the results that have only a JSON file."""
    files = contents(folder)[0]
    stems = {file.stem for file in files if file.suffix.lower() == ".rttm"}
    rttms = [file for file in files if file.suffix.lower() == ".rttm" and file.stem.rpartition(".")[0] not in stems]
    jsons = [file for file in files if file.suffix.lower() == ".json" and file.stem not in stems and stored(file)]
    if not (rttms or jsons):
        raise InputError(f"{folder}: this folder has no .rttm file and no result. Folders inside it are not searched.")
    return sorted(rttms + jsons)


def stored(path: Path) -> Result | None:
    with suppress(InputError):
        return Result.load(path)
    return None
