"""Kaldi's log mel filterbank, which voice models of the WeSpeaker and 3D-Speaker kind are trained on."""

from functools import cache

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from diarcore.audio.signal import RATE, Samples
from diarcore.numerics.mel import mel_bank
from diarcore.numerics.stft import power

BANDS, LENGTH, HOP, N_FFT = 80, 400, 160, 512


def fbank(samples: Samples) -> NDArray[np.float32]:
    """(n_frames, 80) from at least 400 samples, every 10 ms, without dither."""
    window, bank = _tables()
    frames = sliding_window_view(samples, LENGTH)[::HOP]
    frames = frames - frames.mean(axis=1, keepdims=True)
    frames[:, 1:] -= 0.97 * frames[:, :-1]  # the window's first value is 0
    energies = power(scipy.fft.rfft(frames * window, N_FFT)) @ bank
    return np.log(energies.clip(np.finfo(np.float32).eps))


def log_bands(samples: Samples) -> NDArray[np.float32]:
    """`fbank` of any number of samples, repeated to half a second, at a level that puts its floor out of reach."""
    samples = np.resize(samples, max(len(samples), RATE // 2))
    return fbank(samples * np.float32(3000 / max(samples.std(), 1e-9)))


@cache
def _tables() -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    return (np.hanning(LENGTH) ** 0.85).astype(np.float32), mel_bank(BANDS, N_FFT, 20, RATE / 2)
