"""Sound under a phrase that its speaker's other phrases lack, such as music too faint for a detector.

A detector must tell music from any voice in any room. Here each speaker is compared only with themselves.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from diarcore.audio.signal import RATE, to_samples
from diarcore.run import Run
from diarcore.timeline import Spans

WINDOW, HOP = 1024, 320
BAND_HZ = 150, 625  # where held notes show between a voice's harmonics
AROUND_S = 0.4  # so that the pauses are heard too
FLOOR_PERCENTILE = 10
FEWEST_PHRASES = 5  # that show what is usual for a speaker
NEIGHBOURS_S = 8.0  # music lasts, so phrases this near have a say
RAISED_DB = 9.5
STILL_RAISED_DB, MOST_DB = 7.0, 4.0  # less will do for music that goes on; and the most that one phrase may say

Doubles = NDArray[np.float64]


def raised(phrases: Mapping[str, Spans], music: Spans, run: Run) -> Spans:
    """The phrases whose floor, at some frequency, is well over their speaker's usual one, or stays so after `music`."""
    known = [own for own in phrases.values() if len(own) >= FEWEST_PHRASES]
    if not known:
        return Spans()
    floors_db = [_floors_db(own, run) for own in known]
    excess_db = np.concatenate([(own - np.median(own, axis=0)).max(axis=1) for own in floors_db])
    edges_s = np.concatenate([own.edges_s for own in known]).reshape(-1, 2)
    centres_s, seconds = edges_s.mean(axis=1), np.diff(edges_s)[:, 0]
    says = (seconds * (1 - abs(centres_s - centre_s) / NEIGHBOURS_S).clip(0) for centre_s in centres_s)
    smooth_db = np.array([say @ excess_db / say.sum() for say in says])
    over = smooth_db > RAISED_DB
    order, pieces = np.argsort(centres_s), np.searchsorted(music.edges_s, centres_s)
    evidence = seconds * (excess_db - STILL_RAISED_DB).clip(-MOST_DB, MOST_DB)
    for piece in np.setdiff1d(pieces, [0]):
        # The music went on up to the phrase at which the evidence for that, summed from where it was lost, is greatest.
        after = order[pieces[order] == piece]
        over[after[: np.r_[0, evidence[after].cumsum()].argmax()]] = True
    return Spans(edges_s[over].tolist())


def _floors_db(phrases: Spans, run: Run) -> Doubles:
    """(n_phrases, n_bins)."""
    signal, window = run.enhanced, np.hanning(WINDOW).astype(np.float32)
    bins = slice(*(round(hz * WINDOW / RATE) for hz in BAND_HZ))

    def measure(phrase: tuple[float, float]) -> Doubles:
        [samples] = signal.read(to_samples(phrase[0] - AROUND_S), to_samples(phrase[1] + AROUND_S))
        spectra = abs(np.fft.rfft(np.lib.stride_tricks.sliding_window_view(samples, WINDOW)[::HOP] * window)[:, bins])
        # Where the pauses are digital silence, the floor is taken to be 60 dB under the speech.
        return 20 * np.log10(np.percentile(spectra, FLOOR_PERCENTILE, axis=0) + 1e-3 * spectra.mean() + 1e-20)

    return np.array(list(run.map(measure, list(phrases), progress=False)))
