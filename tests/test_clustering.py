import numpy as np
import pytest
from diarcore._bundled.diar_bic.agglomerative import Agglomerative
from diarcore._bundled.diar_bic.distances import DeltaBic
from diarcore._bundled.diar_bic.segmenter import Viterbi

import diarcore
from diarcore.clusters import Cluster, Scores
from diarcore.numerics.gmm import Gmm, moments
from diarcore.pipeline import finish
from synthetic import RATE, SHARED, babble, conversation, meeting, needs_shared, open_array, thesis

TURNS = conversation("ABCBACABCA", turn_s=8)
SAMPLE_TURNS = diarcore.read_rttm(diarcore.SAMPLE.with_suffix(".rttm"))["meeting"].turns


def cluster(x, weights=(1.0,)):
    data = (moments(x),) * len(weights)
    return Cluster(data, tuple(Gmm.fit(frames, 2, floor=1e-3) for frames in data), weights)


def test_delta_bic_is_positive_for_one_source_and_negative_for_two():
    rng = np.random.default_rng(0)
    a, b = (cluster(rng.laplace(size=(2000, 4))) for _ in range(2))
    assert DeltaBic()(a, b) > 0
    # Far apart, the merged model is the two side by side, and each frame only pays for the choice between them.
    a, far = (cluster(rng.normal(mean, size=(2000, 4))) for mean in (0, 12))
    assert DeltaBic()(a, far) == pytest.approx(-4000 * np.log(2), rel=0.01)
    assert len(a.merged(far, 1).models[0].weights) == 4


def test_streams_add_by_their_weights():
    x = np.random.default_rng(0).normal(size=(500, 3))
    assert cluster(x, (0.85, 0.4)).log_likelihood == pytest.approx(1.25 * cluster(x).log_likelihood, rel=1e-5)


@pytest.mark.parametrize(("weight", "changes"), [("1/M", 0), (1, 2), (3, 2), (0.01, 0)])
def test_the_transition_weight_decides_a_close_call(weight, changes):
    scores = np.zeros((900, 4), np.float32)
    scores[:, 1:] = -1
    scores[300:600, 1] = 2 / 300  # more than nothing, and less than the 2·log 4 that 1/M asks
    labels = Viterbi(transition_weight=weight)(Scores(scores, np.arange(900) / 100, 0.01))
    assert np.count_nonzero(np.diff(labels)) == changes


def test_there_are_fewer_initial_clusters_under_five_minutes():
    counts = [Agglomerative().initial_count(seconds, 1) for seconds in (1, 30, 120, 240, 300, 3600)]
    assert counts == sorted(counts)
    assert counts[0] == 1
    assert counts[3] < counts[4] == counts[5] == 16


def test_voices_alone_tell_people_apart_on_one_microphone():
    result = thesis(diarcore.SAMPLE / "mic1.ogg")
    assert len(result.speakers) == 3
    assert diarcore.score(SAMPLE_TURNS, result.turns, collar_s=0.25).der < 3
    assert any("MFCC alone" in note for note in result.notes)


@pytest.mark.parametrize("recipe", ["rt09_baseline", "rt09_xcorrpairs", "rt09_transition"])
def test_weighty_delays_tell_apart_people_with_one_voice(recipe):
    x = meeting(TURNS, {"A": (0, 8, 20), "B": (16, 4, 0), "C": (0, 25, 3)}, voices=dict.fromkeys("ABC", "A"))
    # Two places cost a merge at most log 2 a frame, which at the usual weight does not outweigh one voice.
    result = diarcore.diarize(x, recipe, sample_rate=RATE, settings={"streams.tdoa.weight": 0.8})
    assert diarcore.score(TURNS, result.turns, collar_s=0.25).der < 1


@pytest.mark.parametrize(
    ("bounds", "count"),
    [({"speakers": 1}, 1), ({"max_speakers": 2}, 2), ({"speakers": 5}, 5), ({"min_speakers": 20}, 20)],
)
def test_bounds_on_the_count_hold(bounds, count):
    assert len(thesis(meeting(TURNS), sample_rate=RATE, **bounds).speakers) == count


@pytest.mark.parametrize("seconds", [0.001, 0.05, 0.4, 1.9])
@pytest.mark.parametrize("channels", [1, 2])
def test_very_short_audio_gives_a_short_result(seconds, channels):
    x = np.stack([np.roll(babble(seconds), 3 * c) for c in range(channels)])
    result = finish(open_array(x))
    assert len(result.speakers) <= 1
    assert all(turn.end_s <= seconds for turn in result.turns)


def test_silence_gives_no_turns_and_a_note():
    result = thesis(np.zeros((3, 5 * RATE)), sample_rate=RATE)
    assert (result.turns, result.to_rttm(), result.notes[-1]) == ((), "", "No speech was found.")


def test_the_sample_meeting_is_right_and_the_same_on_any_number_of_threads(no_cache):
    one, three = (thesis(diarcore.SAMPLE, threads=n) for n in (1, 3))
    assert one.to_json() == three.to_json()
    assert len(one.speakers) == 3
    assert diarcore.score(SAMPLE_TURNS, one.turns, collar_s=0.25).der < 3


@needs_shared
def test_a_real_meeting_meets_its_targets():
    folder = SHARED / "real" / "ES2002a"
    reference, uem = diarcore.read_rttm(folder.with_suffix(".rttm")), diarcore.read_uem(folder.with_suffix(".uem"))
    found = diarcore.score(reference["ES2002a"], thesis(folder).turns, uem=uem["ES2002a"], collar_s=0.25)
    assert found.confusion <= 10
    assert found.der <= 18


@needs_shared
def test_a_real_array_is_diarized_from_all_its_microphones():
    result = thesis(SHARED / "arrays" / "av16_3")
    assert [microphone.dropped for microphone in result.microphones] == [None] * 16
    assert len(result.pairs) == 4
    assert sum(speaker.talk_s for speaker in result.speakers) > 10
