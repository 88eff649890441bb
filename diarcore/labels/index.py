"""Which of many label files is about a recording. Only the files that are chosen are parsed."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar
from unicodedata import normalize

from diarcore.errors import InputError
from diarcore.timeline import Spans

from .ids import safe_id, some
from .lines import read_lines
from .rttm import Labels, read_rttm
from .uem import audio_stem, read_uem

if TYPE_CHECKING:
    from diarcore.components import CorpusReader

T = TypeVar("T")


@dataclass(frozen=True)
class Kind(Generic[T]):
    suffix: str
    option: str
    id_field: int
    read: Callable[[Path], Mapping[str, T]]
    spans: Callable[[T], Spans]
    join: Callable[[T, T], T]


def _joined(a: Labels, b: Labels) -> Labels:
    times_s = [*(a.annotated_s or ()), *(b.annotated_s or ())]
    both = Labels(a.turns + b.turns, a.no_score | b.no_score, a.non_lexical | b.non_lexical, a.words | b.words)
    return replace(both, annotated_s=(min(times_s), max(times_s))) if times_s else both


RTTM = Kind(".rttm", "--reference", 1, read_rttm, lambda labels: Spans.of(labels.turns), _joined)
UEM = Kind(".uem", "--uem", 0, read_uem, lambda spans: spans, Spans.__or__)


class Mention(NamedTuple):
    file: Path
    id: str  # as the file has it
    looseness: int  # 0 if that is the name that was asked for


def spellings(id: str, readers: Iterable[CorpusReader]) -> list[str]:
    """The names that an id may stand for, from the exact to the loosest."""
    exact = [id, id.rpartition("/")[2], audio_stem(id)]
    meetings = [meeting for reader in readers if (meeting := reader.meeting_of(audio_stem(id)))]
    safe = [safe_id(name) for name in exact]
    return [*exact, *safe, *(name.casefold() for name in [*safe, *map(safe_id, meetings)])]


class LabelIndex(Generic[T]):
    """The ids in some files of one kind."""

    def __init__(self, kind: Kind[T], readers: Sequence[CorpusReader] = ()) -> None:
        self.kind, self.readers = kind, readers
        self.ids: dict[Path, list[str]] = {}
        self.unreadable: list[InputError] = []
        self._mentions: dict[str, list[Mention]] = {}
        self._parsed: dict[Path, Mapping[str, T]] = {}

    def add(self, files: Iterable[Path]) -> None:
        """A file that shows no id goes by its stem."""
        for file in files:
            if file in self.ids:
                continue
            try:
                rows = (line.fields[self.kind.id_field :] for line in read_lines(file))
                self.ids[file] = list(dict.fromkeys(row[0] for row in rows if row))
            except InputError as error:
                self.unreadable.append(error)
                self.ids[file] = []
            for id in self.ids[file] or [normalize("NFC", file.stem)]:
                names = spellings(id, self.readers)
                for name in dict.fromkeys(names):
                    self._mentions.setdefault(name, []).append(Mention(file, id, names.index(name)))

    def mentions(self, name: str) -> list[Mention]:
        folded = [m._replace(looseness=m.looseness + 1) for m in self._mentions.get(name.casefold(), ())]
        return [*self._mentions.get(name, ()), *folded]

    def read(self, file: Path) -> Mapping[str, T]:
        if file not in self._parsed:
            self._parsed[file] = self.kind.read(file)
        return self._parsed[file]

    def best(self, mentions: Sequence[Mention], home: Path | None = None) -> list[Mention]:
        """Those nearest to `home`; of them, those that the corpus prefers; of them, those spelt most exactly."""

        def rank(mention: Mention) -> tuple[int, list[bool], int]:
            path = mention.file.as_posix().lower()
            liked = [bool(re.search(pattern, path)) for reader in self.readers for pattern in reader.preferred_labels]
            return nearness(mention.file, home) if home else 0, liked, -mention.looseness

        ranks = [rank(mention) for mention in mentions]
        top = max(ranks, default=None)
        return sorted({mention for mention, its in zip(mentions, ranks, strict=True) if its == top})

    def agreed(self, name: str, mentions: Sequence[Mention]) -> T | None:
        """What they all say; or the whole, if they are excerpts with ids of their own that follow one another."""
        contents: list[T] = []
        for mention in mentions:
            if (content := self.read(mention.file)[mention.id]) not in contents:
                contents.append(content)
        if len(contents) < 2:
            return next(iter(contents), None)
        extents = sorted((edges[0], edges[-1]) for c in contents if len(edges := self.kind.spans(c).edges_s))
        if len({m.id for m in mentions}) < len(contents) or any(a[1] > b[0] for a, b in pairwise(extents)):
            places = [str(m.file) if m.id == name else f"{m.file} (as {m.id})" for m in mentions]
            raise Disagreement(
                f"The recording '{name}' has different labels in {some(places)}. "
                f"Keep one of them, or name the file or folder to use with {self.kind.option}."
            )
        whole, *others = contents
        for other in others:
            whole = self.kind.join(whole, other)
        return whole


class Disagreement(InputError):
    """Only the user can say which of two sets of labels is meant."""


def nearness(file: Path, home: Path) -> int:
    """How many folders deep their paths part."""
    steps = zip(file.absolute().parent.parts, home.absolute().parts, strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], steps)))
