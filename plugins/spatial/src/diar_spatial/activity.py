"""The refiner that hears, frame by frame, which people's places the sound comes from."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from diarcore.components import Refiner
from diarcore.result import Diarization
from diarcore.run import Run
from diarcore.timeline import Frames, Spans

from .directions import HOP_S
from .network import chances
from .parties import find_parties
from .sitting import Sitting, sittings
from .sources import Flags
from .turns import decide, to_turns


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
        found = said * np.float16((1 + self.threshold) / 2)  # outside the sittings, the turns stay
        for sitting in sittings(run):
            frames = slice(sitting.directions.first, sitting.directions.first + sitting.directions.n_frames)
            if (present := said[:, frames].any(axis=1)).any():
                found[present, frames] = _chances(sitting, said[present, frames], run)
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


def _chances(sitting: Sitting, said: Flags, run: Run) -> NDArray[np.float16]:
    """That each person speaks, like `said`: (n_people, n_frames)."""
    parties = find_parties(sitting.sources(said), sitting.directions, run)
    together = parties.speaking(said)
    found = np.zeros(together.shape, np.float16)
    for frames, some, part in sitting.over_cues(chances, together, run):
        found[some, frames.start : frames.stop] = part
    return parties.named(found, said)
