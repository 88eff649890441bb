"""Line spectral frequencies: the angles of the roots of A(z) ± z⁻⁽ᵖ⁺¹⁾A(1/z), which alternate round the unit circle."""

import numpy as np

from diarcore.numerics.jit import kernel

from .lpc import Doubles

GRID = 256
FINEST_GRID = 1 << 17
HALVINGS = 18


@kernel
def line_frequencies(polynomials: Doubles) -> Doubles:
    """(n, p) in radians, rising, from (n, p + 1) stable polynomials of even order p."""
    half = polynomials.shape[1] // 2
    cosines, series, grid = np.empty((len(polynomials), 2 * half)), np.empty(half + 1), _grid(GRID)
    for t, a in enumerate(polynomials):
        for which, sign in enumerate((1.0, -1.0)):
            # Less its root at z = ∓1, each is symmetric, and so a Chebyshev series in cos ω.
            series[half] = 1
            for i in range(1, half + 1):
                series[half - i] = a[i] + sign * (a[len(a) - i] - series[half - i + 1])
            series[0] /= 2
            cosines[t, which::2] = _roots(series, grid)
    return np.arccos(cosines)


@kernel
def _grid(steps: int) -> Doubles:
    return np.cos(np.linspace(0, np.pi, steps + 1))


@kernel
def _roots(series: Doubles, grid: Doubles) -> Doubles:
    """Falling from 1 to −1. The grid is made finer until it parts them all; then all are bisected together."""
    count = len(series) - 1
    above, below = np.full(count, -1.0), np.full(count, -1.0)
    while True:
        values, found = _evaluate(series, grid), 0
        for i in range(len(grid) - 1):
            if (values[i] > 0) != (values[i + 1] > 0) and found < count:
                above[found], below[found] = grid[i], grid[i + 1]
                found += 1
        if found == count or len(grid) > FINEST_GRID:
            break
        grid = _grid(8 * (len(grid) - 1))
    middle = (above + below) / 2
    for _ in range(HALVINGS):
        values = _evaluate(series, middle)
        for i in range(count):
            is_above = (values[i] > 0) == (i % 2 == 0)  # the series is positive at 1, and each root turns its sign
            above[i], below[i] = middle[i] if is_above else above[i], below[i] if is_above else middle[i]
            middle[i] = (above[i] + below[i]) / 2
    return middle


@kernel
def _evaluate(series: Doubles, x: Doubles) -> Doubles:
    """Σ series[k]·Tₖ(x), by Clenshaw's recurrence."""
    last, before = np.zeros(len(x)), np.zeros(len(x))
    for k in range(len(series) - 1, -1, -1):
        term, factor = series[k], 2.0 if k else 1.0
        for i in range(len(x)):
            before[i], last[i] = last[i], term + factor * x[i] * last[i] - before[i]
    return last
