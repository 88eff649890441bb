"""Finds the installed plugins and what they offer. One plugin's fault never stops another."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pluggy

from diarcore import hookspecs
from diarcore.errors import PluginError

if TYPE_CHECKING:
    from diarcore.components import Component


class PluginWarning(UserWarning):
    """A plugin could not be loaded, or one of its hooks failed."""


def _warn(message: str) -> None:
    warnings.warn(message, PluginWarning, stacklevel=2)


def _installed() -> dict[str, Callable[[], object]]:
    def label(point: EntryPoint) -> str:
        return f"{point.name} ({point.dist.name})" if point.dist else point.name

    public = entry_points(group="diar.plugins")
    bundled = [point for point in entry_points(group="diar.bundled") if point.name not in public.names]
    loaders: dict[str, Callable[[], object]] = {"core": partial(import_module, "diarcore.builtin")}
    return loaders | {point.name: point.load for point in bundled} | {label(point): point.load for point in public}


class Registry:
    """The installed plugins, and any modules or objects given as `extra`. Faults are told to `report`."""

    def __init__(self, extra: Mapping[str, object] | None = None, report: Callable[[str], None] = _warn) -> None:
        self._manager = pluggy.PluginManager("diar")
        self._manager.add_hookspecs(hookspecs)
        self._report = report
        self._offers: dict[str, dict[str, tuple[str, Any]]] = {}
        loaders = _installed() | {name: partial(lambda given: given, given) for name, given in (extra or {}).items()}
        for name, load in sorted(loaders.items()):
            try:
                self._register(name, load())
            except (Exception, SystemExit) as error:
                if self._manager.has_plugin(name):
                    self._manager.unregister(name=name)
                self._fault(f"The plugin {name} did not load", error)

    def _register(self, name: str, plugin: object) -> None:
        needed = getattr(plugin, "DIAR_API", hookspecs.API_VERSION)
        if needed != hookspecs.API_VERSION:
            raise PluginError(f"it needs hook API {needed}, and this release has {hookspecs.API_VERSION}")
        self._manager.register(plugin, name)
        self._manager.check_pending()

    def _fault(self, what: str, error: BaseException) -> None:
        cause = str(error) if isinstance(error, PluginError) else f"{type(error).__name__}: {error}"
        self._report(f"{what}: {cause}")

    @property
    def plugins(self) -> list[str]:
        return [name for name, _ in self._manager.list_name_plugin()]

    def _gather(self, hook: str, what: str, name_of: Callable[[Any], str]) -> dict[str, Any]:
        """Each plugin's hook is called on its own, so that its failure can be told from the others' results."""
        if hook not in self._offers:
            offers: dict[str, tuple[str, Any]] = {}
            for implementation in getattr(self._manager.hook, hook).get_hookimpls():
                plugin = implementation.plugin_name
                try:
                    named = [(name_of(item), item) for item in implementation.function() or ()]
                except (Exception, SystemExit) as error:
                    self._fault(f"The {what}s of the plugin {plugin} did not load", error)
                    continue
                for name, item in named:
                    if name in offers:
                        first, second = _describe(*offers[name]), _describe(plugin, item)
                        raise PluginError(
                            f"Two {what}s are called '{name}': {first} and {second}. Rename or remove one."
                        )
                    offers[name] = plugin, item
            self._offers[hook] = dict(sorted(offers.items()))
        return {name: item for name, (_, item) in self._offers[hook].items()}

    def components(self, kind: Any) -> dict[str, type[Any]]:
        """Those of one kind, such as `PairSelector`, by name."""

        def name_of(offered: Any) -> str:
            if not (isinstance(offered, type) and getattr(offered, "hook", None) == kind.hook):
                raise PluginError(f"{offered!r} is not a {kind.kind} class")
            unset = [name for name in sorted(kind.__class_vars__) if not hasattr(offered, name)]
            if missing := [*getattr(offered, "__abstractmethods__", ()), *unset]:
                raise PluginError(f"{offered.__name__} does not define {' or '.join(missing)}")
            return offered.name  # type: ignore[attr-defined]

        return self._gather(kind.hook, kind.kind, name_of)

    def plugin_of(self, component: type[Component]) -> str:
        return self._offers[component.hook][component.name][0]

    def recipes(self) -> dict[str, Path]:
        return self._gather("diar_recipes", "recipe", lambda path: path.stem)

    def commands(self, name_of: Callable[[Callable[..., None]], str]) -> dict[str, Callable[..., None]]:
        """`name_of` also vets a function: a plugin loses its commands if it raises."""
        return self._gather("diar_commands", "command", name_of)


def _describe(plugin: str, item: Any) -> str:
    where = item if isinstance(item, Path) else f"{item.__module__}.{item.__qualname__}"
    return f"{where} of the plugin {plugin}"
