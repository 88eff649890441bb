"""`diar recipe`, and `diar run`, which is that with the recipe chosen."""

import inspect
import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from diarcore.cli import options
from diarcore.defaults import DEFAULT_RECIPE


def recipe(
    name: Annotated[
        str, typer.Argument(metavar="RECIPE", help="A YAML file, or a shipped recipe's name with or without .yaml.")
    ],
    inputs: options.OptionalInputs = None,
    out: options.Out = options.DEFAULT_OUT,
    settings: options.Set = None,
    speakers: Annotated[int | None, typer.Option(min=1, metavar="N", help="The number of speakers, if known.")] = None,
    min_speakers: Annotated[int | None, typer.Option(min=1, metavar="N", help="At least this many speakers.")] = None,
    max_speakers: Annotated[int | None, typer.Option(min=1, metavar="N", help="At most this many speakers.")] = None,
    reference: Annotated[
        Path | None, typer.Option(metavar="PATH", help="An RTTM file or a folder of them, to score against.")
    ] = None,
    uem: Annotated[Path | None, typer.Option(metavar="PATH", help="A UEM file or folder: the time to score.")] = None,
    timeline: Annotated[
        str | None, typer.Option(metavar="FILE", help="Give times on the clock of this one of the recording's files.")
    ] = None,
    threads: options.Threads = None,
) -> None:
    """Diarize recordings with a recipe; with no input, the sample meeting."""
    from diarcore.builtin.timeline import with_timeline
    from diarcore.cli import registry
    from diarcore.cli.console import err
    from diarcore.cli.diarize import diarize_all
    from diarcore.errors import UsageError
    from diarcore.recipe.load import find_recipe, load_recipe, with_speakers
    from diarcore.sample import SAMPLE

    checked = load_recipe(name, settings or (), registry=registry())
    checked = with_timeline(with_speakers(checked, speakers, min_speakers, max_speakers), timeline)
    if not inputs:
        err.print("No input was given, so this runs on the sample meeting.")
        reference, uem = reference or SAMPLE.with_suffix(".rttm"), uem or SAMPLE.with_suffix(".uem")
    if uem and not reference:
        raise UsageError("--uem says which time to score, so it needs --reference.")
    diarize_all(checked, find_recipe(name, registry()), inputs or [SAMPLE], out, reference, uem, threads)
    if not inputs:
        command = "diar run" if name == DEFAULT_RECIPE else f"diar recipe {shlex.quote(name)}"
        err.print(
            "\nThat was the sample meeting: three synthetic voices in a simulated room, far easier than a real one.\n"
            f"For your own audio file, or folder of microphones:  {command} PATH"
        )


def run(**arguments: Any) -> None:
    """Diarize recordings with the default recipe; with no input, the sample meeting.

    The same as: diar recipe auto
    """
    recipe(DEFAULT_RECIPE, **arguments)


# typer reads a command's options from its signature.
run.__signature__ = inspect.Signature(list(inspect.signature(recipe).parameters.values())[1:])  # type: ignore[attr-defined]
