"""Voice embeddings, computed only for the stretches that are asked about."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from diarcore.audio.signal import Samples, Signal, to_samples
from diarcore.components import Options
from diarcore.timeline import Spans

if TYPE_CHECKING:
    from diarcore.run import Run


class Trust(Options):
    """How a voice model's cosines are to be read. The defaults suit CAM++."""

    half_s: float = Field(2.0, gt=0)
    """Two samples of one voice, each this long, have a cosine of about a half."""
    threshold: float = Field(0.6, gt=0, lt=1)
    """Two long samples with this cosine are as likely one person as two."""
    doubt: float = Field(0.05, gt=0)
    """A cosine this much higher makes one person e times as likely."""
    known_threshold: float = Field(0.5, gt=0, lt=1)
    """As `threshold`, between an enrolled voice and a speaker in another recording."""
    known_doubt: float = Field(0.05, gt=0)
    """As `doubt`, between those two."""

    def clarity(self, seconds: NDArray[np.float64]) -> NDArray[np.float64]:
        """The cosine between a sample of each length and its speaker's true voice."""
        return np.sqrt(seconds / (seconds + self.half_s))

    def across_recordings(self) -> Trust:
        return self.model_copy(update={"threshold": self.known_threshold, "doubt": self.known_doubt})


@dataclass(frozen=True)
class Voices:
    """A voice model, set to listen to one run's enhanced signal."""

    kind: str  # names the model: only embeddings of one kind can be compared
    model: Callable[[Samples], NDArray[np.float32]]  # any number of samples to a vector; called from several threads
    run: Run
    trust: Trust = field(default_factory=Trust)

    def embed(self, stretches: Sequence[Spans]) -> NDArray[np.float32]:
        """(n_stretches, n_dims) unit vectors. A stretch's spans are heard as one. There is at least one stretch."""

        def listen() -> NDArray[np.float32]:
            signal = self.run.enhanced
            return np.array(list(self.run.map(lambda spans: self.model(_joined(signal, spans)), stretches)))

        vectors = self.run.answer(self, "embed", repr([list(spans) for spans in stretches]), listen)
        vectors = vectors - vectors.mean(axis=1, keepdims=True)  # so that models that end in a ReLU have the same scale
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)


def _joined(signal: Signal, spans: Spans) -> Samples:
    return np.concatenate([signal.read(to_samples(start_s), to_samples(end_s))[0] for start_s, end_s in spans])
