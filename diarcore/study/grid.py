"""The settings that a sweep varies, and their values."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice

import yaml

from diarcore.errors import UsageError
from diarcore.limits import MAX_POINTS
from diarcore.recipe.load import Settings
from diarcore.recipe.schema import to_data

Vary = Mapping[str, Iterable[object] | str] | Iterable[str]  # {"pairs.count": [2, 3]} or ["pairs.count=2:3"]

_NUMBER = re.compile(r"[-+]?(\d+/[1-9]\d*|(\d+\.?\d*|\.\d+)([eE][-+]?\d\d?)?)")


@dataclass(frozen=True)
class Axis:
    key: str
    label: str  # the end of the key, as much as tells it from the others
    values: tuple[str, ...]  # as YAML


def read_axes(vary: Vary) -> list[Axis]:
    if isinstance(vary, Mapping):
        given = [(key, _values(key, v) if isinstance(v, str) else _few(key, map(_spelt, v))) for key, v in vary.items()]
    else:
        given = []
        for text in [vary] if isinstance(vary, str) else vary:
            key, _, values = (part.strip() for part in text.partition("="))
            if not (key and values):
                raise UsageError(f"--vary {text}: expected KEY=VALUES, such as pairs.count=2,4,8 or pairs.count=2:8.")
            given.append((key, _values(key, values)))
    keys = [key for key, _ in given]
    for key, found in given:
        if keys.count(key) > 1:
            raise UsageError(f"--vary {key} is given twice. Join its values with commas.")
        if not found:
            raise UsageError(f"--vary {key}: there are no values.")
        if key.partition(".")[0] in ("score", "corpus"):
            raise UsageError(f"--vary {key}: all points are scored alike, on the same recordings. Use --set for this.")
    return [Axis(key, _label(key, keys), tuple(dict.fromkeys(found))) for key, found in given]


def settings_at(point: Mapping[str, str], settings: Settings) -> list[str]:
    """The fixed settings and the point's. A component is named before its options, or it would start afresh."""
    if isinstance(settings, Mapping):
        fixed = [f"{key}={_spelt(value)}" for key, value in settings.items()]
    else:
        fixed = [settings] if isinstance(settings, str) else list(settings)
    parents = tuple(f"{key.removesuffix('.use')}." for key in point)
    under = [setting for setting in fixed if setting.startswith(parents)]
    late = [*under, *(f"{key}={value}" for key, value in point.items())]
    late.sort(key=lambda setting: setting.partition("=")[0].removesuffix(".use").count("."))
    return [setting for setting in fixed if setting not in under] + late


def _values(key: str, text: str) -> list[str]:
    """Split at the commas that are outside brackets and quotes."""
    listed = f"[{text}]"
    try:
        items = yaml.compose(listed, yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):
        items = None
    if not isinstance(items, yaml.SequenceNode) or listed[items.end_mark.index :]:
        raise UsageError(f"--vary {key}={text}: expected values between commas, or a range such as 0:0.3:0.05.")
    texts = (listed[item.start_mark.index : item.end_mark.index] for item in items.value)
    expanded = (_range(key, item) if re.match(r"[-+.\d/eE]+:", item) else [item] for item in texts)
    return _few(key, (value for values in expanded for value in values))


def _few(key: str, values: Iterable[str]) -> list[str]:
    """They may never end."""
    if len(taken := list(islice(values, MAX_POINTS + 1))) > MAX_POINTS:
        raise UsageError(f"--vary {key}: too many values; a sweep has at most {MAX_POINTS} points. Take coarser steps.")
    return taken


def _range(key: str, text: str) -> list[str]:
    """FIRST:LAST:STEP, with both ends. Fractions keep 0.1 + 0.2 at 0.3."""
    parts = text.split(":")
    if len(parts) > 3 or not all(len(part) < 30 and _NUMBER.fullmatch(part) for part in parts):
        raise UsageError(f"--vary {key}={text}: a range is FIRST:LAST or FIRST:LAST:STEP, such as 0:0.3:0.05.")
    first, last, step = map(Fraction, [*parts, "1"][:3])
    if len(parts) == 2 and (last - first).denominator != 1:
        raise UsageError(f"--vary {key}={text}: steps of 1 do not reach {parts[1]}. Give a step: {text}:0.05.")
    if not step or (last - first) / step < 0:
        raise UsageError(f"--vary {key}={text}: steps of {float(step):g} never get from {parts[0]} to {parts[1]}.")
    if (count := (last - first) // step + 1) > MAX_POINTS:
        raise UsageError(
            f"--vary {key}={text}: {count} values, and a sweep has at most {MAX_POINTS} points. Take coarser steps."
        )
    digits = 4 if "/" in text else 15
    return [f"{float(first + n * step):.{digits}g}" for n in range(count)]


def _spelt(value: object) -> str:
    data = to_data(value)
    plain = isinstance(data, str) and re.fullmatch(r"[\w./][\w./-]*", data) and data.lower() != "null"
    return data if plain else json.dumps(data, ensure_ascii=False)


def _label(key: str, keys: Sequence[str]) -> str:
    names = key.removesuffix(".use").split(".")
    others = [f".{other.removesuffix('.use')}" for other in keys if other != key]
    ends = (".".join(names[start:]) for start in reversed(range(len(names))))
    return next((end for end in ends if not any(other.endswith(f".{end}") for other in others)), key)
