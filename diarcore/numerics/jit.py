"""How inner loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compiled once and kept on disk, free of the GIL, and free to reorder sums. Infinities keep their meaning.

    One kernel is always inlined in another. Otherwise a fresh caller would use its callee's own machine code, and a
    caller from the disk its private copy, whose sums are ordered differently.
    """
    fast = {"contract", "reassoc", "nsz", "arcp", "afn"}
    return numba.njit(cache=True, nogil=True, fastmath=fast, error_model="numpy", forceinline=True)(function)
