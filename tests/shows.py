"""Short broadcasts with planted music and noise."""

from functools import cache

import numpy as np
import soundfile

from diarcore.timeline import Spans
from synthetic import RATE, SHARED, noise


def tune(seconds, seed=0):
    """Plucked chords, three a second, at unit power."""
    rng, times_s = np.random.default_rng(seed), np.arange(RATE // 3) / RATE

    def chord():
        hertz = 220 * 2 ** ((rng.choice([0, 2, 4, 5, 7, 9]) + np.array([0, 4, 7])) / 12)
        partials = (np.sin(2 * np.pi * n * f * times_s) / n for f in hertz for n in range(1, 6))
        return sum(partials) * np.exp(-3 * times_s) * np.minimum(1, 200 * times_s)

    samples = np.concatenate([chord() for _ in range(3 * seconds + 1)])[: seconds * RATE]
    return (samples / samples.std()).astype(np.float32)


@cache
def shared(name, seconds):
    """At unit power, from 20 s in."""
    samples = soundfile.read(SHARED / name, dtype="float32", frames=(20 + seconds) * RATE)[0][20 * RATE :]
    return samples / samples.std()


def show(voice, music, bed_db=-14):
    """10 s each of speech, music, speech over the music, speech, and a hiss; from 30 s of voice and 20 s of music."""
    voice, (tens, mix) = voice / voice.std(), (10 * RATE, noise(50, 1, 0.003))
    mix[:tens] += voice[:tens]
    mix[tens : 2 * tens] += music[:tens]
    mix[2 * tens : 3 * tens] += 10 ** (bed_db / 20) * music[tens:]
    mix[2 * tens : 4 * tens] += voice[tens:]
    mix[4 * tens :] += noise(10, 2, 0.7)
    return (0.03 * mix).astype(np.float32)


def share(regions, label, start_s, end_s):
    """Of that time, how much has the label."""
    found = Spans.of(region for region in regions if region.label == label)
    return (found & Spans([(start_s, end_s)])).duration_s / (end_s - start_s)
