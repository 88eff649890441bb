"""What breaks other diarizers, in the file and on the command line: under the default recipe and the thesis's."""

import json
import tracemalloc
from functools import cache

import numpy as np
import pytest
import soundfile
import soxr

import diarcore
from batches import results
from diarcore.pipeline import finish
from field import AUTO, RECIPES, THESIS, TURNS, assert_found, diarize, music, readers, room
from media import encode
from spoken import SEATS, in_turn, spoken
from synthetic import RATE, SHARED, delayed, needs_shared, noise

pytestmark = pytest.mark.usefixtures("no_cache")
both = pytest.mark.parametrize("recipe", RECIPES)


@both
@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("seconds", [0.001, 0.05, 1.2, 12])
def test_silence_and_noise_are_nobody(recipe, seconds, channels):
    for level in (0, 0.1):
        result = diarize(np.stack([noise(seconds, channel, level) for channel in range(channels)]), recipe)
        assert (result.to_rttm(), result.notes[-1]) == ("", "No speech was found.")


@both
@pytest.mark.parametrize("channels", [1, 4])
def test_under_two_seconds_of_speech_is_one_speaker_and_a_note(recipe, channels):
    result = diarize(room()[:channels, round(0.7 * RATE) : round(2.5 * RATE)], recipe)
    [speaker] = result.speakers
    assert 1 < speaker.talk_s <= 1.8
    assert any("too short to tell speakers apart" in note for note in result.notes)


@needs_shared
def test_music_is_nobody():
    assert sum(speaker.talk_s for speaker in diarize(music(30), AUTO).speakers) < 0.5
    from_a_seat = [delayed(music(30), lag) + noise(30, lag, 0.001) for lag in SEATS["west"]]
    assert_found(diarize(np.hstack([room(), from_a_seat]), AUTO))


@both
@pytest.mark.parametrize(("name", "factor"), [("a.mp3", 3), ("a.mp3", 0.3), ("a.m4a", 3), ("mp3.wav", 0.3)])
def test_a_wrong_length_in_the_header_is_not_believed(tmp_path, recipe, name, factor):
    turns, path = TURNS[:2], tmp_path / name
    sound = room()[0, : round(turns[-1].end_s * RATE)]  # it ends in speech
    if name == "a.m4a":
        content = bytearray(encode(path, "aac", sound).read_bytes())
        fields = [content.rindex(b"mvhd") + 20, content.rindex(b"mdhd") + 20]
    else:
        soundfile.write(path, sound, RATE, format="MP3")
        content = bytearray(path.read_bytes())
        fields = [content.index(b"Xing") + 8]
    for at in fields:
        content[at : at + 4] = round(factor * int.from_bytes(content[at : at + 4])).to_bytes(4)
    path.write_bytes(content)
    result = diarize(path, recipe)
    assert result.duration_s == pytest.approx(turns[-1].end_s, abs=0.2)
    assert result.duration_s - 0.5 < result.turns[-1].end_s <= result.duration_s


@cache
def mono(recipe):
    result = diarize(room()[0], recipe)
    assert_found(result)
    return result


@both
@pytest.mark.parametrize("rate", [8000, 44100, 48000])
def test_another_rate_gives_nearly_the_same_turns(recipe, rate):
    assert_found(diarize(soxr.resample(room()[0], RATE, rate), recipe, sample_rate=rate), mono(recipe).turns)


@needs_shared
@pytest.mark.parametrize(("recipe", "saved_at"), [("auto", 8000), (AUTO, 8000), (AUTO, 48000)])
def test_one_telephone_channel_of_real_speech(monkeypatch, recipe, saved_at):
    monkeypatch.setenv("DIAR_MODELS", str(SHARED.parent / "models"))
    turns = in_turn("012012", 5)
    sound = readers(turns, "voices")
    saved = soxr.resample(soxr.resample(sound, RATE, 8000), 8000, saved_at)
    assert_found(diarize(saved, recipe, sample_rate=saved_at), diarize(sound, recipe).turns)


@both
@pytest.mark.parametrize("gain", [1, -1])
def test_stereo_of_one_microphone_gives_the_turns_of_mono(recipe, gain):
    result = diarize(room()[0] * np.float32([[1], [gain]]), recipe)
    assert result.turns == mono(recipe).turns
    assert result.microphones[1].original == "array:1"


@both
def test_every_stream_of_a_container_is_heard(tmp_path, recipe):
    tracks = spoken(TURNS, lambda turn: [0 if turn.speaker == who else None for who in "ABC"])
    result = diarize(encode(tmp_path / "call.mkv", "flac", *tracks, picture_s=1), recipe)
    assert [microphone.name for microphone in result.microphones] == ["call.mkv:1", "call.mkv:2", "call.mkv:3"]
    assert_found(result)


