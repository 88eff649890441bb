"""Tasks in several processes of this machine."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue

from diarcore.workers.child import Child, pack
from diarcore.workers.task import Outcome, Task


def run_in_processes(tasks: Sequence[Task], jobs: int, receive: Callable[[Outcome], None]) -> None:
    children = [Child() for _ in range(jobs)]
    idle: SimpleQueue[Child] = SimpleQueue()
    arrived: SimpleQueue[Outcome | Future[None]] = SimpleQueue()  # a task's future follows its last outcome
    for child in children:
        idle.put(child)

    def drive(task: Task) -> None:
        child = idle.get()
        try:
            for outcome in child.perform(pack(task), task.recording.id, list(task.recipes)):
                arrived.put(outcome)
        finally:
            idle.put(child)

    threads = ThreadPoolExecutor(jobs)
    try:
        for task in tasks:
            threads.submit(drive, task).add_done_callback(arrived.put)
        for _ in tasks:
            while isinstance(item := arrived.get(), Outcome):
                receive(item)
            item.result()
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for child in children:
            child.stop()
