"""Mixtures of speech, music and noise, drawn at random, with the class of every step."""

from dataclasses import dataclass

import numpy as np
import scipy.fft
import soxr
from scipy import ndimage, signal
from simulated_rooms import RATE, draw_room, log_uniform

STEP = RATE // 10
AUDIBLE = signal.butter(2, 110, "high", fs=RATE, output="sos").astype(np.float32)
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


def unit(samples):
    return samples / (samples.std() + np.float32(1e-12))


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


def hesitation(rng, length):
    """A synthetic "uh" or "mm", which read speech lacks: unlike a note's, its pitch sinks and wanders."""
    wander = ndimage.gaussian_filter1d(rng.standard_normal(length // 160 + 2), 2) * rng.uniform(0.2, 0.6)
    semitones = np.interp(np.linspace(0, len(wander) - 1, length), np.arange(len(wander)), wander)
    hertz = log_uniform(rng, 80, 240) * 2 ** ((semitones - np.linspace(0, rng.uniform(0.3, 2.5), length)) / 12)
    harmonics = hertz.mean() * np.arange(1, 513)
    formants = sum(1 / (1 + ((harmonics - f) / 100) ** 2) for f in rng.uniform([250, 1000, 2200], [700, 1700, 2800]))
    wave = np.fft.irfft(np.r_[0, (0.05 + formants) * harmonics ** -rng.uniform(0.7, 2) * (harmonics < 4000) * 1e5])
    return unit(wave[(np.cumsum(hertz) * 1024 / RATE).astype(int) % 1024]).astype(np.float32)


def talk(rng, voices, length, share):
    """Turns, some of a word or two, some soft and some overlapped, at about unit power; and the steps they fill."""
    (track, even), hesitant = np.zeros((2, length), np.float32), rng.random() < 0.3
    crowded, spread_db, shortest_s = rng.choice([0, 0, 0, 0.1, 0.4]), rng.choice([2, 3, 7]), rng.choice([0.5, 3, 3])
    for start, stop in [*stretches(rng, length, share, shortest_s, 10), *stretches(rng, length, crowded, 0.4, 5)]:
        words = excerpt(rng, pick(rng, voices), stop - start, (0.75, 1.25))
        if hesitant and len(words) > RATE // 2:
            for at in rng.integers(len(words) - RATE // 4, size=rng.integers(1, 2 + len(words) // (3 * RATE))):
                held = hesitation(rng, min(int(RATE * rng.uniform(0.25, 0.9)), len(words) - at))
                words[at : at + len(held)] = 0
                add(words, at, held * gain(rng.uniform(-8, 2)), 600)
        add(even, start, words)
        track[start:stop] += words * gain(min(rng.normal(0, spread_db), 6))
    return track, ndimage.binary_closing(np.pad(levels_db(even) > -20, 9, "edge"), np.ones(9))[9:-9]


def melody(rng, length, beat):
    """A synthetic line at unit power: plucked or held notes, with a singer's vowels, slides and vibrato or without."""
    lengths = beat * rng.choice([1, 1, 2, 2, 3, 4], length // beat + 1)
    notes = rng.integers(33, 74) + rng.choice([0, 2, 4, 5, 7, 9, 12], len(lengths))
    sung, decay = rng.random() < 0.4, rng.choice([0, rng.uniform(1, 12)])
    rests = rng.choice([0, 0.15, 0.4])
    pitch, times_s = np.repeat(notes, lengths)[:length].astype(float), np.arange(length) / RATE
    if sung:
        pitch = ndimage.uniform_filter1d(pitch, int(RATE * rng.uniform(0.02, 0.12)))
        pitch += rng.uniform(0, 0.7) * np.sin(2 * np.pi * rng.uniform(4.5, 7) * times_s)
    phase = (np.cumsum(440 * 2 ** ((pitch - 69) / 12)) * 1024 / RATE).astype(int) % 1024
    track, start, roll_off = np.zeros(length, np.float32), 0, rng.uniform(0.5, 3)
    for note, count in zip(notes, lengths, strict=True):
        if start >= length:
            break
        hertz = 440 * 2 ** ((note - 69) / 12) * np.arange(1, 513)
        partials = np.arange(1, 513) ** -roll_off * (hertz < 6000)
        if sung:
            partials *= 0.2 + sum(3 / (1 + ((hertz - f) / 120) ** 2) for f in rng.uniform([300, 900], [800, 2400]))
        wave = np.fft.irfft(np.r_[0, partials])[phase[start : start + count]]
        add(track, start, (wave * np.exp(-decay * times_s[: len(wave)])).astype(np.float32), 800 if sung else 60)
        track[start : start + count] *= start == 0 or rng.random() >= rests
        start += count
    return unit(track)


def drums(rng, length, beat):
    """A synthetic bar, over and over, at unit power: bursts of noise, and tones that fall or ring."""
    track, slots = np.zeros(length + RATE, np.float32), rng.choice([4, 8, 16])
    times_s = np.arange(RATE // 2) / RATE
    for _ in range(rng.integers(2, 5)):
        if rng.random() < 0.5:
            hit = coloured(rng, rng.standard_normal(len(times_s), np.float32), 4, rng.uniform(-4, 3))
        else:
            sweep = 1 + rng.choice([0, rng.uniform(0, 2)]) * np.exp(-times_s * log_uniform(rng, 4, 50))
            phase = 2 * np.pi * np.cumsum(log_uniform(rng, 45, 600) * sweep) / RATE
            hit = np.sin(phase + rng.uniform(0, 2) * np.sin(phase))
        hit = hit * np.exp(-times_s * log_uniform(rng, 4, 50)) * gain(rng.uniform(-12, 0))
        held = int(RATE * rng.uniform(0.1, 0.8))
        hit[held:] *= np.exp(-80 * times_s[: max(len(hit) - held, 0)])
        bar = np.roll(np.r_[True, rng.random(slots - 1) < rng.uniform(0.1, 0.7)], rng.integers(slots))
        for slot, start in enumerate(range(0, length, beat)):
            if bar[slot % slots] != (rng.random() < 0.06):
                track[start : start + len(hit)] += hit * gain(rng.normal(0, 1.5))
    return unit(track[:length])


def tune(rng, pieces, length):
    """Part of a piece, transposed, and perhaps chopped up or joined by synthetic lines and drums; or those alone."""
    beat, speed = (
        int(RATE * rng.uniform(0.11, 0.4)),
        2 ** ((rng.integers(-8, 7) + (rng.random() < 0.15) * rng.random()) / 12),
    )
    part = excerpt(rng, pick(rng, pieces), length, (speed, speed))
    if rng.random() < 0.15:
        gate = np.repeat(np.where(rng.random(length // beat + 1) < 0.5, 1, gain(rng.uniform(-25, -8))), beat)
        part *= ndimage.uniform_filter1d(gate[:length], 400)
    if synthetic := rng.random() < 0.12:
        part = sum(melody(rng, length, beat) * gain(rng.uniform(-10, 0)) for _ in range(rng.integers(1, 4)))
    elif rng.random() < 0.2:
        part = part + melody(rng, length, beat) * gain(rng.uniform(-8, 6))
    if rng.random() < (0.6 if synthetic else 0.25):
        part = part + drums(rng, length, beat) * gain(rng.uniform(-5, 12))
    return part / (signal.sosfilt(AUDIBLE, part).std().astype(np.float32) + np.float32(1e-3))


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


def scene(rng, sources, seconds=20):
    """Samples, and the class of each step."""
    length, has_music, far = seconds * RATE, rng.random() < 0.6, rng.random() < 0.4
    speech, spoken = talk(rng, sources.voices, length, rng.choice([0.25, 0.5, 0.9] if has_music else [0.5, 0.9, 1]))
    music, events = np.zeros((2, length), np.float32)
    if has_music:
        for start, stop in stretches(rng, length, 0.8, 4, 25):
            part = tune(rng, sources.pieces, stop - start) * gain(rng.uniform(-27, -4))
            add(music, start, part, int(log_uniform(rng, 100, 8000)))
        if rng.random() < 0.6:  # it comes up when nobody speaks
            alone = ndimage.uniform_filter1d(1.0 - ndimage.maximum_filter1d(spoken, rng.choice([1, 5, 9])), 3)
            rise_db = min(rng.uniform(5, 25), 3 - np.percentile(levels_db(music, 5), 90))
            music *= np.repeat(10 ** (rise_db * alone / 20), STEP).astype(np.float32)
    for start, stop in stretches(rng, length, rng.choice([0, 0.1] if has_music else [0, 0.15, 0.6]), 1, 10):
        sound = excerpt(rng, pick(rng, sources.sounds), stop - start, (0.7, 1.3))
        add(events, start, sound * gain(rng.uniform(-18, 0)), 800)
    if not has_music and rng.random() < 0.25:  # breath on a microphone, and knocks on its stand
        for start, stop in stretches(rng, length, 0.25, 0.1, 1.2):
            puff = coloured(rng, rng.standard_normal(RATE * 2, np.float32), 3, rng.uniform(-14, -3))[: stop - start]
            add(events, start, puff * gain(rng.uniform(-15, 8)), 1200)
    floor_db = -rng.uniform(*((18, 55) if has_music else (5, 35) if far else (8, 55)))
    floor = steady_noise(rng, length) * gain(floor_db) * (has_music or rng.random() < 0.92)
    if far and rng.random() < 0.5:
        mix = echoing(rng, speech + events + music)
    else:
        mix = (echoing(rng, speech + events) if far else speech + events) + music

    music_db, noise_db = levels_db(music, 5), levels_db(events + floor, 5)
    speech_db = ndimage.maximum_filter1d(levels_db(speech, 5), 9)
    playing = (music_db > -30) & (music_db > noise_db + 3)
    classes = np.where(spoken, np.where(noise_db > speech_db - 22, SPEECH_WITH_NOISE, SPEECH), NOISE)
    classes[playing] = np.where(spoken, SPEECH_WITH_MUSIC, MUSIC)[playing]
    # What is too faint to be heard belongs to no class.
    classes[~playing & (music_db > -50) & (music_db > noise_db - 20)] = UNLABELLED
    classes[spoken & (speech_db < np.maximum(music_db + 2, noise_db - 3))] = UNLABELLED
    return recorded(rng, mix + floor), classes
