"""A command's work on several recordings: progress, the log, and one failure not stopping the rest."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import typer

from diarcore.audio.recording import Recording
from diarcore.cli import registry, report
from diarcore.cli.console import err
from diarcore.cli.log import Log
from diarcore.cli.progress import Bar
from diarcore.corpus import Corpus, gather
from diarcore.errors import DiarError, OutputError
from diarcore.output import OutputFolder
from diarcore.recipe import Recipe, load_recipe
from diarcore.run import Listener, Run
from diarcore.workers import Monitor, Outcome, Task, Workers

T = TypeVar("T")


class _Live(Listener):
    def __init__(self, id: str, bar: Bar, tell: Callable[[str], None]) -> None:
        self.id, self.bar, self.tell = id, bar, tell

    def progress(self, step: str, share: float) -> None:
        self.bar.show(f"{self.id}: {step}", share)

    def note(self, text: str) -> None:
        self.tell(f"{self.id}: {text}")


class Batch(Monitor):
    """Works on paths or on a corpus. No file that it reads, nor any of `also_read`, can be replaced through `out`."""

    def __init__(self, paths: Sequence[Path] | Corpus, out: Path, *, also_read: Iterable[Path] = ()) -> None:
        corpus = paths if isinstance(paths, Corpus) else _as_corpus(paths)
        self.failed = False
        self._log = Log(out)
        self._said: set[str] = set()
        self._bar = Bar()
        for text in corpus.notes:
            self.note(text)
        for error in corpus.failures:
            self.fail(error)
        if not corpus.recordings:
            raise typer.Exit(1)
        self.recordings: list[Recording] = list(corpus.recordings)
        self.out = OutputFolder(out, [*corpus.files, *also_read])

    def map(self, recipe: Recipe, job: Callable[[Run], T], workers: Workers | None = None) -> dict[str, T]:
        """`job`'s value by id, in the recordings' order. One that fails is reported and left out.

        For other processes, `job` is a module's own function, or a `partial` of one, and its value can be pickled.
        """
        with self.working():
            return (workers or Workers()).map(job, self.recordings, recipe, self)

    def each(
        self,
        recipe: Recipe,
        job: Callable[[Run], Callable[[], None]],
        names: Callable[[Recording], Iterable[str]],
        threads: int | None = None,
    ) -> None:
        """Do `job` in this process. It writes the files that `names` gives, and returns what prints its outcome."""
        tasks = []
        for recording in self.recordings:
            try:
                for name in names(recording):
                    self.out.check(name)
                tasks.append(Task(job, recording, {0: recipe}))
            except OutputError as error:
                self.fail(error)

        def receive(outcome: Outcome) -> None:
            self.heard(outcome)
            if outcome.error is None:
                with self.paused():
                    outcome.value()

        with self.working():
            Workers(threads=threads).run(tasks, receive, self)

    def note(self, text: str) -> None:
        """Tell the user something, once."""
        if self._is_new(text):
            err.print(text)

    def fail(self, error: DiarError) -> None:
        """Report an error, once, and go on."""
        self.failed = True
        if self._is_new(f"error: {error}"):
            report(error)

    def close(self) -> None:
        """Exit with status 1 if any recording failed."""
        self._write_log()
        if self.failed:
            raise typer.Exit(1)

    @contextmanager
    def working(self) -> Iterator[None]:
        try:
            with self._bar.shown():
                yield
        finally:
            self._write_log()

    def paused(self) -> AbstractContextManager[None]:
        return self._bar.paused()

    def expect(self, runs: int) -> None:
        self._bar.expect(runs)

    def listener(self, recording: Recording) -> Listener:
        return _Live(recording.id, self._bar, self.note)

    def heard(self, outcome: Outcome) -> None:
        for text in outcome.notes:
            self.note(f"{outcome.id}: {text}")
        self._log.lines += [f"{outcome.id}: {step} {seconds:.3f} s" for step, seconds in outcome.steps]
        if outcome.details:
            self._log.lines.append(outcome.details)
            with suppress(OSError):
                self.out.path.mkdir(parents=True, exist_ok=True)
            self.fail(DiarError(f"{outcome.error} The details are in {self._log.path}."))
        elif outcome.error:
            self.fail(outcome.error)
        self._bar.advance()
        self._write_log()

    def _is_new(self, text: str) -> bool:
        if text in self._said:
            return False
        self._said.add(text)
        self._log.lines.append(text)
        return True

    def _write_log(self) -> None:
        try:
            self._log.flush()
        except OutputError as error:
            self.fail(error)


def recipe_and_corpus(
    name: str,
    settings: Sequence[str] | None,
    inputs: Sequence[Path] | None,
    *,
    corpus: Path | None,
    split: str | None,
    reference: Path | None = None,
    uem: Path | None = None,
) -> tuple[Recipe, Corpus | None]:
    """What a command works on, which the recipe may name; and the recipe with that corpus's overrides."""
    recipe = load_recipe(name, settings or (), registry=registry())
    given = gather(inputs or [], recipe, corpus=corpus, split=split, reference=reference, uem=uem, registry=registry())
    if given and given.name:
        recipe = load_recipe(name, settings or (), registry=registry(), corpus=given.name)
    return recipe, given


def _as_corpus(paths: Sequence[Path]) -> Corpus:
    names_no_corpus = Recipe.model_construct()  # type: ignore[call-arg]
    return gather(paths, names_no_corpus, registry=registry()) or Corpus("", ())
