"""Channels that carry something else than the meeting, such as music beside the speakers' channel."""

import numpy as np

from diarcore.audio.recording import Channels
from diarcore.audio.signal import RATE, Signal, Track, blocks
from diarcore.run import Run

from .loudness import HOP, WORD, Doubles, loudness, mean_around

POINTS = 20_000  # of the loudness, by which channels are compared
RELATED = 0.15  # the least correlation between the quick changes of two channels that hear one sound
VARIED_DB, PAUSED_DB = 1.5, 25.0  # steady noise varies less; a track that waits for its speaker lies further down
PIECE = 30 * RATE
SURE, SURE_S = 0.95, 1.0  # speech is this probable for this long in some piece


def speechless(channels: Channels, among: list[int], run: Run) -> list[int]:
    """Those that sound most of the time, unlike another channel of their file, and in which nobody ever speaks.

    Loudness cannot tell music from speech, so there are none unless the recipe has `local_speakers` to judge by.
    """
    tracks, found = channels.signal.tracks, list[int]()
    for file in dict.fromkeys(channels.used[channel].file for channel in among):
        own = [channel for channel in among if channels.used[channel].file == file]
        if len(own) > 1:
            length = min(tracks[channel].n_samples for channel in own)
            changes, busy = zip(*(_outline(tracks[channel], length) for channel in own), strict=True)
            apart = (np.array(changes) @ np.array(changes).T).min(axis=1) < RELATED
            suspects = np.array(own)[apart & np.array(busy)].tolist()
            found += [channel for channel in suspects if not _may_speak(channels.signal.select([channel]), run)]
    return found if len(found) < len(among) else []


def _outline(track: Track, n_samples: int) -> tuple[Doubles, bool]:
    """Some of its quick changes of loudness as a unit vector, and whether it has more than noise most of the time."""
    level, count = loudness([track]), max(n_samples // HOP, 1)
    smooth = mean_around(level, WORD)
    changes = (level - smooth)[: count : 1 + count // POINTS]
    low, middle, high, peak = np.percentile(smooth[::5], [10, 50, 90, 99.9])
    return changes / (np.linalg.norm(changes) + 1e-9), bool(high - low >= VARIED_DB and peak - middle <= PAUSED_DB)


def _may_speak(channel: Signal, run: Run) -> bool:
    for piece in blocks(channel.n_samples, PIECE):
        local = run.feature_of(channel.read(piece.start, piece.stop), "local_speakers")
        if local is None or np.count_nonzero(local.counts.values[:, 0] >= SURE) * local.hop_s >= SURE_S:
            return True
    return False
