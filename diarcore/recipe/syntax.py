"""YAML as people type it, to a tree of nodes of bounded size, and back from plain data."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from diarcore.errors import RecipeError
from diarcore.limits import CHARACTERS_PER_VALUE, MAX_DEPTH, MAX_VALUES
from diarcore.recipe.nodes import Node
from diarcore.text import unquoted

# Tabs, and the spaces of web pages and word processors. An indenting tab is left to be refused: its width is unknown.
_ODD_SPACE = re.compile(r"[\t\xa0\u2000-\u200a\u202f\u3000]")
_INDENT_OR_ODD_SPACE = re.compile(rf"(?m)(^[ \t]+(?![ \t]|#|$))|{_ODD_SPACE.pattern}")


def parse(
    text: str, source: str, folder: Path, *, lines: bool = True, what: str = "recipe", most_values: int = MAX_VALUES
) -> Node:
    """Nothing is constructed, so no tag can run code. `lines` says whether messages give line numbers."""
    reader = _Reader(text, source, folder, lines, what, most_values)
    try:
        root = reader.compose()
    except yaml.MarkedYAMLError as error:
        problem = "; ".join(filter(None, [error.context, error.problem]))
        hint = " Use spaces, not tabs." if r"'\t'" in problem else ""
        hint += " Put a Windows path in single quotes." * ("double-quoted" in problem and "escape" in problem)
        raise reader.at(error.problem_mark).error("", f"not valid YAML: {problem}.{hint}") from error
    except yaml.reader.ReaderError as error:
        number = text.count("\n", 0, error.position) + 1
        where = f"{source}, line {number}" if lines else source
        raise RecipeError(f"{where}: not valid YAML: remove the character {text[error.position]!a}.") from error
    except (ValueError, OverflowError) as error:
        raise RecipeError(f"{source}: not valid YAML: {error}.") from error
    return Node(None, source, folder) if root is None else reader.convert(root, reader.at(root.start_mark), 0)


@dataclass
class _Reader:
    text: str
    source: str
    folder: Path
    lines: bool
    what: str
    most_values: int
    count: int = 0

    def at(self, mark: Any) -> Node:
        return Node(None, f"{self.source}, line {mark.line + 1}" if self.lines and mark else self.source, self.folder)

    def check_size(self, here: Node, count: int, depth: int) -> None:
        if count > self.most_values or depth > MAX_DEPTH:
            limit = f"{self.most_values:,} values, nested at most {MAX_DEPTH} deep"
            raise here.error("", f"a {self.what} holds at most {limit}, with its aliases written out.")

    def compose(self) -> yaml.Node | None:
        """The size is checked on the way, as PyYAML takes seconds over a megabyte."""
        reader = self

        class Loader(yaml.SafeLoader):
            count = depth = 0

            def compose_node(self, parent: yaml.Node | None, index: Any) -> Any:
                self.count += index is not None  # it is None for a key
                reader.check_size(reader.at(self.get_mark()), self.count, self.depth)
                self.depth += 1
                node = super().compose_node(parent, index)
                self.depth -= 1
                return node

        plain = _INDENT_OR_ODD_SPACE.sub(lambda match: match[1] or " ", self.text)  # as long, so that marks fit both
        root: yaml.Node | None = yaml.compose(plain, Loader)
        return root

    def convert(self, node: yaml.Node, here: Node, depth: int) -> Node:
        self.count += 1
        self.check_size(here, self.count, depth)
        if not node.tag.startswith("tag:yaml.org,2002:") or "python/" in node.tag:
            raise here.error("", f"a {self.what} is plain data, with no tags such as {node.tag}.")
        if isinstance(node, yaml.SequenceNode):
            return here.holding([self.convert(item, self.at(item.start_mark), depth + 1) for item in node.value])
        if isinstance(node, yaml.MappingNode):
            return here.holding(self._entries(node, depth))
        return here if node.tag.endswith(":null") else here.holding(self._scalar(node))

    def _entries(self, node: yaml.MappingNode, depth: int) -> dict[str, Node]:
        entries: dict[str, Node] = {}
        inherited: dict[str, Node] = {}
        for key, value in node.value:
            entry = self.convert(value, self.at(key.start_mark), depth + 1)
            if not isinstance(key, yaml.ScalarNode) or not key.tag.startswith("tag:yaml.org,2002:"):
                raise entry.error("", "a key must be a plain name.")
            name, start = self._scalar(key), key.start_mark.index
            if key.tag.endswith(":merge"):
                for parent in entry.value if isinstance(entry.value, list) else [entry]:
                    if not isinstance(parent.value, dict):
                        raise entry.error(name, "expected the alias of some settings, as in <<: *common.")
                    inherited = parent.value | inherited
            elif entry.value is None and re.fullmatch(r"\d,\d", self.text[start - 2 : start + 1]):
                raise entry.error("", f"the comma before {name} starts a new key. Write a decimal point, as in 0.25.")
            elif name in entries:
                raise entry.error(name, f"given twice (also at {entries[name].where}). Keep one.")
            else:
                entries[name] = entry
        return inherited | entries

    def _scalar(self, node: yaml.Node) -> str:
        """An odd space within a value is kept: some files' names have one."""
        value: str = node.value
        written = self.text[node.start_mark.index : node.end_mark.index]
        self.count += len(written) // CHARACTERS_PER_VALUE
        if _ODD_SPACE.search(written):
            with suppress(yaml.YAMLError):
                alone = yaml.compose(written, yaml.SafeLoader)
                value = alone.value if isinstance(alone, yaml.ScalarNode) else value
        return value if getattr(node, "style", None) else unquoted(value)


def dump(data: object) -> str:
    """YAML that `parse` reads back as it is: text that it would take for a slip of typing is quoted."""

    def text(dumper: yaml.SafeDumper, value: str) -> yaml.Node:
        odd = _ODD_SPACE.search(value) or unquoted(value) != value or not value.isprintable()
        return dumper.represent_scalar("tag:yaml.org,2002:str", value, '"' if odd else None)

    class Dumper(yaml.SafeDumper): ...

    Dumper.add_representer(str, text)
    return yaml.dump(data, Dumper=Dumper, sort_keys=False, allow_unicode=True)
