"""Each pitch and glottal stream, on vowels whose pitch, formants, noise and glottal pulse are known."""

import numpy as np
import pytest
from diarcore._bundled.diar_glottal import source
from diarcore._bundled.diar_glottal.lpc import lpc
from diarcore._bundled.diar_glottal.lsf import line_frequencies
from diarcore._bundled.diar_glottal.rapt import load
from scipy import signal

from synthetic import RATE, noise
from vowels import AH, EH, STREAMS, analysed, flow, usual, vowel


@pytest.mark.parametrize("hz", [65, 100, 150, 220, 400, 450])
def test_the_pitch_is_found(hz):
    assert np.exp(usual(vowel(flow(hz)), "lf0")) == pytest.approx([hz], rel=0.002)


def test_a_glide_is_followed_on_time_and_dlif0_is_its_slope():
    run = analysed(vowel(flow(100 * 2 ** (np.arange(RATE) / RATE))))
    lif0, dlif0 = run.feature("lif0"), run.feature("dlif0")
    late_s = lif0.centres_s - np.log2(np.exp(lif0.values[:, 0]) / 100)
    assert abs(np.median(late_s[10:-10])) < 0.003
    assert dlif0.values[10:-10].mean() == pytest.approx(np.log(2) / 100, rel=0.03)


