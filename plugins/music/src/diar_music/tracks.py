"""MFCCs, chroma and spectral entropy of each frame. They use only what lies under 3.8 kHz, and no absolute level."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import scipy.fft
from numpy.typing import NDArray
from scipy import ndimage

from diarcore.audio.signal import RATE
from diarcore.numerics.jit import kernel
from diarcore.numerics.mel import mel_bank
from diarcore.numerics.stft import hann, power, stft

Floats = NDArray[np.float32]

WINDOW, HOP = 1024, 320  # 64 ms, which resolves the partials of notes, every 20 ms
BINS = slice(4, 244)
HERTZ = np.fft.rfftfreq(WINDOW, 1 / RATE)[BINS]
BANDS = (slice(0, 28), slice(28, 68), slice(68, 140), slice(140, 240))  # they meet at 500, 1125 and 2250 Hz
LAGS = (4, 8, 16, 32)  # frames; the windows of the shortest do not overlap
PERIODS, PHRASE = (12, 126), 61  # frames: those of a beat or a bar, and those that are compared
SURROUNDINGS = 401  # frames that tell what is always there: the loudest level, hum, a room's resonances
RANGE = 1e-6  # a floor, as a share of the loudest power around


@dataclass(frozen=True, eq=False)
class Tracks:
    level: Floats  # (n_frames,): the natural log of the power, on the recording's own scale
    mfcc: Floats  # (n_frames, 12)
    tuning: Floats  # (n_frames, 4): where the partials lie between semitones, as a vector for each of two ranges
    shape: Floats  # (n_frames, n): the bands' levels and entropies, and how fast the MFCCs change
    voice: Floats  # (n_frames, n): how far the partials form one series, and glide together
    beat: Floats  # (n_frames, n): how the bands' levels rise and fall, and how well the MFCCs' changes repeat
    tones: Floats  # (n_frames, n): how clear the chroma is, and how long it and the partials last


def tracks(samples: Floats) -> Tracks:
    spectra = np.ascontiguousarray(power(stft(samples, hann(WINDOW), HOP, WINDOW))[:, BINS])
    loudest = ndimage.maximum_filter1d(spectra.mean(axis=1), SURROUNDINGS) + np.float32(1e-24)
    spectra = spectra / loudest[:, None] + np.float32(RANGE)
    logs, (mel, bands, envelope, pitch_classes, turns, combs) = np.log(spectra), _banks()
    energies = spectra @ bands
    entropy = np.log(energies) - (spectra * logs) @ bands / energies  # −Σ p·log p, with p = spectrum / energy
    levels = np.log(energies) + np.log(loudest)[:, None]
    cepstra = scipy.fft.dct(np.log(spectra @ mel), norm="ortho")
    mfcc = cepstra[:, 1:13]
    changes = [np.log(0.01 + ((mfcc - _later(mfcc, lag)) ** 2).mean(axis=1)) for lag in (1, 4)]

    fine = np.clip(logs - logs @ envelope, -1.5, 3)
    fine -= ndimage.uniform_filter1d(fine, SURROUNDINGS, axis=0)
    chroma = fine @ pitch_classes
    chroma -= chroma.mean(axis=1, keepdims=True)
    lasting = [_persistence(fine, bands), _persistence(chroma, np.ones((12, 1), np.float32))]
    return Tracks(
        level=np.log(energies.sum(axis=1)) + np.log(loudest),
        mfcc=mfcc,
        tuning=fine @ turns,
        shape=np.column_stack([levels, entropy, *changes]),
        voice=_voice(fine, bands, combs),
        beat=_beat(levels, cepstra[:, :8]),
        tones=np.column_stack([*lasting, chroma.std(axis=1)]),
    )


def _later(values: Floats, lag: int) -> Floats:
    return values[(np.arange(len(values)) + lag).clip(0, len(values) - 1)]


def _voice(fine: Floats, bands: Floats, combs: Floats) -> Floats:
    """A pitch that glides stretches the spectrum: ∂fine/∂t goes with f·∂fine/∂f. Notes come and go in place."""
    after = _later(fine, 1)
    change, middle, slope = after - fine, after + fine, np.zeros_like(fine)
    slope[:, 1:-1] = middle[:, 2:] - middle[:, :-2]
    changed, steep = change**2 @ bands + np.float32(0.01), slope**2 @ bands + np.float32(0.01)
    glides = (change * slope) @ bands / np.sqrt(changed * steep)
    # What has lasted for 80 ms is taken away, which leaves a voice and drops the notes under it.
    fresh = fine - np.minimum(_later(fine, -4), _later(fine, 4)).clip(0)
    series = [(each[:, : len(combs)] @ combs).max(axis=1) for each in (fine, fresh)]
    together = glides[:, :-1] * glides[:, 1:]
    return np.column_stack([np.abs(glides), together, np.log(changed / steep), *series])


def _beat(levels: Floats, cepstra: Floats) -> Floats:
    """Struck notes rise at once and die away slowly, and they come again; syllables do neither."""
    rises = (_later(levels, 2) - levels).clip(-4, 4)
    changes = _later(cepstra, 1) - _later(cepstra, -1)
    changes /= np.sqrt(np.linalg.norm(changes, axis=1, keepdims=True) + np.float32(0.1))
    return np.column_stack([rises > 0, rises * np.abs(rises), _repetition(changes)]).astype(np.float32)


@kernel
def _repetition(values: Floats) -> Floats:
    """The highest cosine of the phrase around each frame with one that is a period earlier; and a period later."""
    n, half = len(values), PHRASE // 2
    best, sums, norms = np.zeros((n, 2), np.float32), np.zeros(n + 1), np.zeros(n)
    for period in [0] + list(range(PERIODS[0], PERIODS[1])):  # noqa: RUF005  # numba cannot unpack a range
        for t in range(n - period):
            product = np.float32(0)
            for d in range(values.shape[1]):
                product += values[t, d] * values[t + period, d]
            sums[t + 1] = sums[t] + product
        for t in range(n - period):
            total = sums[min(t + half + 1, n - period)] - sums[max(t - half, 0)]
            if period == 0:
                norms[t] = 1 / np.sqrt(total + 1)
            else:
                cosine = total * norms[t] * norms[t + period]
                best[t + period, 0], best[t, 1] = max(best[t + period, 0], cosine), max(best[t, 1], cosine)
    return best


def _persistence(values: Floats, groups: Floats) -> Floats:
    """For each lag and group of columns, the cosine between the frames half a lag before and half a lag after."""
    norms, cosines = np.sqrt(values**2 @ groups + np.float32(0.01)), []
    for lag in LAGS:
        cosine = np.zeros_like(norms)
        if len(values) > lag:
            cosine[lag // 2 : -lag // 2] = (values[lag:] * values[:-lag]) @ groups / (norms[lag:] * norms[:-lag])
        cosines.append(cosine)
    return np.hstack(cosines)


@cache
def _banks() -> tuple[Floats, ...]:
    """Each has a row for each bin."""
    index, semitones = np.arange(len(HERTZ)), 12 * np.log2(HERTZ / 440)
    bands = np.column_stack([(band.start <= index) & (index < band.stop) for band in BANDS])
    envelope = (8 - np.abs(index[:, None] - index)).clip(0)
    apart = np.abs((semitones[:, None] - np.arange(12) + 6) % 12 - 6)
    pitch_classes = (1 - apart).clip(0) * ((HERTZ > 180) * np.minimum(1, 800 / HERTZ))[:, None]
    ranges = (HERTZ > 400) & (HERTZ <= 1300), HERTZ > 1300
    turns = np.column_stack([own * wave(2 * np.pi * semitones) for own in ranges for wave in (np.cos, np.sin)])
    combs = np.cos(2 * np.pi * HERTZ[:140, None] / np.geomspace(70, 320, 128)) / 140
    banks = mel_bank(24, WINDOW, 60, 3800)[BINS], bands, envelope / envelope.sum(axis=0), pitch_classes, turns, combs
    return tuple(bank.astype(np.float32) for bank in banks)
