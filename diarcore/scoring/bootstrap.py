"""Whether one system beats another beyond the luck of which meetings were recorded."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

RESAMPLES = 10_000
_BLOCK = 500  # resamples in memory at once


@dataclass(frozen=True)
class Difference:
    """A pooled error rate less the baseline's, in points of percent. Negative is better."""

    value: float
    low: float  # the 95% interval
    high: float
    p: float  # two-sided


def paired_bootstrap(
    errors_s: Sequence[float], baseline_errors_s: Sequence[float], reference_s: Sequence[float], seed: int = 0
) -> Difference | None:
    """Each argument has a time for each meeting. None with fewer than two meetings that hold speech.

    Meetings are drawn with replacement, the same ones for both systems, and pooled. p is twice the share of draws on
    the rarer side of zero. It is at least 2^(1−n), the chance that n meetings all favour one of two equal systems.
    """
    if np.count_nonzero(reference_s) < 2:
        return None
    n = len(reference_s)
    # Whole microseconds add up exactly, so that equal systems differ by exactly zero.
    own_us, baseline_us, whole_us = np.rint(1e6 * np.array([errors_s, baseline_errors_s, reference_s]))
    excess_us = own_us - baseline_us
    generator = np.random.default_rng(seed)
    blocks = (generator.integers(n, size=(_BLOCK, n)) for _ in range(RESAMPLES // _BLOCK))
    excess, whole = np.hstack([(excess_us[drawn].sum(axis=1), whole_us[drawn].sum(axis=1)) for drawn in blocks])
    draws = 100 * excess[whole > 0] / whole[whole > 0]
    low, high = np.percentile(draws, [2.5, 97.5])
    rarer = min(np.count_nonzero(draws <= 0), np.count_nonzero(draws >= 0))
    p = min(1.0, max(2 * (rarer + 1) / (len(draws) + 1), 2.0 ** (1 - n)))
    return Difference(float(100 * excess_us.sum() / whole_us.sum()), float(low), float(high), float(p))
