"""Channels that add nothing, or would cancel another."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from diarcore.audio.recording import Channels
from diarcore.audio.signal import Moved, Signal, Track, blocks
from diarcore.components import Aligner
from diarcore.run import Run

BLOCK = 1 << 15


class UsableChannels(Aligner):
    """Leaves out channels that are dead, or that repeat another with either sign, and takes any DC offset out."""

    name = "usable_channels"

    dead_db: float = Field(60.0, gt=0)
    """A channel this far under the loudest is dead."""
    duplicate_correlation: float = Field(0.999, gt=0, le=1)
    """Two channels that correlate this well throughout are one microphone."""

    def __call__(self, channels: Channels, run: Run) -> Channels:
        signal = channels.signal

        def measure(samples: range) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
            block = signal.read(samples.start, samples.stop)
            change = np.diff(block)  # so that offsets and rumble do not count
            return change @ change.T, block.sum(axis=1)

        grams, sums = zip(*run.map(measure, blocks(signal.n_samples, BLOCK)), strict=True)
        gram, totals = np.array(grams, np.float64).sum(axis=0), np.array(sums, np.float64).sum(axis=0)
        energy = gram.diagonal()
        alive = np.flatnonzero(energy > energy.max() * 10 ** (-self.dead_db / 10)).tolist() or [0]
        reasons = {channel: "dead" for channel in range(signal.n_channels) if channel not in alive}
        for n, channel in enumerate(alive):
            for earlier in alive[:n]:
                correlation = gram[channel, earlier] / np.sqrt(energy[channel] * energy[earlier])
                if abs(correlation) >= self.duplicate_correlation and earlier not in reasons:
                    reasons[channel] = (
                        f"{'a' if correlation > 0 else 'an inverted'} copy of {channels.used[earlier].name}"
                    )
        for channel, reason in sorted(reasons.items()):
            run.note(f"Left out {channels.used[channel].name}: {reason}.")
        tracks = tuple(map(_centred, signal.tracks, totals, energy))
        return replace(channels, signal=Signal(tracks)).without(reasons)


def _centred(track: Track, total: float, energy: float) -> Track:
    """Without its DC offset, unless that is over 30 dB under its sound."""
    mean = float(total / max(track.n_samples, 1))
    return Moved(track, offset=mean) if track.n_samples * mean**2 > 1e-3 * energy else track
