"""Finds where several people speak at once, and says who the second is."""

from collections.abc import Callable

from diarcore import hookimpl

DIAR_API = 1


@hookimpl
def diar_detectors() -> list[type]:
    from .detector import Overlap

    return [Overlap]


@hookimpl
def diar_refiners() -> list[type]:
    from .second import SecondSpeaker

    return [SecondSpeaker]


@hookimpl
def diar_commands() -> list[Callable[..., None]]:
    from .commands import train__overlap

    return [train__overlap]
