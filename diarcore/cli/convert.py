"""`diar convert`."""

from pathlib import Path
from typing import Annotated

import typer

from diarcore.cli import options

_RESULTS = "Each a result's JSON, any tool's RTTM file, or a folder of them."
_FORMAT = "A format to write, such as textgrid; may be repeated. See: diar list writers"
_AUDIO = "The recording of a single result, for the formats that link to it."


def convert(
    paths: Annotated[list[Path], typer.Argument(metavar="RESULT...", help=_RESULTS, readable=False)],
    formats: Annotated[list[str], typer.Option("--format", metavar="NAME", help=_FORMAT)],
    out: options.Out = options.DEFAULT_OUT,
    audio: Annotated[Path | None, typer.Option(metavar="PATH", help=_AUDIO)] = None,
) -> None:
    """Write results that exist, or were corrected, in other formats."""
    from diarcore.cli import console, registry, report
    from diarcore.components import Writer
    from diarcore.errors import DiarError, InputError, UsageError
    from diarcore.inputs import from_path
    from diarcore.labels import safe_id
    from diarcore.output import OutputFolder
    from diarcore.recipe.extras import writers_named
    from diarcore.result import Result
    from diarcore.stored import read_results, result_files

    writers = [registry().components(Writer)[name]() for name in writers_named(formats, registry())]
    if not writers:
        raise UsageError("--format needs a name, such as textgrid.")
    if any(writer.name == "html" for writer in writers):  # it would replace the run's page with one that has no audio
        raise UsageError("--format html: to make a page, use diar report RESULT.")
    found: dict[str, tuple[Result, Path]] = {}  # by id, in one case: the ids name files
    read: list[Path] = []
    failed = False
    for path in dict.fromkeys(paths):
        try:
            results = read_results(path)
        except InputError as error:
            report(error)
            failed = True
            continue
        read += result_files(path)
        for result in results:
            if (first := found.setdefault(safe_id(result.id).casefold(), (result, path)))[0] is not result:
                raise UsageError(
                    f"'{first[0].id}' in {first[1]} and '{result.id}' in {path} would be written to the same files. "
                    "Convert each with an --out of its own."
                )
    if audio and len(found) > 1:
        raise UsageError(f"--audio is for one result, and there are {len(found)}.")
    recording = from_path(audio, registry()) if audio else None
    folder = OutputFolder(out, [*read, *(recording.files if recording else ())])
    for result, _ in found.values():
        try:
            files = {
                safe_id(result.id) + writer.suffix: writer.render(result, recording, out)
                if recording
                else writer(result)
                for writer in writers
            }
            folder.write(files)
            console.out.print(f"Wrote {', '.join(str(out / name) for name in files)}")
        except DiarError as error:
            report(error)
            failed = True
    if failed:
        raise typer.Exit(1)
