"""From a corpus's path, or a command's inputs, to labelled recordings."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from diarcore.audio.recording import Recording
from diarcore.components import CorpusReader
from diarcore.corpus.entries import checked, from_input, with_distinct_ids
from diarcore.corpus.folders import read_folders
from diarcore.corpus.labelling import Labelling, beside
from diarcore.corpus.model import Corpus, Entry, Manifest
from diarcore.corpus.splits import choose
from diarcore.corpus.tree import Tree, labels_among
from diarcore.errors import DiarError, UsageError, suggest
from diarcore.labels import safe_id
from diarcore.labels.ids import some
from diarcore.recipe import Recipe
from diarcore.recipe.corpus_keys import corpus_names
from diarcore.registry import Registry

Where = str | PathLike[str]


def read_corpus(
    path: Where,
    *,
    split: Where | None = None,
    reference: Where | None = None,
    uem: Where | None = None,
    registry: Registry | None = None,
) -> Corpus:
    """The recordings of a corpus folder or a manifest, with their references and UEMs. No audio is opened.

    `split` is a split's name or a text file of ids. `reference` and `uem` are files or folders whose labels take the
    place of the corpus's own.
    """
    path, registry = Path(path), registry or Registry()
    if not path.exists():
        raise UsageError(f"{path}: no such file or folder.")
    readers = _readers(registry)
    references, uems = _labellings(reference, uem, readers)
    manifest, unlisted = _list(path, readers, references, uems)
    entries = everyone = with_distinct_ids([checked(entry, registry) for entry in manifest.entries])
    for labelling in (references, uems):
        labelling.look_in(folder for entry in everyone for folder in beside(entry))
    absent: list[str] = []
    if split:
        entries, absent = choose(everyone, str(split), readers, lambda e: {*e.splits, *references.folders_of(e, path)})
    name = _name(path, entries, corpus_names(registry))
    corpus = _labelled(name, entries, everyone, references, uems)
    count = len(corpus.recordings)
    found = f"{path}: {count} recording{'s' * (count != 1)}{f' of the split {split}' if split else ''}, read as {name}."
    on_scoring = (*_sources("UEMs", uems), *_lacking(corpus, references))
    return replace(
        corpus,
        failures=(*unlisted, *corpus.failures),
        notes=(found, *manifest.notes, *absent, *_sources("References", references), *on_scoring),
        on_scoring=on_scoring,
        files=(*corpus.files, *manifest.files, *([Path(split)] if split and Path(split).is_file() else [])),
    )


def gather(
    inputs: Sequence[Path],
    recipe: Recipe,
    *,
    corpus: Where | None = None,
    split: Where | None = None,
    reference: Where | None = None,
    uem: Where | None = None,
    registry: Registry | None = None,
) -> Corpus | None:
    """What a command works on: its inputs, or `corpus`, or else the recipe's. None if there is none of these."""
    if inputs and corpus:
        raise UsageError("Give either recordings or --corpus, not both.")
    if not inputs and not corpus and (own := recipe.corpus):
        corpus, split, reference, uem = own.path, split or own.split, reference or own.reference, uem or own.uem
    if corpus:
        return read_corpus(corpus, split=split, reference=reference, uem=uem, registry=registry)
    if split:
        raise UsageError("--split chooses among the meetings of a corpus, so it needs --corpus.")
    if not inputs:
        return None
    if uem and not reference:
        raise UsageError("--uem says which time to score, so it needs --reference.")
    registry = registry or Registry()
    entries = with_distinct_ids([from_input(path, registry) for path in inputs])
    usable = [entry for entry in entries if not entry.error]
    names = sorted({entry.corpus for entry in usable})
    labellings = _labellings(reference, uem, _readers(registry)) if usable else ()
    return _labelled(names[0] if len(names) == 1 else "", entries, usable, *labellings)


def with_labels(
    recordings: Sequence[Recording], reference: Where | None, uem: Where | None, registry: Registry
) -> list[Recording]:
    """Match by id. A lone recording takes the labels of a file that holds only one."""
    entries = [Entry(recording, "") for recording in recordings]
    for labelling in _labellings(reference, uem, _readers(registry)):
        entries = labelling.attach(entries, entries)
    return [entry.recording for entry in entries]


def _readers(registry: Registry) -> list[CorpusReader]:
    return [reader() for reader in registry.components(CorpusReader).values()]


