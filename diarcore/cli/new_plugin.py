"""`diar new-plugin`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

_KINDS = (
    "pair-selector, feature-extractor, detector, distance-metric, segmenter, clusterer, refiner, aligner, filter, "
    "beamformer, corpus-reader, writer, recipe or command."
)


def new_plugin(
    name: Annotated[str, typer.Argument(metavar="NAME", help="What recipes will call it, such as my_selector.")],
    kind: Annotated[str, typer.Option("--kind", metavar="KIND", help=_KINDS)],
    out: Annotated[Path, typer.Option("--out", metavar="DIR", help="Where its folder, diar-NAME, is made.")] = Path(),
) -> None:
    """Start a plugin: a package to install, with a small working component and its tests."""
    from diarcore.cli import console, registry
    from diarcore.scaffold import starter_for, write_package

    package = write_package(name, starter_for(kind), out, registry())
    folder = shlex.quote(str(package.folder) if package.folder.is_absolute() else f"./{package.folder}")
    console.out.print(f"Wrote {package.folder}. Make it yours in {package.source}. Next:\n")
    for command in (f"pip install pytest -e {folder}", f"pytest {folder}", package.trial):
        console.out.print(f"  {command}")
