"""A feature that does what a test of the cache asks, and a listener that hears what was computed."""

import os
from collections import Counter
from pathlib import Path

import numpy as np

import diarcore
from diarcore import Registry
from diarcore import components as kinds
from diarcore.run import Listener
from synthetic import RATE, conversation, meeting, noise
from test_plugins import offering

THREE = meeting(conversation("ABAB", 4.0), {"A": (0, 8, 20), "B": (16, 4, 0)})
AUDIO = np.vstack([THREE, np.zeros_like(THREE[:1])])  # the dead microphone makes a note
CLIP = noise(1)
PROBED = {}


class Heard(Listener):
    def __init__(self):
        self.computed, self.notes = Counter(), []

    def finished(self, step, seconds):
        self.computed[step] += seconds

    def cached(self, step, seconds):
        pass

    def note(self, text):
        self.notes.append(text)


def probed(function):
    PROBED[function.__name__] = function
    return function


class Probe(kinds.FeatureExtractor):
    """Gives what the `probed` function of that name gives."""

    name = "probe"
    gives = object

    does: str
    file: Path | None = None
    text: str = ""

    def __call__(self, run):
        return PROBED[self.does](self, run)


def probe(does, settings=None, audio=CLIP, component=Probe, **options):
    """The value, and whether it was computed. `does` is a function, or the probe's options."""
    does, heard = {"does": does.__name__} if callable(does) else does, Heard()
    settings = {"features.probe": {"use": component.name} | does} | (settings or {})
    options |= {"registry": Registry({"mine": offering(component)}), "listener": heard}
    run = diarcore.open_run(audio, settings=settings, sample_rate=None if isinstance(audio, Path) else RATE, **options)
    return run.feature("probe"), "probe" in heard.computed


def overwrite(path, content):
    """With the same size and time."""
    before = path.stat()
    assert len(content) == before.st_size
    path.write_bytes(content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@probed
def most(self, run):
    return run.recipe.max_speakers
