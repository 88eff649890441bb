"""The refiner that hears, frame by frame, which people's places the sound comes from."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from pydantic import Field

from diarcore.audio.signal import blocks
from diarcore.components import Refiner
from diarcore.result import Diarization
from diarcore.run import Run
from diarcore.timeline import Frames, Spans

from .cues import cues
from .directions import HOP_S, Directions, Floats
from .network import CONTEXT, chances
from .remarks import Indices
from .sources import Flags, find_sources, fit, shares
from .turns import decide, to_turns

CHUNK = 2048
MOST_PEOPLE = 10  # who are listened for at one time: those who speak nearest to it


class SpatialActivity(Refiner):
    """Finds each person's turns afresh, overlap included, from where the sound comes from. It needs two microphones."""

    name = "spatial_activity"

    threshold: float = Field(0.5, gt=0, lt=1)
    """The least probability that a person speaks."""
    change_cost_s: float = Field(0.05, ge=0, le=1)
    """What starting or ending a turn costs, as time that is surely wrong. It stops turns from flickering."""

    def needs(self) -> tuple[str, ...]:
        return ("directions", "local_speakers", "places")

    def __call__(self, diarization: Diarization, run: Run) -> Diarization:
        if run.filtered.n_channels == 1:
            return diarization
        names, said = speaking(diarization, run.feature("directions").n_frames)
        if not names:
            return diarization
        found = np.zeros(said.shape, np.float16)
        for frames, people, part in over_cues(chances, said, run):
            found[people, frames.start : frames.stop] = part
        barred = Spans.of(region for region in run.regions if region.label in ("music", "noise"))
        allowed = ~barred.contains((np.arange(said.shape[1]) + 0.5) * HOP_S)
        turns = [
            turn
            for name, own in zip(names, found, strict=True)
            for turn in to_turns(
                name,
                decide(own.astype(np.float32) - self.threshold, self.change_cost_s / HOP_S) & allowed,
                Frames(own[:, None].astype(np.float32), HOP_S, HOP_S / 2),
            )
        ]
        return replace(diarization, turns=tuple(turns))


def speaking(diarization: Diarization, n_frames: int) -> tuple[list[str], Flags]:
    """The speakers who fill a frame, and (n_speakers, n_frames) of when."""
    times_s = (np.arange(n_frames) + 0.5) * HOP_S
    names = sorted({turn.speaker for turn in diarization.turns})
    rows = {name: Spans.of(t for t in diarization.turns if t.speaker == name).contains(times_s) for name in names}
    names = [name for name in names if rows[name].any()]
    return names, np.array([rows[name] for name in names])


def over_cues(function: Callable[[Floats], Floats], said: Flags, run: Run) -> Iterator[tuple[range, Indices, Floats]]:
    """Chunks of frames, the people who are listened for in each, and `function` of their cues."""
    directions: Directions = run.feature("directions")
    counts: Frames = run.feature("local_speakers").counts
    sources = find_sources(said, run.feature("places"))
    forms = fit(sources, said, directions, run)
    spoken = [np.flatnonzero(own) for own in said]

    def listen(frames: range) -> tuple[range, Indices, Floats]:
        wide = range(max(frames.start - CONTEXT, 0), min(frames.stop + CONTEXT, directions.n_frames))
        away = np.array([np.maximum(wide.start - own, own - wide.stop).clip(0).min() for own in spoken])
        people = np.flatnonzero(away <= np.sort(away)[:MOST_PEOPLE][-1])
        inputs = cues(
            shares(sources, forms, people, wide, directions),
            said[people, wide.start : wide.stop].astype(np.float32),
            sources.claims(wide, people),
            counts.at((np.arange(wide.start, wide.stop) + 0.5) * HOP_S),
            directions.n_channels,
        )
        return frames, people, function(inputs)[:, frames.start - wide.start : frames.stop - wide.start]

    return run.map(listen, blocks(directions.n_frames, CHUNK))
