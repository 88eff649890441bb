"""What a classifier is shown of each moment: statistics of the features around it, each with a name."""

from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import ndimage

from diarcore.audio.signal import RATE, blocks
from diarcore.errors import RecipeError
from diarcore.pairs import Peaks
from diarcore.run import Run
from diarcore.timeline import Frames

Floats = NDArray[np.float32]
Times = NDArray[np.float64]
Columns = dict[str, Floats]  # each (n_times,)

WINDOW_S = 1.0
HEIGHT_STEP = 0.01  # peaks closer in height than this count as equal
SPEAKING = 0.4  # the root of a seat's activity
SEAT_SPANS_S = {"short": 0.25, "medium": 0.6, "long": 1.2}


def statistics(run: Run, features: Iterable[str], times_s: Times) -> Columns:
    """Named `<feature>.<statistic>`."""
    columns: Columns = {}
    for name in features:
        feature = run.feature(name)
        if isinstance(feature, Peaks):
            own = of_peaks(feature, times_s)
        elif isinstance(feature, Frames):
            own = of_seats(feature, times_s) if name == "seats" else of_stream(feature, times_s)
        else:
            raise RecipeError(f"The feature {name} is neither peaks nor a vector per frame, so it has no statistics.")
        columns |= {f"{name}.{statistic}": values.astype(np.float32) for statistic, values in own.items()}
    return columns


def windowed(frames: Frames, steps: Floats | float, times_s: Times) -> Columns:
    """The value at each time, and four statistics of the second around it, each (n_times, n_dims).

    Entropy is −Σ p·log p over the values rounded to `steps`, and `changes` is the share of frames in which they differ
    from the frame before.
    """
    length = max(round(WINDOW_S / frames.hop_s), 2)
    padded = np.pad(frames.values, ((length // 2, length - 1 - length // 2), (0, 0)), "symmetric")
    every = Frames(sliding_window_view(padded, length, axis=0), frames.hop_s, frames.first_centre_s)

    def measure(times: range) -> list[Floats]:
        windows = every.at(times_s[times])  # (n_times, n_dims, length)
        levels = np.rint(windows / np.reshape(steps, (-1, 1)))
        changes = (levels[..., 1:] != levels[..., :-1]).mean(axis=2)
        return [windows[..., length // 2].copy(), _entropy(levels), changes, windows.mean(axis=2), windows.var(axis=2)]

    parts = zip(*map(measure, blocks(len(times_s), 1 + 4000 // frames.values.shape[1])), strict=True)
    return dict(zip(("value", "entropy", "changes", "mean", "variance"), map(np.concatenate, parts), strict=True))


def _entropy(levels: Floats) -> Floats:
    """log n − Σ c·log c / n over the last axis. Once sorted, the c-th of equal values adds the step in c·log c."""
    levels, count = np.sort(levels), levels.shape[-1]
    positions, counts = np.arange(count, dtype=np.int32), np.arange(count + 1)
    firsts = np.maximum.accumulate(positions * (np.diff(levels, prepend=levels[..., :1]) != 0), axis=-1)
    steps = np.diff(counts * np.log(counts.clip(1))).astype(np.float32)
    return (np.log(count) - steps[positions - firsts].sum(axis=-1) / count).clip(0)


def of_peaks(peaks: Peaks, times_s: Times) -> Columns:
    """The thesis's: of the best and second-best delay and peak height, averaged over the pairs; and their ratios."""
    if peaks.heights.shape[2] < 2:
        raise RecipeError("The statistics of overlap need two peaks in each frame: set n_best to 2 or more.")
    columns: Columns = {}
    for what, values, step in (("delay", peaks.delays_s * RATE, 1.0), ("xcorr", peaks.heights, HEIGHT_STEP)):
        first, second = (windowed(Frames(values[:, :, n], peaks.hop_s, peaks.hop_s / 2), step, times_s) for n in (0, 1))
        for statistic in first:
            # The sign of a delay says only which microphone of a pair came first in the list.
            best, next_best = (np.abs(each[statistic]).mean(axis=1) for each in (first, second))
            ratio = best / (next_best + 0.01 * next_best.mean() + 1e-12)
            columns |= {
                f"{what}{rank}_{statistic}": x for rank, x in (("1", best), ("2", next_best), ("_ratio", ratio))
            }
    return columns


def of_stream(frames: Frames, times_s: Times) -> Columns:
    """The same of each dimension of any feature, in steps of a quarter of its standard deviation."""
    columns = windowed(frames, frames.values.std(axis=0) / 4 + np.float32(1e-20), times_s)
    return {f"{n}_{name}": column for name, values in columns.items() for n, column in enumerate(values.T, 1)}


def of_seats(seats: Frames, times_s: Times) -> Columns:
    """The activity of the three busiest seats: its mean, and the level that it reaches both before and after."""
    columns: Columns = {}
    for span, seconds in SEAT_SPANS_S.items():
        for statistic, values in (("mean", mean_activity(seats, seconds)), ("held", held_activity(seats, seconds))):
            ranked = np.sort(np.pad(values.at(times_s), ((0, 0), (0, 2))), axis=1)[:, ::-1]
            columns |= {f"{statistic}{rank + 1}_{span}": ranked[:, rank] for rank in range(3)}
            columns[f"{statistic}_ratio_{span}"] = ranked[:, 1] / (ranked[:, 0] + 0.1)
    return columns | _usual_second(held_activity(seats, SEAT_SPANS_S["medium"]), times_s)


def _usual_second(activity: Frames, times_s: Times) -> Columns:
    """How active the second seat usually is while the first leads, and the reverse.

    It is high if they are one person leaning two ways, or if the microphones can hardly tell them apart.
    """
    values = np.pad(activity.values, ((0, 0), (0, 1)))
    leader = np.where(values.max(axis=1) > SPEAKING, values.argmax(axis=1), -1)
    usual = np.zeros((2, values.shape[1], values.shape[1]), np.float32)
    for seat in np.setdiff1d(leader, [-1]):
        usual[:, seat] = np.percentile(values[leader == seat], [50, 75], axis=0)
    first, second = np.argsort(-np.pad(activity.at(times_s), ((0, 0), (0, 1))), axis=1, kind="stable")[:, :2].T
    columns: Columns = {}
    for name, table in zip(("median", "quartile"), usual, strict=True):
        columns |= {f"usual2_{name}": table[first, second], f"usual1_{name}": table[second, first]}
    return columns | {"usual_lead": np.minimum(usual[0, first, first], usual[0, second, second])}


def mean_activity(seats: Frames, span_s: float) -> Frames:
    """Its square root, so that a soft voice under a loud one still counts."""
    means = ndimage.uniform_filter1d(seats.values, 2 * round(span_s / seats.hop_s / 2) + 1, axis=0)
    return Frames(np.sqrt(means.clip(0)), seats.hop_s, seats.first_centre_s)


def held_activity(seats: Frames, span_s: float) -> Frames:
    """The lesser of the highest activity in the span before and in the span after. It bridges a pause for breath."""
    level, reach = mean_activity(seats, 0.2).values, round(span_s / seats.hop_s / 2)
    before, after = (ndimage.maximum_filter1d(level, 2 * reach + 1, axis=0, origin=side) for side in (reach, -reach))
    return Frames(np.minimum(before, after), seats.hop_s, seats.first_centre_s)
