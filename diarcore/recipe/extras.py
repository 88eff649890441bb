"""Options of a command that add components to its recipe, so that the saved recipe keeps them."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from diarcore.components import Writer
from diarcore.errors import UsageError, suggest
from diarcore.recipe.load import load_recipe
from diarcore.recipe.schema import Recipe, to_data
from diarcore.registry import Registry

KNOWN_VOICES = "known_voices"
SPARE_VOICES = "builtin_voices"  # the voice model that needs no download

_OTHER_NAMES = {"eaf": "elan", "praat": "textgrid", "supervisions": "lhotse"}


def writers_named(formats: Iterable[str], registry: Registry) -> list[str]:
    """The writers that `--format` names, each once. A value may hold several, with commas between."""
    offered = registry.components(Writer)
    names = [name.strip() for value in formats for name in value.split(",") if name.strip()]
    names = [name if name in offered else name.lower().removeprefix(".") for name in names]
    names = [name if name in offered else _OTHER_NAMES.get(name, name) for name in names]
    for name in names:
        if name not in offered:
            raise UsageError(f"--format: no writer is called '{name}'. {suggest(name, offered)}")
    return list(dict.fromkeys(names))


def with_formats(recipe: Recipe, formats: Iterable[str], registry: Registry) -> Recipe:
    """The recipe with these writers after its own."""
    own = {writer.name for writer in recipe.write}
    if not (more := [name for name in writers_named(formats, registry) if name not in own]):
        return recipe
    return load_recipe(recipe, {"write": [*to_data(recipe.write), *more]}, registry=registry)


def with_known(recipe: Recipe, folder: str | PathLike[str] | None, registry: Registry) -> Recipe:
    """The recipe, ending with a look for the voices in this folder in place of any that it names."""
    if folder is None:
        return recipe
    from diarcore.known.store import someone_in  # that package builds on this module

    someone_in(Path(folder))
    others = [to_data(refiner) for refiner in recipe.refine if refiner.name != KNOWN_VOICES]
    known = {"use": KNOWN_VOICES, "folder": str(Path(folder).absolute())}
    return load_recipe(with_voices(recipe, registry), {"refine": [*others, known]}, registry=registry)


def with_voices(recipe: Recipe, registry: Registry) -> Recipe:
    """The recipe with the spare voice model; and, if it has no other, with the one that `auto` would have."""
    wanted = {"voices": {"use": "voices", "fallback": SPARE_VOICES}, SPARE_VOICES: {"use": SPARE_VOICES}}
    settings = {f"features.{name}": feature for name, feature in wanted.items() if name not in recipe.features}
    return load_recipe(recipe, settings, registry=registry)
