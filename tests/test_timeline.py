import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from diarcore.pipeline import tidy
from diarcore.timeline import Frames, Spans, Turn

spans = st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)), max_size=6)


@settings(derandomize=True, deadline=None)
@given(spans, spans)
def test_spans_combine_as_sets_do(first, second):
    def seconds(pairs):
        return {t for start, end in pairs for t in range(int(start), int(end))}

    a, b = Spans(first), Spans(second)
    assert seconds(a | b) == seconds(first) | seconds(second)
    assert seconds(a & b) == seconds(first) & seconds(second)
    assert seconds(a - b) == seconds(first) - seconds(second)
    assert (a - b).duration_s == len(seconds(first) - seconds(second))
    assert (np.diff((a | b).edges_s) > 0).all()


def test_frames_are_read_at_the_nearest_centre():
    frames = Frames(np.arange(4, dtype=np.float32)[:, None], hop_s=0.02, first_centre_s=0.01)
    assert frames.at(np.array([-1, 0.005, 0.015, 0.025, 0.065, 9]))[:, 0].tolist() == [0, 0, 0, 1, 3, 3]


def test_tidy_joins_a_speakers_turns_and_keeps_overlap_between_speakers():
    turns = [Turn(4, 12, "a"), Turn(-1, 5, "a"), Turn(3, 4.00049, "b"), Turn(10, 11, "c")]
    assert tidy(turns, 10) == [Turn(0, 10, "a"), Turn(3, 4, "b")]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(-5, 35), st.integers(-5, 35), st.sampled_from("ab")), max_size=8))
def test_tidy_keeps_each_speakers_time_within_the_recording_in_the_fewest_turns(rows):
    tidied = tidy([Turn(*row) for row in rows], 30)
    assert [turn.start_s for turn in tidied] == sorted(turn.start_s for turn in tidied)
    for speaker in "ab":
        seconds = {t for start, end, who in rows if who == speaker for t in range(start, end) if 0 <= t < 30}
        starts, ends = (
            [t for t in sorted(seconds) if t - 1 not in seconds],
            [t + 1 for t in sorted(seconds) if t + 1 not in seconds],
        )
        assert [(t.start_s, t.end_s) for t in tidied if t.speaker == speaker] == list(zip(starts, ends, strict=True))
