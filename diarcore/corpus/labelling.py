"""Give each entry of a corpus its reference, or its UEM."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from diarcore.audio.recording import Recording
from diarcore.components import CorpusReader
from diarcore.corpus.model import Entry
from diarcore.corpus.namesakes import Namesakes
from diarcore.corpus.tree import Tree, labels_among
from diarcore.errors import DiarError, InputError
from diarcore.labels import safe_id
from diarcore.labels.ids import some
from diarcore.labels.index import RTTM, UEM, Disagreement, Kind, LabelIndex, Mention
from diarcore.labels.lines import contents


class Labelling:
    """Labels come from `given` alone. Without it they come from the manifest, or else from files near the audio."""

    def __init__(self, field: Literal["reference", "uem"], given: Path | None, readers: Sequence[CorpusReader]) -> None:
        self.field, self.given = field, given
        self.kind: Kind[Any] = RTTM if field == "reference" else UEM
        self.index: LabelIndex[Any] = LabelIndex(self.kind, readers)
        self.used: dict[Path, None] = {}
        self._own: dict[Path, LabelIndex[Any]] = {}  # the files that entries name
        self._meetings: dict[Path, list[Recording]] = {}  # that the readers find in a folder
        if given:
            self.index.add(self._files_at(given))
            if self.index.unreadable:
                raise self.index.unreadable[0]

    def _files_at(self, path: Path) -> list[Path]:
        """A folder's own files; if it has none, those of the folders in it."""
        if not path.is_dir():
            return [path]
        own = [file for file in contents(path)[0] if file.suffix.lower() == self.kind.suffix]
        if not (files := own or Tree.under(path).labels(self.kind.suffix)):
            raise InputError(f"{path}: this folder has no {self.kind.suffix} file, nor has any folder in it.")
        return files

    def offer(self, files: Iterable[Path]) -> None:
        if not self.given:
            self.index.add(files)

    def look_in(self, folders: Iterable[Path]) -> None:
        for folder in dict.fromkeys(folders):
            with suppress(InputError):  # the entry fails by itself if its folder is gone
                self.offer(labels_among(contents(folder)[0], self.kind.suffix))

    def folders_of(self, entry: Entry, root: Path) -> set[str]:
        """The folders on the way to its labels, as `test` is in `rttms/test/ES2004a.rttm`."""
        top = self.given or root
        files = [mention.file for mention in self.index.mentions(entry.recording.id)]
        steps = {step for file in files if file.is_relative_to(top) for step in file.relative_to(top).parts[:-1]}
        return steps | {file.parent.name for file in files if self.given and file.parent.name}

    def unused_ids(self) -> list[str]:
        """Those in the files from which nothing was taken."""
        return [id for file, ids in self.index.ids.items() if file not in self.used for id in ids]

    def attach(self, entries: Sequence[Entry], everyone: Sequence[Entry]) -> list[Entry]:
        """`everyone` includes the entries outside the split, whose labels must not go to their namesakes."""
        groups: dict[str, list[Recording]] = {}
        for entry in everyone:
            groups.setdefault(entry.recording.name.casefold(), []).append(entry.recording)
        namesakes = {name: Namesakes(recordings, self.index) for name, recordings in groups.items()}
        named = Counter(getattr(entry, self.field) for entry in everyone)
        labelled = []
        for entry in entries:
            try:
                if self.given and len(everyone) == 1 and not self.given.is_dir():
                    labels = self._from_file(entry, self.given, alone=True)
                elif not self.given and (file := getattr(entry, self.field)):
                    labels = self._from_file(entry, file, alone=named[file] == 1)
                elif self.given or (labels := getattr(entry.recording, self.field)) is None:
                    labels = self._by_id(entry, namesakes[entry.recording.name.casefold()])
                labelled.append(replace(entry, recording=replace(entry.recording, **{self.field: labels})))
            except InputError as error:
                if self.given or isinstance(error, Disagreement):
                    raise
                labelled.append(replace(entry, error=error))
        if self.given and entries and not self.used:
            raise self._nothing_about(entries[0], self.given, self.index)
        return labelled

    def _by_id(self, entry: Entry, namesakes: Namesakes) -> Any:
        """Labels under a name that several recordings share are those of the one that they lie nearest to."""
        if not self.index.ids:
            return None
        recording = entry.recording
        mentions = self.index.mentions(recording.id)
        if home := next(iter(recording.files), None):
            if not mentions:
                mentions = namesakes.nearest_to(home, safe_id(recording.name))
            elif recording.id == safe_id(recording.name):
                mentions = namesakes.unclaimed(home, mentions)
        return self._take(entry, self.index, self.index.best(mentions or self._of_its_meeting(recording), home))

    def _of_its_meeting(self, recording: Recording) -> list[Mention]:
        """For some of a known corpus's microphones, such as `ES2004a.Mix-Headset.wav` by itself."""
        if not (files := set(recording.files)):
            return []
        if (folder := recording.files[0].parent) not in self._meetings:
            self._meetings[folder] = []
            for reader in self.index.readers:
                with suppress(DiarError, OSError):
                    self._meetings[folder] += reader(folder)
        meetings = (m for m in self._meetings[folder] if m.id != recording.id and files <= set(m.files))
        return [mention for meeting in meetings for mention in self.index.mentions(meeting.id)]

    def _from_file(self, entry: Entry, file: Path, *, alone: bool) -> Any:
        """A file that is one recording's alone, and holds only one, may call it anything."""
        index = self.index if self.given else self._own.setdefault(file, LabelIndex(self.kind, self.index.readers))
        index.add([file])
        held = index.read(file)
        lone = [Mention(file, id, 0) for id in held] if alone and len(held) == 1 else []
        if not (mentions := lone or index.best(index.mentions(entry.recording.id))):
            raise self._nothing_about(entry, file, index)
        return self._take(entry, index, mentions)

    def _take(self, entry: Entry, index: LabelIndex[Any], mentions: Sequence[Mention]) -> Any:
        self.used |= dict.fromkeys(mention.file for mention in mentions)
        return index.agreed(entry.recording.id, mentions)

    def _nothing_about(self, entry: Entry, path: Path, index: LabelIndex[Any]) -> InputError:
        held = [id for file in index.ids for id in index.read(file)]
        return InputError(f"{path}: nothing in it is about '{entry.recording.id}'. Its ids: {some(held)}.")


def beside(entry: Entry) -> list[Path]:
    """Its audio's folder; and the one above, if the first is named after it."""
    folders = [file.parent for file in entry.recording.files[:1]]
    return folders + [folder.parent for folder in folders if folder.name == entry.recording.name]
