"""The kinds of component. A component is its options and one call; a recipe chooses it by `name`."""

from __future__ import annotations

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from diarcore.timeline import Frames, Region, Spans

if TYPE_CHECKING:
    from diarcore.audio.recording import Channels, Recording
    from diarcore.audio.signal import Signal
    from diarcore.clusters import Cluster, Scores
    from diarcore.corpus import Manifest
    from diarcore.pairs import Pairs
    from diarcore.recipe import Recipe
    from diarcore.result import Diarization, Result
    from diarcore.run import Run


class Options(BaseModel):
    """Typed settings. The string under a field describes it in `diar list`."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Component(Options, ABC):
    name: ClassVar[str]
    kind: ClassVar[str]  # set by the kinds below
    hook: ClassVar[str]
    cacheable: ClassVar[bool] = True  # false if it is random, or reads or writes anything but its run and its files

    def needs(self) -> tuple[str, ...]:
        """The features that it will ask the run for, so that a recipe can be checked, and saved, whole."""
        return ()

    def files_read(self) -> tuple[Path, ...]:
        """The files that it reads, beyond its package's and those that its options name. The cache watches them."""
        return ()

    def check(self, recipe: Recipe) -> None:
        """Raise ValueError if its options do not fit the rest of the recipe."""

    def prepared(self, tell: Callable[[str], None]) -> Component:
        """Fetch its models, or raise ModelError. What it returns, with the same needs, is run and saved."""
        return self

    @classmethod
    def summary(cls) -> str:
        return " ".join(inspect.cleandoc(cls.__doc__ or "").split("\n\n")[0].split())


def by_name(name: str) -> Any:
    """The default of an option that is itself a component, from any plugin: `segmenter: Segmenter = by_name(...)`."""
    return name


class CorpusReader(Component):
    """Knows a corpus's file names. It has no required options: every reader is asked about every folder."""

    kind = "corpus reader"
    hook = "diar_corpus_readers"

    named_splits: ClassVar[Mapping[str, tuple[str, ...]]] = {}  # lists of ids, for --split
    preferred_labels: ClassVar[tuple[str, ...]] = ()  # patterns in the path of the set of labels to take, of several

    @abstractmethod
    def __call__(self, path: Path) -> list[Recording]:
        """The recordings at `path`; none if it is not of this corpus."""

    def read_manifest(self, path: Path) -> Manifest | None:
        """What the file or folder at --corpus lists, if it is a manifest in this reader's format."""
        return None

    def meeting_of(self, id: str) -> str | None:
        """The meeting that an id in a label file stands for, if the corpus adds something to it."""
        return None


class Aligner(Component):
    """Puts the microphones on one clock, or leaves some out."""

    kind = "aligner"
    hook = "diar_aligners"

    @abstractmethod
    def __call__(self, channels: Channels, run: Run) -> Channels: ...


class Filter(Component):
    """Cleans each channel, and keeps the channels and their timeline."""

    kind = "filter"
    hook = "diar_filters"

    @abstractmethod
    def __call__(self, signal: Signal, run: Run) -> Signal: ...


class PairSelector(Component):
    """Chooses the pairs whose delays are modelled. The first of a chain gets all pairs; the next gets its choice."""

    kind = "pair selector"
    hook = "diar_pair_selectors"

    def needs(self) -> tuple[str, ...]:
        return ("xcorr",)

    @abstractmethod
    def __call__(self, candidates: Pairs, run: Run) -> Pairs: ...


class Beamformer(Component):
    """Makes one channel from two or more, on the same timeline."""

    kind = "beamformer"
    hook = "diar_beamformers"

    @abstractmethod
    def __call__(self, signal: Signal, run: Run) -> Signal: ...


class FeatureExtractor(Component):
    """Computes what `run.feature(name)` returns. Only `Frames` can be a stream."""

    kind = "feature extractor"
    hook = "diar_feature_extractors"
    gives: ClassVar[type] = Frames
    min_channels: ClassVar[int] = 1  # with fewer, its stream is left out

    @abstractmethod
    def __call__(self, run: Run) -> Any: ...


class Detector(Component):
    """Finds labelled regions. Speech less music and noise is clustered; overlap is kept out of training."""

    kind = "detector"
    hook = "diar_detectors"
    labels: ClassVar[tuple[str, ...]] = ("speech",)  # those that it can give

    @abstractmethod
    def __call__(self, run: Run) -> list[Region]: ...


class Distance(Component):
    """Compares two clusters. It may be called from several threads at once."""

    kind = "distance metric"
    hook = "diar_distance_metrics"

    @abstractmethod
    def __call__(self, a: Cluster, b: Cluster) -> float:
        """Higher is more alike, and positive means one speaker: the sign is the stopping rule."""


class Segmenter(Component):
    """Gives each frame of speech to a cluster."""

    kind = "segmenter"
    hook = "diar_segmenters"

    @abstractmethod
    def __call__(self, scores: Scores) -> NDArray[np.intp]:
        """(n_frames,) cluster indices."""


class Clusterer(Component):
    """Says who speaks in the speech."""

    kind = "clusterer"
    hook = "diar_clusterers"
    uses_streams: ClassVar[bool] = False  # if so, a recipe without streams is refused

    @abstractmethod
    def __call__(self, run: Run, *, speech: Spans, train: Spans, min_speakers: int, max_speakers: int) -> Diarization:
        """Label all of `speech`, fitting models on `train` alone. Neither is empty."""


class Refiner(Component):
    """Improves a finished diarization."""

    kind = "refiner"
    hook = "diar_refiners"

    @abstractmethod
    def __call__(self, diarization: Diarization, run: Run) -> Diarization: ...


class Writer(Component):
    """Renders a result. The core writes it, atomically, to `<id><suffix>`."""

    kind = "writer"
    hook = "diar_writers"
    suffix: ClassVar[str]

    @abstractmethod
    def __call__(self, result: Result) -> str | bytes: ...

    def render(self, result: Result, recording: Recording, folder: Path) -> str | bytes:
        """Override this too if the file, which goes in `folder`, points to the audio or shows the reference."""
        return self(result)


KINDS: tuple[type[Component], ...] = (
    CorpusReader,
    Aligner,
    Filter,
    PairSelector,
    Beamformer,
    FeatureExtractor,
    Detector,
    Clusterer,
    Distance,
    Segmenter,
    Refiner,
    Writer,
)
