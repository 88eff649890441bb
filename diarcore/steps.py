"""How a run works and reports: its threads, its timed steps, its progress and its notes."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from typing import TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from diarcore.cache.facts import UNKNOWABLE
from diarcore.cache.nodes import Nodes
from diarcore.cache.trace import Trace, kind_of
from diarcore.errors import UsageError
from diarcore.limits import MAX_THREADS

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


def default_threads(jobs: int = 1) -> int:
    """A job's share of the cores that this process may use; past eight, more threads cost memory and gain little."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(min(cores // jobs, 8), 1)


class Steps:
    """The part of a `Run` that knows nothing of audio."""

    def __init__(self, nodes: Nodes, listener: Listener | None, threads: int | None) -> None:
        if threads is not None and not 1 <= threads <= MAX_THREADS:
            raise UsageError(f"threads must be at least 1 and at most {MAX_THREADS}, not {threads}.")
        self._nodes = nodes
        self._notes: list[str] = []
        self._listener = listener or Listener()
        self._threads = threads or default_threads()
        self._steps: list[str] = []
        self._timed_s = 0.0
        # Once it has freed a block this large, glibc reuses smaller ones and stops asking the kernel for fresh pages.
        np.empty(30 << 20, np.uint8)

    @property
    def notes(self) -> list[str]:
        self._nodes.depend(UNKNOWABLE)
        return self._notes

    @property
    def cost_s(self) -> float:
        """The seconds that the steps so far would have taken with no cache."""
        return sum(self._nodes.whole.costs_s.values())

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
        for done, result in enumerate(self._in_order(function, items), 1):
            if progress:
                self.progress(done / len(items))
            yield result

    def _in_order(self, function: Callable[[T], U], items: Sequence[T]) -> Iterator[U]:
        if min(self._threads, len(items)) < 2:
            yield from map(function, items)
            return
        with ThreadPoolExecutor(self._threads) as pool:
            ahead = 2 * self._threads
            waiting: deque[Future[U]] = deque(pool.submit(function, item) for item in items[:ahead])
            for index in range(len(items)):
                result = waiting.popleft().result()
                if index + ahead < len(items):
                    waiting.append(pool.submit(function, items[index + ahead]))
                yield result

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

    def _once(self, key: str, compute: Callable[[], T]) -> T:
        def replay(trace: Trace, seconds: float) -> None:
            self._listener.cached(kind_of(key).removeprefix("features."), seconds)
            for text in trace.notes:
                self.note(text)

        return self._nodes.once(key, compute, replay)
