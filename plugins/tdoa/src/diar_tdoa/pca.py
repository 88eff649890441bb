"""Principal component analysis of a few dozen columns."""

import numpy as np

from diarcore.audio.signal import blocks

from .peaks import Floats

BLOCK = 4096  # rows in double precision at a time
LEAST_VARIANCE = 1e-10  # as a share of the first component's: under this, a component is rounding error


def principal_components(values: Floats, count: int) -> Floats:
    """(n_rows, at most `count`): the centred rows along the axes of most variance, widest first.

    Axes along which nothing varies are left out, but one always stays. An axis's largest coefficient is positive.
    """
    mean = values.mean(axis=0, dtype=np.float64)
    pieces = [values[rows.start : rows.stop] for rows in blocks(len(values), BLOCK)]
    variances, axes = np.linalg.eigh(sum((centred := piece - mean).T @ centred for piece in pieces))
    axes = axes[:, ::-1][:, : np.clip(np.count_nonzero(variances > LEAST_VARIANCE * variances[-1]), 1, count)]
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
    return np.concatenate([((piece - mean) @ axes).astype(np.float32) for piece in pieces])
