"""A progress bar, where there is a terminal."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from diarcore.cli.console import err


class Bar:
    """Shows how far the step of a lone run has come; or, of several runs, how many have ended."""

    def __init__(self) -> None:
        columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
        self._bar = Progress(*columns, console=err, transient=True, disable=not err.is_terminal, redirect_stdout=False)
        self._task = self._bar.add_task("", total=1)
        self._ended = self._runs = 0

    def expect(self, runs: int) -> None:
        self._ended, self._runs = 0, runs
        self.show()

    def advance(self) -> None:
        self._ended += 1
        self.show()

    def show(self, step: str = "", share: float = 0) -> None:
        if self._runs > 1:
            step, share = f"{self._ended}/{self._runs} {step}", self._ended / self._runs
        self._bar.update(self._task, description=step, completed=min(share, 0.999))

    @contextmanager
    def shown(self) -> Iterator[None]:
        with self._bar:
            yield

    @contextmanager
    def paused(self) -> Iterator[None]:
        """For printing to stdout, which the bar would otherwise draw over."""
        self._bar.stop()
        yield
        self._bar.start()
