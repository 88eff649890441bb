"""Pretrained networks: local speakers, speech and overlap, and voice embeddings."""

from diarcore import hookimpl

DIAR_API = 1


@hookimpl
def diar_feature_extractors() -> list[type]:
    from .builtin_voices import BuiltinVoices
    from .segmentation import Segmentation
    from .voices import OnnxVoices

    return [BuiltinVoices, OnnxVoices, Segmentation]


@hookimpl
def diar_detectors() -> list[type]:
    from .vad import NeuralVad

    return [NeuralVad]
