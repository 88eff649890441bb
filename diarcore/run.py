"""One recording going through one recipe. Each stage and feature is computed once, when it is first asked for."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from diarcore.audio.decode import decode
from diarcore.audio.recording import Channels, Recording
from diarcore.audio.signal import Signal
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

    def note(self, text: str) -> None: ...


def default_threads() -> int:
    """The cores that this process may use; past eight, more threads cost memory and gain little."""
    return min(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1, 8)


class Run:
    """What a component sees. Ask for stages and features from the component's own thread, not inside `map`."""

    def __init__(
        self, recording: Recording, recipe: Recipe, *, listener: Listener | None = None, threads: int | None = None
    ) -> None:
        if threads is not None and threads < 1:
            raise UsageError(f"threads must be at least 1, not {threads}.")
        self.recording = recording
        self.recipe = recipe
        self.notes: list[str] = []
        self._listener = listener or Listener()
        self._threads = threads or default_threads()
        self._values: dict[str, Any] = {}
        self._pending: list[str] = []
        self._steps: list[str] = []
        self._timed_s = 0.0
        # Once it has freed a block this large, glibc reuses smaller ones and stops asking the kernel for fresh pages.
        np.empty(30 << 20, np.uint8)

    @property
    def channels(self) -> Channels:
        """The usable microphones on one clock, unfiltered."""

        def align() -> Channels:
            with self.step("read"):
                files = list(self.map(decode, self.recording.sources))
            for file in files:
                if file.damaged_packets:
                    self.note(f"{file.microphones[0].file}: skipped {file.damaged_packets} damaged packet(s).")
            signal = Signal(tuple(track for file in files for track in file.tracks))
            return self.chain(self.recipe.align, Channels(signal, tuple(m for file in files for m in file.microphones)))

        return self._once("align", align)

    @property
    def filtered(self) -> Signal:
        return self._once("filter", lambda: self.chain(self.recipe.filter, self.channels.signal))

    @property
    def pairs(self) -> Pairs:
        """The selected pairs; none with one microphone, all if the recipe has no selector."""
        if self.channels.signal.n_channels == 1:
            return Pairs(np.empty((0, 2), np.intp), np.empty(0))

        def select() -> Pairs:
            pairs: Pairs = self.feature("xcorr")
            for selector in self.recipe.pairs:
                if not len(pairs := self.chain([selector], pairs)):
                    raise DiarError(f"{self.recording.id}: the pair selector {selector.name} chose no pair.")
            return pairs

        return self._once("pairs", select)

    @property
    def enhanced(self) -> Signal:
        """One channel: the beamformer's, or without one the first microphone."""
        if self.recipe.beamform is None or self.filtered.n_channels == 1:
            return self.filtered.select([0])
        beamformer = self.recipe.beamform
        return self._once("beamform", lambda: self.chain([beamformer], self.filtered))

    @property
    def regions(self) -> list[Region]:
        """What the detectors found."""

        def detect(detector: Detector) -> list[Region]:
            with self.step(detector.name):
                return detector(self)

        return self._once("detect", lambda: sorted(r for detector in self.recipe.detect for r in detect(detector)))

    @property
    def streams(self) -> list[StreamFrames]:
        """The recipe's streams that these microphones allow, with weights that sum to 1."""
        weights = {name: weight for name, weight in self.recipe.stream_weights().items() if weight > 0}
        count = self.channels.signal.n_channels
        usable = {name: w for name, w in weights.items() if self.recipe.features[name].min_channels <= count}
        if len(usable) < len(weights):
            have = "One microphone" if count == 1 else f"Only {count} microphones"
            missing = " or ".join(name for name in weights if name not in usable)
            if not usable:
                raise InputError(f"{self.recording.id}: {have.lower()}, so no {missing}, and there is no other stream.")
            self.note(f"{have}, so no {missing}: running on {' and '.join(usable).upper()} alone.")
        for name in usable:
            if not np.isfinite(self.feature(name).values).all():
                raise DiarError(f"{self.recording.id}: the stream {name} has NaN or infinite values.")
        total, options = sum(usable.values()), self.recipe.streams
        return [
            StreamFrames(name, self.feature(name), weight / total, **options[name].model_dump(exclude={"weight"}))
            for name, weight in usable.items()
        ]

    def feature(self, name: str) -> Any:
        """A feature, whoever provides it. It is shared: do not change it."""
        if name not in self.recipe.features:
            raise RecipeError(
                f"A component asked for the feature '{name}', which is neither in its needs() nor under the recipe's "
                f"features. {suggest(name, self.recipe.features)}"
            )

        def extract() -> Any:
            with self.step(name):
                return self.recipe.features[name](self)

        return self._once(f"features.{name}", extract)

    def has(self, key: str) -> bool:
        """Whether the stage under this recipe key has run."""
        return key in self._values

    def note(self, text: str) -> None:
        """Tell the user something, once. It is kept in the result."""
        if text not in self.notes:
            self.notes.append(text)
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
        start_s, timed_s = time.perf_counter(), self._timed_s
        try:
            with self._once("blas", ThreadpoolController).limit(limits=1, user_api="blas"):
                yield
        finally:
            self._steps.pop()
        own_s = time.perf_counter() - start_s - (self._timed_s - timed_s)
        self._timed_s += own_s
        self._listener.finished(name, own_s)

    def _once(self, key: str, compute: Callable[[], T]) -> T:
        if key not in self._values:
            if key in self._pending:
                raise RecipeError(f"These need each other's results: {' > '.join([*self._pending, key])}.")
            self._pending.append(key)
            try:
                self._values[key] = compute()
            finally:
                self._pending.pop()
        return self._values[key]
