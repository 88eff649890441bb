"""One delay a frame from the best peaks, chosen for continuity, after Anguera, Wooters and Hernando (2007)."""

import itertools

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from diarcore.components import Options
from diarcore.numerics.jit import kernel
from diarcore.pairs import Peaks

from .peaks import Floats

GROUP = 4  # pairs in one joint pass, which has 2^GROUP states


class Smoothing(Options):
    noise_percentile: float = Field(10.0, ge=0, lt=100)
    """Frames whose best peak is under this percentile of the pair's keep the last good delay."""
    min_height: float = Field(0.05, gt=0, le=1)
    """So do frames whose best peak is under this: about what unrelated noise reaches in half a second."""
    continuity_s: float = Field(0.2, ge=0)
    """What a jump costs: a peak must be e times higher for this long to be worth one."""
    jump_s: float = Field(0.00015, gt=0)
    """A change of delay this large is a whole jump; smaller ones cost in proportion."""

    def smooth(self, peaks: Peaks) -> Floats:
        """(n_frames, n_pairs) delays in seconds: each pair's two best paths, then the best mix of them across pairs."""
        n_frames, n_pairs, _ = peaks.heights.shape
        cost = self.continuity_s / peaks.hop_s
        smoothed = np.empty((n_frames, n_pairs), np.float32)
        for group in np.array_split(np.arange(n_pairs), -(-n_pairs // GROUP)):
            paths = [self._two_best(peaks.delays_s[:, pair], peaks.heights[:, pair], cost) for pair in group]
            jumps, scores = (np.stack(each, axis=1) for each in zip(*paths, strict=True))
            mixes = np.array(list(itertools.product((0, 1), repeat=len(group))))
            chosen = mixes[best_path(jumps, scores, mixes, cost)]
            smoothed[:, group] = np.take_along_axis(jumps, chosen[:, :, None], axis=2)[:, :, 0] * self.jump_s
        return smoothed

    def _two_best(self, delays_s: Floats, heights: Floats, cost: float) -> tuple[Floats, Floats]:
        """One pair's best path and the best that avoids it: delays in jumps, and scores, each (n_frames, 2)."""
        threshold = max(float(np.percentile(heights[:, 0], self.noise_percentile)), self.min_height)
        good = heights[:, 0] >= threshold
        if not good.any():
            return np.zeros((len(good), 2), np.float32), np.zeros((len(good), 2), np.float32)
        jumps, scores = delays_s[good] / np.float32(self.jump_s), np.log(heights[good].clip(1e-8))
        frames, states = np.arange(len(jumps)), np.arange(jumps.shape[1])[:, None]
        best = best_path(jumps[:, None], scores[:, None], states, cost)
        others = scores.copy()
        others[frames, best] -= 1e3
        both = np.stack([best, best_path(jumps[:, None], others[:, None], states, cost)], axis=1)
        last_good = (np.cumsum(good) - 1).clip(0)
        return np.take_along_axis(jumps, both, axis=1)[last_good], np.take_along_axis(scores, both, axis=1)[last_good]


@kernel
def best_path(delays: Floats, scores: Floats, states: NDArray[np.intp], cost: float) -> NDArray[np.intp]:
    """The states (n_frames,) that maximise Σ scores − cost · Σ sqrt(Σ over pairs of min(|change of delay|, 1)).

    `delays` and `scores` are (n_frames, n_pairs, n_peaks), and state s takes peak states[s, p] of pair p. The square
    root makes it cheaper for the pairs to jump together, as they do when the speaker changes.
    """
    n_frames, n_pairs, n_peaks = delays.shape
    n_states = len(states)
    came_from = np.zeros((n_frames, n_states), np.uint8)
    total, updated = np.zeros(n_states, np.float32), np.empty(n_states, np.float32)
    # roots[moves[r, s]] is the square root for a move from state r to s. Each pair is a digit of that index.
    roots, moves = np.zeros(n_peaks ** (2 * n_pairs), np.float32), np.zeros((n_states, n_states), np.uint32)
    for p in range(n_pairs):
        for r in range(n_states):
            for s in range(n_states):
                moves[r, s] += (states[s, p] * n_peaks + states[r, p]) * n_peaks ** (2 * p)
    penalty = np.float32(cost)
    for t in range(n_frames):
        roots[0], filled = 0, 1  # each pair adds a digit in place, its 0 last since that overwrites the sums so far
        for p in range(n_pairs if t else 0):
            for now in range(n_peaks - 1, -1, -1):
                for before in range(n_peaks - 1, -1, -1):
                    change = min(abs(delays[t, p, now] - delays[t - 1, p, before]), np.float32(1))
                    for i in range(filled):
                        roots[np.uint32((now * n_peaks + before) * filled + i)] = roots[i] + change
            filled *= n_peaks * n_peaks
        for i in range(filled):
            roots[i] = np.sqrt(roots[i])
        highest = np.float32(-np.inf)
        for s in range(n_states):
            best, source = np.float32(-np.inf), np.uint32(0)
            for turn in range(n_states):
                last = np.uint32(s + turn - n_states * (s + turn >= n_states))  # itself first, to win a tie
                value = total[last] - penalty * roots[moves[last, s]]
                source = last if value > best else source
                best = value if value > best else best
            updated[s], came_from[t, s] = best, source
            for p in range(n_pairs):
                updated[s] += scores[t, p, states[s, p]]
            highest = max(highest, updated[s])
        for s in range(n_states):
            total[s] = updated[s] - highest
    path = np.empty(n_frames, np.intp)
    path[-1] = np.argmax(total)
    for t in range(n_frames - 1, 0, -1):
        path[t - 1] = came_from[t, path[t]]
    return path