def _labellings(reference: Where | None, uem: Where | None, readers: list[CorpusReader]) -> tuple[Labelling, Labelling]:
    return (
        Labelling("reference", Path(reference) if reference else None, readers),
        Labelling("uem", Path(uem) if uem else None, readers),
    )


def _list(
    path: Path, readers: Sequence[CorpusReader], references: Labelling, uems: Labelling
) -> tuple[Manifest, Sequence[DiarError]]:
    """Also the folders that could not be listed. The label files that turn up are offered on the way."""
    for reader in readers:
        if (manifest := reader.read_manifest(path)) is not None:
            for labelling, files in ((references, manifest.references), (uems, manifest.uems)):
                labelling.offer(files)
                labelling.look_in([path if path.is_dir() else path.parent])
            if not references.given:
                references.used |= dict.fromkeys(manifest.turns_from)
            return manifest, ()
    if not path.is_dir():
        raise UsageError(
            f"{path}: this is not a corpus. Name a folder, a .csv, .tsv, .txt or .yaml list with `audio`, "
            "a lhotse manifest or a Kaldi wav.scp. One audio file needs no --corpus."
        )
    tree = Tree.under(path)
    for labelling in (references, uems):
        labelling.offer(tree.labels(labelling.kind.suffix))
    if (own := Path(f"{path}.rttm")).is_file():  # so it is one meeting
        references.offer(labels_among([own], ".rttm"))
    return read_folders(path, tree, readers, lambda id: bool(references.index.mentions(safe_id(id)))), tree.failures


def _name(path: Path, entries: Sequence[Entry], known: Sequence[str]) -> str:
    """One name for all, since a run has one recipe, and the recipe's overrides go by that name."""
    names = sorted({entry.corpus for entry in entries})
    if not names:
        raise UsageError(f"{path}: there is no recording in it.")
    if len(names) > 1:
        raise UsageError(f"{path}: it holds several corpora ({', '.join(names)}). Name one's folder, or a --split.")
    if names[0] not in known:
        raise UsageError(f"{entries[0].where}: no corpus is called '{names[0]}'. {suggest(names[0], known)}")
    return names[0]


def _labelled(name: str, entries: Sequence[Entry], everyone: Sequence[Entry], *labellings: Labelling) -> Corpus:
    for labelling in labellings:
        usable = iter(labelling.attach([entry for entry in entries if not entry.error], everyone))
        entries = [entry if entry.error else next(usable) for entry in entries]
    recordings = tuple(entry.recording for entry in entries if not entry.error)
    if recordings and labellings[-1].given and not any(r.reference for r in recordings):
        raise UsageError("--uem says which time to score, and no reference was found. Give --reference too.")
    audio = [file for recording in recordings for file in recording.files]
    labels = [file for labelling in labellings for file in (*labelling.used, *labelling.index.ids)]
    failures = tuple(entry.error for entry in entries if entry.error)
    return Corpus(name, recordings, failures, (), tuple(dict.fromkeys(audio + labels)))


def _sources(title: str, labelling: Labelling) -> list[str]:
    notes = [f"Passed over {error}" for error in labelling.index.unreadable]
    places = list(labelling.used) if len(labelling.used) <= 2 else [file.parent for file in labelling.used]
    return notes + [f"{title} are from {some([str(place) for place in places], 3)}."] * bool(places)


def _lacking(corpus: Corpus, references: Labelling) -> list[str]:
    """Notes on the recordings that have no reference, or no UEM."""
    notes = []
    if unscored := [recording.id for recording in corpus.recordings if recording.reference is None]:
        nobody = len(unscored) == len(corpus.recordings)
        if not nobody:
            notes.append(f"Not scored, for want of a reference: {some(unscored)}.")
        elif ids := references.unused_ids():
            notes.append(
                f"Nothing is scored: the ids inside the RTTM files ({some(ids)}) are not the recordings' "
                f"({some(unscored)}). Change them, or pair the files in a list with the columns audio and reference."
            )
        else:
            notes.append("No reference was found, so nothing is scored. Give one with --reference.")
    if unbounded := [r.id for r in corpus.recordings if r.reference is not None and r.uem is None]:
        notes.append(f"Scored from the first to the last reference turn, for want of a UEM: {some(unbounded)}.")
    return notes
