"""`diar cache`."""

from typing import Annotated

import typer

from diarcore.cli.console import out


def cache(clear: Annotated[bool, typer.Option("--clear", help="Delete what is in it.")] = False) -> None:
    """Show where the cache of features is and how large, or empty it.

    DIAR_CACHE names its folder, or is 'off'. DIAR_CACHE_GB bounds its size.
    """
    from rich.filesize import decimal

    from diarcore.cache import Cache

    disk = Cache().disk
    if disk is None:
        out.print("The cache is off. Set DIAR_CACHE to a folder to use one.")
        return
    files = disk.files()
    count, size = sum(file.path.suffix == ".diar-entry" for file in files), decimal(sum(file.size for file in files))
    entries = f"{count} {'entry' if count == 1 else 'entries'}"
    if clear:
        disk.clear()
        out.print(f"{disk.path}: deleted {entries}, {size}")
    else:
        out.print(f"{disk.path}: {entries}, {size} of at most {decimal(disk.max_bytes)}")
