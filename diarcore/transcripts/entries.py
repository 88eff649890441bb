"""Take values out of JSON, with errors that say where a wrong one is."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from diarcore.errors import InputError
from diarcore.labels.lines import NUMBER
from diarcore.limits import MAX_TIME_S


class Entry(NamedTuple):
    """A JSON object, or a Python object with the same attributes, that knows where it is."""

    fields: Mapping[str, Any]
    where: str

    def error(self, key: str, wanted: str) -> InputError:
        found = f"{self.fields[key]!r:.40}" if key in self.fields else "nothing"
        return InputError(f"{self.where}{key}: expected {wanted}, found {found}.")

    def entries(self, key: str) -> list["Entry"]:
        items = self.fields.get(key)
        if isinstance(items, str | Mapping) or not isinstance(items, Iterable | None):
            raise self.error(key, "a list")
        return [entry_of(item, f"{self.where}{key}[{n}].") for n, item in enumerate(items or ())]

    def inner(self, key: str) -> "Entry":
        return entry_of(self.fields.get(key) or {}, f"{self.where}{key}.")

    def text(self, key: str) -> str:
        if not isinstance(value := self.fields.get(key), str):
            raise self.error(key, "text")
        return value

    def name(self, key: str) -> str | None:
        value = self.fields.get(key)
        return str(value) if isinstance(value, str | int) and value != "" else None

    def number(self, key: str) -> float | None:
        value = self.fields.get(key)
        if value is None:
            return None
        try:
            if isinstance(value, bool) or (isinstance(value, str) and not NUMBER.fullmatch(value.strip())):
                raise ValueError
            if abs(number := float(value)) > MAX_TIME_S:
                raise ValueError
        except (TypeError, ValueError, OverflowError):
            raise self.error(key, "a number such as 12.5") from None
        return None if math.isnan(number) else number

    def time(self, key: str, default: float | None = None) -> float:
        if (value := self.number(key)) is None and (value := default) is None:
            raise self.error(key, "a time such as 12.5")
        return value


def entry_of(item: object, where: str) -> Entry:
    fields = item if isinstance(item, dict | Mapping) else getattr(item, "__dict__", None)
    if fields is None:
        raise InputError(f"{where.rstrip('.: ')}: expected an object, found {item!r:.40}.")
    return Entry(fields, where)
