"""A glance at the microphones, for the page: whom to listen to, and a few delays. No turn depends on it."""

from itertools import pairwise
from typing import Any

import numpy as np
import scipy.fft
from numpy.typing import NDArray
from pydantic import Field

from diarcore.audio.signal import RATE, Samples, blocks
from diarcore.components import FeatureExtractor
from diarcore.numerics.stft import hann
from diarcore.run import Run
from diarcore.timeline import Frames

from .directions import Floats
from .mix import cover

LENGTH = 4096
REACH = 480  # samples of delay to either side: 10 m
BAND = slice(32, 1536)  # 125 Hz to 6 kHz
LEAST_PEAK = 0.12  # unrelated sounds stay under this
LEAST_SHARE = 0.1  # of the moments; a pair with fewer peaks shares no sound


class Sketch(FeatureExtractor):
    """For the page: the channels that hear everyone, and the delays of a few pairs at some loud moments."""

    name = "sketch"
    gives = dict
    min_channels = 2

    pairs: int = Field(3, ge=1, le=15)
    """How many pairs are measured."""
    every_s: float = Field(1.0, ge=0.1, le=600)
    """The time between moments. Past three minutes it grows with the square root of the recording's length."""

    def needs(self) -> tuple[str, ...]:
        return ("levels",)

    def __call__(self, run: Run) -> dict[str, Any]:
        levels: Frames = run.feature("levels")
        count = run.filtered.n_channels
        channels = np.unique(np.arange(self.pairs + 1) * count // (self.pairs + 1)).tolist()
        signal = run.filtered.select(channels)
        times_s = _onsets(levels, self.every_s * max(signal.duration_s / 180, 1) ** 0.5)
        starts = (np.rint(times_s * RATE).astype(int) - LENGTH // 2).tolist()
        measured = [
            _delays(np.stack([signal.read(starts[n], starts[n] + LENGTH) for n in batch]))
            for batch in blocks(len(starts), 32)
        ]
        delays_s = np.concatenate(measured)
        delays_s[:, np.isfinite(delays_s).mean(axis=0) < LEAST_SHARE] = np.nan
        pairs = list(pairwise(channels))
        return {"listen_to": cover(levels.values), "pairs": pairs, "times_s": times_s, "delays_s": delays_s}


def _onsets(levels: Frames, every_s: float) -> NDArray[np.float64]:
    """In each stretch, when the sound is loud and rising: the direct sound then leads its echoes."""
    loudest = levels.values.max(axis=1)
    merit = loudest + 0.5 * np.diff(loudest, prepend=loudest[0]).clip(-12, 12)
    step = max(round(every_s / levels.hop_s), 1)
    rows = np.pad(merit, (0, -len(merit) % step), constant_values=-np.inf).reshape(-1, step)
    return levels.centres_s[step * np.arange(len(rows)) + rows.argmax(axis=1)]


def _delays(pieces: Samples) -> Floats:
    """From (n, n_channels, LENGTH) to each channel's GCC-PHAT delay after the one before; NaN without a clear peak."""
    spectra = scipy.fft.rfft(pieces * hann(LENGTH))[..., BAND]
    spectra *= 1 / (np.abs(spectra) + np.float32(1e-12))
    cross = np.zeros((len(pieces), pieces.shape[1] - 1, LENGTH // 2 + 1), np.complex64)
    cross[..., BAND] = spectra[:, 1:] * spectra[:, :-1].conj()
    whole = scipy.fft.irfft(cross)
    near = np.concatenate([whole[..., -REACH:], whole[..., : REACH + 1]], axis=2) * (LENGTH / 2 / spectra.shape[2])
    best = 1 + near[..., 1:-1].argmax(axis=2)
    before, top, after = np.moveaxis(np.take_along_axis(near, best[..., None] + [-1, 0, 1], axis=2), 2, 0)
    shift = (0.5 * (after - before) / np.maximum(2 * top - before - after, 1e-9)).clip(-1, 1)
    return np.where(top > LEAST_PEAK, (best - REACH + shift) / RATE, np.nan).astype(np.float32)
