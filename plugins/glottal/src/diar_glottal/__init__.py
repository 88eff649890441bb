"""Pitch and glottal source features."""

from diarcore import hookimpl

DIAR_API = 1


@hookimpl
def diar_feature_extractors() -> list[type]:
    from .glottis import Glottis
    from .pitch import F0
    from .streams import H1H2, Dlif0, Harmonics, Hnr, Lf0, Lif0, Lsf, LsfSource, Naq

    return [F0, Lf0, Lif0, Dlif0, Glottis, Lsf, LsfSource, Hnr, Harmonics, H1H2, Naq]
