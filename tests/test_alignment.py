"""Which microphones are used, and whether a folder's files are one meeting."""

import numpy as np
import pytest
import soundfile

import diarcore
from diarcore.errors import InputError
from diarcore.timeline import Spans
from synthetic import RATE, SHARED, babble, conversation, meeting, needs_shared, noise, open_array, thesis

TURNS = conversation()
LAGS = {"A": (0, 8), "B": (16, 4)}


def folder_of(tmp_path, *tracks):
    for name, track in zip("abc", tracks, strict=False):
        soundfile.write(tmp_path / f"{name}.wav", track, RATE)
    return tmp_path


def test_dead_and_repeated_channels_are_dropped_and_named():
    a, b = meeting(TURNS, LAGS)
    channels = open_array([np.full_like(a, 0.01), a, -0.5 * a, b, b]).channels
    assert [microphone.name for microphone in channels.used] == ["array:2", "array:4"]
    reasons = ["dead", "an inverted copy of array:2", "a copy of array:4"]
    assert [microphone.dropped for microphone in channels.dropped] == reasons


def test_time_zero_is_the_first_recorders_start(tmp_path):
    a, b = meeting(TURNS, LAGS)
    result = thesis(folder_of(tmp_path, a[int(4.2 * RATE) :], b[: 40 * RATE]))
    assert [microphone.offset_s for microphone in result.microphones] == [4.2, 0]
    np.testing.assert_allclose(Spans.of(result.turns).edges_s, Spans.of(TURNS).edges_s, atol=0.15)


def test_a_file_of_hiss_is_no_evidence_against_a_meeting(tmp_path):
    a, b = meeting(TURNS, LAGS)
    assert len(diarcore.open_run(folder_of(tmp_path, a, b, noise(46.5))).channels.used) == 3


@pytest.mark.parametrize("jingle_s", [0, 8])
def test_unrelated_files_are_refused_even_with_a_common_jingle(tmp_path, jingle_s):
    first, second = (meeting(TURNS, seed=seed)[0] for seed in (1, 2))
    second[: jingle_s * RATE] = first[: jingle_s * RATE]
    with pytest.raises(InputError, match=r"(?s)not one meeting.*diar run .*a\.wav .*b\.wav"):
        thesis(folder_of(tmp_path, first, second))


def test_a_file_whose_only_sentence_lies_over_the_others_speech_is_unrelated(tmp_path):
    first, second = meeting(conversation("A", 58))[0], noise(61, 7, 0.001)
    second[10 * RATE : 14 * RATE] += babble(4, "B")
    with pytest.raises(InputError, match="not one meeting"):
        thesis(folder_of(tmp_path, first, second))


def test_a_short_clip_whose_loudness_tells_little_is_one_meeting_if_its_waveform_is_shared(tmp_path):
    hum = noise(6, 1, 0.01) * np.linspace(1, 4, 6 * RATE)  # a fan that starts up, with no syllables to match
    first, second = hum + noise(6, 2, 0.02), np.roll(hum, 9) + noise(6, 3, 0.02)
    assert len(diarcore.open_run(folder_of(tmp_path, first, second)).channels.used) == 2


@needs_shared
def test_short_real_clips_do_not_match_by_chance():
    with pytest.raises(InputError, match="not one meeting"):
        thesis(SHARED / "arrays" / "respeaker")


def test_an_offset_just_past_the_delay_search_is_corrected(tmp_path):
    a, b = meeting(TURNS, LAGS)
    _, late = diarcore.open_run(folder_of(tmp_path, a, b[int(0.032 * RATE) :])).channels.used
    assert late.offset_s == pytest.approx(0.032, abs=0.01)


def test_recorders_that_overlap_in_a_chain_are_lined_up(tmp_path):
    sound = np.concatenate([babble(10, "ABC"[n % 3], n) for n in range(30)])
    parts = [sound[start_s * RATE : end_s * RATE] for start_s, end_s in ((170, 300), (0, 120), (70, 220))]
    used = diarcore.open_run(folder_of(tmp_path, *parts), "rt09_baseline").channels.used
    assert [microphone.offset_s for microphone in used] == [170, 0, 70]


def test_a_caller_who_says_little_and_only_over_the_other_is_kept(tmp_path):
    talker, listener = meeting(conversation("AAAAAA"), hiss=0)[0], np.zeros(int(46.5 * RATE), np.float32)
    listener[3 * RATE : 4 * RATE] = 0.003 * babble(1, "B")
    soundfile.write(tmp_path / "a.wav", listener, RATE, "FLOAT")
    soundfile.write(tmp_path / "b.wav", talker, RATE)
    assert len(diarcore.open_run(tmp_path, "rt09_baseline").channels.used) == 2
