"""Arguments that several commands share, for plugins' commands too."""

from pathlib import Path
from typing import Annotated

import typer

DEFAULT_OUT = Path("diar-out")

_INPUT_HELP = "Recordings: each an audio file, or a folder of one meeting's microphones."

Inputs = Annotated[list[Path], typer.Argument(metavar="INPUT...", help=_INPUT_HELP, readable=False)]
OptionalInputs = Annotated[list[Path] | None, typer.Argument(metavar="[INPUT]...", help=_INPUT_HELP, readable=False)]
Out = Annotated[Path, typer.Option("--out", metavar="DIR", help="Where the results go.")]
RecipeName = Annotated[str, typer.Option("--recipe", metavar="RECIPE", help="A YAML file, or a shipped recipe's name.")]
Set = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting, such as pairs.count=3.")
]
Threads = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Threads to use; by default one a core. Results do not change.")
]
