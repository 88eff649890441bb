"""The figures that md-eval does not give, against worked examples and slow definitions."""

import subprocess
import sys
from itertools import permutations

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from diarcore.errors import InputError, UsageError
from diarcore.labels import Labels
from diarcore.scoring import Score, score
from diarcore.scoring.assignment import best_assignment
from diarcore.timeline import Spans, Turn

REFERENCE = [Turn(0, 10, "A"), Turn(8, 20, "B"), Turn(22, 24, "C")]
HYPOTHESIS = [Turn(0, 12, "x"), Turn(12, 21, "y"), Turn(25, 26, "z")]


def test_every_figure_of_a_worked_example():
    result = score(REFERENCE, HYPOTHESIS, uem=Spans([(0, 30)]))
    assert (result.reference_s, result.hypothesis_s, result.correct_s) == (24, 22, 18)
    assert (result.missed, result.false_alarm, result.confusion) == pytest.approx((400 / 24, 200 / 24, 200 / 24))
    assert result.der == pytest.approx(100 / 3)
    assert result.der_band == pytest.approx(1.96 * (100 / 3 * 200 / 3 / 2400) ** 0.5)
    assert result.confusion_band == pytest.approx(1.96 * (25 / 3 * 275 / 3 / 2400) ** 0.5)
    assert result.jer == pytest.approx(100 * (2 / 12 + 5 / 13 + 1) / 3)
    assert (result.precision, result.recall, result.merit) == pytest.approx((1800 / 22, 75, 1200 / 22 + 25))
    assert (result.speech_s, result.missed_speech, result.false_speech) == pytest.approx((22, 200 / 30, 200 / 30))
    assert (result.found_speakers, result.missed_speakers, result.spurious_speakers) == (2, 1, 1)


def test_without_a_uem_the_score_says_what_went_uncounted():
    result = score(iter(REFERENCE), iter(HYPOTHESIS))
    assert (result.extent_s, result.outside_s, result.hypothesis_speakers) == ((0, 24), 1, 2)


def test_pooling_adds_time_and_speakers_and_not_percentages():
    short, long = score([Turn(0, 1, "A")], []), score([Turn(5, 8, "A"), Turn(8, 14, "B")], [Turn(8, 14, "x")])
    pooled = sum([short, long], Score())
    assert (pooled.der, pooled.jer, pooled.extent_s) == (pytest.approx(40), pytest.approx(200 / 3), (0, 14))
    assert pooled == long + short
    assert Score() + long == long


@pytest.mark.parametrize("seed", range(20))
def test_jer_is_its_definition_whatever_the_collar_and_overlap(seed):
    rng = np.random.default_rng(seed)
    reference, hypothesis = (
        [Turn(start, start + rng.uniform(0, 6), f"s{rng.integers(4)}") for start in rng.uniform(0, 40, 12)]
        for _ in range(2)
    )
    uem = Spans([(3, 20), (25, 38)])
    ref, hyp = (
        [Spans.of(turn for turn in turns if turn.speaker == f"s{n}") & uem for n in range(4)]
        for turns in (reference, hypothesis)
    )
    slow = min(
        np.mean([1 - (a & b).duration_s / (a | b).duration_s for a, b in zip(ref, order, strict=True) if a])
        for order in permutations(hyp)
    )
    result = score(reference, hypothesis, uem=uem, collar_s=0.25, skip_overlap=True)
    assert result.jer == pytest.approx(100 * slow, abs=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_assignment_is_as_good_as_scipys(seed):
    rng = np.random.default_rng(seed)
    for levels in [2, 5, 10**6] * 20:  # few levels make many ties
        gain = rng.integers(levels, size=rng.integers(0, 25, 2)).astype(float)
        rows, columns = best_assignment(gain)
        assert len(set(rows)) == len(set(columns)) == min(gain.shape)
        assert gain[rows, columns].sum() == gain[linear_sum_assignment(gain, maximize=True)].sum()


def test_a_missing_hypothesis_is_all_missed():
    result = score(REFERENCE, [])
    assert (result.der, result.missed, result.jer, result.recall, result.der_band) == (100, 100, 100, 0, 0)
    assert (result.precision, result.merit) == (None, None)


@pytest.mark.parametrize(
    "result",
    [
        Score(),
        score([], []),
        score([], HYPOTHESIS, uem=Spans([(0, 30)])),
        score(REFERENCE, HYPOTHESIS, uem=Spans()),
        score(REFERENCE, HYPOTHESIS, collar_s=30),
    ],
)
def test_with_no_speech_scored_the_rates_are_undefined(result):
    assert (result.der, result.confusion, result.der_band, result.recall, result.merit) == (None,) * 5


def test_a_der_over_100_has_no_band():
    result = score([Turn(0, 1, "A")], [Turn(0, 4, "x")], uem=Spans([(0, 4)]))
    assert (result.der, result.der_band) == (300, None)


def test_speakers_are_mapped_before_collars_are_taken_out():
    flickers = [Turn(n, n + 0.5, "A") for n in range(6)]  # 3 s, all inside collars
    result = score([*flickers, Turn(10, 12, "B")], [Turn(0, 12, "x")], collar_s=0.25)
    assert result.confusion == 100


@pytest.mark.parametrize(
    ("words", "unscored_s"), [([], 2), ([(3, 3.8), (5.1, 6)], 1.3), ([(3, 4.2)], 1.5), ([(3, 4), (5, 6)], 1)]
)
def test_a_laugh_is_widened_up_to_the_nearest_word(words, unscored_s):
    reference = Labels((Turn(0, 10, "A"),), non_lexical=Spans([(4, 5)]), words=Spans(words))
    assert score(reference, []).scored_s == pytest.approx(10 - unscored_s)


@pytest.mark.parametrize("collar_s", [-0.25, float("nan"), float("inf")])
def test_a_senseless_collar_is_refused(collar_s):
    with pytest.raises(UsageError, match="collar"):
        score(REFERENCE, HYPOTHESIS, collar_s=collar_s)


@pytest.mark.parametrize("end_s", [1.0, float("nan"), float("inf")])
def test_a_senseless_turn_is_refused(end_s):
    with pytest.raises(InputError, match="hypothesis, a turn of 'x'"):
        score(REFERENCE, [Turn(2, end_s, "x")])


def test_scoring_loads_no_heavy_library():
    code = "import sys, diarcore.scoring; print(sorted({'numba', 'pydantic', 'scipy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "[]\n"
