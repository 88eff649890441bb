"""How the command ends on Ctrl-C and on a request to terminate: soon, quietly, and with the signal's status."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

GRACE_S = 2.0

_excused = threading.Lock()


@contextmanager
def on_signals(last: Callable[[], object]) -> Iterator[None]:
    """A signal raises KeyboardInterrupt, so that the work is wound up; `last` is called, and the process ends.

    It ends after GRACE_S in any case, or at a second signal: a thread may be deep in a long file, and a library's
    callback may swallow the exception. That loses nothing, as results are safe from a kill.
    """
    received: list[int] = []

    def leave() -> NoReturn:
        for finish in (last, sys.stdout.flush, sys.stderr.flush):
            with suppress(Exception):
                finish()
        os._exit(128 + received[0])

    def leave_soon() -> None:
        time.sleep(GRACE_S)
        with _excused:
            leave()

    def handle(number: int, _: object) -> None:
        received.append(number)
        if len(received) > 1:
            leave()
        sys.unraisablehook = lambda _: None
        threading.Thread(target=leave_soon, daemon=True).start()
        raise KeyboardInterrupt

    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
    before = {number: signal.signal(number, handle) for number in numbers if signal.getsignal(number) != signal.SIG_IGN}
    try:
        yield
    finally:
        if received:
            leave()
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def unhurried() -> Iterator[None]:
    """For winding up that is worth more than GRACE_S, such as ending tasks on other machines."""
    with _excused:
        yield


def pass_on_interruption(error: BaseException | None) -> None:
    """Raise KeyboardInterrupt if that is behind the error: numba and some imports turn it into one of their own."""
    seen = set()
    while error is not None and id(error) not in seen:
        if isinstance(error, KeyboardInterrupt):
            raise KeyboardInterrupt
        seen.add(id(error))
        error = error.__cause__ or error.__context__
