"""A spatial model of each person in each of their places, of the noise and of the room's echo."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from diarcore.audio.signal import blocks
from diarcore.run import Run

from .directions import HOP_S, N_BINS, Block, Directions, Floats
from .mixture import accumulate, band_shares, inverse
from .remarks import PERIOD_S, Indices

Flags = NDArray[np.bool_]

BLOCK, TASK = 64, 16  # frames at a time, and blocks to a thread
LEAST_FRAMES, MOST_SPOTS = 40, 6  # for a person to have a model in a further spot
SEAT_FRAMES = 3000  # about what one seat is heard for in PERIOD_S
ROUNDS, SAMPLE = 3, 1500  # of EM, and the frames that each model is fitted on
BACKGROUND = 0.3  # the prior of the echo and of the noise, beside 1 for each who speaks


@dataclass(frozen=True, eq=False)
class Sources:
    """A source is one person in one spot."""

    people: Indices  # (n_sources,), rising
    places: Indices
    heard: list[Indices]  # the frames in which each is heard alone

    def distances_s(self, frames: range) -> Floats:
        """(n_frames, n_sources): the time to where each is heard."""
        now = np.arange(frames.start, frames.stop)
        gaps = np.empty((len(now), len(self.heard)), np.float32)
        for source, heard in enumerate(self.heard):
            after = np.searchsorted(heard, now)
            gaps[:, source] = np.abs(heard.take([after - 1, after], mode="clip") - now).min(axis=0) * HOP_S
        return gaps

    def presence(self, frames: range) -> Floats:
        """(n_frames, n_sources): a person's share of being in each place, and of a place among those who use it."""
        near = 1 / (2 + self.distances_s(frames)) ** 2
        rivals = np.where(self.people[:, None] == self.people, 0.5, self.places[:, None] == self.places)
        np.fill_diagonal(rivals, 1)
        return (near / (near @ rivals) + 1e-3).astype(np.float32)

    def claims(self, frames: range, people: Indices) -> Floats:
        """(n_people, n_frames, 2): how lately each is heard, and how much the place where they are is theirs alone."""
        near = 1 / (2 + self.distances_s(frames)) ** 2
        own = (self.people[:, None] == people).astype(np.float32)
        together = (self.places[:, None] == self.places).astype(np.float32)
        soft = np.sqrt(near)
        theirs = soft @ (together * (self.people[:, None] == self.people)) / (soft @ together)
        return np.stack([(4 * near @ own) ** 0.25, (near * theirs) @ own / (near @ own)], axis=2).swapaxes(0, 1)


def periods(n_frames: int) -> float:
    """At least 1. Mistaken turns add up with time, so the longer a recording, the more it takes to believe a visit."""
    return max(n_frames * HOP_S / PERIOD_S, 1)


def find_sources(said: Flags, place: Indices, spot: Indices) -> Sources:
    """From (n_people, n_frames), in which everyone speaks, and each frame's place and spot."""
    sole = said.sum(axis=0) == 1
    busy = np.bincount(place + 1, sole)
    people, where, heard = list[int](), list[int](), list[Indices]()
    for person, own in enumerate(said):
        frames = next(found for found in (np.flatnonzero(own & sole & (place >= 0)), np.flatnonzero(own)) if len(found))
        used, counts = np.unique(spot[frames], return_counts=True)
        for rank, index in enumerate(np.argsort(-counts, kind="stable")):
            there = frames[spot[frames] == used[index]]
            usual = int(np.bincount(place[there] + 1).argmax()) - 1
            least = LEAST_FRAMES * np.clip(busy[usual + 1] / SEAT_FRAMES, 1, periods(said.shape[1]))
            known = [n for n in range(len(people)) if (people[n], where[n]) == (person, usual)]
            if known and (rank >= MOST_SPOTS or len(there) < 3 * least):
                heard[known[-1]] = np.union1d(heard[known[-1]], there)
            elif not rank or len(there) >= least:
                people.append(person)
                where.append(usual)
                heard.append(there)
    return Sources(np.array(people), np.array(where), heard)


def fit(sources: Sources, said: Flags, directions: Directions, run: Run) -> Floats:
    """The quadratic forms of the sources, then of the echo and the noise, by EM on a sample of the frames."""
    n_sources, n_channels = len(sources.people), directions.n_channels
    quiet = np.flatnonzero(~said.any(axis=0))
    wanted = [_sampled(frames) for frames in (*sources.heard, quiet)]
    chosen = np.unique(np.concatenate(wanted))
    kinds = np.array([0] * n_sources + [1, 2])
    identity = np.eye(n_channels, dtype=np.float32).reshape(-1, 1)
    forms = np.tile(identity, (n_sources + 2, 1, N_BINS))

    def step(task: range) -> tuple[Indices, Floats]:
        spans = [range(n * BLOCK, min((n + 1) * BLOCK, directions.n_frames)) for n in chosen[task]]
        priors = []
        for frames in spans:
            speaking = said[sources.people, frames.start : frames.stop].T
            presence = sources.presence(frames)
            own = presence / (presence @ (sources.people[:, None] == sources.people))
            guided = speaking * np.where(own > 0.2, own, 0)
            priors.append(
                np.c_[guided, BACKGROUND * speaking.any(axis=1), np.full(len(frames), BACKGROUND)].astype(np.float32)
            )
        used = np.flatnonzero(np.concatenate(priors).any(axis=0))
        own_forms = forms[used]
        totals = np.zeros_like(own_forms)
        for frames, prior in zip(spans, priors, strict=True):
            block = directions.read(frames)
            weights = np.stack(
                [block.fresh + 0.15 * block.loud, block.loud * (block.fresh == 0), 1 - block.loud.clip(0, 0.2) * 5]
            )
            accumulate(block.units, weights, kinds[used], np.ascontiguousarray(prior[:, used]), own_forms, totals)
        return used, totals

    for _ in range(ROUNDS):
        totals = np.zeros_like(forms)
        for used, part in run.map(step, blocks(len(chosen), TASK)):
            totals[used] += part
        invert = partial(inverse, background=totals[-2:].sum(axis=0))
        forms = np.array(list(run.map(invert, list(totals), progress=False)))
    return forms


def _sampled(frames: Indices) -> Indices:
    """Blocks, at even steps, that hold enough of those frames."""
    return np.unique(frames // BLOCK)[:: 1 + len(frames) // SAMPLE]


def shares(sources: Sources, forms: Floats, people: Indices, frames: range, directions: Directions) -> Floats:
    """`band_shares` of those people, the echo and the noise; weighed by loudness, freshness and power."""
    used = np.flatnonzero(np.isin(sources.people, people))
    owners = np.append(np.searchsorted(people, sources.people[used]), len(people) + np.arange(2))
    own_forms = forms[np.append(used, [-2, -1])]
    priors = np.ones((len(frames), len(owners)), np.float32)
    priors[:, :-2] = sources.presence(frames)[:, used]

    def measure(part: range) -> Floats:
        block: Block = directions.read(frames[part.start : part.stop])
        weights = np.stack([block.loud, block.fresh, block.snr])
        return band_shares(block.units, weights, priors[part.start : part.stop], own_forms, owners)

    return np.concatenate([measure(part) for part in blocks(len(frames), BLOCK)], axis=1)
