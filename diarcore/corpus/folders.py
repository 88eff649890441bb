"""The recordings in a tree of folders: by a known corpus's file names, or else one to a folder or file."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from diarcore.audio.recording import Recording
from diarcore.components import CorpusReader
from diarcore.corpus.entries import failed
from diarcore.corpus.model import Entry, Manifest
from diarcore.corpus.tree import Tree, not_results
from diarcore.errors import DiarError
from diarcore.inputs import audio_among, folder_name
from diarcore.labels import safe_id
from diarcore.labels.ids import some
from diarcore.recipe.corpus_keys import PLAIN_FOLDER

AUDIO_FOLDERS = {"audio", "audios", "flac", "sph", "wav", "wavs"}  # names that say nothing of a meeting
SPLIT = re.compile(r"train(ing)?|dev(el(opment)?)?|val(id(ation)?)?|test|eval(uation)?", re.IGNORECASE)
MICROPHONE = re.compile(r"(mic(rophone)?|ch(an(nel)?)?|track)[ _-]?\d+", re.IGNORECASE)


def read_folders(root: Path, tree: Tree, readers: Sequence[CorpusReader], labelled: Callable[[str], bool]) -> Manifest:
    """`labelled` says whether a reference has this id, which tells a folder of meetings from one of microphones."""
    audio = {folder: audio_among(files) for folder, files in tree.files.items()}
    results = {folder for folder, files in audio.items() if files and not any(not_results(files))}
    known = _known([folder for folder in audio if folder not in results], readers)
    used = {file.parent for entry in known for file in entry.recording.files}
    own = {Path(entry.where) for entry in known if folder_name(Path(entry.where)) == entry.recording.name}
    used |= {folder for folder in audio if folder.parent in own}  # such as an AMI meeting's `video`
    rest = {folder: files for folder, files in audio.items() if files and folder not in used | results}
    plain = [
        Entry(Recording(safe_id(name), name, tuple(microphones)), PLAIN_FOLDER, where=str(folder))
        for folder, files in rest.items()
        for name, microphones in _meetings(root, folder, files, labelled)
    ]
    known, notes = _fullest(known)
    if doubtful := [e.where for e in plain if SPLIT.fullmatch(e.recording.name) and not labelled(e.recording.name)]:
        notes.append(
            f"Read as one meeting each, though named like splits: {some(doubtful)}. "
            "If each file there is a recording, give that folder as --corpus."
        )
    if sum(root in (Path(entry.where), Path(entry.where).parent) for entry in plain) >= len(known):
        entries = _told_apart([replace(entry, corpus=PLAIN_FOLDER) for entry in known] + plain, root)
    else:
        entries = _told_apart(known, root)
        if others := [str(folder.relative_to(root)) for folder in rest]:
            notes.append(f"Left out, as no file there is named as the corpus's microphones are: {some(others)}.")
    return Manifest(tuple(replace(entry, splits=_steps(entry, root)) for entry in entries), notes=tuple(notes))


def _known(folders: Sequence[Path], readers: Sequence[CorpusReader]) -> list[Entry]:
    """A reader may give one recording for several folders, such as a meeting's and its `audio`."""
    entries: dict[tuple[object, ...], Entry] = {}
    for folder in folders:
        for reader in readers:
            try:
                found = [Entry(recording, reader.name, where=str(folder)) for recording in reader(folder)]
            except (DiarError, OSError) as error:
                found = [replace(failed(folder, error), corpus=reader.name, where=str(folder))]
            for entry in found:
                entries.setdefault((entry.recording.id, entry.recording.sources), entry)
    return list(entries.values())


def _meetings(
    root: Path, folder: Path, files: list[Path], labelled: Callable[[str], bool]
) -> list[tuple[str, list[Path]]]:
    inner = folder.name.lower() in AUDIO_FOLDERS and folder != root
    home = folder.parent if inner else folder
    name = folder_name(folder if labelled(folder.name) else home)
    is_split = SPLIT.fullmatch(name) and (inner or folder_name(folder.parent).lower() in AUDIO_FOLDERS)
    apart = home == root or (is_split and not all(MICROPHONE.fullmatch(file.stem) for file in files))
    if not labelled(name) and (apart or any(labelled(file.stem) for file in files)):
        return [(file.stem, [file]) for file in files]
    return [(name, files)]


def _fullest(entries: Sequence[Entry]) -> tuple[list[Entry], list[str]]:
    """Of a meeting that lies in several places, as AMI's arrays and its mix may, the one with the most microphones."""
    most: Counter[str] = Counter()
    for entry in entries:
        most[entry.recording.id] = max(most[entry.recording.id], len(entry.recording.sources))
    kept = [entry for entry in entries if len(entry.recording.sources) == most[entry.recording.id]]
    fewer = [entry.where for entry in entries if len(entry.recording.sources) < most[entry.recording.id]]
    note = f"Left out, as another folder has more microphones of the same meeting: {some(fewer)}."
    return kept, [note] * bool(fewer)


def _told_apart(entries: Sequence[Entry], root: Path) -> list[Entry]:
    """Namesakes get the folders in which they differ before their ids: `day1-standup`, `day2-standup`."""
    namesakes: dict[str, list[set[str]]] = {}
    for entry in entries:
        namesakes.setdefault(entry.recording.id.casefold(), []).append(set(_steps(entry, root)))
    shared = {id: set.intersection(*steps) for id, steps in namesakes.items()}

    def renamed(entry: Entry) -> Entry:
        own = [step for step in _steps(entry, root) if step not in shared[entry.recording.id.casefold()]]
        return replace(entry, recording=replace(entry.recording, id=safe_id("-".join([*own, entry.recording.id]))))

    return [renamed(entry) for entry in entries]


def _steps(entry: Entry, root: Path) -> tuple[str, ...]:
    """The folders on the way to it, which also serve as splits."""
    return tuple(step for step in Path(entry.where).relative_to(root).parts if step != entry.recording.name)
