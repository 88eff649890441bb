"""Weighted delay-and-sum, after Anguera, Wooters and Hernando (2007)."""

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from diarcore.audio.signal import RATE, Moved, Samples, Signal, Spool, blocks, to_samples
from diarcore.components import Beamformer
from diarcore.numerics.jit import kernel
from diarcore.run import Run

from .features import PeakSearch
from .selectors import reference_channel
from .smoothing import Smoothing

BLOCK_HOPS = 32
HALF_TAPS = 4  # of the filter that delays by a fraction of a sample
LEAST_CORRELATION = 0.05  # under this a correlation is chance, so tracks that share no sound are weighted alike
PEAK = 0.9


class DelayAndSum(Beamformer, Smoothing, PeakSearch):
    """Levels the channels, lines them up with the reference channel, and sums them by how well they agree."""

    name = "delay_and_sum"

    hop_s: float = Field(0.25, ge=0.01, le=10)
    """The time between changes of delays and weights."""
    adaptation: float = Field(0.05, ge=0, le=1)
    """The rate, per hop, at which weights follow the channels' correlations."""
    mute_under: float = Field(0.25, ge=0, lt=1)
    """A channel is muted for a hop when its share of the correlation is under this part of an even share."""
    level_window_s: float = Field(10.0, ge=0.1, le=60)
    """A channel is divided by the mean of its maxima over windows of this length."""

    def needs(self) -> tuple[str, ...]:
        return ("xcorr",)

    def __call__(self, signal: Signal, run: Run) -> Signal:
        hop, reference = to_samples(self.hop_s), reference_channel(run.feature("xcorr"))
        pairs = run.feature("xcorr").against(reference)
        lags = np.zeros((signal.n_frames(hop), signal.n_channels))
        lags[:, pairs.channels[:, 1]] = self.smooth(self.peaks(signal, pairs, self.hop_s, run)) * RATE
        gains = level_gains(signal, to_samples(self.level_window_s), run)
        margin = int(np.abs(lags).max()) + HALF_TAPS + 1
        pieces = blocks(len(lags), BLOCK_HOPS)

        def read(hops: range) -> Samples:
            return signal.read_frames(hops, hop, 2 * hop + 2 * margin)

        def correlate(hops: range) -> NDArray[np.float64]:
            samples, steered = read(hops), np.empty((signal.n_channels, hop), np.float32)
            grams = []
            for n, t in enumerate(hops):
                steer(steered, samples, n * hop + hop // 2 + margin + lags[t])
                grams.append(steered @ steered.T)
            return mean_correlations(np.array(grams, np.float64))

        correlations = np.concatenate(list(run.map(correlate, pieces)))
        weights = channel_weights(correlations, self.adaptation, self.mute_under) * gains

        def mix(hops: range) -> Samples:
            around = range(hops.start - 1, hops.stop + 1)  # the first and last hop's settings reach the very ends
            rows = np.clip(around, 0, len(lags) - 1)
            start = hop - (-hop // 2)
            return _sum(read(around), margin + lags[rows], weights[rows], hop)[start : start + len(hops) * hop]

        summed, peak = Spool(), 0.0
        for samples in run.map(mix, pieces):
            summed.append(samples[: signal.n_samples - summed.n_samples])
            peak = max(peak, float(np.abs(samples).max()))
        return Signal((Moved(summed, gain=PEAK / peak if peak else 1.0),))


def level_gains(signal: Signal, window: int, run: Run) -> NDArray[np.float64]:
    """One over each channel's mean maximum, which a door slam hardly moves. Silent windows do not count."""

    def highest(samples: range) -> Samples:
        block = signal.read(samples.start, samples.stop)
        return np.maximum(block.max(axis=1), -block.min(axis=1))

    maxima = np.array(list(run.map(highest, blocks(signal.n_samples, window), progress=False)), np.float64)
    return (maxima > 0).sum(axis=0) / maxima.sum(axis=0).clip(1e-20)


def mean_correlations(grams: NDArray[np.float64]) -> NDArray[np.float64]:
    """(n_hops, n_channels): each channel's mean normalised correlation with the others, from their inner products."""
    norms = np.sqrt(np.einsum("tcc->tc", grams)) + 1e-20
    cosines = grams / norms[:, :, None] / norms[:, None, :]
    return (cosines.sum(axis=2) - np.einsum("tcc->tc", cosines)) / (grams.shape[1] - 1)


def channel_weights(correlations: NDArray[np.float64], adaptation: float, mute_under: float) -> NDArray[np.float64]:
    """W[0] = 1/M; W[t] = (1 − α)·W[t−1] + α·share[t]; 0 where share < mute_under/M; then scaled to sum to 1."""
    shares = correlations.clip(LEAST_CORRELATION)
    shares /= shares.sum(axis=1, keepdims=True)
    weights = np.full_like(shares, 1 / shares.shape[1])
    for t in range(1, len(shares)):
        weights[t] = (1 - adaptation) * weights[t - 1] + adaptation * shares[t]
    weights[shares < mute_under / shares.shape[1]] = 0
    return weights / weights.sum(axis=1, keepdims=True)


@kernel
def steer(out: Samples, samples: Samples, starts: NDArray[np.float64]) -> None:
    """out[c, i] = samples[c, starts[c] + i], between the samples by a windowed sinc."""
    taps = np.empty(2 * HALF_TAPS, np.float32)
    for c in range(len(out)):
        whole = int(starts[c])
        for k in range(2 * HALF_TAPS):
            distance = k - HALF_TAPS + 1 - (starts[c] - whole)
            taps[k] = np.sinc(distance) * np.sinc(distance / HALF_TAPS)
        row, source = out[c], samples[c, whole - HALF_TAPS + 1 :]
        for i in range(len(row)):
            value = np.float32(0)
            for k in range(2 * HALF_TAPS):
                value += taps[k] * source[i + k]
            row[i] = value


@kernel
def _sum(samples: Samples, starts: NDArray[np.float64], weights: NDArray[np.float64], hop: int) -> Samples:
    """Each hop's steered and weighted sum under a triangle two hops long, overlapped and added."""
    summed = np.zeros((len(starts) + 1) * hop, np.float32)
    steered = np.empty((len(samples), 2 * hop), np.float32)
    triangle = (1 - np.abs(np.arange(2 * hop) + 0.5 - hop) / hop).astype(np.float32)
    for t in range(len(starts)):
        steer(steered, samples, t * hop + starts[t])
        out = summed[t * hop :]
        for c in range(len(samples)):
            row, weight = steered[c], np.float32(weights[t, c])
            for i in range(2 * hop):
                out[i] += weight * triangle[i] * row[i]
    return summed
