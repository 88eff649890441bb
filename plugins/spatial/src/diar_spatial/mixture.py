"""A mixture of complex angular Gaussians in each bin: p(z) ∝ (zᴴ·B⁻¹·z)^−M, for B of determinant 1."""

import numpy as np
from numpy.typing import NDArray

from diarcore.numerics.jit import kernel

from .covariance import add_weighted, outer, quadratic_form, unpack
from .directions import N_BINS, Floats

BAND_EDGES = (0, 32, 80, 176, N_BINS)  # 125, 625, 1375, 2875 and 5125 Hz
N_BANDS = len(BAND_EDGES) - 1


def inverse(scatter: Floats, background: Floats) -> Floats:
    """B⁻¹ as a quadratic form, from Σ w·z·zᴴ. Where that rests on few frames, it leans on the background."""
    matrices, prior = unpack(scatter), unpack(background)
    count = matrices.shape[-1]
    prior /= np.trace(prior, axis1=1, axis2=2).real[:, None, None] + 1e-30
    matrices += prior
    matrices += (1e-4 * np.trace(matrices, axis1=1, axis2=2).real[:, None, None] + 1e-9) / count * np.eye(count)
    scale = np.exp(np.linalg.slogdet(matrices)[1] / count)
    return quadratic_form(np.linalg.inv(matrices) * scale[:, None, None])


@kernel
def _posteriors(rows: Floats, forms: Floats, priors: Floats, distances: Floats, out: Floats) -> None:
    """One frame's zᴴ·B⁻¹·z and posteriors, both (n_classes, n_bins). Classes without a prior are skipped."""
    count = round(np.sqrt(len(rows)))
    least, total = np.full(N_BINS, 1e30, np.float32), np.zeros(N_BINS, np.float32)
    for k in range(len(forms)):
        if priors[k] > 0:
            distance = distances[k]
            _sum_of_products(rows, forms[k], distance)
            for f in range(N_BINS):
                distance[f] = max(distance[f], np.float32(1e-6))
                least[f] = min(least[f], distance[f])
    ratio = np.empty(N_BINS, np.float32)
    for k in range(len(forms)):
        share, distance = out[k], distances[k]
        share[:] = priors[k]
        if priors[k] > 0:
            for f in range(N_BINS):
                ratio[f] = max(least[f] / distance[f], np.float32(0.03))
            for _ in range(min(count, 16)):
                for f in range(N_BINS):
                    share[f] *= ratio[f]
            for f in range(N_BINS):
                total[f] += share[f]
    _normalise(out, total)


@kernel
def _sum_of_products(a: Floats, b: Floats, out: Floats) -> None:
    """Over the rows, four at a time, since storing the sums is what costs."""
    out[:] = 1e-6
    x, y, odd = a.ravel(), b.ravel(), len(a) % 4
    for row in range(odd):
        u, v = a[row], b[row]
        for f in range(N_BINS):
            out[f] += u[f] * v[f]
    for row in range(odd, len(a), 4):
        u, v = x[row * N_BINS :], y[row * N_BINS :]
        for f in range(N_BINS):
            g, h, i = f + N_BINS, f + 2 * N_BINS, f + 3 * N_BINS
            out[f] += u[f] * v[f] + u[g] * v[g] + u[h] * v[h] + u[i] * v[i]


@kernel
def _normalise(shares: Floats, total: Floats) -> None:
    for f in range(N_BINS):
        total[f] = np.float32(1) / (total[f] + np.float32(1e-35))
    for k in range(len(shares)):
        for f in range(N_BINS):
            shares[k, f] *= total[f]


@kernel
def accumulate(
    units: Floats, weights: Floats, kinds: NDArray[np.intp], priors: Floats, forms: Floats, totals: Floats
) -> None:
    """One step of EM: add each frame to `totals` of the classes that have a prior in it, (n_frames, n_classes).

    Class k weighs the bins by `weights[kinds[k]]`.
    """
    rows = np.empty(forms.shape[1:], np.float32)
    distances, shares = np.empty((len(forms), N_BINS), np.float32), np.empty((len(forms), N_BINS), np.float32)
    weight = np.empty(N_BINS, np.float32)
    for t in range(len(units)):
        if priors[t].any():
            outer(units[t], rows)
            _posteriors(rows, forms, priors[t], distances, shares)
            for k in range(len(forms)):
                if priors[t, k] > 0:
                    own = weights[kinds[k], t]
                    for f in range(N_BINS):
                        weight[f] = own[f] * shares[k, f] / max(distances[k, f], np.float32(0.01))
                    add_weighted(totals[k], rows, weight)


@kernel
def band_shares(units: Floats, weights: Floats, priors: Floats, forms: Floats, owners: NDArray[np.intp]) -> Floats:
    """Each owner's posteriors, weighed by each of `weights` and averaged over each band.

    It is (n_owners, n_frames, 2, n_weights, n_bands): under the priors given, and under priors fitted to the frame.
    """
    n_owners = owners.max() + 1
    out = np.empty((n_owners, len(units), 2, len(weights), N_BANDS), np.float32)
    rows = np.empty(forms.shape[1:], np.float32)
    distances, shares = np.empty((len(forms), N_BINS), np.float32), np.empty((len(forms), N_BINS), np.float32)
    owned, total = np.empty((n_owners, N_BINS), np.float32), np.empty(N_BINS, np.float32)
    for t in range(len(units)):
        outer(units[t], rows)
        _posteriors(rows, forms, priors[t], distances, shares)
        owned[:] = 0
        for k in range(len(forms)):
            into = owned[owners[k]]
            for f in range(N_BINS):
                into[f] += shares[k, f]
        for fitted in range(2):
            total[:] = 0
            for n in range(n_owners):
                for w in range(len(weights)):
                    for band in range(N_BANDS):
                        first, last = BAND_EDGES[band], BAND_EDGES[band + 1]
                        share, weight, mean = owned[n, first:last], weights[w, t, first:last], np.float32(0)
                        for f in range(len(share)):
                            mean += share[f] * weight[f]
                        out[n, t, fitted, w, band] = mean / len(share)
                prior = (out[n, t, fitted, 0].sum() + np.float32(1e-3)) ** 2
                for f in range(N_BINS):
                    owned[n, f] *= prior
                    total[f] += owned[n, f]
            _normalise(owned, total)
    return out
