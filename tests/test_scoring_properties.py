"""The scorer against a count of frames, and what must not change a score."""

from dataclasses import replace
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diarcore.scoring import score
from diarcore.timeline import Spans, Turn

seeded = settings(derandomize=True, deadline=None, max_examples=60)
WHOLE = Spans([(0, 60)])

spans = st.builds(lambda start, length: (start, start + length), st.integers(0, 30), st.integers(1, 12))
turns = st.lists(st.builds(lambda span, who: Turn(*span, who), spans, st.sampled_from("ABCD")), max_size=7)


def errors(result):
    return result.reference_s, result.missed_s, result.false_alarm_s, result.confusion_s


@seeded
@given(turns, turns, st.lists(spans, min_size=1, max_size=3), st.integers(0, 2), st.booleans())
def test_errors_are_those_of_counting_frames(reference, hypothesis, uem, collar_s, skip_overlap):
    """Frames last a second. The mapping is the best over the whole UEM, and of those that tie, the kindest."""

    def talking(side, t):
        return [turn.speaker for turn in side if turn.start_s <= t < turn.end_s]

    def frames(times):
        return [(set(talking(reference, t)), set(talking(hypothesis, t))) for t in times]

    def matched(order, among):
        return sum(len({order["ABCD".index(who)] for who in ref} & hyp) for ref, hyp in among)

    region = {t for span in uem for t in range(*span)}
    edges = [edge for turn in reference for edge in (turn.start_s, turn.end_s)]
    kept = region - {t for edge in edges for t in range(edge - collar_s, edge + collar_s)}
    evaluated, scored = frames(region), frames(t for t in kept if not skip_overlap or len(talking(reference, t)) < 2)
    _, right = max((matched(order, evaluated), matched(order, scored)) for order in permutations("ABCD"))
    assert errors(score(reference, hypothesis, uem=Spans(uem), collar_s=collar_s, skip_overlap=skip_overlap)) == (
        sum(len(ref) for ref, _ in scored),
        sum(max(len(ref) - len(hyp), 0) for ref, hyp in scored),
        sum(max(len(hyp) - len(ref), 0) for ref, hyp in scored),
        sum(min(len(ref), len(hyp)) for ref, hyp in scored) - right,
    )


@seeded
@given(turns, turns, st.permutations("ABCD"), st.integers(0, 10**7))
def test_names_order_and_the_clocks_start_change_nothing(reference, hypothesis, names, shift_ms):
    def moved(side, by_s=shift_ms / 1000):
        return [Turn(t.start_s + by_s, t.end_s + by_s, t.speaker) for t in reversed(side)]

    renamed = [replace(turn, speaker=names["ABCD".index(turn.speaker)]) for turn in hypothesis]
    before, after = score(reference, hypothesis, collar_s=0.25), score(moved(reference), moved(renamed), collar_s=0.25)
    assert errors(after) == errors(before)
    assert after.jaccard_error_sum == pytest.approx(before.jaccard_error_sum)


@seeded
@given(turns, turns)
def test_a_side_matches_itself_cut_up_and_swapping_sides_swaps_the_errors(reference, hypothesis):
    cut = [Turn(t, t + 1, turn.speaker) for turn in reference for t in range(turn.start_s, turn.end_s)]
    assert errors(score(reference, cut, uem=WHOLE))[1:] == (0, 0, 0)
    one, other = score(reference, hypothesis, uem=WHOLE), score(hypothesis, reference, uem=WHOLE)
    assert errors(one) == (other.hypothesis_s, other.false_alarm_s, other.missed_s, other.confusion_s)
