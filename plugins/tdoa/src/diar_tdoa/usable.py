"""Channels that add nothing, or would cancel another."""

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from diarcore.audio.recording import Channels
from diarcore.audio.signal import blocks
from diarcore.components import Aligner
from diarcore.run import Run

BLOCK = 1 << 15


class UsableChannels(Aligner):
    """Leaves out channels that are dead, or that repeat another with either sign."""

    name = "usable_channels"

    dead_db: float = Field(60.0, gt=0)
    """A channel this far under the loudest is dead."""
    duplicate_correlation: float = Field(0.999, gt=0, le=1)
    """Two channels that correlate this well throughout are one microphone."""

    def __call__(self, channels: Channels, run: Run) -> Channels:
        signal = channels.signal
        if signal.n_channels == 1:
            return channels

        def inner_products(samples: range) -> NDArray[np.float64]:
            change = np.diff(signal.read(samples.start, samples.stop))  # so that offsets and rumble do not count
            return (change @ change.T).astype(np.float64)

        gram = sum(run.map(inner_products, blocks(signal.n_samples, BLOCK)), np.zeros((signal.n_channels,) * 2))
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
        return channels.without(reasons)
