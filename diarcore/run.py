"""One recording going through one recipe. Each stage and feature is computed once, when it is first asked for."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from diarcore.audio.decode import decode
from diarcore.audio.recording import Channels, Microphone, Recording
from diarcore.audio.signal import Deferred, Signal, Track
from diarcore.cache import Cache
from diarcore.cache.facts import UNKNOWABLE
from diarcore.cache.nodes import Nodes
from diarcore.cache.trace import Trace
from diarcore.clusters import StreamFrames
from diarcore.components import Component, Detector
from diarcore.errors import DiarError, InputError, RecipeError, UsageError, suggest
from diarcore.pairs import Pairs
from diarcore.recipe.schema import Recipe
from diarcore.timeline import Region

T = TypeVar("T")
U = TypeVar("U")


class Listener:
    """Hears how a run is going. Override what you want to hear."""

    def progress(self, step: str, share: float) -> None: ...

    def finished(self, step: str, seconds: float) -> None:
        """`seconds` leaves out the steps that this one had to wait for."""

    def cached(self, step: str, seconds: float) -> None:
        """A stage or feature was found in the cache, which took `seconds`."""
        self.finished(f"{step} (cached)", seconds)

    def note(self, text: str) -> None: ...


def default_threads() -> int:
    """The cores that this process may use; past eight, more threads cost memory and gain little."""
    return min(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1, 8)


class Run:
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
        if threads is not None and threads < 1:
            raise UsageError(f"threads must be at least 1, not {threads}.")
        if cache is None and (cache := Cache()).disk is None:
            cache = None  # no other run could find what this one kept
        self._recording, self._recipe = recording, recipe
        self._nodes = Nodes(recording, recipe, cache)
        self._notes: list[str] = []
        self._listener = listener or Listener()
        self._threads = threads or default_threads()
        self._steps: list[str] = []
        self._timed_s = 0.0
        self._opening = threading.Lock()
        # Once it has freed a block this large, glibc reuses smaller ones and stops asking the kernel for fresh pages.
        np.empty(30 << 20, np.uint8)

    @property
    def recording(self) -> Recording:
        self._nodes.depend("recording")
        return self._recording

    @property
    def recipe(self) -> Recipe:
        """A stage or feature that reads this is computed again when any setting changes; see `setting`."""
        self._nodes.depend("recipe")
        return self._recipe

    def setting(self, key: str) -> Any:
        """What the recipe has under one of its keys, such as "streams"; or under "features.NAME", if anything."""
        self._nodes.depend(key)
        stage, _, name = key.partition(".")
        return self._recipe.features.get(name) if stage == "features" and name else getattr(self._recipe, key)

    @property
    def notes(self) -> list[str]:
        self._nodes.depend(UNKNOWABLE)
        return self._notes

    @property
    def cost_s(self) -> float:
        """The seconds that the steps so far would have taken with no cache."""
        return sum(self._nodes.whole.costs_s.values())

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
        return self._once("filter", lambda: self.chain(self.setting("filter"), self._aligned().signal))

    @property
    def pairs(self) -> Pairs:
        """The selected pairs; none with one microphone, all if the recipe has no selector."""
        if len(self._microphones()[0]) == 1:
            return Pairs(np.empty((0, 2), np.intp), np.empty(0))

        def select() -> Pairs:
            pairs: Pairs = self.feature("xcorr")
            for selector in self.setting("pairs"):
                if not len(pairs := self.chain([selector], pairs)):
                    raise DiarError(f"{self.recording.id}: the pair selector {selector.name} chose no pair.")
            return pairs

        return self._once("pairs", select)

    @property
    def enhanced(self) -> Signal:
        """One channel: the beamformer's, or without one the first microphone."""
        if self.setting("beamform") is None or self.filtered.n_channels == 1:
            return self.filtered.select([0])
        return self._once("beamform", lambda: self.chain([self.setting("beamform")], self.filtered))

    @property
    def regions(self) -> list[Region]:
        """What the detectors found."""

        def detect(detector: Detector) -> list[Region]:
            with self.step(detector.name):
                return detector(self)

        return self._once("detect", lambda: sorted(r for each in self.setting("detect") for r in detect(each)))

    @property
    def streams(self) -> list[StreamFrames]:
        """The recipe's streams that these microphones allow, with weights that sum to 1."""
        options = self.setting("streams")
        weights = {name: weight for name, weight in self._recipe.stream_weights().items() if weight > 0}
        count = len(self._microphones()[0])
        usable = {name: w for name, w in weights.items() if self.setting(f"features.{name}").min_channels <= count}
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
        if self.setting(key) is None:
            raise RecipeError(
                f"A component asked for the feature '{name}', which is neither in its needs() nor under the recipe's "
                f"features. {suggest(name, self._recipe.features)}"
            )

        def extract() -> Any:
            with self.step(name):
                return self.setting(key)(self)

        return self._once(key, extract)

    def has(self, key: str) -> bool:
        """Whether the stage under this recipe key has run, or would have with no cache."""
        self._nodes.depend(UNKNOWABLE)
        return any(key in entry.trace.costs_s for entry in self._nodes.entries.values())

    def note(self, text: str) -> None:
        """Tell the user something, once. It is kept in the result."""
        self._nodes.current.note(text)
        if text not in self._notes:
            self._notes.append(text)
            self._listener.note(text)

    def progress(self, share: float) -> None:
        if self._steps:
            self._listener.progress(self._steps[-1], share)

    def map(self, function: Callable[[T], U], items: Sequence[T], *, progress: bool = True) -> Iterator[U]:
        """`function` on every core, with results in order and only a few of them in memory."""
        with ThreadPoolExecutor(self._threads) as pool:
            ahead = 2 * self._threads
            waiting: deque[Future[U]] = deque(pool.submit(function, item) for item in items[:ahead])
            for index in range(len(items)):
                result = waiting.popleft().result()
                if index + ahead < len(items):
                    waiting.append(pool.submit(function, items[index + ahead]))
                if progress:
                    self.progress((index + 1) / len(items))
                yield result

    def chain(self, components: Sequence[Component], value: T) -> T:
        """Pass a value through components that each take it and the run."""
        for component in components:
            with self.step(component.name):
                value = component(value, self)  # type: ignore[operator]
        return value

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        """Time a step. BLAS gets one thread in it, so that sums, and so results, do not depend on the cores."""
        self._steps.append(name)
        self.progress(0)
        start_s, timed_s = time.perf_counter(), self._timed_s + self._nodes.own_s
        try:
            with self._blas.limit(limits=1, user_api="blas"):
                yield
        finally:
            self._steps.pop()
        own_s = time.perf_counter() - start_s - (self._timed_s + self._nodes.own_s - timed_s)
        self._nodes.spend(own_s)
        self._timed_s += own_s
        self._listener.finished(name, own_s)

    @cached_property
    def _blas(self) -> ThreadpoolController:
        return ThreadpoolController()

    def _aligned(self) -> Channels:
        def align() -> Channels:
            with self.step("read"):
                files = list(self.map(decode, self._recording.sources))
            for file in files:
                if file.damaged_packets:
                    self.note(f"{file.microphones[0].file}: skipped {file.damaged_packets} damaged packet(s).")
            signal = Signal(tuple(track for file in files for track in file.tracks))
            microphones = tuple(microphone for file in files for microphone in file.microphones)
            return self.chain(self.setting("align"), Channels(signal, microphones))

        return self._once("align", align)

    def _microphones(self) -> tuple[tuple[Microphone, ...], tuple[Microphone, ...], list[int]]:
        """Those used, those dropped, and the length of each that is used: the channels without their sound."""

        def describe() -> tuple[tuple[Microphone, ...], tuple[Microphone, ...], list[int]]:
            channels = self._aligned()
            return channels.used, channels.dropped, [track.n_samples for track in channels.signal.tracks]

        return self._once("microphones", describe)

    def _once(self, key: str, compute: Callable[[], T]) -> T:
        def replay(trace: Trace, seconds: float) -> None:
            self._listener.cached(key.removeprefix("features."), seconds)
            for text in trace.notes:
                self.note(text)

        return self._nodes.once(key, compute, replay)
