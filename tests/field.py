"""A short meeting, and the two recipes under which each kind of awkward input is tried."""

from functools import cache

import numpy as np
import pytest
import soundfile

import diarcore
from spoken import in_turn, spoken
from synthetic import RATE, SHARED, noise

AUTO, THESIS = RECIPES = "auto_lite", "rt09_xcorrpairs"  # the first is `auto` with the voice model that ships
TURNS = in_turn("ABCA", 9.0, 1.5)


@cache
def room():
    return spoken(TURNS)


def music(seconds):
    piece = SHARED / "music" / "macroform-cold_day.opus"
    sound = soundfile.read(piece, dtype="float32", frames=round((20 + seconds) * RATE))[0][20 * RATE :]
    return 0.05 * sound / sound.std()


def readers(turns, folder):
    """Real speech: speaker "n" is the folder's nth reader."""
    paths, mix = sorted((SHARED / folder).iterdir()), noise(turns[-1].end_s + 1, level=3e-4)
    used = dict.fromkeys((turn.speaker for turn in turns), 0)
    for turn in turns:
        length = round(turn.duration_s * RATE)
        said = soundfile.read(paths[int(turn.speaker)], length, used[turn.speaker], dtype="float32")[0]
        used[turn.speaker] += length
        mix[round(turn.start_s * RATE) :][: len(said)] += 0.05 * said / said.std()
    return mix


def diarize(audio, recipe, **options):
    rate = {"sample_rate": RATE} if isinstance(audio, np.ndarray) else {}
    return diarcore.diarize(audio, recipe, **{"threads": 1} | rate | options)


def assert_found(result, turns=TURNS, der=5):
    found = len(result.speakers), diarcore.score(turns, result.turns, collar_s=0.25).der
    assert found == (len({turn.speaker for turn in turns}), pytest.approx(0, abs=der)), found
