"""One recording going through one recipe. Each stage and feature is computed once, when it is first asked for."""

import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np

from diarcore.audio.decode import decode
from diarcore.audio.headers import check_headers
from diarcore.audio.recording import ArrayAudio, Channels, Microphone, Recording
from diarcore.audio.signal import RATE, Deferred, Samples, Signal, Track
from diarcore.cache import Cache
from diarcore.cache.digests import digest
from diarcore.cache.facts import OF_RECIPE, OF_RECORDING, UNKNOWABLE
from diarcore.cache.nodes import Nodes
from diarcore.cache.watched import watched
from diarcore.clusters import StreamFrames
from diarcore.components import Component, Detector
from diarcore.errors import DiarError, InputError, RecipeError, suggest
from diarcore.limits import check_channels
from diarcore.pairs import Pairs
from diarcore.recipe.schema import Recipe
from diarcore.steps import Listener, Steps, default_threads
from diarcore.timeline import Region

__all__ = ["Listener", "Run", "default_threads"]

T = TypeVar("T")

SHORT_S = 2


class Run(Steps):
    """What a component sees. Ask for stages and features from the component's own thread, not inside `map`."""

    def __init__(
        self,
        recording: Recording,
        recipe: Recipe,
        *,
        listener: Listener | None = None,
        threads: int | None = None,
        cache: Cache | None = None,
    ) -> None:
        if cache is None and (cache := Cache()).disk is None:
            cache = None  # no other run could find what this one kept
        super().__init__(Nodes(recording, recipe, cache), listener, threads)
        self._recording, self._recipe = recording, recipe
        self._opening = threading.Lock()

    @property
    def recording(self) -> Recording:
        """A component depends on the fields that it reads."""
        in_component = self._steps or self._nodes.computing
        return watched(self._recording, OF_RECORDING, self._nodes.depend) if in_component else self._recording

    @property
    def recipe(self) -> Recipe:
        """A stage or feature depends on the fields that it reads."""
        return watched(self._recipe, OF_RECIPE, self._nodes.depend) if self._nodes.computing else self._recipe

    @property
    def told_paths(self) -> bool:
        """Whether a component has asked where the audio is, and so may have read other files beside it."""
        return OF_RECORDING["sources"] in self._nodes.whole.facts

    @property
    def channels(self) -> Channels:
        """The usable microphones on one clock, unfiltered."""
        used, dropped, lengths = self._microphones()
        if self._steps or "align" in self._nodes.entries:
            return self._aligned()

        def track(channel: int) -> Track:
            with self._opening:
                return self._aligned().signal.tracks[channel]

        # The cache knew the microphones, and outside a component that is often all that is wanted.
        return Channels(Signal(tuple(Deferred(n, partial(track, c)) for c, n in enumerate(lengths))), used, dropped)

    @property
    def filtered(self) -> Signal:
        return self._once("filter", lambda: self.chain(self._setting("filter"), self._aligned().signal))

    @property
    def pairs(self) -> Pairs:
        """The selected pairs; none with one microphone, all if the recipe has no selector."""
        if len(self._microphones()[0]) == 1:
            return Pairs(np.empty((0, 2), np.intp), np.empty(0))

        def select() -> Pairs:
            pairs: Pairs = self.feature("xcorr")
            for selector in self._setting("pairs"):
                if not len(pairs := self.chain([selector], pairs)):
                    raise DiarError(f"{self.recording.id}: the pair selector {selector.name} chose no pair.")
            return pairs

        return self._once("pairs", select)

    @property
    def enhanced(self) -> Signal:
        """One channel: the beamformer's, or without one the first microphone."""
        if self._setting("beamform") is None or self.filtered.n_channels == 1:
            return self.filtered.select([0])
        return self._once("beamform", lambda: self.chain([self._setting("beamform")], self.filtered))

    @property
    def regions(self) -> list[Region]:
        """What the detectors found."""

        def detect(detector: Detector) -> list[Region]:
            with self.step(detector.name):
                return detector(self)

        return self._once("detect", lambda: sorted(r for each in self._setting("detect") for r in detect(each)))

    @property
    def streams(self) -> list[StreamFrames]:
        """The recipe's streams that these microphones allow, with weights that sum to 1."""
        options = self._setting("streams")
        weights = {name: weight for name, weight in self._recipe.stream_weights().items() if weight > 0}
        count = len(self._microphones()[0])
        usable = {name: w for name, w in weights.items() if self._setting(f"features.{name}").min_channels <= count}
        if len(usable) < len(weights):
            have = "One microphone" if count == 1 else f"Only {count} microphones"
            missing = " or ".join(name for name in weights if name not in usable)
            if not usable:
                raise InputError(f"{self.recording.id}: {have.lower()}, so no {missing}, and there is no other stream.")
            self.note(f"{have}, so no {missing}: running on {' and '.join(usable).upper()} alone.")
        for name in usable:
            if not np.isfinite(self.feature(name).values).all():
                raise DiarError(f"{self.recording.id}: the stream {name} has NaN or infinite values.")
        total = sum(usable.values())
        return [
            StreamFrames(name, self.feature(name), weight / total, **options[name].model_dump(exclude={"weight"}))
            for name, weight in usable.items()
        ]

    def feature(self, name: str) -> Any:
        """A feature, whoever provides it. It is shared: do not change it."""
        key = f"features.{name}"
        if self._setting(key) is None:
            raise RecipeError(
                f"A component asked for the feature '{name}', which is neither in its needs() nor under the recipe's "
                f"features. {suggest(name, self._recipe.features)}"
            )

        def extract() -> Any:
            with self.step(name):
                return self._setting(key)(self)

        return self._once(key, extract)

    def feature_of(self, samples: Samples, name: str) -> Any:
        """The feature of other audio, (n_channels, n_samples), or None if the recipe lacks it. For aligners."""
        if self._setting(f"features.{name}") is None:
            return None
        stages = {key: self._setting(key) for key in ("filter", "pairs", "beamform", "detect", "features")}
        recording = Recording(self._recording.id, self._recording.name, (ArrayAudio(samples, RATE),))
        recipe = self._recipe.model_copy(update=stages | {"align": ()})
        return Run(recording, recipe, threads=self._threads, cache=Cache(None)).feature(name)

    def answer(self, feature: object, step: str, question: str, compute: Callable[[], T]) -> T:
        """What a feature computes on demand, as `Voices.embed` does. It is cached by `question`, and shared."""

        def answer(key: str | None) -> T:
            if key is not None:
                self.feature(key.removeprefix("features."))
            with self.step(step):
                return compute()

        for key, entry in self._nodes.entries.items():
            if entry.value is feature and key.startswith("features."):
                return self._once(f"{step}@{digest(key, question).hex}", partial(answer, key))
        return answer(None)

    def has(self, key: str) -> bool:
        """Whether the stage under this recipe key has run, or would have with no cache."""
        self._nodes.depend(UNKNOWABLE)
        return any(key in entry.trace.costs_s for entry in self._nodes.entries.values())

    def chain(self, components: Sequence[Component], value: T) -> T:
        """Pass a value through components that each take it and the run."""
        for component in components:
            with self.step(component.name):
                value = component(value, self)  # type: ignore[operator]
        return value

    def _setting(self, key: str) -> Any:
        """What the recipe has under one of its keys; or under "features.NAME", if anything."""
        self._nodes.depend(key)
        stage, _, name = key.partition(".")
        return self._recipe.features.get(name) if stage == "features" and name else getattr(self._recipe, key)

    def _aligned(self) -> Channels:
        def align() -> Channels:
            with self.step("read"):
                check_headers(self._recording)
                files = list(self.map(decode, self._recording.sources))
            for file in files:
                for text in file.notes:
                    self.note(text)
            signal = Signal(tuple(track for file in files for track in file.tracks))
            check_channels(signal.n_channels, self._recording.name)
            if signal.duration_s < SHORT_S:
                self.note(f"The audio lasts under {SHORT_S} s, which is too short to tell speakers apart.")
            microphones = tuple(microphone for file in files for microphone in file.microphones)
            return self.chain(self._setting("align"), Channels(signal, microphones))

        return self._once("align", align)

    def _microphones(self) -> tuple[tuple[Microphone, ...], tuple[Microphone, ...], list[int]]:
        """Those used, those dropped, and the length of each that is used: the channels without their sound."""

        def describe() -> tuple[tuple[Microphone, ...], tuple[Microphone, ...], list[int]]:
            channels = self._aligned()
            return channels.used, channels.dropped, [track.n_samples for track in channels.signal.tracks]

        return self._once("microphones", describe)
