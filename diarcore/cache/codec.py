"""An entry as a file: an .npz of arrays, one of which is JSON that says how they fit together. Nothing is pickled."""

import json
from dataclasses import fields
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from diarcore.audio.recording import Microphone
from diarcore.cache.digests import array_digest, digest
from diarcore.cache.trace import Entry, Trace
from diarcore.local import LocalSpeakers
from diarcore.pairs import Pairs, Peaks
from diarcore.timeline import Frames, Region, Spans, Turn

RECORDS: dict[str, Any] = {c.__name__: c for c in (Frames, LocalSpeakers, Microphone, Pairs, Peaks, Region, Turn)}

Arrays = dict[str, NDArray[Any]]


class _Foreign(Exception):
    """A value that would not come back exactly as it was."""


def encode(key: str, entry: Entry) -> Arrays | None:
    """None unless the value is made of the core's types, arrays of numbers and Python's plain values."""
    arrays: Arrays = {}
    try:
        value = _flatten(entry.value, arrays)
    except (_Foreign, RecursionError):
        return None
    trace = entry.trace
    header = {"key": key, "value": value, "facts": trace.names, "notes": trace.notes, "costs_s": trace.costs_s}
    return arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)}


def sealed(value: Any, trace: Trace) -> Entry:
    return Entry(value, trace, _checksum(value))


def intact(entry: Entry) -> bool:
    """False if a component has changed the value in place, as far as can be told."""
    return entry.checksum is None or entry.checksum == _checksum(entry.value)


def _checksum(value: Any) -> str | None:
    arrays: Arrays = {}
    try:
        flat = _flatten(value, arrays)
    except (_Foreign, RecursionError):
        return None
    return digest(flat, *map(array_digest, arrays.values())).hex


def write(arrays: Arrays, file: IO[bytes]) -> None:
    np.savez(file, **arrays)  # type: ignore[arg-type]


def read(key: str, file: IO[bytes]) -> tuple[Entry, int] | None:
    """The entry and its size in memory, or None if it is damaged: the archive has a checksum of each array."""
    try:
        with np.load(file, allow_pickle=False) as archive:
            if archive.zip.testzip() is not None:  # numpy stops where an array's header says, which may be too soon
                return None
            arrays = dict(archive)
        header = json.loads(arrays["header"].tobytes())
        trace = Trace(set(header["facts"]), list(header["notes"]), dict(header["costs_s"]))
        return (sealed(_rebuild(header["value"], arrays), trace), size(arrays)) if header["key"] == key else None
    except Exception:  # zipfile, numpy and json each have several ways to refuse
        return None


def size(arrays: Arrays) -> int:
    return sum(array.nbytes for array in arrays.values())


def _flatten(value: Any, arrays: Arrays) -> Any:
    kind = type(value)
    if value is None or kind in (bool, int, float, str):
        return value
    if kind is np.ndarray and value.dtype.kind in "biufcU":
        arrays[name := f"array{len(arrays)}"] = value
        return ["array", name, value.strides]
    if isinstance(value, np.generic) and type(value.item()) in (bool, int, float, str) and value.dtype.kind in "biufU":
        return ["scalar", value.dtype.str, value.item()]
    if kind in (list, tuple, dict, Spans):
        items = value.items() if kind is dict else value
    elif RECORDS.get(kind.__name__) is kind:
        items = (getattr(value, field.name) for field in fields(value))
    else:
        raise _Foreign
    return [kind.__name__, *(_flatten(item, arrays) for item in items)]


def _rebuild(flat: Any, arrays: Arrays) -> Any:
    if not isinstance(flat, list):
        return flat
    kind, *rest = flat
    if kind == "array":
        return _laid_out(arrays[rest[0]], tuple(rest[1]))
    if kind == "scalar":
        return np.dtype(rest[0]).type(rest[1])
    items = [_rebuild(item, arrays) for item in rest]
    if kind in RECORDS:
        return RECORDS[kind](*items)
    return {"list": list, "tuple": tuple, "dict": dict, "Spans": Spans}[kind](items)


def _laid_out(array: NDArray[Any], strides: tuple[int, ...]) -> NDArray[Any]:
    """With the strides that it had, since they decide the order of sums, and so the last bits of results."""
    if array.strides == strides or not array.size:
        return array
    extents = [stride * (length - 1) for stride, length in zip(strides, array.shape, strict=True)]
    memory = np.empty(sum(map(abs, extents)) + array.itemsize, np.uint8)
    copy: NDArray[Any] = np.ndarray(array.shape, array.dtype, memory, -sum(min(e, 0) for e in extents), strides)
    copy[...] = array
    return copy
