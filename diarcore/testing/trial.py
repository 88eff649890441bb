"""One component in a recipe, and what every call of it must keep to, whatever its kind."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from diarcore.audio.recording import ArrayAudio, Recording
from diarcore.audio.signal import RATE, Samples
from diarcore.cache import Cache
from diarcore.clusters import StreamFrames
from diarcore.labels import Labels
from diarcore.local import LocalSpeakers
from diarcore.pairs import Pairs, Peaks
from diarcore.recipe.schema import Recipe, components_in
from diarcore.run import Run
from diarcore.testing.sounds import SEATS, babble, conversation, meeting
from diarcore.testing.values import about, fingerprint, is_finite, require
from diarcore.timeline import Frames, Turn

T = TypeVar("T")

FOUR, TWO, ONE, SILENCE, CLIP = "four microphones", "two microphones", "one microphone", "silence", "a clip of 0.2 s"


@dataclass(frozen=True, eq=False)
class Scene:
    samples: Samples  # (n_channels, n_samples)
    turns: tuple[Turn, ...]

    @property
    def duration_s(self) -> float:
        return self.samples.shape[1] / RATE

    @property
    def recording(self) -> Recording:
        return Recording("meeting", "meeting", (ArrayAudio(self.samples, RATE),), Labels(self.turns))


@cache
def scenes() -> Mapping[str, Scene]:
    turns = tuple(conversation("ABA", turn_s=2.6, pause_s=0.7))
    samples = meeting(turns, SEATS)[:, :-77]  # so that it ends within a frame
    return {
        FOUR: Scene(samples, turns),
        TWO: Scene(samples[:2], turns),
        ONE: Scene(samples[:1], turns),
        SILENCE: Scene(np.zeros((2, 2 * RATE), np.float32), ()),
        CLIP: Scene(np.stack([babble(0.2), np.roll(babble(0.2), 5)]), (Turn(0.0, 0.2, "A"),)),
    }


class WatchedRun(Run):
    """Remembers what it has handed out, and gives the caller only the features that it has declared."""

    def __init__(self, scene: Scene, recipe: Recipe, needs: set[str]) -> None:
        super().__init__(scene.recording, recipe, threads=2, cache=Cache(None))
        self._needs = needs
        self.asked_for_streams = False
        self.shared: dict[str, tuple[object, list[object]]] = {}

    def feature(self, name: str) -> Any:
        declared = self._nodes.computing or name in self._needs
        require(declared, f"needs() must name every feature that it asks the run for, and lacks '{name}'.")
        return super().feature(name)

    @property
    def all_pairs(self) -> Pairs:
        return super().feature("xcorr")

    @property
    def streams(self) -> list[StreamFrames]:
        needs, self._needs = self._needs, set(self._recipe.streams)
        streams = super().streams
        self._needs, self.asked_for_streams = needs, True
        return streams

    def _once(self, key: str, compute: Callable[[], T]) -> T:
        value = super()._once(key, compute)
        if key not in self.shared:
            self.shared[key] = value, fingerprint(value)
        return value


@dataclass(frozen=True)
class Trial:
    component: Any  # as the recipe built it
    recipe: Recipe
    example: Path | None = None  # a folder of the corpus, for a corpus reader

    @contextmanager
    def on(self, name: str) -> Iterator[tuple[Scene, WatchedRun]]:
        needs = {feature for _, part in components_in(self.component) for feature in part.needs()}
        with about(f"given {name}"):
            yield scenes()[name], WatchedRun(scenes()[name], self.recipe, needs)

    def call(self, *arguments: object, method: str = "__call__", **keywords: object) -> Any:
        """What the component returns, once it has kept to what all kinds must."""
        given = [*arguments, *keywords.values()]
        runs, before = [item for item in given if isinstance(item, WatchedRun)], fingerprint(given)
        value = getattr(self.component, method)(*arguments, **keywords)
        first = fingerprint(value)
        require(fingerprint(given) == before, "it must not change its arguments, which are shared. Work on a copy.")
        for run in runs:
            for key, (shared, then) in run.shared.items():
                require(fingerprint(shared) == then, f"it must not change the run's {key}, which is shared. Copy it.")
        # In a type of its own, a feature may mark what is missing with NaN. The core's types have no such mark.
        own_type = getattr(self.component, "gives", Frames) not in (Frames, Pairs, Peaks, LocalSpeakers)
        require(is_finite(value, or_nan=own_type), "every number that it returns must be finite, not NaN or infinite.")
        if self.component.cacheable:
            require(
                fingerprint(getattr(self.component, method)(*arguments, **keywords)) == first,
                "the same input must give the same output. Seed what is random, or set `cacheable = False`.",
            )
        return value
