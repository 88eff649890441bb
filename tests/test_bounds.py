"""The number of speakers that was asked for holds, whatever the components return."""

from hypothesis import given, settings
from hypothesis import strategies as st

from diarcore.bounds import bounded
from diarcore.timeline import Spans, Turn

turns = st.lists(
    st.builds(
        lambda start, length, who: Turn(start, start + length, who),
        st.integers(0, 60),
        st.integers(5, 9),
        st.sampled_from("ABCDE"),
    ),
    min_size=1,
)


@settings(derandomize=True, deadline=None)
@given(turns, st.integers(1, 8), st.integers(0, 3))
def test_the_count_is_met_and_no_speech_is_lost(given_turns, fewest, slack):
    after = bounded(given_turns, given_turns, fewest, fewest + slack)
    before = len({turn.speaker for turn in given_turns})
    assert len({turn.speaker for turn in after}) == min(max(before, fewest), fewest + slack)
    assert Spans.of(after) == Spans.of(given_turns)


def test_a_speaker_whom_a_refiner_lost_comes_back_first():
    refined, clustered = [Turn(0, 4, "A"), Turn(6, 9, "A")], [Turn(0, 4, "A"), Turn(4, 6, "B")]
    assert bounded(refined, clustered, 2, 2) == [*refined, Turn(4, 6, "B")]


def test_the_least_heard_go_to_whoever_speaks_nearest():
    many = [Turn(0, 9, "A"), Turn(20, 29, "B"), Turn(18, 19, "C")]
    assert [turn.speaker for turn in bounded(many, many, 1, 2)] == ["A", "B", "B"]


def test_a_moment_is_not_cut_up():
    assert bounded([Turn(0, 0.6, "A")], [], 3, 3) == [Turn(0, 0.6, "A")]
