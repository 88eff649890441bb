"""A command's work on several recordings: progress, the log, and one failure not stopping the rest."""

import shlex
import sys
import time
import traceback
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import typer
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from diarcore import inputs
from diarcore.audio.recording import Recording
from diarcore.cli import registry, report
from diarcore.cli.console import err
from diarcore.errors import DiarError, InputError, OutputError, UsageError
from diarcore.output import OutputFolder
from diarcore.recipe import Recipe
from diarcore.run import Listener, Run

LOG = "diar.log"


class _Display(Listener):
    """A progress bar where there is a terminal, and the lines for the log."""

    def __init__(self, id: str, position: str) -> None:
        self.id, self.position, self.lines = id, position, list[str]()
        columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
        self.bar = Progress(*columns, console=err, transient=True, disable=not err.is_terminal, redirect_stdout=False)
        self.task = self.bar.add_task(id, total=1)

    def progress(self, step: str, share: float) -> None:
        self.bar.update(self.task, description=f"{self.position}{self.id}: {step}", completed=min(share, 0.999))

    def finished(self, step: str, seconds: float) -> None:
        self.lines.append(f"{self.id}: {step} {seconds:.3f} s")

    def note(self, text: str) -> None:
        self.lines.append(f"{self.id}: {text}")
        err.print(self.lines[-1])


class Batch:
    def __init__(self, paths: Sequence[Path], out: Path, *, also_read: Iterable[Path] = ()) -> None:
        self.failed = False
        found = []
        for path in paths:
            try:
                found.append(inputs.from_path(path, registry()))
            except (DiarError, OSError) as error:
                self._fail(error if isinstance(error, DiarError) else InputError(f"{path}: {error.strerror}."))
        if not found:
            raise typer.Exit(1)
        self.recordings: list[Recording] = inputs.with_distinct_ids(found)
        audio = [source for recording in found for source in recording.sources if isinstance(source, Path)]
        self.out = OutputFolder(out, [*audio, *also_read])
        self._log = [f"# {time.strftime('%Y-%m-%d %H:%M:%S')} diar {shlex.join(sys.argv[1:])}"]

    def each(
        self,
        recipe: Recipe,
        job: Callable[[Run], Callable[[], None]],
        names: Callable[[Recording], Iterable[str]],
        threads: int | None = None,
    ) -> None:
        """Do `job`, which writes the files that `names` gives, and returns what prints its outcome."""
        for number, recording in enumerate(self.recordings, 1):
            display = _Display(recording.id, f"{number}/{len(self.recordings)} " * (len(self.recordings) > 1))
            try:
                for name in names(recording):
                    self.out.check(name)
                with display.bar:
                    run = Run(recording, recipe, listener=display, threads=threads)
                    _tell_microphones(run, display)
                    show = job(run)
            except UsageError:
                raise
            except DiarError as error:
                self._fail(error)
                display.lines.append(f"error: {error}")
            except Exception as error:
                display.lines.append(traceback.format_exc())
                self.out.path.mkdir(parents=True, exist_ok=True)
                cause = f"{type(error).__name__}: {error}"
                self._fail(DiarError(f"{recording.id}: {cause}. The details are in {self.out.path / LOG}."))
            else:
                show()
            self._append_to_log(display.lines)

    def note(self, text: str) -> None:
        """Tell something that holds for all the recordings."""
        self._log.append(text)
        err.print(text)

    def close(self) -> None:
        """Exit with status 1 if any recording failed."""
        if self.failed:
            raise typer.Exit(1)

    def _fail(self, error: DiarError) -> None:
        report(error)
        self.failed = True

    def _append_to_log(self, lines: list[str]) -> None:
        self._log += lines
        if self.out.path.is_dir():
            try:
                with (self.out.path / LOG).open("a", encoding="utf-8", errors="backslashreplace") as log:
                    log.writelines(f"{line}\n" for line in self._log)
            except OSError as error:
                self._fail(OutputError(f"{self.out.path / LOG}: cannot be written ({error.strerror})."))
            self._log = []


def _tell_microphones(run: Run, display: _Display) -> None:
    used = run.channels.used
    display.note(f"{run.channels.signal.duration_s:.1f} s from {', '.join(microphone.name for microphone in used)}")
