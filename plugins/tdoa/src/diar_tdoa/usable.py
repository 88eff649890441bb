"""Channels that add nothing, or would cancel another."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from diarcore.audio.recording import Channels, copy_of
from diarcore.audio.signal import Moved, Signal, Track, blocks
from diarcore.components import Aligner
from diarcore.run import Run

from .loudness import HOP, WORD, Doubles, Survey, survey

BLOCK = 1 << 15
GLANCES = 16  # blocks that tell whether any channels are alike enough to compare throughout


class UsableChannels(Aligner):
    """Leaves out channels that are dead, or that repeat another with either sign, and takes any DC offset out."""

    name = "usable_channels"

    dead_db: float = Field(60.0, gt=0)
    """A channel this far under the loudest, both overall and at its own loudest, is dead."""
    duplicate_correlation: float = Field(0.999, gt=0, le=1)
    """Two channels that correlate this well throughout are one microphone."""

    def __call__(self, channels: Channels, run: Run) -> Channels:
        signal = channels.signal
        surveys = list(run.map(survey, signal.tracks))
        sizes = np.array([(s.energies.sum(dtype=np.float64), _loud(s.energies)) for s in surveys])
        alive = np.flatnonzero((sizes > sizes.max(axis=0) * 10 ** (-self.dead_db / 10)).any(axis=1)).tolist() or [0]
        reasons = {channel: "dead" for channel in range(signal.n_channels) if channel not in alive}
        suspects = self._suspects(signal, surveys, alive, run)
        if suspects:
            correlations = _correlations(signal.select(suspects), blocks(signal.n_samples, BLOCK), run)
            for n, channel in enumerate(suspects):
                for earlier, correlation in zip(suspects[:n], correlations[n].tolist(), strict=False):
                    if abs(correlation) >= self.duplicate_correlation and earlier not in reasons:
                        reasons[channel] = copy_of(channels.used[earlier], inverted=correlation < 0)
        for channel, reason in sorted(reasons.items()):
            run.note(f"Left out {channels.used[channel].name}: {reason}.")
        return replace(channels, signal=Signal(tuple(map(_centred, signal.tracks, surveys)))).without(reasons)

    def _suspects(self, signal: Signal, surveys: list[Survey], alive: list[int], run: Run) -> list[int]:
        """The channels that are much like another in a few blocks, among them each channel's loudest."""
        if len(alive) == 1:
            return []
        pieces = blocks(signal.n_samples, BLOCK)
        chosen = {int(surveys[channel].energies.argmax()) * HOP // BLOCK for channel in alive[:GLANCES]}
        chosen |= set(range(0, len(pieces), -(-len(pieces) // GLANCES)))
        alike = np.abs(_correlations(signal.select(alive), [pieces[n] for n in sorted(chosen)], run))
        np.fill_diagonal(alike, 0)
        least = 1 - 5 * (1 - self.duplicate_correlation) - 1e-4
        return [channel for channel, row in zip(alive, alike, strict=True) if row.max() >= least]


def _loud(energies: NDArray[np.float32]) -> float:
    """The energy that it keeps up for a word's length in all; a click is shorter."""
    rank = max(len(energies) - WORD, 0)
    return float(np.partition(energies, rank)[rank])


def _correlations(signal: Signal, pieces: Sequence[range], run: Run) -> Doubles:
    """(n_channels, n_channels), of first differences. Two silent channels count as equal."""

    def measure(samples: range) -> NDArray[np.float32]:
        change = np.diff(signal.read(samples.start, samples.stop))
        return change @ change.T

    gram = sum(run.map(measure, pieces), np.full((signal.n_channels,) * 2, 1e-30))
    return gram / np.sqrt(np.outer(gram.diagonal(), gram.diagonal()))


def _centred(track: Track, found: Survey) -> Track:
    """Without its DC offset, unless that is over 30 dB under its sound."""
    return Moved(track, offset=found.mean) if HOP * found.mean**2 > 1e-3 * found.energies.mean() else track
