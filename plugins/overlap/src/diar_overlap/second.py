"""The refiner that names a second speaker wherever overlap was detected."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from scipy import ndimage

from diarcore.components import Refiner
from diarcore.numerics.viterbi import min_duration_path
from diarcore.recipe import Recipe
from diarcore.result import Diarization
from diarcore.run import Run
from diarcore.timeline import Frames, Spans, Turn, stretches

from .statistics import Floats, held_activity

Flags = NDArray[np.bool_]

HOP_S = 0.01
NEARNESS = 0.05  # the most that having spoken a moment ago adds to a seat's activity


class SecondSpeaker(Refiner):
    """In detected overlap, adds whoever else's seat is most active; with one microphone, whoever speaks nearest."""

    name = "second_speaker"

    min_activity: float = Field(0.2, ge=0, le=1)
    """Nobody is added whose seats are less active than this: the two sounds may both be the first speaker's."""
    span_s: float = Field(0.6, gt=0, le=10)
    """A seat counts as active if it is so within this time both before and after."""
    min_duration_s: float = Field(0.2, gt=0, le=60)
    """The shortest time for which one person is the second."""

    def needs(self) -> tuple[str, ...]:
        return ("seats",)

    def check(self, recipe: Recipe) -> None:
        if not any("overlap" in detector.labels for detector in recipe.detect):
            raise ValueError(f"{self.name} needs a detector of overlap, as in detect: [hybrid_vad, overlap]")

    def __call__(self, diarization: Diarization, run: Run) -> Diarization:
        turns = diarization.turns
        own = Spans.by_speaker(turns)
        overlap = Spans.of(region for region in run.regions if region.label == "overlap") & Spans.of(turns)
        if len(own) < 2 or not overlap:
            return diarization
        times_s = np.arange(HOP_S / 2, max(turn.end_s for turn in turns), HOP_S)
        said = np.stack([spans.contains(times_s) for spans in own.values()], axis=1)
        alone, several = said.sum(axis=1) == 1, overlap.contains(times_s)
        scores = np.stack([NEARNESS / (1 + HOP_S * _frames_to(column)) for column in said.T], axis=1)
        if run.channels.signal.n_channels > 1:
            seats: Frames = run.feature("seats")
            whose = owners(seats.at(times_s), said & (alone & ~several)[:, None])
            scores += np.sqrt(held_activity(seats, self.span_s).at(times_s) ** 2 @ whose) - self.min_activity
        scores = np.column_stack([np.where(said, -0.01, scores), np.zeros(len(said))])  # the last is nobody
        second, wanted = np.full(len(said), len(own)), several & alone
        for start, stop in stretches(wanted):
            if wanted[start]:
                second[start:stop] = min_duration_path(scores[start:stop], round(self.min_duration_s / HOP_S), 0.0)
        chances, names = _chances(run, times_s), list(own)
        added = [
            Turn(start * HOP_S, stop * HOP_S, names[second[start]], float(chances[start:stop].mean()))
            for start, stop in stretches(second)
            if second[start] < len(names)
        ]
        return replace(diarization, turns=(*turns, *added))


def owners(activity: Floats, said: Flags) -> Floats:
    """(n_seats, n_speakers): each speaker's part of a seat's sound, squared so that its main user has nearly all."""
    heard = (activity.T @ said.astype(np.float32)).clip(0) ** 2
    return heard / (heard.sum(axis=1, keepdims=True) + 1e-9)


def _frames_to(flags: Flags) -> NDArray[np.float64]:
    """How far the nearest true frame is."""
    return ndimage.distance_transform_cdt(~flags).astype(float) if flags.any() else np.full(len(flags), np.inf)


def _chances(run: Run, times_s: NDArray[np.float64]) -> NDArray[np.float64]:
    """The detector's score at each time."""
    chances = np.zeros(len(times_s))
    for region in run.regions:
        if region.label == "overlap":
            chances[slice(*np.searchsorted(times_s, [region.start_s, region.end_s]))] = region.score
    return chances
