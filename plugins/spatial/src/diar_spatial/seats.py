"""The seats that a meeting's sound comes from, and how active each is. No model of speech or of voices is needed."""

import numpy as np
from pydantic import Field
from scipy import ndimage

from diarcore.audio.signal import blocks
from diarcore.components import FeatureExtractor
from diarcore.run import Run
from diarcore.timeline import Frames

from .directions import BLOCK, HOP_S, Directions, Floats
from .places import Grouping, in_pieces
from .remarks import Indices
from .sitting import CHUNK, steady_parts
from .sources import Flags, find_sources, fit, shares

SYLLABLE, WORD = 9, 15  # frames


class Seats(FeatureExtractor, Grouping):
    """How much direct sound comes from each seat, every 32 ms: about 1 while someone there speaks, and else 0."""

    name = "seats"
    min_channels = 2

    piece_s: float = Field(1.0, ge=0.1, le=10)
    """The longest piece of sound that is given one position."""

    def needs(self) -> tuple[str, ...]:
        return ("directions",)

    def __call__(self, run: Run) -> Frames:
        directions: Directions = run.feature("directions")
        pieces = in_pieces(_sounding(directions).astype(np.intp), self.piece_s)
        places = self.places(pieces, np.ones(len(pieces), np.bool_), directions, run)
        piece = places.frames(directions.n_frames)
        place, spot = np.append(places.places, -1)[piece], np.append(places.spots, -1)[piece]
        activity = np.zeros((directions.n_frames, max(places.count, 1)), np.float32)
        for part in steady_parts(directions):
            frames = slice(part.first, part.first + part.n_frames)
            if len(present := np.setdiff1d(place[frames], [-1])):
                said = present[:, None] == place[frames]
                activity[frames, present] = unmixed(_shares(said, place[frames], spot[frames], part, run))
        return Frames(activity, HOP_S, HOP_S / 2)


def _sounding(directions: Directions) -> Flags:
    """The frames whose onsets are over a fifth of the way from the quiet ones' to the busy ones'."""
    onsets = np.concatenate([directions.read(part).fresh.mean(axis=1) for part in blocks(directions.n_frames, BLOCK)])
    onsets = ndimage.uniform_filter1d(onsets, SYLLABLE)
    quiet, busy = np.percentile(onsets, [3, 90])
    return onsets > quiet + 0.2 * (busy - quiet)


def _shares(said: Flags, place: Indices, spot: Indices, directions: Directions, run: Run) -> Floats:
    """(n_frames, n_seats): each seat's part of the bins whose power is rising."""
    sources = find_sources(said, place, spot)
    forms, seats = fit(sources, said, directions, run), np.arange(len(said))

    def measure(frames: range) -> Floats:
        return shares(sources, forms, seats, frames, directions)[:-2, :, 1, 1].sum(axis=2).T

    return np.concatenate(list(run.map(measure, blocks(directions.n_frames, CHUNK))))


def unmixed(heard: Floats) -> Floats:
    """Solve heard = leaks · activity, where leaks[k, j] is seat k's usual share while seat j leads."""
    smooth = ndimage.uniform_filter1d(heard, WORD, axis=0)
    leader, total, leaks = smooth.argmax(axis=1), smooth.sum(axis=1), np.eye(heard.shape[1])
    for seat in np.unique(leader):
        clear = (leader == seat) & (total > np.percentile(total[leader == seat], 30).clip(1e-6))
        if clear.sum() > WORD:
            leaks[:, seat] = np.median(smooth[clear] / total[clear, None], axis=0)
    activity = heard @ np.linalg.pinv(leaks + 0.03 * np.eye(len(leaks)), 0.02).T
    usual = np.median(total[total >= total.mean()]) if total.any() else 1
    return (activity / usual).astype(np.float32)
