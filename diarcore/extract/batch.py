"""Extract from many recordings, leaving alone those whose clips the folder already holds."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from diarcore.audio.recording import Recording
from diarcore.cache.digests import digest
from diarcore.components import Detector
from diarcore.errors import OutputError
from diarcore.extract.folder import Clip, Manifest, clips_in, saved_recipe
from diarcore.extract.job import extract_run
from diarcore.extract.rules import Rules
from diarcore.fingerprints import Input, recipe_fingerprint
from diarcore.kept import SAVED_RECIPE
from diarcore.output import OutputFolder
from diarcore.recipe import Recipe
from diarcore.run import Run
from diarcore.workers import Monitor, Outcome, Task, Workers

_DONE = "done"


def extract_missing(
    recordings: Sequence[Recording],
    recipe: Recipe,
    rules: Rules,
    music: Detector | None,
    out: OutputFolder,
    workers: Workers,
    monitor: Monitor,
    receive: Callable[[Outcome], None],
    *,
    redo: bool = False,
) -> None:
    """`receive` gets an outcome for each recording, in any order: its clips, or an error."""
    inputs = {recording.id: Input(recording) for recording in recordings}
    settings = recipe_fingerprint(recipe.model_copy(update={"detect": (*recipe.detect, *filter(None, [music]))}))
    manifest = Manifest(out)

    def key(id: str) -> str | None:
        audio = settings and inputs[id].fingerprint
        return audio and digest(settings, audio, saved_recipe(recipe, rules)).hex

    def earlier(id: str) -> Outcome | None:
        folder = out.inside(id)
        facts = None if redo else folder.recall(_DONE)
        if not (isinstance(facts, dict) and facts.get("key") and facts["key"] == key(id)):
            return None
        return Outcome(id, 0, clips_in(folder), notes=tuple(facts.get("notes", ())))

    def hand_on(outcome: Outcome) -> None:
        monitor.heard(outcome)
        receive(outcome)

    def store(outcome: Outcome) -> None:
        if outcome.error is None:
            clips, repeatable = outcome.value
            try:
                facts = {"key": key(outcome.id) if repeatable else None, "notes": outcome.notes}
                _confirm(out.inside(outcome.id), clips, facts)
                manifest.write(outcome.id)
                outcome = replace(outcome, value=clips)
            except OutputError as error:
                outcome = replace(outcome, value=None, error=error)
        hand_on(outcome)

    job = partial(_job, rules=rules, music=music, out=out.anchored() if workers.scheduler else out)
    tasks, kept = [], 0
    monitor.expect(len(recordings))
    with manifest:
        for recording in recordings:
            try:
                known = earlier(recording.id)
            except OutputError as error:
                known = Outcome(recording.id, 0, error=error)
            if known is None:
                tasks.append(Task(job, recording, {0: recipe}))
            else:
                kept += known.error is None
                hand_on(known)
        if kept:
            monitor.note(
                f"Kept the clips of {kept} of {len(recordings)} recording(s) from an earlier run with the same audio, "
                "settings and code."
            )
        workers.run(tasks, store, monitor)


def _job(run: Run, rules: Rules, music: Detector | None, out: OutputFolder) -> tuple[list[Clip], bool]:
    """Also whether the audio, the recipe and the code are all that they depend on."""
    return extract_run(run, rules, music, out), not run.told_paths


def _confirm(folder: OutputFolder, clips: Sequence[Clip], facts: object) -> None:
    names = [SAVED_RECIPE, *(clip.name for clip in clips)]
    if not all((folder.path / name).is_file() for name in names):
        raise OutputError(f"{folder.path}: its clips are not here. With --scheduler, --out must be on a shared disk.")
    folder.remember(_DONE, names, facts)
