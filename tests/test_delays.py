"""GCC-PHAT, the smoothing of its peaks, and the pair selectors."""

import itertools

import numpy as np
import pytest
from diarcore._bundled.diar_tdoa.peaks import best_peaks
from diarcore._bundled.diar_tdoa.smoothing import Smoothing, best_path

import diarcore
from diarcore.pairs import Pairs, Peaks
from synthetic import RATE, conversation, delayed, meeting, noise, open_array

RAW = {"align": [], "filter": []}


def long_window_gcc(first, second):
    """The definition: one transform of the whole window. Returns the best lag and its height, to 1/32 sample."""
    n, window = 2 * len(first), np.hanning(len(first))
    cross = np.fft.rfft(second * window, n) * np.fft.rfft(first * window, n).conj()
    curve = 32 * np.fft.irfft(cross / np.abs(cross), 32 * n)
    lags = np.arange(-480 * 32, 480 * 32)
    return lags[curve[lags].argmax()] / 32, curve[lags].max()


@pytest.mark.parametrize("lag", [0.0, 0.3, -1.5, 3.75, -77.2, 400.4])
def test_a_planted_fractional_delay_is_found(lag):
    x = noise(3)
    peaks = open_array([x, delayed(x, lag) + noise(3, 1, 0.03)], RAW).feature("gcc_peaks")
    assert peaks.delays_s.shape == (300, 1, 4)
    np.testing.assert_allclose(peaks.delays_s[30:-30, 0, 0] * RATE, lag, atol=0.06 if abs(lag) < 100 else 0.15)


@pytest.mark.parametrize("hop_s", [0.01, 0.25])
def test_short_frames_agree_with_the_long_window(hop_s):
    turns = conversation("ABAB", turn_s=3, pause_s=0)
    x = meeting(turns, {"A": (0, 2.3), "B": (11.6, 0)})
    x += 0.4 * np.roll(x, 900, axis=1)[::-1]  # an echo
    peaks = open_array(x, RAW | {"features.gcc_peaks.hop_s": hop_s}).feature("gcc_peaks")
    gaps = []
    for frame in np.unique((np.arange(0.4, 11.7, 0.13) / hop_s).astype(int)):
        centre = round(peaks.centres_s[frame] * RATE)
        gaps.append(peaks.delays_s[frame, 0, 0] * RATE - long_window_gcc(*x[:, centre - 4000 : centre + 4000])[0])
    assert np.mean(np.abs(gaps) < 0.15) > 0.95


@pytest.mark.parametrize("hop_s", [0.01, 0.25])
def test_a_change_of_delay_shows_when_it_happens(hop_s):
    x = noise(21)
    moved = np.concatenate([delayed(x, 5)[: 10 * RATE], delayed(x, -9)[10 * RATE :]])
    peaks = open_array([x, moved], RAW | {"features.gcc_peaks.hop_s": hop_s}).feature("gcc_peaks")
    assert hop_s * np.sum(peaks.delays_s[:, 0, 0] > 0) == pytest.approx(10, abs=0.021)


def test_the_second_peak_is_the_second_source():
    a, b = noise(2), noise(2, 1, 0.07)
    peaks = open_array([a + b, delayed(a, 10) + delayed(b, -25)], RAW).feature("gcc_peaks")
    np.testing.assert_allclose(peaks.delays_s[100, 0, :2] * RATE, [10, -25], atol=0.1)
    assert (np.diff(peaks.heights, axis=2) <= 0).all()


def test_peaks_are_those_of_the_finely_sampled_curve():
    spectrum = np.fft.rfft(np.random.default_rng(0).normal(0, 0.1, (2, 1024))) * (np.arange(513) < 300)
    lags, heights = best_peaks(np.fft.irfft(spectrum).astype(np.float32), np.array([0.25]), 200, 3)
    fine = np.roll(64 * np.fft.irfft(0.75 * spectrum[0] + 0.25 * spectrum[1], 64 * 1024), 200 * 64)[: 400 * 64 + 1]
    tops = np.flatnonzero((fine[1:-1] > fine[:-2]) & (fine[1:-1] > fine[2:])) + 1
    np.testing.assert_allclose(lags[0, 0], tops[fine[tops].argmax()] / 64 - 200, atol=0.05)
    for lag, height in zip(lags[0], heights[0], strict=True):
        nearest = tops[np.abs(tops / 64 - 200 - lag).argmin()]
        assert (lag, height) == (pytest.approx(nearest / 64 - 200, abs=0.05), pytest.approx(fine[nearest], rel=0.02))


