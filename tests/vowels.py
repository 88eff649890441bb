"""Vowels whose pitch, formants, noise and glottal pulse are known."""

import numpy as np
from scipy import signal

from synthetic import RATE, open_array

STREAMS = {"lf0": 1, "lif0": 1, "dlif0": 1, "lsf": 30, "lsfsource": 10, "hnr": 4, "harmonics": 9, "h1h2": 1, "naq": 1}
AH, EH = (730, 1090, 2440, 3400, 4500, 5500, 6500, 7400), (530, 1840, 2480, 3600, 4500, 5500, 6500, 7400)


def flow(hz, seconds=1.0, opening=0.4, closing=0.16):
    """Rosenberg's pulses, at a pitch or along a track of it. They are drawn finely, so that they do not alias."""
    track = np.broadcast_to(hz, round(seconds * RATE)).repeat(8)
    phase = np.cumsum(track) / (8 * RATE) % 1
    falling = np.cos(np.pi / 2 * ((phase - opening) / closing).clip(0, 1))
    return signal.resample_poly(np.where(phase < opening, np.sin(np.pi / 2 * phase / opening) ** 2, falling), 1, 8)


def vowel(pulses, formants=AH, breath=0.0):
    """`breath` is added to the flow's derivative, on a scale where that has a deviation of 1."""
    source = np.diff(pulses, prepend=0)
    sound = source / source.std() + breath
    for hz in formants:
        pole = np.exp((-np.pi * (60 + hz / 30) + 2j * np.pi * hz) / RATE)
        sound = signal.lfilter([1], np.poly([pole, pole.conjugate()]).real, sound)
    return (0.1 * sound / sound.std()).astype(np.float32)


def analysed(samples, settings=None, **options):
    features = {f"features.{name}.use": name for name in STREAMS}
    return open_array(samples, features | (settings or {}), recipe="coralrom_baseline", **options)


def usual(samples, name):
    """The median of each dimension, away from the ends."""
    return np.median(analysed(samples).feature(name).values[10:-10], axis=0)
