"""Whether a folder's files are one meeting, and when each of them started."""

import shlex
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from diarcore.audio.recording import Channels
from diarcore.audio.signal import RATE, Moved, Signal, Track
from diarcore.components import Aligner
from diarcore.errors import InputError
from diarcore.run import Run
from diarcore.timeline import stretches

from .gcc import Correlator
from .links import link
from .loudness import HOP, PER_SECOND, WORD, Doubles, loudness, mean_around
from .matching import Contour, match

LEAST_S = 5  # a shorter file gives no evidence either way
STEADY_DB = 3.0  # nor does one whose loudness varies less
SELDOM = 0.1  # a track that is loud for less of the time may hold only a listener's "mm", said over others
LONG_S = 120  # unrelated tracks this long do not seem to take turns by chance
SHARED_HEIGHT = 0.025  # of a GCC-PHAT peak over 2 s; unrelated sound reaches 0.02


class StartOffsets(Aligner):
    """Lines up files that were started at different times, and stops if they are not of one meeting."""

    name = "start_offsets"

    min_offset_s: float = Field(0.02, ge=0)
    """An offset no larger is taken for the travel time of the sound, and left, except in ICSI's meetings."""
    min_correlation: float = Field(0.15, gt=0, lt=1)
    """Files share sound if their quick changes of loudness correlate this well in most of their common time."""

    def __call__(self, channels: Channels, run: Run) -> Channels:
        files = channels.by_file()
        if len(files) == 1:
            return channels
        levels = dict(zip(files, run.map(loudness, list(files.values())), strict=True))
        telling = {file: level for file, level in levels.items() if _varies(level)}
        groups = self._group(telling, files, skewed=run.recording.skewed)
        firsts = [next(iter(group)) for group in groups]
        if len(groups) > 1 and not (
            take_turns([telling[file] for file in firsts]) or _in_one_room([files[file][0] for file in firsts], run)
        ):
            first, second = firsts[:2]
            paths = shlex.join(map(str, run.recording.files))
            raise InputError(
                f"{run.recording.id}: {first} and {second} neither share their sound nor take turns, so they are not "
                f"one meeting. To treat the files one by one, name them in place of the folder:\n"
                f"  diar run {paths}\n"
                "If they are one meeting and start together, add --set align=usable_channels"
            )
        starts = {file: start - min(group.values()) for group in groups for file, start in group.items()}
        tracks, used = list(channels.signal.tracks), list(channels.used)
        for c, microphone in enumerate(used):
            if start := starts.get(microphone.file, 0):
                tracks[c] = Moved(tracks[c], delay=start)
                used[c] = replace(microphone, offset_s=microphone.offset_s + start / RATE)
                run.note(f"{microphone.file} starts at {used[c].offset_s:.{4 if run.recording.skewed else 2}f} s.")
        return channels.retimed(tracks, used)

    def _group(
        self, levels: dict[str, Doubles], tracks: dict[str, list[Track]], *, skewed: bool
    ) -> list[dict[str, int]]:
        """Sets of files that are linked by shared sound, each with its start in samples on the set's clock."""
        contours = {file: Contour(level) for file, level in levels.items()}
        waiting, groups = sorted(contours, key=lambda file: -len(contours[file])), []
        while waiting:
            linked = [waiting.pop(0)]
            starts = {linked[0]: 0}
            for anchor in linked:  # grows as files are linked
                for file in list(waiting):
                    if found := match(contours[anchor], contours[file], self.min_correlation):
                        if skewed and (exact := link(tracks[anchor][0], tracks[file][0], found, skewed=True)):
                            starts[file] = starts[anchor] + round(exact.line.start)
                        else:
                            starts[file] = self._snapped(starts[anchor] + found.lag * HOP, starts.values())
                        linked.append(waiting.pop(waiting.index(file)))
            groups.append(starts)
        return groups

    def _snapped(self, start: int, others: Iterable[int]) -> int:
        return next((other for other in others if abs(other - start) / HOP <= self.min_offset_s * PER_SECOND), start)


def _in_one_room(tracks: list[Track], run: Run) -> bool:
    """Whether they start together and share their waveform. A short or quiet clip's loudness may tell nothing."""
    pairs = np.array([(0, other) for other in range(1, len(tracks))])
    heights = Correlator(Signal(tuple(tracks)), pairs, 2.0, 0.03, "phat").heights(20, run)
    return bool((np.quantile(heights, 0.3, axis=0) > SHARED_HEIGHT).all())


def take_turns(levels: list[Doubles]) -> bool:
    """Whether tracks that start together are loud at once much less often than unrelated ones would be."""
    shortest, longest = min(map(len, levels)), max(map(len, levels))
    long = shortest >= LONG_S * PER_SECOND
    one_length = longest - shortest <= max(0.05 * longest, 2 * PER_SECOND)
    if not (one_length or long):
        return False
    smooth = [mean_around(level, WORD) for level in levels]
    loud = np.array([(level > np.mean(np.percentile(level, [5, 99.5])))[:shortest] for level in smooth], np.float32)
    if one_length:
        loud = loud[[not _only_listens(track) for track in loud]]
    pairs, shares = np.triu_indices(len(loud), 1), loud.mean(axis=1)
    together, by_chance = (loud @ loud.T)[pairs].sum() / shortest, np.outer(shares, shares)[pairs].sum()
    if not one_length:
        return bool(together < 0.5 * by_chance)
    return bool(together <= (0.75 if long else 0.5) * by_chance)


def _only_listens(loud: NDArray[np.float32]) -> bool:
    """Whether it is seldom loud, and only for a word or two: that may well be while others speak."""
    talking = mean_around(loud.astype(np.float64), PER_SECOND + 1) > 0.3
    longest = max((stop - start for start, stop in stretches(talking) if talking[start]), default=0)
    return bool(loud.mean() < SELDOM and longest < 2.5 * PER_SECOND)


def _varies(level: Doubles) -> bool:
    low, high = np.percentile(mean_around(level, WORD)[::5], [1, 99.5]).tolist()
    return len(level) >= LEAST_S * PER_SECOND and high - low > STEADY_DB
