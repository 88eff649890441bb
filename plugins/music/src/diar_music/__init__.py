"""Music and noise detection, and its training."""

from collections.abc import Callable

from diarcore import hookimpl

DIAR_API = 1


@hookimpl
def diar_feature_extractors() -> list[type]:
    from .statistics import MusicStatistics

    return [MusicStatistics]


@hookimpl
def diar_detectors() -> list[type]:
    from .detector import Music

    return [Music]


@hookimpl
def diar_commands() -> list[Callable[..., None]]:
    from .commands import train__music

    return [train__music]
