"""From files and arrays to signals."""

import av
import numpy as np
import pytest
import soundfile
import soxr

import diarcore
from diarcore import inputs
from diarcore.audio.signal import Moved, Signal
from diarcore.errors import DiarError, InputError
from synthetic import (
    RATE,
    SHARED,
    babble,
    conversation,
    meeting,
    needs_shared,
    noise,
    open_array,
    snr_db,
    thesis,
    whole,
)


def channels_of(path):
    return diarcore.open_run(path, settings={"align": []}).channels


def encode(path, codec, *tracks):
    with av.open(str(path), "w") as container:
        streams = [container.add_stream(codec, RATE, layout="mono") for _ in tracks]
        for stream, track in zip(streams, tracks, strict=True):
            frame = av.AudioFrame.from_ndarray(track[None], format="flt", layout="mono")
            frame.sample_rate, frame.pts = RATE, 0
            container.mux([*stream.encode(frame), *stream.encode(None)])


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


@pytest.mark.parametrize("rate", [8000, 44100, 48000])
def test_another_rate_gives_nearly_the_same_turns(rate):
    [x] = meeting(conversation())
    usual = thesis(x, sample_rate=RATE)
    other = thesis(soxr.resample(x, RATE, rate), sample_rate=rate)
    assert len(usual.speakers) == 2
    assert diarcore.score(usual.turns, other.turns, collar_s=0.1).der < 1


@pytest.mark.parametrize("suffix", [".m4a", ".mp3"])
def test_compressed_files_keep_their_timeline(tmp_path, suffix):
    x = babble(10)
    encode(tmp_path / "a.m4a", "aac", x)
    soundfile.write(tmp_path / "a.mp3", x, RATE)  # some PyAV releases write a wrong encoder delay into an MP3
    signal = channels_of(tmp_path / f"a{suffix}").signal
    assert signal.duration_s == pytest.approx(10, abs=0.1)
    assert snr_db(signal.read(0, len(x))[0], x) > 6


def test_tags_need_not_be_utf8(tmp_path):
    encode(tmp_path / "a.mka", "pcm_f32le", noise(1))
    (tmp_path / "a.mka").write_bytes((tmp_path / "a.mka").read_bytes().replace(b"Lavf", b"caf\xe9"))
    assert channels_of(tmp_path / "a.mka").signal.duration_s == 1


def test_every_stream_of_a_container_is_read(tmp_path):
    tracks = noise(10, 1), noise(10, 2)
    encode(tmp_path / "two.mka", "pcm_f32le", *tracks)
    np.testing.assert_array_equal(whole(channels_of(tmp_path / "two.mka").signal), tracks)


@pytest.mark.parametrize(("suffix", "codec"), [(".opus", "libopus"), (".mp3", "libmp3lame")])
def test_files_joined_end_to_end_are_read_whole(tmp_path, suffix, codec):
    parts = [tmp_path / f"{n}{suffix}" for n in range(2)]
    for part in parts:
        encode(part, codec, babble(5))
    (tmp_path / f"both{suffix}").write_bytes(b"".join(part.read_bytes() for part in parts))
    assert channels_of(tmp_path / f"both{suffix}").signal.duration_s == pytest.approx(10, abs=0.3)


def test_a_wav_whose_recorder_never_wrote_its_length_is_read(tmp_path):
    soundfile.write(tmp_path / "a.wav", noise(3), RATE)
    content = bytearray((tmp_path / "a.wav").read_bytes())
    content[4:8] = content[40:44] = bytes(4)
    (tmp_path / "a.wav").write_bytes(content)
    np.testing.assert_allclose(whole(channels_of(tmp_path / "a.wav").signal)[0], noise(3), atol=1e-4)


@needs_shared
@pytest.mark.parametrize("name", ["123_2pcle_shn", "123_1pcbe_shn", "123_2alaw"])
def test_sphere_gives_the_samples_of_its_wav(name):
    folder = SHARED / "formats" / "sph2pipe"
    sphere, wav = channels_of(folder / f"{name}.sph"), channels_of(folder / f"{name.removesuffix('_shn')}.wav")
    np.testing.assert_allclose(whole(sphere.signal), whole(wav.signal), atol=1e-6)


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


@pytest.mark.parametrize("name", ["a.wav", "a.mp3", "a.flac", "a.raw", "a"])
@pytest.mark.parametrize("content", [b"", b"not audio at all\n" * 50])
def test_an_unreadable_file_is_named(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=name):
        channels_of(tmp_path / name)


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
