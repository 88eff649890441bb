"""Which labels are whose, among recordings that share a name. There may be thousands, as with `*/audio.wav`."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from diarcore.audio.recording import Recording
from diarcore.labels.index import LabelIndex, Mention, nearness

Place = tuple[str, ...]  # the first parts of an absolute path


class Namesakes:
    """A recording's home is its first file."""

    def __init__(self, recordings: Sequence[Recording], index: LabelIndex[Any]) -> None:
        self._recordings, self._index = [recording for recording in recordings if recording.files], index
        self._mentions: dict[str, dict[Place, list[Mention]]] = {}  # of a name, under each folder

    def nearest_to(self, home: Path, name: str) -> list[Mention]:
        """The mentions of `name` that lie nearer to this home than to any other."""
        if name not in self._mentions:
            self._mentions[name] = {}
            for mention in self._index.mentions(name):
                for place in _places(mention.file.parent):
                    self._mentions[name].setdefault(place, []).append(mention)
        own = next((place for place in _places(home) if self._n_homes[place] == 1), None)
        return [] if own is None else self._mentions[name].get(own, [])

    def unclaimed(self, home: Path, mentions: Sequence[Mention]) -> list[Mention]:
        """Without those that lie nearer to a namesake that has no labels under its own id."""
        rivals = (r.files[0] for r in self._recordings if r.files[0] != home and not self._index.mentions(r.id))
        taken = {place for rival in rivals for place in _places(rival)}
        return [m for m in mentions if taken.isdisjoint(_places(m.file.parent)[nearness(m.file, home) + 1 :])]

    @cached_property
    def _n_homes(self) -> Counter[Place]:
        return Counter(place for home in {r.files[0] for r in self._recordings} for place in _places(home))


def _places(path: Path) -> list[Place]:
    """From everywhere down to the path itself."""
    parts = path.absolute().parts
    return [parts[:n] for n in range(len(parts) + 1)]
