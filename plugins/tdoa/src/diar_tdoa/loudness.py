"""How loud a track is every 10 ms. The aligners all start from this, so each track is read for it once."""

from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from diarcore.audio.signal import RATE, Moved, Samples, Track, blocks
from diarcore.numerics.jit import kernel

Doubles = NDArray[np.float64]

HOP = 160
PER_SECOND = RATE // HOP
BLOCK = 500  # frames
WORD = 31  # frames


@dataclass(frozen=True)
class Survey:
    energies: NDArray[np.float32]  # (n_frames,) of the first difference, so that offsets and rumble do not count
    mean: float  # of the samples


_surveys: WeakKeyDictionary[Track, Survey] = WeakKeyDictionary()


def survey(track: Track) -> Survey:
    if track not in _surveys:
        energies, total = np.zeros(max(track.n_samples // HOP, 1), np.float32), 0.0
        buffer = np.empty(BLOCK * HOP + 1, np.float32)
        for frames in blocks(track.n_samples // HOP, BLOCK):
            samples = buffer[: len(frames) * HOP + 1]
            track.read_into(samples, frames.start * HOP - 1)
            if frames.start == 0:
                samples[0] = samples[1]
            total += _measure(samples, energies[frames.start : frames.stop])
        _surveys[track] = Survey(energies, total / (len(energies) * HOP))
    return _surveys[track]


def loudness(tracks: Sequence[Track]) -> Doubles:
    """Of some tracks together, in dB."""
    each = [_energies(track) for track in tracks]
    energy = np.zeros(max(map(len, each)))
    for energies in each:
        energy[: len(energies)] += energies
    return decibels(energy)


def decibels(energy: Doubles) -> Doubles:
    """With a floor 50 dB under the mean."""
    return 10 * np.log10(energy + (energy.mean() * 1e-5 + 1e-30))


def mean_around(values: Doubles, width: int) -> Doubles:
    return uniform_filter1d(values, width, mode="nearest")


def _energies(track: Track) -> NDArray[np.float32]:
    if isinstance(track, Moved) and track.delay % HOP == 0 and track.n_samples >= HOP:
        delay = track.delay // HOP
        return np.pad(_energies(track.source), (max(delay, 0), 0))[max(-delay, 0) :] * np.float32(track.gain**2)
    return survey(track).energies


@kernel
def _measure(samples: Samples, energies: NDArray[np.float32]) -> float:
    """Fills `energies`, and gives the sum of the samples. The first sample comes before the first frame."""
    total = 0.0
    for t in range(len(energies)):
        before, here = samples[t * HOP :], samples[t * HOP + 1 :]
        energy = part = np.float32(0)
        for i in range(HOP):
            energy += (here[i] - before[i]) * (here[i] - before[i])
            part += here[i]
        energies[t] = energy
        total += float(part)
    return total
