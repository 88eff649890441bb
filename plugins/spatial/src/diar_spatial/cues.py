"""What the activity network is shown. The shipped weights are for exactly these numbers."""

import numpy as np

from .directions import Floats


def cues(shares: Floats, said: Floats, claims: Floats, counts: Floats, n_channels: int) -> Floats:
    """(n_people, n_frames, n_cues).

    They are made of the people's, the echo's and the noise's band shares, the turns so far, each person's claims,
    and the chances of one and of two speakers.
    """
    n_people, n_frames = said.shape
    totals = shares[:, :, 0].sum(axis=0)
    parts = np.sqrt(shares[:-2, :, :, :2]).reshape(n_people, n_frames, -1)
    power = np.log1p(shares[:-2, :, 1, 2]) / 5
    ratios = shares[:, :, :, :2].sum(axis=4) / (totals[:, None, :2].sum(axis=3) + 0.03)
    ratios = ratios.reshape(len(shares), n_frames, -1)
    common = np.hstack(
        [
            np.sqrt(totals[:, :2]).reshape(n_frames, -1),
            np.log1p(totals[:, 2]) / 5,
            *ratios[-2:],
            counts,
            np.full((n_frames, 1), np.log2(n_channels) / 3, np.float32),
        ]
    )
    usual = _against_the_usual(ratios[:-2, :, 1], power.mean(axis=2), said, totals[:, 1].sum(axis=1))
    own = said[:, :, None], parts, power, ratios[:-2], claims, usual
    return np.concatenate([*own, np.broadcast_to(common, (n_people, *common.shape))], axis=2, dtype=np.float32)


def _against_the_usual(ratio: Floats, level: Floats, said: Floats, weight: Floats) -> Floats:
    """How each person's model does while they speak alone, and how much of the others' speech it takes for theirs."""
    alone = said * (said.sum(axis=0) == 1) * weight
    support = alone.sum(axis=1) + 1
    leaks = ratio @ alone.T / support  # [k, j]: k's share while j speaks
    own = leaks.diagonal() + 0.4 / support
    np.fill_diagonal(leaks, 0)
    usual_level = (np.vecdot(level, alone) + 0.4) / support
    steady = [own, leaks.max(axis=1), 1 / np.sqrt(support)]
    changing = [leaks @ said, (leaks / (own + 0.05)) @ ratio, level - usual_level[:, None]]
    return np.stack([*(np.broadcast_to(value[:, None], said.shape) for value in steady), *changing], axis=2)
