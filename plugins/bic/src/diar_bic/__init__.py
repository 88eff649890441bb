"""Agglomerative clustering, with its distance and its segmenter."""

from diarcore import hookimpl

DIAR_API = 1


@hookimpl
def diar_clusterers() -> list[type]:
    from .agglomerative import Agglomerative

    return [Agglomerative]


@hookimpl
def diar_distance_metrics() -> list[type]:
    from .distances import DeltaBic

    return [DeltaBic]


@hookimpl
def diar_segmenters() -> list[type]:
    from .segmenter import Viterbi

    return [Viterbi]
