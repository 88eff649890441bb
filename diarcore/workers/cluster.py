"""Tasks on a Dask cluster.

A worker does each task in a new process. So a crash spares the worker, a task can be stopped, tasks share no state,
and the code that runs is the code on the worker's disk now, which is what is compared with the client's.
"""

import logging
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from math import ceil
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from diarcore.audio.recording import ListedFile, Source
from diarcore.errors import DiarError, UsageError
from diarcore.stopping import unhurried
from diarcore.workers.child import Child, pack
from diarcore.workers.code import Installed
from diarcore.workers.task import Outcome, Task, shared_out

CONNECT_S = 10
MAX_RECIPES = 32  # in one task: its outcomes come back together, so this bounds what an interruption loses
_EXPECTED_SLOTS = 8  # of a cluster whose workers have yet to start

# On a worker: the children at work for each client's run, and the runs that have ended.
_children: dict[Child, str] = {}
_ended: set[str] = set()


def run_on_cluster(
    tasks: Sequence[Task], address: str, receive: Callable[[Outcome], None], tell: Callable[[str], None]
) -> None:
    with _connected(address) as client:
        slots = sum(client.nthreads().values())
        shares = shared_out([_portable(task) for task in tasks], slots or _EXPECTED_SLOTS)
        parts = [part for task in shares for part in task.split(ceil(len(task.recipes) / MAX_RECIPES))]
        token, code = secrets.token_hex(8), Installed()
        waiting: dict[Any, Task] = {}
        arrived: SimpleQueue[Any] = SimpleQueue()
        try:
            for n, task in enumerate(parts):
                arguments = pack(task, code.digests(task)), task.recording.id, list(task.recipes), token
                future = client.submit(_on_worker, *arguments, key=f"diar-{token}-{n}", priority=-n)
                waiting[future] = task
                future.add_done_callback(arrived.put)
            while waiting:
                future = _next(arrived, client, address, tell)
                for outcome in _outcomes(future, waiting.pop(future), address):
                    receive(outcome)
                future.release()
        finally:
            if waiting and client.status == "running":
                with suppress(OSError), unhurried():
                    client.cancel(list(waiting))
                    client.run(_end_run, token, on_error="ignore")


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError as error:
        raise UsageError(
            "--scheduler needs Dask, here and on every worker: pip install distributed. --jobs works without it."
        ) from error
    levels = {log: log.level for log in map(logging.getLogger, ("distributed", "distributed.client"))}
    for log in levels:
        log.setLevel(logging.CRITICAL)  # they would print tracebacks for what is reported here
    try:
        try:
            client = Client(address, timeout=CONNECT_S, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, RuntimeError, TypeError, ValueError) as error:
            raise UsageError(
                f"No Dask scheduler answers at {address} ({error}). "
                "Start one with `dask scheduler`, and give the address that it prints, such as tcp://127.0.0.1:8786."
            ) from error
        with client:
            yield client
    finally:
        for log, level in levels.items():
            log.setLevel(level)


def _portable(task: Task) -> Task:
    """A worker starts in a folder of its own, and each of its slots stands for one core."""

    def anchored(source: Source) -> Source:
        if isinstance(source, ListedFile):
            return replace(source, path=source.path.absolute())
        return source.absolute() if isinstance(source, Path) else source

    sources = tuple(map(anchored, task.recording.sources))
    return replace(task, recording=replace(task.recording, sources=sources), threads=task.threads or 1)


def _next(arrived: SimpleQueue[Any], client: Any, address: str, tell: Callable[[str], None]) -> Any:
    """The next future that is done. A wait that has no end in sight is explained."""
    told = False
    while True:
        with suppress(Empty):
            return arrived.get(timeout=1)
        try:
            deserted = not client.nthreads()
        except Exception as error:  # Dask's errors for a closed connection have no common base
            raise _lost(address) from error
        if deserted and not told:
            tell(f"The scheduler at {address} has no workers. Waiting for one: dask worker {address}")
        told = deserted


def _outcomes(future: Any, task: Task, address: str) -> list[Outcome]:
    from distributed import KilledWorker

    if future.status == "cancelled":
        raise _lost(address)
    try:
        return future.result()
    except KilledWorker:
        cause = "every worker that took it died, perhaps for want of memory or time."
    except Exception as error:
        cause = f"a worker could not start it ({type(error).__name__}: {error}). It needs the same installed code."
    return [Outcome.failed(task.recording.id, number, cause) for number in task.recipes]


def _lost(address: str) -> DiarError:
    return DiarError(
        f"The scheduler at {address} has gone, or dropped this work; it needs the same installed code as this command. "
        "What was finished is kept: run the command again for the rest."
    )


def _on_worker(packed: bytes, id: str, numbers: list[int], token: str) -> list[Outcome]:
    _children[child := Child()] = token
    try:
        return [] if token in _ended else list(child.perform(packed, id, numbers))
    finally:
        child.stop()
        del _children[child]


def _end_run(token: str) -> None:
    _ended.add(token)
    for child, owner in list(_children.items()):
        if owner == token:
            child.stop()
