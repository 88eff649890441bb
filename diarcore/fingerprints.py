"""What a result depends on, in two halves that are each found only once: the recording's, and the recipe's."""

from dataclasses import replace
from functools import cached_property

from diarcore.audio.recording import Recording
from diarcore.cache import Cache
from diarcore.cache.digests import digest, stamp
from diarcore.recipe import Recipe
from diarcore.recipe.schema import Scoring

_NO_RECORDING = Recording("", "", ())
_NO_RECIPE = Recipe.model_construct(detect=(), cluster=None)  # type: ignore[arg-type]


class Input:
    """Its audio is read only when needed, so that work starts at once."""

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self._stamps = {path: stamp(path) for path in recording.files}

    @cached_property
    def fingerprint(self) -> str | None:
        """None if the audio has changed since the work began."""
        found = Cache(None).fingerprint(replace(self.recording, transcript=None), _NO_RECIPE)
        if found and self.recording.transcript:  # as one value, which is far faster than word by word
            found = digest(found, self.recording.transcript).hex
        return found if all(stamp(path) == then for path, then in self._stamps.items()) else None


def recipe_fingerprint(recipe: Recipe) -> str | None:
    """With its models and code, and without `score`. None if they cannot be known."""
    return Cache(None).fingerprint(_NO_RECORDING, recipe.model_copy(update={"score": Scoring()}))
