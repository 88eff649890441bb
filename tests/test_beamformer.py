import numpy as np
import pytest
from diarcore._bundled.diar_tdoa.beamformer import channel_weights, level_gains, mean_correlations, steer
from diarcore._bundled.diar_tdoa.selectors import reference_channel
from scipy import signal

from synthetic import RATE, conversation, delayed, meeting, noise, open_array, snr_db, whole


def test_steering_is_a_fractional_delay():
    x = signal.sosfilt(signal.butter(8, 0.5, output="sos"), noise(0.1)).astype(np.float32)
    out = np.empty((3, 500), np.float32)
    steer(out, np.stack([x, x, x]), np.array([100, 100.5, 98.2]))
    np.testing.assert_allclose(out[0], x[100:600], atol=1e-6)
    assert snr_db(out[1], delayed(x, -100.5)[:500]) > 35
    assert snr_db(out[2], delayed(x, -98.2)[:500]) > 35


def test_four_microphones_gain_nearly_six_db_on_the_references_timeline():
    turns, lags = conversation("ABAB", 5, 0), {"A": (0, 12.5, -7.3, 40), "B": (0, -20, 9.1, -3.4)}
    clean, noisy = (meeting(turns, lags, hiss=hiss)[:, : 20 * RATE - 77] for hiss in (0, 0.02))
    run = open_array(noisy, {"filter": []})
    enhanced, reference = whole(run.enhanced)[0], reference_channel(run.feature("xcorr"))
    assert len(enhanced) == noisy.shape[1]
    assert np.abs(enhanced).max() == pytest.approx(0.9)
    assert snr_db(enhanced, clean[reference]) > snr_db(noisy[reference], clean[reference]) + 5


def test_the_windows_sum_to_one_up_to_both_ends():
    x = noise(9.1)
    assert snr_db(whole(open_array([x, 0.1 * x], {"align": [], "filter": []}).enhanced)[0], x) > 60


def test_levels_ignore_a_slam():
    x = noise(200)
    slammed = x.copy()
    slammed[RATE] = 1.5
    run = open_array([x, 0.1 * x, slammed], {"align": []})
    gains = level_gains(run.channels.signal, 10 * RATE, run)
    assert gains / gains[0] == pytest.approx([1, 10, 1], rel=0.15)


def test_correlations_are_means_over_the_other_channels():
    x = np.random.default_rng(0).normal(size=(3, 50))
    x -= x.mean(axis=1, keepdims=True)
    np.testing.assert_allclose(mean_correlations((x @ x.T)[None])[0], (np.corrcoef(x).sum(axis=1) - 1) / 2)


def test_weights_start_even_follow_the_correlations_and_mute_a_bad_hop():
    correlations = np.tile([0.8, 0.8, 0.4], (200, 1))
    correlations[150, 2] = 0.06
    weights = channel_weights(correlations, adaptation=0.05, mute_under=0.25)
    np.testing.assert_allclose(weights[0], 1 / 3)
    np.testing.assert_allclose(weights[1], 0.95 / 3 + 0.05 * np.array([0.4, 0.4, 0.2]))
    np.testing.assert_allclose(weights[149], [0.4, 0.4, 0.2], atol=1e-3)
    np.testing.assert_allclose(weights[150], [0.5, 0.5, 0])
    assert weights[151, 2] > 0.18
