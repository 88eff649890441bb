"""Channels that add nothing, or would cancel another."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, permutations

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from diarcore.audio.recording import Channels, copy_of
from diarcore.audio.signal import Moved, Signal, Track, blocks
from diarcore.components import Aligner
from diarcore.run import Run

from .clipping import clipped
from .loudness import HOP, WORD, Doubles, Survey, survey
from .mono import is_crosstalk, one_source

BLOCK = 1 << 15
GLANCES = 16  # blocks that tell whether any channels are alike enough to compare throughout


class UsableChannels(Aligner):
    """Leaves out channels that are dead, badly clipped or a copy of another, and takes any DC offset out."""

    name = "usable_channels"

    dead_db: float = Field(60.0, gt=0)
    """A channel this far under the loudest, both overall and at its own loudest, is dead."""
    clipped_share: float = Field(0.1, gt=0, le=1)
    """A channel is left out if this share of its louder seconds is cut off, and another hears all that it does."""
    duplicate_correlation: float = Field(0.999, gt=0, le=1)
    """Two channels that correlate this well throughout are one microphone."""
    lossy_correlation: float = Field(0.7, gt=0, le=1)
    """So are two of one file that correlate this well, if their balance never changes and neither is ever later."""

    def __call__(self, channels: Channels, run: Run) -> Channels:
        tracks = channels.signal.tracks
        surveys = list(run.map(survey, tracks))
        sizes = np.array([(s.energies.sum(dtype=np.float64), _loud(s.energies)) for s in surveys])
        alive = np.flatnonzero((sizes > sizes.max(axis=0) * 10 ** (-self.dead_db / 10)).any(axis=1)).tolist() or [0]
        reasons = {channel: "dead" for channel in range(len(tracks)) if channel not in alive}
        if suspects := self._suspects(channels, surveys, alive, run):
            reasons |= self._copies(channels, suspects, sizes[:, 0], run)
        for faint, source in permutations(alive, 2):
            one_file = channels.used[faint].file == channels.used[source].file
            if one_file and not {faint, source} & reasons.keys() and is_crosstalk(tracks[faint], tracks[source]):
                reasons[faint] = f"crosstalk from {channels.used[source].name}"
        signal = Signal(tuple(map(_centred, tracks, surveys)))
        kept = {channel: signal.tracks[channel] for channel in alive if channel not in reasons}
        reasons |= dict.fromkeys(clipped(kept, self.clipped_share), "clipped")
        for channel, reason in sorted(reasons.items()):
            run.note(f"Left out {channels.used[channel].name}: {reason}.")
        return replace(channels, signal=signal).without(reasons)

    def _copies(self, channels: Channels, suspects: list[int], energies: Doubles, run: Run) -> dict[int, str]:
        """Each with its reason. Of equal channels the first is kept; of nearly equal ones, the louder."""
        signal, used = channels.signal, channels.used
        correlations = np.zeros((signal.n_channels,) * 2)
        pieces = blocks(signal.n_samples, BLOCK)
        correlations[np.ix_(suspects, suspects)] = _correlations(signal.select(suspects), pieces, run)
        originals: dict[int, int] = {}
        for first, second in combinations(suspects, 2):
            if abs(correlations[first, second]) >= self.duplicate_correlation and first not in originals:
                originals[second] = first
        for louder, fainter in combinations(sorted(suspects, key=lambda channel: -energies[channel]), 2):
            if (
                not {louder, fainter} & originals.keys()
                and used[louder].file == used[fainter].file
                and abs(correlations[louder, fainter]) >= self.lossy_correlation
                and one_source(signal.select([louder, fainter]), run)
            ):
                originals = {copy: louder if of == fainter else of for copy, of in originals.items()}
                originals[fainter] = louder
        return {copy: copy_of(used[of], inverted=correlations[copy, of] < 0) for copy, of in originals.items()}

    def _suspects(self, channels: Channels, surveys: list[Survey], alive: list[int], run: Run) -> list[int]:
        """The channels that are much like another in a few blocks, among them each channel's loudest."""
        if len(alive) == 1:
            return []
        signal, files = channels.signal, np.array([channels.used[channel].file for channel in alive])
        pieces = blocks(signal.n_samples, BLOCK)
        chosen = {int(surveys[channel].energies.argmax()) * HOP // BLOCK for channel in alive[:GLANCES]}
        chosen |= set(range(0, len(pieces), -(-len(pieces) // GLANCES)))
        alike = np.abs(_correlations(signal.select(alive), [pieces[n] for n in sorted(chosen)], run))
        np.fill_diagonal(alike, 0)
        least = 1 - 5 * (1 - self.duplicate_correlation) - 1e-4
        close = (alike >= least) | ((alike >= self.lossy_correlation) & (files[:, None] == files))
        return [channel for channel, row in zip(alive, close, strict=True) if row.any()]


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
