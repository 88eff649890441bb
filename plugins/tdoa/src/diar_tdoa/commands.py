"""`diar beamform` and `diar delays`."""

from __future__ import annotations

from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from diarcore.cli import options
from diarcore.defaults import DELAYS_RECIPE

if TYPE_CHECKING:
    from diarcore.run import Run

Out = Annotated[Path, typer.Option("--out", metavar="PATH", help="A folder; or, for one recording, the file itself.")]


class Format(StrEnum):
    csv = "csv"
    npz = "npz"
    png = "png"


def beamform(
    inputs: options.OptionalInputs = None,
    out: Out = options.DEFAULT_OUT,
    recipe: options.RecipeName = DELAYS_RECIPE,
    settings: options.Set = None,
    corpus: options.Corpus = None,
    split: options.Split = None,
    threads: options.Threads = None,
) -> None:
    """Write each recording's enhanced signal, at 16 kHz, as <id>.wav."""
    from .export import write_wav

    _export(write_wav, ".wav", inputs or [], out, recipe, settings or [], corpus, split, threads)


def delays(
    inputs: options.OptionalInputs = None,
    out: Out = options.DEFAULT_OUT,
    format: Annotated[Format | None, typer.Option(help="By default csv, or as --out ends.")] = None,
    recipe: options.RecipeName = DELAYS_RECIPE,
    settings: options.Set = None,
    corpus: options.Corpus = None,
    split: options.Split = None,
    threads: options.Threads = None,
) -> None:
    """Write the selected pairs' raw and smoothed delays as <id>.delays.csv, or plot them."""
    from .export import write_csv, write_npz

    format = format or Format.__members__.get(out.suffix[1:].lower(), Format.csv)
    if format is Format.png:
        from .picture import write_png as write
    else:
        write = write_npz if format is Format.npz else write_csv
    _export(write, f".delays.{format}", inputs or [], out, recipe, settings or [], corpus, split, threads)


def _export(
    write: Callable[[Run, Path], None],
    suffix: str,
    inputs: list[Path],
    out: Path,
    recipe: str,
    settings: list[str],
    corpus: Path | None,
    split: str | None,
    threads: int | None,
) -> None:
    from diarcore.cli import console
    from diarcore.cli.batch import Batch, recipe_and_corpus
    from diarcore.errors import UsageError

    checked, given = recipe_and_corpus(recipe, settings, inputs, corpus=corpus, split=split)
    if not given:
        raise UsageError("Give one or more recordings, or --corpus.")
    to_file = out.suffix[1:].isalpha() and not out.is_dir()
    if to_file and not suffix.endswith(out.suffix.lower()):
        raise UsageError(f"{out}: give --out a folder, or a file whose name ends in .{suffix.rpartition('.')[2]}.")
    read = [*inputs, *(file.parent for file in given.files if not inputs)]
    if suffix == ".wav" and (out.parent if to_file else out).resolve() in {path.resolve() for path in read}:
        raise UsageError(f"{out}: in the input's folder, the result would pass for a microphone. Choose another --out.")
    if to_file and (count := len(given.recordings) + len(given.failures)) > 1:
        raise UsageError(f"{out} is one file, and there are {count} recordings. Give --out a folder.")
    batch = Batch(given.unscored(), out.parent if to_file else out)

    def name(id: str) -> str:
        return out.name if to_file else id + suffix

    def job(run: Run) -> Callable[[], None]:
        file = name(run.recording.id)
        with batch.out.create(file) as path:
            write(run, path)
        return lambda: console.out.print(f"Wrote {batch.out.path / file}")

    batch.each(checked, job, lambda recording: [name(recording.id)], threads)
    batch.close()
