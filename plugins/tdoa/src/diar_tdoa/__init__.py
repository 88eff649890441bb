"""Delays between microphones, and what is built on them: alignment, pair selection and the beamformer."""

from collections.abc import Callable

from diarcore import hookimpl

DIAR_API = 1


@hookimpl
def diar_aligners() -> list[type]:
    from .clocks import Clocks
    from .hissing import HissingChannels
    from .offsets import StartOffsets
    from .usable import UsableChannels

    return [Clocks, HissingChannels, StartOffsets, UsableChannels]


@hookimpl
def diar_pair_selectors() -> list[type]:
    from .distinct import DistinctPairs
    from .histograms import DynamicMargin, ExtremeRegions, MostCommon
    from .kmeans import KMeansMargin, KMeansSilhouette
    from .selectors import Baseline, Pca, Threshold, XCorrChannels, XCorrPairs

    by_xcorr: list[type] = [Baseline, Pca, Threshold, XCorrChannels, XCorrPairs]
    return [*by_xcorr, DistinctPairs, DynamicMargin, ExtremeRegions, KMeansMargin, KMeansSilhouette, MostCommon]


@hookimpl
def diar_beamformers() -> list[type]:
    from .beamformer import DelayAndSum

    return [DelayAndSum]


@hookimpl
def diar_feature_extractors() -> list[type]:
    from .features import CoarseDelays, GccPeaks, SmoothedDelays, Tdoa, XCorr

    return [CoarseDelays, GccPeaks, SmoothedDelays, Tdoa, XCorr]


@hookimpl
def diar_commands() -> list[Callable[..., None]]:
    from .commands import beamform, delays

    return [beamform, delays]
