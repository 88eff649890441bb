"""Clips, from recordings whose words, speakers and music are planted."""

from itertools import product
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile
import soxr

from diarcore import Registry
from diarcore.components import Detector
from diarcore.errors import UsageError
from diarcore.extract import background
from diarcore.extract.choose import pack
from diarcore.timeline import Spans
from phrased import TURNS, Bed, extractor, listed, phrases, speech
from synthetic import RATE, delayed, noise


@pytest.fixture
def extract(tmp_path, monkeypatch, no_cache):
    monkeypatch.chdir(tmp_path)
    return extractor()


def held(clips, said):
    """The speaker of each phrase that is kept, by its start. No clip may hold part of one."""
    kept = {}
    for clip, (start, end, _) in product(clips, said):
        if clip.start_s < end and start < clip.end_s:
            assert clip.start_s < start < end < clip.end_s
            kept[start] = clip.speaker
    return kept


def assert_cut_from(clip, source, rate, start_s=None):
    samples, found_rate = soundfile.read(f"out/{clip.path}", dtype=source.dtype.name)
    start = round(rate * (clip.start_s if start_s is None else start_s))
    assert (found_rate, len(samples)) == (rate, pytest.approx(rate * clip.duration_s, rel=0.011))
    np.testing.assert_array_equal(samples, source[start : start + len(samples)])


def test_clips_are_whole_phrases_within_the_lengths(extract):
    clips = extract(min_s=3, max_s=4.5)
    assert held(clips, phrases(TURNS)) == {at: f"speaker{1 + (who == 'B')}" for at, _, who in phrases(TURNS)}
    assert all(3 <= clip.duration_s <= 4.5 for clip in clips)
    row = listed()[2]
    assert list(row) == ["recording", "speaker", "start", "end", "confidence", "path"]
    assert (row["recording"], row["speaker"], row["confidence"]) == ("talk", "speaker2", "")
    assert (float(row["start"]), float(row["end"])) == pytest.approx((10, 13.6), abs=0.1)
    assert row["path"].startswith("talk/speaker2/")
    assert extract(min_s=0.1, max_s=1.2) == []  # a closure is no pause


@pytest.mark.parametrize(
    ("settings", "rules", "lost"),
    [
        ({"detect.speech.overlap": [3.5, 3.7]}, {}, {3}),
        ({"features.local_speakers": "doubtful"}, {}, {12}),
        ({"detect.bed.under": [10, 13]}, {}, {10, 12}),
        ({"detect.bed.under": [10, 13]}, {"keep_music": True}, set()),
        ({"cluster.turns": [*TURNS, (21.2, 21.4, "B")]}, {}, {21}),
        ({"cluster.turns": [(1, 5.8, "A"), (5.8, 18, "B"), TURNS[2]]}, {}, {5}),
        ({"cluster.turns": [(2, 9, "A"), *TURNS[1:]]}, {}, {1}),
        ({}, {"margin_s": 1.2}, {10, 19}),
        ({"detect": ["blind", "bed"]}, {"margin_s": 0.7}, {10, 19}),
    ],
)
def test_a_phrase_that_touches_anything_else_is_left_out_whole(extract, settings, rules, lost):
    kept = held(extract(settings=settings, **rules), phrases(TURNS))
    assert {at for at, *_ in phrases(TURNS)} - set(kept) == lost


def test_a_faint_note_that_no_detector_reports_is_left_out(extract):
    turns, times = [(1, 59, "A")], np.arange(60 * RATE) / RATE
    note = 0.0005 * np.sin(2 * np.pi * 440 * times) * (abs(times - 30) < 7)
    soundfile.write("talk.wav", speech(phrases(turns), seconds=60) + note, RATE)
    kept = set(held(extract(settings={"cluster.turns": turns}), phrases(turns)))
    assert not kept & set(range(25, 35))
    assert kept >= {*range(1, 17, 2), *range(43, 59, 2)}
    assert len(held(extract(settings={"cluster.turns": turns}, keep_music=True), phrases(turns))) == 29


@pytest.mark.parametrize("lasting", [3, 15])
def test_a_bed_that_the_detector_lost_is_followed_for_as_long_as_it_lasts(lasting, monkeypatch):
    phrases = Spans((10 + 2 * n, 11.5 + 2 * n) for n in range(40))
    monkeypatch.setattr(background, "_floors_db", lambda *_: 8.0 * (np.arange(40) < lasting)[:, None])
    assert list(background.raised({"A": phrases}, Spans([(0, 9)]), None)) == list(phrases)[:lasting]
    assert not background.raised({"A": phrases}, Spans(), None)


def test_a_recipe_that_cannot_hear_music_gets_the_detector_beside_it(extract, monkeypatch):
    monkeypatch.setattr(Registry().components(Detector)["music"], "__call__", Bed(under=(10, 18)).__call__)
    assert [clip.speaker for clip in extract(settings={"detect": "speech"})] == ["speaker1"] * 2
    assert len(extract()) == 3


