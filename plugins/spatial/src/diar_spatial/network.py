"""The activity network: each person's cues over ±2 s, beside the strongest of everyone's, to the odds that they speak."""

from functools import cache
from pathlib import Path

import numpy as np

from .directions import Floats

DILATIONS = (1, 2, 4, 8, 16, 32, 1)
CONTEXT = sum(DILATIONS)  # frames to either side


def cues(shares: Floats, said: Floats, counts: Floats, n_channels: int) -> Floats:
    """(n_people, n_frames, n_cues), from band shares, the turns so far, and the chances of one and of two speakers."""
    n_people, n_frames = said.shape
    parts = np.sqrt(shares[:, :, :, :2]).reshape(len(shares), n_frames, -1)
    power = np.log1p(shares[:, :, 1, 2]) / 5
    totals = shares[:, :, 0].sum(axis=0)
    ratios = (shares[:, :, :, :2].sum(axis=4) / (totals[:, None, :2].sum(axis=3) + 0.03)).reshape(len(shares), n_frames, -1)
    common = np.hstack(
        [
            np.sqrt(totals[:, :2]).reshape(n_frames, -1),
            np.log1p(totals[:, 2]) / 5,
            *ratios[-2:],
            counts,
            np.full((n_frames, 1), np.log2(n_channels) / 3),
        ]
    )
    own = parts[:-2], power[:-2], ratios[:-2], said[:, :, None], np.broadcast_to(common, (n_people, *common.shape))
    return np.concatenate(own, axis=2, dtype=np.float32)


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
    return 0.5 + 0.5 * np.tanh((state @ weights["out"] + weights["out_bias"]) / 2)


@cache
def _weights() -> dict[str, Floats]:
    with np.load(Path(__file__).with_suffix(".npz")) as file:
        return {name: file[name].astype(np.float32) for name in file.files if name != "format_version"}
