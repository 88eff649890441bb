"""Meetings drawn at random, for fitting the activity network: made-up turn-taking, read speech, simulated rooms."""

from functools import cache

import numpy as np
import soundfile
from scipy import ndimage, signal
from simulated_rooms import LAYOUTS, RATE, draw_room, log_uniform

from diarcore import Turn
from diarcore.timeline import Spans, stretches


@cache
def read(path):
    return soundfile.read(path, dtype="float32")[0]


def draw_turns(rng, n_people, seconds):
    """Someone holds the floor in phrases; others put in a word, or take over, sometimes too early."""
    keenness, lively, pause_s = (
        rng.dirichlet(np.full(n_people, 2.0)) + 0.02,
        rng.uniform(0.1, 1.15),
        rng.uniform(0.5, 1.4),
    )
    said, clock, holder = [[] for _ in range(n_people)], rng.uniform(0, 3), 0
    while clock < seconds:
        length = min(rng.lognormal(0.9, 0.95), 25) + 0.2
        said[holder].append((clock, clock + length))
        others = keenness * (np.arange(n_people) != holder) + 1e-9
        for _ in range(rng.poisson(lively * (0.4 + 0.2 * length))):
            start = clock + rng.uniform(0.3, length + 0.7)
            said[rng.choice(n_people, p=others / others.sum())].append((start, start + 0.12 + rng.lognormal(-0.6, 1.0)))
        clock += length
        if rng.random() < 0.3 + 0.4 * lively:
            holder = rng.choice(n_people, p=others / others.sum())
            clock += -min(rng.exponential(0.8), length) if rng.random() < 0.5 * lively else rng.exponential(pause_s)
        else:
            clock += 0.1 + rng.lognormal(np.log(0.7 * pause_s), 0.7)
        clock += rng.uniform(2, 10) * (rng.random() < 0.02)
    whole = Spans([(0, seconds)])
    return sorted(
        Turn(*span, str(n)) for n, own in enumerate(said) for span in Spans(own) & whole if span[1] - span[0] > 0.1
    )


