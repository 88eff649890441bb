"""Where speech comes from. A place is a pattern of delays and levels; it needs no geometry."""

from dataclasses import dataclass

import numpy as np
import scipy.fft
from numpy.typing import NDArray
from pydantic import Field

from diarcore.audio.signal import blocks
from diarcore.components import FeatureExtractor
from diarcore.local import LocalSpeakers
from diarcore.run import Run
from diarcore.timeline import Frames, stretches

from .covariance import scatter
from .directions import FIRST_BIN, HOP_S, LENGTH, N_BINS, Directions, Floats
from .linkage import link, means

REACH = 192  # samples of delay to either side: 4 m
MOST_PAIRS = 28
FEWEST_PIECES = 100  # short recordings are cut finer, to have as many
SHORTEST_ALONE = 6  # frames


@dataclass(frozen=True, eq=False)
class Places:
    """Pieces of speech in order of time, and the place of each."""

    starts: NDArray[np.intp]  # in the frames of `directions`
    stops: NDArray[np.intp]
    alone: NDArray[np.bool_]  # whether one person speaks in it
    places: NDArray[np.intp]  # numbered from 0
    alike: Floats  # (n_places, n_places): the cosine between places

    @property
    def count(self) -> int:
        return len(self.alike)

    @property
    def centres_s(self) -> NDArray[np.float64]:
        return (self.starts + self.stops) * HOP_S / 2

    def frames(self, n_frames: int) -> NDArray[np.intp]:
        """Each frame's piece, or −1."""
        pieces = np.full(n_frames, -1)
        for piece, (start, stop) in enumerate(zip(self.starts, self.stops, strict=True)):
            pieces[start:stop] = piece
        return pieces


class FindPlaces(FeatureExtractor):
    """Cuts speech into pieces, and groups them by the delays and levels with which the microphones hear them."""

    name = "places"
    gives = Places
    min_channels = 2

    piece_s: float = Field(1.5, ge=0.1, le=10)
    """The longest piece."""
    min_cosine: float = Field(0.6, gt=0, lt=1)
    """Groups of pieces this alike are one place."""

    def needs(self) -> tuple[str, ...]:
        return ("directions", "local_speakers")

    def __call__(self, run: Run) -> Places:
        directions: Directions = run.feature("directions")
        pieces, alone = cut(run.feature("local_speakers"), directions.n_frames, self.piece_s)
        starts, stops = np.array([(piece.start, piece.stop) for piece in pieces], np.intp).reshape(-1, 2).T
        if not pieces:
            return Places(starts, stops, alone, starts, np.empty((0, 0), np.float32))
        vectors = positions(pieces, directions, run)
        seconds = (stops - starts) * HOP_S
        places = group(vectors, seconds, alone, self.min_cosine)
        centres = _unit(means(vectors, seconds, places))
        return Places(starts, stops, alone, places, centres @ centres.T)


