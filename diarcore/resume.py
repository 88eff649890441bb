"""Diarize recordings with recipes into folders of results, leaving alone what a folder already holds."""

from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, field, replace
from functools import cached_property

from diarcore.audio.recording import Recording
from diarcore.cache import Cache
from diarcore.cache.digests import digest, stamp
from diarcore.components import Writer
from diarcore.errors import DiarError, InputError, OutputError
from diarcore.labels import read_rttm
from diarcore.output import OutputFolder
from diarcore.pipeline import finish
from diarcore.recipe import Recipe
from diarcore.recipe.schema import Scoring
from diarcore.result import Result
from diarcore.run import Run
from diarcore.timeline import Turn
from diarcore.transcripts.remarks import remarks
from diarcore.transcripts.write import file_names, files_of
from diarcore.workers import Monitor, Outcome, Task, Workers
from diarcore.workers.task import unforeseen

SAVED_RECIPE = "recipe.yaml"

# A result's key is a fingerprint of the recording alone and one of the recipe alone, so each is found only once.
_NO_RECORDING = Recording("", "", ())
_NO_RECIPE = Recipe.model_construct(detect=(), cluster=None)  # type: ignore[arg-type]


@dataclass(frozen=True)
class Diarized:
    """What is needed of a result to print it and to score it."""

    turns: tuple[Turn, ...]
    duration_s: float
    cost_s: float  # what it would take with nothing cached
    result: Result | None = field(default=None, repr=False)  # None if an earlier run made it
    repeatable: bool = True  # whether the audio, the recipe and the code are all that it depends on


def diarized(run: Run) -> Diarized:
    result = finish(run)
    return Diarized(result.turns, result.duration_s, run.cost_s, result, repeatable=not run.told_paths)


class _Input:
    """A recording's side of what results depend on. Its audio is read only when needed, so that work starts at once."""

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self._stamps = {path: stamp(path) for path in recording.files}

    @cached_property
    def fingerprint(self) -> str | None:
        """None if the audio has changed since the work began."""
        found = Cache(None).fingerprint(replace(self.recording, transcript=None), _NO_RECIPE)
        if found and self.recording.transcript:  # as one value, which is far faster than word by word
            found = digest(found, self.recording.transcript).hex
        return found if all(stamp(path) == then for path, then in self._stamps.items()) else None


class Results:
    """One recipe's results, in a folder that also holds the recipe; or, without a folder, not kept."""

    def __init__(self, recipe: Recipe, folder: OutputFolder | None) -> None:
        self.recipe, self._folder = recipe, folder
        self._unsaved: dict[str, str | bytes] = {}
        if folder:
            saved, text = folder.path / SAVED_RECIPE, recipe.to_yaml().encode()
            if not (saved.is_file() and saved.read_bytes() == text):
                folder.check(SAVED_RECIPE)
                self._unsaved = {SAVED_RECIPE: text}
            self._fingerprint = Cache(None).fingerprint(_NO_RECORDING, recipe.model_copy(update={"score": Scoring()}))

    def names(self, recording: Recording) -> list[str]:
        names = [recording.id + writer.suffix for writer in self.recipe.write]
        return names + file_names(recording.id) if recording.transcript else names

    def check(self, recording: Recording) -> None:
        """Raise OutputError if its files could not be written."""
        if self._folder:
            for name in self.names(recording):
                self._folder.check(name)

    def earlier(self, given: _Input, number: int) -> Outcome | None:
        """What an earlier run left, if it had the same audio, settings and code, and its files are untouched."""
        id = given.recording.id
        if not (self._folder and (facts := self._folder.recall(f"result:{id}"))):
            return None
        try:
            if facts["key"] != self._key(given):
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

    def keep(self, given: _Input, outcome: Outcome) -> None:
        done: Diarized = outcome.value
        if not (self._folder and done.result):
            return
        files = {
            outcome.id + writer.suffix: writer.render(done.result, given.recording, self._folder.path)
            for writer in self.recipe.write
        }
        if given.recording.transcript:
            from diarcore.transcripts.labelling import label_transcript

            files |= files_of(outcome.id, label_transcript(given.recording.transcript, done.turns))
        self._write(self._folder, files)
        if done.repeatable and (key := self._key(given)):
            in_rttm = any(writer.name == "rttm" for writer in self.recipe.write)
            turns = None if in_rttm else [astuple(turn) for turn in done.turns]
            facts = {"key": key, "duration_s": done.duration_s, "cost_s": done.cost_s, "notes": outcome.notes}
            self._folder.remember(f"result:{outcome.id}", files, facts | {"turns": turns})

    def _key(self, given: _Input) -> str | None:
        """None if what the result depends on cannot be known."""
        if not (self._folder and self._fingerprint and given.fingerprint):
            return None
        links = any(type(writer).render is not Writer.render for writer in self.recipe.write)
        places = [path.resolve() for path in (self._folder.path, *given.recording.files) if links]
        return digest(self._fingerprint, given.fingerprint, places).hex

    def _write(self, folder: OutputFolder, files: dict[str, str | bytes]) -> None:
        folder.write(files | self._unsaved)
        self._unsaved = {}


def diarize_missing(
    recordings: Sequence[Recording],
    wanted: Sequence[Results],
    workers: Workers,
    monitor: Monitor,
    receive: Callable[[Outcome], None],
    *,
    redo: bool = False,
) -> None:
    """`receive` gets an outcome for each recording and each of `wanted`, in any order: a `Diarized`, or an error."""
    inputs = {recording.id: _Input(recording) for recording in recordings}
    tasks, kept = [], 0

    def hand_on(outcome: Outcome) -> None:
        monitor.heard(outcome)
        receive(outcome)

    def store(outcome: Outcome) -> None:
        if outcome.error is None:
            if (transcript := inputs[outcome.id].recording.transcript) and outcome.value.result:
                outcome = replace(outcome, notes=(*outcome.notes, *remarks(transcript, outcome.value.result)))
            try:
                wanted[outcome.number].keep(inputs[outcome.id], outcome)
            except DiarError as error:
                outcome = replace(outcome, value=None, error=error)
            except (Exception, SystemExit) as error:  # in a plugin's writer
                outcome = replace(unforeseen(outcome.id, outcome.number, error), notes=outcome.notes)
        hand_on(outcome)

    monitor.expect(len(recordings) * len(wanted))
    for id, given in inputs.items():
        missing = {}
        for number, results in enumerate(wanted):
            try:
                results.check(given.recording)
                known = None if redo else results.earlier(given, number)
            except OutputError as error:
                known = Outcome(id, number, error=error)
            if known is None:
                missing[number] = results.recipe
            else:
                kept += known.error is None
                hand_on(known)
        tasks.append(Task(diarized, given.recording, missing))
    if kept:
        total = len(recordings) * len(wanted)
        monitor.note(f"Kept {kept} of {total} result(s) from an earlier run with the same audio, settings and code.")
    workers.run(tasks, store, monitor)
