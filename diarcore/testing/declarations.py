"""What a component says of itself, and its way into a recipe and back."""

import re
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from diarcore import components as kinds
from diarcore.catalogue import docstrings, options_of
from diarcore.components import Component, Options
from diarcore.errors import DiarError
from diarcore.recipe import Recipe, load_recipe
from diarcore.recipe.schema import components_in, to_data
from diarcore.registry import Registry
from diarcore.testing.values import ContractError, require

# The recipe round the component. It needs no model, and passes the microphones on as they are.
BASE = "rt09_baseline"
PLAIN: dict[str, object] = {"align": [], "filter": []}

KEYS = {
    kinds.Aligner.kind: "align",
    kinds.Filter.kind: "filter",
    kinds.PairSelector.kind: "pairs",
    kinds.Beamformer.kind: "beamform",
    kinds.FeatureExtractor.kind: "features.{name}",
    kinds.Detector.kind: "detect",
    kinds.Clusterer.kind: "cluster",
    kinds.Distance.kind: "cluster.distance",
    kinds.Segmenter.kind: "cluster.segmenter",
    kinds.Refiner.kind: "refine",
    kinds.Writer.kind: "write",
}


def check_documented(component: Component) -> None:
    name = getattr(component, "name", None)
    require(
        isinstance(name, str) and re.fullmatch(r"\w[\w-]*", name),
        f"it must have a `name` of letters, digits and underscores, for recipes to call it by, not {name!r}.",
    )
    require(component.summary(), "it must have a docstring, which `diar list` shows.")
    for option in options_of(type(component)):
        require(option.name != "use", "no option may be called `use`: in a recipe, that names the component.")
        described = option.description or docstrings(type(component)) is None  # as in a notebook
        require(described, f"the option {option.name} must have a docstring under it, for `diar list`.")


def in_recipe(component: Component, settings: Mapping[str, object], registry: Registry) -> tuple[Component, Recipe]:
    """The component as a recipe builds it from its options, and that recipe."""
    if component.kind not in KEYS:
        return component, load_recipe(BASE, PLAIN, registry=registry)
    key, data = KEYS[component.kind].format(name=component.name), to_data(component)
    if isinstance(component, kinds.Detector) and "speech" not in component.labels:
        data = ["hybrid_vad", data]
    try:
        recipe = load_recipe(BASE, {**PLAIN, key: data, **settings}, registry=registry)
    except DiarError as error:
        raise ContractError(f"a recipe must be able to name it with its options. {error}") from error
    built = built_in(recipe, component)
    for name, given in component:
        require(
            _same(given, getattr(built, name)),
            f"its options must survive the saved recipe, and {name} = {given!r} came back as {getattr(built, name)!r}.",
        )
    check_saved(recipe, registry)
    return built, recipe


def built_in(recipe: Recipe, component: Component) -> Component:
    """The recipe's component in this one's place."""
    key = KEYS[component.kind].format(name=component.name)
    return [found for place, found in components_in(recipe) if place == key][-1]


def check_saved(recipe: Recipe, registry: Registry) -> None:
    with TemporaryDirectory() as folder:
        (saved := Path(folder, "recipe.yaml")).write_text(recipe.to_yaml(), "utf-8")
        again = load_recipe(saved, registry=registry)
    require(again.to_yaml() == recipe.to_yaml(), "its options must survive the saved recipe, which changes when read.")


def _same(given: object, built: object) -> bool:
    """A recipe makes a path absolute, and a component of what `by_name` gave."""
    if isinstance(built, Component) and isinstance(given, str):
        return built.name == given
    if isinstance(given, Options) and isinstance(built, Options):
        return all(_same(value, getattr(built, name)) for name, value in given)
    if isinstance(given, tuple) and isinstance(built, tuple):
        return len(given) == len(built) and all(map(_same, given, built))
    return to_data(given.expanduser().resolve() if isinstance(given, Path) else given) == to_data(built)
