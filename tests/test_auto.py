"""The default recipe finds planted meetings. It needs the segmentation model, which is downloaded once."""

import numpy as np
import pytest
import soundfile
import soxr

import diarcore
from diarcore.timeline import Spans, Turn
from field import readers
from spoken import SAMPLE_TURNS, SEATS, in_turn, spoken
from synthetic import RATE, SHARED, needs_shared, noise

TURNS = in_turn("ABCABCACB")


@pytest.fixture(params=["auto_lite", pytest.param("auto", marks=needs_shared)])
def recipe(request, monkeypatch):
    monkeypatch.setenv("DIAR_MODELS", str(SHARED.parent / "models"))
    return request.param


def lite(samples, **options):
    return diarcore.diarize(samples, "auto_lite", **{"sample_rate": RATE} | options)


def found(turns, result):
    """The number of speakers, and the error rate."""
    return len(result.speakers), diarcore.score(turns, result.turns, collar_s=0.25).der


def test_the_sample(recipe):
    result = diarcore.diarize(diarcore.SAMPLE, recipe)
    assert found(SAMPLE_TURNS, result) == (3, pytest.approx(0, abs=5))
    assert all(0 <= turn.confidence <= 1 for turn in result.turns)
    assert [np.linalg.norm(s.voice.arrays["embedding"]) for s in result.speakers] == pytest.approx([1] * 3, abs=1e-3)


def test_one_microphone(recipe):
    assert found(SAMPLE_TURNS, diarcore.diarize(diarcore.SAMPLE / "mic2.ogg", recipe)) == (3, pytest.approx(0, abs=8))


def test_overlap_and_short_replies_are_kept():
    replies = [Turn(3, 3.7, "C"), Turn(19.5, 22.5, "B"), Turn(32, 32.6, "A")]
    result = lite(spoken(TURNS + replies))
    assert found(TURNS + replies, result) == (3, pytest.approx(0, abs=4))
    for reply in replies:
        during = [Spans([(turn.start_s, turn.end_s)]) & Spans.of([reply]) for turn in result.turns]
        assert sum(part.duration_s for part in during) > 1.6 * reply.duration_s


def test_people_who_take_turns_in_one_place_are_told_apart(recipe):
    result = diarcore.diarize(spoken(TURNS, lambda turn: SEATS["west"]), recipe, sample_rate=RATE)
    assert found(TURNS, result) == (3, pytest.approx(0, abs=8))


def test_given_the_count_places_tell_twins_apart():
    turns = in_turn("ABABABAB")
    twins = [Turn(turn.start_s, turn.end_s, "A") for turn in turns]
    samples = spoken(twins, lambda turn: SEATS["east" if twins.index(turn) % 2 else "west"])
    assert found(turns, lite(samples, speakers=2)) == (2, pytest.approx(0, abs=5))


def test_a_caller_who_says_little_or_is_very_quiet_is_still_someone():
    turns = [*in_turn("ABABABAB"), Turn(48, 50.5, "C")]
    samples = spoken(turns, lambda turn: [0 if turn.speaker == who else None for who in "ABC"], 2e-5)
    assert found(turns, lite(samples * np.array([[1], [0.01], [1]]))) == (3, pytest.approx(0, abs=4))


@needs_shared
def test_a_round_of_short_introductions():
    assert len(lite(readers(in_turn([str(n) for n in range(14)], 3.5, 0.5), "voices")).speakers) >= 11


def test_stereo_that_is_nearly_mono_loses_no_speech():
    [mono] = spoken(TURNS, lambda turn: [0], hiss=0.004)
    stereo = np.stack([mono + noise(len(mono) / RATE, channel, 0.002) for channel in (1, 2)])
    result = lite(stereo, settings={"align": []})  # as two files would be, whose noise differs
    assert [microphone.dropped for microphone in result.microphones] == [None, None]
    assert Spans.of(result.turns).duration_s > 0.99 * Spans.of(lite(mono).turns).duration_s


def test_speech_while_a_recorder_is_off_is_kept():
    turns = in_turn("ABC" * 5)
    samples = spoken(turns)
    samples[1, : 4 * RATE] = samples[2, 45 * RATE :] = 0
    assert found(turns, lite(samples)) == (3, pytest.approx(0, abs=3))


def test_recorders_with_their_own_clocks_and_faults(tmp_path):
    a, b, c, _ = spoken(TURNS)
    soundfile.write(tmp_path / "a.wav", a, RATE)
    soundfile.write(tmp_path / "b.flac", -soxr.resample(b[3 * RATE :], RATE, 44100 * (1 + 90e-6)), 44100)
    soundfile.write(tmp_path / "c.wav", np.c_[c, c, 0 * c, noise(len(c) / RATE)][: -2 * RATE], RATE)
    result = diarcore.diarize(tmp_path, "auto_lite")
    assert found(TURNS, result) == (3, pytest.approx(0, abs=4))
    assert sorted(m.name for m in result.microphones if m.dropped) == ["c.wav:2", "c.wav:3", "c.wav:4"]


@pytest.mark.parametrize("gain", [1e-4, 30])
def test_the_level_does_not_matter(gain):
    assert found(TURNS, lite(spoken(TURNS) * np.float32(gain))) == (3, pytest.approx(0, abs=4))


@pytest.mark.parametrize(
    ("base", "settings"),
    [
        ("rt09_xcorrpairs", {"detect": "neural_vad"}),
        ("rt09_xcorrpairs", {"refine": "spatial_activity"}),
        ("rt09_xcorrpairs", {"cluster": "voice_and_place", "features.voices": "builtin_voices"}),
        ("auto_lite", {"detect": "hybrid_vad", "beamform": "delay_and_sum", "filter": "wiener"}),
    ],
)
def test_parts_swap_between_recipes(base, settings):
    result = diarcore.diarize(diarcore.SAMPLE, base, settings=settings)
    assert found(SAMPLE_TURNS, result) == (3, pytest.approx(0, abs=8))


@needs_shared
def test_a_real_meeting(recipe):
    reference = diarcore.read_rttm(SHARED / "real" / "ES2002a.rttm")["ES2002a"]
    result = diarcore.diarize(SHARED / "real" / "ES2002a", recipe)
    assert diarcore.score(reference, result.turns).der < {"auto": 13.2, "auto_lite": 21}[recipe]


@needs_shared
def test_real_arrays(monkeypatch):
    monkeypatch.setenv("DIAR_MODELS", str(SHARED.parent / "models"))
    assert len(diarcore.diarize(SHARED / "arrays" / "av16_3").speakers) == 1
    clips = sorted((SHARED / "arrays" / "respeaker").iterdir())
    counts = [diarcore.open_run(clip, "auto").feature("places").count for clip in clips]
    assert np.count_nonzero(np.equal(counts, [1, 1, 2, 2, 3, 3])) >= 4
