"""`diar report`."""

from pathlib import Path
from typing import Annotated

import typer

from diarcore.cli import options


def report(
    results: Annotated[
        list[Path],
        typer.Argument(
            metavar="RESULT...", help="A result's JSON, any tool's RTTM, or a folder of them.", readable=False
        ),
    ],
    audio: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="The recording, or a folder of recordings by id. Default: the run's own."),
    ] = None,
    reference: options.Reference = None,
    uem: options.Uem = None,
    collar: Annotated[
        float | None,
        typer.Option(metavar="S", help="Unscored seconds around each reference boundary. Default: both 0 and 0.25."),
    ] = None,
    transcript: options.Transcript = None,
    embed: Annotated[
        bool, typer.Option("--embed", help="Make a copy to send, with the sound inside: <id>.embedded.html.")
    ] = False,
    run: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The folder of the run that RESULT corrects, if RESULT lies elsewhere."),
    ] = None,
    out: options.Out = options.DEFAULT_OUT,
) -> None:
    """Make a page on which to see a result, listen to it and correct its speakers."""
    from diarcore import cli
    from diarcore.cli import console
    from diarcore.errors import InputError
    from diarcore.page.report import write_report

    failures: list[InputError] = []
    pages = write_report(
        results,
        out,
        audio=audio,
        reference=reference,
        uem=uem,
        collar_s=collar,
        transcript=transcript,
        embed=embed,
        run=run,
        registry=cli.registry(),
        tell=console.err.print,
        failed=failures.append,
    )
    for page in pages:
        console.out.print(f"Wrote {page}" + f" ({page.stat().st_size / 1e6:.1f} MB)" * embed)
    for error in failures:
        cli.report(error)
    if failures:
        raise typer.Exit(1)