def test_gaps_are_zeros_or_the_mean_of_their_ends():
    hiss = noise(0.5, level=0.01)
    samples = np.concatenate([hiss, vowel(flow(100)), hiss, vowel(flow(200)), np.zeros(RATE // 2, np.float32)])
    run, times_s = analysed(samples), np.array([0.25, 1.0, 1.75, 2.5, 3.25])
    assert np.exp(run.feature("lif0").at(times_s)[:, 0]) == pytest.approx([100, 100, 150, 200, 200], rel=0.03)
    for name in STREAMS.keys() - {"lif0", "dlif0"}:
        assert run.feature(name).at(times_s).any(axis=1).tolist() == [False, True, False, True, False]
    zeros, filled = run.feature("hnr").values, analysed(samples, {"features.hnr.unvoiced": "bridged"}).feature("hnr")
    voiced = np.flatnonzero(zeros.any(axis=1))
    assert np.array_equal(filled.values[voiced], zeros[voiced])
    assert filled.values[175] == pytest.approx((zeros[voiced[voiced < 175][-1]] + zeros[voiced[voiced > 175][0]]) / 2)


def test_a_faint_hum_and_a_high_buzz_are_unvoiced_but_a_soft_voice_is_not():
    loud, times_s = vowel(flow(120)), np.arange(4) + 0.5
    whistle = 0.3 * np.sin(2 * np.pi * 6000 * np.arange(RATE) / RATE)
    samples = np.concatenate([loud, 0.03 * loud, 0.003 * loud, loud + whistle])
    assert (analysed(samples).feature("f0").at(times_s)[:, 0] > 0).tolist() == [True, True, False, False]
    lax = {"features.f0.range_db": 60, "features.f0.max_crossings_hz": 16000}
    assert analysed(samples, lax).feature("f0").at(times_s).all()


@pytest.mark.parametrize("formants", [AH, EH])
def test_lsf_holds_the_formants_whatever_the_pulse(formants):
    for closing in (0.1, 0.25):
        hz, response = signal.freqz(
            1, polynomial(usual(vowel(flow(100, closing=closing), formants), "lsf")), 4096, fs=RATE
        )
        peaks = signal.find_peaks(20 * np.log10(np.abs(response)), prominence=3)[0]
        assert hz[peaks[:3]] == pytest.approx(formants[:3], rel=0.04)


def test_lsfsource_follows_the_pulse_and_not_the_vowel():
    (pressed, pressed_eh), (soft, soft_eh) = (
        [usual(vowel(flow(100, 1, *shape), formants), "lsfsource")[0] for formants in (AH, EH)]
        for shape in ((0.3, 0.08), (0.5, 0.3))
    )
    assert pressed - soft > 5 * max(abs(pressed - pressed_eh), abs(soft - soft_eh))


@pytest.mark.parametrize("hz", [110, 220])
def test_hnr_falls_as_breath_grows(hz):
    ratios = [usual(vowel(flow(hz), breath=noise(1, level=level)), "hnr") for level in (0.01, 0.1, 0.3)]
    assert (np.diff(ratios, axis=0) < -1).all()


@pytest.mark.parametrize("band", range(4))
def test_hnr_falls_in_the_band_that_holds_the_noise(band):
    spectrum = np.fft.rfft(noise(1, level=0.7 if band == 0 else 0.3))
    breath = np.fft.irfft(spectrum * (np.arange(len(spectrum)) // 2000 == band))
    fall = usual(vowel(flow(110), breath=noise(1, 1, 0.01)), "hnr") - usual(vowel(flow(110), breath=breath), "hnr")
    assert fall[band] > 6
    assert np.delete(fall, band).max() < fall[band] / 2


@pytest.mark.parametrize("formants", [AH, EH])
@pytest.mark.parametrize("shape", [(0.3, 0.08), (0.4, 0.16), (0.5, 0.3)])
def test_the_measures_of_the_source_are_those_of_the_planted_pulse(formants, shape):
    pulses = flow(100, 1, *shape)
    samples, levels = vowel(pulses, formants), 20 * np.log10(np.abs(np.fft.rfft(pulses))[100:1100:100])
    assert usual(samples, "naq") == pytest.approx([2 * shape[1] / np.pi], rel=0.25)
    assert usual(samples, "h1h2") == pytest.approx([levels[0] - levels[1]], abs=2)
    assert usual(samples, "harmonics") == pytest.approx(levels[0] - levels[1:], abs=7.5)


@pytest.mark.parametrize("hz", [64.0, 173.0, 500.0])
def test_harmonics_of_a_known_flow_are_exact(hz):
    levels = np.array([0, -3, -12, -8, -20, -15, -25, -22, -30, -28])
    pulses = 10 ** (levels / 20) @ np.sin(2 * np.pi * hz / RATE * np.outer(np.arange(1, 11), np.arange(801)))
    found = source.harmonics(source.levels_db(np.diff(pulses)[None].astype(np.float32)), np.float32([hz]))
    assert found[0] == pytest.approx(-levels[1:], abs=0.5)


@pytest.mark.parametrize("change", [lambda x: -x, lambda x: 1e-4 * x, lambda x: x + 0.3])
def test_polarity_level_and_offset_change_nothing(change):
    samples = vowel(flow(120), breath=noise(1, level=0.05))
    plain, changed = analysed(samples), analysed(change(samples))
    for name in STREAMS:
        np.testing.assert_allclose(changed.feature(name).values[10:-10], plain.feature(name).values[10:-10], atol=0.02)


@pytest.mark.parametrize("order", [2, 10, 30])
def test_lpc_and_lsf_are_sptks(order):
    load()
    import pysptk

    samples, window = vowel(flow(130), breath=noise(1, level=0.3))[4000:4400].astype(float), np.hanning(400)
    theirs, ours = pysptk.lpc(samples * window, order), lpc(samples, window, order)
    assert ours[1:] == pytest.approx(theirs[1:], abs=1e-4)
    assert line_frequencies(ours[None])[0] == pytest.approx(
        pysptk.lpc2lsp(theirs, numsp=2048, maxiter=16)[1:], abs=1e-3
    )


def test_line_frequencies_closer_than_the_grid_are_parted():
    lsf = np.array([0.3, 0.5, 0.5004, 0.5008, 0.5012, 1.5, 2.0, 2.5])
    assert line_frequencies(polynomial(lsf)[None])[0] == pytest.approx(lsf, abs=1e-6)


def polynomial(lsf):
    p, q = (np.poly(np.exp(1j * np.r_[own, -own].astype(float))).real for own in (lsf[::2], lsf[1::2]))
    return (np.convolve(p, [1, 1]) + np.convolve(q, [1, -1]))[:-1] / 2
