"""From files and arrays to signals."""

import numpy as np
import pytest
import soundfile
import soxr

import diarcore
from diarcore import inputs
from diarcore.audio.signal import Moved, Signal
from diarcore.errors import DiarError
from synthetic import (
    RATE,
    babble,
    noise,
    open_array,
    snr_db,
    thesis,
    whole,
)


def channels_of(path):
    return diarcore.open_run(path, settings={"align": []}).channels


def test_a_signal_is_silent_outside_each_track():
    [track] = Signal.from_array(np.array([1.0, 2, 3])).tracks
    signal = Signal((track, Moved(track, delay=2, gain=-1)))
    assert signal.n_samples == 5
    assert signal.read(-1, 6).tolist() == [[0, 1, 2, 3, 0, 0, 0], [0, 0, 0, -1, -2, -3, 0]]
    assert not signal.read(-9, -2).any()
    assert not signal.read(7, 9).any()


def test_a_folder_may_mix_rates_formats_and_channel_counts(tmp_path):
    x = soxr.resample(soxr.resample(babble(10), RATE, 6000), 6000, RATE)
    soundfile.write(tmp_path / "mic10.WAV", soxr.resample(x, RATE, 44100), 44100, "FLOAT", format="WAV")
    soundfile.write(tmp_path / "mic2.flac", np.stack([soxr.resample(x, RATE, 48000)] * 2, axis=1), 48000)
    soundfile.write(tmp_path / "mic1.wav", soxr.resample(x, RATE, 8000), 8000)
    (tmp_path / "notes.txt").write_text("not audio")
    (tmp_path / "._mic1.wav").write_text("a resource fork")
    channels = channels_of(tmp_path)
    assert [microphone.name for microphone in channels.used] == ["mic1.wav", "mic2.flac:1", "mic2.flac:2", "mic10.WAV"]
    assert min(snr_db(row, x) for row in channels.signal.read(0, len(x))) > 40


def test_arrays_may_have_time_on_either_axis_and_hold_integers():
    x = np.stack([noise(1, 1), noise(1, 2)])
    np.testing.assert_array_equal(whole(open_array(x.T).channels.signal), x)
    np.testing.assert_allclose(whole(open_array((x * 32768).astype(np.int16)).channels.signal), x, atol=1e-4)


@pytest.mark.parametrize(
    ("samples", "rate", "message"),
    [
        (np.zeros(99), None, "sample_rate=16000"),
        (np.zeros((2, 2, 99)), RATE, "1 or 2 dimensions"),
        (np.zeros(0), RATE, "no audio samples"),
        (np.array([0, np.nan]), RATE, "NaN"),
    ],
)
def test_a_bad_array_is_explained(samples, rate, message):
    with pytest.raises(DiarError, match=message):
        thesis(samples, sample_rate=rate)


@pytest.mark.parametrize(
    ("folder", "id", "used", "left_out"),
    [
        ("ES2002a/audio", "ES2002a", ["ES2002a.Array1-01.wav", "ES2002a.Array2-01.wav"], ["ES2002a.Headset-0.wav"]),
        ("x", "EDI_20071128-1000", ["EDI_20071128-1000_ci01_NONE.sph"], ["EDI_20071128-1000_h01_NONE.sph"]),
        ("Bmr001", "Bmr001", ["chan6.sph", "chanE.sph"], ["chan0.sph"]),
        ("a call v1.2", "a_call_v1_2", ["chan0.wav", "chan6.wav"], []),
    ],
)
def test_a_corpus_folder_follows_its_corpus(tmp_path, folder, id, used, left_out):
    (tmp_path / folder).mkdir(parents=True)
    for name in used + left_out:
        (tmp_path / folder / name).touch()
    recording = inputs.from_path(tmp_path / folder, diarcore.Registry())
    assert (recording.id, [path.name for path in recording.sources]) == (id, used)
