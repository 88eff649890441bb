"""Files of every kind give their own samples at their own times, or a message; and they bring in nothing else."""

import os
import shutil
import socket
import threading
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

from diarcore.audio.decode import as_recorded, decode
from diarcore.audio.signal import Signal
from diarcore.errors import InputError
from media import encode
from synthetic import RATE, SHARED, babble, needs_shared, noise, snr_db, whole

SOUND = babble(8)
STEREO = np.c_[SOUND, babble(8, "B", 1)]
FORMATS = SHARED / "formats"


def samples(path):
    return whole(Signal(tuple(decode(path).tracks)))


def lag_s(found, start_s, seconds=1):
    """How much later than in SOUND the stretch from `start_s` lies."""
    piece, size = SOUND[start_s * RATE : (start_s + seconds) * RATE], 2 * len(found)
    return np.fft.irfft(np.fft.rfft(found, size) * np.fft.rfft(piece, size).conj()).argmax() / RATE - start_s


PCM = {"PCM_U8": 20, "PCM_16": 65, "PCM_24": 110, "PCM_32": 130, "FLOAT": 130, "DOUBLE": 130, "ALAW": 30, "ULAW": 30}


@pytest.mark.parametrize(
    ("format", "subtype", "endian"),
    [(format, subtype, "FILE") for format in ("WAV", "WAVEX", "RF64") for subtype in PCM]
    + [("WAV", subtype, "BIG") for subtype in ("PCM_16", "PCM_24", "FLOAT")]
    + [("WAV", "IMA_ADPCM", "FILE"), ("WAV", "MS_ADPCM", "FILE"), ("FLAC", "PCM_24", "FILE")]
    + [("NIST", "PCM_16", "BIG"), ("NIST", "ULAW", "FILE"), ("W64", "PCM_16", "FILE"), ("AIFF", "PCM_24", "FILE")],
)
def test_each_flavour_gives_what_was_written(tmp_path, format, subtype, endian):
    tones = (0.5 * np.sin(np.outer([0.1, 0.17], np.arange(RATE)))).astype(np.float32)
    soundfile.write(tmp_path / "a.wav", tones.T, RATE, subtype, endian, format)
    error = samples(tmp_path / "a.wav")[:, :RATE] - tones
    assert np.mean(error**2) < np.mean(tones**2) * 10 ** (-PCM.get(subtype, 25) / 10)


def wav_claiming(path, n_bytes):
    soundfile.write(path, STEREO, RATE)
    content = bytearray(path.read_bytes())
    content[4:8] = min(n_bytes and n_bytes + 36, 2**32 - 1).to_bytes(4, "little")
    content[40:44] = n_bytes.to_bytes(4, "little")
    path.write_bytes(content)
    return path


@pytest.mark.parametrize("n_bytes", [0, 10**8, 2**31 - 1, 2**32 - 1])
def test_a_streamed_wav_is_read_to_its_end(tmp_path, n_bytes):
    np.testing.assert_allclose(samples(wav_claiming(tmp_path / "a.wav", n_bytes)), STEREO.T, atol=1e-4)
    assert decode(tmp_path / "a.wav").notes == []


def test_so_is_a_streamed_rf64(tmp_path):
    soundfile.write(tmp_path / "a.wav", STEREO, RATE, format="RF64")
    content = bytearray((tmp_path / "a.wav").read_bytes())
    content[20:44] = bytes(24)
    (tmp_path / "a.wav").write_bytes(content)
    np.testing.assert_allclose(samples(tmp_path / "a.wav"), STEREO.T, atol=1e-4)


