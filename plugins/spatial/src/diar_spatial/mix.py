"""One channel in which everyone is heard, from as few microphones as that takes."""

import numpy as np
from numpy.typing import NDArray

from diarcore.audio.signal import RATE, Samples, Signal, Track, blocks
from diarcore.components import Beamformer, FeatureExtractor
from diarcore.run import Run
from diarcore.timeline import Frames

HOP = RATE // 10
GAIN_DB = 15  # the most, for a channel whose peaks are not this far over its noise: nobody may speak in it
LOUD_DB = 25  # under a channel's peak, sound may still be speech
OVER_NOISE_DB = 6
MISSED_DB = 9  # a sound this much louder in another channel is not well heard
MISSED_S = 1.0


class Levels(FeatureExtractor):
    """Each filtered channel's level in dB every 100 ms, without rumble."""

    name = "levels"

    def __call__(self, run: Run) -> Frames:
        signal = run.filtered

        def measure(frames: range) -> NDArray[np.float32]:
            samples = signal.read(frames.start * HOP, frames.stop * HOP).reshape(signal.n_channels, -1, HOP)
            later, earlier = samples[..., 2::2], samples[..., :-2:2]
            change = later - earlier
            return np.vecdot(change, change).T

        energy = np.concatenate(list(run.map(measure, blocks(signal.n_frames(HOP), 40))))
        return Frames(10 * np.log10(energy + energy.mean() * 1e-8 + 1e-30), HOP / RATE, HOP / RATE / 2)


class Mix(Beamformer):
    """The clearest microphone, plus any that hear someone much better: all the tracks of a call, one of an array."""

    name = "mix"

    def needs(self) -> tuple[str, ...]:
        return ("levels",)

    def __call__(self, signal: Signal, run: Run) -> Signal:
        levels = run.feature("levels").values
        chosen = cover(levels)
        gains = 10 ** (gains_db(levels)[chosen] / 20)
        return Signal((_Sum(signal, chosen, gains / gains.sum()),))


def gains_db(levels: NDArray[np.float32]) -> NDArray[np.float32]:
    """What brings each channel's peaks to one level."""
    peaks = np.percentile(levels, 99.5, axis=0)
    clear_db = peaks - np.percentile(levels, 5, axis=0)
    return np.minimum(peaks.max() - peaks, np.where(clear_db > GAIN_DB, np.inf, GAIN_DB)).astype(np.float32)


def cover(levels: NDArray[np.float32]) -> list[int]:
    """The channels to mix, from (n_frames, n_channels) levels."""
    evened = levels + gains_db(levels)
    power, width = 10 ** (evened / 10), min(5, len(levels))
    smooth = 10 * np.log10(np.lib.stride_tricks.sliding_window_view(power, width, axis=0).mean(axis=2))
    best = np.where(smooth > np.percentile(smooth, 5, axis=0) + OVER_NOISE_DB, smooth, smooth.min()).max(axis=1)[
        :, None
    ]
    loud = best[:, 0] >= np.percentile(best, 99.5) - LOUD_DB
    hears = (smooth > best - MISSED_DB)[loud]
    # The less noise and echo a microphone hears, the more its level moves from syllable to syllable.
    clarity = np.abs(np.diff(evened, axis=0, append=evened[-1:]))[: len(loud)][loud].clip(0, 20).mean(axis=0)
    chosen = [int(clarity.argmax())]
    while (gain := hears[~hears[:, chosen].any(axis=1)].sum(axis=0)).max() * HOP / RATE >= MISSED_S:
        chosen.append(int(gain.argmax()))
    return sorted(chosen)


class _Sum(Track):
    def __init__(self, signal: Signal, channels: list[int], gains: NDArray[np.float32]) -> None:
        self.signal, self.gains, self.n_samples = signal.select(channels), gains, signal.n_samples

    def fill(self, out: Samples, start: int) -> None:
        np.matmul(self.gains, self.signal.read(start, start + len(out)), out=out)
