"""From remarks to people: start with too many, then merge and reassign as the evidence says."""

import numpy as np

from .evidence import Evidence
from .linkage import link
from .remarks import Indices

LEAST_S, LEAST_SHARE = 4.0, 0.12  # of what people here say; whoever says less than both alone is given to the others


def find_people(evidence: Evidence, fewest: int, most: int) -> Indices:
    """Each remark's person, numbered from 0."""
    people = _seeds(evidence, fewest)
    for _ in range(2):
        people = _reassign(evidence, _merge(evidence, people, fewest, len(people)), fewest)
    seconds = np.bincount(people, evidence.remarks.seconds)
    usual_s = seconds @ seconds / seconds.sum()
    kept = seconds >= min(LEAST_S, LEAST_SHARE * usual_s, np.sort(seconds)[-min(fewest, len(seconds))])
    kept[evidence.track_owners(people)] = True
    people = _reassign(evidence, _renumbered(np.where(kept[people], people, -1)), fewest)
    return _reassign(evidence, _merge(evidence, people, fewest, most), fewest)


def _seeds(evidence: Evidence, fewest: int) -> Indices:
    """Tight groups of the clearer remarks, none of which spans two places. The other remarks are nobody's yet."""
    clarity, places = evidence.clarity, evidence.remarks.places
    clear = clarity >= min(0.6, np.median(clarity[clarity > 0]), np.sort(clarity)[-min(fewest, len(clarity))])
    people = np.full(len(clarity), -1)
    for least in (0.7 if evidence.remarks.located else 0.85) * 1.3 ** np.arange(12):
        people[:] = -1
        for place in np.unique(places):
            own = np.flatnonzero((places == place) & (clarity > 0))
            if len(own := own[clear[own] | (clarity[own] == clarity[own].max(initial=0))]):
                vectors = (evidence.embeddings[own] / clarity[own, None]).astype(np.float32)
                people[own] = people.max() + 1 + link(vectors, clarity[own] ** 2, least)
        if people.max() + 1 >= fewest:
            break
    return people


def _merge(evidence: Evidence, people: Indices, fewest: int, most: int) -> Indices:
    while (count := people.max() + 1) > fewest:
        odds, everyone = evidence.same_person(people), np.arange(count)
        np.fill_diagonal(odds, -np.inf)
        best, best_odds = odds.argmax(axis=1), odds.max(axis=1)
        # While there are many groups, several pairs that choose each other are joined at once.
        firsts = np.flatnonzero((best[best] == everyone) & (everyone < best) & (best_odds > 0))
        firsts = firsts[np.argsort(-best_odds[firsts], kind="stable")][: max((count - fewest) // 8, 1)]
        if not len(firsts):
            if count <= most:
                break
            firsts = best_odds.argmax(keepdims=True)
        everyone[best[firsts]] = firsts
        people = _renumbered(np.where(people >= 0, everyone[people], -1))
    return people


def _reassign(evidence: Evidence, people: Indices, fewest: int) -> Indices:
    for _ in range(3):
        moved = evidence.whose(people).argmax(axis=1)
        # A remark or two cannot vouch for themselves. Whether they are anyone is decided by merging.
        for person in np.setdiff1d(people[people >= 0], moved):
            moved[people == person] = person
        if len(np.unique(moved)) < min(fewest, people.max() + 1):
            moved = np.where(people >= 0, people, moved)
        people = _renumbered(moved)
    return people


def _renumbered(people: Indices) -> Indices:
    return np.unique(people, return_inverse=True)[1] - (people.min() < 0)
