"""Diarize recordings with recipes into folders of results, leaving alone what a folder already holds."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from diarcore.audio.recording import Recording
from diarcore.errors import DiarError, OutputError
from diarcore.fingerprints import Input
from diarcore.kept import Diarized, Results
from diarcore.pipeline import finish
from diarcore.run import Run
from diarcore.transcripts.remarks import remarks
from diarcore.workers import Monitor, Outcome, Task, Workers
from diarcore.workers.task import unforeseen


def diarized(run: Run) -> Diarized:
    result = finish(run)
    return Diarized(result.turns, result.duration_s, run.cost_s, result, repeatable=not run.told_paths)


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
    inputs = {recording.id: Input(recording) for recording in recordings}
    tasks, kept, failed = [], 0, [set[str]() for _ in wanted]

    def hand_on(outcome: Outcome) -> None:
        monitor.heard(outcome)
        receive(outcome)

    def store(outcome: Outcome) -> None:
        if outcome.error is None:
            if (transcript := inputs[outcome.id].recording.transcript) and outcome.value.result:
                outcome = replace(outcome, notes=(*outcome.notes, *remarks(transcript, outcome.value.result)))
            try:
                wanted[outcome.number].keep(inputs[outcome.id], outcome, monitor.note)
            except DiarError as error:
                outcome = replace(outcome, value=None, error=error)
            except (Exception, SystemExit) as error:  # in a plugin's writer
                outcome = replace(unforeseen(outcome.id, outcome.number, error), notes=outcome.notes)
        if outcome.error is not None:
            failed[outcome.number].add(outcome.id)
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
    try:
        workers.run(tasks, store, monitor)
    finally:
        for results, ids in zip(wanted, failed, strict=True):
            results.settle(ids, monitor.note)
