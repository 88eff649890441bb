"""A fitted music model, and its file: JSON that holds only names and numbers."""

from pathlib import Path
from typing import Literal, Self, get_args

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from diarcore.components import Options
from diarcore.fitted import read_fitted
from diarcore.numerics.gmm import Gmm, moments

from .statistics import N_STATISTICS
from .tracks import Floats

FORMAT_VERSION = 1
SHIPPED = Path(__file__).with_name("music.json")
VARIANCE_FLOOR = 0.03

Class = Literal["speech", "speech_with_noise", "speech_with_music", "music", "noise"]
CLASSES: tuple[Class, ...] = get_args(Class)
Numbers = tuple[float, ...]


class Layer(Options):
    weights: tuple[Numbers, ...]  # (n_inputs, n_outputs)
    biases: Numbers


class Projection(Options):
    """From the statistics to the few numbers that the Gaussians model: affine layers, with rectifiers between."""

    centres: Numbers
    scales: tuple[PositiveFloat, ...]
    layers: tuple[Layer, ...] = Field(min_length=1)

    def __call__(self, statistics: Floats) -> Floats:
        values = standardised(statistics, self.centres, self.scales)
        for depth, layer in enumerate(self.layers):
            weights, biases = np.array(layer.weights, np.float32), np.array(layer.biases, np.float32)
            values = (values.clip(0) if depth else values) @ weights + biases
        return values


class Mixture(Options):
    weights: tuple[PositiveFloat, ...] = Field(min_length=1)
    means: tuple[Numbers, ...]
    variances: tuple[tuple[PositiveFloat, ...], ...]

    @property
    def gmm(self) -> Gmm:
        return Gmm(np.array(self.weights), np.array(self.means), np.array(self.variances), VARIANCE_FLOOR)


class Model(Options):
    format_version: int = FORMAT_VERSION
    trained_on: str = ""
    projection: Projection
    classes: dict[Class, Mixture] = Field(min_length=2)

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        try:
            self.log_chances(np.zeros((1, N_STATISTICS), np.float32))
        except (ValueError, IndexError) as error:
            raise ValueError("the sizes of its parts do not agree") from error
        return self

    def log_chances(self, statistics: Floats) -> Floats:
        """(n_steps, len(CLASSES)): log p(class | step) at equal priors, and −∞ for a class that it does not have."""
        data = moments(self.projection(statistics))
        scores = np.full((len(data), len(CLASSES)), -np.inf, np.float32)
        for name, mixture in self.classes.items():
            scores[:, CLASSES.index(name)] = mixture.gmm.log_likelihoods(data)
        scores -= np.logaddexp.reduce(scores, axis=1, keepdims=True)
        return scores

    def to_json(self) -> str:
        return self.model_dump_json() + "\n"


def standardised(statistics: Floats, centres: Numbers, scales: Numbers) -> Floats:
    """Wild values are clipped, as nothing was learnt about them."""
    return ((statistics - np.array(centres, np.float32)) / np.array(scales, np.float32)).clip(-5, 5)


def read_model(path: Path) -> Model:
    return read_fitted(path, Model, name="music", key="classes", format_version=FORMAT_VERSION)
