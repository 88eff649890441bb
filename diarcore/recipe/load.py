"""Find a recipe, follow `extends`, lay settings over it, and check it whole."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from numbers import Integral
from os import PathLike
from pathlib import Path

from diarcore import limits
from diarcore.components import FeatureExtractor
from diarcore.errors import InputError, RecipeError, UsageError, suggest
from diarcore.labels.lines import contents
from diarcore.recipe.build import build_component, build_options
from diarcore.recipe.corpus_keys import long_form, without_overrides
from diarcore.recipe.nodes import Node, merge
from diarcore.recipe.schema import Recipe, components_in, to_data
from diarcore.recipe.syntax import dump, parse
from diarcore.registry import Registry
from diarcore.text import named_path, read_text
from diarcore.timeline import Frames

SUFFIXES = ".yaml", ".yml"

Settings = Mapping[str, object] | Iterable[str]  # {"pairs.count": 3} or ["pairs.count=3"]


def load_recipe(
    recipe: str | PathLike[str] | Recipe, settings: Settings = (), *, registry: Registry | None = None, corpus: str = ""
) -> Recipe:
    """`recipe` is a YAML file, a shipped recipe's name with or without .yaml, or a recipe to change.

    The file's `per_corpus` entry for `corpus` is laid over it, and `settings` over that. What is returned has no
    `per_corpus` left, so for another corpus, load the file again.
    """
    registry = registry or Registry()
    if isinstance(recipe, Recipe):
        if not settings:
            return recipe
        tree = parse(recipe.to_yaml(), "the recipe", Path(), lines=False)
    else:
        tree = _read(find_recipe(str(recipe), registry), registry, ())
    changes = []
    for change in _changes(settings):
        if "per_corpus" in change.settings():
            tree = tree.holding(merge(tree, change).value)
        else:
            changes.append(change)
    tree, overrides = without_overrides(tree, registry)
    built = _build(tree, [overrides.pop(corpus), *changes] if corpus in overrides else changes, registry)
    for name, override in overrides.items():
        _check_unused(name, tree, override, changes, registry)
    return built


def _check_unused(name: str, tree: Node, override: Node, changes: list[Node], registry: Registry) -> None:
    """It must hold as written, or else with the settings: they may suit another corpus, or complete the recipe."""
    try:
        _build(tree, [override], registry)
    except RecipeError as error:
        try:
            _build(tree, [override, *changes], registry)
        except RecipeError:
            raise RecipeError(f"{error} (With per_corpus.{name} laid over the recipe.)") from None


def _build(tree: Node, changes: Iterable[Node], registry: Registry) -> Recipe:
    for change in changes:
        tree = tree.holding(merge(tree, change).value)
    built = _with_features(build_options(Recipe, tree, "", registry), tree, registry)
    _check(built, tree, registry)
    return built


def with_speakers(recipe: Recipe, exactly: int | None, at_least: int | None, at_most: int | None) -> Recipe:
    """The recipe with the caller's bounds on the number of speakers in place of its own."""
    if exactly is not None and (at_least is not None or at_most is not None):
        raise UsageError("Give either the number of speakers or bounds on it, not both.")
    bounds = {"min_speakers": at_least, "max_speakers": at_most}
    given = {key: n for key, bound in bounds.items() if (n := bound if exactly is None else exactly) is not None}
    if not all(isinstance(n, Integral) and n >= 1 for n in given.values()):
        raise UsageError("A number of speakers is a whole number, at least 1.")
    limits.check_speakers(given.get("min_speakers", 1))
    recipe = recipe.model_copy(update={key: int(n) for key, n in given.items()})
    if recipe.max_speakers and (recipe.min_speakers or 1) > recipe.max_speakers:
        raise UsageError(f"There cannot be at least {recipe.min_speakers} speakers and at most {recipe.max_speakers}.")
    return recipe


def find_recipe(name: str, registry: Registry, named_in: Node | None = None, skip: Path | None = None) -> Path:
    """A file if there is one, or else a shipped recipe."""
    path = named_path(named_in.folder if named_in else Path(), name)
    shipped, stem = registry.recipes(), name.removesuffix(".yaml")
    if os.path.isfile(path) and not (stem in shipped and path.resolve() == skip):  # noqa: PTH113  # never raises
        return path
    if stem in shipped:
        return shipped[stem]
    beside = []
    with suppress(InputError, ValueError):
        files = contents(path.parent)[0]
        beside = [str(Path(name).with_name(file.name)) for file in files if file.suffix.lower() in SUFFIXES]
    problem = f"no recipe or file is called '{name}'. {suggest(name, [*shipped, *beside])}"
    raise named_in.error("extends", problem) if named_in else RecipeError(problem[0].upper() + problem[1:])


