"""Meetings that the networks take for speech: the sample's three synthetic voices, replayed from planted places."""

from functools import cache

import numpy as np
import soundfile
import soxr

import diarcore
from diarcore.timeline import Spans, Turn
from synthetic import RATE, delayed, noise

SEATS = {"west": (0, 9, 21, 4), "east": (20, 11, 0, 15), "north": (7, 0, 8, 25)}  # delays in samples
SEATING = {"A": "west", "B": "east", "C": "north"}
SAMPLE_TURNS = diarcore.read_rttm(diarcore.SAMPLE.with_suffix(".rttm"))["meeting"].turns


@cache
def voice(speaker):
    samples, rate = soundfile.read(diarcore.SAMPLE / "mic1.ogg", dtype="float32")
    samples = soxr.resample(samples, rate, RATE)
    own, others = (Spans.of(turn for turn in SAMPLE_TURNS if (turn.speaker == speaker) == mine) for mine in (1, 0))
    said = np.concatenate([samples[int(start * RATE) : int(end * RATE)] for start, end in own - others])
    return 0.05 * said / said.std()


def in_turn(order, turn_s=5.0, pause_s=0.8):
    return [Turn(1 + n * (turn_s + pause_s), 1 + n * (turn_s + pause_s) + turn_s, who) for n, who in enumerate(order)]


def spoken(turns, lags=lambda turn: SEATS[SEATING[turn.speaker]], hiss=0.001):
    """(n_channels, n_samples). `lags` gives a turn's delay at each microphone; None if it is not heard there."""
    seconds, used = max(turn.end_s for turn in turns) + 1, dict.fromkeys("ABC", 0)
    mix = np.stack([noise(seconds, channel, hiss) for channel in range(len(lags(turns[0])))])
    for turn in turns:
        start, length = round(turn.start_s * RATE), round(turn.duration_s * RATE)
        dry = voice(turn.speaker).take(used[turn.speaker] + np.arange(length), mode="wrap")
        used[turn.speaker] += length
        for row, lag in zip(mix, lags(turn), strict=True):
            if lag is not None:
                row[start : start + length] += delayed(dry, lag)
    return mix
