"""Linear prediction, and iterative adaptive inverse filtering. A polynomial is A(z) = 1 + a₁z⁻¹ + … + aₚz⁻ᵖ."""

import numpy as np
from numpy.typing import NDArray

from diarcore.numerics.jit import kernel

Doubles = NDArray[np.float64]

LEAK = 0.99  # of the integrator that undoes the lips' radiation
PULSE_ORDER = 4  # of the glottal pulse's model between the two passes; more would take in formants
RUN_UP = 200  # samples before a frame, in which the filters settle


@kernel
def lpc(samples: Doubles, window: Doubles, order: int) -> Doubles:
    """By autocorrelation and Levinson's recursion, on the last `len(window)` samples. A floor keeps it stable."""
    x, r = samples[len(samples) - len(window) :] * window, np.empty(order + 1)
    for lag in range(order + 1):
        later, total = x[lag:], 0.0
        for i in range(len(later)):
            total += x[i] * later[i]
        r[lag] = total
    a, error = np.zeros(order + 1), r[0] * (1 + 1e-9) + 1e-200
    a[0] = 1
    for m in range(1, order + 1):
        k = 0.0
        for i in range(m):
            k -= a[i] * r[m - i]
        k /= error
        for i in range(m // 2 + 1):
            a[i], a[m - i] = a[i] + k * a[m - i], a[m - i] + k * a[i]
        error *= 1 - k * k
    return a


@kernel
def inverse_filter(samples: Doubles, a: Doubles) -> Doubles:
    """Through A(z), from rest."""
    out = samples.copy()
    for lag in range(1, len(a)):
        later, weight = out[lag:], a[lag]
        for i in range(len(later)):
            later[i] += weight * samples[i]
    return out


@kernel
def integrate(samples: Doubles) -> Doubles:
    out, total = np.empty_like(samples), 0.0
    for i in range(len(samples)):
        out[i] = total = LEAK * total + samples[i]
    return out


@kernel
def vocal_tract(speech: Doubles, window: Doubles, order: int) -> Doubles:
    """Alku's IAIF: twice over, take a model of the glottal pulse out of the speech, and fit the tract to the rest."""
    tract = lpc(inverse_filter(speech, lpc(speech, window, 1)), window, order)
    without_lips = integrate(speech)
    pulse = lpc(inverse_filter(without_lips, tract), window, PULSE_ORDER)
    return lpc(inverse_filter(without_lips, pulse), window, order)


@kernel
def split(
    samples: Doubles, centres: NDArray[np.intp], window: Doubles, length: int, tract_order: int, source_order: int
) -> tuple[Doubles, Doubles, NDArray[np.float32]]:
    """For each centre: the tract's polynomial, the glottal flow's, and `length` samples of the flow's derivative."""
    tracts, sources = np.empty((len(centres), tract_order + 1)), np.empty((len(centres), source_order + 1))
    derivatives, half = np.empty((len(centres), length), np.float32), len(window) // 2
    for t, centre in enumerate(centres):
        tracts[t] = vocal_tract(samples[centre - half - RUN_UP : centre + half], window, tract_order)
        around = samples[centre - length // 2 - tract_order : centre + length // 2]
        derivative, kept = inverse_filter(around, tracts[t])[tract_order:], derivatives[t]
        sources[t] = lpc(integrate(derivative[: length // 2 + half]), window, source_order)
        for i in range(length):
            kept[i] = derivative[i]
    return tracts, sources, derivatives
