"""What one recorder is to another: its clock, its polarity, and whether it is only a copy."""

from dataclasses import dataclass

import numpy as np

from diarcore.audio.signal import RATE, Track, to_samples

from .drift import OMEGA, Line, Moments
from .loudness import HOP, Doubles
from .matching import MAX_DRIFT, Match

FEW, MANY = 96, 384  # moments, to find a drift and to settle it
LOOSE = to_samples(0.03)  # how far a match of loudness may be out over the common time
HEARD = 8.0  # deviations of likeness that show a common sound field
LEAST_WALK = 0.25  # samples gained over the common time; less is left
TRAVEL, TRAVEL_IN_HALL = to_samples(0.008), to_samples(0.025)  # lags that sound alone can explain
TELEPHONE = slice(*OMEGA.searchsorted(2 * np.pi * np.array([300, 3400]) / RATE))  # the band that any copy keeps


@dataclass(frozen=True)
class Link:
    line: Line
    inverted: bool = False
    copy: bool = False


def rough_line(rough: Match) -> Line:
    """In samples, and level unless the loudness alone shows a drift."""
    slope = rough.slope if abs(rough.slope) * len(rough.common) * HOP > LOOSE else 0.0
    return Line(HOP * (rough.lag - slope * (rough.common.start + rough.common.stop) / 2), slope)


def link(anchor: Track, other: Track, rough: Match, *, skewed: bool = False) -> Link | None:
    """From `other` to `anchor`, each from its own first sample. None if their waveforms have nothing in common.

    Files that start together most likely come from one device, and need stronger evidence. `skewed` files are known to
    share a clock and not a start, so no lag of theirs is taken for the travel time of the sound.
    """
    common = range(rough.common.start * HOP, rough.common.stop * HOP)
    line = Line(HOP * rough.lag) if skewed else rough_line(rough)
    together = abs(line.start) <= TRAVEL_IN_HALL and not line.slope and not skewed
    twins = together and anchor.n_samples == other.n_samples
    moments = Moments.measure(anchor, other, Line() if together else line, common, FEW)
    slopes, likeness = moments.likeness(min(2 * LOOSE, MAX_DRIFT * len(common)))
    best, still = int(likeness.argmax()), likeness[len(slopes) // 2]
    if likeness[best] < HEARD:
        return None
    tilt = float(slopes[best])
    if together:
        drifts = likeness[best] > 3 * still or (likeness[best] > 1.5 * still and moments.neighbours_prefer(tilt) > 2.5)
    else:
        drifts = not skewed and (bool(line.slope) or likeness[best] > 1.1 * still)
    if drifts:
        moments = Moments.measure(anchor, other, moments.tilted(tilt).line, common, MANY).settled()
        if abs(moments.line.slope) * len(common) < LEAST_WALK:
            moments, drifts = moments.tilted(-moments.line.slope), False
    lags, sizes = moments.peaks()
    clear = sizes.max(axis=0) >= np.percentile(sizes.max(axis=0), 40 if skewed else 70)  # to hear every seat
    upright, upside_down = (sizes[:, clear] ** 2).sum(axis=1)
    inverted = bool(upside_down > upright * (1.5 if together and not drifts else 1))
    centre = _centre(lags[int(inverted), clear])
    copy = _is_copy(moments, lags[int(inverted), clear], -1 if inverted else 1)
    start = moments.line.start + centre
    if drifts:
        return Link(Line(start, moments.line.slope), inverted, copy)
    travel = 0 if skewed else TRAVEL_IN_HALL if twins else TRAVEL
    return Link(Line(0 if abs(start) <= travel else round(start)), inverted, copy)


def _centre(lags: Doubles) -> float:
    """Midway between the talkers on either side, however little one of them speaks."""
    support = (np.abs(lags[:, None] - lags) <= 8).sum(axis=1)  # a stray peak has no others near it
    sure = lags[support >= min(max(3, 0.04 * len(lags)), support.max())]
    return float(sure.min() + sure.max()) / 2


def _is_copy(moments: Moments, lags: Doubles, sign: int) -> bool:
    """Whether one fixed lag explains everything. Even microphones 2 cm apart hear talkers at different lags."""
    if np.ptp(lags) > 0.5:
        return False
    coherence, omega = sign * moments.coherence[:, TELEPHONE], OMEGA[TELEPHONE]
    coherence = coherence[np.abs(coherence).mean(axis=1) > 0] * np.exp(1j * omega * np.median(lags))
    if len(coherence) < 8:
        return False
    weights = np.abs(coherence) ** 4 * omega
    fine_lags = (weights * np.angle(coherence)).sum(axis=1) / (weights @ omega + 1e-20)
    low, high = np.percentile(fine_lags, [10, 90])
    return bool(high - low < 0.12 and np.median(np.abs(coherence.mean(axis=0))) > 0.7)
