"""Some of a corpus's recordings: a file of ids, a reader's named list, or one of the corpus's own parts."""

from collections.abc import Callable, Sequence
from os.path import isfile
from pathlib import Path

from diarcore.components import CorpusReader
from diarcore.corpus.model import Entry
from diarcore.errors import UsageError, suggest
from diarcore.labels.ids import some
from diarcore.labels.index import spellings
from diarcore.labels.lines import read_lines
from diarcore.text import unquoted


def choose(
    entries: Sequence[Entry], split: str, readers: Sequence[CorpusReader], parts: Callable[[Entry], set[str]]
) -> tuple[list[Entry], list[str]]:
    """The entries in `split`, in the corpus's order, and what to tell of those that it lacks."""
    named, word = {name: ids for reader in readers for name, ids in reader.named_splits.items()}, split.casefold()
    if from_file := isfile(split):  # noqa: PTH113  # never raises
        wanted: Sequence[str] = [unquoted(" ".join(line.fields).strip("\"',;")) for line in read_lines(Path(split))]
    elif split in named or word in named:
        wanted = named.get(split) or named.get(word, ())
    elif own := [entry for entry in entries if word in map(str.casefold, parts(entry))]:
        return own, []
    else:
        known = {*named, *(part for entry in entries for part in parts(entry))}
        raise UsageError(f"No split or file is called '{split}'. {suggest(split, known)}")
    places: dict[str, set[int]] = {}
    for n, entry in enumerate(entries):
        for name in (entry.recording.id, entry.recording.name):
            for key in spellings(name, readers):
                places.setdefault(key, set()).add(n)
    found = {id: places.get(id) or places.get(spellings(id, ())[-1], set()) for id in wanted}
    absent = [id for id, place in found.items() if not place]
    if len(absent) == len(found):
        raise UsageError(
            f"The corpus has no meeting of the split {split}. "
            f"The split has {some(absent)}; the corpus has {some([entry.recording.id for entry in entries])}."
        )
    if not from_file and (twice := [entries[n] for place in found.values() if len(place) > 1 for n in sorted(place)]):
        raise UsageError(
            f"These are the same meetings of {split}, which would be counted more than once: "
            f"{some([entry.recording.id for entry in twice], 40)}. Keep one copy, or give --split a file of ids."
        )
    note = f"The corpus lacks {len(absent)} of the {len(found)} meetings of {split}: {some(absent, 40)}."
    return [entries[n] for n in sorted(set().union(*found.values()))], [note] * bool(absent)
