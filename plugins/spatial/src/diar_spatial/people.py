"""From remarks to people: log-odds of being one person, from the voice, the place and the time."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from diarcore.voices import Trust

from .directions import Floats
from .linkage import link
from .remarks import Indices, Remarks

Doubles = NDArray[np.float64]

P = dict(seed=0.8, merge=1.0, same=2.5, far=1.0, co=1.0, comax=3.0, small=0.5, beta=2.0, least=4.0, loc=1.0, locmax=2.0, eps=0.003, shrink=1.0, cl=1.5, seedplace=0.15)
SPELL_S = 20.0
NEIGHBOURS = 8


@dataclass(frozen=True, eq=False)
class Evidence:
    """A remark's embedding is its speaker's voice times the remark's clarity, plus noise."""

    remarks: Remarks
    embeddings: Floats  # (n_remarks, n_dims)
    clarity: Doubles  # (n_remarks,): 0 if it was not embedded
    trust: Trust

    def members(self, people: Indices) -> sparse.csr_array:
        """(n_people, n_remarks). Remarks of person −1 belong to nobody."""
        known = np.flatnonzero(people >= 0)
        return sparse.csr_array((np.ones(len(known)), (people[known], known)), (people.max() + 1, len(people)))

    def voices(self, members: sparse.csr_array) -> tuple[Doubles, Doubles, Doubles]:
        """Each person's voice, its squared length without the noise, and the weight behind it."""
        sums, weights = members @ (self.embeddings * self.clarity[:, None]), members @ self.clarity**2
        pairs = weights**2 - members @ self.clarity**4
        lengths = (np.vecdot(sums, sums) - weights + P['shrink']) / (pairs + P['shrink'])
        return sums / weights[:, None].clip(1e-9), lengths.clip(0.3), weights


def find_people(evidence: Evidence, fewest: int, most: int) -> Indices:
    """Each remark's person, numbered from 0."""
    people = _seeds(evidence, fewest)
    for _ in range(2):
        people = _merge(evidence, people, fewest, len(people))
        people = _reassign(evidence, people, fewest)
    people = _drop_slight(evidence, people, fewest)
    return _reassign(evidence, _merge(evidence, people, fewest, most), fewest)


def _seeds(evidence: Evidence, fewest: int) -> Indices:
    """Too many groups, of the clearer remarks only, none of which spans two places."""
    clarity, places = evidence.clarity, evidence.remarks.places
    clear = clarity >= min(0.6, np.median(clarity[clarity > 0]), np.sort(clarity)[-min(fewest, len(clarity))])
    people = np.full(len(clarity), -1)
    for least in (P['seed'] - P['seedplace'] * evidence.remarks.located) * 1.3 ** np.arange(12):
        people[:] = -1
        for place in np.unique(places):
            own = np.flatnonzero((places == place) & (clarity > 0))
            if len(own := own[clear[own] | (clarity[own] == clarity[own].max(initial=0))]):
                vectors = (evidence.embeddings[own] / clarity[own, None]).astype(np.float32)
                people[own] = people.max() + 1 + link(vectors, clarity[own] ** 2, least)
        if people.max() + 1 >= fewest:
            break
    return people


def same_person_odds(evidence: Evidence, people: Indices) -> Doubles:
    """(n_people, n_people) log-odds that two are one."""
    remarks, members, trust = evidence.remarks, evidence.members(people), evidence.trust
    voices, lengths, weights = evidence.voices(members)
    cosines = voices @ voices.T / np.sqrt(np.outer(lengths, lengths))
    vague = P['small'] / weights.clip(1e-9)
    odds = (cosines - trust.threshold) / (trust.doubt * np.sqrt(1 + vague[:, None] + vague))

    def seconds_by(keys: Indices, n_keys: int | None = None) -> sparse.csr_array:
        shape = len(keys), n_keys or keys.max() + 1
        return members @ sparse.csr_array((remarks.seconds, (np.arange(len(keys)), keys)), shape)

    def meetings(keys: Indices) -> Doubles:
        present = seconds_by(keys).minimum(1)
        return (present @ present.T).toarray()

    as_one = meetings(remarks.windows * (remarks.locals.max() + 1) + remarks.locals)
    as_two = meetings(remarks.windows) - as_one
    odds += P['locmax'] * (as_one - as_two) / (as_one + as_two + 2 / P['loc'])
    if remarks.located:
        shares = seconds_by(remarks.places, len(remarks.alike)).toarray()
        shared = shares @ remarks.alike @ shares.T
        near = np.interp(shared / np.sqrt(np.outer(shared.diagonal(), shared.diagonal())), [0.3, 0.9], [0, 1])
        spells = meetings((remarks.times_s / SPELL_S).astype(np.intp))
        together = spells / (np.minimum.outer(spells.diagonal(), spells.diagonal()) + 2)
        odds += near * P['same'] - (1 - near) * (P['far'] + np.minimum(P['comax'], 2 * P['comax'] * P['co'] * together))
    return odds + P['merge'] - 1


