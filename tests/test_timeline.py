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
