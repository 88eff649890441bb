"""Which microphone hears each speaker best, and where a clip lies on that microphone's own clock."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from diarcore.audio.recording import Microphone
from diarcore.audio.signal import RATE
from diarcore.extract.pauses import band_levels
from diarcore.run import Run
from diarcore.timeline import Spans, Turn

HOP = RATE // 20
MOST_DB = 45  # over its floor, a microphone has no noise to speak of, and a gated track is no better for its gate
ELSEWHERE_DB = 10  # a clip that another microphone hears this much better was said from another place


def best_microphones(clips: Sequence[Turn], run: Run) -> list[Microphone | None]:
    """For each clip, of the microphones that recorded all of it, the one with its speaker most over the noise."""
    channels = run.channels
    if len(channels.used) == 1 or not clips:
        return [channels.used[0]] * len(clips)
    starts_s = np.array([microphone.offset_s for microphone in channels.used])
    ends_s = np.array([track.n_samples / RATE for track in channels.signal.tracks])
    edges_s = np.array([(clip.start_s, clip.end_s) for clip in clips])
    recorded = (starts_s <= edges_s[:, :1]) & (edges_s[:, 1:] <= ends_s)  # (n_clips, n_channels)
    clear_db = np.where(recorded, _over_floor_db(clips, list(zip(starts_s, ends_s, strict=True)), run), -np.inf)
    speakers, seconds = np.array([clip.speaker for clip in clips]), np.diff(edges_s)
    chosen = np.empty(len(clips), np.intp)
    for speaker in set(speakers):
        own = speakers == speaker
        weights = seconds[own] * recorded[own]
        usual_db = (weights * np.where(recorded[own], clear_db[own], 0)).sum(axis=0) / weights.sum(axis=0).clip(1e-9)
        near = clear_db[own] >= clear_db[own].max(axis=1, keepdims=True) - ELSEWHERE_DB
        chosen[own] = np.where(near, usual_db, -np.inf).argmax(axis=1)
    return [channels.used[c] if recorded[n, c] else None for n, c in enumerate(chosen)]


def on_own_clock(time_s: float, microphone: Microphone) -> float:
    """From the result's clock to the file's."""
    return (time_s - microphone.offset_s) * (1 + microphone.drift_ppm * 1e-6)


def _over_floor_db(clips: Sequence[Turn], extents_s: Sequence[tuple[float, float]], run: Run) -> NDArray[np.float64]:
    """(n_clips, n_channels): the level of the clip's louder frames over the channel's floor, as a mean over bands."""
    levels = band_levels(run.channels.signal, run, HOP).mean(axis=2)
    times_s = (np.arange(len(levels)) + 0.5) * HOP / RATE
    floors = []
    for own, extent_s in zip(levels.T, extents_s, strict=True):
        while_on = Spans([extent_s]).contains(times_s)
        floor, peak = np.percentile(own[while_on] if while_on.any() else own, [5, 99])
        floors.append(max(floor, peak - MOST_DB))
    frames = np.searchsorted(times_s, [(clip.start_s, clip.end_s) for clip in clips])
    return np.array([np.percentile(levels[first:stop], 75, axis=0) for first, stop in frames]) - floors
