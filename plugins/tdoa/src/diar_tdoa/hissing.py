"""Channels whose own noise, or music, drowns the meeting."""

from dataclasses import dataclass

import numpy as np
from pydantic import Field

from diarcore.audio.recording import Channels
from diarcore.audio.signal import Track, blocks
from diarcore.components import Aligner
from diarcore.run import Run

from .loudness import HOP, WORD, Doubles, decibels, loudness, mean_around
from .matching import Contour, match
from .speechless import speechless

STEADY_DB = 3.0  # noise alone never rises this far over its floor for a word's length, in the treble or under 1 kHz
FAINT_DB = 6.0  # a smaller rise is of no use if the noise is also louder than the other channels' speech
CLEAR_DB = 15.0  # a channel that ever rises this far hears somebody well
WITNESSES = 3  # clear channels that a noisy one is compared with


@dataclass(frozen=True)
class Levels:
    floor_db: float
    rise_db: float  # over the floor, at the usual loud moments
    peak_db: float  # over the floor, at the loudest


class HissingChannels(Aligner):
    """Leaves out channels that hold only steady noise or music, or a far noisier version of what another hears."""

    name = "hissing_channels"

    min_rise_db: float = Field(6.0, gt=0)
    """A channel is noisy if its usual loud moments rise less than this over its noise floor."""
    excess_db: float = Field(10.0, gt=0)
    """It is left out if another channel hears the same sound over a floor this much lower."""

    def __call__(self, channels: Channels, run: Run) -> Channels:
        tracks = channels.signal.tracks
        if len(tracks) == 1:
            return channels
        levels = list(run.map(lambda track: _levels(loudness([track])), tracks))
        clear = [c for c, own in enumerate(levels) if own.rise_db >= self.min_rise_db or own.peak_db >= CLEAR_DB]
        clear.sort(key=lambda c: (-tracks[c].n_samples, -levels[c].rise_db))

        def hisses(channel: int) -> bool:
            own, low = levels[channel], _low_loudness(tracks[channel])
            roars = all(own.floor_db > levels[c].floor_db + levels[c].rise_db for c in clear)
            if max(own.peak_db, _levels(low).peak_db) < (FAINT_DB if roars else STEADY_DB):
                return True
            quieter = [c for c in clear if levels[c].floor_db <= own.floor_db - self.excess_db]
            return any(_hears_all(tracks[c], Contour(low)) for c in quieter[:WITNESSES])

        noisy = [channel for channel in range(len(tracks)) if clear and channel not in clear]
        reasons = {channel: "hissing" for channel, bad in zip(noisy, run.map(hisses, noisy), strict=True) if bad}
        others = [channel for channel in range(len(tracks)) if channel not in reasons]
        reasons |= dict.fromkeys(speechless(channels, others, run), "no speech")
        for channel, reason in sorted(reasons.items()):
            run.note(f"Left out {channels.used[channel].name}: {reason}.")
        return channels.without(reasons)


def _low_loudness(track: Track) -> Doubles:
    """In dB every 10 ms, from about 300 Hz to 1 kHz, where speech is the last to drown in hiss."""
    energy, eight = np.zeros(max(track.n_samples // HOP, 1)), np.ones(8, np.float32)
    for frames in blocks(len(energy), 500):
        samples = np.empty(len(frames) * HOP + 8, np.float32)
        track.read_into(samples, frames.start * HOP)
        change = np.diff(samples.reshape(-1, 8) @ eight).reshape(len(frames), -1)
        energy[frames.start : frames.stop] = np.vecdot(change, change)
    return decibels(energy)


def _levels(level: Doubles) -> Levels:
    smooth = mean_around(level, WORD)
    smooth = smooth[WORD:-WORD:5] if len(smooth) > 2 * WORD else smooth  # a codec or a recorder may fade in
    floor, usual = np.percentile(smooth, [10, 95]).tolist()
    return Levels(floor, usual - floor, float(smooth.max()) - floor)


def _hears_all(witness: Track, noisy: Contour) -> bool:
    """Whether the little that rises over the noise is on the other track too, as a caller's own words are not."""
    found = match(Contour(loudness([witness])), noisy, min_correlation=0.03)
    return found is not None and len(found.common) >= 0.95 * len(noisy)
