"""A fitted classifier as plain numbers. Each scores standardised statistics, and over 0 means overlap."""

from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from scipy.special import expit

from diarcore.components import Options

Doubles = NDArray[np.float64]
Numbers = tuple[float, ...]


class Polynomial(Options):
    """bias + Σ linear·x + Σ squares·x²"""

    kind: Literal["polynomial"] = "polynomial"
    bias: float
    linear: Numbers
    squares: Numbers

    def __call__(self, x: Doubles) -> Doubles:
        return self.bias + x @ self.linear + x**2 @ self.squares


class Tables(Options):
    """bias + Σ the score of the interval in which each statistic lies. An edge belongs to the interval under it."""

    kind: Literal["tables"] = "tables"
    bias: float
    edges: tuple[Numbers, ...]
    scores: tuple[Numbers, ...]

    def __call__(self, x: Doubles) -> Doubles:
        total = np.full(len(x), self.bias)
        for column, edges, scores in zip(x.T, self.edges, self.scores, strict=True):
            total += np.reshape(scores, len(edges) + 1)[np.searchsorted(edges, column)]
        return total


class Perceptron(Options):
    """bias + sigmoid(x·hidden + hidden_bias)·output"""

    kind: Literal["perceptron"] = "perceptron"
    bias: float
    hidden: tuple[Numbers, ...]
    hidden_bias: Numbers
    output: Numbers

    def __call__(self, x: Doubles) -> Doubles:
        return self.bias + expit(x @ np.array(self.hidden) + self.hidden_bias) @ self.output


Scorer = Annotated[Polynomial | Tables | Perceptron, Field(discriminator="kind")]
