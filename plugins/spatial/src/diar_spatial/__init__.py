"""Who speaks from where: places, people known by place and voice, and each person's activity."""

from diarcore import hookimpl

DIAR_API = 1


@hookimpl
def diar_beamformers() -> list[type]:
    from .mix import Mix

    return [Mix]


@hookimpl
def diar_feature_extractors() -> list[type]:
    from .directions import ArraySpectra
    from .mix import Levels
    from .places import FindPlaces
    from .seats import Seats
    from .sketch import Sketch

    return [ArraySpectra, FindPlaces, Levels, Seats, Sketch]


@hookimpl
def diar_clusterers() -> list[type]:
    from .clusterer import VoiceAndPlace

    return [VoiceAndPlace]


@hookimpl
def diar_refiners() -> list[type]:
    from .activity import SpatialActivity

    return [SpatialActivity]