def _read(path: Path, registry: Registry, children: tuple[Path, ...]) -> Node:
    try:
        text = read_text(path, limits.MAX_RECIPE_MB)
    except InputError as error:
        raise RecipeError(f"{error} If it is not a recipe: the recipe comes first, then the recordings.") from error
    tree = parse(text, str(path), path.parent)
    if not isinstance(tree.value, dict):
        raise tree.error("", "a recipe is keys with their values, such as `extends: rt09_xcorrpairs`.")
    tree = long_form(tree)
    own = tree.settings()
    if (extends := own.pop("extends", None)) is None:
        return tree
    if not isinstance(extends.value, str):
        raise extends.error("extends", "expected one recipe's name or file.")
    chain = (*children, path.resolve())
    parent = find_recipe(extends.value, registry, extends, skip=chain[-1])
    if parent.resolve() in chain:
        raise extends.error("extends", f"this goes in a circle: {' > '.join(p.name for p in (*chain, parent))}.")
    if len(chain) > limits.MAX_EXTENDS:
        raise extends.error("extends", f"a chain has at most {limits.MAX_EXTENDS} links. Join some of these files.")
    return merge(_read(parent, registry, chain), tree.holding(own))


def _changes(settings: Settings) -> Iterable[Node]:
    if isinstance(settings, Mapping):
        changes = [(key, dump(to_data(value)), "settings") for key, value in settings.items()]
    else:
        changes = []
        for setting in [settings] if isinstance(settings, str) else settings:
            key, equals, text = setting.partition("=")
            if not (key.strip() and equals and text.strip()):
                raise RecipeError(f"--set {setting}: expected KEY=VALUE, such as pairs.count=3.")
            changes.append((key.strip(), text, f"--set {setting}"))
    for key, text, source in changes:
        node = parse(text, source, Path(), lines=False)
        if key == "extends":
            raise node.error(key, "only a file can extend a recipe. Run the other recipe instead.")
        if key.count(".") >= limits.MAX_DEPTH:
            raise node.error("", f"a key has at most {limits.MAX_DEPTH} parts.")
        for name in reversed(key.split(".")):
            node = node.holding({name: node})
        yield long_form(node)


def _node_at(tree: Node, key: str) -> Node:
    """The nearest node to a dotted key."""
    for name in key.split("."):
        tree = tree.settings().get(name, tree)
    return tree


def _with_features(recipe: Recipe, tree: Node, registry: Registry) -> Recipe:
    """Add, at its defaults, every feature that a stream or a component needs."""
    features, checked = dict(recipe.features), set()

    def require(name: str, key: str, askers: tuple[str, ...]) -> None:
        node = _node_at(tree, key)
        if name in askers:
            raise node.error(key, f"these features need each other: {' > '.join((*askers, name))}.")
        if name not in features:
            features[name] = build_component(FeatureExtractor, node.holding(name), key, registry, None)
        if name not in checked:
            for _, component in components_in(features[name]):
                for needed in component.needs():
                    require(needed, key, (*askers, name))
            checked.add(name)

    for name in recipe.streams:
        require(name, f"streams.{name}", ())
    for key, component in components_in(recipe):
        for name in component.needs():
            require(name, key, ())
    return recipe.model_copy(update={"features": dict(sorted(features.items()))})


def _check(recipe: Recipe, tree: Node, registry: Registry) -> None:
    """What no single option can know."""

    def refuse(key: str, problem: str) -> RecipeError:
        return _node_at(tree, key).error(key, problem)

    for key, component in components_in(recipe):
        try:
            component.check(recipe)
        except ValueError as error:
            raise refuse(key, f"{error}.") from error
    for name, feature in recipe.features.items():
        usual = registry.components(FeatureExtractor).get(name, feature).gives
        if not issubclass(feature.gives, usual):
            raise refuse(f"features.{name}", f"{feature.name} gives {feature.gives.__name__}, not {usual.__name__}.")
    if not any("speech" in detector.labels for detector in recipe.detect):
        raise refuse("detect", "none of these detects speech. Add one that does, such as hybrid_vad.")
    if recipe.cluster.uses_streams and not recipe.streams:
        raise refuse("streams", f"{recipe.cluster.name} needs at least one, such as {{mfcc: {{gaussians: 5}}}}.")
    for name in recipe.streams:
        if recipe.features[name].gives is not Frames:
            raise refuse(f"streams.{name}", "this feature is not a vector per frame, so it cannot be a stream.")
    if recipe.streams and abs((total := sum(recipe.stream_weights().values())) - 1) > 1e-6:
        raise refuse("streams", f"the weights sum to {total:g}, not 1. A stream with no weight takes what is left.")
    if recipe.max_speakers and (recipe.min_speakers or 1) > recipe.max_speakers:
        raise refuse("min_speakers", f"{recipe.min_speakers} is more than max_speakers, {recipe.max_speakers}.")
    if (recipe.min_speakers or 1) > limits.MAX_SPEAKERS:
        raise refuse("min_speakers", f"at most {limits.MAX_SPEAKERS:,} speakers can be asked for.")
    if recipe.score.collar_s > limits.MAX_COLLAR_S:
        raise refuse("score.collar_s", f"a collar is at most {limits.MAX_COLLAR_S} seconds. NIST's is 0.25.")
    suffixes = [writer.suffix for writer in recipe.write]
    if len(set(suffixes)) < len(suffixes):
        raise refuse("write", "two of these write the same file.")
