"""`diar enrol`."""

from pathlib import Path
from typing import Annotated

import typer

from diarcore.cli import options
from diarcore.defaults import DEFAULT_RECIPE

_CLIPS = "Audio files of this person speaking, or folders of them. With --speaker, a whole recording."


def enrol(
    name: Annotated[str, typer.Argument(metavar="NAME", help="What results will call them.")],
    clips: Annotated[list[Path], typer.Argument(metavar="CLIP...", help=_CLIPS, readable=False)],
    known: Annotated[Path, typer.Option(metavar="DIR", help="The folder of voices to add to.")] = Path("diar-known"),
    speaker: Annotated[
        str | None, typer.Option(metavar="LABEL", help="Their label in the recording, such as speaker2.")
    ] = None,
    rttm: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The recording's turns; by default the recipe finds them.")
    ] = None,
    recipe: options.RecipeName = DEFAULT_RECIPE,
    settings: options.Set = None,
    threads: options.Threads = None,
) -> None:
    """Remember a person's voice, so that --known gives them their name.

    Enrolling a name again adds to it.
    """
    import shlex

    import diarcore.known
    from diarcore.cli import console, registry
    from diarcore.cli.progress import Bar
    from diarcore.run import Listener

    bar = Bar()

    class Shown(Listener):
        def progress(self, step: str, share: float) -> None:
            bar.show(step, share)

    with bar.shown():
        done = diarcore.known.enrol(
            name,
            clips,
            known,
            speaker=speaker,
            rttm=rttm,
            recipe=recipe,
            settings=settings or (),
            registry=registry(),
            listener=Shown(),
            threads=threads,
        )
    for note in done.notes:
        console.err.print(note)
    clip_count = f"{done.n_clips} clip{'s' * (done.n_clips != 1)}"
    console.out.print(f"{done.name}: {done.speech_s:.0f} s of speech from {clip_count}", style="bold")
    console.out.print(f"Wrote {done.file}" if done.file else "Nothing was new.")
    console.err.print(f"To use it:  diar run INPUT --known {shlex.quote(str(known))}")
