"""Fails unless this plugin, and no other, is in use from its own distribution, and its bundled copy is not loaded."""

import sys

from diarcore import Registry
from diarcore.components import KINDS

[name] = sys.argv[1:]
registry, label = Registry(report=sys.exit), f"{name} (diar-{name})"
offered = [component for kind in KINDS for component in registry.components(kind).values()]
homes = {component.__module__.split(".")[0] for component in offered if registry.plugin_of(component) == label}

assert [plugin for plugin in registry.plugins if "(" in plugin] == [label], registry.plugins
assert homes == {f"diar_{name}"}, homes
assert f"diarcore._bundled.diar_{name}" not in sys.modules
