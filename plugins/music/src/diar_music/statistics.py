"""What the classes are told apart by: statistics of the tracks over the seconds around each tenth of a second."""

import numpy as np
from scipy import ndimage

from diarcore.audio.signal import RATE, blocks
from diarcore.components import FeatureExtractor
from diarcore.run import Run
from diarcore.timeline import Frames

from .tracks import BANDS, HOP, WINDOW, Floats, tracks

FRAMES = 5  # in a step
STEP = FRAMES * HOP
STEP_S = STEP / RATE
BLOCK, MARGIN = 900, 70  # steps that are analysed at once, and those on each side that they depend on
N_STATISTICS = 301


class MusicStatistics(FeatureExtractor):
    """The level in dB, then statistics of MFCCs, chroma and spectral entropy that no gain changes, every 0.1 s."""

    name = "music_statistics"

    def __call__(self, run: Run) -> Frames:
        signal = run.enhanced
        count = signal.n_frames(STEP)

        def analyse(steps: range) -> Floats:
            first, stop = max(steps.start - MARGIN, 0), min(steps.stop + MARGIN, count)
            samples = signal.read_frames(range(first * FRAMES, stop * FRAMES), HOP, WINDOW)[0]
            return statistics(samples)[steps.start - first : steps.stop - first]

        return Frames(np.concatenate(list(run.map(analyse, blocks(count, BLOCK)))), STEP_S, STEP_S / 2)


def statistics(samples: Floats) -> Floats:
    """(n_steps, 1 + N_STATISTICS), from the samples under the windows of a whole number of steps."""
    found, n_bands = tracks(samples), len(BANDS)
    level = _steps(found.level[:, None])
    both = np.hstack([found.shape, found.tones])
    both[:, :n_bands] -= np.log(ndimage.uniform_filter1d(np.exp(found.level.astype(float)), 151).clip(1e-30))[:, None]
    both[:, :n_bands] = both[:, :n_bands].clip(-14, 6)
    steps, voice = _steps(both), _steps(np.hstack([found.voice, found.beat]))
    # Music under a voice shows between the words, so the quietest frames also get a mean of their own.
    quiet = np.exp(0.7 * (ndimage.minimum_filter1d(found.level, 51) - found.level))[:, None] + np.float32(1e-3)
    between = _mean(_steps(both * quiet), 21) / _mean(_steps(quiet), 21)
    tuning = [_mean(_steps(found.tuning), span) for span in (9, 31)]
    columns = [
        level * np.float32(10 / np.log(10)),
        _mean(steps, 3),
        _mean(voice, 3),
        _mean(voice, 7, side=-1),
        _mean(voice, 7, side=1),
        _mean(voice, 21),
        _deviation(10 * found.voice, 9),
        _mean(steps, 9, side=-1),
        _mean(steps, 9, side=1),
        between,
        _mean(steps[:, found.shape.shape[1] :], 41),
        _deviation(np.hstack([found.shape, found.mfcc]), 9),
        _deviation(found.tones[:, : 2 * n_bands], 9),
        _deviation(found.shape[:, :n_bands], 3),
        _mean(_steps(found.mfcc), 9),
        *(np.sqrt(np.hypot(each[:, ::2], each[:, 1::2])) for each in tuning),
        level - ndimage.minimum_filter1d(level, 21, axis=0),
    ]
    return np.hstack(columns, dtype=np.float32)


def _steps(values: Floats) -> Floats:
    means: Floats = values.reshape(-1, FRAMES, values.shape[1]).mean(axis=1)
    return means


def _mean(steps: Floats, span: int, side: int = 0) -> Floats:
    """Over that many steps: around each one, up to it (side −1), or from it on (side 1)."""
    means: Floats = ndimage.uniform_filter1d(steps, span, axis=0, origin=-side * (span // 2))
    return means


def _deviation(values: Floats, span: int) -> Floats:
    """The log of the variance."""
    values = values - values.mean(axis=0)
    return np.log((_mean(_steps(values**2), span) - _mean(_steps(values), span) ** 2).clip(0) + np.float32(0.01))
