"""The detector: a fitted model's chances, made into regions."""

from pathlib import Path

import numpy as np
from pydantic import Field, field_validator
from scipy.special import expit

from diarcore.components import Detector
from diarcore.errors import RecipeError
from diarcore.numerics.viterbi import min_duration_path
from diarcore.run import Run
from diarcore.timeline import Region, stretches

from .model import SHIPPED, read_model
from .statistics import statistics

HOP_S = 0.05


class Overlap(Detector):
    """Finds where several people speak at once. The shipped model needs two microphones."""

    name = "overlap"
    labels = ("overlap",)

    model: Path | None = None
    """A file from `diar train overlap`, in place of the shipped model."""
    threshold: float = Field(0.5, gt=0, lt=1)
    """The least probability of overlap. Lower finds more, and more that is not."""
    min_duration_s: float = Field(0.2, gt=0, le=60)
    """The shortest overlap, and the shortest gap between two."""

    @field_validator("model")
    @classmethod
    def _readable(cls, path: Path | None) -> Path | None:
        read_model(path or SHIPPED)
        return path

    def needs(self) -> tuple[str, ...]:
        return read_model(self.model or SHIPPED).features

    def __call__(self, run: Run) -> list[Region]:
        model, signal = read_model(self.model or SHIPPED), run.channels.signal
        if signal.n_channels < model.min_channels:
            run.note(f"Overlap is not looked for: that takes {model.min_channels} microphones.")
            return []
        times_s = HOP_S * (np.arange(signal.duration_s // HOP_S + 1) + 0.5)
        columns = statistics(run, model.features, times_s)
        if missing := [name for name in model.statistics if name not in columns]:
            raise RecipeError(f"The overlap model needs {missing[0]}. Give its feature the settings of the training.")
        chances = expit(model.log_odds(np.stack([columns[name] for name in model.statistics], axis=1, dtype=float)))
        gains = np.column_stack([np.zeros_like(chances), chances - self.threshold])
        found = min_duration_path(gains, round(self.min_duration_s / HOP_S), 0.0)
        return [
            Region(start * HOP_S, stop * HOP_S, "overlap", float(chances[start:stop].mean()))
            for start, stop in stretches(found)
            if found[start]
        ]
