"""The weightings ψ of the generalised cross-correlation, after Knapp and Carter (1976).

With the window's power spectra G₁₁ and G₂₂ and its coherence γ = G₁₂/√(G₁₁G₂₂), each ψ·G₁₂ is w·γ for some weight w of
each frequency. Divided by the mean of w, the correlation is a weighted mean of coherences: at most 1, at any gain.
"""

from collections.abc import Callable
from typing import Literal

import numpy as np

from diarcore.numerics.stft import Floats, Spectra

Weighting = Literal["phat", "none", "roth", "scot", "eckart", "hannan_thomson"]

MOST_COHERENCE = 0.9  # a few frames cannot tell |γ| from 1, where one frequency would take all the weight
TINY = np.float32(1e-15)

# w, from |γ|, √G₁₁ and √G₂₂. PHAT needs none of them, and is applied to each frame.
_WEIGHTS: dict[Weighting, Callable[[Floats, Floats, Floats], Floats]] = {
    "none": lambda coherence, first, second: first * second,
    "roth": lambda coherence, first, second: second / first,
    "scot": lambda coherence, first, second: np.ones_like(coherence),
    "eckart": lambda coherence, first, second: coherence / (1 - coherence) ** 2,
    "hannan_thomson": lambda coherence, first, second: coherence / (1 - coherence**2),
}


def weighted(cross: Spectra, first_power: Floats, second_power: Floats, weighting: Weighting) -> Spectra:
    """w·γ / mean(w), from G₁₂, G₁₁ and G₂₂, each (n_windows, n_fft / 2 + 1). Silence gives zeros."""
    first, second = np.sqrt(first_power) + TINY, np.sqrt(second_power) + TINY
    scale = 1 / (first * second)
    weights = _WEIGHTS[weighting](np.minimum(np.abs(cross) * scale, MOST_COHERENCE), first, second)
    mean = (weights[:, 1:] + weights[:, :-1]).mean(axis=1, keepdims=True) / 2  # over the negative frequencies too
    return cross * (scale * (weights / np.where(mean > 0, mean, 1)))
