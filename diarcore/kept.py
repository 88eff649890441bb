"""One recipe's results in a folder: writing them, finding them again, and setting aside what they outdate."""

import os
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import astuple, dataclass, field
from pathlib import Path
from typing import Any

from diarcore.audio.recording import Recording
from diarcore.cache.digests import digest
from diarcore.components import Writer
from diarcore.errors import InputError, RecipeError
from diarcore.fingerprints import Input, recipe_fingerprint
from diarcore.labels import read_rttm
from diarcore.labels.ids import some
from diarcore.output import OUTDATED, OutputFolder
from diarcore.recipe import Recipe, load_recipe
from diarcore.recipe.schema import Scoring
from diarcore.registry import Registry
from diarcore.result import Result
from diarcore.timeline import Turn
from diarcore.transcripts.write import file_names, files_of
from diarcore.workers import Outcome

SAVED_RECIPE = "recipe.yaml"
_RESULT = "result:"  # and the id: a key in the folder's ledger

Tell = Callable[[str], None]


@dataclass(frozen=True)
class Diarized:
    """What is needed of a result to print it and to score it."""

    turns: tuple[Turn, ...]
    duration_s: float
    cost_s: float  # what it would take with nothing cached
    result: Result | None = field(default=None, repr=False)  # None if an earlier run made it
    repeatable: bool = True  # whether the audio, the recipe and the code are all that it depends on


