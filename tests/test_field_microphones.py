"""What breaks other diarizers, in the microphones and the room: under the default recipe and the thesis's."""

import numpy as np
import pytest
import soundfile

import diarcore
from diarcore.timeline import Spans, Turn
from field import AUTO, RECIPES, THESIS, TURNS, assert_found, diarize, music, room
from media import encode
from spoken import SEATING, SEATS, in_turn, spoken
from synthetic import RATE, SHARED, needs_shared, noise

pytestmark = pytest.mark.usefixtures("no_cache")
both = pytest.mark.parametrize("recipe", RECIPES)


def dropped(audio, recipe):
    rate = RATE if isinstance(audio, np.ndarray) else None
    return {m.name: m.dropped for m in diarcore.open_run(audio, recipe, sample_rate=rate).channels.dropped}


def tracks(turns=TURNS, hiss=0.0005, owners=("A", "B", "C")):
    return spoken(turns, lambda turn: [0 if turn.speaker in own else None for own in owners], hiss)


def folder_of(folder, channels):
    for n, channel in enumerate(channels):
        soundfile.write(folder / f"{n}.wav", channel, RATE, "FLOAT")
    return folder


@both
def test_lossy_stereo_of_one_microphone_is_one_microphone(tmp_path, recipe):
    path = encode(tmp_path / "a.m4a", "aac", room()[0] * np.float32([[0.7], [1]]), bit_rate=32000)
    result = diarize(path, recipe)
    assert [microphone.original for microphone in result.microphones] == [None, "a.m4a:2"]
    assert_found(result)


@both
@pytest.mark.parametrize(("gain", "reason"), [(-0.1, "an inverted copy of"), (0.002, "crosstalk from")])
def test_so_is_a_faint_noisy_copy(recipe, gain, reason):
    sound = room()[0]
    copy = gain * sound + noise(len(sound) / RATE, 9, 0.01 * abs(gain) ** 1.7 + 5e-5)
    assert dropped(np.stack([copy, sound]), recipe) == {"array:1": f"{reason} array:2"}


def test_talkers_who_are_panned_or_a_centimetre_apart_make_two_microphones():
    assert dropped(np.float32([[1, 0.7, 0.9], [0.7, 1, 0.9]]) @ tracks(), THESIS) == {}
    assert dropped(spoken(TURNS, lambda turn: [0, 0.4 * "CAB".index(turn.speaker) - 0.4]), THESIS) == {}


@both
def test_dead_clipped_and_short_channels(tmp_path, recipe):
    a, b, c, d = room()
    result = diarize(folder_of(tmp_path, [0 * a, (60 * a).clip(-1, 1), b[: 20 * RATE], c, d[5 * RATE :]]), recipe)
    assert {m.name: m.dropped for m in result.microphones if m.dropped} == {"0.wav": "dead", "1.wav": "clipped"}
    assert {"Left out 0.wav: dead.", "Left out 1.wav: clipped."} <= set(result.notes)
    assert_found(result)


def test_a_clipped_channel_is_kept_if_no_other_hears_its_speaker():
    call = tracks(owners=("AC", "B"))
    call[0] = (60 * call[0]).clip(-1, 1)
    assert dropped(call, THESIS) == {}
    assert dropped((60 * room()[:2]).clip(-1, 1), THESIS) == {}


@needs_shared
def test_a_channel_of_music_beside_the_speakers_is_left_out():
    sound = room()[0]
    bed = music(len(sound) / RATE)
    result = diarize(np.stack([bed, sound]), AUTO)
    assert [(m.channel, m.dropped) for m in result.microphones] == [(2, None), (1, "no speech")]
    assert_found(result)
    assert dropped(tracks(owners=("AB", "C")) + np.stack([0 * bed, 0.3 * bed]), AUTO) == {}


