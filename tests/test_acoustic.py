"""The Wiener filter, the spectral features and the speech detector."""

import numpy as np
import pytest
import scipy.fft
import soundfile
from diarcore._bundled.diar_acoustic.wiener import Wiener
from scipy import ndimage, signal

from diarcore.audio.signal import Signal
from diarcore.numerics.mel import mel_bank
from diarcore.numerics.stft import hann
from diarcore.timeline import Spans, Turn
from synthetic import RATE, SHARED, babble, conversation, meeting, needs_shared, noise, open_array, snr_db, whole


def test_wiener_is_its_definition_across_blocks():
    x = meeting(conversation("AB"), hiss=0.01)[0]
    wiener, window = Wiener(), np.sqrt(hann(320))
    spectrum = wiener.noise_spectrum(Signal.from_array(x))
    padded = np.pad(x, (400, 800))
    spectra = np.array([np.fft.rfft(padded[i : i + 320] * window) for i in range(0, len(padded) - 319, 160)])
    powers = np.abs(spectra) ** 2 + 1e-30
    factor = np.interp(10 * np.log10(powers.sum(axis=1) / spectrum.sum()), [0, 20], [3.125, 1.25])
    gains = ndimage.uniform_filter(
        np.maximum(1 - factor[:, None] * spectrum / powers, wiener.gain_floor), 3, mode="nearest"
    )
    slow = np.zeros(len(padded))
    for i, frame in enumerate(np.fft.irfft(spectra * gains) * window):
        slow[160 * i : 160 * i + 320] += frame
    np.testing.assert_allclose(whole(open_array(x).filtered)[0], slow[400 : 400 + len(x)], atol=1e-5)


def test_wiener_learns_the_noise_from_the_pauses_and_not_from_digital_silence():
    x = np.concatenate([np.zeros(10 * RATE), meeting(conversation("AB"), hiss=0.01)[0]])
    assert np.median(Wiener().noise_spectrum(Signal.from_array(x))) == pytest.approx(160 * 0.01**2, rel=0.1)


def test_wiener_quietens_the_pauses_and_keeps_the_speech():
    clean, noisy = (meeting(conversation("AB"), hiss=hiss)[0] for hiss in (0, 0.005))
    filtered = whole(open_array(noisy).filtered)[0]
    assert 20 * np.log10(noisy[:RATE].std() / filtered[:RATE].std()) > 15
    assert snr_db(filtered, clean) > snr_db(noisy, clean)


def test_mfccs_are_their_definition():
    x = babble(12)
    mfcc = open_array(x, {"filter": []}).feature("mfcc")
    emphasised = signal.lfilter([1, -0.97], 1, np.pad(x, (160, 480)))
    frames = np.array([emphasised[160 * i : 160 * i + 480] for i in range(1200)]) * np.hamming(480)
    energies = np.abs(np.fft.rfft(frames, 512)) ** 2 @ mel_bank(32, 512, 0, 8000)
    slow = scipy.fft.dct(np.log(energies + 1e-7 * energies.mean()), norm="ortho")[:, 1:20]
    assert (mfcc.hop_s, mfcc.first_centre_s) == (0.01, 0.005)
    np.testing.assert_allclose(mfcc.values, slow, atol=2e-3)


def test_a_tone_falls_in_its_mel_band():
    centres_hz = 700 * (10 ** (np.linspace(0, 2595 * np.log10(1 + 8000 / 700), 34)[1:-1] / 2595) - 1)
    tone = np.sin(2 * np.pi * centres_hz[11] * np.arange(RATE) / RATE)
    assert open_array(tone, {"filter": []}).feature("log_mel").values[50].argmax() == 11


def test_voicing_tells_a_voice_from_noise():
    voicing = open_array(np.concatenate([babble(3), noise(3)]), {"filter": []}).feature("voicing").values[:, 0]
    assert np.median(voicing[:150]) > 0.6
    assert np.percentile(voicing[152:], 95) < 0.35


def speech_in(x):
    return Spans.of(open_array(x).regions)


@pytest.mark.parametrize("gain", [1e-3, 1, 30])
@pytest.mark.parametrize("hiss", [0, 0.001, 0.02])
def test_the_detector_finds_the_planted_turns(hiss, gain):
    turns = conversation("ABC")
    found = speech_in(gain * meeting(turns, hiss=hiss))
    np.testing.assert_allclose(found.edges_s, Spans.of(turns).edges_s, atol=0.12)


def test_short_gaps_are_bridged_and_long_ones_kept():
    found = speech_in(meeting([Turn(2, 5, "A"), Turn(5.5, 9, "A"), Turn(10.5, 14, "A")]))
    np.testing.assert_allclose(found.edges_s, [2, 9, 10.5, 14], atol=0.12)


def test_a_loud_rustle_is_not_speech():
    x = meeting([Turn(2, 8, "A"), Turn(16, 22, "A")])[0]
    x[11 * RATE : 13 * RATE] += noise(2)
    np.testing.assert_allclose(speech_in(x).edges_s, [2, 8, 16, 22], atol=0.12)


def test_speech_with_no_pause_is_all_speech():
    assert speech_in(babble(20)).duration_s > 19.5


@pytest.mark.parametrize("x", [np.zeros(5 * RATE), noise(20), 0.1 * signal.sawtooth(np.arange(9 * RATE) * 0.05)])
def test_silence_steady_noise_and_hum_hold_no_speech(x):
    assert len(speech_in(x)) == 0


@needs_shared
@pytest.mark.parametrize("change", [lambda x: x + 0.05, lambda x: np.pad(x, (0, 5 * RATE))], ids=["dc", "zeros"])
@pytest.mark.parametrize("name", ["trn04", "trn05", "trn07"])
def test_a_dc_offset_or_digital_silence_leaves_real_speech_where_it_was(name, change):
    x = soundfile.read(SHARED / "real" / name / f"{name}.flac")[0]
    before, after = speech_in(x), speech_in(change(x))
    assert ((before - after) | (after - before)).duration_s < 1.5
