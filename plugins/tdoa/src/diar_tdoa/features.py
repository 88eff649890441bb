"""The delay features, each made from the one before: xcorr, gcc_peaks, delays, tdoa."""

import numpy as np
from pydantic import Field

from diarcore.audio.signal import Signal
from diarcore.components import FeatureExtractor, Options
from diarcore.pairs import Pairs, Peaks
from diarcore.run import Run
from diarcore.timeline import Frames

from .gcc import Correlator
from .smoothing import Smoothing


class Search(Options):
    max_delay_s: float = Field(0.03, ge=0.0001, le=0.25)
    """The largest delay that is looked for, either way."""


class PeakSearch(Search):
    window_s: float = Field(0.5, ge=0.032, le=10)
    """The time over which each delay is measured."""
    n_best: int = Field(4, ge=1, le=32)
    """How many peaks are kept in each frame."""

    def peaks(self, signal: Signal, pairs: Pairs, hop_s: float, run: Run) -> Peaks:
        return Correlator(signal, pairs.channels, self.window_s, self.max_delay_s).peaks(hop_s, self.n_best, run)


class XCorr(FeatureExtractor, Search):
    """Every pair of microphones, with its mean GCC-PHAT peak over evenly spaced blocks."""

    name = "xcorr"
    gives = Pairs
    min_channels = 2

    blocks: int = Field(200, ge=1, le=100_000)
    """How many blocks; fewer in a recording too short to hold them."""
    block_s: float = Field(1.0, ge=0.032, le=10)
    """The length of a block."""

    def __call__(self, run: Run) -> Pairs:
        pairs = np.stack(np.triu_indices(run.filtered.n_channels, 1), axis=1)
        correlator = Correlator(run.filtered, pairs, self.block_s, self.max_delay_s)
        return Pairs(pairs, correlator.mean_heights(self.blocks, run))


class GccPeaks(FeatureExtractor, PeakSearch):
    """The highest GCC-PHAT peaks of each selected pair, with fractional delays, unsmoothed."""

    name = "gcc_peaks"
    gives = Peaks
    min_channels = 2

    hop_s: float = Field(0.01, ge=0.001, le=10)
    """The time between frames."""

    def needs(self) -> tuple[str, ...]:
        return ("xcorr",)

    def __call__(self, run: Run) -> Peaks:
        return self.peaks(run.filtered, run.pairs, self.hop_s, run)


class SmoothedDelays(FeatureExtractor, Smoothing):
    """Each selected pair's delay in seconds, chosen among gcc_peaks by Viterbi."""

    name = "delays"
    min_channels = 2

    def needs(self) -> tuple[str, ...]:
        return ("gcc_peaks",)

    def __call__(self, run: Run) -> Frames:
        peaks: Peaks = run.feature("gcc_peaks")
        return Frames(self.smooth(peaks), peaks.hop_s, peaks.hop_s / 2)


class Tdoa(FeatureExtractor):
    """The stream that is clustered: the smoothed delays, projected if the pair selector gave a projection."""

    name = "tdoa"
    min_channels = 2

    def needs(self) -> tuple[str, ...]:
        return ("delays",)

    def __call__(self, run: Run) -> Frames:
        delays: Frames = run.feature("delays")
        if (projection := run.pairs.projection) is None:
            return delays
        return Frames((delays.values @ projection).astype(np.float32), delays.hop_s, delays.first_centre_s)
