"""Recorders with their own clocks, hissing channels, copies, and the timeline."""

import json
from functools import cache

import numpy as np
import pytest
import soundfile
import soxr
from diarcore._bundled.diar_tdoa.loudness import PER_SECOND
from diarcore._bundled.diar_tdoa.matching import Contour, match

import diarcore
from diarcore.audio.signal import Signal, stretched
from diarcore.errors import InputError, RecipeError
from diarcore.timeline import Spans
from synthetic import RATE, SHARED, babble, conversation, delayed, meeting, needs_shared, noise, snr_db, whole

ALIGN = ["usable_channels", "hissing_channels", "start_offsets", "clocks"]
TURNS = conversation("ABCABC")
LAGS = {"A": (0, 8, 30), "B": (16, 4, 10), "C": (25, 40, 0)}


@cache
def room():
    return meeting(TURNS, LAGS)


def recorder(sound, start_s=0.0, ppm=0.0, rate=RATE):
    return soxr.resample(sound[round(start_s * RATE) :], RATE, rate * (1 + ppm * 1e-6))


def save(folder, *tracks):
    for name, track in zip("abcdefghijklmnop", tracks, strict=False):
        soundfile.write(folder / f"{name}.wav", np.transpose(track), RATE, "FLOAT")
    return folder


def aligned(audio, **options):
    return diarcore.open_run(audio, "rt09_baseline", settings={"align": ALIGN}, **options)


def assert_untouched(folder, tracks):
    run = aligned(save(folder, *tracks))
    for found, track in zip(whole(run.channels.signal), tracks, strict=True):
        np.testing.assert_array_equal(found[: len(track)], track)
    assert run.notes == []


def test_stretching_moves_a_click_to_its_place():
    click = np.zeros(200_000, np.float32)
    click[100_000] = 1
    moved = whole(Signal((stretched(Signal.from_array(click).tracks[0], 1.0002),)))[0]
    assert (moved.argmax(), len(moved)) == (100_020, 200_040)


def test_drift_start_polarity_and_rate_are_corrected(tmp_path):
    a, b, c = room()
    save(tmp_path, recorder(a, 4.321, 180), b)
    soundfile.write(tmp_path / "c.flac", -recorder(c, 9.0, -35, 44100), 44100)
    run = aligned(tmp_path)
    used, found = run.channels.used, whole(run.channels.signal)
    assert [microphone.drift_ppm for microphone in used] == pytest.approx([180, 0, -35], abs=0.2)
    assert [microphone.offset_s for microphone in used] == pytest.approx([4.321, 0, 9], abs=0.002)
    assert [microphone.inverted for microphone in used] == [False, False, True]
    np.testing.assert_array_equal(found[1, : len(b)], b)
    late = slice(10 * RATE, 46 * RATE)
    assert snr_db(found[2, late], delayed(c, (used[2].offset_s - 9) * RATE)[late]) > 20
    assert found[2, late] @ delayed(c, (used[2].offset_s - 9) * RATE)[late] > 0
    assert any("c.flac" in note and "ppm slower" in note and "opposite polarity" in note for note in run.notes)
    np.testing.assert_array_equal(found, whole(aligned(tmp_path, threads=1).channels.signal))


def test_drift_is_found_in_files_that_were_cut_to_one_start_and_length(tmp_path):
    a, b, _ = room()
    used = aligned(save(tmp_path, a, recorder(b, ppm=90)[: len(a)])).channels.used
    assert used[1].drift_ppm - used[0].drift_ppm == pytest.approx(90, abs=0.2)


@pytest.mark.parametrize("one_file", [False, True])
def test_an_array_on_another_clock_moves_as_one(tmp_path, one_file):
    a, b, c = room()
    array = [recorder(sound, 2.345, -120) for sound in (b, c)]
    _, first, second = aligned(save(tmp_path, a, *([array] if one_file else array))).channels.used
    assert first.drift_ppm == second.drift_ppm == pytest.approx(-120, abs=0.2)
    assert first.offset_s == second.offset_s


def test_a_late_start_on_the_same_clock_is_not_resampled(tmp_path):
    a, b, _ = room()
    channels = aligned(save(tmp_path, a, b[54321:])).channels
    start = round(channels.used[1].offset_s * RATE)
    assert start == pytest.approx(54321, abs=32)
    np.testing.assert_array_equal(whole(channels.signal)[1, start:][: len(b) - 54321], b[54321:])


@pytest.mark.parametrize("step", [0.5, 1.5, 12])
def test_talkers_in_a_row_are_not_taken_for_drift(tmp_path, step):
    lags = {who: (0, n * step) for n, who in enumerate("ABC")}
    assert_untouched(tmp_path, meeting(conversation("ABC"), lags))


