"""How a broken contract is told, and how values of any type are compared."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, is_dataclass

import numpy as np
import xxhash

from diarcore.audio.signal import Signal
from diarcore.testing.sounds import whole
from diarcore.timeline import Spans


class ContractError(AssertionError):
    """Says what was checked, on which input, and what the contract is."""


def require(holds: object, contract: str) -> None:
    if not holds:
        raise ContractError(contract)


def require_type(value: object, *types: type) -> None:
    names = " or ".join(kind.__name__ for kind in types)
    require(isinstance(value, types), f"it must return {names}, not {type(value).__name__}.")


@contextmanager
def about(subject: str) -> Iterator[None]:
    """Whatever goes wrong in the block is a broken contract of `subject`."""
    try:
        yield
    except ContractError as error:
        error.args = (f"{subject}: {error}",)
        raise
    except Exception as error:
        raise ContractError(f"{subject}: it must not fail, and raised {type(error).__name__}: {error}") from error


def leaves(value: object) -> Iterator[object]:
    """The arrays, numbers and text in a value. Objects that are neither data classes nor containers are left out."""
    if isinstance(value, Signal):
        yield whole(value)
    elif isinstance(value, Spans):
        yield value.edges_s
    elif is_dataclass(value) and not isinstance(value, type):
        yield from leaves([getattr(value, field.name) for field in fields(value)])
    elif isinstance(value, Mapping):
        yield from leaves(list(value.items()))
    elif isinstance(value, tuple | list):
        for item in value:
            yield from leaves(item)
    elif isinstance(value, np.ndarray | np.generic | int | float | str | bytes | None):
        yield value


def fingerprint(value: object) -> list[object]:
    """Equal for equal data, and untouched by what later happens to the value."""
    return [
        (leaf.shape, xxhash.xxh3_64_digest(leaf.tobytes())) if isinstance(leaf, np.ndarray) else repr(leaf)
        for leaf in leaves(value)
    ]


def is_finite(value: object, *, or_nan: bool = False) -> bool:
    numbers = (np.asarray(leaf) for leaf in leaves(value) if isinstance(leaf, np.ndarray | np.generic | float))
    return all((np.isfinite(array) | (or_nan & np.isnan(array))).all() for array in numbers if array.dtype.kind in "fc")
