"""The pitch track, and with it the one decision of which frames are voiced."""

from typing import Self

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from pydantic import Field, model_validator
from scipy.ndimage import uniform_filter1d

from diarcore.audio.signal import RATE, Samples, Signal, blocks
from diarcore.components import FeatureExtractor
from diarcore.errors import RecipeError
from diarcore.recipe import Recipe
from diarcore.run import Run
from diarcore.timeline import Frames

from . import rapt
from .rapt import HOP

LENGTH = 400  # of a frame: 25 ms
BLOCK_FRAMES = 3000
CONTEXT_FRAMES = 50  # on each side of a block, for RAPT's path to settle
RAPT_LEAD = 32  # RAPT compares a frame's first 120 samples with those a period on, so it looks about this much late
LOW_RATE = 2000  # holds what is under 1 kHz


def without_rumble(signal: Signal, frames: range, length: int) -> Samples:
    """What `read_frames` gives, less a 50 ms triangular mean: a high-pass at about 25 Hz that bends no pulse."""
    samples = signal.read_frames(frames, HOP, length + 2 * LENGTH)[0]
    return (samples - uniform_filter1d(uniform_filter1d(samples, LENGTH + 1), LENGTH + 1))[LENGTH:-LENGTH]


def on_clock(values: NDArray[np.floating]) -> Frames:
    """From (n_frames, n_dims)."""
    return Frames(values.astype(np.float32, copy=False), HOP / RATE, HOP / RATE / 2)


class F0(FeatureExtractor):
    """The pitch in Hz by RAPT, and 0 where unvoiced. It needs pysptk, as does every feature that is made from it."""

    name = "f0"

    min_hz: float = Field(60.0, ge=50)
    """The lowest pitch. RAPT misses the first 6% or so above it."""
    max_hz: float = Field(500.0, le=750)
    """The highest pitch."""
    voice_bias: float = Field(0.0, ge=-1, le=1)
    """RAPT's leaning: higher calls more frames voiced."""
    range_db: float = Field(40.0, gt=0, le=100)
    """A frame is unvoiced if its energy under 1 kHz is this far below that of the loud voiced frames."""
    max_crossings_hz: float = Field(4800.0, gt=0)
    """A frame is unvoiced if it has more zero crossings a second than this."""

    @model_validator(mode="after")
    def _wide_enough(self) -> Self:
        if self.max_hz < 2 * self.min_hz:
            raise ValueError("max_hz must be at least twice min_hz")
        return self

    def check(self, recipe: Recipe) -> None:
        try:
            rapt.load()
        except RecipeError as error:
            raise ValueError(str(error)) from error

    def __call__(self, run: Run) -> Frames:
        signal = run.enhanced
        parts = run.map(lambda frames: self._measure(signal, frames), blocks(signal.n_frames(HOP), BLOCK_FRAMES))
        hz, energy, crossings_hz = np.concatenate(list(parts), axis=1)
        voiced = (hz > 0) & (crossings_hz <= self.max_crossings_hz)
        if voiced.any():
            voiced &= energy > np.percentile(energy[voiced], 95) * 10 ** (-self.range_db / 10)
        return on_clock(np.where(voiced, hz, 0)[:, None])

    def _measure(self, signal: Signal, frames: range) -> NDArray[np.float64]:
        """(3, n_frames): RAPT's pitch, the energy under 1 kHz, and the zero crossings a second."""
        samples = without_rumble(signal, range(frames.start - CONTEXT_FRAMES, frames.stop + CONTEXT_FRAMES), LENGTH)
        hz = rapt.rapt(samples[(LENGTH - HOP) // 2 - RAPT_LEAD :], self.min_hz, self.max_hz, self.voice_bias)
        low, step = soxr.resample(samples, RATE, LOW_RATE).astype(np.float64), RATE // LOW_RATE
        energy = sliding_window_view(low**2, LENGTH // step)[:: HOP // step].sum(axis=1)
        crossings = sliding_window_view(np.diff(samples < 0), LENGTH - 1)[::HOP].sum(axis=1, dtype=np.int16)
        own = slice(CONTEXT_FRAMES, CONTEXT_FRAMES + len(frames))
        return np.stack([hz[own], energy[own], crossings[own] * (RATE / LENGTH)])
