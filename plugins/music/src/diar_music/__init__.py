"""Music and noise detection, and its training."""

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