@both
def test_an_array_of_eight_centimetres(recipe):
    angles = np.arange(4) * np.pi / 2
    lags = {who: 0.04 / 343 * RATE * np.cos(angles - seat) for who, seat in zip("ABC", (0.3, 1.2, 3.5), strict=True)}
    sound = spoken(TURNS, lambda turn: lags[turn.speaker])
    assert_found(diarize(sound, recipe))
    run = diarcore.open_run(sound, recipe, sample_rate=RATE)
    middles_s = np.array([turn.start_s + 3 for turn in TURNS])
    if recipe == THESIS:
        planted = [np.diff(lags[turn.speaker][run.pairs.channels])[:, 0] for turn in TURNS]
        np.testing.assert_allclose(run.feature("delays").at(middles_s) * RATE, planted, atol=0.15)
    else:
        assert run.feature("places").count == 3


def assert_no_echo(result, turns):
    """Nobody is heard in another's lone speech for as long as a word."""
    at_once_s = sum(turn.duration_s for turn in result.turns) - Spans.of(result.turns).duration_s
    assert at_once_s <= sum(turn.duration_s for turn in turns) - Spans.of(turns).duration_s + 0.3


# Short turns with short pauses, which voices alone would not follow.
CALL = in_turn("ABCABCBACABACBCA", 1.9, 0.5)


@both
@pytest.mark.parametrize(("hiss", "bleed"), [(0, 0), (0.0005, 0), (0.0005, 0.1), (0.0005, 0.35)])
def test_a_microphone_each_is_one_speaker_each(tmp_path, recipe, hiss, bleed):
    own = tracks(CALL, hiss)
    heard = [own[c] + bleed * sum(np.roll(own[k], 30 + 9 * k + 5 * c) for k in range(3) if k != c) for c in range(3)]
    result = diarize(folder_of(tmp_path, heard * np.float32([[1], [0.3], [2]])), recipe)
    assert_found(result, CALL)
    assert_no_echo(result, CALL)
    assert any("share no sound" in note for note in result.notes) == (recipe == THESIS and not bleed)


@both
def test_hard_panned_stereo_may_have_two_people_on_one_side(recipe):
    result = diarize(tracks(owners=("AC", "B")), recipe)
    assert_found(result)
    assert_no_echo(result, TURNS)


def test_tracks_tell_apart_people_with_one_voice_and_meet_a_count():
    turns = in_turn("ABABAB", 5, 1.5)
    twins = [Turn(turn.start_s, turn.end_s, "A") for turn in turns]
    sound = spoken(twins, lambda turn: [None, 0] if twins.index(turn) % 2 else [0, None])
    assert_found(diarize(sound, THESIS), turns)
    result = diarize(sound, THESIS, speakers=4)
    assert len(result.speakers) == 4
    assert_no_echo(result, turns)


def test_recorders_that_run_at_different_times_are_nobodys_own(tmp_path):
    a, b = room()[:2]
    run = diarcore.open_run(folder_of(tmp_path, [a[: 35 * RATE], b[10 * RATE :]]), THESIS)
    assert not run.feature("nearness").values.any()


@both
@pytest.mark.parametrize("shift", [(0, 1.5, -1, 2), (0, 6, -4, 8)])
def test_someone_who_leans_back_is_still_one_speaker(recipe, shift):
    turns = in_turn("ABABABAB", 8.0, 1.5)
    leaning = turns[4::2]
    sound = spoken(turns, lambda turn: np.add(SEATS[SEATING[turn.speaker]], np.multiply(shift, turn in leaning)))
    for turn in leaning:
        sound[:, round(turn.start_s * RATE) : round(turn.end_s * RATE)] *= 0.6
    assert_found(diarize(sound, recipe), turns)


@pytest.fixture(params=[AUTO, pytest.param("auto", marks=needs_shared)])
def auto(request, monkeypatch):
    """With each voice model."""
    monkeypatch.setenv("DIAR_MODELS", str(SHARED.parent / "models"))
    return request.param


def test_people_who_swap_seats_stay_themselves(auto):
    turns = in_turn("ABCABAB" + "ABCABAB")

    def lags(turn):
        return SEATS[(SEATING | {"A": "east", "B": "west"} if turn.start_s > 41 else SEATING)[turn.speaker]]

    assert_found(diarize(spoken(turns, lags), auto), turns)


def test_one_person_in_three_places_is_one(auto):
    turns = in_turn("A" * 6)
    assert_found(diarize(spoken(turns, lambda turn: list(SEATS.values())[turns.index(turn) // 2]), auto), turns)
