"""The best path through an ergodic HMM whose states each last a minimum time."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from diarcore.numerics.jit import kernel


def min_duration_path(scores: NDArray[np.floating], min_frames: ArrayLike, log_entry: float) -> NDArray[np.intp]:
    """The labels (n_frames,) that maximise Σ scores[t, label[t]] + log_entry · (number of changes).

    `scores` is (n_frames, n_states). Every stretch of state k lasts at least `min_frames` (one number, or one a
    state), or all the frames if there are fewer. Staying costs nothing, and a state is entered only from another.
    """
    n_frames, n_states = scores.shape
    if n_frames == 0:
        return np.empty(0, np.intp)
    durations = np.broadcast_to(min_frames, n_states).clip(1, n_frames).astype(np.intp)
    return _decode(np.ascontiguousarray(scores, np.float32), durations, float(log_entry))


@kernel
def _decode(scores: NDArray[np.float32], durations: NDArray[np.intp], log_entry: float) -> NDArray[np.intp]:
    """One state a label in place of a chain of them: a new stretch takes its first frames at once, as a moving sum."""
    n_frames, n_states = scores.shape
    best = np.full(n_states, -np.inf)  # of paths up to now that end in a full-length stretch of each state
    window = np.zeros(n_states)  # the sum of each state's last `duration` scores
    entered = np.zeros((n_frames + 1, n_states), np.bool_)
    top = np.full((n_frames + 1, 2), -np.inf)  # the two highest of `best` after each frame, and their states
    top_state = np.zeros((n_frames + 1, 2), np.intp)
    for t in range(1, n_frames + 1):
        for k in range(n_states):
            start = t - durations[k]
            window[k] += scores[t - 1, k]
            best[k] += scores[t - 1, k]
            if start > 0:
                window[k] -= scores[start - 1, k]
            if start >= 0:
                before = 0.0 if start == 0 else top[start, int(top_state[start, 0] == k)] + log_entry
                if before + window[k] > best[k]:
                    best[k], entered[t, k] = before + window[k], True
            if best[k] > top[t, 0]:
                top[t, 1], top_state[t, 1] = top[t, 0], top_state[t, 0]
                top[t, 0], top_state[t, 0] = best[k], k
            elif best[k] > top[t, 1]:
                top[t, 1], top_state[t, 1] = best[k], k
    labels = np.empty(n_frames, np.intp)
    t, k = n_frames, top_state[n_frames, 0]
    while t > 0:
        start = t - durations[k] if entered[t, k] else t - 1
        labels[start:t] = k
        if entered[t, k]:
            k = top_state[start, int(top_state[start, 0] == k)]
        t = start
    return labels
