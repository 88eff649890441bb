"""The sounds of `diarcore.testing`, and what only this suite needs beside them."""

from functools import partial
from pathlib import Path

import numpy as np
import pytest

import diarcore
from diarcore.testing import RATE, VOICES, babble, conversation, delayed, meeting, noise, open_array, whole

__all__ = ["RATE", "VOICES", "babble", "conversation", "delayed", "meeting", "noise", "open_array", "whole"]

SHARED = Path(__file__).parents[2] / "shared" / "data"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared/data is absent")

thesis = partial(diarcore.diarize, recipe="rt09_xcorrpairs")


def snr_db(found, truth):
    """With the best gain."""
    found = found * (truth @ truth) / (found @ truth)
    return 10 * np.log10((truth @ truth) / np.sum((found - truth) ** 2))