def test_files_of_one_clock_and_unequal_lengths_are_untouched(tmp_path):
    a, b, c = room()
    assert_untouched(tmp_path, [a, b[: 30 * RATE], c])


@needs_shared
def test_real_arrays_with_a_walking_talker_are_untouched(tmp_path):
    files = sorted((SHARED / "arrays" / "av16_3").iterdir())[::3]
    assert_untouched(tmp_path, [soundfile.read(file, dtype="float32")[0] for file in files])


def test_loudness_matches_through_an_hour_of_drift():
    rng, frames = np.random.default_rng(0), np.arange(3600 * PER_SECOND)
    level = sum(np.interp(frames, frames[::width], rng.normal(0, 5, len(frames) // width)) for width in (5, 30, 300))
    other = np.interp(30_000 + frames[:320_000] * (1 + 400e-6), frames, level) + rng.normal(0, 1, 320_000)
    found = match(Contour(level), Contour(other), 0.15)
    assert found.lag == pytest.approx(30_000 + 160_000 * 400e-6, abs=1)
    assert found.slope == pytest.approx(400e-6, abs=10e-6)


def test_a_late_copy_in_another_codec_is_left_out(tmp_path):
    a, b, _ = room()
    soundfile.write(save(tmp_path, a, b) / "c.ogg", -recorder(b, 3.0, rate=8000), 8000)
    [copy] = aligned(tmp_path).channels.dropped
    assert (copy.file, copy.dropped, copy.offset_s) == ("c.ogg", "an inverted copy of b.wav", 3)


@pytest.mark.parametrize("level", [0.1, 3])
def test_a_hissing_first_channel_is_left_out(level):
    a, b, c = room()
    run = aligned(np.stack([a + noise(46.5, level=level), b, c]), sample_rate=RATE)
    assert [(microphone.channel, microphone.dropped) for microphone in run.channels.dropped] == [(1, "hissing")]
    assert run.notes == ["Left out array:1: hissing."]


@pytest.mark.parametrize("hiss", [0, 0.02])
def test_a_quiet_callers_track_is_untouched(tmp_path, hiss):
    caller = noise(46.5, level=hiss)
    caller[15 * RATE : 16 * RATE] += 0.6 * babble(1, "C")
    assert_untouched(tmp_path, [caller, room()[0]])


def test_times_follow_the_timeline_and_the_saved_recipe_repeats_them(tmp_path, diar):
    a, b, _ = room()
    (tmp_path / "room").mkdir()
    save(tmp_path / "room", a, recorder(b, 8.0, 150))
    done = diar("recipe", "rt09_baseline", "room", "--set", f"align={ALIGN}", "--timeline", "room/b.wav")
    assert "s recorded before it starts are left out" in done.stderr
    saved = (tmp_path / "diar-out" / "room.json").read_text()
    first, second = json.loads(saved)["microphones"]
    assert (second["offset_s"], second["drift_ppm"]) == (0, 0)
    assert (first["offset_s"], first["drift_ppm"]) == (pytest.approx(-8, abs=0.005), pytest.approx(-150, abs=0.2))
    again = diarcore.diarize(tmp_path / "room", tmp_path / "diar-out" / "recipe.yaml")
    assert again.to_json() == saved
    np.testing.assert_allclose(Spans.of(again.turns).edges_s, Spans.of(TURNS[1:]).edges_s - 8, atol=0.15)


def test_the_timeline_is_that_files_own_samples_even_if_it_is_a_copy(tmp_path):
    a, b, _ = room()
    own = recorder(b, 5.0, -200)
    channels = aligned(save(tmp_path, a, own, own), timeline="c.wav").channels
    assert snr_db(whole(channels.signal)[1, : 40 * RATE], own[: 40 * RATE]) > 20
    assert (channels.dropped[0].offset_s, channels.dropped[0].drift_ppm) == (0, 0)


def test_a_timeline_that_cannot_be_followed_is_refused(tmp_path):
    a, b, _ = room()
    save(tmp_path, a, b[RATE:], np.zeros(RATE))
    with pytest.raises(InputError, match=r"z\.wav, which is not among its files: a\.wav, b\.wav, c\.wav"):
        _ = aligned(tmp_path, timeline="z.wav").channels
    with pytest.raises(InputError, match=r"c\.wav is dead, so nothing tells when it started"):
        _ = aligned(tmp_path, timeline="c.wav").channels
    with pytest.raises(RecipeError, match="must be the last"):
        diarcore.open_run(tmp_path, settings={"align": [{"use": "timeline", "file": "a.wav"}, "clocks"]})


def test_run_has_the_options_of_recipe(diar):
    run, recipe = (diar(command, "--help").stdout.partition("Options:")[2] for command in ("run", "recipe"))
    assert "--timeline" in run
    assert run == recipe
