"""Whether people have microphones of their own, as in a call or a podcast, and which one is spoken into."""

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from diarcore.audio.signal import RATE, Signal, to_samples
from diarcore.components import FeatureExtractor
from diarcore.run import Run
from diarcore.timeline import Frames

Floats = NDArray[np.float32]

HOP = RATE // 10
GLANCES, GLANCE = 40, 10  # stretches, and their frames, that tell whether to measure the whole recording
SECOND = RATE // HOP
SWINGS = 0.2  # the share of their speech that must be balanced unlike the rest, or be much louder in one channel
ROUNDS = 4  # of setting the gains
FLOOR_DB = -50  # against a channel's peak
RANGE_DB = 20  # under a channel's peak, sound may still be speech
OVER_NOISE_DB = 15  # a channel's peak counts as no lower than this over its floor: nobody may speak in it


class Nearness(FeatureExtractor):
    """Each own microphone's lead in dB over the others every 100 ms, 0 in pauses. All 0 if none is anyone's own."""

    name = "nearness"

    lead_db: float = Field(4.0, gt=0)
    """Someone speaks into a microphone that is this much louder than the others, whatever their gains."""
    min_share: float = Field(0.7, gt=0, le=1)
    """The microphones are people's own if that holds for this share of the speech."""

    def __call__(self, run: Run) -> Frames:
        signal = run.channels.signal
        leads = np.zeros((signal.n_frames(HOP), 1), np.float32)
        # A recorder that is off would give the others the lead, so only the time that all have in common counts.
        first = max(to_samples(max(microphone.offset_s for microphone in run.channels.used)) // HOP, 0)
        common = range(first, min(track.n_samples for track in signal.tracks) // HOP)

        def measure(size: int, step: int) -> Floats:
            pieces = [common[start : start + size] for start in range(0, len(common), size * step)]
            return np.concatenate(list(run.map(lambda frames: _energies(signal, frames), pieces)))

        step = 1 + len(common) // (GLANCES * GLANCE)
        if signal.n_channels > 1 and common and self._swing(_above_noise(measure(GLANCE, step))):
            leads = np.pad(self._own(measure(100, 1)), ((first, 1), (0, 0)))
        return Frames(leads, HOP / RATE, HOP / RATE / 2)

    def _swing(self, levels: Floats) -> bool:
        """Whether the channels' levels often part, as they do not in an array."""
        if not len(loud := levels[levels.max(axis=1) > -RANGE_DB / 2]):
            return False
        balance = loud - loud.mean(axis=1, keepdims=True)
        swung = np.ptp(balance - np.median(balance, axis=0), axis=1) >= 2 * self.lead_db
        alone = np.diff(np.sort(loud, axis=1))[:, -1] >= 2 * self.lead_db
        return bool(np.mean(swung | alone) > SWINGS)

    def _own(self, energies: Floats) -> Floats:
        """A microphone that nobody speaks into hides the lead of the one whose bleed it hears, so it is set aside."""
        levels = _above_noise(energies)[:, np.argsort(_peaks(energies), kind="stable")]
        while levels.shape[1] > 1:
            leads = _leads(levels)
            clear = np.count_nonzero(leads >= self.lead_db, axis=0)
            speech = np.count_nonzero(leads.any(axis=1))
            if clear.sum() >= self.min_share * speech and np.count_nonzero(clear >= SECOND) > 1:
                return leads[:, clear >= SECOND]
            if not (idle := clear < max(SECOND, 0.01 * speech)).any():
                break
            levels = np.delete(levels, idle.argmax(), axis=1)
        return np.zeros((len(energies), 1), np.float32)


def _energies(signal: Signal, frames: range) -> Floats:
    """(n_frames, n_channels), without rumble."""
    samples = signal.read(frames.start * HOP, frames.stop * HOP).reshape(signal.n_channels, -1, HOP)
    change = samples[..., 2::2] - samples[..., :-2:2]
    return np.vecdot(change, change).T


def _peaks(energies: Floats) -> Floats:
    """What each channel keeps up for a second in all, or in a long recording for a five-hundredth of the time."""
    rank = max(len(energies) - max(SECOND, len(energies) // 500), 0)
    return np.partition(energies, rank, axis=0)[rank]


def _above_noise(energies: Floats) -> Floats:
    """In dB against each channel's peak, with its noise taken out."""
    floors = np.percentile(energies, 5, axis=0)
    peaks = np.maximum(_peaks(energies), floors * 10 ** (OVER_NOISE_DB / 10)) + 1e-20
    return (10 * np.log10(((energies - 2 * floors) / peaks).clip(10 ** (FLOOR_DB / 10)))).astype(np.float32)


def _leads(levels: Floats) -> Floats:
    """The loudest channel's level over the next, and each other's under the loudest. 0 in pauses.

    Peaks depend on how loud people speak, so gains are then set to make each pair's bleed the same both ways.
    """
    speech = levels.max(axis=1) > -RANGE_DB
    heard, channels = levels[speech], np.arange(levels.shape[1])
    audible = heard > FLOOR_DB + 1
    for _ in range(ROUNDS):
        won = (heard.argmax(axis=1)[:, None] == channels).astype(np.float32)
        counts = won.T @ audible
        over = won.T @ ((heard.max(axis=1, keepdims=True) - heard) * audible) / counts.clip(1)  # [a, b]: a's lead on b
        known = (counts >= SECOND) & (counts.T >= SECOND)
        heard = heard - ((over - over.T) / 2 * known).sum(axis=1) / known.sum(axis=1).clip(1)
    second, first = np.sort(heard, axis=1)[:, -2:].T[:, :, None]
    leads = np.zeros_like(levels)
    leads[speech] = heard - np.where(heard == first, second, first)
    return leads
