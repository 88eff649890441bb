"""The Wiener filter, MFCCs, the hybrid speech detector, and turns by people's own microphones."""

from diarcore import hookimpl

DIAR_API = 1


@hookimpl
def diar_filters() -> list[type]:
    from .wiener import Wiener

    return [Wiener]


@hookimpl
def diar_feature_extractors() -> list[type]:
    from .mfcc import Energy, LogMel, Mfcc
    from .nearness import Nearness
    from .voicing import Voicing

    return [Energy, LogMel, Mfcc, Nearness, Voicing]


@hookimpl
def diar_detectors() -> list[type]:
    from .vad import HybridVad

    return [HybridVad]


@hookimpl
def diar_refiners() -> list[type]:
    from .owners import OwnMicrophones

    return [OwnMicrophones]
