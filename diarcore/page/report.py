"""Pages for results that exist already."""

from collections.abc import Callable, Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from diarcore.audio.recording import Recording
from diarcore.corpus.read import with_labels
from diarcore.errors import InputError, UsageError
from diarcore.inputs import audio_files, from_path
from diarcore.labels import safe_id
from diarcore.labels.ids import some
from diarcore.labels.lines import contents
from diarcore.output import OutputFolder
from diarcore.registry import Registry
from diarcore.result import Result
from diarcore.scoring.measure import check_collar
from diarcore.stored import read_results, result_files, result_in
from diarcore.transcripts.matching import Matches, match_transcripts
from diarcore.transcripts.remarks import remarks

from .document import COLLARS_S, render
from .earlier import material_in
from .material import AudioFile, Material, audio_of

Where = str | PathLike[str]


class Found(NamedTuple):
    result: Result
    file: Path | None
    stem: str  # of its page
    page: Path | None  # the one that its run may have written


def write_report(
    results: Result | Where | Iterable[Result | Where],
    out: Where = "diar-out",
    *,
    audio: Where | None = None,
    reference: Where | None = None,
    uem: Where | None = None,
    collar_s: float | None = None,
    transcript: Where | None = None,
    embed: bool = False,
    run: Where | None = None,
    registry: Registry | None = None,
    tell: Callable[[str], None] = lambda note: None,
    failed: Callable[[InputError], None] | None = None,
) -> list[Path]:
    """Write a page for each result, as `diar report` does, and return their paths.

    `tell` hears the notes. With `failed`, a result whose audio or transcript cannot be used goes there, and the
    others are written.
    """
    if collar_s is not None:
        check_collar(collar_s)
    audio, reference, uem, transcript, run = (
        None if p is None else Path(p) for p in (audio, reference, uem, transcript, run)
    )
    if run and not run.is_dir():
        raise UsageError(f"--run {run}: expected the folder that a run wrote its results to, such as diar-out.")
    given = [results] if isinstance(results, Result | str | PathLike) else results
    named = _named(_gather(given, run), Path(out), embed=embed)
    found = named.values()
    registry = registry or Registry()
    recordings = [Recording(each.result.id, each.result.name, ()) for each in found]
    labelled = with_labels(recordings, reference, uem, registry)
    matches = match_transcripts((each.result.id for each in found), transcript) if transcript else Matches()
    for note in matches.notes:
        tell(note)
    inputs = [path for path in (audio, reference, uem, transcript, *(each.file for each in found)) if path]
    folder, written = OutputFolder(Path(out), inputs), []
    collars_s = COLLARS_S if collar_s is None else [collar_s]
    for name in named:
        folder.check(name)
    several = len({each.result.id for each in found}) > 1
    for (name, each), labels in zip(named.items(), labelled, strict=True):
        result = each.result
        for path, own in ((reference, labels.reference), (uem, labels.uem)):
            if path and own is None:
                tell(f"{result.id}: not in {path}.")
        earlier = (each.page and material_in(each.page, result)) or Material()
        try:
            said = matches.of(result.id) if transcript else earlier.transcript
            files = _audio_at(audio, result, several, registry, tell) if audio else earlier.audio
            material = Material(
                files or audio_of(result, labels),
                labels.reference if reference else earlier.reference,
                labels.uem if uem or reference else earlier.uem,
                said,
            )
            sound = _sound(result, material.audio, embed, tell)
        except InputError as error:
            if not failed:
                raise
            failed(error)
            continue
        for note in remarks(said, result) if transcript and said else ():
            tell(f"{result.id}: {note}")
        if material.reference is None and (uem or collar_s is not None):
            tell(f"{result.id}: there is no reference, so --uem and --collar change nothing.")
        folder.write({name: render(result, material, folder.path, collars_s, sound)})
        written.append(folder.path / name)
    return written


def _gather(results: Iterable[Result | Where], run: Path | None) -> list[Found]:
    found: list[Found] = []
    for given in results:
        if isinstance(given, Result):
            stem = safe_id(given.id)
            found.append(Found(given, None, stem, run and run / f"{stem}.html"))
        else:
            for file in result_files(Path(given)):
                inside = read_results(file, run=run)
                for result in inside:
                    id = safe_id(result.id)
                    stem = file.stem if len(inside) == 1 else id
                    found.append(Found(result, file, stem, (run or file.parent) / f"{id}.html"))
    return found


def _named(found: Iterable[Found], out: Path, *, embed: bool) -> dict[str, Found]:
    """By the name of the page, each once. A run's own page is replaced only by another of the same result."""
    named: dict[str, tuple[str, Found]] = {}
    for each in found:
        taken = result_in(out / f"{each.stem}.json") not in (None, each.result)
        name = each.stem + (".embedded" if embed else ".report" * taken) + ".html"
        _, first = named.setdefault(name.casefold(), (name, each))
        if (first.result, first.page) != (each.result, each.page):
            both = " and ".join(str(one.file or one.result.id) for one in (first, each))
            raise UsageError(f"{both} would both be written to {out / name}. Give each its own --out.")
    return dict(named.values())


def _audio_at(
    path: Path, result: Result, several: bool, registry: Registry, tell: Callable[[str], None]
) -> tuple[AudioFile, ...]:
    """`path` is the recording, or a folder that holds it under its id."""
    if path.is_dir():
        candidates = [*contents(path)[1], *audio_files(path)]
        named = [one for one in candidates if safe_id(one.name if one.is_dir() else one.stem) == result.id]
        own = {microphone.file for microphone in result.microphones}
        if named and not (len(own) > 1 and own <= {one.name for one in candidates}):
            path = named[0]
        elif several:
            raise InputError(f"{path}: no audio file or folder in it is called '{result.id}'.")
    elif several and safe_id(path.stem) != result.id:
        raise InputError(f"{path}: this is not the audio of '{result.id}'. For several results, --audio is a folder.")
    recording = from_path(path, registry)
    files = audio_of(result, recording)
    if not any(file.path for file in files):
        if len(recording.files) > 1:
            raise InputError(f"{path}: it has none of the files of '{result.id}': {some(f.name for f in files)}.")
        tell(f"{result.id}: {path} is not one of the run's files, so it is taken to start at the result's time zero.")
        return (AudioFile(recording.files[0].name, recording.files[0]),)
    if not result.microphones and len(files) > 1:
        tell(f"{result.id}: an RTTM file has no offsets, so the {len(files)} audio files are taken to start together.")
    if not any(file.play and file.path for file in files) or not path.is_dir():
        return tuple(file._replace(play=True) for file in files if file.path)
    return files


def _sound(result: Result, files: Sequence[AudioFile], embed: bool, tell: Callable[[str], None]) -> bytes:
    lost = [file.name for file in files if file.play and not file.present]
    if lost or not files:
        problem = f"{some(lost)} cannot be found, or changed since the run" if lost else "its audio is not known"
        if embed:
            raise InputError(f"{result.id}: {problem}. Name the recording with --audio PATH.")
        tell(f"{result.id}: {problem}. Give --audio PATH, or choose the file on the page.")
    if not embed:
        return b""
    from .sound import mixed

    tell(f"{result.id}: embedding the sound of {some(str(file.path) for file in files if file.play)}.")
    return mixed(files, result.duration_s)
