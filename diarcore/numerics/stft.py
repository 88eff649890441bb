"""Short-time spectra, and the way back."""

from functools import cache

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from diarcore.numerics.jit import kernel

Floats = NDArray[np.float32]
Spectra = NDArray[np.complex64]


@cache
def hann(length: int) -> Floats:
    """Symmetric, and copies at half its length apart sum to 1. The array is shared: do not change it."""
    return (np.sin(np.pi * (np.arange(length) + 0.5) / length) ** 2).astype(np.float32)


def stft(samples: Floats, window: Floats, hop: int, n_fft: int, which: NDArray[np.intp] | None = None) -> Spectra:
    """(n_frames, n_fft / 2 + 1) of one channel. Frame i starts at sample i·hop. `which` picks some frames only."""
    if which is None:
        which = np.arange((len(samples) - len(window)) // hop + 1)
    return scipy.fft.rfft(_frames(samples, window, which * hop, n_fft))


def istft(spectra: Spectra, window: Floats, hop: int) -> Floats:
    """Overlap and add. This undoes `stft` wherever the products of the two windows sum to 1."""
    return _overlap_add(scipy.fft.irfft(spectra), window, hop)


def power(spectra: Spectra) -> Floats:
    return _power(spectra.view(np.float32))


@kernel
def _frames(samples: Floats, window: Floats, starts: NDArray[np.intp], n_fft: int) -> Floats:
    frames = np.empty((len(starts), n_fft), np.float32)
    for t, start in enumerate(starts):
        frame, piece = frames[t], samples[start : start + len(window)]
        for i in range(len(piece)):
            frame[i] = piece[i] * window[i]
        frame[len(piece) :] = 0
    return frames


@kernel
def _overlap_add(frames: Floats, window: Floats, hop: int) -> Floats:
    samples = np.zeros((len(frames) - 1) * hop + len(window), np.float32)
    for t in range(len(frames)):
        frame, piece = frames[t], samples[t * hop :]
        for i in range(len(window)):
            piece[i] += frame[i] * window[i]
    return samples


@kernel
def _power(parts: Floats) -> Floats:
    out = np.empty((len(parts), parts.shape[1] // 2), np.float32)
    flat, source = out.ravel(), parts.ravel()
    for i in range(len(flat)):
        flat[i] = source[2 * i] * source[2 * i] + source[2 * i + 1] * source[2 * i + 1]
    return out
