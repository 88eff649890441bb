"""Who speaks when within short windows. A window's speakers are numbered afresh: they are local to it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from diarcore.timeline import Frames

Floats = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class LocalSpeakers:
    """Windows of equal length that cover the recording, and may overlap, on one grid of frames."""

    active: Floats  # (n_windows, n_frames, n_local): the probability that each local speaker speaks
    several: Floats  # (n_windows, n_frames): the probability that two or more do
    anyone: Floats  # (n_windows, n_frames): the probability that at least one does
    starts: NDArray[np.intp]  # (n_windows,): each window's first frame on the grid, rising from 0
    hop_s: float
    first_centre_s: float

    @property
    def length(self) -> int:
        return self.active.shape[1]

    @property
    def n_frames(self) -> int:
        return int(self.starts[-1]) + self.length

    @property
    def clock(self) -> tuple[float, float]:
        return self.hop_s, self.first_centre_s

    @cached_property
    def weights(self) -> Floats:
        """(n_windows, n_frames): each window's say in each of its frames, most in its middle. A frame's sum to 1."""
        taper = np.sin(np.pi * (np.arange(self.length) + 0.5) / self.length).astype(np.float32)
        frames = self.starts[:, None] + np.arange(self.length)
        return taper / np.bincount(frames.ravel(), np.tile(taper, len(frames)))[frames].astype(np.float32)

    def merge(self, values: Floats) -> Frames:
        """From (n_windows, n_frames, n_dims) to the weighted mean over the windows that hold each frame."""
        merged = np.zeros((self.n_frames, values.shape[2]), np.float32)
        for start, window, weight in zip(self.starts, values, self.weights, strict=True):
            merged[start : start + self.length] += window * weight[:, None]
        return Frames(merged, *self.clock)

    def nearest(self, values: NDArray[Any]) -> NDArray[Any]:
        """From (n_windows, n_frames) to each frame's value in the window whose middle is nearest."""
        frames = np.arange(self.n_frames)
        windows = np.searchsorted((self.starts[1:] + self.starts[:-1] + self.length) // 2, frames, side="right")
        return values[windows, frames - self.starts[windows]]

    @cached_property
    def counts(self) -> Frames:
        """The probabilities of at least one speaker, and of at least two."""
        return self.merge(np.stack([self.anyone, self.several], axis=2))
