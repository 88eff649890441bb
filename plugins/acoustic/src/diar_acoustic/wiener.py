"""Noise reduction on each channel, after Adami and others (2002)."""

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from diarcore.audio.signal import Samples, Signal, Spool, blocks, to_samples
from diarcore.components import Filter
from diarcore.numerics.jit import kernel
from diarcore.numerics.stft import hann, istft, power, stft
from diarcore.run import Run

BLOCK_FRAMES = 1000
SMOOTHING_FRAMES = 9  # of the energy that tells speech from noise


class Wiener(Filter):
    """Takes steady noise out of each channel, knowing it from the frames without speech."""

    name = "wiener"

    window_s: float = Field(0.02, ge=0.004, le=0.128)
    """The length of a frame. Frames overlap by half."""
    noise_margin_db: float = Field(2.0, ge=0)
    """Frames within this of the channel's 5th percentile of energy are noise."""
    over_subtraction_low_snr: float = Field(3.125, ge=0)
    """How many times the noise is subtracted from a frame whose SNR is 0 dB or less."""
    over_subtraction_high_snr: float = Field(1.25, ge=0)
    """The same at 20 dB or more. In between it is linear in dB."""
    gain_floor: float = Field(0.1, gt=0, le=1)
    """The least gain, as an amplitude."""

    @property
    def hop(self) -> int:
        return to_samples(self.window_s / 2)

    def __call__(self, signal: Signal, run: Run) -> Signal:
        channels = [signal.select([channel]) for channel in range(signal.n_channels)]
        noises = list(run.map(self.noise_spectrum, channels, progress=False))
        spools = tuple(Spool() for _ in channels)
        jobs = [
            (c, frames) for c, one in enumerate(channels) for frames in blocks(one.n_frames(self.hop), BLOCK_FRAMES)
        ]
        filtered = run.map(lambda job: self._filter(channels[job[0]], job[1], noises[job[0]]), jobs)
        for (c, _), samples in zip(jobs, filtered, strict=True):
            spools[c].append(samples[: channels[c].n_samples - spools[c].n_samples])
        return Signal(spools)

    def noise_spectrum(self, channel: Signal) -> Samples:
        """The mean power spectrum of all the frames without speech. Digital silence is not noise."""
        hop, window = self.hop, np.sqrt(hann(2 * self.hop))
        pieces = blocks(channel.n_frames(hop), BLOCK_FRAMES)
        energy = np.concatenate([_energies(channel.read_frames(frames, hop, hop)[0], hop) for frames in pieces])
        around = np.lib.stride_tricks.sliding_window_view(
            np.pad(energy, SMOOTHING_FRAMES // 2, "edge"), SMOOTHING_FRAMES
        )
        level, heard = around.mean(axis=1), around.min(axis=1) > 0
        total = np.zeros(hop + 1)
        if not heard.any():
            return total.astype(np.float32)
        is_noise = heard & (level <= np.percentile(level[heard], 5) * 10 ** (self.noise_margin_db / 10))
        for frames in pieces:
            if len(which := np.flatnonzero(is_noise[frames.start : frames.stop])):
                total += power(stft(channel.read_frames(frames, hop, 2 * hop)[0], window, hop, 2 * hop, which)).sum(0)
        return (total / is_noise.sum()).astype(np.float32)

    def _filter(self, channel: Signal, frames: range, noise: Samples) -> Samples:
        """The filtered samples of those frames. Two more on each side make blocks join exactly."""
        hop, window = self.hop, np.sqrt(hann(2 * self.hop))
        samples = channel.read_frames(range(frames.start - 2, frames.stop + 2), hop, 2 * hop)[0]
        spectra = stft(samples, window, hop, 2 * hop)
        low, high = self.over_subtraction_low_snr, self.over_subtraction_high_snr
        gains = wiener_gains(power(spectra), noise, low, high, self.gain_floor)
        _apply_smoothed(spectra.view(np.float32), gains)
        start = 2 * hop - (-hop // 2)
        return istft(spectra, window, hop)[start : start + len(frames) * hop]


@kernel
def _energies(samples: Samples, hop: int) -> NDArray[np.float32]:
    """Of each frame's first difference, which rumble does not sway."""
    energies = np.empty(len(samples) // hop, np.float32)
    for t in range(len(energies)):
        frame, total = samples[t * hop : (t + 1) * hop], np.float32(0)
        for i in range(hop - 1):
            total += (frame[i + 1] - frame[i]) * (frame[i + 1] - frame[i])
        energies[t] = total
    return energies


@kernel
def wiener_gains(powers: Samples, noise: Samples, low: float, high: float, floor: float) -> Samples:
    """max(1 − γ·N/X, floor), where γ goes from `low` to `high` as the frame's ΣX/ΣN goes from 0 to 20 dB."""
    gains = np.empty_like(powers)
    noise_total, least, tiny = noise.sum() + 1e-30, np.float32(floor), np.float32(1e-30)
    for t in range(len(powers)):
        frame, gain, total = powers[t], gains[t], tiny
        for k in range(len(noise)):
            total += frame[k]
        snr_db = 10 * np.log10(total / noise_total)
        factor = np.float32(low + (high - low) * min(max(snr_db / 20, 0.0), 1.0))
        for k in range(len(noise)):
            value = np.float32(1) - factor * noise[k] / (frame[k] + tiny)
            gain[k] = value if value > least else least
    return gains


@kernel
def _apply_smoothed(parts: Samples, gains: Samples) -> None:
    """Multiply spectra, as (real, imaginary) pairs, by the gains averaged over three frames and three bins."""
    n_frames, n_bins = gains.shape
    summed = np.empty(n_bins + 2, np.float32)
    for t in range(n_frames):
        before, now, after, row = gains[max(t - 1, 0)], gains[t], gains[min(t + 1, n_frames - 1)], parts[t]
        for k in range(n_bins):
            summed[k + 1] = before[k] + now[k] + after[k]
        summed[0], summed[-1] = summed[1], summed[-2]
        for k in range(n_bins):
            gain = (summed[k] + summed[k + 1] + summed[k + 2]) * np.float32(1 / 9)
            row[2 * k] *= gain
            row[2 * k + 1] *= gain
