"""`diar list`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from diarcore.cli.console import out

if TYPE_CHECKING:
    from diarcore.components import Component


def list_(
    what: Annotated[
        str | None,
        typer.Argument(
            metavar="[WHAT]",
            help="'components', 'recipes', 'splits', 'plugins', a kind such as 'detectors', or the name of one.",
        ),
    ] = None,
) -> None:
    """Show the components with their options, the recipes, the corpora's splits and the plugins."""
    from diarcore.catalogue import plural, recipe_summary, title
    from diarcore.cli import registry
    from diarcore.components import KINDS, CorpusReader
    from diarcore.errors import UsageError, suggest
    from diarcore.recipe import load_recipe

    kinds = {kind: registry().components(kind) for kind in KINDS}
    recipes = registry().recipes()
    readers = registry().components(CorpusReader)
    splits = {name: (corpus, ids) for corpus, reader in readers.items() for name, ids in reader.named_splits.items()}
    known = ["components", "recipes", "splits", "plugins", *map(plural, kinds), *recipes, *splits]
    known += [name for of in kinds.values() for name in of]
    if what is not None:
        spelt = what.removesuffix(".yaml")
        what = spelt if spelt in known else spelt.replace("-", "_").replace(" ", "_")
        if what not in known:
            raise UsageError(f"Nothing is called '{spelt}'. {suggest(what, known)}")
    for kind, components in kinds.items():
        shown = [c for name, c in components.items() if what in (None, "components", plural(kind), name)]
        if shown or what == plural(kind):
            out.print(title(kind), style="bold underline")
            for component in shown:
                _print_component(component, registry().plugin_of(component))
            out.print()
    if what in (None, "recipes"):
        out.print("Recipes", style="bold underline")
        for name, path in recipes.items():
            out.print(f"  {name}: {recipe_summary(path)}")
        out.print()
    if what in (None, "splits"):
        out.print("Splits", style="bold underline")
        for name, (corpus, ids) in splits.items():
            out.print(f"  {name}: {len(ids)} meetings of {corpus}")
        out.print()
    if what is not None and what in splits:
        out.print("\n".join(splits[what][1]))
    if what in (None, "plugins"):
        out.print("Plugins", style="bold underline")
        out.print(f"  {', '.join(registry().plugins)}")
    if what is not None and what in recipes:
        out.print(load_recipe(recipes[what], registry=registry()).to_yaml(), end="")


def _print_component(component: type[Component], plugin: str) -> None:
    from diarcore.catalogue import options_of

    out.print(f"  {component.name} [{plugin}]: {component.summary()}", style="cyan")
    for option in options_of(component):
        out.print(f"      {option.name} = {option.default}   {option.description}".rstrip())
