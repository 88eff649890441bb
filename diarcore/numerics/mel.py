"""The mel scale's filterbank."""

import numpy as np
from numpy.typing import NDArray

from diarcore.audio.signal import RATE


def mel_bank(bands: int, n_fft: int, low_hz: float, high_hz: float) -> NDArray[np.float32]:
    """(n_bins, bands) triangles, evenly spaced in log(1 + f/700)."""
    edges = np.linspace(np.log1p(low_hz / 700), np.log1p(high_hz / 700), bands + 2)
    bins = np.log1p(np.fft.rfftfreq(n_fft, 1 / RATE) / 700)
    return (1 - np.abs(bins[:, None] - edges[1:-1]) / (edges[1] - edges[0])).clip(0).astype(np.float32)