def _merge(evidence: Evidence, people: Indices, fewest: int, most: int) -> Indices:
    while (count := people.max() + 1) > max(fewest, 1):
        odds = same_person_odds(evidence, people)
        np.fill_diagonal(odds, -np.inf)
        best = odds.argmax(axis=1)
        best_odds = odds[np.arange(count), best]
        # Pairs that choose each other can be joined at once, but for the last steps to a bound.
        firsts = np.flatnonzero((best[best] == np.arange(count)) & (np.arange(count) < best) & (best_odds > 0))
        firsts = firsts[np.argsort(-best_odds[firsts], kind="stable")][: max((count - fewest) // 8, 1)]
        if not len(firsts):
            if count <= most:
                break
            firsts = best_odds.argmax(keepdims=True)
        into = np.arange(count)
        into[best[firsts]] = firsts
        people = _renumbered(np.where(people >= 0, into[people], -1))
    return people


def scores(evidence: Evidence, people: Indices) -> Doubles:
    """(n_remarks, n_people) log-probabilities, up to a constant, from all the other remarks."""
    remarks, clarity, members = evidence.remarks, evidence.clarity, evidence.members(people)
    voices, lengths, weights = evidence.voices(members)
    own = members.T.toarray()
    rest = weights - own * clarity[:, None] ** 2
    # The mean of a few remarks is mostly noise, so it is drawn towards 0.
    heard = (evidence.embeddings @ voices.T * weights - own * clarity[:, None]) / (rest + 0.5)
    expected = np.sqrt(lengths) * clarity[:, None] * rest / (rest + 0.5)
    total = P['beta'] / evidence.trust.doubt * clarity[:, None] * (heard / np.sqrt(lengths) - expected / 2)

    said = own * remarks.seconds.clip(0, 2)[:, None]
    by_place = np.zeros((len(remarks.alike), len(voices)))
    np.add.at(by_place, remarks.places, said)
    usual = remarks.alike.clip(0) ** 4 @ by_place if remarks.located else by_place
    usual = (usual[remarks.places] - said).clip(0)
    prior = 0.1 * usual / (usual.sum(axis=1, keepdims=True) + 1e-9)
    chain, in_time = np.lexsort((remarks.times_s, remarks.places)), np.lexsort((remarks.times_s, remarks.windows))
    for step in range(1, NEIGHBOURS + 1):
        a, b = chain[:-step], chain[step:]
        near = (remarks.places[a] == remarks.places[b]) / (1 + (remarks.times_s[b] - remarks.times_s[a]) / 15) ** 2
        prior[a] += near[:, None] * said[b]
        prior[b] += near[:, None] * said[a]
        a, b = in_time[:-step], in_time[step:]
        bond = P['cl'] * (remarks.windows[a] == remarks.windows[b]) * np.where(remarks.locals[a] == remarks.locals[b], 0.5, -0.5)
        total[a] += bond[:, None] * said[b]
        total[b] += bond[:, None] * said[a]
    prior /= prior.sum(axis=1, keepdims=True) + 1e-9
    return total + np.log(prior + (P['eps'] if remarks.located else 0.2))


def _reassign(evidence: Evidence, people: Indices, fewest: int) -> Indices:
    for _ in range(3):
        moved = scores(evidence, people).argmax(axis=1)
        lost = np.setdiff1d(people[people >= 0], moved)
        for person in lost:  # a remark or two cannot vouch for themselves: whether they are anyone is decided elsewhere
            moved[people == person] = person
        if len(np.unique(moved)) < min(fewest, people.max() + 1):
            moved = np.where(people >= 0, people, moved)
        people = _renumbered(moved)
    return people


def _drop_slight(evidence: Evidence, people: Indices, fewest: int) -> Indices:
    seconds = np.bincount(people, evidence.remarks.seconds)
    enough = min(P['least'], 0.08 * seconds.sum(), np.sort(seconds)[-min(fewest, len(seconds))])
    return _reassign(evidence, _renumbered(np.where(seconds[people] >= enough, people, -1)), fewest)


def _renumbered(people: Indices) -> Indices:
    return np.unique(people, return_inverse=True)[1] - (people.min() < 0)
