"""How periodic the sound is: what tells a voice from breathing, rustling and knocks."""

import numpy as np
from numpy.typing import NDArray

from diarcore.audio.signal import RATE, blocks
from diarcore.components import FeatureExtractor
from diarcore.numerics.stft import hann, stft
from diarcore.run import Run
from diarcore.timeline import Frames

HOP, LENGTH, N_FFT = 320, 800, 1024
BAND_HZ = 90, 1200
PITCHES_HZ = np.geomspace(65, 450, 160)
ENVELOPE_HZ = 400


class Voicing(FeatureExtractor):
    """How well the low spectrum's fine structure fits a comb of harmonics over 60 ms: near 0 for noise, at most 1."""

    name = "voicing"

    def __call__(self, run: Run) -> Frames:
        signal, window = run.enhanced, hann(LENGTH)
        hz = np.fft.rfftfreq(N_FFT, 1 / RATE)
        band = slice(*np.searchsorted(hz, BAND_HZ))
        envelope = (1 - np.abs(hz[band, None] - hz[band]) / ENVELOPE_HZ).clip(0).astype(np.float32)
        envelope /= envelope.sum(axis=0)
        combs = np.cos(2 * np.pi * hz[band, None] / PITCHES_HZ).astype(np.float32)
        combs -= combs.mean(axis=0)
        combs /= np.linalg.norm(combs, axis=0)

        def measure(frames: range) -> NDArray[np.float32]:
            samples = signal.read_frames(range(frames.start - 1, frames.stop + 1), HOP, LENGTH)[0]
            magnitudes = np.sqrt(np.abs(stft(samples, window, HOP, N_FFT)[:, band])) + 1e-15
            ripple = magnitudes / (magnitudes @ envelope) - 1
            fit = ripple @ combs / (np.linalg.norm(ripple, axis=1, keepdims=True) + 1e-3)
            return (fit[:-2] + fit[1:-1] + fit[2:]).max(axis=1, keepdims=True) / 3

        values = np.concatenate(list(run.map(measure, blocks(signal.n_frames(HOP), 500))))
        return Frames(values, HOP / RATE, HOP / RATE / 2)
