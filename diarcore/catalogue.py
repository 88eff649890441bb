"""What components and recipes say of themselves: the one source of `diar list` and of docs/components.md."""

import ast
import inspect
import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

from diarcore.components import Component, Options
from diarcore.recipe.schema import to_data


@dataclass(frozen=True)
class Option:
    name: str  # dotted, if it is within a group of options
    default: str  # as a recipe would spell it, or "(required)"
    description: str


def plural(kind: type[Component]) -> str:
    """As in `diar list pair_selectors`."""
    return kind.hook.removeprefix("diar_")


def title(kind: type[Component]) -> str:
    return plural(kind).replace("_", " ").capitalize()


def options_of(owner: type[Options]) -> Iterator[Option]:
    for name, field in owner.model_fields.items():
        default = None if field.is_required() else field.get_default(call_default_factory=True)
        if isinstance(default, Options) and not isinstance(default, Component):
            for inner, value in default:
                yield Option(f"{name}.{inner}", _spelt(value), _described(type(default), inner))
        else:
            yield Option(name, "(required)" if field.is_required() else _spelt(default), _described(owner, name))


def recipe_summary(path: Path) -> str:
    """Its first line, if that is a comment."""
    first = path.read_text("utf-8-sig").partition("\n")[0]
    return first.removeprefix("#").strip() if first.startswith("#") else ""


def _described(owner: type[Options], name: str) -> str:
    """A subclass that only changes a default keeps the description."""
    for base in owner.__mro__:
        field = base.model_fields.get(name) if issubclass(base, Options) else None
        if field and (text := field.description or (docstrings(base) or {}).get(name)):
            return " ".join(text.split())
    return ""


@cache
def docstrings(owner: type[Options]) -> dict[str, str] | None:
    """The string under each of the class's own fields; None if its source is not in a file.

    pydantic can find them too, but does so as each class is made, which is a fifth of a run's start-up.
    """
    try:
        classes = _classes(inspect.getsourcefile(owner) or "")
    except (OSError, TypeError):
        return None
    bodies = [node.body for node in classes if node.name == owner.__name__]
    return {
        field.target.id: str(under.value.value)
        for body in bodies
        for field, under in pairwise(body)
        if isinstance(field, ast.AnnAssign) and isinstance(field.target, ast.Name)
        if isinstance(under, ast.Expr) and isinstance(under.value, ast.Constant)
    }


@cache
def _classes(file: str) -> list[ast.ClassDef]:
    return [node for node in ast.walk(ast.parse(Path(file).read_bytes())) if isinstance(node, ast.ClassDef)]


def _spelt(value: object) -> str:
    data = value.name if isinstance(value, Component) else to_data(value)
    if isinstance(data, list):
        return f"[{', '.join(map(_spelt, data))}]"
    return data if isinstance(data, str) and data else json.dumps(data, ensure_ascii=False)
