"""Sounds with a planted truth."""

from functools import partial
from pathlib import Path

import numpy as np
import pytest
from scipy import signal

import diarcore
from diarcore import Turn

RATE = 16000
SHARED = Path(__file__).parents[2] / "shared" / "data"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared/data is absent")

thesis = partial(diarcore.diarize, recipe="rt09_xcorrpairs")

VOICES = {"A": (110, (500, 1100, 2400)), "B": (210, (750, 1900, 3100)), "C": (155, (350, 2200, 2700))}


def noise(seconds, seed=0, level=0.1):
    return (level * np.random.default_rng(seed).standard_normal(round(seconds * RATE))).astype(np.float32)


def delayed(x, lag):
    """Later by any number of samples, exactly, and wrapped round."""
    return np.fft.irfft(np.fft.rfft(x) * np.exp(-2j * np.pi * np.fft.rfftfreq(len(x)) * lag), len(x)).astype(np.float32)


def babble(seconds, voice="A", seed=0):
    """Four syllables a second from a buzzing, breathy voice whose pitch glides."""
    rng, (pitch, formants) = np.random.default_rng(seed), VOICES[voice]
    times = np.arange(round(seconds * RATE)) / RATE

    def wander(low, high, per_second):
        knots = np.cumsum(rng.uniform(0.5, 1.5, int(2 * per_second * seconds) + 2)) / per_second
        return np.interp(times, knots, rng.uniform(low, high, len(knots)))

    cycles = np.cumsum(pitch * wander(0.9, 1.1, 5)) / RATE
    source = np.diff(np.floor(cycles), prepend=0) + 0.02 * rng.standard_normal(len(times))
    sound = sum(signal.lfilter(*signal.iirpeak(hz, 3, RATE), source) * wander(0.5, 1, 12) for hz in formants)
    return (0.1 * sound / sound.std() * wander(0.1, 1, 8)).astype(np.float32)


def conversation(order="ABABAB", turn_s=6.0, pause_s=1.5):
    spans = [(pause_s + n * (turn_s + pause_s), (n + 1) * (turn_s + pause_s)) for n in range(len(order))]
    return [Turn(start, end, speaker) for (start, end), speaker in zip(spans, order, strict=True)]


def meeting(turns, lags=None, voices=None, hiss=0.001, seed=0):
    """(n_channels, n_samples). `lags` gives each speaker's delay at each microphone, in samples."""
    lags = lags or dict.fromkeys(VOICES, (0,))
    seconds = max(turn.end_s for turn in turns) + 1.5
    mix = np.stack([noise(seconds, 1000 * seed + 100 + c, hiss) for c in range(len(lags[turns[0].speaker]))])
    for n, turn in enumerate(turns):
        dry = babble(turn.duration_s, (voices or {}).get(turn.speaker, turn.speaker), 1000 * seed + n)
        start = round(turn.start_s * RATE)
        for row, lag in zip(mix, lags[turn.speaker], strict=True):
            row[start : start + len(dry)] += delayed(dry, lag)
    return mix


def open_array(samples, settings=None, **options):
    return diarcore.open_run(np.asarray(samples), sample_rate=RATE, settings=settings or {}, **options)


def whole(signal):
    return signal.read(0, signal.n_samples)


def snr_db(found, truth):
    """With the best gain."""
    found = found * (truth @ truth) / (found @ truth)
    return 10 * np.log10((truth @ truth) / np.sum((found - truth) ** 2))
