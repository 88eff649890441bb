"""Carry out a plan: run what is missing, score it all, and keep only what can be compared."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from diarcore.errors import DiarError
from diarcore.kept import Results
from diarcore.output import OutputFolder
from diarcore.recipe.prepare import prepare
from diarcore.recipe.schema import to_data
from diarcore.registry import Registry
from diarcore.resume import diarize_missing
from diarcore.scoring import Score, score
from diarcore.study.files import report_names
from diarcore.study.plan import Plan, System
from diarcore.study.result import Metric, Study
from diarcore.workers import Monitor, Outcome, Workers


def conduct(
    plan: Plan,
    metric: Metric,
    workers: Workers,
    out: OutputFolder | None,
    registry: Registry,
    monitor: Monitor,
    *,
    redo: bool = False,
) -> Study:
    reports = report_names(is_sweep=bool(plan.axes))
    if out:
        for name in reports:
            out.check(name)
    systems = [replace(system, recipe=prepare(system.recipe, registry, monitor.note)) for system in plan.systems]
    order = sorted(systems, key=_upstream_first)
    recordings = {recording.id: recording for recording in plan.corpus.recordings}
    rules = systems[0].recipe.score.model_dump()
    done: dict[str, dict[str, tuple[Score, float]]] = {system.name: {} for system in systems}
    errors: dict[str, DiarError] = {}

    def receive(outcome: Outcome) -> None:
        recording = recordings[outcome.id]
        while out and reports and outcome.value and outcome.value.result:  # in case no new report follows
            out.set_aside(reports.pop())
        if outcome.error:
            errors[str(outcome.error)] = outcome.error
        elif recording.reference is not None:
            scored = score(recording.reference, outcome.value.turns, uem=recording.uem, **rules)
            done[order[outcome.number].name][outcome.id] = scored, outcome.value.cost_s

    wanted = [Results(system.recipe, out.inside(system.name) if out else None, registry) for system in order]
    diarize_missing(plan.corpus.recordings, wanted, workers, monitor, receive, redo=redo)

    failures = (*plan.corpus.failures, *(errors[message] for message in sorted(errors)))
    kept = [system for system in systems if done[system.name]]
    ids = [id for id in recordings if all(id in done[system.name] for system in kept)]
    if not (kept and ids):
        first = "".join(f" The first failure: {error}" for error in failures[:1])
        raise DiarError(f"No recording has a result from every system, so nothing can be compared.{first}")
    return Study(
        systems=tuple(kept),
        scores={system.name: {id: done[system.name][id][0] for id in ids} for system in kept},
        costs_s={system.name: sum(done[system.name][id][1] for id in ids) for system in kept},
        axes=plan.axes,
        metric=metric,
        failures=failures,
        notes=_left_out(done, sorted(recordings.keys() - set(ids)), len(plan.corpus.failures)),
    )


def _upstream_first(system: System) -> list[str]:
    """A recipe's keys are in the order of its stages. So in this order, what is costly to redo changes least often."""
    return [repr(stage) for stage in to_data(system.recipe).values()]


def _left_out(done: Mapping[str, Mapping[str, object]], ids: Sequence[str], unusable: int) -> tuple[str, ...]:
    notes = []
    if names := [name for name, results in done.items() if not results]:
        notes.append(f"Left out, as they failed on every recording: {'; '.join(names)}.")
    if ids:
        notes.append(f"Left out for every system, as at least one failed on them: {', '.join(ids)}.")
    if unusable:
        notes.append(f"Left out: {unusable} recording(s) that could not be found or used.")
    return tuple(notes)
