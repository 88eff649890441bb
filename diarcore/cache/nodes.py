"""One run's nodes: each is found in the cache or computed, once, while what it depends on is traced."""

import gc
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FunctionType, ModuleType
from typing import Any, TypeVar

from diarcore.audio.recording import Recording
from diarcore.cache.codec import intact, sealed
from diarcore.cache.digests import Files
from diarcore.cache.facts import ALWAYS, EVERYTHING, UNKNOWABLE, Facts
from diarcore.cache.layers import Cache
from diarcore.cache.trace import Entry, Trace
from diarcore.errors import RecipeError
from diarcore.recipe.schema import Recipe
from diarcore.voices import Voices

T = TypeVar("T")

OUTSIDE = ""  # the key of what is done outside any node, such as clustering


class Nodes:
    def __init__(self, recording: Recording, recipe: Recipe, cache: Cache | None) -> None:
        self.entries: dict[str, Entry] = {}
        self.whole = Trace(costs_s={OUTSIDE: 0.0})
        self.own_s = 0.0  # spent on the cache
        self._cache = cache
        self._facts = Facts(recording, recipe, cache.files if cache else Files())
        self._open = {OUTSIDE: self.whole}  # the nodes being computed, outermost first

    @property
    def current(self) -> Trace:
        return next(reversed(self._open.values()))

    @property
    def computing(self) -> bool:
        return len(self._open) > 1

    def depend(self, *names: str) -> None:
        """Say that the node being computed, or else the run, is about to use these facts."""
        if not self.computing:
            self.whole.facts.update(names)
        elif self._cache and not self.current.facts.issuperset(names):
            self.current.facts.update(names)
            with self._timed():
                self._facts.key("", names)  # now, so that a file that changes while it is in use is noticed

    def spend(self, seconds: float) -> None:
        self.current.costs_s[next(reversed(self._open))] += seconds

    def once(self, key: str, compute: Callable[[], T], on_hit: Callable[[Trace, float], None]) -> T:
        """If the cache has it, `on_hit` is told its trace and the seconds that finding it took."""
        if key not in self.entries:
            if key in self._open:
                raise RecipeError(f"These need each other's results: {' > '.join([*self._open, key][1:])}.")
            before_s = self.own_s
            with self._timed():
                found = self._cache.find(key, self._facts) if self._cache else None
            if found:
                on_hit(found.trace, self.own_s - before_s)
            self.entries[key] = found or self._computed(key, compute)
        self.current.include(self.entries[key].trace)
        return self.entries[key].value

    def _computed(self, key: str, compute: Callable[[], Any]) -> Entry:
        asker, trace = self.current, Trace(costs_s={key: 0.0})
        self._open[key] = trace
        try:
            self.depend(*ALWAYS)
            value = compute()
        except BaseException:
            asker.facts.add(UNKNOWABLE)  # it may carry on without this node, which may not fail next time
            raise
        finally:
            del self._open[key]
        if not self._cache:
            return Entry(value, trace)
        with self._timed():
            entry = sealed(value, trace)
            if not all(intact(self.entries[used]) for used in trace.costs_s if used in self.entries):
                trace.facts.add(UNKNOWABLE)  # it was made from a value that some component changed in place
            elif not _holds(value, self):
                self._cache.keep(key, self._facts, entry)
            elif type(value) is not Voices or _holds(value.model, self):
                # It can ask this run for anything later, and remember the answer for the next node that uses it.
                trace.facts.update(EVERYTHING)
        return entry

    @contextmanager
    def _timed(self) -> Iterator[None]:
        start_s = time.perf_counter()
        yield
        self.own_s += time.perf_counter() - start_s


def _holds(value: object, target: object) -> bool:
    """Whether `target` can be reached from `value`, other than through a module or one of its classes."""
    seen: dict[int, object] = {}
    waiting: list[Any] = [value]
    while waiting:
        item = waiting.pop()
        kind = type(item)
        if item is target:
            return True
        lasting = issubclass(kind, ModuleType) or (issubclass(kind, type) and "<locals>" not in item.__qualname__)
        if id(item) not in seen and not lasting:
            seen[id(item)] = item
            if kind is FunctionType:
                waiting += [item.__closure__, item.__defaults__, item.__kwdefaults__]
            else:
                waiting += gc.get_referents(item)
    return False
