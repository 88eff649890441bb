"""Apply a function of a run to many recordings: in this process, in several, or on a Dask cluster."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from diarcore.audio.recording import Recording
from diarcore.errors import UsageError
from diarcore.limits import MAX_JOBS
from diarcore.recipe import Recipe
from diarcore.run import Run, default_threads
from diarcore.workers.task import Monitor, Outcome, Task, perform, shared_out

__all__ = ["Monitor", "Outcome", "Task", "Workers"]

T = TypeVar("T")


@dataclass(frozen=True)
class Workers:
    """Where work is done. Results do not depend on it."""

    jobs: int = 1  # processes on this machine
    scheduler: str | None = None  # a Dask scheduler's address
    threads: int | None = None  # for each job; by default its share of the cores

    def __post_init__(self) -> None:
        if not 1 <= self.jobs <= MAX_JOBS:
            raise UsageError(f"jobs must be at least 1 and at most {MAX_JOBS}, not {self.jobs}.")
        if self.scheduler is not None and not self.scheduler.strip():
            raise UsageError("--scheduler is empty. Give an address, such as tcp://127.0.0.1:8786.")
        if self.scheduler and self.jobs > 1:
            raise UsageError("Give either --jobs or --scheduler: a cluster runs as many jobs as it has threads.")

    def map(
        self, job: Callable[[Run], T], recordings: Sequence[Recording], recipe: Recipe, monitor: Monitor | None = None
    ) -> dict[str, T]:
        """`job`'s value by id, in the recordings' order. One that fails is left out, and `monitor` hears why."""
        monitor = monitor or Monitor()
        values: dict[str, T] = {}

        def receive(outcome: Outcome) -> None:
            monitor.heard(outcome)
            if outcome.error is None:
                values[outcome.id] = outcome.value

        self.run([Task(job, recording, {0: recipe}) for recording in recordings], receive, monitor)
        return {recording.id: values[recording.id] for recording in recordings if recording.id in values}

    def run(self, tasks: Sequence[Task], receive: Callable[[Outcome], None], monitor: Monitor) -> None:
        """Give `receive` an outcome for each recipe of each task, as they come. If it raises, all work stops."""
        tasks = [replace(task, threads=self.threads) for task in tasks if task.recipes]
        runs = sum(len(task.recipes) for task in tasks)
        monitor.expect(runs)

        def vet(outcome: Outcome) -> None:
            if isinstance(outcome.error, UsageError):  # it would be the same for every recording
                raise outcome.error
            receive(outcome)

        if self.scheduler and tasks:
            from diarcore.workers.cluster import run_on_cluster

            run_on_cluster(tasks, self.scheduler, vet, monitor.note)
        elif self.jobs > 1 and tasks:
            from diarcore.workers.local import run_in_processes

            jobs = min(self.jobs, runs)
            threads = self.threads or default_threads(jobs)
            run_in_processes([replace(task, threads=threads) for task in shared_out(tasks, jobs)], jobs, vet)
        else:
            for task in tasks:
                for outcome in perform(task, monitor.listener(task.recording)):
                    vet(outcome)