def test_xcorr_is_the_long_windows_peak():
    x = noise(1)
    block = np.stack([x, delayed(x, 7.4) + noise(1, 1), delayed(x, -30) + noise(1, 2, 0.2)])
    pairs = np.array([[0, 1], [0, 2], [1, 2]])
    slow = [long_window_gcc(block[a], block[b])[1] for a, b in pairs]
    np.testing.assert_allclose(open_array(block, RAW).feature("xcorr").xcorr, slow, atol=0.03)


@pytest.mark.parametrize("seed", range(5))
def test_the_smoothing_path_is_the_best_of_all_paths(seed):
    rng, states = np.random.default_rng(seed), np.array(list(itertools.product((0, 1), repeat=2)))
    delays, scores = rng.normal(size=(2, 6, 2, 2)).astype(np.float32)

    def total(path):
        picked = np.arange(6)[:, None], np.arange(2), states[list(path)]
        return (
            scores[picked].sum() - 1.5 * np.sqrt(np.abs(np.diff(delays[picked], axis=0)).clip(0, 1).sum(axis=1)).sum()
        )

    assert tuple(best_path(delays, scores, states, 1.5)) == max(itertools.product(range(4), repeat=6), key=total)


def test_smoothing_rides_out_a_blip_holds_through_noise_and_follows_a_change():
    delays_s = np.tile(np.float32([0.001, -0.004]), (400, 5, 1))
    heights = np.tile(np.float32([0.5, 0.3]), (400, 5, 1))
    delays_s[50:53] = delays_s[300:] = -0.004, 0.001
    heights[300:, :, 1] = 0.05
    delays_s[100:130], heights[100:130] = (0.02, -0.02), 0.01
    smoothed = Smoothing().smooth(Peaks(delays_s, heights, 0.01))
    np.testing.assert_allclose(smoothed, np.repeat([0.001, -0.004], [300, 100])[:, None].repeat(5, 1), rtol=1e-5)


def test_the_selectors_prefer_the_clean_microphones():
    x = noise(6)
    mics = [delayed(x, 3 * c) + noise(6, c + 1, level) for c, level in enumerate([0.4, 0.05, 0.01, 0.3, 0.03])]
    assert open_array(mics, RAW | {"pairs.count": 3}).pairs.channels.tolist() == [[2, 4], [1, 2], [1, 4]]
    assert open_array(mics, RAW | {"pairs": "baseline"}).pairs.channels.tolist() == [[2, 0], [2, 1], [2, 3], [2, 4]]
    chain = [{"use": "xcorr_pairs", "count": 3}, "baseline"]
    assert open_array(mics, RAW | {"pairs": chain}).pairs.channels.tolist() == [[2, 4], [2, 1]]


def test_ties_between_pairs_go_to_the_higher_xcorr():
    pairs = Pairs(np.array([[0, 1], [0, 2], [1, 2]]), np.array([0.1, 0.3, 0.2]))
    assert pairs.best(2, by=np.array([5.0, 1.0, 5.0])).channels.tolist() == [[1, 2], [0, 1]]


def test_delays_from_python_have_their_sign_and_unit():
    x = noise(2)
    found = diarcore.delays(np.stack([x, delayed(x, 16) + noise(2, 1, 0.02)]), sample_rate=RATE)
    assert found.pairs == (("array:1", "array:2"),)
    np.testing.assert_allclose(found.smoothed_s[30:-30], 0.001, atol=1e-5)
    with pytest.raises(diarcore.DiarError, match="two different microphones"):
        diarcore.delays(x, sample_rate=RATE)
