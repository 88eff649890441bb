"""What a result keeps of a run for its page: thinned delay tracks, and the microphones to listen to."""

from typing import Any

import numpy as np

from diarcore.result import DelayTrack
from diarcore.run import Run
from diarcore.timeline import Frames, Spans

MOST_PAIRS = 4
MOST_POINTS = 2000  # in a track
LEAST_STEP_S = 0.5


def listen_to(run: Run) -> tuple[str, ...]:
    return tuple(run.channels.used[channel].name for channel in _sketch(run).get("listen_to", ()))


def delay_tracks(run: Run, speech: Spans) -> tuple[DelayTrack, ...]:
    """From `delays` if the run used them, or else from `sketch` if the recipe has it."""
    if not speech:
        return ()
    if run.has("features.delays"):
        delays: Frames = run.feature("delays")
        end_s = speech.edges_s[-1]
        times_s = np.arange(LEAST_STEP_S / 2, end_s, max(LEAST_STEP_S, end_s / MOST_POINTS))
        pairs, delays_s = run.pairs.channels[:MOST_PAIRS].tolist(), delays.at(times_s)
    elif sketch := _sketch(run):
        pairs, times_s, delays_s = sketch["pairs"], sketch["times_s"], sketch["delays_s"]
    else:
        return ()
    names, spoken, tracks = [microphone.name for microphone in run.channels.used], speech.contains(times_s), []
    for (first, second), column in zip(pairs, delays_s.T.astype(np.float64), strict=False):
        if (kept := spoken & np.isfinite(column)).any():
            points = tuple(times_s[kept].round(2).tolist()), tuple((1000 * column[kept]).round(3).tolist())
            tracks.append(DelayTrack(names[first], names[second], *points))
    return tuple(tracks)


def _sketch(run: Run) -> dict[str, Any]:
    return run.feature("sketch") if "sketch" in run.recipe.features and len(run.channels.used) > 1 else {}
