"""Every hook. A hook only offers things; the recipe chooses among them, so install order decides nothing.

Import components inside the hook function: every plugin's module is imported even for `diar --help`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from diarcore import components as kinds

API_VERSION = 1  # a plugin states the version that it needs as DIAR_API

hookspec = pluggy.HookspecMarker("diar")
hookimpl = pluggy.HookimplMarker("diar")


@hookspec
def diar_corpus_readers() -> Iterable[type[kinds.CorpusReader]]:
    """Readers that know a corpus's files."""


@hookspec
def diar_aligners() -> Iterable[type[kinds.Aligner]]:
    """Components for a recipe's `align`."""


@hookspec
def diar_filters() -> Iterable[type[kinds.Filter]]:
    """Components for `filter`."""


@hookspec
def diar_pair_selectors() -> Iterable[type[kinds.PairSelector]]:
    """Components for `pairs`."""


@hookspec
def diar_beamformers() -> Iterable[type[kinds.Beamformer]]:
    """Components for `beamform`."""


@hookspec
def diar_feature_extractors() -> Iterable[type[kinds.FeatureExtractor]]:
    """Components for `features` and `streams`, and for `run.feature(name)`."""


@hookspec
def diar_detectors() -> Iterable[type[kinds.Detector]]:
    """Components for `detect`: speech, music, noise, overlap."""


@hookspec
def diar_clusterers() -> Iterable[type[kinds.Clusterer]]:
    """Components for `cluster`."""


@hookspec
def diar_distance_metrics() -> Iterable[type[kinds.Distance]]:
    """Components for a clusterer's `distance`."""


@hookspec
def diar_segmenters() -> Iterable[type[kinds.Segmenter]]:
    """Components for a clusterer's `segmenter`."""


@hookspec
def diar_refiners() -> Iterable[type[kinds.Refiner]]:
    """Components for `refine`."""


@hookspec
def diar_writers() -> Iterable[type[kinds.Writer]]:
    """Components for `write`."""


@hookspec
def diar_recipes() -> Iterable[Path]:
    """YAML files, each of which can then be run or extended by its stem."""


@hookspec
def diar_commands() -> Iterable[Callable[..., None]]:
    """Typer functions, each of which becomes `diar <its name>`. `train__mine` becomes `diar train mine`."""
