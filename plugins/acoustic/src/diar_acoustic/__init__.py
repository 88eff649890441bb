"""The Wiener filter, MFCCs and the hybrid speech detector."""

from diarcore import hookimpl

DIAR_API = 1


@hookimpl
def diar_filters() -> list[type]:
    from .wiener import Wiener

    return [Wiener]


@hookimpl
def diar_feature_extractors() -> list[type]:
    from .mfcc import Energy, LogMel, Mfcc
    from .voicing import Voicing

    return [Energy, LogMel, Mfcc, Voicing]


@hookimpl
def diar_detectors() -> list[type]:
    from .vad import HybridVad

    return [HybridVad]
