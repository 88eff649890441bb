"""Results in other programs' formats."""

from functools import cache

from diarcore.components import Writer
from diarcore.errors import UsageError
from diarcore.registry import Registry
from diarcore.result import Result

_installed = cache(Registry)  # finding the plugins takes far longer than writing a short result


def to_format(result: Result, name: str, *, registry: Registry | None = None) -> str | bytes:
    """What `--format NAME` writes, without any link to the audio. diar's own writers all give text."""
    from diarcore.recipe.extras import writers_named

    registry = registry or _installed()
    if len(names := writers_named([name], registry)) != 1:
        raise UsageError(f"Name one format, such as 'textgrid', not '{name}'.")
    return registry.components(Writer)[names[0]]()(result)
