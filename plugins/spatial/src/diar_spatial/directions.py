"""The microphones' spectra, as a direction and a loudness for each frame and bin. They are computed once, to disk."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from diarcore.audio.signal import RATE, Spool, blocks
from diarcore.components import FeatureExtractor
from diarcore.numerics.jit import kernel
from diarcore.numerics.stft import hann, stft
from diarcore.run import Run
from diarcore.timeline import stretches

from .mix import cover, gains_db

Floats = NDArray[np.float32]

LENGTH, HOP = 1024, 512
HOP_S = HOP / RATE
FIRST_BIN, N_BINS = 8, 320  # 125 Hz to 5.1 kHz
BLOCK = 64
MOST_GAPS = 4


def centres_s(n_frames: int) -> NDArray[np.float64]:
    return (np.arange(n_frames) + 0.5) * HOP_S


@dataclass(frozen=True, eq=False)
class Block:
    """Some frames in a row."""

    units: Floats  # (n_frames, 2, n_channels, n_bins): real and imaginary parts, of length 1 over the channels
    snr: Floats  # (n_frames, n_bins): power over that of the steady noise
    loud: Floats  # (n_frames, n_bins): 0 for noise, to 1 well over it
    fresh: Floats  # (n_frames, n_bins): `loud`, where the power is rising, so that the sound is direct and not an echo


@dataclass(frozen=True, eq=False)
class Directions:
    """Frame i stands for the time from (first + i)·HOP_S to a hop later."""

    units: Spool
    power: Spool
    recording: NDArray[np.bool_]  # (n_frames, n_stored_channels): false before a recorder starts and after it stops
    channels: NDArray[np.intp]  # of those stored
    first: int = 0

    @property
    def n_channels(self) -> int:
        return len(self.channels)

    @property
    def n_frames(self) -> int:
        return len(self.recording)

    @cached_property
    def noise(self) -> Floats:
        """(n_bins,): the mean of the quietest tenth of the frames, and no less than 50 dB under the mean of all."""
        step = 1 + self.n_frames // 3000
        power = np.concatenate([self._power(frames)[::step].copy() for frames in blocks(self.n_frames, BLOCK)])
        floor = 1e-5 * power.mean(axis=0) + 1e-7 * power.mean() + 1e-30
        quiet = np.argsort(np.log(power + floor).sum(axis=1), kind="stable")[: 1 + len(power) // 10]
        return (power[quiet].mean(axis=0) + floor).astype(np.float32)

    def part(self, frames: range, channels: NDArray[np.intp]) -> "Directions":
        """Some frames, in which all other channels are silent."""
        return Directions(self.units, self.power, self.recording[frames.start : frames.stop], channels, frames.start)

    def _power(self, frames: range) -> Floats:
        power = np.empty((len(frames), N_BINS), np.float32)
        self.power.read_into(power.reshape(-1), (self.first + frames.start) * N_BINS)
        return power

    def read(self, frames: range) -> Block:
        units = np.empty((len(frames), 2, self.recording.shape[1], N_BINS), np.float32)
        self.units.read_into(units.reshape(-1), (self.first + frames.start) * units[0].size)
        if self.n_channels < units.shape[2]:
            units = units.take(self.channels, axis=2)
        snr = self._power(range(frames.start - 2, frames.stop))
        snr /= self.noise
        now = snr[2:]
        loud = ((now - 3) / (now + 3)).clip(0).astype(np.float32, copy=False)
        return Block(units, now, loud, loud * np.maximum(1 - np.maximum(snr[1:-1], 0.8 * snr[:-2]) / (now + 1e-9), 0))


class ArraySpectra(FeatureExtractor):
    """The filtered channels' spectra in 64 ms frames, from 125 Hz to 5 kHz."""

    name = "directions"
    gives = Directions
    min_channels = 2

    channels: int = Field(8, ge=2, le=16)
    """How many microphones are used; more if it takes more to hear everyone."""

    def needs(self) -> tuple[str, ...]:
        return ("levels",)

    def __call__(self, run: Run) -> Directions:
        levels = run.feature("levels").values
        chosen = _spread(cover(levels), run.filtered.n_channels, self.channels)
        signal, gains = run.filtered.select(chosen), 10 ** (gains_db(levels)[chosen] / 20)
        n_frames = run.filtered.n_frames(HOP)

        def analyse(frames: range) -> tuple[NDArray[np.int16], Floats, Floats]:
            parts = np.empty((len(frames), 2, len(chosen), N_BINS), np.float32)
            for channel, samples in enumerate(signal.read_frames(frames, HOP, LENGTH)):
                _place(stft(samples, hann(LENGTH), HOP, LENGTH).view(np.float32), gains[channel], parts, channel)
            return *_normalised(parts), np.vecdot(parts[:, 0], parts[:, 0])

        units, power, energy = Spool(np.int16), Spool(), []
        for block_units, block_power, block_energy in run.map(analyse, blocks(n_frames, BLOCK)):
            units.append(block_units.reshape(-1))
            power.append(block_power.reshape(-1))
            energy.append(block_energy)
        return Directions(units, power, _recording(np.concatenate(energy)), np.arange(len(chosen)))


def _spread(needed: list[int], count: int, most: int) -> list[int]:
    """`needed`, and others at even steps, so that each of several arrays gives some."""
    others = [channel for channel in range(count) if channel not in needed]
    room = min(max(most - len(needed), 0), len(others))
    return sorted(needed + [others[step * len(others) // room] for step in range(room)])


def _recording(energy: Floats) -> NDArray[np.bool_]:
    """From (n_frames, n_channels). A few stretches of digital silence are a recorder that is off.

    Many are a noise gate, and so are those of a channel that has its sound to itself.
    """
    recording = np.ones(energy.shape, np.bool_)
    for on, own in zip(recording.T, energy.T, strict=True):
        silent = own <= 1e-9 * own.mean()
        apart = 2 * np.count_nonzero(own > 0.95 * energy.sum(axis=1)) > np.count_nonzero(~silent)
        gaps = [(start, stop) for start, stop in stretches(silent) if silent[start] and stop - start > 3]
        if len(gaps) <= MOST_GAPS and not apart:
            for start, stop in gaps:
                on[start:stop] = False
    return recording


@kernel
def _place(spectra: Floats, gain: float, parts: Floats, channel: int) -> None:
    for t in range(len(spectra)):
        source, real, imaginary = spectra[t, 2 * FIRST_BIN :], parts[t, 0, channel], parts[t, 1, channel]
        for f in range(N_BINS):
            real[f], imaginary[f] = gain * source[2 * f], gain * source[2 * f + 1]


@kernel
def _normalised(parts: Floats) -> tuple[NDArray[np.int16], Floats]:
    units, power = np.empty(parts.shape, np.int16), np.zeros((len(parts), N_BINS), np.float32)
    scale = np.empty(N_BINS, np.float32)
    for t in range(len(parts)):
        rows, out, total = parts[t].reshape(-1, N_BINS), units[t].reshape(-1, N_BINS), power[t]
        for row in range(len(rows)):
            for f in range(N_BINS):
                total[f] += rows[row, f] * rows[row, f]
        for f in range(N_BINS):
            scale[f] = np.float32(32760) / np.sqrt(total[f] + np.float32(1e-30))
        for row in range(len(rows)):
            for f in range(N_BINS):
                out[row, f] = np.int16(np.int32(rows[row, f] * scale[f]))
    return units, power