def test_what_lies_past_a_wavs_stated_end_is_not_lost_without_a_word(tmp_path):
    decoded = decode(wav_claiming(tmp_path / "a.wav", 4 * RATE))
    assert decoded.tracks[0].n_samples == RATE
    assert "a.wav: 0.4 MB lie after the end" in decoded.notes[0]


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.mp3"])
def test_a_truncated_file_gives_what_is_left(tmp_path, name):
    soundfile.write(path := tmp_path / name, STEREO, RATE)
    intact = samples(path)
    os.truncate(path, path.stat().st_size // 2 + 1)
    assert samples(path).shape == (2, pytest.approx(4 * RATE, abs=0.5 * RATE))
    np.testing.assert_array_equal(samples(path)[:, : 3 * RATE], intact[:, : 3 * RATE])


@pytest.mark.parametrize(("name", "subtype"), [("a.mp3", None), ("a.opus", "OPUS"), ("a.ogg", "VORBIS")])
def test_lossy_files_give_the_samples_of_their_own_decoders(tmp_path, name, subtype):
    """libsndfile decodes them with mpg123, libopus and libvorbis, and diar with FFmpeg."""
    sound = soxr.resample(STEREO, RATE, 48000)
    soundfile.write(tmp_path / name, sound, 48000, subtype, format="OGG" if subtype else "MP3")
    found = np.concatenate([piece for _, _, piece in as_recorded(tmp_path / name)])
    assert found.shape == sound.shape
    assert snr_db(found.ravel(), soundfile.read(tmp_path / name)[0].ravel()) > 40


@pytest.mark.parametrize(("name", "codec"), [("a.m4a", "aac"), ("a.m4a", "alac"), ("a.webm", "libopus")])
def test_an_encoders_delay_is_taken_off(tmp_path, name, codec):
    [found] = samples(encode(tmp_path / name, codec, SOUND))
    assert (lag_s(found, 1), len(found)) == (0, pytest.approx(len(SOUND), abs=0.1 * RATE))


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "aac"), ("a.mov", "alac"), ("a.mkv", "libopus")])
@pytest.mark.parametrize("start_s", [0, 1.5])
def test_a_videos_sound_keeps_the_pictures_clock(tmp_path, name, codec, start_s):
    [found] = samples(encode(tmp_path / name, codec, SOUND, starts_s=[start_s], picture_s=10))
    assert lag_s(found, 1) == pytest.approx(start_s, abs=0.008)


def test_an_edit_list_cuts_the_start(tmp_path):
    [found] = samples(encode(tmp_path / "a.mp4", "aac", SOUND, starts_s=[-2], picture_s=6))
    assert lag_s(found, 3) == pytest.approx(-2, abs=0.001)


def test_streams_keep_their_starts_and_a_lone_one_starts_at_once(tmp_path):
    both = samples(encode(tmp_path / "a.mka", "pcm_f32le", SOUND, SOUND, starts_s=[7, 9]))
    assert [lag_s(track, 1) for track in both] == [0, 2]
    np.testing.assert_array_equal(samples(encode(tmp_path / "b.mka", "pcm_f32le", SOUND, starts_s=[7]))[0], SOUND)


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "aac"), ("a.mkv", "pcm_s16le"), ("a.ts", "aac")])
def test_a_gap_is_silence_and_moves_nothing(tmp_path, name, codec):
    holed = SOUND.copy()
    holed[3 * RATE : 5 * RATE] = np.nan
    [found] = samples(path := encode(tmp_path / name, codec, holed))
    assert lag_s(found, 6) == pytest.approx(lag_s(found, 1), abs=0.002)
    assert not found[round(3.3 * RATE) : round(4.7 * RATE)].any()
    assert "count as silence" in decode(path).notes[0]
    assert sum(len(piece) for _, _, piece in as_recorded(path)) == len(found)


def test_a_leap_of_days_in_the_timestamps_is_no_gap(tmp_path):
    assert samples(encode(tmp_path / "a.mka", "pcm_f32le", SOUND, SOUND, starts_s=[0, 1e6])).shape == (2, len(SOUND))


@pytest.mark.parametrize(("name", "codec"), [("a.flac", "flac"), ("a.m4a", "aac")])
def test_damage_in_the_middle_moves_nothing(tmp_path, name, codec):
    content = bytearray(encode(tmp_path / name, codec, SOUND).read_bytes())
    middle, size = len(content) // 2, len(content) // 10
    content[middle : middle + size] = bytes(size)
    (tmp_path / name).write_bytes(content)
    assert lag_s(samples(tmp_path / name)[0], 7) == 0
    assert decode(tmp_path / name).notes


@pytest.mark.parametrize(("suffix", "codec"), [(".opus", "libopus"), (".mp3", "libmp3lame")])
def test_files_joined_end_to_end_are_read_whole(tmp_path, suffix, codec):
    part = encode(tmp_path / f"a{suffix}", codec, SOUND).read_bytes()
    (tmp_path / f"both{suffix}").write_bytes(2 * part)
    assert samples(tmp_path / f"both{suffix}").shape == (1, pytest.approx(16 * RATE, abs=0.3 * RATE))


