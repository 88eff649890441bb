"""Mixtures of speech, music and noise, drawn at random, with the class of every step."""

from dataclasses import dataclass

import numpy as np
import scipy.fft
import soxr
from scipy import ndimage, signal
from simulated_rooms import RATE, draw_room, log_uniform

STEP = RATE // 10
SPEECH, SPEECH_WITH_NOISE, SPEECH_WITH_MUSIC, MUSIC, NOISE, UNLABELLED = 0, 1, 2, 3, 4, -1


@dataclass
class Sources:
    """Lists of samples."""

    voices: list
    pieces: list
    sounds: list


def gain(db):
    return np.float32(10 ** (db / 20))


def excerpt(rng, samples, length, speeds=(1, 1)):
    """At unit power, played at a speed in that range."""
    speed = log_uniform(rng, *speeds)
    needed = int(length * speed) + 32
    start = rng.integers(max(len(samples) - needed, 0) or len(samples))
    part = np.tile(samples, 1 + (start + needed) // len(samples))[start : start + needed]
    part = soxr.resample(part, speed, 1, "LQ")[:length] if speed != 1 else part[:length]
    return part / (part.std() + np.float32(1e-4))


def pick(rng, items):
    return items[rng.integers(len(items))]


def add(track, start, samples, ramp=160):
    ramp = min(ramp, len(samples) // 2)
    edge = np.linspace(0, 1, ramp, dtype=np.float32)
    samples[:ramp] *= edge
    samples[len(samples) - ramp :] *= edge[::-1]
    track[start : start + len(samples)] += samples


def coloured(rng, samples, depth_db, slope_db=0.0):
    """Through a smooth random filter, with that slope an octave."""
    octaves = np.log2(np.fft.rfftfreq(len(samples), 1 / RATE).clip(40) / 1000).astype(np.float32)
    knots = np.linspace(-4.7, 3, 9)
    gains = np.interp(octaves, knots, 10 ** ((rng.normal(0, depth_db, 9) + slope_db * knots) / 20))
    out = scipy.fft.irfft(scipy.fft.rfft(samples) * gains.astype(np.float32), len(samples))
    return out * (samples.std() / (out.std() + np.float32(1e-12)))


def steady_noise(rng, length):
    """At unit power: a room's rumble or hiss, which may hold hum or a fan's whine."""
    noise = coloured(rng, rng.standard_normal(length, np.float32), 3, rng.uniform(-7, 0.5))
    if rng.random() < 0.35:
        mains = rng.choice([50, 60]) * rng.integers(1, 20, 8)
        for hertz in mains if rng.random() < 0.5 else rng.uniform(80, 3500, rng.integers(1, 5)):
            period = np.sin(2 * np.pi * round(hertz) / RATE * np.arange(RATE, dtype=np.float32))
            noise += gain(rng.uniform(-25, 0)) * np.resize(period, length)
    return noise / noise.std()


def stretches(rng, length, share, shortest_s, longest_s):
    """(start, stop) of stretches that cover about that share of the time."""
    start = 0
    while start < length - RATE // 2:
        stop = min(start + int(RATE * log_uniform(rng, shortest_s, longest_s)), length)
        if rng.random() < share:
            yield start, stop
        start = stop


def talk(rng, voices, length, share):
    """Turns, some of a word or two and some overlapped, at about unit power."""
    track, crowded = np.zeros(length, np.float32), rng.choice([0, 0, 0.15, 0.4])
    voices = [pick(rng, voices) for _ in range(4)]
    turns = [*stretches(rng, length, share, rng.choice([0.5, 3]), 10), *stretches(rng, length, crowded, 0.4, 5)]
    for start, stop in turns:
        add(track, start, excerpt(rng, pick(rng, voices), stop - start, (0.75, 1.25)) * gain(rng.normal(0, 3)))
    return track


def levels_db(track, span=1):
    powers = (track.reshape(-1, STEP) ** 2).mean(axis=1, dtype=float)
    return 10 * np.log10(ndimage.uniform_filter1d(powers, span).clip(1e-12))


def echoing(rng, track):
    room = draw_room(rng, "scattered", 2)
    response = room.response(room.seats[0], rng.uniform(0, 2 * np.pi), room.tail())[0].astype(np.float32)
    response = response[max(np.abs(response[:1024]).argmax() - 16, 0) :]
    wet = signal.oaconvolve(track, response)[: len(track)]
    return wet * (track.std() / (wet.std() + np.float32(1e-12)))


def recorded(rng, mix):
    """As some microphone, compressor and line leave it."""
    mix = coloured(rng, mix, rng.uniform(0, 4), rng.normal(0, 1))
    if rng.random() < 0.2:
        powers = ndimage.uniform_filter1d(mix**2, int(RATE * log_uniform(rng, 0.05, 1))).clip(0)
        mix *= (powers + np.float32(0.02) * mix.var() + np.float32(1e-12)) ** np.float32(-rng.uniform(0.1, 0.35))
    if rng.random() < 0.1:
        mix = mix.clip(-(limit := mix.std() * np.float32(rng.uniform(1.5, 4))), limit)
    if rng.random() < 0.15:
        mix = signal.sosfilt(signal.butter(4, [300, 3400], "band", fs=RATE, output="sos"), mix)
    return mix.astype(np.float32)


def scene(rng, sources, seconds=40):
    """Samples, and the class of each step."""
    length = seconds * RATE
    speech = talk(rng, sources.voices, length, rng.choice([0.35, 0.6, 0.9]))
    heard = levels_db(speech) > -22
    spoken = ndimage.binary_closing(np.pad(heard, 7, "edge"), np.ones(7))[7:-7]
    music, events = np.zeros((2, length), np.float32)
    has_music, far = rng.random() < 0.6, rng.random() < 0.4
    if has_music:
        for start, stop in stretches(rng, length, 0.8, 4, 25):
            part = excerpt(rng, pick(rng, sources.pieces), stop - start, (1, 1) if rng.random() < 0.6 else (0.75, 1.4))
            add(music, start, part * gain(rng.uniform(-27, -4)), int(log_uniform(rng, 100, 8000)))
        if rng.random() < 0.6:  # it comes up when nobody speaks
            alone = ndimage.uniform_filter1d(1.0 - ndimage.maximum_filter1d(spoken, 5), 3)
            music *= np.repeat(10 ** (rng.uniform(5, 20) * alone / 20), STEP).astype(np.float32)
    for start, stop in stretches(rng, length, rng.choice([0, 0.05] if has_music else [0, 0.2, 0.6]), 1, 10):
        add(
            events,
            start,
            excerpt(rng, pick(rng, sources.sounds), stop - start, (0.7, 1.3)) * gain(rng.uniform(-18, 0)),
            800,
        )
    floor_db = -rng.uniform(*((15, 55) if has_music else (3, 30) if far else (8, 55)))
    floor = steady_noise(rng, length) * gain(floor_db) * (has_music or rng.random() < 0.92)
    if far and rng.random() < 0.6:
        mix = echoing(rng, speech + events + music)
    else:
        mix = (echoing(rng, speech + events) if far else speech + events) + music

    music_db, noise_db = levels_db(music, 5), levels_db(events + floor, 5)
    playing = (music_db > -32) & (music_db > noise_db)
    classes = np.where(spoken, np.where(noise_db > -20, SPEECH_WITH_NOISE, SPEECH), NOISE)
    classes[playing] = np.where(spoken, SPEECH_WITH_MUSIC, MUSIC)[playing]
    classes[~playing & (music_db > -50) & (music_db > noise_db - 20)] = UNLABELLED  # too faint to say
    return recorded(rng, mix + floor), classes
