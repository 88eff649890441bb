"""A fitted overlap model, and its file: JSON that holds only names and numbers."""

from pathlib import Path
from typing import Self

import numpy as np
from pydantic import PositiveFloat, PositiveInt, model_validator

from diarcore.components import Options
from diarcore.fitted import read_fitted

from .scorers import Doubles, Numbers, Scorer

FORMAT_VERSION = 1
SHIPPED = Path(__file__).with_name("overlap.json")


class Model(Options):
    format_version: int = FORMAT_VERSION
    classifier: str
    trained_on: str = ""
    min_channels: PositiveInt = 1
    statistics: tuple[str, ...]  # each <feature>.<statistic>
    centres: Numbers
    scales: tuple[PositiveFloat, ...]
    scorer: Scorer
    slope: float = 1.0  # the log-odds of overlap are slope · score + offset
    offset: float = 0.0

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if not len(self.statistics) == len(self.centres) == len(self.scales) > 0:
            raise ValueError("there must be a centre and a scale for each statistic")
        if self.log_odds(np.zeros((1, len(self.statistics)))).shape != (1,):
            raise ValueError("the scorer does not give one score")
        return self

    @property
    def features(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name.rpartition(".")[0] for name in self.statistics))

    def log_odds(self, values: Doubles) -> Doubles:
        """From (n_frames, n_statistics)."""
        return self.slope * self.scorer((values - self.centres) / self.scales) + self.offset

    def to_json(self) -> str:
        return self.model_dump_json(indent=1) + "\n"


def read_model(path: Path) -> Model:
    return read_fitted(path, Model, name="overlap", key="scorer", format_version=FORMAT_VERSION)
