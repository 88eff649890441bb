"""What a checked recipe holds, and how it is saved."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field
from pydantic_core import to_jsonable_python

from diarcore.components import (
    Aligner,
    Beamformer,
    Clusterer,
    Component,
    Detector,
    FeatureExtractor,
    Filter,
    Options,
    PairSelector,
    Refiner,
    Writer,
    by_name,
)
from diarcore.recipe.syntax import dump


class Stream(Options):
    """How the clusterer models one feature."""

    weight: float | None = Field(None, ge=0, le=1)
    """Its share of the log-likelihood. Streams without one share what is left of 1."""
    gaussians: int = Field(1, ge=1, le=256)
    """Gaussians in each initial cluster."""
    variance_floor: float = Field(0.01, ge=1e-5, le=1)
    """The least variance of a Gaussian, as a share of the feature's variance over all speech."""
    outliers: float = Field(0.0, ge=0, lt=1)
    """The weight of a fixed, broad Gaussian beside each cluster's own, so that wild values do not sway them."""


class Scoring(Options):
    """How a result is scored when there is a reference."""

    collar_s: float = Field(0.0, ge=0)
    """Unscored time on each side of every reference boundary."""
    skip_overlap: bool = False
    """Leave out time when several people speak."""


class CorpusChoice(Options):
    """What a command works on when it is given no input."""

    path: Path
    """A corpus folder or a manifest."""
    split: str | None = None
    """A split's name, or a text file of ids."""
    reference: Path | None = None
    uem: Path | None = None


class Recipe(Options):
    """The stages, in the order in which they run."""

    align: tuple[Aligner, ...] = ()
    filter: tuple[Filter, ...] = ()
    pairs: tuple[PairSelector, ...] = ()
    beamform: Beamformer | None = None
    detect: tuple[Detector, ...]
    features: dict[str, FeatureExtractor] = Field(default_factory=dict)
    streams: dict[str, Stream] = Field(default_factory=dict)
    cluster: Clusterer
    refine: tuple[Refiner, ...] = ()
    write: tuple[Writer, ...] = (by_name("rttm"), by_name("uem"), by_name("json"), by_name("html"))
    score: Scoring = Scoring()
    min_speakers: int | None = Field(None, ge=1)
    max_speakers: int | None = Field(None, ge=1)
    corpus: CorpusChoice | None = None

    def stream_weights(self) -> dict[str, float]:
        given = [stream.weight for stream in self.streams.values() if stream.weight is not None]
        rest = max(1 - sum(given), 0) / max(len(self.streams) - len(given), 1)
        return {name: rest if stream.weight is None else stream.weight for name, stream in self.streams.items()}

    def to_yaml(self) -> str:
        """With every default filled in, so that it gives the same results whatever the defaults become."""
        data = {key: value for key, value in to_data(self).items() if key != "corpus" or value}
        return dump(data)


def to_data(value: object) -> Any:
    """Options, or a value of one, as a recipe would spell it."""
    if isinstance(value, Options):
        use = {"use": value.name} if isinstance(value, Component) else {}
        return use | {name: to_data(item) for name, item in value}
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, dict):
        return {key: to_data(item) for key, item in value.items()}
    return [to_data(item) for item in value] if isinstance(value, tuple | list) else to_jsonable_python(value)


def components_in(value: object, key: str = "") -> Iterator[tuple[str, Component]]:
    """Every component at or under `value`, with its dotted key."""
    if isinstance(value, Component):
        yield key, value
    if isinstance(value, Options | dict):
        for name, item in dict(value).items():
            yield from components_in(item, f"{key}.{name}".lstrip("."))
    elif isinstance(value, tuple):
        for item in value:
            yield from components_in(item, key)
