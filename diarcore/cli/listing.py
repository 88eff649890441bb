"""`diar list`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from diarcore.cli.console import out

if TYPE_CHECKING:
    from pathlib import Path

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
    from diarcore.cli import registry
    from diarcore.components import KINDS, CorpusReader
    from diarcore.errors import UsageError, suggest
    from diarcore.recipe import load_recipe

    kinds = {kind.hook.removeprefix("diar_"): registry().components(kind) for kind in KINDS}
    recipes = registry().recipes()
    readers = registry().components(CorpusReader)
    splits = {name: (corpus, ids) for corpus, reader in readers.items() for name, ids in reader.named_splits.items()}
    known = ["components", "recipes", "splits", "plugins", *kinds, *recipes, *splits]
    known += [name for of in kinds.values() for name in of]
    if what is not None:
        spelt = what.removesuffix(".yaml")
        what = spelt if spelt in known else spelt.replace("-", "_").replace(" ", "_")
        if what not in known:
            raise UsageError(f"Nothing is called '{spelt}'. {suggest(what, known)}")
    for title, components in kinds.items():
        shown = [c for name, c in components.items() if what in (None, "components", title, name)]
        if shown or what == title:
            out.print(title.replace("_", " ").capitalize(), style="bold underline")
            for component in shown:
                _print_component(component, registry().plugin_of(component))
            out.print()
    if what in (None, "recipes"):
        out.print("Recipes", style="bold underline")
        for name, path in recipes.items():
            out.print(f"  {name}: {_first_comment(path)}")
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
    from diarcore.recipe.schema import to_data

    out.print(f"  {component.name} [{plugin}]: {component.summary()}", style="cyan")
    for name, field in component.model_fields.items():
        default = to_data(field.get_default(call_default_factory=True)) if not field.is_required() else "(required)"
        shown = default.get("use", default) if isinstance(default, dict) else "null" if default is None else default
        out.print(f"      {name} = {shown}   {' '.join((field.description or '').split())}".rstrip())


def _first_comment(path: Path) -> str:
    first = path.read_text("utf-8-sig").partition("\n")[0]
    return first.removeprefix("#").strip() if first.startswith("#") else ""
