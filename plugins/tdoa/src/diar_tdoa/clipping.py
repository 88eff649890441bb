"""Channels that were recorded far too loud."""

from collections.abc import Mapping

import numpy as np

from diarcore.audio.signal import RATE, Signal, Track

from .loudness import PER_SECOND, loudness
from .matching import Contour, match

SECONDS = 5  # that are looked at, from the louder half
CEILING = 0.8  # of the highest samples; resampling and codecs ripple a flat top by less
ALIKE = 0.85  # the least correlation of the levels of two microphones, neither of which is anyone's own
RUINED = 0.6  # with this share cut off, its levels say little, and even another's bleed is better


def clipped(tracks: Mapping[int, Track], share: float) -> list[int]:
    """The channels that are clipped for that share of the time, and that another can stand in for."""
    if len(tracks) == 1:
        return []
    bad = {channel: cut for channel, track in tracks.items() if (cut := _at_ceiling(track)) >= share}
    sound = [track for channel, track in tracks.items() if channel not in bad]
    return [c for c, cut in bad.items() if any(_stands_in(o, tracks[c], ALIKE if cut < RUINED else 0) for o in sound)]


def _at_ceiling(track: Track) -> float:
    """The share of its samples that lie near the highest, in some of its louder seconds. For speech it is about 1%."""
    level = loudness([track])
    seconds = np.argsort(level[: len(level) // PER_SECOND * PER_SECOND].reshape(-1, PER_SECOND).mean(axis=1))
    if len(seconds) < SECONDS:
        return 0.0
    chosen = seconds[np.linspace(len(seconds) // 2, len(seconds) - 1, SECONDS).astype(np.intp)]
    sizes = np.abs([Signal((track,)).read(RATE * second, RATE * (second + 1))[0, ::7] for second in chosen.tolist()])
    return float(np.mean(sizes > CEILING * np.percentile(sizes, 99.5)))


def _stands_in(other: Track, track: Track, least: float) -> bool:
    """Whether it hears all that the track does, with levels that correlate that well."""
    theirs, own = loudness([other]), loudness([track])
    found = match(Contour(theirs), Contour(own), min_correlation=0.15)
    if found is None or len(found.common) < 0.95 * len(own):
        return False
    frames = np.arange(max(-found.lag, 0), min(len(own), len(theirs) - found.lag))
    return bool(np.corrcoef(own[frames], theirs[frames + found.lag])[0, 1] >= least)
