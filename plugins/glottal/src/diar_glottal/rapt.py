"""pysptk's RAPT, made a function of its input alone. Nothing else in the plugin touches pysptk.

SPTK adds Gaussian noise of deviation 50 to the samples. It seeds that noise on each call, but draws it in pairs and
keeps the spare value in a static variable (`nrandom`). So after any input of odd length, from anyone in the process,
the noise is one sample late until the next such input.
"""

import threading
import warnings
from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from diarcore.audio.signal import RATE, Samples
from diarcore.errors import RecipeError

HOP = 160
COARSE_LAG = 8  # samples from one lag of RAPT's first search to the next
PEAK = 2.0**20  # far over the 16-bit scale that SPTK expects, so that its noise drowns nothing
PROBE = (400 * np.sin(2 * np.pi * 200 / RATE * np.arange(4001))).astype(np.float32)  # weak, and of odd length

_lock = threading.Lock()


@cache
def load() -> Callable[..., NDArray[np.float32]]:
    try:
        with warnings.catch_warnings(action="ignore"):  # pkg_resources announces its end
            import pysptk
    except (ImportError, ValueError) as error:  # the second, if it was compiled for another numpy
        raise RecipeError(
            f"pitch and glottal features need pysptk, which cannot be imported ({error}). "
            'Install it with `pip install pysptk "setuptools<81"`, which takes a C compiler'
        ) from error
    return pysptk.rapt


def rapt(samples: Samples, min_hz: float, max_hz: float, voice_bias: float) -> NDArray[np.float32]:
    """Hz for each `HOP` samples, or 0. Give it half a second or more: the last few frames are always 0."""
    scaled = (samples * (PEAK / max(np.abs(samples).max(), np.float64(1e-30)))).astype(np.float32)
    beyond_hz = RATE / (RATE / max_hz - COARSE_LAG)  # its first search skips one lag, and would halve 470 Hz of 500
    with _lock:
        _settle_noise()
        hz = load()(scaled, RATE, HOP, min=min_hz, max=beyond_hz, voice_bias=voice_bias)
    return np.where(hz <= max_hz, hz, np.float32(0))


def _settle_noise() -> None:
    """Each probe flips the noise's state, and reads a pitch that depends on it. Stop in the one that reads lower."""

    def probe() -> float:
        return float(load()(PROBE, RATE, HOP, min=60, max=500)[5:15].sum())

    if probe() > probe():
        probe()
