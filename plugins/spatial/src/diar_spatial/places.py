"""Where speech comes from. A place is a pattern of delays and levels; it needs no geometry."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from diarcore.components import FeatureExtractor, Options
from diarcore.local import LocalSpeakers
from diarcore.run import Run
from diarcore.timeline import Frames, stretches

from .directions import HOP_S, Directions, Floats, centres_s
from .linkage import link, means, unit
from .positions import positions

FEWEST_PIECES = 100  # short recordings are cut finer, to have as many
SHORTEST_ALONE = 6  # frames


@dataclass(frozen=True, eq=False)
class Places:
    """Pieces of speech in order of time, and the place of each."""

    starts: NDArray[np.intp]  # in the frames of `directions`
    stops: NDArray[np.intp]
    places: NDArray[np.intp]  # numbered from 0
    spots: NDArray[np.intp]  # the same, of a finer grouping, in which leaning back may be another spot
    alike: Floats  # (n_places, n_places): the cosine between places
    tracks: NDArray[np.bool_]  # (n_places,): whether one channel has it alone, as in a call

    @property
    def count(self) -> int:
        return len(self.alike)

    @property
    def telling(self) -> bool:
        """Whether enough of the speech comes from a second place."""
        lengths = np.sort(np.bincount(self.places, self.stops - self.starts))
        return bool(lengths[:-1].sum() * HOP_S > 1)

    def frames(self, n_frames: int) -> NDArray[np.intp]:
        """Each frame's piece, or −1."""
        pieces = np.full(n_frames, -1)
        for piece, (start, stop) in enumerate(zip(self.starts, self.stops, strict=True)):
            pieces[start:stop] = piece
        return pieces


class Grouping(Options):
    piece_s: float = Field(1.5, ge=0.1, le=10)
    """The longest piece."""
    min_cosine: float = Field(0.6, gt=0, lt=1)
    """Groups of pieces this alike are one place."""
    spot_cosine: float = Field(0.8, gt=0, lt=1)
    """And this alike, one spot. A person has a spatial model for each of their spots."""

    def places(self, pieces: list[range], alone: NDArray[np.bool_], directions: Directions, run: Run) -> Places:
        starts, stops = np.array([(piece.start, piece.stop) for piece in pieces], np.intp).reshape(-1, 2).T
        if not pieces:
            return Places(starts, stops, starts, starts, np.empty((0, 0), np.float32), alone)
        vectors, sharpness = positions(pieces, directions, run)
        weights = (
            (stops - starts) * HOP_S * np.where(alone, 1, 0.5) * (sharpness / np.median(sharpness)).clip(0, 1.5) ** 2
        )
        enough = min(1.0, 0.08 * weights.sum())
        places, spots = (group(vectors, weights, enough, least) for least in (self.min_cosine, self.spot_cosine))
        centres = unit(means(vectors, weights, places))
        tracks = centres[:, -directions.n_channels :].max(axis=1) > 0.9
        return Places(starts, stops, places, spots, centres @ centres.T, tracks)


class FindPlaces(FeatureExtractor, Grouping):
    """Cuts speech into pieces, and groups them by the delays and levels with which the microphones hear them."""

    name = "places"
    gives = Places
    min_channels = 2

    def needs(self) -> tuple[str, ...]:
        return ("directions", "local_speakers")

    def __call__(self, run: Run) -> Places:
        directions: Directions = run.feature("directions")
        return self.places(*cut(run.feature("local_speakers"), directions.n_frames, self.piece_s), directions, run)


def cut(local: LocalSpeakers, n_frames: int, piece_s: float) -> tuple[list[range], NDArray[np.bool_]]:
    """Stretches in which the same local speakers speak, and whether that is one."""
    n_local = local.active.shape[2]
    speaking = (local.active > 0.5) @ (1 << np.arange(n_local))
    states = Frames(local.nearest(speaking + (np.arange(len(speaking))[:, None] << n_local)), *local.clock)
    state = states.at(centres_s(n_frames)).astype(np.intp)
    count = np.bitwise_count(state % (1 << n_local))
    pieces = in_pieces(state * (count > 0), piece_s)
    return pieces, count[[piece.start for piece in pieces]] == 1


def in_pieces(state: NDArray[np.intp], piece_s: float) -> list[range]:
    """The stretches of each state but 0, in pieces of at most `piece_s`."""
    longest = int(np.clip(np.count_nonzero(state) // FEWEST_PIECES, 2, max(piece_s / HOP_S, 2)))
    return [
        range(part[0], part[-1] + 1)
        for start, stop in stretches(state)
        if state[start] and stop - start >= min(SHORTEST_ALONE, longest)
        for part in np.array_split(np.arange(start, stop), -(-(stop - start) // longest))
    ]


def group(vectors: Floats, weights: NDArray[np.float64], enough: float, least: float) -> NDArray[np.intp]:
    """Each piece's place. A group that is too slight to be one, or is only a blend of others, joins the nearest."""
    groups = link(vectors, weights, least)
    centres = unit(means(vectors, weights, groups))
    support, sizes = np.bincount(groups, weights), np.bincount(groups)
    first, *others = np.argsort(-support, kind="stable")
    kept = [first]
    for other in others:
        if (
            support[other] >= enough
            and sizes[other] > 1
            and _explained(centres[other], centres[kept]) < max(0.8, least + 0.1)
        ):
            kept.append(other)
    return np.unique((vectors @ centres[kept].T).argmax(axis=1), return_inverse=True)[1]


def _explained(centre: Floats, others: Floats) -> float:
    """The cosine between a vector and its projection on the two others that are nearest to it."""
    nearest = others[np.argsort(others @ centre)[-2:]]
    return float(np.linalg.norm(np.linalg.lstsq(nearest.T, centre)[0] @ nearest))
