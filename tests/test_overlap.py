"""Seats, the shipped overlap model, second speakers, and the recipe that joins them."""

from types import SimpleNamespace

import numpy as np
import pytest

import diarcore
from diarcore import Turn, hookimpl
from diarcore.components import Detector
from diarcore.errors import RecipeError
from diarcore.result import Diarization
from diarcore.timeline import Region, Spans
from spoken import SEATING, SEATS, in_turn, spoken
from synthetic import RATE, conversation, meeting, noise, open_array

ALONE = in_turn("ABCABCACB", turn_s=6.0)
INTERRUPTIONS = [Turn(3.0, 5.5, "C"), Turn(23.0, 25.5, "B"), Turn(36.5, 39.0, "A"), Turn(57.0, 59.5, "C")]
TURNS = sorted(ALONE + INTERRUPTIONS)


def best(samples, **options):
    return diarcore.diarize(samples, "rt09_best", sample_rate=RATE, **options)


def overlap(result):
    return Spans.of(region for region in result.regions if region.label == "overlap")


def test_each_seat_is_active_while_its_speaker_is_even_under_another():
    seats = open_array(spoken(TURNS), {"features.seats": {}}).feature("seats")
    said = {who: Spans.of(t for t in TURNS if t.speaker == who).contains(seats.centres_s) for who in "ABC"}
    count = sum(said.values())
    own = {who: seats.values[flags & (count == 1)].mean(axis=0).argmax() for who, flags in said.items()}
    assert seats.values.shape[1] == len(set(own.values())) == 3
    for who, flags in said.items():
        activity = seats.values[:, own[who]]
        assert activity[flags & (count == 2)].mean() > 0.2
        assert abs(activity[~flags].mean()) < 0.03


@pytest.mark.parametrize("microphones", [2, 4])
def test_overlap_is_found_and_given_its_second_speaker(microphones):
    result = best(spoken(TURNS, lambda turn: SEATS[SEATING[turn.speaker]][:microphones]), speakers=3)
    truth, found = Spans.of(INTERRUPTIONS), overlap(result)
    assert (truth & found).duration_s > 0.75 * max(truth.duration_s, found.duration_s)
    scored = diarcore.score(TURNS, result.turns, collar_s=0.25)
    assert scored.missed_s + scored.confusion_s < 0.25 * truth.duration_s


def test_people_who_take_turns_have_no_overlap():
    assert overlap(best(spoken(ALONE))).duration_s < 0.5


class Planted(Detector):
    name = "planted"
    labels = ("overlap",)

    def __call__(self, run):
        return [Region(12.5, 14.5, "overlap", 0.7)]


def with_planted_overlap(samples, turns, **settings):
    registry = diarcore.Registry({"planted": SimpleNamespace(diar_detectors=hookimpl(lambda: [Planted]))})
    run = open_array(samples, {"detect": ["hybrid_vad", "planted"]} | settings, recipe="rt09_best", registry=registry)
    return run, run.chain(run.recipe.refine, Diarization(tuple(turns))).turns


def test_one_person_who_leans_two_ways_gets_no_second_speaker():
    """Two seats are active where overlap is detected, but both are hers."""
    turns = [*ALONE[:1], Turn(7.8, 10.8, "B"), Turn(11.2, 15.2, "B"), Turn(15.6, 20.6, "C"), *ALONE[3:]]

    def lags(turn):
        return (30, 0, 12, 33) if turn in (turns[2], ALONE[4]) else SEATS[SEATING[turn.speaker]]

    samples = spoken([*turns, Turn(12.5, 14.5, "B")], lags)
    run, refined = with_planted_overlap(samples, turns)
    seats = run.feature("seats")
    assert (seats.at(np.arange(12.5, 14.5, 0.03)).mean(axis=0) > 0.15).sum() == 2
    assert refined == tuple(turns)
    assert len(with_planted_overlap(samples, turns, **{"refine.min_activity": 0})[1]) > len(turns)


def test_with_one_microphone_the_second_speaker_is_the_nearest_in_time():
    turns = conversation("ABCABC")
    assert with_planted_overlap(meeting(turns), turns)[1] == (*turns, Turn(12.5, 14.5, "C", pytest.approx(0.7)))


def test_the_shipped_model_says_that_it_needs_two_microphones():
    result = best(meeting(conversation()))
    assert "Overlap is not looked for: that takes 2 microphones." in result.notes
    assert len(result.speakers) == 2


@pytest.mark.parametrize("seconds", [0.01, 0.3, 5])
@pytest.mark.parametrize("level", [0, 0.01])
def test_silence_and_noise_of_any_length_hold_no_overlap(seconds, level):
    samples = np.stack([noise(seconds, channel, level) for channel in range(3)])
    assert best(samples, settings={"align": []}).turns == ()


def test_second_speakers_need_a_detector_of_overlap():
    with pytest.raises(RecipeError, match=r"second_speaker needs a detector of overlap"):
        diarcore.load_recipe("rt09_xcorrpairs", ["refine=second_speaker"])


def test_the_last_pass_finds_a_turn_that_is_shorter_than_the_minimum_duration():
    turns = [*conversation("ABAB"), Turn(31.5, 36, "A"), Turn(36, 37, "B"), Turn(37, 42, "A")]
    samples = meeting(turns, {"A": (0, 8, 20), "B": (16, 4, 0)})

    def wrong_s(**settings):
        result = best(samples, settings={"refine": []} | settings, speakers=2)
        return diarcore.score(turns, result.turns, uem=Spans([(0, 42)])).confusion_s

    assert wrong_s() < 0.3 < 0.9 < wrong_s(**{"cluster.last_pass": None})


def chosen(lags, order="ABCABCABC"):
    run = open_array(meeting(conversation(order, 4.0, 0.5), lags), {"pairs": "distinct_pairs", "align": []})
    return [tuple(pair) for pair in run.pairs.channels.tolist()]


def test_distinct_pairs_takes_the_one_microphone_that_tells_two_seats_apart():
    """Microphones 0 to 4 are a line, to which A and B are mirror images."""
    lags = {"A": (0, 3, 6, 9, 12, 2), "B": (0, 3, 6, 9, 12, 20), "C": (12, 9, 6, 3, 0, 14)}
    pairs = chosen(lags)
    assert len(pairs) <= 4
    for one, other in ("AB", "AC", "BC"):
        assert any(lags[one][a] - lags[one][b] != lags[other][a] - lags[other][b] for a, b in pairs[:2])


def test_distinct_pairs_takes_as_many_as_the_meeting_needs():
    rng = np.random.default_rng(0)
    lags = {who: tuple(rng.integers(0, 40, 24)) for who in "ABC"}
    assert len(chosen(lags, "AAAAAA")) == 1
    assert 2 <= len(chosen(lags)) <= 4
    assert chosen({who: own[:2] for who, own in lags.items()}) == [(0, 1)]


@pytest.mark.parametrize("tracks", [2, 3])
def test_the_chance_delays_between_a_calls_tracks_are_not_clustered(tracks):
    samples = spoken(
        TURNS, lambda turn: [0 if n == "ABC".index(turn.speaker) % tracks else None for n in range(tracks)]
    )
    run = open_array(samples, recipe="rt09_best")
    assert run.feature("delays").values.any()
    assert not run.feature("tdoa").values.any()
    result = best(samples)
    assert any("share no sound" in note for note in result.notes)
    assert len(result.speakers) == len(best(samples, settings={"streams.tdoa.weight": 0}).speakers)
