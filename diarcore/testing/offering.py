"""A registry with something more in it, whether or not that is installed."""

from collections.abc import Callable, Iterable
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

from diarcore.components import KINDS, Component
from diarcore.hookspecs import hookimpl
from diarcore.registry import Registry


def offered_by(plugin: object, hook: str) -> list[Any]:
    return list(getattr(plugin, hook, list)() or ())


def registry_with(*more: ModuleType | type[Component]) -> Registry:
    """The installed plugins, and the components and recipes of these plugin modules, or these component classes."""
    installed = Registry()
    known: dict[str, list[Any]] = {kind.hook: list(installed.components(kind).values()) for kind in KINDS}
    known["diar_recipes"] = list(installed.recipes().values())
    hooks = {}
    for hook, old in known.items():
        items: list[type[Component] | Path] = [c for c in more if isinstance(c, type) and c.hook == hook]
        items += [item for plugin in more if not isinstance(plugin, type) for item in offered_by(plugin, hook)]
        if new := [item for item in dict.fromkeys(items) if item not in old]:
            hooks[hook] = _hook(new)
    return Registry({"under test": SimpleNamespace(**hooks)}) if hooks else installed


def _hook(items: Iterable[object]) -> Callable[[], object]:
    return hookimpl(lambda: items)
