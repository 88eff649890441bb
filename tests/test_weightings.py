"""The weightings of the cross-correlation, against Knapp and Carter's formulas and on planted delays."""

import numpy as np
import pytest
from diarcore._bundled.diar_tdoa.gcc import Correlator
from diarcore._bundled.diar_tdoa.weightings import MOST_COHERENCE
from scipy import signal

import diarcore
from diarcore.audio.signal import Signal
from synthetic import RATE, conversation, delayed, meeting, noise, open_array, snr_db, whole

WEIGHTINGS = ["phat", "none", "roth", "scot", "eckart", "hannan_thomson"]


def run_with(weighting, audio):
    keys = ["features.xcorr", "features.gcc_peaks", "features.coarse_delays", "beamform"]
    return open_array(audio, {"align": [], "filter": []} | {f"{key}.weighting": weighting for key in keys})


def textbook(weighting, first, second):
    """ψ·G₁₂ from the spectra (n_frames, n_fft) of two channels, scaled so that full coherence gives 1."""
    if weighting == "phat":
        cross = second * first.conj()
        return np.fft.ifft(np.mean(cross / np.abs(cross), axis=0)).real
    if weighting == "eckart":  # its estimate of the noise holds for channels of equal level
        first, second = (x / np.sqrt(np.mean(np.abs(x) ** 2, axis=0)) for x in (first, second))
    g11, g22, g12 = (np.mean(b * a.conj(), axis=0) for a, b in [(first, first), (second, second), (first, second)])
    squared_coherence = np.abs(g12) ** 2 / (g11 * g22)
    assert squared_coherence.real.max() < MOST_COHERENCE**2
    psi = {
        "none": 1,
        "roth": 1 / g11,
        "scot": 1 / np.sqrt(g11 * g22),
        "eckart": np.abs(g12) / ((g11 - np.abs(g12)) * (g22 - np.abs(g12))),
        "hannan_thomson": squared_coherence / (np.abs(g12) * (1 - squared_coherence)),
    }[weighting]
    return (np.fft.ifft(psi * g12) / np.mean(psi * np.sqrt(g11 * g22))).real


@pytest.mark.parametrize("weighting", WEIGHTINGS)
def test_the_correlation_is_the_textbooks(weighting):
    x = noise(3)
    first = signal.lfilter([1], [1, -0.7], x + noise(3, 1, 0.08))
    audio = Signal.from_array(np.stack([first, 0.2 * (delayed(x, 11.3) + noise(3, 2))]))
    correlator = Correlator(audio, np.array([[0, 1]]), 2.0, 0.03, weighting)
    [[found]] = correlator.windows(2, 2, 5)
    for curve, start in zip(found, (2, 7), strict=True):
        frames = np.stack([audio.read_frames(range(t, t + 1), 800, 1024) for t in range(start, start + 40)], axis=1)
        spectra = np.fft.fft(frames * np.sin(np.pi * (np.arange(1024) + 0.5) / 1024))
        np.testing.assert_allclose(curve, textbook(weighting, *spectra), atol=2e-5)


@pytest.mark.parametrize("weighting", WEIGHTINGS)
@pytest.mark.parametrize("lag", [0.3, -77.2])
def test_a_planted_delay_is_found_whatever_the_gains(weighting, lag):
    x = noise(3)
    audio = np.stack([x, delayed(x, lag) + noise(3, 1, 0.05)])
    usual, quiet = run_with(weighting, audio), run_with(weighting, audio * [[1e-2], [1e-4]])
    np.testing.assert_allclose(usual.feature("delays").values[30:-30] * RATE, lag, atol=0.1)
    np.testing.assert_allclose(usual.feature("coarse_delays").values[1:-1] * RATE, lag, atol=0.1)
    np.testing.assert_allclose(*(run.feature("gcc_peaks").heights[:, 0, 0] for run in (usual, quiet)), atol=1e-3)


@pytest.mark.parametrize("weighting", WEIGHTINGS)
def test_heights_run_from_silence_through_chance_to_a_copy(weighting):
    x = noise(3)
    others = [np.zeros_like(x), noise(3, 1), delayed(x, 5) + noise(3, 2), delayed(x, 5)]
    run = run_with(weighting, [x, *others, np.zeros_like(x)])
    silence, chance, half, copy = run.feature("xcorr").xcorr[:4]
    assert silence == 0 < chance < 0.1 < 0.55 < half < 0.8 < 0.98 < copy <= 1
    assert np.isfinite(run.feature("xcorr").xcorr).all()


@pytest.mark.parametrize("weighting", WEIGHTINGS)
def test_only_the_plain_correlation_follows_a_loud_rumble(weighting):
    x, rumble = noise(3), 30 * signal.sosfilt(signal.butter(8, 300, fs=RATE, output="sos"), noise(3, 1))
    run = run_with(weighting, [x + rumble, delayed(x, 40) + delayed(rumble, -40)])
    expected = -40 if weighting == "none" else 40
    for name in ("delays", "coarse_delays"):
        assert np.median(run.feature(name).values) * RATE == pytest.approx(expected, abs=1)


def test_the_beamformer_takes_a_weighting():
    turns, lags = conversation("AB", 4, 0), {"A": (0, 12.5, -7.3, 40), "B": (0, -20, 9.1, -3.4)}
    clean, noisy = (meeting(turns, lags, hiss=hiss) for hiss in (0, 0.02))
    enhanced = [whole(run_with(weighting, noisy).enhanced)[0] for weighting in WEIGHTINGS]
    assert len({x.tobytes() for x in enhanced}) == len(WEIGHTINGS)
    for x in enhanced:
        assert max(snr_db(x, channel) for channel in clean) > snr_db(noisy[0], clean[0]) + 4


def test_an_unknown_weighting_is_refused_with_the_choices():
    with pytest.raises(diarcore.DiarError, match=r"beamform\.weighting: input should be 'phat', 'none', 'roth'"):
        diarcore.load_recipe("rt09_baseline", ["beamform.weighting=ml"])
