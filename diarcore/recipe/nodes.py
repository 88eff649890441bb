"""YAML as a tree in which every value knows where it was written.

Scalars stay text until an option's type reads them, so `1e-3` is a number and `no` is not false unless a
number or a flag is wanted there.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from diarcore.errors import RecipeError


@dataclass(frozen=True)
class Node:
    value: "dict[str, Node] | list[Node] | str | None"
    where: str  # "my.yaml, line 3"
    folder: Path  # what a relative path in it starts from

    def holding(self, value: "dict[str, Node] | list[Node] | str | None") -> "Node":
        return replace(self, value=value)

    def error(self, key: str, problem: str) -> RecipeError:
        return RecipeError(f"{self.where}: {key}: {problem}" if key else f"{self.where}: {problem}")

    def plain(self) -> Any:
        if isinstance(self.value, dict):
            return {key: node.plain() for key, node in self.value.items()}
        return [node.plain() for node in self.value] if isinstance(self.value, list) else self.value

    def settings(self) -> "dict[str, Node]":
        """A component's keys, of which a bare name is the short form."""
        return (
            {"use": self} if isinstance(self.value, str) else dict(self.value if isinstance(self.value, dict) else {})
        )


def merge(base: Node, change: Node, key: str = "") -> Node:
    """Lay `change` over `base`. Mappings merge; a list or null replaces; another component starts from its defaults."""
    if change.value is None or isinstance(change.value, list) or base.value is None:
        return change
    if isinstance(base.value, list):
        return _merge_into_list(base, base.value, change, key)
    if isinstance(base.value, str) and isinstance(change.value, str):
        return change
    old, new = base.settings(), change.settings()
    if "use" in new and _name(base, key.rpartition(".")[2]) != new["use"].value:
        return change
    for name, node in new.items():
        old[name] = merge(old[name], node, f"{key}.{name}".lstrip(".")) if name in old else node
    return change.holding(old)


def _name(component: Node, default: str = "") -> str:
    use = component.settings().get("use")
    return str(use.value) if use else default


def _merge_into_list(base: Node, items: list[Node], change: Node, key: str) -> Node:
    """Settings reach an item of a list under its name or index, and otherwise go to the last."""
    new = change.settings()
    if "use" in new or not items:
        return merge(items[0], change, key) if len(items) == 1 else change
    items, names = list(items), [_name(item) for item in items]
    for name, node in new.items():
        if name in names or (name.isdecimal() and len(name) < 10 and int(name) < len(items)):
            index = names.index(name) if name in names else int(name)
            items[index] = merge(items[index], node, f"{key}.{name}")
        else:
            items[-1] = merge(items[-1], change.holding({name: node}), key)
    return base.holding([item for item in items if item.value is not None])
