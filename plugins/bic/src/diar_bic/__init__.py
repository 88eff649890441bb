"""Agglomerative clustering, with its distances and its segmenter."""

from diarcore import hookimpl

DIAR_API = 1


@hookimpl
def diar_clusterers() -> list[type]:
    from .agglomerative import Agglomerative

    return [Agglomerative]


@hookimpl
def diar_distance_metrics() -> list[type]:
    from .distances import Clr, DeltaBic, Glr, Kl2, PenalisedBic

    return [Clr, DeltaBic, Glr, Kl2, PenalisedBic]


@hookimpl
def diar_segmenters() -> list[type]:
    from .segmenter import Viterbi

    return [Viterbi]
