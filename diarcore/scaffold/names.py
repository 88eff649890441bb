"""A plugin's name, which becomes that of a folder, a module, a class, a component and a recipe."""

import keyword
import re
from importlib.util import find_spec

import yaml

from diarcore.components import KINDS
from diarcore.errors import UsageError
from diarcore.registry import Registry
from diarcore.scaffold.kinds import Starter

LONGEST = 32


def vetted(given: str) -> str:
    """In lower case with underscores, and without a leading diar-. `MySelector` is `my_selector`."""
    if re.search(r"[/\\]|^[.~]", given):
        raise UsageError(f"'{given}' is a path. Give a name, such as my_selector, and the folder as --out.")
    name = re.sub(r"[\s_-]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", given)).lower().strip("_").removeprefix("diar_")
    if not re.fullmatch(r"[a-z][a-z0-9_]*", name) or len(name) > LONGEST:
        raise UsageError(
            f"'{given}' cannot name a Python package. A name is a letter from a to z, then letters, digits, - or _, "
            f"at most {LONGEST} in all, such as my_selector."
        )
    if keyword.iskeyword(name) or name in ("diar", "use", "none") or yaml.safe_load(name) != name:
        raise UsageError(f"'{name}' means something else in Python or in a recipe. Try my_{name}.")
    return name


def refuse_if_taken(name: str, starter: Starter, registry: Registry) -> None:
    """A plugin of a bundled one's name would take its place, and two components of one name stop every run."""
    taken = {
        "plugin": [label.split()[0] for label in registry.plugins],
        "module": [name] if find_spec(f"diar_{name}") else [],
        **{kind.kind: list(registry.components(kind)) for kind in KINDS if kind.hook == starter.hook},
    }
    if starter.setting or starter.kind == "recipe":
        taken["recipe"] = list(registry.recipes())
    if starter.kind == "command":
        commands = registry.commands(lambda command: command.__name__.strip("_"))
        taken["command"] = [re.split(" |__", command)[0].replace("-", "_") for command in commands]
    for what, names in taken.items():
        if name in names:
            shown = f"diar_{name}" if what == "module" else name
            raise UsageError(f"An installed {what} is already called '{shown}'. Try my_{name}.")
