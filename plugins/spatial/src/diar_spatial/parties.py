"""Space cannot tell apart people who use one seat. A party is what it can: one person, or a seat that is shared."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from diarcore.run import Run
from diarcore.timeline import stretches

from .covariance import scatter
from .directions import HOP_S, Directions, Floats
from .linkage import link, unit
from .remarks import Indices
from .sources import Flags, Sources, periods

ONE_SEAT = 0.8  # the least cosine between two sources' cross-spectra
STRETCHES, LONGEST = 12, 60  # that are measured for each source, and the frames of each
MOST_ROWS = 60
STINT_S = 20.0  # of speech
STRAY_S, STRAY_SHARE = 6.0, 0.08  # under both, a visit to someone else's seat is taken for a mistake


@dataclass(frozen=True, eq=False)
class Parties:
    sources: Sources
    of_source: Indices
    stray: Flags  # (n_sources,): its person does not count as one of the party

    def speaking(self, said: Flags) -> Flags:
        """From (n_people, n_frames) to (n_parties, n_frames)."""
        parties = np.zeros((self.of_source.max() + 1, said.shape[1]), np.bool_)
        for person, own in enumerate(said):
            frames = np.flatnonzero(own)
            parties[self.of_source[self._nearest(self.sources.people == person, frames)], frames] = True
        return parties

    def named(self, chances: NDArray[np.float16], said: Flags) -> NDArray[np.float16]:
        """And back: in a shared seat it is whoever is there and was said to speak, or else was heard nearest."""
        people, frames = np.zeros(said.shape, np.float16), np.arange(said.shape[1])
        for party, own in enumerate(chances):
            members = (self.of_source == party) & ~self.stray
            nearest = self.sources.people[self._nearest(members, frames)]
            there = {
                person: said[person] & (self.of_source[self._nearest(self.sources.people == person, frames)] == party)
                for person in np.unique(self.sources.people[members])
            }
            unnamed = ~np.any(list(there.values()), axis=0)
            for person, named in there.items():
                people[person] = np.maximum(people[person], own * (named | (unnamed & (nearest == person))))
        return people

    def _nearest(self, among: Flags, frames: Indices) -> Indices:
        """For each frame, the one of those sources that is heard nearest to it."""
        some = np.flatnonzero(among)
        heard = np.concatenate([self.sources.heard[source] for source in some])
        order = np.argsort(heard, kind="stable")
        whose = np.repeat(some, [len(self.sources.heard[source]) for source in some])[order]
        return whose[np.searchsorted((heard[order][1:] + heard[order][:-1]) / 2, frames)]


def find_parties(sources: Sources, directions: Directions, run: Run) -> Parties:
    sources = _in_stints(sources)
    seconds = np.array([len(heard) * HOP_S for heard in sources.heard])
    seats = link(np.array(list(run.map(lambda heard: _signature(heard, directions), sources.heard))), seconds, ONE_SEAT)
    table = np.zeros((seats.max() + 1, sources.people.max() + 1))
    np.add.at(table, (seats, sources.people), seconds)
    enough = np.minimum(STRAY_S * periods(directions.n_frames), STRAY_SHARE * table.sum(axis=1, keepdims=True))
    users = (table >= enough) | (table == table.max(axis=0))
    # Shared seats are numbered after the people.
    keys = np.where(users.sum(axis=1) > 1, table.shape[1] + np.arange(len(table)), users.argmax(axis=1))
    return Parties(sources, np.unique(keys[seats], return_inverse=True)[1], ~users[seats, sources.people])


def _in_stints(sources: Sources) -> Sources:
    """Each source cut in time, since a person may have moved to where the delays are much the same."""
    stints = [np.array_split(heard, max(round(len(heard) * HOP_S / STINT_S), 1)) for heard in sources.heard]
    whose = np.repeat(np.arange(len(stints)), list(map(len, stints)))
    return Sources(sources.people[whose], sources.places[whose], [heard for own in stints for heard in own])


def _signature(heard: Indices, directions: Directions) -> Floats:
    """The mean levels and cross-spectra of some stretches, scaled so that one seat's have a dot product of 1."""
    count = directions.n_channels
    longest = sorted(stretches(heard - np.arange(len(heard))), key=lambda run: run[0] - run[1])[:STRETCHES]
    spans = [range(heard[start], heard[stop - 1] + 1)[:LONGEST] for start, stop in longest]
    own_rows = np.arange(count) * (count + 1)
    others = np.setdiff1d(np.arange(count**2), own_rows)
    rows = np.r_[own_rows, others[:: 1 + len(others) // MOST_ROWS]]
    squares = np.array([scatter(block.units, block.fresh)[rows] for block in map(directions.read, spans)])
    squares /= squares[:, :count].sum(axis=1, keepdims=True) + 1
    squares[:, :count] -= squares[:, :count].mean(axis=1, keepdims=True)  # only differences of level tell
    weights = np.array([len(span) for span in spans], np.float32) / sum(map(len, spans))
    mean, own = weights @ unit(squares.reshape(len(spans), -1)), weights @ weights
    return mean / max(float((mean @ mean - own + 0.1) / (1 - own + 0.2)), 0.05) ** 0.5
