"""Pairs of microphones, and the peaks of their cross-correlation."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Pairs:
    """A pair's delay is how much later its second channel hears a sound than its first."""

    channels: NDArray[np.intp]  # (n_pairs, 2), indices into the run's channels
    xcorr: NDArray[np.float64]  # (n_pairs,), the mean GCC peak
    projection: NDArray[np.float64] | None = None  # (n_pairs, n_dims), applied to the delays if given
    n_components: int | None = None  # if given, the delays are then reduced to this many principal components

    def __len__(self) -> int:
        return len(self.channels)

    def select(self, which: NDArray[np.intp] | NDArray[np.bool_]) -> "Pairs":
        projection = None if self.projection is None else self.projection[which]
        return replace(self, channels=self.channels[which], xcorr=self.xcorr[which], projection=projection)

    def best(self, count: int, by: NDArray[np.floating]) -> "Pairs":
        """The `count` pairs with the highest values, best first. Ties go to the higher xcorr."""
        return self.select(np.lexsort((-self.xcorr, -by))[:count])

    def channel_xcorr(self) -> NDArray[np.float64]:
        """Each channel's mean xcorr over the pairs that hold it, by channel index; 0 if none does."""
        sums = np.bincount(self.channels.ravel(), self.xcorr.repeat(2))
        return sums / np.bincount(self.channels.ravel()).clip(1)

    def against(self, reference: int) -> "Pairs":
        """The pairs that hold `reference`, with it as their first channel."""
        held = self.select((self.channels == reference).any(axis=1))
        others = held.channels.sum(axis=1) - reference
        return replace(held, channels=np.stack([np.full_like(others, reference), others], axis=1), projection=None)

    def columns(self, delays_s: NDArray[np.float32], of: "Pairs") -> NDArray[np.float32]:
        """These pairs' delays, out of those (n_frames, len(of)) of more pairs. A reversed pair has its sign changed."""
        places = {(b, a): (n, -1) for n, (a, b) in enumerate(of.channels.tolist())}
        places |= {(a, b): (n, 1) for n, (a, b) in enumerate(of.channels.tolist())}
        columns, signs = np.array([places[a, b] for a, b in self.channels.tolist()], np.intp).reshape(-1, 2).T
        return delays_s[:, columns] * signs.astype(np.float32)


@dataclass(frozen=True, eq=False)
class Peaks:
    """The highest peaks of each pair's cross-correlation in each frame, highest first, unsmoothed."""

    delays_s: NDArray[np.float32]  # (n_frames, n_pairs, n_best)
    heights: NDArray[np.float32]  # the same shape, 0 to 1; 0 where there is no such peak
    hop_s: float

    @property
    def centres_s(self) -> NDArray[np.float64]:
        return self.hop_s * (np.arange(len(self.heights)) + 0.5)


@dataclass(frozen=True, eq=False)
class Delays:
    """How much later each pair's second microphone hears the sound than its first."""

    pairs: tuple[tuple[str, str], ...]
    times_s: NDArray[np.float64]  # (n_frames,)
    raw_s: NDArray[np.float32]  # (n_frames, n_pairs), the highest peak
    smoothed_s: NDArray[np.float32]  # (n_frames, n_pairs)
    heights: NDArray[np.float32]  # (n_frames, n_pairs), of the highest peak
