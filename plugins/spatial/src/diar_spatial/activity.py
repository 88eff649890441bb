"""The refiner that hears, frame by frame, which people's places the sound comes from."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from scipy import ndimage

from diarcore.components import Refiner
from diarcore.result import Diarization
from diarcore.run import Run
from diarcore.timeline import Frames, Spans, Turn

from .directions import HOP_S, centres_s
from .network import chances
from .parties import find_parties
from .sitting import Sitting, sittings
from .sources import Flags
from .turns import decide, to_turns

REACH_S = 1.0
LEAST_HEARD, MOST_DOUBLED = 0.35, 0.28  # of the time in which one party was heard alone


class SpatialActivity(Refiner):
    """Finds each person's turns afresh, overlap included, from where the sound comes from. It needs two microphones."""

    name = "spatial_activity"

    threshold: float = Field(0.5, gt=0, lt=1)
    """The least probability that a person speaks."""
    change_cost_s: float = Field(0.05, ge=0, le=1)
    """What starting or ending a turn costs, as time that is surely wrong. It stops turns from flickering."""
    min_speech: float = Field(0.25, ge=0, le=1)
    """New turns need this probability of speech from the segmentation, within a second: music may have a place too."""

    def needs(self) -> tuple[str, ...]:
        return ("directions", "local_speakers", "places")

    def __call__(self, diarization: Diarization, run: Run) -> Diarization:
        if run.filtered.n_channels == 1:
            return diarization
        names, said = speaking(diarization, run.feature("directions").n_frames)
        if not names:
            return diarization
        kept = np.float16((1 + self.threshold) / 2)  # stands for a turn that space has no say in
        found = said * kept
        for sitting in sittings(run):
            frames = slice(sitting.directions.first, sitting.directions.first + sitting.directions.n_frames)
            if (present := said[:, frames].any(axis=1)).any():
                found[present, frames] = _chances(sitting, found[present, frames], run)
        times_s = centres_s(said.shape[1])
        maybe = said.any(axis=0) | (run.feature("local_speakers").counts.at(times_s)[:, 0] > self.min_speech)
        barred = Spans.of(region for region in run.regions if region.label in ("music", "noise"))
        allowed = ndimage.maximum_filter1d(maybe, 2 * round(REACH_S / HOP_S) + 1) & ~barred.contains(times_s)
        turns = [
            turn
            for name, own in zip(names, found, strict=True)
            for turn in to_turns(
                name,
                decide(own.astype(np.float32) - self.threshold, self.change_cost_s / HOP_S) & allowed,
                _confidence(own, kept, [turn for turn in diarization.turns if turn.speaker == name]),
            )
        ]
        return replace(diarization, turns=tuple(turns))


def speaking(diarization: Diarization, n_frames: int) -> tuple[list[str], Flags]:
    """The speakers who fill a frame, and (n_speakers, n_frames) of when."""
    times_s = centres_s(n_frames)
    rows = {name: own.contains(times_s) for name, own in Spans.by_speaker(diarization.turns).items()}
    names = [name for name, row in rows.items() if row.any()]
    return names, np.array([rows[name] for name in names])


def _confidence(found: NDArray[np.float16], kept: np.float16, before: list[Turn]) -> Frames:
    """One person's chances of speaking; but a turn that was only kept has the confidence that it came with."""
    values, times_s = found.astype(np.float32), centres_s(len(found))
    for turn in before:
        frames = slice(*np.searchsorted(times_s, [turn.start_s, turn.end_s]))
        if turn.confidence is not None and (found[frames] == kept).all():
            values[frames] = turn.confidence
    return Frames(values[:, None], HOP_S, HOP_S / 2)


def _chances(sitting: Sitting, kept: NDArray[np.float16], run: Run) -> NDArray[np.float16]:
    """That each person speaks, (n_people, n_frames), from the turns so far."""
    said = kept > 0
    parties = find_parties(sitting.sources(said), sitting.directions, run)
    together = parties.speaking(said)
    if len(together) == 1:  # space tells nobody apart, as when both channels of a file carry one microphone
        return kept
    found = np.zeros(together.shape, np.float16)
    for frames, some, part in sitting.over_cues(chances, together, run):
        found[some, frames.start : frames.stop] = part
    alone = together & (together.sum(axis=0) == 1)
    doubled = alone.any(axis=0) & ((found > 0.5).sum(axis=0) > 1)
    if doubled.sum() > MOST_DOUBLED * alone.sum() + 1 / HOP_S:  # the models take one person for several
        return kept
    # A model that does not hear its party where they were heard alone is no model of them.
    deaf = (alone & (found > 0.5)).sum(axis=1) < LEAST_HEARD * alone.sum(axis=1) - 1 / HOP_S
    found[deaf] = together[deaf] * kept.max()
    return parties.named(found, said)