@both
def test_the_command_gives_safe_ids_and_the_same_bytes_at_any_jobs(diar, tmp_path, recipe):
    names = ["x/会議 v1.2", "y/会議 v1.2"]
    for name in names:
        (tmp_path / name).mkdir(parents=True)
    for n, channel in enumerate(room()[:2]):
        soundfile.write(tmp_path / names[0] / f"микрофон {n}.WAV", channel, RATE)
    soundfile.write(tmp_path / names[1] / "silence.wav", np.zeros(3 * RATE), RATE)
    done = diar("recipe", recipe, *names, "--out", "one", "--threads", 3)
    diar("recipe", recipe, *names, "--out", "two", "--jobs", 2, "--threads", 1)
    written = results(tmp_path / "one")
    assert written == results(tmp_path / "two")
    stored = [json.loads(written[f"{id}.json"]) for id in ("会議_v1_2", "会議_v1_2-2")]
    assert [(result["name"], len(result["speakers"])) for result in stored] == [("会議 v1.2", 3), ("会議 v1.2", 0)]
    assert {line.split()[1] for line in written["会議_v1_2.rttm"].decode().splitlines()} == {"会議_v1_2"}
    assert written["会議_v1_2-2.rttm"] == b""
    assert "No speech was found" in done.stderr


@both
@pytest.mark.parametrize(
    ("bounds", "count", "channels"),
    [({"speakers": 1}, 1, 4), ({"max_speakers": 2}, 2, 1), ({"speakers": 5}, 5, 4), ({"min_speakers": 30}, 30, 1)],
)
def test_the_count_asked_for_is_in_the_output(recipe, bounds, count, channels):
    result = diarize(room()[:channels], recipe, **bounds)
    assert len(result.speakers) == count
    assert count == 30 or not any("turns were moved" in note for note in result.notes)  # the clusterer met it


@both
def test_a_count_that_cannot_be_met_is_explained(recipe):
    result = diarize(room()[0, : 3 * RATE], recipe, speakers=500)
    assert 0 < len(result.speakers) < 500
    assert "could not be met in" in result.notes[-1]


def peak_bytes(folder, recipe, repeats, channels):
    lags = np.random.default_rng(0).integers(0, 25, (3, channels))
    sound = spoken(TURNS, lambda turn: lags["ABC".index(turn.speaker)])
    soundfile.write(folder / "long.wav", np.tile(sound, repeats).T, RATE)
    run = diarcore.open_run(folder / "long.wav", recipe, threads=1)
    tracemalloc.start()
    try:
        assert finish(run).turns
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@both
def test_memory_grows_neither_with_channels_times_length_nor_with_its_square(tmp_path, recipe):
    diarize(room(), recipe)  # what is loaded or compiled once is not counted
    short, long = (peak_bytes(tmp_path, recipe, repeats, channels=6) for repeats in (1, 6))
    # Six times as long costs less than one more channel would, if it were held whole.
    assert long - short < 5 * room()[0].nbytes


@needs_shared
def test_fifty_speakers():
    turns = in_turn([str(n) for n in range(50)], 4, 0.5)
    result = diarize(readers(turns, "crowd"), AUTO)
    assert 42 <= len(result.speakers) <= 52
    assert diarcore.score(turns, result.turns, collar_s=0.25).confusion < 15


@pytest.mark.parametrize("recipe", [AUTO, "auto_beamformed", THESIS])
def test_the_beamformed_signal_has_the_inputs_length_and_timeline(tmp_path, recipe):
    first, second = room()[:2, :-77]
    soundfile.write(tmp_path / "a.wav", second[3 * RATE :], RATE)
    soundfile.write(tmp_path / "b.wav", soxr.resample(first[: 30 * RATE], RATE, 44100), 44100)
    beamformed = diarcore.beamform(tmp_path, recipe)
    assert len(beamformed) == pytest.approx(len(first), abs=0.01 * RATE)
    assert len(diarcore.beamform(room()[:, :-77], recipe, sample_rate=RATE)) == len(first)
    for turn in TURNS[1:]:
        part = slice(round(turn.start_s * RATE), round(turn.end_s * RATE))
        lag = np.fft.irfft(np.fft.rfft(beamformed[part]) * np.fft.rfft(first[part]).conj()).argmax()
        assert min(lag, part.stop - part.start - lag) <= 0.01 * RATE
