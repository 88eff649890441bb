"""From a tree of text to typed options, following their annotations."""

import re
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin

from pydantic import ValidationError

from diarcore.components import Component, Options
from diarcore.errors import suggest
from diarcore.recipe.nodes import Node
from diarcore.registry import Registry
from diarcore.text import named_path

T = TypeVar("T", bound=Options)


def build_options(cls: type[T], node: Node, key: str, registry: Registry) -> T:
    """A key that is null or absent takes its default."""
    if not isinstance(node.value, dict | NoneType):
        raise node.error(key, f"expected settings, such as {next(iter(cls.model_fields))}: ...")
    given = node.settings()
    for name, entry in given.items():
        if name not in cls.model_fields:
            owner = f"{cls.name} has no" if issubclass(cls, Component) else "there is no"
            known = [*cls.model_fields, *([] if key else ["extends", "per_corpus"])]
            raise entry.error(_join(key, name), f"{owner} setting called '{name}'. {suggest(name, known)}")
    values = {}
    for name, field in cls.model_fields.items():
        entry = given.get(name, node.holding(None))
        if entry.value is None and _holds(field.annotation, Component) and not field.is_required():
            entry = _named_default(field.default, entry)
        if entry.value is not None:
            default = field.default.name if isinstance(field.default, Component) else field.default
            values[name] = _build(field.annotation, entry, _join(key, name), registry, default)
    try:
        return cls(**values)
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0]) if first["loc"] else ""
        problems = [e["msg"].removeprefix("Value error, ") for e in error.errors() if e["loc"][:1] == first["loc"][:1]]
        problem = "; or ".join(text[:1].lower() + text[1:] for text in problems)
        if first["type"] == "missing":
            problem = "this must be given"
        elif name in given:
            problem += f" (got {given[name].plain()!r})"
            if first["type"].endswith("_parsing") and re.fullmatch(r"[-+]?\d+,\d+", str(given[name].value)):
                problem += ". Write a number with no comma, as in 0.25 or 1000"
        raise given.get(name, node).error(_join(key, name), f"{problem}.") from None


def build_component(kind: type[Component], node: Node, key: str, registry: Registry, default: object) -> Any:
    offered = registry.components(kind)
    settings = node.settings()
    use = settings.pop("use", node.holding(default if isinstance(default, str) else None))
    if isinstance(node.value, list):
        raise node.error(key, f"expected one {kind.kind}, not a list.")
    if not isinstance(use.value, str):
        example = next((name for name in settings if name in offered), next(iter(offered), "NAME"))
        raise node.error(key, f"say which {kind.kind}, as in {{use: {example}, ...}}.")
    if use.value not in offered:
        where = _join(key, "use") if "use" in node.settings() and isinstance(node.value, dict) else key
        raise use.error(where, f"no {kind.kind} is called '{use.value}'. {suggest(use.value, offered)}")
    return build_options(offered[use.value], node.holding(settings), key, registry)


def _build(annotation: Any, node: Node, key: str, registry: Registry, default: object = None) -> Any:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType) and len(arguments) == 2 and NoneType in arguments:
        return _build(next(a for a in arguments if a is not NoneType), node, key, registry, default)
    if origin is tuple and _holds(annotation, Options):
        items = node.value if isinstance(node.value, list) else [node]
        if len(items) > 1 and _holds(arguments[0], Component) and get_origin(arguments[0]) is None:
            _refuse_misplaced(items, key, registry.components(arguments[0]))
        return tuple(_build(arguments[0], item, key, registry) for item in items)
    if origin is dict and _holds(annotation, Options):
        if not isinstance(node.value, dict):
            raise node.error(key, "expected names with their settings, such as {mfcc: {}}.")
        entries = {name: entry for name, entry in node.value.items() if entry.value is not None}
        return {name: _build(arguments[1], entry, _join(key, name), registry, name) for name, entry in entries.items()}
    if origin is None and _holds(annotation, Component):
        return build_component(annotation, node, key, registry, default)
    if origin is None and _holds(annotation, Options):
        return build_options(annotation, node, key, registry)
    if origin is Literal:
        return next((choice for choice in arguments if str(choice) == node.value), node.plain())
    if annotation is Path and isinstance(node.value, str):
        try:
            return named_path(node.folder, node.value).resolve()
        except (OSError, ValueError, RuntimeError) as error:  # RuntimeError: links in a circle
            raise node.error(key, f"this cannot be a path ({error}).") from error
    return node.plain()


def _refuse_misplaced(items: list[Node], key: str, offered: dict[str, type[Component]]) -> None:
    """A bare setting goes to the last of a chain. If it is an option of another item, say how to reach that."""
    *others, last = (offered.get(str(item.settings().get("use", item).value)) for item in items)
    for name, entry in items[-1].settings().items():
        for other in others:
            if last and other and name not in last.model_fields and name in other.model_fields:
                problem = f"{last.name} has no setting called '{name}'. Did you mean {key}.{other.name}.{name}?"
                raise entry.error(_join(key, name), problem)


def _holds(annotation: Any, base: type) -> bool:
    if get_origin(annotation) is None:
        return isinstance(annotation, type) and issubclass(annotation, base)
    return any(_holds(argument, base) for argument in get_args(annotation))


def _named_default(default: object, node: Node) -> Node:
    """A default that `by_name` gave, as if the recipe had said it."""
    if isinstance(default, tuple) and all(isinstance(name, str) for name in default):
        return node.holding([node.holding(name) for name in default])
    return node.holding(default) if isinstance(default, str) else node


def _join(key: str, name: str) -> str:
    return ".".join(filter(None, [key, name]))
