"""The checks that a plugin's tests call. Each returns nothing, or raises `ContractError`."""

import inspect
from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import Path
from types import ModuleType

import typer

from diarcore import components as kinds
from diarcore import hookspecs
from diarcore.cache import Cache
from diarcore.catalogue import recipe_summary
from diarcore.components import KINDS, Component
from diarcore.pipeline import finish
from diarcore.recipe import load_recipe
from diarcore.recipe.prepare import prepare
from diarcore.recipe.schema import components_in
from diarcore.registry import Registry
from diarcore.run import Run
from diarcore.testing import audio_kinds, file_kinds, speaker_kinds
from diarcore.testing.declarations import KEYS, built_in, check_documented, check_saved, in_recipe
from diarcore.testing.offering import offered_by, registry_with
from diarcore.testing.trial import FOUR, Trial, scenes
from diarcore.testing.values import about, require

_CONTRACTS: dict[str, Callable[[Trial], None]] = {
    kinds.CorpusReader.kind: file_kinds.corpus_reader,
    kinds.Aligner.kind: audio_kinds.aligner,
    kinds.Filter.kind: audio_kinds.filter_,
    kinds.PairSelector.kind: audio_kinds.pair_selector,
    kinds.Beamformer.kind: audio_kinds.beamformer,
    kinds.FeatureExtractor.kind: audio_kinds.feature_extractor,
    kinds.Detector.kind: speaker_kinds.detector,
    kinds.Clusterer.kind: speaker_kinds.clusterer,
    kinds.Distance.kind: speaker_kinds.distance,
    kinds.Segmenter.kind: speaker_kinds.segmenter,
    kinds.Refiner.kind: speaker_kinds.refiner,
    kinds.Writer.kind: file_kinds.writer,
}


def check_component(
    component: Component,
    *,
    settings: Mapping[str, object] | None = None,
    registry: Registry | None = None,
    example: str | PathLike[str] | None = None,
) -> None:
    """Hold a component, with its options, to the contract of its kind. It need not be installed.

    `settings` changes the recipe round it. `registry` is needed if it asks for features that are not installed.
    `example` is a folder that a corpus reader must recognise.
    """
    require(isinstance(component, KINDS), f"check_component takes a component, such as Mine(), not {component!r}.")
    with about(f"The {component.kind} {type(component).__name__}"):
        check_documented(component)
        registry = registry or registry_with(*(type(part) for _, part in components_in(component)))
        built, recipe = in_recipe(component, settings or {}, registry)
        if component.kind in KEYS:
            recipe = prepare(recipe, registry, lambda note: None)
            built = built_in(recipe, component)
        _CONTRACTS[component.kind](Trial(built, recipe, Path(example) if example else None))


def check_recipe(path: Path, *, registry: Registry | None = None) -> None:
    """It is described, it loads, it survives being saved, and it runs on a short meeting."""
    with about(f"The recipe {path.name}"):
        require(path.suffix == ".yaml" and path.is_file(), f"it must be a .yaml file that exists: {path}.")
        require(recipe_summary(path), "its first line must be a comment that describes it, which `diar list` shows.")
        registry = registry or Registry()
        recipe = prepare(load_recipe(path, registry=registry), registry, lambda note: None)
        check_saved(recipe, registry)
        finish(Run(scenes()[FOUR].recording, recipe, cache=Cache(None)))


def check_command(command: Callable[..., None]) -> None:
    """It is described, and typer can make a command of it."""
    with about(f"The command {command.__name__}"):
        require(inspect.getdoc(command), "it must have a docstring, which is its help.")
        app = typer.Typer(add_completion=False)
        app.command()(command)
        typer.main.get_command(app)


def check_plugin(
    plugin: ModuleType,
    *,
    options: Mapping[str, Mapping[str, object]] | None = None,
    settings: Mapping[str, object] | None = None,
) -> None:
    """Check a plugin's module and all that its hooks offer. `options` gives those of any component, by its name."""
    with about(f"The plugin {plugin.__name__}"):
        version = hookspecs.API_VERSION
        require(getattr(plugin, "DIAR_API", None) == version, f"it must state its hook version: DIAR_API = {version}.")
        hooks = [name for name in dir(plugin) if name.startswith("diar_") and callable(getattr(plugin, name))]
        require(hooks, "it must have a hook, such as diar_pair_selectors.")
        for hook in hooks:
            require(hasattr(hookspecs, hook), f"{hook} is not a hook. They are listed in diarcore.hookspecs.")
            require(hasattr(getattr(plugin, hook), "diar_impl"), f"{hook} must be marked with @diarcore.hookimpl.")
        components = []
        for kind in KINDS:
            for offered in offered_by(plugin, kind.hook):
                is_of_kind = isinstance(offered, type) and issubclass(offered, kind)
                require(is_of_kind, f"{kind.hook} must return subclasses of {kind.__name__}, not {offered!r}.")
                components.append(offered(**(options or {}).get(offered.name, {})))
        registry = registry_with(plugin)
    for component in components:
        check_component(component, settings=settings, registry=registry)
    for path in offered_by(plugin, "diar_recipes"):
        check_recipe(path, registry=registry)
    for command in offered_by(plugin, "diar_commands"):
        check_command(command)
