"""The unit of work, which is done the same way in this process, in another or on another machine."""

import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import Any

from diarcore.audio.recording import Recording
from diarcore.cache import Cache
from diarcore.errors import DiarError
from diarcore.recipe import Recipe
from diarcore.run import Listener, Run
from diarcore.stopping import pass_on_interruption

Job = Callable[[Run], Any]


@dataclass(frozen=True)
class Outcome:
    """What a job gave for one recording and one recipe, or why it gave nothing."""

    id: str  # the recording's
    number: int  # the recipe's
    value: Any = None
    error: DiarError | None = None
    details: str = ""  # the traceback of an error that nobody foresaw
    notes: tuple[str, ...] = ()
    steps: tuple[tuple[str, float], ...] = ()  # each one's seconds

    @classmethod
    def failed(cls, id: str, number: int, cause: str, details: str = "") -> "Outcome":
        return cls(id, number, error=DiarError(f"{id}: {cause}"), details=details)


@dataclass(frozen=True)
class Task:
    """One recording and several recipes, which share the stages and features that they have in common."""

    job: Job
    recording: Recording
    recipes: Mapping[int, Recipe]  # by number, in the order in which to run them
    threads: int | None = None

    def part(self, start: int, stop: int | None = None) -> "Task":
        return replace(self, recipes=dict(list(self.recipes.items())[start:stop]))

    def split(self, count: int) -> list["Task"]:
        """At most `count` tasks of about one size. Neighbours stay together, as they share the most."""
        count = min(count, total := len(self.recipes))
        return [self.part(total * n // count, total * (n + 1) // count) for n in range(count)]


def shared_out(tasks: Sequence[Task], slots: int) -> list[Task]:
    """The same work, split if there are too few tasks to keep every slot busy."""
    return [part for task in tasks for part in task.split(ceil(slots / len(tasks)))]


class Monitor:
    """Hears how the work is going, always in the caller's thread. Override what you want to hear."""

    def note(self, text: str) -> None:
        """Something that holds for all the recordings."""

    def expect(self, runs: int) -> None:
        """So many outcomes will follow."""

    def listener(self, recording: Recording) -> Listener:
        """Hears a run as it goes, if it runs in this process."""
        return Listener()

    def heard(self, outcome: Outcome) -> None:
        """A run has ended, well or not."""


class _Recorder(Listener):
    def __init__(self, live: Listener) -> None:
        self.live, self.notes, self.steps = live, list[str](), list[tuple[str, float]]()

    def progress(self, step: str, share: float) -> None:
        self.live.progress(step, share)

    def finished(self, step: str, seconds: float) -> None:
        self.steps.append((step, seconds))
        self.live.finished(step, seconds)

    def note(self, text: str) -> None:
        self.notes.append(text)
        self.live.note(text)


def perform(task: Task, live: Listener) -> Iterator[Outcome]:
    """An outcome for each recipe. One's failure does not stop the next."""
    cache = Cache()
    for number, recipe in task.recipes.items():
        heard = _Recorder(live)
        try:
            run = Run(task.recording, recipe, listener=heard, threads=task.threads, cache=cache)
            names = ", ".join(microphone.name for microphone in run.channels.used)
            heard.note(f"{run.channels.signal.duration_s:.1f} s from {names}")
            outcome = Outcome(task.recording.id, number, task.job(run))
        except DiarError as error:
            pass_on_interruption(error)
            outcome = Outcome(task.recording.id, number, error=error.with_traceback(None))
        except (Exception, SystemExit) as error:  # a component, or a script that it wraps, may call sys.exit
            outcome = unforeseen(task.recording.id, number, error)
        yield replace(outcome, notes=tuple(heard.notes), steps=tuple(heard.steps))


def unforeseen(id: str, number: int, error: BaseException) -> Outcome:
    pass_on_interruption(error)
    return Outcome.failed(id, number, f"{type(error).__name__}: {error}.", "".join(traceback.format_exception(error)))
