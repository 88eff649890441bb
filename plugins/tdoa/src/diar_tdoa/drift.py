"""How two microphones' clocks differ, to a fraction of a sample, from their coherence at moments across the meeting.

While a talker or a fan stays in one place, the phase between two microphones stays the same at every frequency, but
for the turn that drift gives it. So the drift is the slope that makes the moments most alike. A talker who moves
matches the other moments less, and does not pull the slope along.
"""

from dataclasses import dataclass, replace

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from diarcore.audio.signal import RATE, Track
from diarcore.numerics.jit import kernel
from diarcore.numerics.stft import Floats, Spectra, hann, stft

from .loudness import Doubles

N_FFT, HOP, FRAMES = 2048, 1024, 4
SPAN = N_FFT + (FRAMES - 1) * HOP  # samples in a moment
BINS = slice(100 * N_FFT // RATE, 5000 * N_FFT // RATE)
OMEGA = 2 * np.pi * np.arange(BINS.start, BINS.stop) / N_FFT  # radians a sample
MOST_STEPS = 8
LEAST_SHARE = 0.98  # of the best likeness, which settling must keep
NEARBY, LEAST_STEP = 8, 0.01  # samples gained over the span
FAR = 0.3  # of the span; moments closer together tell more of a talker's motion than of the clocks
MAX_LAG = 40 * RATE // 1000


@dataclass(frozen=True)
class Line:
    """Sample n of one track is sample start + (1 + slope)·n of another."""

    start: float = 0.0
    slope: float = 0.0

    def lag(self, sample: float) -> float:
        return self.start + self.slope * sample

    def then(self, outer: "Line") -> "Line":
        return Line(self.start + outer.lag(self.start), self.slope + outer.slope * (1 + self.slope))

    def seen_from(self, other: "Line") -> "Line":
        """To the track of `other`, where both lead to the same third. Equal lines give exactly no difference."""
        return Line((self.start - other.start) / (1 + other.slope), (self.slope - other.slope) / (1 + other.slope))


@dataclass(frozen=True)
class Moments:
    """Two tracks' complex coherence at evenly spaced moments, with the lag that `line` gives taken out."""

    line: Line
    times: Doubles  # (n_moments,) in samples
    coherence: Spectra  # (n_moments, n_bins)

    @classmethod
    def measure(cls, anchor: Track, other: Track, line: Line, common: range, most: int) -> "Moments":
        count = max(min(len(common) // SPAN, most), 2)
        starts = common.start + np.arange(count) * (max(len(common) - SPAN, count) // (count - 1))
        times = starts.astype(np.float64) + SPAN / 2
        lags = line.start + line.slope * times
        whole = np.rint(lags).astype(int)
        coherence = np.empty((count, len(OMEGA)), np.complex64)
        for some in np.array_split(np.arange(count), -(-count // 16)):
            coherence[some] = _coherence(_spectra(anchor, (starts + whole)[some]), _spectra(other, starts[some]))
        return cls(line, times, _advanced(coherence, lags - whole) if line.slope or line.start % 1 else coherence)

    @property
    def span(self) -> float:
        return float(self.times[-1] - self.times[0])

    def tilted(self, slope: float) -> "Moments":
        """With the line turned about the middle moment by this much more slope."""
        middle = float(self.times.mean())
        line = Line(self.line.start - slope * middle, self.line.slope + slope)
        return replace(self, line=line, coherence=_advanced(self.coherence, slope * (self.times - middle)))

    def likeness(self, most_walk: float) -> tuple[Doubles, Doubles]:
        """Slopes that gain up to `most_walk` samples over the span, and Σ_f |Σ_t C(t,f)·e^{iωst}|² for each slope s.

        The terms of each moment with itself are left out, and the unit is the deviation that chance would give.
        """
        n_fft = scipy.fft.next_fast_len(4 * len(self.times))
        sums = scipy.fft.ifft(self.coherence.T, n_fft, norm="forward")
        own = (np.abs(self.coherence) ** 2).sum(axis=0, dtype=np.float64)
        steps = round(2 * most_walk)
        totals = _along_slopes(np.abs(sums) ** 2, OMEGA / (2 * np.pi) * n_fft / (2 * (len(self.times) - 1)), steps)
        return np.arange(-steps, steps + 1) / (2 * self.span), (totals - own.sum()) / np.sqrt(own @ own + 1e-30)

    def settled(self) -> "Moments":
        """Tilted to the best slope nearby, then by Newton's steps on pairs of distant moments, the most alike first.

        Those pairs are exact where people keep still. If they make the rest less alike, they follow a talker.
        """
        slopes, likeness = self.likeness(NEARBY)
        moments = best = self.tilted(float(slopes[likeness.argmax()]))
        apart, omega = self.times[:, None] - self.times, OMEGA.astype(np.float32)
        for _ in range(MOST_STEPS):
            coherence = moments.coherence
            parts = coherence.view(np.float32)
            turned = (coherence * (1j * omega)).view(np.float32)
            alike, rise, bend = parts @ parts.T, turned @ parts.T, turned @ turned.T
            weights = np.square(np.square(alike.clip(0), dtype=np.float64)) * apart * (np.abs(apart) > FAR * self.span)
            curvature = np.vdot(weights * apart, bend)
            if curvature <= 0:
                break
            step = float(np.clip(np.vdot(weights, rise) / curvature * self.span, -1, 1))
            moments = moments.tilted(step / self.span)
            if np.interp(moments.line.slope - self.line.slope, slopes, likeness) < LEAST_SHARE * likeness.max():
                return best
            if abs(step) < LEAST_STEP:
                break
        return moments

    def neighbours_prefer(self, slope: float) -> float:
        """A sign test, in deviations, of whether moments close in time are more alike with this much more slope.

        Drift tilts every stretch of the meeting. A change of talker or seat is a step, and tilts few.
        """
        count = len(self.times)
        gap = int(np.clip(np.ceil((count - 1) / abs(slope * self.span)), 1, max(count // 8, 1)))
        products = self.coherence[gap:] * self.coherence[:-gap].conj()
        gains = (products @ (np.exp(1j * OMEGA * slope * (self.times[gap] - self.times[0])) - 1)).real
        return float(np.sign(gains).sum() / np.sqrt(len(gains)))

    def peaks(self) -> tuple[Doubles, Doubles]:
        """Each moment's highest and lowest correlation: lags in samples and sizes, both (2, n_moments)."""
        spectra = np.zeros((len(self.times), N_FFT + 1), np.complex64)
        spectra[:, BINS] = self.coherence
        curves = scipy.fft.irfft(spectra)  # at every half sample
        curves = np.hstack([curves[:, -2 * MAX_LAG :], curves[:, : 2 * MAX_LAG + 1]])
        places = np.array([curves.argmax(axis=1), curves.argmin(axis=1)])
        return places / 2 - MAX_LAG, np.abs(curves[np.arange(len(curves)), places]) * np.float64(N_FFT / len(OMEGA))


def _spectra(track: Track, starts: NDArray[np.intp]) -> Spectra:
    """(n_moments, FRAMES, n_bins)"""
    samples = np.empty((len(starts), SPAN), np.float32)
    for row, start in zip(samples, starts.tolist(), strict=True):
        track.read_into(row, start)
    which = (np.arange(len(starts))[:, None] * (SPAN // HOP) + np.arange(FRAMES)).ravel()
    return stft(samples.ravel(), hann(N_FFT), HOP, N_FFT, which).reshape(len(starts), FRAMES, -1)[:, :, BINS]


def _advanced(coherence: Spectra, lags: Doubles) -> Spectra:
    angles = np.outer(lags, OMEGA).astype(np.float32)
    return coherence * np.stack([np.cos(angles), np.sin(angles)], axis=-1).view(np.complex64)[..., 0]


def _coherence(a: Spectra, b: Spectra) -> Spectra:
    """Σ a·conj(b) / √(Σ|a|²·Σ|b|²) over each moment's frames."""
    sizes = np.sqrt((np.abs(a) ** 2).sum(axis=1)) * np.sqrt((np.abs(b) ** 2).sum(axis=1))
    return (a * b.conj()).sum(axis=1) * (1 / (sizes + np.float32(1e-20)))


@kernel
def _along_slopes(powers: Floats, strides: Doubles, steps: int) -> Doubles:
    """totals[steps + s] = Σ_f powers[f, s·strides[f]], read round the circle and between the columns."""
    totals, width = np.zeros(2 * steps + 1), powers.shape[1]
    for f in range(len(powers)):
        row, place = powers[f], (-steps * strides[f]) % width
        for s in range(len(totals)):
            if place >= width:
                place -= width
            left = int(place)
            totals[s] += row[left] + (place - left) * (row[left + 1 if left + 1 < width else 0] - row[left])
            place += strides[f]
    return totals
