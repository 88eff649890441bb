"""The core's fast numerics against their slow definitions."""

import itertools

import numpy as np
import pytest
from scipy import special, stats

from diarcore.numerics.gmm import Gmm, moments
from diarcore.numerics.stft import hann, istft, power, stft
from diarcore.numerics.viterbi import min_duration_path
from diarcore.timeline import stretches
from synthetic import noise


def test_stft_is_the_transform_of_each_windowed_frame():
    x, window = noise(0.2), hann(300)
    slow = np.array([np.fft.rfft(x[i : i + 300] * window, 512) for i in range(0, len(x) - 299, 70)])
    np.testing.assert_allclose(stft(x, window, 70, 512), slow, atol=1e-5)
    np.testing.assert_allclose(stft(x, window, 70, 512, np.array([3, 9])), slow[[3, 9]], atol=1e-5)
    np.testing.assert_allclose(power(stft(x, window, 70, 512)), np.abs(slow) ** 2, atol=1e-4)


def test_istft_undoes_stft():
    x, window = noise(0.2), np.sqrt(hann(320))
    np.testing.assert_allclose(istft(stft(x, window, 160, 320), window, 160)[160:-160], x[160:-160], atol=1e-6)


@pytest.fixture
def mixture():
    rng = np.random.default_rng(0)
    model = Gmm(rng.dirichlet(np.ones(7)), rng.normal(size=(7, 5)), rng.uniform(0.05, 2, (7, 5)), floor=1e-3)
    x = rng.normal(0, 1.5, (5000, 5))
    joint = np.log(model.weights) + stats.norm.logpdf(x[:, None], model.means, np.sqrt(model.variances)).sum(axis=2)
    return model, x, joint


def test_likelihoods_are_those_of_the_formula(mixture):
    model, x, joint = mixture
    np.testing.assert_allclose(model.log_likelihoods(moments(x)), special.logsumexp(joint, axis=1), atol=1e-4)


def test_a_step_of_em_is_that_of_the_formula(mixture):
    model, x, joint = mixture
    shares = special.softmax(joint, axis=1)
    means = shares.T @ x / shares.sum(axis=0)[:, None]
    variances = np.einsum("ng,ngd->gd", shares, (x[:, None] - means) ** 2) / shares.sum(axis=0)[:, None]
    trained = model.trained(moments(x), 1)
    np.testing.assert_allclose(trained.weights, shares.mean(axis=0), atol=1e-5)
    np.testing.assert_allclose(trained.means, means, atol=1e-3)
    np.testing.assert_allclose(trained.variances, variances, atol=1e-3)


def test_fitting_finds_planted_gaussians():
    rng = np.random.default_rng(1)
    x = np.concatenate([rng.normal(-2, 0.3, (3000, 2)), rng.normal(1, 0.5, (1000, 2))])
    model = Gmm.fit(moments(x), 2, floor=1e-3, iterations=30)
    np.testing.assert_allclose(model.weights, [0.75, 0.25], atol=0.01)
    np.testing.assert_allclose(model.means, [[-2, -2], [1, 1]], atol=0.05)


def test_more_gaussians_than_frames_stay_finite_and_floored():
    data = moments(np.ones((2, 3)))
    model = Gmm.fit(data, 5, floor=0.01)
    assert model.variances.min() == 0.01
    assert np.isfinite(model.log_likelihoods(data)).all()


@pytest.mark.parametrize("log_entry", [-1.5, 0.0, 1.1])
@pytest.mark.parametrize("durations", [(1, 1, 1), (2, 2, 2), (3, 1, 2), (4, 4, 4)])
def test_viterbi_is_the_best_of_all_paths(durations, log_entry):
    paths = np.array(list(itertools.product(range(3), repeat=8)))
    paths = paths[[all(b - a >= durations[path[a]] for a, b in stretches(path)) for path in paths]]
    for seed in range(10):
        scores = np.random.default_rng(seed).normal(size=(8, 3))
        totals = scores[np.arange(8), paths].sum(axis=1) + log_entry * (np.diff(paths) != 0).sum(axis=1)
        assert min_duration_path(scores, durations, log_entry).tolist() == paths[totals.argmax()].tolist()


def test_viterbi_with_fewer_frames_than_the_minimum_or_one_state():
    assert min_duration_path(np.array([[0, 1], [0.5, 0]]), 250, 0).tolist() == [1, 1]
    assert min_duration_path(np.zeros((5, 1)), 2, 1.0).tolist() == [0] * 5
    assert min_duration_path(np.zeros((0, 2)), 2, 0).tolist() == []