def test_the_rate_and_the_channels_may_change_within_a_stream(tmp_path):
    first = encode(tmp_path / "a.mp3", "libmp3lame", STEREO.T).read_bytes()
    second = encode(tmp_path / "b.mp3", "libmp3lame", noise(12), rate=48000).read_bytes()
    (tmp_path / "both.mp3").write_bytes(first + second)
    assert samples(tmp_path / "both.mp3").shape == (2, pytest.approx(12 * RATE, abs=0.3 * RATE))


def test_tags_need_not_be_utf8(tmp_path):
    encode(tmp_path / "a.mka", "pcm_f32le", SOUND)
    (tmp_path / "a.mka").write_bytes((tmp_path / "a.mka").read_bytes().replace(b"Lavf", b"caf\xe9"))
    np.testing.assert_array_equal(samples(tmp_path / "a.mka")[0], SOUND)


@needs_shared
@pytest.mark.parametrize("name", ["123_1pcbe_shn", "123_1pcle_shn", "123_2pcbe_shn", "123_2pcle_shn", "123_2alaw"])
def test_sphere_gives_the_samples_of_its_wav(name):
    found = np.concatenate([piece for _, _, piece in as_recorded(FORMATS / "sph2pipe" / f"{name}.sph")])
    wav = FORMATS / "sph2pipe" / f"{name.removesuffix('_shn')}.wav"
    np.testing.assert_array_equal(found, soundfile.read(wav, dtype="int16", always_2d=True)[0])


@needs_shared
def test_an_encoding_that_no_library_knows_is_explained():
    with pytest.raises(InputError, match=r"123_2ulaw_shn\.sph: .*convert it .* with sph2pipe"):
        decode(FORMATS / "sph2pipe" / "123_2ulaw_shn.sph")


@pytest.mark.parametrize("name", ["a.wav", "a.mp3", "a.flac", "a.mp4", "a.raw", "a"])
@pytest.mark.parametrize(("content", "cause"), [(b"", "is empty"), (b"not audio at all\n" * 50, "(as|no) audio")])
def test_an_unreadable_file_is_named_with_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        decode(tmp_path / name)


def test_so_is_one_with_no_sound(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.empty(0), RATE)
    with pytest.raises(InputError, match=r"a\.wav: it holds no audio samples"):
        decode(tmp_path / "a.wav")
    with pytest.raises(InputError, match=r"a\.mp4: it has no audio stream"):
        decode(encode(tmp_path / "a.mp4", "aac", picture_s=1))


@pytest.mark.parametrize("name", ["a.wav", "a.mka"])
@pytest.mark.parametrize("value", [np.nan, -np.inf])
def test_so_is_one_with_samples_that_are_no_numbers(tmp_path, name, value):
    soundfile.write(tmp_path / name, np.r_[SOUND, value], 48000, "FLOAT", format="WAV")
    with pytest.raises(InputError, match=f"{name}: some samples are NaN or infinite"):
        decode(tmp_path / name)


@pytest.fixture
def server():
    """A loopback address, and the list of those who have called it."""
    callers = []
    with socket.create_server(("127.0.0.1", 0)) as listener:

        def serve():
            with suppress(OSError):
                while True:
                    with listener.accept()[0] as connection:
                        callers.append(connection)

        threading.Thread(target=serve, daemon=True).start()
        yield f"127.0.0.1:{listener.getsockname()[1]}", callers


HLS = "#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:8,\n{}\n#EXT-X-ENDLIST\n"


@pytest.mark.parametrize("name", ["list.m3u8", "list.mp3", "list.wav"])
@pytest.mark.parametrize("text", [HLS, "ffconcat version 1.0\nfile {}\n"])
def test_a_playlist_is_not_followed(tmp_path, server, name, text):
    address, callers = server
    other = encode(tmp_path / "other.aac", "aac", SOUND)
    for target in (other.name, other, f"http://{address}/other.aac"):
        (tmp_path / name).write_text(text.format(target))
        with pytest.raises(InputError, match=name):
            decode(tmp_path / name)
    assert callers == []


@pytest.mark.skipif(os.name != "posix", reason="other systems have no such names")
def test_a_name_is_only_a_name(tmp_path, server, monkeypatch):
    address, callers = server
    monkeypatch.chdir(tmp_path)
    encode(tmp_path / "other.mka", "pcm_f32le", noise(1))
    soundfile.write(tmp_path / "own.wav", SOUND, RATE, "FLOAT")
    for name in (f"tcp:{address}?a.mka", "concat:other.mka|other.mka", "file:other.mka", "-", "%d.mka"):
        shutil.copy("own.wav", name)
        np.testing.assert_array_equal(samples(Path(name))[0], SOUND)
    assert callers == []
