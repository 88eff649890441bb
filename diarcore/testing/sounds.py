"""Sounds with a planted truth, at 16 kHz. The voices buzz: they have a pitch and a timbre, and say no words."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.signal import iirpeak, lfilter

from diarcore.audio.signal import RATE, Samples, Signal, to_samples
from diarcore.timeline import Turn

VOICES = {"A": (110, (500, 1100, 2400)), "B": (210, (750, 1900, 3100)), "C": (155, (350, 2200, 2700))}  # in Hz
SEATS = {"A": (0, 8, 20, 13), "B": (16, 4, 0, 27), "C": (9, 22, 11, 0)}  # delays at four microphones, in samples


def noise(seconds: float, seed: int = 0, level: float = 0.1) -> Samples:
    """White, with a standard deviation of `level`."""
    return (level * np.random.default_rng(seed).standard_normal(to_samples(seconds))).astype(np.float32)


def delayed(x: Samples, lag: float) -> Samples:
    """Later by any number of samples, exactly, and wrapped round."""
    return np.fft.irfft(np.fft.rfft(x) * np.exp(-2j * np.pi * np.fft.rfftfreq(len(x)) * lag), len(x)).astype(np.float32)


def babble(seconds: float, voice: str = "A", seed: int = 0) -> Samples:
    """Four syllables a second from a buzzing, breathy voice whose pitch glides."""
    rng, (pitch, formants) = np.random.default_rng(seed), VOICES[voice]
    times = np.arange(to_samples(seconds)) / RATE

    def wander(low: float, high: float, per_second: int) -> NDArray[np.float64]:
        knots = np.cumsum(rng.uniform(0.5, 1.5, int(2 * per_second * seconds) + 2)) / per_second
        return np.interp(times, knots, rng.uniform(low, high, len(knots)))

    cycles = np.cumsum(pitch * wander(0.9, 1.1, 5)) / RATE
    source = np.diff(np.floor(cycles), prepend=0) + 0.02 * rng.standard_normal(len(times))
    sound = sum(lfilter(*iirpeak(hz, 3, RATE), source) * wander(0.5, 1, 12) for hz in formants)
    return (0.1 * sound / np.std(sound) * wander(0.1, 1, 8)).astype(np.float32)


def conversation(order: Sequence[str] = "ABABAB", turn_s: float = 6.0, pause_s: float = 1.5) -> list[Turn]:
    """A turn for each speaker in `order`, with a pause before each."""
    spans = [(pause_s + n * (turn_s + pause_s), (n + 1) * (turn_s + pause_s)) for n in range(len(order))]
    return [Turn(start, end, speaker) for (start, end), speaker in zip(spans, order, strict=True)]


def meeting(
    turns: Sequence[Turn],
    lags: Mapping[str, Sequence[float]] | None = None,
    voices: Mapping[str, str] | None = None,
    hiss: float = 0.001,
    seed: int = 0,
) -> Samples:
    """(n_channels, n_samples), ending 1.5 s after the last turn.

    `lags` gives each speaker's delay at each microphone, in samples, as `SEATS` does; without it there is one
    microphone. `voices` says which of `VOICES` a speaker has, if not the one of the same name.
    """
    lags = lags or dict.fromkeys((turn.speaker for turn in turns), (0,))
    seconds = max(turn.end_s for turn in turns) + 1.5
    mix = np.stack([noise(seconds, 1000 * seed + 100 + c, hiss) for c in range(len(lags[turns[0].speaker]))])
    for n, turn in enumerate(turns):
        dry = babble(turn.duration_s, (voices or {}).get(turn.speaker, turn.speaker), 1000 * seed + n)
        start = to_samples(turn.start_s)
        for row, lag in zip(mix, lags[turn.speaker], strict=True):
            row[start : start + len(dry)] += delayed(dry, lag)
    return mix


def whole(signal: Signal) -> Samples:
    """(n_channels, n_samples). Only for tests: a long meeting does not fit in memory."""
    return signal.read(0, signal.n_samples)
