"""YAML as a tree in which every value knows where it was written.

Scalars stay text until an option's type reads them, so `1e-3` is a number and `no` is not false unless a
number or a flag is wanted there.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from diarcore.errors import RecipeError

MAX_VALUES = 10_000  # with aliases written out
MAX_DEPTH = 50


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


def parse(text: str | bytes, source: str, folder: Path, *, lines: bool = True) -> Node:
    count = 0

    def place(mark: Any) -> str:
        return f"{source}, line {mark.line + 1}" if lines and mark else source

    def convert(node: yaml.Node, where: str, depth: int) -> Node:
        nonlocal count
        count += 1
        here = Node(None, where, folder)
        if count > MAX_VALUES or depth > MAX_DEPTH:
            raise here.error("", f"a recipe holds at most {MAX_VALUES} values, nested at most {MAX_DEPTH} deep.")
        if not node.tag.startswith("tag:yaml.org,2002:") or "python/" in node.tag:
            raise here.error("", f"a recipe is plain data, with no tags such as {node.tag}.")
        if isinstance(node, yaml.SequenceNode):
            return here.holding([convert(item, place(item.start_mark), depth + 1) for item in node.value])
        if not isinstance(node, yaml.MappingNode):
            return here if node.tag.endswith(":null") else here.holding(node.value)
        entries: dict[str, Node] = {}
        for key, value in node.value:
            entry = convert(value, place(key.start_mark), depth + 1)
            if not isinstance(key, yaml.ScalarNode):
                raise entry.error("", "a key must be a plain name.")
            if key.value in entries:
                raise entry.error(key.value, f"given twice (also at {entries[key.value].where}). Keep one.")
            entries[key.value] = entry
        return here.holding(entries)

    try:
        root = yaml.compose(text, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        problem = "; ".join(filter(None, [error.context, error.problem]))
        hint = " Use spaces, not tabs." if r"'\t'" in problem else ""
        raise RecipeError(f"{place(error.problem_mark)}: not valid YAML: {problem}.{hint}") from error
    except yaml.YAMLError as error:
        raise RecipeError(f"{source}: not text in UTF-8 or UTF-16, so not a recipe.") from error
    except RecursionError as error:
        raise RecipeError(f"{source}: a recipe is nested at most {MAX_DEPTH} deep.") from error
    return Node(None, source, folder) if root is None else convert(root, place(root.start_mark), 0)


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
        if name in names or (name.isdecimal() and int(name) < len(items)):
            index = names.index(name) if name in names else int(name)
            items[index] = merge(items[index], node, f"{key}.{name}")
        else:
            items[-1] = merge(items[-1], change.holding({name: node}), key)
    return base.holding([item for item in items if item.value is not None])
