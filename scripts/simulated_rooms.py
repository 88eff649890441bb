"""Rooms and microphone layouts of many kinds, drawn at random, for fitting the activity network."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import scipy.fft
from scipy import signal

RATE, SOUND_SPEED = 16000, 343.0
EARLY_S = 0.05  # mirror images until then, and a diffuse tail after
LAYOUTS = {"circle": 5, "line": 3, "scattered": 6, "two arrays": 2, "one each": 3, "call": 1}


def log_uniform(rng, low, high):
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


@dataclass
class Room:
    rng: np.random.Generator
    size: np.ndarray
    rt60_s: float
    microphones: np.ndarray  # (n_microphones, 3)
    seats: np.ndarray  # (n_seats, 3); the last two are free

    def __post_init__(self):
        x, y, z = self.size
        self.absorption = min(0.161 * x * y * z / (2 * (x * y + x * z + y * z) * self.rt60_s), 0.9)
        self.mirrors = np.array(list(product(range(-4, 5), range(-4, 5), range(-5, 6))))
        self.directivity = self.rng.uniform(0, 0.45)
        gaps = np.linalg.norm(self.microphones[:, None] - self.microphones, axis=-1)
        coherence = np.sinc(2 * np.fft.rfftfreq(256, 1 / RATE)[:, None, None] * gaps / SOUND_SPEED)
        values, vectors = np.linalg.eigh(coherence)
        self.mixing = ((vectors * np.sqrt(values.clip(0))[:, None]) @ vectors.swapaxes(1, 2)).astype(np.float32)
        self.dulling = self.rng.uniform(0, 1)

    def diffuse(self, n_samples, decay=False):
        """(n_microphones, n_samples) of white noise from all directions; or of an echo that dies away."""
        white = self.rng.standard_normal((len(self.microphones), n_samples), np.float32)
        hertz, times_s, spectra = signal.stft(white, RATE, nperseg=256)
        if decay:
            rates = 6.9 / self.rt60_s * (1 + self.dulling * (hertz[:, None] - 1000) / 5000)
            spectra *= np.exp(-rates * times_s)
        mixed = (self.mixing @ spectra.swapaxes(0, 1)).swapaxes(0, 1)
        return signal.istft(mixed, RATE, nperseg=256)[1][:, :n_samples]

    def tail(self):
        length = int(RATE * (EARLY_S + 0.8 * self.rt60_s))
        onset = np.interp(np.arange(length) / RATE, [0.008, EARLY_S], [0, 1]).astype(np.float32)
        # Images arrive at 4πc³t²/V a second, each with amplitude 1/(ct).
        level = np.sqrt(4 * np.pi * SOUND_SPEED / self.size.prod() / RATE) * (1 - self.directivity)
        return self.diffuse(length, decay=True) * onset * np.float32(level)

    def response(self, source, facing, tail):
        """(n_microphones, n_taps) from a mouth that faces that angle."""
        odd = self.mirrors % 2 == 1
        images = self.mirrors * self.size + np.where(odd, self.size - source, source)
        paths = self.microphones[:, None] - images
        metres = np.linalg.norm(paths, axis=2)
        ahead = (paths * np.where(odd, -1, 1)) @ [np.cos(facing), np.sin(facing), 0] / metres
        gains = (1 - self.absorption) ** (np.abs(self.mirrors).sum(axis=1) / 2) / metres
        gains *= (1 - self.directivity + self.directivity * ahead) * np.interp(
            metres / SOUND_SPEED, [0.025, EARLY_S], [1, 0]
        )
        fine = np.zeros((len(paths), 16 * 1024), np.float32)
        for row, places, heights in zip(
            fine, (16 * RATE * metres / SOUND_SPEED).round().astype(int), gains, strict=True
        ):
            np.add.at(row, places[heights > 0] + 16 * 16, heights[heights > 0])
        early = scipy.fft.irfft(scipy.fft.rfft(fine)[:, :513] * np.minimum(np.arange(513) / 6, 1))
        response = tail.copy()
        response[:, :1024] += early
        return response


def draw_room(rng, layout, n_people):
    size = np.array([rng.uniform(4, 11), rng.uniform(3.5, 7), rng.uniform(2.4, 3.8)])
    centre = np.array([*(size[:2] / 2 + rng.uniform(-0.25, 0.25, 2)), 0.75])
    radii = np.array([rng.uniform(0.9, min(size[0] / 2 - 0.6, 2.8)), rng.uniform(0.7, min(size[1] / 2 - 0.6, 1.8))])
    n_chairs = n_people + 2 + rng.integers(4)
    angles = (rng.permutation(n_chairs)[: n_people + 2] + rng.uniform(-0.25, 0.25, n_people + 2)) * 2 * np.pi / n_chairs
    angles += rng.uniform(0, 2 * np.pi)
    seats = centre + np.c_[radii * np.c_[np.cos(angles), np.sin(angles)], rng.uniform(0.3, 0.6, len(angles))]
    seats[-1, 2] = 1.65
    if layout not in ("one each", "call") and rng.random() < 0.3:  # some share a spot, or sit behind each other
        for seat in range(1, 1 + rng.integers(1, n_people + 2)):
            behind = (seats[0] - centre) * [1, 1, 0] * rng.uniform(-0.3, 0.4) * (rng.random() < 0.4)
            seats[seat] = (seats[0] + behind + rng.normal(0, log_uniform(rng, 0.002, 0.2), 3)).clip(0.3, size - 0.3)

    def circle(count):
        around = 2 * np.pi * np.arange(count) / count
        return log_uniform(rng, 0.025, 0.15) * np.c_[np.cos(around), np.sin(around), np.zeros(count)]

    def on_table(count):
        return centre + np.c_[0.65 * radii * rng.uniform(-1, 1, (count, 2)), np.zeros(count)]

    if layout == "circle":
        microphones = on_table(1) + circle(rng.choice([3, 4, 4, 6, 8, 8, 8]))
    elif layout == "line":
        steps = np.arange(rng.choice([2, 2, 4, 6, 8, 8]))
        at = on_table(1) if rng.random() < 0.4 else np.array([centre[0], 0.2, rng.uniform(0.9, 1.6)])
        microphones = at + np.outer((steps - steps.mean()) * log_uniform(rng, 0.03, 0.16), [1, 0, 0])
    elif layout == "scattered":
        microphones = on_table(rng.choice([2, 2, 2, 3, 4, 4, 5, 6, 7, 8]))
    elif layout == "two arrays":
        microphones = np.vstack([at + circle(4) for at in on_table(2)])
    else:
        inwards = centre - seats[:n_people]
        reach = log_uniform(rng, 0.08, 0.55) * rng.uniform(0.7, 1.3, (n_people, 1))
        microphones = seats[:n_people] + reach * inwards / np.linalg.norm(inwards, axis=1, keepdims=True)
    return Room(rng, size, rng.uniform(0.15, 1.0), microphones, seats)
