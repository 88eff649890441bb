"""Names that survive a trip through a label file and a file system."""

import unicodedata
from collections.abc import Iterable

# A dot makes md-eval lose the UEM, `;` and `#` start comments, and the rest cannot be in a file name on Windows.
_UNSAFE_IN_ID = '.;#/\\:*?"<>|'


def one_field(name: str, unsafe: str = "") -> str:
    """`name` with `_` for each space, invisible character and character of `unsafe`. Never empty."""
    return "".join(char if char.isprintable() and char not in f" {unsafe}" else "_" for char in name) or "_"


def safe_id(name: str) -> str:
    """`name` as a recording id that is also a file's stem. Two names may give the same id."""
    return one_field(unicodedata.normalize("NFC", name), _UNSAFE_IN_ID)


def some(names: Iterable[str], most: int = 5) -> str:
    """The first few for a message, each once."""
    distinct = list(dict.fromkeys(names))
    more = f" and {len(distinct) - most} more" if len(distinct) > most else ""
    return ", ".join(distinct[:most]) + more or "none"
