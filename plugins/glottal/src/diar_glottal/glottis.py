"""The one inverse-filtering analysis that the glottal streams share."""

import numpy as np
from pydantic import Field

from diarcore.audio.signal import RATE, Signal, blocks
from diarcore.components import FeatureExtractor
from diarcore.numerics.stft import Floats, hann
from diarcore.run import Run
from diarcore.timeline import Frames

from . import source
from .lpc import split
from .lsf import line_frequencies
from .pitch import LENGTH, on_clock, without_rumble
from .rapt import HOP

BLOCK_FRAMES = 500
REACH = 512  # samples on each side of a frame's centre: more than the analysis reads
LOWEST_HZ, HIGHEST_HZ = 50, 790  # the source's window must hold its periods, and the spectrum its ten harmonics


class Glottis(FeatureExtractor):
    """Inverse filtering of the voiced frames: what lsf, lsfsource, hnr, harmonics, h1h2 and naq are read from."""

    name = "glottis"
    gives = dict

    tract_order: int = Field(30, ge=2, le=50, multiple_of=2)
    """The order of the vocal tract's model, and so the size of lsf."""
    source_order: int = Field(10, ge=2, le=30, multiple_of=2)
    """The order of the glottal flow's model, and so the size of lsfsource."""

    def needs(self) -> tuple[str, ...]:
        return ("f0",)

    def __call__(self, run: Run) -> dict[str, Frames]:
        signal = run.enhanced
        count = signal.n_frames(HOP)
        hz = run.feature("f0").at((np.arange(count) + 0.5) * HOP / RATE)[:, 0]
        parts = blocks(count, BLOCK_FRAMES)
        whole: dict[str, Floats] = {}
        for frames, part in zip(parts, run.map(lambda own: self._analyse(signal, own, hz[own]), parts), strict=True):
            for name, values in part.items():
                if name not in whole:
                    whole[name] = np.zeros((count, values.shape[1]), np.float32)
                whole[name][frames.start : frames.stop][hz[frames] > 0] = values
        return {name: on_clock(values) for name, values in whole.items()}

    def _analyse(self, signal: Signal, frames: range, hz: Floats) -> dict[str, Floats]:
        """Each measure of the voiced ones among these frames."""
        samples, voiced = without_rumble(signal, frames, 2 * REACH).astype(np.float64), np.flatnonzero(hz > 0)
        hz, window = hz[voiced].clip(LOWEST_HZ, HIGHEST_HZ), hann(LENGTH).astype(np.float64)
        tracts, sources, derivatives = split(
            samples, REACH + HOP * voiced, window, source.SOURCE_LENGTH, self.tract_order, self.source_order
        )
        levels = source.levels_db(derivatives)
        harmonics = source.harmonics(levels, hz)
        return {
            "lsf": line_frequencies(tracts).astype(np.float32),
            "lsfsource": line_frequencies(sources).astype(np.float32),
            "hnr": source.hnr(levels, hz),
            "harmonics": harmonics,
            "h1h2": harmonics[:, :1],
            "naq": source.naq(derivatives, hz),
        }
