"""A sitting is a stretch in which the same microphones are recording, so that one spatial model holds throughout."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from diarcore.audio.signal import blocks
from diarcore.run import Run
from diarcore.timeline import stretches

from .cues import cues
from .directions import HOP_S, Directions, Floats
from .network import CONTEXT
from .places import Places
from .remarks import Indices
from .sources import Flags, Sources, find_sources, fit, shares

SHORTEST_S = 30.0  # that is worth a model, in a recording of twice that or more
CHUNK = 2048
MOST_PEOPLE = 10  # who are listened for at one time, unless more speak then


@dataclass(frozen=True, eq=False)
class Sitting:
    """Its frames are counted from its own start."""

    directions: Directions
    places: Indices  # of each frame, or −1
    spots: Indices
    counts: Floats  # (n_frames, 2): the segmentation's chances of at least one speaker, and of two

    @classmethod
    def of(cls, run: Run, directions: Directions) -> "Sitting":
        places: Places = run.feature("places")
        frames = directions.first + np.arange(directions.n_frames)
        pieces = places.frames(frames[-1] + 1)[frames]
        counts = run.feature("local_speakers").counts.at((frames + 0.5) * HOP_S)
        return cls(directions, np.append(places.places, -1)[pieces], np.append(places.spots, -1)[pieces], counts)

    def sources(self, said: Flags) -> Sources:
        return find_sources(said, self.places, self.spots)

    def over_cues(
        self, function: Callable[[Floats], Floats], said: Flags, run: Run
    ) -> Iterator[tuple[range, Indices, Floats]]:
        """Chunks of frames, the people who are listened for in each, and `function` of their cues."""
        directions, sources = self.directions, self.sources(said)
        forms, spoken = fit(sources, said, directions, run), [np.flatnonzero(own) for own in said]

        def listen(frames: range) -> tuple[range, Indices, Floats]:
            wide = range(max(frames.start - CONTEXT, 0), min(frames.stop + CONTEXT, directions.n_frames))
            away = np.array([np.maximum(wide.start - own, own - wide.stop).clip(0).min() for own in spoken])
            people = np.flatnonzero(away <= np.sort(away)[:MOST_PEOPLE][-1])
            inputs = cues(
                shares(sources, forms, people, wide, directions),
                said[people, wide.start : wide.stop].astype(np.float32),
                sources.claims(wide, people),
                self.counts[wide.start : wide.stop],
                directions.n_channels,
            )
            return frames, people, function(inputs)[:, frames.start - wide.start : frames.stop - wide.start]

        return run.map(listen, blocks(directions.n_frames, CHUNK))


def sittings(run: Run) -> Iterator[Sitting]:
    return (Sitting.of(run, part) for part in steady_parts(run.feature("directions")))


def steady_parts(directions: Directions) -> Iterator[Directions]:
    """Those that are long enough, and have two microphones or more."""
    changes = np.diff(directions.recording, axis=0, prepend=directions.recording[:1]).any(axis=1)
    for start, stop in stretches(np.cumsum(changes)):
        channels = np.flatnonzero(directions.recording[start])
        if len(channels) > 1 and stop - start >= min(SHORTEST_S / HOP_S, directions.n_frames / 2):
            yield directions.part(range(start, stop), channels)
