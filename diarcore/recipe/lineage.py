"""The files that a recipe is read from, so that no output replaces one."""

from pathlib import Path

from diarcore.recipe.load import find_recipe
from diarcore.recipe.syntax import parse
from diarcore.registry import Registry
from diarcore.text import read_text


def recipe_files(name: str, registry: Registry) -> list[Path]:
    """Its own, and those that it extends. It must have loaded."""
    files = [find_recipe(name, registry)]
    while extends := parse(read_text(files[-1]), str(files[-1]), files[-1].parent).settings().get("extends"):
        files.append(find_recipe(str(extends.value), registry, extends, skip=files[-1].resolve()))
    return files