class Talker:
    """One reader's speech at a drawn speed, with its long pauses cut short."""

    def __init__(self, rng, path):
        speech = signal.resample_poly(read(path), int(rng.integers(18, 23)), 20)
        frames = speech[: len(speech) // 160 * 160].reshape(-1, 160)
        loud = ndimage.uniform_filter1d(frames.std(axis=1), 3) > 0.13 * speech.std()
        keep, longest = np.ones(len(loud), bool), int(rng.uniform(10, 40))
        for start, stop in stretches(loud):
            if not loud[start] and stop - start > longest:
                keep[start + longest // 2 : stop - longest // 2] = False
        self.rng, self.onsets = rng, 160 * np.flatnonzero(np.diff(loud[keep].astype(int), prepend=0) > 0)
        self.speech = frames[keep].ravel() / speech.std() * np.float32(10 ** (rng.normal(0, 3.5) / 20))

    def say(self, n_samples):
        said = self.speech.take(self.rng.choice(self.onsets) + np.arange(n_samples), mode="wrap")
        ramps = np.interp(
            np.arange(n_samples), [0, 120, n_samples - self.rng.uniform(150, 1200), n_samples], [0, 1, 1, 0]
        )
        gain_db = self.rng.normal(0, 2.5) - self.rng.uniform(0, 6) * (n_samples < RATE)
        return said * (ramps * 10 ** (gain_db / 20)).astype(np.float32)


def draw_meeting(seed, data):
    """(n_microphones, n_samples), and who speaks when."""
    rng = np.random.default_rng([seed, 20270104])
    layout = rng.choice(list(LAYOUTS), p=np.array(list(LAYOUTS.values())) / sum(LAYOUTS.values()))
    n_people = int(rng.choice([2, 3, 3, 4, 4, 4, 5, 6, 7] + [1] * (layout not in ("call", "one each"))))
    seconds, room = round(log_uniform(rng, 50, 300)), draw_room(rng, layout, n_people)
    turns = draw_turns(rng, n_people, seconds)
    talkers = [Talker(rng, path) for path in rng.choice(sorted((data / "crowd").iterdir()), n_people, replace=False)]
    mix = np.zeros((len(room.microphones), seconds * RATE), np.float32)
    tails = [[room.tail() for _ in range(3)] for _ in room.seats]
    sway_m, dwell_s = log_uniform(rng, 0.005, 0.14) * (0.3 if layout == "one each" else 1), log_uniform(rng, 1, 12)

    def play(sound, start, seat, track=None):
        """In pieces that fade into each other, between which the head moves."""
        towards = np.arctan2(*(room.size / 2 - room.seats[seat])[1::-1])
        at = 0
        while at < len(sound):
            hold = int(RATE * (0.4 + rng.exponential(dwell_s)))
            piece = sound[at : at + hold + 4000]
            piece = piece * np.interp(np.arange(len(piece)), [0, 4000, hold, hold + 4000], [at == 0, 1, 1, 0]).astype(
                np.float32
            )
            mouth = (room.seats[seat] + rng.normal(0, sway_m, 3) * [1, 1, 0.4]).clip(0.1, room.size - 0.1)
            response = room.response(mouth, towards + rng.normal(0, 6 * sway_m), tails[seat][rng.integers(3)])
            rows = slice(None) if track is None else slice(track, track + 1)
            wet = signal.oaconvolve(piece[None], response[rows], axes=1)[:, : max(mix.shape[1] - start - at, 0)]
            mix[rows, start + at : start + at + wet.shape[1]] += wet
            at += hold

    seating, restless = list(range(n_people + 2)), layout not in ("call", "one each") and rng.random() < 0.3
    for turn in turns:
        if restless and rng.random() < 3 / len(turns):
            a, b = rng.integers(n_people), rng.integers(n_people + 2)
            seating[a], seating[b] = seating[b], seating[a]
        who = int(turn.speaker)
        sound = talkers[who].say(round(turn.duration_s * RATE))
        play(sound, round(turn.start_s * RATE), seating[who], who if layout == "call" else None)
    level = np.float32(np.sqrt(np.median(mix.var(axis=1))))
    for _ in range(rng.poisson(seconds / rng.uniform(15, 90))):
        sound = read(rng.choice(sorted((data / "sounds").iterdir())))[: int(RATE * rng.uniform(0.3, 4))]
        sound = sound * signal.windows.tukey(len(sound), 0.1).astype(np.float32) / max(sound.std(), 0.01)
        track = rng.integers(n_people) if layout == "call" else None
        play(sound * log_uniform(rng, 0.05, 0.7), rng.integers(mix.shape[1]), rng.integers(n_people + 2), track)
    if layout != "call" and rng.random() < 0.12:
        music = read(rng.choice(sorted((data / "music").iterdir())))[10 * RATE :][: int(RATE * rng.uniform(10, 40))]
        play(music / music.std() * log_uniform(rng, 0.1, 0.7), rng.integers(mix.shape[1]), n_people + 1)
    if layout != "call" or rng.random() < 0.5:
        mix += (
            draw_noise(rng, room, mix.shape[1], layout == "call")
            * level
            * np.float32(10 ** (-rng.triangular(5, 10, 36) / 20))
        )
    for channel in mix:
        tilt = rng.uniform(-0.3, 0.3) * (layout in ("scattered", "call"))
        channel[1:] += tilt * channel[:-1]
        channel *= 10 ** (rng.normal(0, 2) / 20)
    if layout == "scattered" and rng.random() < 0.35:  # recorders that start late and stop early
        for channel in mix[1:]:
            channel[: int(rng.uniform(0, 0.1) * len(channel))] = channel[int(rng.uniform(0.92, 1) * len(channel)) :] = 0
    return mix * np.float32(0.8 / np.abs(mix).max()), turns


def draw_noise(rng, room, n_samples, apart):
    """From all around, from one spot, and from each microphone itself; at about unit power."""
    n_microphones, loop = len(room.microphones), 20 * RATE

    def coloured(noise):
        noise = signal.lfilter([1], [1, -rng.uniform(0.7, 0.99)], noise)
        return noise / noise.std()

    own = rng.standard_normal((n_microphones, loop))
    spot = room.response(rng.uniform(0.1, 0.9, 3) * room.size, 0, room.tail())
    noise = coloured(own if apart else room.diffuse(loop)) + log_uniform(rng, 0.01, 0.3) * own
    if not apart:
        noise += rng.uniform(0, 1.2) * coloured(
            signal.oaconvolve(rng.standard_normal((1, loop)), spot, axes=1)[:, :loop]
        )
    swell = 10 ** (
        np.interp(np.arange(n_samples), np.linspace(0, n_samples, 12), rng.normal(0, rng.uniform(0, 2), 12)) / 20
    )
    return (noise / noise.std()).astype(np.float32).take(np.arange(n_samples), axis=1, mode="wrap") * swell.astype(
        np.float32
    )
