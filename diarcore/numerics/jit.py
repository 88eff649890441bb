"""How inner loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compiled once and kept on disk, free of the GIL, and free to reorder sums. Infinities keep their meaning."""
    fast = {"contract", "reassoc", "nsz", "arcp", "afn"}
    return numba.njit(cache=True, nogil=True, fastmath=fast, error_model="numpy")(function)
