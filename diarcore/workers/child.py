"""A process that does tasks for its parent, and whose death costs one outcome.

The standard library's pools will not do: one death breaks them for every task, they cannot stop a task or report from
within one, and they do not start inside a Dask worker. Pickles pass only through the pipes between the two processes.
"""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from queue import SimpleQueue
from threading import Lock, Thread
from typing import IO

from diarcore.errors import DiarError, UsageError
from diarcore.run import Listener
from diarcore.workers.code import Digests, check_same
from diarcore.workers.task import Outcome, Task, perform, unforeseen

# Ctrl-C reaches every process of the terminal, and is the parent's to handle.
_PROGRAM = f"import signal; signal.signal(signal.SIGINT, signal.SIG_IGN); import {__name__} as child; child.serve()"


def pack(task: Task, code: Digests | None = None) -> bytes:
    """A task as bytes, so that only the process that does it needs its plugins. That process must have this `code`."""
    try:
        return pickle.dumps((task, code))
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise UsageError(
            f"This work cannot be sent to another process ({error}). Define the components and the function at the "
            "top of a module that can be imported, or use one job."
        ) from error


class Child:
    """Starts with its first task, and again after a death."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._stopped = False
        self._lock = Lock()

    def perform(self, packed: bytes, id: str, numbers: list[int]) -> Iterator[Outcome]:
        """An outcome for each of the packed task's recipes, which have these numbers; fewer after `stop`."""
        done = 0
        while done < len(numbers) and (process := self._started()):
            assert process.stdin
            assert process.stdout
            try:
                _send(process.stdin, (packed, done))
                while done < len(numbers):
                    answer = pickle.load(process.stdout)
                    if isinstance(answer, str):
                        yield from (Outcome.failed(id, number, answer) for number in numbers[done:])
                        return
                    done += 1
                    yield answer
            except (EOFError, OSError, ValueError, pickle.UnpicklingError):
                status = self._end()
                if not self._stopped:
                    yield Outcome.failed(id, numbers[done], f"its process {_fate(status)}.")
                done += 1

    def stop(self) -> None:
        """End it now and for good. Any thread may call this."""
        self._stopped = True
        self._end()

    def _started(self) -> "subprocess.Popen[bytes] | None":
        with self._lock:
            if self._process is None and not self._stopped:
                path = os.pathsep.join(map(str, sys.path))  # the parent's, and with -P nothing more
                environment = {"OPENBLAS_NUM_THREADS": "1", **os.environ, "PYTHONPATH": path}
                command = [sys.executable, "-P", "-c", _PROGRAM]
                self._process = subprocess.Popen(
                    command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
                )
            return self._process

    def _end(self) -> int:
        with self._lock:
            process, self._process = self._process, None
        if process is None:
            return 0
        with suppress(subprocess.TimeoutExpired):
            process.wait(0 if self._stopped else 2)  # one that is dying keeps its own status
        with suppress(OSError), process:
            process.kill()
        return process.wait()


def _fate(status: int) -> str:
    if status >= 0:
        return f"ended with status {status}"
    return "was killed, perhaps for want of memory" if status == -9 else f"died ({signal.strsignal(-status)})"


def _send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def serve() -> None:
    """The child's side. It answers a task with its outcomes, or with why it cannot be done."""
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # what a component prints must not pass for an answer
    sys.stdout = sys.stderr
    inbox: SimpleQueue[tuple[bytes, int]] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                inbox.put(pickle.load(requests))
        finally:
            os._exit(0)  # the parent has gone, however it went

    Thread(target=listen, daemon=True).start()
    while True:
        packed, done = inbox.get()
        try:
            task, code = pickle.loads(packed)
            if code:
                check_same(task, code)
        except DiarError as error:
            _send(answers, str(error))
        except Exception as error:
            _send(answers, f"a worker cannot load the recipe or the job ({error}). It needs the same installed code.")
        else:
            for outcome in perform(task.part(done), Listener()):
                try:
                    _send(answers, outcome)
                except (pickle.PicklingError, AttributeError, TypeError) as error:
                    _send(answers, unforeseen(outcome.id, outcome.number, error))
