"""A stand-in for the recipe or the recording, which tells what a component reads of it."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from diarcore.audio.recording import Recording

T = TypeVar("T")


def watched(value: T, facts: dict[str, str], tell: Callable[..., None]) -> T:
    """`facts` gives each field's fact. Reading a field tells that one; anything else, such as a method, tells all."""
    kind = _WatchedRecording if isinstance(value, Recording) else _Watched
    return kind(value, facts, tell)  # type: ignore[return-value]


class _Watched:
    def __init__(self, value: object, facts: dict[str, str], tell: Callable[..., None]) -> None:
        self._state = value, facts, tell

    def __getattribute__(self, name: str) -> Any:
        return getattr(_used(self, name), name)

    def __eq__(self, other: object) -> bool:
        return _used(self) == other

    def __hash__(self) -> int:
        return hash(_used(self))

    def __iter__(self) -> Iterator[Any]:
        return iter(_used(self))

    def __repr__(self) -> str:
        return repr(_used(self))


class _WatchedRecording(_Watched):
    __dataclass_fields__ = Recording.__dataclass_fields__  # `dataclasses.replace` looks for this on the type


def _used(stand_in: _Watched, name: str = "") -> Any:
    value, facts, tell = object.__getattribute__(stand_in, "_state")
    if name != "__class__":  # which is how isinstance sees through the stand-in
        tell(*([facts[name]] if name in facts else facts.values()))
    return value
