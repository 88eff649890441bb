"""What makes a clip, and what a recipe needs in order to find them."""

from collections.abc import Callable
from dataclasses import dataclass
from math import isfinite

from diarcore import defaults
from diarcore.components import Detector
from diarcore.errors import UsageError
from diarcore.recipe import Recipe, load_recipe
from diarcore.recipe.schema import to_data
from diarcore.registry import Registry

MUSIC_DETECTOR = "music"
UNDER_SPEECH = "speech_with_music"


@dataclass(frozen=True, kw_only=True)
class Rules:
    min_s: float = defaults.CLIP_MIN_S
    max_s: float = defaults.CLIP_MAX_S
    max_pause_s: float = defaults.CLIP_MAX_PAUSE_S  # a longer pause always ends a clip
    margin_s: float = defaults.CLIP_MARGIN_S  # kept clear of other people's turns
    min_confidence: float = defaults.CLIP_MIN_CONFIDENCE
    keep_music: bool = False  # keep speech that has music under it
    beamformed: bool = False  # cut from the recipe's enhanced signal, not from a microphone

    def __post_init__(self) -> None:
        times_s = self.min_s, self.max_s, self.max_pause_s, self.margin_s
        if not all(isfinite(time_s) and time_s >= 0 for time_s in times_s):
            raise UsageError("The lengths of clips, pauses and margins are seconds, from 0 up.")
        if self.min_s >= self.max_s:
            raise UsageError(
                f"Clips cannot last at least {self.min_s:g} s and at most {self.max_s:g} s. "
                "They end at pauses, so they need a range, such as 2 to 15 s."
            )
        if not 0 <= self.min_confidence <= 1:
            raise UsageError(f"The least confidence is from 0 to 1, not {self.min_confidence:g}.")


def default_recipe(rules: Rules) -> str:
    return defaults.BEAMFORMED_RECIPE if rules.beamformed else defaults.DEFAULT_RECIPE


def for_extraction(
    recipe: Recipe, rules: Rules, registry: Registry, tell: Callable[[str], None]
) -> tuple[Recipe, Detector | None]:
    """A detector of music under speech, if one is wanted and the recipe has none; and the recipe with its features.

    It runs beside the recipe and not in it, so that the speakers are those of `diar recipe`.
    """
    if rules.beamformed and recipe.beamform is None:
        raise UsageError("This recipe has no beamformer to cut from. Give it one: --set beamform=delay_and_sum")
    if rules.keep_music or any(UNDER_SPEECH in detector.labels for detector in recipe.detect):
        return recipe, None
    if MUSIC_DETECTOR not in registry.components(Detector):
        tell(f"The detector '{MUSIC_DETECTOR}' is not installed, so clips may have music under them.")
        return recipe, None
    keen = {"use": MUSIC_DETECTOR, "sensitivity": 1}  # a missed bed spoils a clip, and a false one only loses it
    both = load_recipe(recipe, {"detect": [*to_data(recipe.detect), keen]}, registry=registry)
    return recipe.model_copy(update={"features": both.features | recipe.features}), both.detect[-1]
