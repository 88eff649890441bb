"""From each person's cues over ±2 s, beside the strongest of everyone's, to the chance that they speak.

`scripts/fit_activity.py` fits it.
"""

from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import expit

from .directions import Floats

DILATIONS = (1, 2, 4, 8, 16, 32, 3, 1)
CONTEXT = sum(DILATIONS)  # frames to either side


def chances(inputs: Floats) -> Floats:
    """(n_people, n_frames) probabilities."""
    weights = _weights()
    state = inputs @ weights["in"] + weights["in_bias"]
    for layer, step in enumerate(DILATIONS):
        before, now, after = weights["time"][layer]
        hidden = state @ now + (state.max(axis=0) @ weights["others"][layer] + weights["bias"][layer])
        hidden[:, step:] += state[:, :-step] @ before
        hidden[:, :-step] += state[:, step:] @ after
        state += np.maximum(hidden, 0) @ weights["back"][layer]
    return expit(state @ weights["out"] + weights["out_bias"])


@cache
def _weights() -> dict[str, Floats]:
    with np.load(Path(__file__).with_suffix(".npz")) as file:
        return {name: file[name].astype(np.float32) for name in file.files if name != "format_version"}
