"""One run's nodes: each is found in the cache or computed, once, while what it depends on is traced."""

import gc
import time
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any, TypeVar

from diarcore.audio.recording import Recording
from diarcore.cache.facts import ALWAYS, EVERYTHING, UNKNOWABLE
from diarcore.cache.layers import Cache
from diarcore.cache.trace import Entry, Trace
from diarcore.errors import RecipeError
from diarcore.recipe.schema import Recipe

T = TypeVar("T")

OUTSIDE = ""  # the key of what is done outside any node, such as clustering


class Nodes:
    def __init__(self, recording: Recording, recipe: Recipe, cache: Cache | None) -> None:
        self.entries: dict[str, Entry] = {}
        self.whole = Trace(costs_s={OUTSIDE: 0.0})
        self.own_s = 0.0  # spent on the cache
        self._cache = cache and (cache, cache.facts(recording, recipe))
        self._open = {OUTSIDE: self.whole}  # the nodes being computed, outermost first

    @property
    def current(self) -> Trace:
        return next(reversed(self._open.values()))

    @property
    def computing(self) -> bool:
        return len(self._open) > 1

    def depend(self, *names: str) -> None:
        """Say that the node being computed is about to use these facts."""
        if self.computing:
            self.current.facts.update(names)
            if self._cache:
                start_s = time.perf_counter()
                self._cache[1].key("", names)  # now, so that a file that changes while it is used is noticed
                self.own_s += time.perf_counter() - start_s

    def spend(self, seconds: float) -> None:
        self.current.costs_s[next(reversed(self._open))] += seconds

    def once(self, key: str, compute: Callable[[], T], on_hit: Callable[[Trace, float], None]) -> T:
        """If the cache has it, `on_hit` is told its trace and the seconds that finding it took."""
        if key not in self.entries:
            if key in self._open:
                raise RecipeError(f"These need each other's results: {' > '.join([*self._open, key][1:])}.")
            self.entries[key] = self._found(key, on_hit) or self._computed(key, compute)
        self.current.include(self.entries[key].trace)
        return self.entries[key].value

    def _found(self, key: str, on_hit: Callable[[Trace, float], None]) -> Entry | None:
        if not self._cache:
            return None
        start_s = time.perf_counter()
        entry = self._cache[0].find(key, self._cache[1])
        self.own_s += (seconds := time.perf_counter() - start_s)
        if entry:
            on_hit(entry.trace, seconds)
        return entry

    def _computed(self, key: str, compute: Callable[[], Any]) -> Entry:
        asker, trace = self.current, Trace(costs_s={key: 0.0})
        self._open[key] = trace
        try:
            self.depend(*ALWAYS)
            entry = Entry(compute(), trace)
        except BaseException:
            asker.facts.add(UNKNOWABLE)  # it may carry on without this node, which may not fail next time
            raise
        finally:
            del self._open[key]
        if self._cache:
            start_s = time.perf_counter()
            if _holds(entry.value, self):  # it can ask this run for anything later, and remember the answer
                trace.facts.update(EVERYTHING)
            else:
                self._cache[0].keep(key, self._cache[1], entry)
            self.own_s += time.perf_counter() - start_s
        return entry


def _holds(value: object, target: object) -> bool:
    """Whether `target` can be reached from `value`, other than through a module or a class."""
    seen: dict[int, object] = {}
    waiting = [value]
    while waiting:
        item = waiting.pop()
        if item is target:
            return True
        if id(item) not in seen and not isinstance(item, type | ModuleType):
            seen[id(item)] = item
            if isinstance(item, FunctionType):
                waiting += [item.__closure__, item.__defaults__, item.__kwdefaults__]
            else:
                waiting += gc.get_referents(item)
    return False