def test_a_phrase_in_another_voice_is_left_out(extract):
    said = [(start, end, "B" if start == 21 else who) for start, end, who in phrases(TURNS)]
    soundfile.write("talk.wav", speech(said), RATE)
    assert 21 in held(extract(), said)
    clips = extract(settings={"features.voices": "spectra"})
    assert set(held(clips, said)) == {start for start, *_ in said} - {21}
    assert all(0.9 < clip.confidence <= 1 for clip in clips)


def test_one_voice_under_two_names_is_joined_unless_the_number_is_given(extract):
    settings = {"features.voices": "spectra", "cluster.turns": [*TURNS[:2], (19, 27, "C")]}
    assert held(extract(settings=settings), phrases(TURNS))[21] == "speaker1"
    assert held(extract(settings=settings, options={"speakers": 3}), phrases(TURNS))[21] == "speaker3"


def test_packing_leaves_no_remainder_too_short_to_keep():
    edges_s = np.array([[0, 2], [2.2, 4], [4.2, 5], [5.2, 6], [9, 9.5]])
    assert pack(edges_s, np.array([1, 1, 1, 0], bool), 1.5, 5) in ([(0, 1), (1, 4)], [(0, 2), (2, 4)])


@pytest.mark.parametrize(
    ("name", "rate", "subtype", "dtype"),
    [("a.wav", 44100, "PCM_16", "int16"), ("a.flac", 48000, "PCM_24", "int32"), ("a.wav", 22050, "FLOAT", "float32")],
)
def test_each_speaker_comes_from_their_own_channel_unchanged(extract, name, rate, subtype, dtype):
    a, b = (speech([p for p in phrases(TURNS) if p[2] == who], rate, seed=ord(who)) for who in "AB")
    soundfile.write(name, np.c_[a + 0.2 * b, 0.1 * (b + 0.2 * a)], rate, subtype)  # B is louder on A's channel
    clips, source = extract(name), soundfile.read(name, dtype=dtype)[0]
    assert [clip.source for clip in clips] == [f"{name}:{n}" for n in (1, 2, 1)]
    for clip, channel in zip(clips, (0, 1, 0), strict=True):
        assert_cut_from(clip, source[:, channel], rate)
        assert soundfile.info(f"out/{clip.path}").subtype == subtype


@pytest.mark.parametrize(("name", "codec"), [("a.mp3", "mp3"), ("a.mkv", "pcm_s16le")])
def test_compressed_files_and_containers_of_several_streams(extract, name, codec):
    sound = (32767 * speech(phrases(TURNS), 48000)).astype(np.int16)
    streams = [sound] if codec == "mp3" else [sound // 64, sound]
    with av.open(name, "w") as container:
        for stream, samples in [(container.add_stream(codec, 48000, layout="mono"), each) for each in streams]:
            frame = av.AudioFrame.from_ndarray(samples[None], "s16", "mono")
            frame.sample_rate = 48000
            container.mux([*stream.encode(frame), *stream.encode(None)])
    clips = extract(name)
    assert len(clips) == 3
    for clip in clips:
        samples, rate = soundfile.read(f"out/{clip.path}")
        truth = sound[round(48000 * clip.start_s) :][: len(samples)] / 32768
        assert rate == 48000
        assert np.std(samples - truth) <= (0.1 * truth.std() if codec == "mp3" else 0)


def test_clips_are_cut_on_each_files_own_clock_from_a_file_that_was_recording(extract):
    Path("room").mkdir()
    near = speech(phrases(TURNS))
    soundfile.write("room/far.wav", near + noise(28, level=0.003), RATE)
    soundfile.write("room/near.wav", -soxr.resample(near[round(8.5 * RATE) :], RATE, 48000 * 1.01), 48000)
    clips = extract("room", {"align": "late"})
    assert [clip.source for clip in clips] == ["far.wav", "near.wav", "near.wav"]
    for clip in clips[1:]:
        assert_cut_from(clip, soundfile.read("room/near.wav", dtype="int16")[0], 48000, (clip.start_s - 8.5) * 1.01)


def test_the_beamformer_gives_less_noise_than_any_microphone(extract):
    sound = speech(phrases(TURNS)) + noise(28, 9, 0.05) * Spans(p[:2] for p in phrases(TURNS)).contains(
        np.arange(28 * RATE) / RATE
    )
    array = np.stack([delayed(sound, 3 * n) + noise(28, n, 0.004) for n in range(4)])

    def noise_share(**rules):
        clip = extract(array, {"beamform": "delay_and_sum"}, {"sample_rate": RATE}, **rules)[0]
        samples = soundfile.read(f"out/{clip.path}")[0]
        return samples[round(1.75 * RATE) : round(2 * RATE)].std() / samples.std()

    assert noise_share(beamformed=True) < 0.65 * noise_share()
    with pytest.raises(UsageError, match="no beamformer"):
        extract(beamformed=True)
