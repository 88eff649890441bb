"""Pretrained networks: local speakers, speech and overlap, voice embeddings, and the names of known voices."""

from collections.abc import Callable

from diarcore import hookimpl

DIAR_API = 1


@hookimpl
def diar_feature_extractors() -> list[type]:
    from .bandwidth import Bandwidth
    from .builtin_voices import BuiltinVoices
    from .segmentation import Segmentation
    from .voices import OnnxVoices

    return [Bandwidth, BuiltinVoices, OnnxVoices, Segmentation]


@hookimpl
def diar_detectors() -> list[type]:
    from .vad import NeuralVad

    return [NeuralVad]


@hookimpl
def diar_refiners() -> list[type]:
    from .known_voices import KnownVoices

    return [KnownVoices]


@hookimpl
def diar_commands() -> list[Callable[..., None]]:
    from .commands import enrol

    return [enrol]
