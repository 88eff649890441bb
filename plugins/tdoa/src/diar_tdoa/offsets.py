"""Whether a folder's files are one meeting, and when each of them started, from how their loudness changes."""

import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import scipy.fft
from numpy.typing import NDArray
from pydantic import Field

from diarcore.audio.recording import Channels
from diarcore.audio.signal import RATE, Moved, Signal, blocks
from diarcore.components import Aligner
from diarcore.defaults import DEFAULT_RECIPE
from diarcore.errors import InputError
from diarcore.run import Run

Doubles = NDArray[np.float64]

HOP = 160
PER_SECOND = RATE // HOP
PARTS = 5  # of the common time, most of which must match
CHANCE = 11.0  # over n frames, unrelated speech correlates under CHANCE/√n at its best lag
LEAST_S = 5  # a shorter file gives no evidence either way
STEADY_DB = 3.0  # nor does one whose loudness varies less


class StartOffsets(Aligner):
    """Lines up files that were started at different times, and stops if they are not of one meeting."""

    name = "start_offsets"

    min_offset_s: float = Field(0.02, ge=0)
    """An offset no larger is taken for the travel time of the sound, and left."""
    min_correlation: float = Field(0.15, gt=0, lt=1)
    """Files share sound if their quick changes of loudness correlate this well in most of their common time."""

    def __call__(self, channels: Channels, run: Run) -> Channels:
        files = list(dict.fromkeys(microphone.file for microphone in channels.used))
        if len(files) == 1:
            return channels
        signals = [channels.signal.select([c for c, m in enumerate(channels.used) if m.file == file]) for file in files]
        levels = dict(zip(files, run.map(loudness, signals), strict=True))
        telling = {file: level for file, level in levels.items() if _varies(level)}
        groups = self._group(telling)
        if len(groups) > 1 and not take_turns([telling[next(iter(group))] for group in groups]):
            first, second = (next(iter(group)) for group in groups[:2])
            paths = shlex.join(str(source) for source in run.recording.sources if isinstance(source, Path))
            raise InputError(
                f"{run.recording.id}: {first} and {second} neither share their sound nor take turns, so they are not "
                f"one meeting. To treat the files one by one, name them in place of the folder:\n"
                f"  diar recipe {DEFAULT_RECIPE} {paths}\n"
                "If they are one meeting and start together, add --set align=usable_channels"
            )
        starts = {file: start - min(group.values()) for group in groups for file, start in group.items()}
        tracks, used = list(channels.signal.tracks), list(channels.used)
        for c, microphone in enumerate(used):
            if start := starts.get(microphone.file, 0):
                tracks[c] = Moved(tracks[c], delay=start * HOP)
                used[c] = replace(microphone, offset_s=microphone.offset_s + start / PER_SECOND)
                run.note(f"{microphone.file} starts at {used[c].offset_s:.2f} s.")
        return Channels(Signal(tuple(tracks)), tuple(used), channels.dropped)

    def _group(self, levels: dict[str, Doubles]) -> list[dict[str, int]]:
        """Sets of files that are linked by shared sound, each with its start in frames on the set's clock."""
        changes = {file: quick_changes(level) for file, level in levels.items()}
        waiting, groups = sorted(changes, key=lambda file: -len(changes[file])), []
        while waiting:
            linked = [waiting.pop(0)]
            starts = {linked[0]: 0}
            for anchor in linked:  # grows as files are linked
                for file in list(waiting):
                    lag, correlation = best_lag(changes[anchor], changes[file])
                    if correlation >= self.min_correlation:
                        starts[file] = starts[anchor] + (lag if abs(lag) > self.min_offset_s * PER_SECOND else 0)
                        linked.append(waiting.pop(waiting.index(file)))
            groups.append(starts)
        return groups


def loudness(signal: Signal) -> Doubles:
    """In dB every 10 ms, of the first difference, with a floor 50 dB under the mean."""
    energies = []
    for frames in blocks(signal.n_frames(HOP), 500):
        change = np.diff(signal.read(frames.start * HOP - 1, frames.stop * HOP)).reshape(signal.n_channels, -1, HOP)
        energies.append(np.vecdot(change, change).sum(axis=0, dtype=np.float64))
    energy = np.concatenate(energies)
    return 10 * np.log10(energy + energy.mean() * 1e-5 + 1e-30)


def quick_changes(level: Doubles) -> Doubles:
    """Syllables, without the slower rise and fall of turns, which unrelated recordings can share by chance."""
    level = level.clip(np.percentile(level, 99) - 30)
    return (_mean_around(level, 3) - _mean_around(level, 9)).clip(-1, 1)


def best_lag(anchor: Doubles, other: Doubles) -> tuple[int, float]:
    """The frame of `anchor` at which `other` starts, and their median correlation over parts of the common time.

    The correlation is 0 if the best of so many lags could reach it by chance.
    """
    n_fft = scipy.fft.next_fast_len(len(anchor) + len(other), real=True)
    matches = scipy.fft.irfft(scipy.fft.rfft(anchor, n_fft) * scipy.fft.rfft(other, n_fft).conj(), n_fft)
    least = min(len(anchor), len(other)) // 2  # common frames; fewer could be a shared jingle
    lags = np.arange(least - len(other), len(anchor) - least + 1)
    lag = int(lags[matches[lags].argmax()])
    a, b = anchor[max(lag, 0) : lag + len(other)], other[max(-lag, 0) : len(anchor) - lag]
    parts = zip(np.array_split(a, PARTS), np.array_split(b, PARTS), strict=True)
    heard = [x @ y / np.sqrt((x @ x) * (y @ y)) for x, y in parts if min(x.std(), y.std()) > 0.01]
    correlation, both = float(np.median(heard)) if heard else 0.0, np.count_nonzero(np.abs(a * b) > 1e-6)
    return lag, correlation if correlation * np.sqrt(both) > CHANCE else 0.0


def take_turns(levels: list[Doubles]) -> bool:
    """Whether tracks of about one length are loud at once much less often than unrelated ones would be."""
    lengths = [len(level) for level in levels]
    if max(lengths) - min(lengths) > max(0.05 * max(lengths), 2 * PER_SECOND):
        return False
    smooth = [_mean_around(level, 31)[: min(lengths)] for level in levels]
    loud = np.array([level > np.mean(np.percentile(level, [5, 99.5])) for level in smooth], np.float64)
    pairs, shares = np.triu_indices(len(loud), 1), loud.mean(axis=1)
    return bool((loud @ loud.T)[pairs].sum() / loud.shape[1] <= 0.5 * np.outer(shares, shares)[pairs].sum())


def _varies(level: Doubles) -> bool:
    low, high = np.percentile(_mean_around(level, 31), [1, 99.5]).tolist()
    return len(level) >= LEAST_S * PER_SECOND and high - low > STEADY_DB


def _mean_around(values: Doubles, width: int) -> Doubles:
    return np.convolve(np.pad(values, width // 2, "edge"), np.full(width, 1 / width), "valid")
