"""The delay features: xcorr and coarse_delays of all pairs, then gcc_peaks, delays and tdoa of the selected ones."""

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from diarcore.audio.signal import Signal, blocks, to_samples
from diarcore.components import FeatureExtractor, Options
from diarcore.pairs import Pairs, Peaks
from diarcore.run import Run
from diarcore.timeline import Frames

from .gcc import Correlator
from .pca import principal_components
from .smoothing import GROUP, Smoothing
from .weightings import Weighting

BATCH = 1 << 22  # frames × pairs whose peaks coarse_delays holds at once
CHANCE_HEIGHT = 0.05  # the highest GCC peak of unrelated sounds over half a second is mostly lower
NOTHING_SHARED = "The microphones share no sound, so their delays are not used. For a call, `diar run` does better."


class Search(Options):
    max_delay_s: float = Field(0.03, ge=0.0001, le=0.25)
    """The largest delay that is looked for, either way."""
    weighting: Weighting = "phat"
    """How frequencies count in the correlation: phat, none, roth, scot, eckart or hannan_thomson."""

    def correlator(self, signal: Signal, pairs: NDArray[np.intp], window_s: float) -> Correlator:
        return Correlator(signal, pairs, window_s, self.max_delay_s, self.weighting)


class PeakSearch(Search):
    window_s: float = Field(0.5, ge=0.032, le=10)
    """The time over which each delay is measured."""
    n_best: int = Field(4, ge=1, le=32)
    """How many peaks are kept in each frame."""

    def peaks(self, signal: Signal, pairs: Pairs, hop_s: float, run: Run) -> Peaks:
        return self.correlator(signal, pairs.channels, self.window_s).peaks(hop_s, self.n_best, run)


class XCorr(FeatureExtractor, Search):
    """Every pair of microphones, with its mean GCC peak over evenly spaced blocks."""

    name = "xcorr"
    gives = Pairs
    min_channels = 2

    blocks: int = Field(200, ge=1, le=100_000)
    """How many blocks; fewer in a recording too short to hold them."""
    block_s: float = Field(1.0, ge=0.032, le=10)
    """The length of a block."""

    def __call__(self, run: Run) -> Pairs:
        pairs = np.stack(np.triu_indices(run.filtered.n_channels, 1), axis=1)
        heights = self.correlator(run.filtered, pairs, self.block_s).heights(self.blocks, run)
        return Pairs(pairs, heights.mean(axis=0, dtype=np.float64))


class CoarseDelays(FeatureExtractor, Smoothing, PeakSearch):
    """The smoothed delay in seconds of every pair in xcorr, a few times a second, for pair selectors to judge by."""

    name = "coarse_delays"
    min_channels = 2

    hop_s: float = Field(0.25, ge=0.01, le=10)
    """The time between frames."""

    def needs(self) -> tuple[str, ...]:
        return ("xcorr",)

    def __call__(self, run: Run) -> Frames:
        pairs: Pairs = run.feature("xcorr")
        size = GROUP * max(BATCH // GROUP // run.filtered.n_frames(to_samples(self.hop_s)), 1)
        columns = []
        for batch in blocks(len(pairs), size):
            peaks = self.peaks(run.filtered, pairs.select(np.array(batch)), self.hop_s, run)
            columns.append(self.smooth(peaks))
        return Frames(np.concatenate(columns, axis=1), peaks.hop_s, peaks.hop_s / 2)


class GccPeaks(FeatureExtractor, PeakSearch):
    """The highest GCC peaks of each selected pair, with fractional delays, unsmoothed."""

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
    """The stream that is clustered: the smoothed delays, projected or reduced if the pair selector asks for it."""

    name = "tdoa"
    min_channels = 2

    min_height: float = Field(2 * CHANCE_HEIGHT, ge=0, le=1)
    """If no pair's peak reaches this for a hundredth of the time, delays are chance, and the stream is all 0."""

    def needs(self) -> tuple[str, ...]:
        return ("delays", "gcc_peaks")

    def __call__(self, run: Run) -> Frames:
        delays: Frames = run.feature("delays")
        values, pairs = delays.values, run.pairs
        if pairs.xcorr.max() < self.min_height / 2 and self._by_chance(run.feature("gcc_peaks")):
            run.note(NOTHING_SHARED)
            values = np.zeros_like(values)
        if pairs.projection is not None:
            values = (values @ pairs.projection).astype(np.float32)
        if pairs.n_components is not None:
            values = principal_components(values, pairs.n_components)
        return Frames(values, delays.hop_s, delays.first_centre_s)

    def _by_chance(self, peaks: Peaks) -> bool:
        return bool(np.mean(peaks.heights[:, :, 0] >= self.min_height, axis=0).max() < 0.01)