def cut(local: LocalSpeakers, n_frames: int, piece_s: float) -> tuple[list[range], NDArray[np.bool_]]:
    """Stretches in which the same local speakers speak, and whether that is one."""
    n_local = local.active.shape[2]
    speaking = (local.active > 0.5) @ (1 << np.arange(n_local))
    states = Frames(local.nearest(speaking + (np.arange(len(speaking))[:, None] << n_local)), *local.clock)
    state = states.at((np.arange(n_frames) + 0.5) * HOP_S).astype(np.intp)
    count = np.bitwise_count(state % (1 << n_local))
    longest = int(np.clip(np.count_nonzero(count) // FEWEST_PIECES, 2, max(piece_s / HOP_S, 2)))
    pieces = [
        range(part[0], part[-1] + 1)
        for start, stop in stretches(state)
        if count[start] and stop - start >= min(SHORTEST_ALONE, longest)
        for part in np.array_split(np.arange(start, stop), -(-(stop - start) // longest))
    ]
    return pieces, count[[piece.start for piece in pieces]] == 1


def positions(pieces: list[range], directions: Directions, run: Run) -> Floats:
    """A unit vector for each piece: each pair's sharpened cross-correlation, and the channel that has it alone."""
    count = directions.n_channels
    first, second = (side[np.linspace(0, len(side) - 1, min(len(side), MOST_PAIRS)).astype(np.intp)] for side in np.triu_indices(count, 1))

    def measure(piece: range) -> tuple[Floats, Floats]:
        block = directions.read(piece)
        square = scatter(block.units, block.fresh).reshape(count, count, N_BINS)
        own = square[np.arange(count), np.arange(count)]
        total = own.sum(axis=0)
        scale = total / (total + 0.2 * len(piece) ** 0.5) / np.sqrt(own[first] * own[second] + 1e-12)
        spectra = np.zeros((len(first), LENGTH // 2 + 1), np.complex64)
        band = spectra[:, FIRST_BIN : FIRST_BIN + N_BINS]
        band.real, band.imag = square[first, second] * scale, square[second, first] * scale
        sharp = np.square(np.square(np.maximum(scipy.fft.irfft(spectra)[:, np.arange(-REACH, REACH)], 0)))
        return sharp / (sharp.sum(axis=1, keepdims=True) + 1e-30), own.sum(axis=1)

    def measure_all(some: list[range]) -> tuple[Floats, Floats]:
        peaks, shares = zip(*map(measure, some), strict=True)
        return np.array(peaks), np.array(shares)

    def batches(some: list[range]) -> list[list[range]]:
        return [some[part.start : part.stop] for part in blocks(len(some), 32)]

    step = 1 + len(pieces) // 1000
    sampled = list(run.map(measure_all, batches(pieces[::step])))
    blurs = _blurs(np.concatenate([peaks for peaks, _ in sampled]))

    def vectors(peaks: Floats, shares: Floats) -> Floats:
        delays = _unit(np.concatenate([peaks[:, pair] @ blur for pair, blur in enumerate(blurs)], axis=1))
        lower, highest = np.sort(shares + 1e-9, axis=1)[:, -2:].T
        apart = np.interp(10 * np.log10(highest / lower), [6, 12], [0, 1]).astype(np.float32)[:, None]
        return np.hstack([np.sqrt(1 - apart) * delays, np.sqrt(apart) * (shares == shares.max(axis=1)[:, None])])

    measured = sampled if step == 1 else run.map(measure_all, batches(pieces))
    return np.concatenate([vectors(*batch) for batch in measured])


def _blurs(peaks: Floats) -> list[Floats]:
    """For each pair, (n_lags, n_kept) Gaussians over the delays that occur, as wide as a moving head needs.

    A head moves a delay in proportion to the span of the pair's delays, since both grow with the pair's spacing.
    """
    lags, blurs = np.arange(2 * REACH), []
    for pair in peaks.swapaxes(0, 1):
        heights = pair.max(axis=1)
        low, high = np.percentile(pair.argmax(axis=1)[heights >= np.median(heights)], [5, 95], method="nearest")
        width = float(np.clip(0.03 * (high - low), 0.3, 4))
        reach = 8 + 1.5 * (high - low)
        kept = np.arange(max(low - reach, 0), min(high + reach, 2 * REACH), max(int(1.5 * width), 1))
        blur = np.exp(-0.5 * np.minimum((lags[:, None] - kept) / width, 8) ** 2)
        blurs.append((blur * np.sqrt(max(int(1.5 * width), 1)) / np.exp(-0.5 * (np.arange(-20, 21) / width).clip(-8, 8) ** 2).sum()).astype(np.float32))
    return blurs


def group(vectors: Floats, seconds: NDArray[np.float64], alone: NDArray[np.bool_], least: float) -> NDArray[np.intp]:
    """Each piece's place. A group that is too small to be one, or is only ever a blend of others, joins the nearest."""
    groups = link(vectors, seconds, least)
    centres = _unit(means(vectors, seconds, groups))
    support = np.bincount(groups, seconds * np.where(alone, 1, 0.5))
    kept: list[int] = []
    for candidate in np.argsort(-support, kind="stable"):
        if kept and (support[candidate] < min(1.5, 0.06 * support.sum()) or np.count_nonzero(groups == candidate) < 2):
            continue
        if not kept or _explained(centres[candidate], centres[kept]) < 0.8:
            kept.append(candidate)
    places = (vectors @ centres[kept].T).argmax(axis=1)
    return np.unique(places, return_inverse=True)[1]


def _explained(centre: Floats, others: Floats) -> float:
    """The cosine between a vector and its projection on the two others that are nearest to it."""
    nearest = others[np.argsort(others @ centre)[-2:]]
    return float(np.linalg.norm(np.linalg.lstsq(nearest.T, centre)[0] @ nearest))


def _unit(vectors: Floats) -> Floats:
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-20)
