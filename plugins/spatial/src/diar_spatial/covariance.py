"""Hermitian matrices over the channels, one for each bin, packed as real rows.

Of M² rows, row i·M + j holds the real part of entry (i, j) if i ≤ j, and the imaginary part of entry (j, i) if i > j.
"""

import numpy as np
from numpy.typing import NDArray

from diarcore.numerics.jit import kernel

from .directions import N_BINS, Floats


@kernel
def outer(unit: Floats, out: Floats) -> None:
    """z·zᴴ of one frame, (2, M, n_bins), into (M², n_bins)."""
    count = unit.shape[1]
    for i in range(count):
        a, b, own = unit[0, i], unit[1, i], out[i * count + i]
        for f in range(N_BINS):
            own[f] = a[f] * a[f] + b[f] * b[f]
        for j in range(i + 1, count):
            c, d, real, imaginary = unit[0, j], unit[1, j], out[i * count + j], out[j * count + i]
            for f in range(N_BINS):
                real[f] = a[f] * c[f] + b[f] * d[f]
            for f in range(N_BINS):
                imaginary[f] = b[f] * c[f] - a[f] * d[f]


@kernel
def add_weighted(total: Floats, rows: Floats, weights: Floats) -> None:
    for row in range(len(rows)):
        into, source = total[row], rows[row]
        for f in range(N_BINS):
            into[f] += weights[f] * source[f]


@kernel
def scatter(units: Floats, weights: Floats) -> Floats:
    """Σ w·z·zᴴ over the frames."""
    rows = np.empty((units.shape[2] ** 2, N_BINS), np.float32)
    total = np.zeros_like(rows)
    for t in range(len(units)):
        outer(units[t], rows)
        add_weighted(total, rows, weights[t])
    return total


def unpack(rows: Floats) -> NDArray[np.complex128]:
    """From (..., M², n_bins) to (..., n_bins, M, M)."""
    count = round(rows.shape[-2] ** 0.5)
    square = rows.swapaxes(-1, -2).reshape(*rows.shape[:-2], N_BINS, count, count).astype(np.float64)
    upper = np.triu(square, 1) + 1j * np.tril(square, -1).swapaxes(-1, -2)
    return upper + upper.conj().swapaxes(-1, -2) + square * np.eye(count)


def quadratic_form(matrices: NDArray[np.complex128]) -> Floats:
    """From A, (..., n_bins, M, M), to rows whose products with those of `outer` sum to zᴴ·A·z."""
    count = matrices.shape[-1]
    square = np.triu(matrices.real) + np.triu(matrices.real, 1) + 2 * np.triu(matrices.imag, 1).swapaxes(-1, -2)
    return np.ascontiguousarray(square.reshape(*square.shape[:-2], count**2).swapaxes(-1, -2), np.float32)
