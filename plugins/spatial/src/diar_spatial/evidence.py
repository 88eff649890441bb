"""What voice, place and time say about who is who, as log-odds."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from diarcore.voices import Trust

from .directions import Floats
from .remarks import Indices, Remarks

Doubles = NDArray[np.float64]

# The most that each observation adds to the log-odds that two groups of remarks are one person.
SAME_PLACE = 2.5
OTHER_PLACE, OTHER_TRACK = -1.0, -3.0
TWO_PLACES_AT_ONCE = -2.5  # in the same spells; someone who moves is in one place, and then in the other
TOLD_APART = -3.0  # by the segmentation, in the windows that hold both
SLIGHT = {1: 0.0, 12: 2.0, 50: 5.0}  # by how many times less one of them says than people here do

SPELL_S = 20.0
NEIGHBOURS = 8  # to either side, in one place, that vote on a remark


@dataclass(frozen=True, eq=False)
class Evidence:
    """A remark's embedding is its speaker's voice times the remark's clarity, plus noise."""

    remarks: Remarks
    embeddings: Floats  # (n_remarks, n_dims)
    clarity: Doubles  # (n_remarks,): 0 if it was not embedded
    trust: Trust

    def voices(self, people: Indices) -> tuple[Doubles, Doubles, Doubles]:
        """Each person's voice, its squared length without the noise, and the weight behind it.

        That length is the mean product of two different remarks, drawn towards 1 where there are few.
        """
        own = members(people)
        sums, weights = own @ (self.embeddings * self.clarity[:, None]), own @ self.clarity**2
        lengths = (np.vecdot(sums, sums) - weights + 2) / (weights**2 - own @ self.clarity**4 + 2)
        return sums / weights[:, None].clip(1e-9), lengths.clip(0.3), weights

    def same_person(self, people: Indices) -> Doubles:
        """(n_people, n_people) log-odds that two are one."""
        remarks = self.remarks
        voices, lengths, weights = self.voices(people)
        cosines, vague = voices @ voices.T / np.sqrt(np.outer(lengths, lengths)), 0.5 / weights.clip(1e-9)
        odds = (cosines - self.trust.threshold) / (self.trust.doubt * np.sqrt(1 + vague[:, None] + vague))

        windows = self._meetings(people, remarks.windows)
        as_one = self._meetings(people, remarks.windows * (remarks.locals.max() + 1) + remarks.locals)
        odds += TOLD_APART * (windows - as_one) / (windows + 2)

        seconds = members(people) @ remarks.seconds
        usual_s = seconds @ seconds / seconds.sum()
        slight = np.interp(np.log(usual_s / seconds), np.log(list(SLIGHT)), list(SLIGHT.values()))
        odds += np.maximum.outer(slight, slight)
        odds -= np.log(max(seconds.sum() / usual_s / 4, 1))  # among many, some pair is alike by chance
        return odds + self._by_place(people) if remarks.located else odds

    def _by_place(self, people: Indices) -> Doubles:
        alike, seconds = (
            self.remarks.alike,
            self._seconds(people, self.remarks.places, len(self.remarks.alike)).toarray(),
        )
        shared, totals = seconds @ alike @ seconds.T, seconds.sum(axis=1, keepdims=True)
        near = np.interp(shared / np.sqrt(np.outer(shared.diagonal(), shared.diagonal())), [0.3, 0.9], [0, 1])
        # Sharing a place says little if the others speak from there too.
        visits = seconds @ alike.clip(0) ** 4 @ seconds.T / totals
        others = visits.sum(axis=1, keepdims=True) - visits.diagonal()[:, None] - visits
        busy = (others + others.T).clip(0) / 2 / ((totals.sum() - totals - totals.T).clip(0) + 10)
        spells = self._meetings(people, (self.remarks.times_s / SPELL_S).astype(np.intp))
        at_once = (2 * spells / (np.minimum.outer(spells.diagonal(), spells.diagonal()) + 2)).clip(0, 1)
        on_track = seconds @ self.remarks.tracks / totals[:, 0]
        apart = OTHER_PLACE + OTHER_TRACK * np.outer(on_track, on_track) + TWO_PLACES_AT_ONCE * at_once
        return near * SAME_PLACE * (1 - busy**0.7) + (1 - near) * apart

    def track_owners(self, people: Indices) -> Indices:
        """Who says most on each track, if that is a second or more."""
        seconds = self._seconds(people, self.remarks.places, len(self.remarks.alike)).toarray()
        return seconds.argmax(axis=0)[self.remarks.tracks & (seconds.max(axis=0) >= 1)]

    def _seconds(self, people: Indices, keys: Indices, n_keys: int) -> sparse.csr_array:
        """(n_people, n_keys), from a key for each remark."""
        by_key = sparse.csr_array((self.remarks.seconds, (np.arange(len(keys)), keys)), (len(keys), n_keys))
        return members(people) @ by_key

    def _meetings(self, people: Indices, keys: Indices) -> Doubles:
        """(n_people, n_people): under how many keys both speak. Under a second counts in part."""
        present = self._seconds(people, keys, keys.max() + 1).minimum(1)
        return (present @ present.T).toarray()

    def whose(self, people: Indices) -> Doubles:
        """(n_remarks, n_people) log-probabilities, up to a constant, each from all the other remarks."""
        voices, lengths, weights = self.voices(people)
        own, clarity = members(people).T.toarray(), self.clarity[:, None]
        rest = weights - own * clarity**2
        # The mean of a few remarks is mostly noise, so it is drawn towards 0.
        heard = (self.embeddings @ voices.T * weights - own * clarity) / (rest + 0.5) / np.sqrt(lengths)
        expected = np.sqrt(lengths) * clarity * rest / (rest + 0.5)
        return 2.5 / self.trust.doubt * clarity * (heard - expected / 2) + np.log(self._expected_there(own))

    def _expected_there(self, own: Doubles) -> Doubles:
        """Who speaks from each remark's place: about then, and at all."""
        remarks = self.remarks
        said, by_place = own * remarks.seconds.clip(0, 2)[:, None], np.zeros((len(remarks.alike), own.shape[1]))
        np.add.at(by_place, remarks.places, said)
        ever = ((remarks.alike.clip(0) ** 4 @ by_place if remarks.located else by_place)[remarks.places] - said).clip(0)
        ever /= ever.sum(axis=1, keepdims=True) + 1e-9
        then, chain = 0.1 * ever, np.lexsort((remarks.times_s, remarks.places))
        for step in range(1, NEIGHBOURS + 1):
            a, b = chain[:-step], chain[step:]
            near = (remarks.places[a] == remarks.places[b]) / (
                1 + abs(remarks.times_s[b] - remarks.times_s[a]) / 15
            ) ** 2
            then[a] += near[:, None] * said[b]
            then[b] += near[:, None] * said[a]
        then /= then.sum(axis=1, keepdims=True) + 1e-9
        return then + (0.3 * ever + 0.003 if remarks.located else 0.2)


def members(people: Indices) -> sparse.csr_array:
    """(n_people, n_remarks). Remarks of person −1 belong to nobody."""
    known = np.flatnonzero(people >= 0)
    return sparse.csr_array((np.ones(len(known)), (people[known], known)), (people.max() + 1, len(people)))