class Results:
    """One recipe's results, in a folder that also holds the recipe; or, without a folder, not kept."""

    def __init__(self, recipe: Recipe, folder: OutputFolder | None, registry: Registry) -> None:
        self.recipe, self._folder, self._registry = recipe, folder, registry
        self._unsaved: dict[str, str | bytes] = {}
        if folder:
            saved, text = folder.path / SAVED_RECIPE, recipe.to_yaml().encode()
            if not _says(saved, text, registry):
                folder.check(SAVED_RECIPE)
                self._unsaved = {SAVED_RECIPE: text}
            self._fingerprint = recipe_fingerprint(recipe)
            deciding = recipe.model_copy(update={"score": Scoring(), "write": (), "corpus": None})
            self._settings = digest(deciding.to_yaml()).hex

    def names(self, recording: Recording) -> list[str]:
        names = [recording.id + writer.suffix for writer in self.recipe.write]
        return names + file_names(recording.id) if recording.transcript else names

    def check(self, recording: Recording) -> None:
        """Raise OutputError if its files could not be written."""
        if self._folder:
            for name in self.names(recording):
                self._folder.check(name)

    def earlier(self, given: Input, number: int) -> Outcome | None:
        """What an earlier run left, if it had the same audio, settings and code, and its files are untouched."""
        id = given.recording.id
        if not (self._folder and (facts := self._folder.recall(_RESULT + id))):
            return None
        try:
            if not facts["key"] or facts["key"] != self._key(self._folder, given):
                return None
            if not set(facts["paths"]) <= _whole_paths(self._folder, given.recording):
                return None
            if facts["turns"] is None:
                [labels] = read_rttm(self._folder.path / f"{id}.rttm").values()
                turns = labels.turns
            else:
                turns = tuple(Turn(*turn) for turn in facts["turns"])
            done = Diarized(turns, facts["duration_s"], facts["cost_s"])
            outcome = Outcome(id, number, done, notes=tuple(facts["notes"]))
        except (InputError, KeyError, TypeError, ValueError):  # a damaged record
            return None
        self._write(self._folder, {})
        return outcome

    def keep(self, given: Input, outcome: Outcome, tell: Tell) -> None:
        done: Diarized = outcome.value
        if not ((folder := self._folder) and done.result):
            return
        id, files = outcome.id, self._render(done.result, given.recording, folder.path)
        answer = digest([(turn.start_s, turn.end_s, turn.speaker) for turn in done.turns]).hex
        before, _ = folder.record(_RESULT + id)
        replaces = before or any((folder.path / name).exists() for name in files)
        differs = replaces and _fact(folder.recall(_RESULT + id), "answer") != answer
        self._write(folder, files)
        if differs:
            self._set_aside(folder, id, before, tell, spare=files)
        text = "".join(content for content in files.values() if isinstance(content, str))
        in_rttm = any(writer.name == "rttm" for writer in self.recipe.write)
        facts = {
            "key": self._key(folder, given) if done.repeatable else None,
            "paths": sorted(path for path in _whole_paths(folder, given.recording) if path in text),
            "settings": self._settings,
            "answer": answer,
            "turns": None if in_rttm else [astuple(turn) for turn in done.turns],
            "duration_s": done.duration_s,
            "cost_s": done.cost_s,
            "notes": outcome.notes,
        }
        folder.remember(_RESULT + id, files, facts)

    def settle(self, failed: Collection[str], tell: Tell) -> None:
        """At the end: let nothing pass for a result of the saved recipe that is not. `failed` are ids."""
        if not (folder := self._folder) or self._unsaved:
            return
        others = []
        for id in folder.remembered(_RESULT):
            names, facts = folder.record(_RESULT + id)
            is_other = _fact(facts, "settings") not in (None, self._settings)  # earlier releases did not record them
            if is_other and any((folder.path / name).exists() for name in names):
                if id in failed:
                    self._set_aside(folder, id, names, tell)
                else:
                    others.append(id)
        if others:
            tell(f"{folder.path} also holds results that its {SAVED_RECIPE} did not make: {some(others)}.")

    def _render(self, result: Result, recording: Recording, folder: Path) -> dict[str, str | bytes]:
        files = {recording.id + writer.suffix: writer.render(result, recording, folder) for writer in self.recipe.write}
        if recording.transcript:
            from diarcore.transcripts.labelling import label_transcript

            files |= files_of(recording.id, label_transcript(recording.transcript, result.turns))
        return files

    def _set_aside(
        self, folder: OutputFolder, id: str, recorded: Collection[str], tell: Tell, spare: Iterable[str] = ()
    ) -> None:
        """An earlier result's files, and what `diar convert` and `diar label` made of it."""
        views = [id + writer.suffix for writer in self._registry.components(Writer).values()]
        names = sorted({*recorded, *views, *file_names(id)} - {*spare})
        present = [name for name in names if (folder.path / name).exists()]
        if moved := [name for name in present if folder.set_aside(name)]:
            tell(f"{id}: of an earlier result, so renamed to end in {OUTDATED}: {some(moved)}, in {folder.path}.")
        if left := [name for name in present if name in recorded and name not in moved]:
            tell(f"{id}: of an earlier result, and left as they are: {some(left)}, in {folder.path}.")

    def _key(self, folder: OutputFolder, given: Input) -> str | None:
        """None if what the result depends on cannot be known."""
        if not (self._fingerprint and given.fingerprint):
            return None
        links = any(type(writer).render is not Writer.render for writer in self.recipe.write)
        ways = [_way(folder.path, file) for file in given.recording.files if links]
        return digest(self._fingerprint, given.fingerprint, ways).hex

    def _write(self, folder: OutputFolder, files: dict[str, str | bytes]) -> None:
        folder.tidy()
        folder.write(self._unsaved | files)
        self._unsaved = {}


def _says(saved: Path, text: bytes, registry: Registry) -> bool:
    """Whether the file is this recipe. One that an earlier release saved lacks the options that came since."""
    with suppress(InputError, RecipeError):
        return saved.is_file() and (
            saved.read_bytes() == text or load_recipe(saved, registry=registry).to_yaml().encode() == text
        )
    return False


def _fact(facts: Any, name: str) -> object:
    return facts.get(name) if isinstance(facts, dict) else None


def _way(folder: Path, file: Path) -> str:
    """It stays the same when the two are moved together."""
    with suppress(ValueError):  # on another drive
        return os.path.relpath(file.resolve(), folder.resolve())
    return str(file.resolve())


def _whole_paths(folder: OutputFolder, recording: Recording) -> set[str]:
    """A result that spells out one of these, as an ELAN file does, holds only until that is moved."""
    return {path.resolve().as_posix() for path in (folder.path, *recording.files)}
