"""Two channels that carry one microphone, though a lossy codec or a converter's noise has made them differ."""

import numpy as np

from diarcore.audio.signal import RATE, Signal, Track, blocks
from diarcore.run import Run

from .loudness import WORD, mean_around, survey

CROSSTALK_DB = 30  # the least by which it lies under its source
LOUD_DB = 20  # under the usual loud second, a second counts
MOST_SWING_DB = 2.0  # of the balance, from its median
MOST_LAG = 0.2  # samples, which is 4 mm of air
MOST_OWN = 0.3  # the share of a second that a codec may add, beyond steady noise


def one_source(pair: Signal, run: Run) -> bool:
    """Whether in every loud second the two have one balance and no delay. Real or panned talkers would change either.

    The second channel is the fainter, and must hold nothing of its own but noise.
    If b(t) = g·a(t − d) for a small d, then Σ b·a′ = −g·d·Σ a′², and Σ b·a = g·Σ a².
    """

    def measure(samples: range) -> tuple[float, ...]:
        block = pair.read(samples.start - 6, samples.stop)
        a, b = block[:, 4:] - block[:, :-4]  # without rumble
        a, b = (np.convolve(row, np.ones(4, np.float32), "same") for row in (a, b))  # or the treble that codecs fake
        slope, a, b = (a[2:] - a[:-2]) / 2, a[1:-1], b[1:-1]
        return float(a @ a), float(b @ b), float(a @ b), float(slope @ b), float(slope @ slope)

    aa, bb, ab, sb, ss = np.array(list(run.map(measure, blocks(pair.n_samples, RATE)))).T + 1e-30
    loud = aa >= np.percentile(aa, 95) * 10 ** (-LOUD_DB / 10)
    gains_db, lags = 20 * np.log10(np.abs(ab / aa)[loud] + 1e-30), (sb / ss * aa / ab)[loud]
    own = (bb - ab**2 / aa).clip(0)  # what the first does not explain
    return bool(
        np.abs(gains_db - np.median(gains_db)).max() <= MOST_SWING_DB
        and np.abs(lags).max() <= MOST_LAG
        and (own <= MOST_OWN * bb + 3 * np.median(own) + 0.01 * np.percentile(bb, 95)).all()
    )


def is_crosstalk(faint: Track, source: Track) -> bool:
    """Whether it is far fainter, rises and falls with the source, and never rises alone, like an unused input."""
    own, theirs = survey(faint).energies, survey(source).energies
    if len(own) != len(theirs) or (gain := own.sum() / (theirs.sum() + 1e-30)) > 10 ** (-CROSSTALK_DB / 10):
        return False
    heard, expected = (mean_around(energies.astype(np.float64), WORD) for energies in (own, gain * theirs))
    rise, expected_rise = heard - heard.mean(), expected - expected.mean()
    follows = rise @ expected_rise > 0.5 * np.linalg.norm(rise) * np.linalg.norm(expected_rise)
    return bool(follows and (heard <= 4 * (expected + heard.mean())).all())
