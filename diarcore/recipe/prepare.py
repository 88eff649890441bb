"""Get what a recipe needs from outside, once, before its first recording."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from diarcore.components import Component, Options
from diarcore.errors import ModelError, RecipeError
from diarcore.recipe.load import load_recipe
from diarcore.recipe.schema import Recipe, components_in
from diarcore.registry import Registry


def prepare(recipe: Recipe, registry: Registry, tell: Callable[[str], None]) -> Recipe:
    """The recipe as it will really run, with each of its models fetched and pinned."""

    def prepared(value: Any) -> Any:
        if isinstance(value, Options):
            value = value.model_copy(update=prepared(dict(value)))
            return value.prepared(tell) if isinstance(value, Component) else value
        if type(value) is dict:
            return {key: prepared(item) for key, item in value.items()}
        return tuple(map(prepared, value)) if type(value) is tuple else value

    try:
        return prepared(recipe)
    except ModelError as error:
        raise ModelError(f"{error}\nThese recipes need no model: {', '.join(_self_contained(registry))}.") from error


def _self_contained(registry: Registry) -> list[str]:
    names = []
    for name, path in registry.recipes().items():
        with suppress(RecipeError):
            components = components_in(load_recipe(path, registry=registry))
            if all(type(component).prepared is Component.prepared for _, component in components):
                names.append(name)
    return sorted(names)
