"""Arguments that several commands share, for plugins' commands too."""

from pathlib import Path
from typing import Annotated

import typer

from diarcore.limits import MAX_JOBS, MAX_THREADS

DEFAULT_OUT = Path("diar-out")

_INPUT_HELP = "Recordings: each an audio file, or a folder of one meeting's microphones."
TRANSCRIPT_HELP = "Whisper, WhisperX or whisper.cpp JSON, SRT, VTT, CTM or SegLST: a file, or a folder matched by id."

Inputs = Annotated[list[Path], typer.Argument(metavar="INPUT...", help=_INPUT_HELP, readable=False)]
OptionalInputs = Annotated[list[Path] | None, typer.Argument(metavar="[INPUT]...", help=_INPUT_HELP, readable=False)]
Out = Annotated[Path, typer.Option("--out", metavar="DIR", help="Where the results go.")]
RecipeName = Annotated[str, typer.Option("--recipe", metavar="RECIPE", help="A YAML file, or a shipped recipe's name.")]
Set = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting, such as pairs.count=3.")
]
Speakers = Annotated[int | None, typer.Option(min=1, metavar="N", help="The number of speakers, if known.")]
MinSpeakers = Annotated[int | None, typer.Option(min=1, metavar="N", help="At least this many speakers.")]
MaxSpeakers = Annotated[int | None, typer.Option(min=1, metavar="N", help="At most this many speakers.")]
Timeline = Annotated[
    str | None, typer.Option(metavar="FILE", help="Give times on the clock of this one of the recording's files.")
]
Transcript = Annotated[
    Path | None, typer.Option("--transcript", metavar="PATH", help=f"Put speakers on a transcript. {TRANSCRIPT_HELP}")
]
Format = Annotated[
    list[str] | None,
    typer.Option("--format", metavar="NAME", help="Also write this format, such as textgrid. See: diar list writers"),
]
Known = Annotated[
    Path | None, typer.Option("--known", metavar="DIR", help="Name the people whose voices `diar enrol` put here.")
]
Corpus = Annotated[
    Path | None, typer.Option("--corpus", metavar="PATH", help="A corpus folder or manifest, in place of INPUT.")
]
Split = Annotated[
    str | None, typer.Option("--split", metavar="NAME", help="Part of the corpus: a split's name, or a file of ids.")
]
Reference = Annotated[
    Path | None, typer.Option("--reference", metavar="PATH", help="The true labels: an RTTM file or a folder of them.")
]
Uem = Annotated[Path | None, typer.Option("--uem", metavar="PATH", help="A UEM file or folder: the time to score.")]
Jobs = Annotated[
    int, typer.Option("--jobs", min=1, max=MAX_JOBS, metavar="N", help="Processes to use. Results do not change.")
]
Scheduler = Annotated[
    str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Work on the Dask cluster with this scheduler.")
]
Threads = Annotated[
    int | None,
    typer.Option(min=1, max=MAX_THREADS, metavar="N", help="Threads for each job; by default its share of the cores."),
]
Redo = Annotated[bool, typer.Option("--redo", help="Also redo what --out holds from an earlier run.")]
