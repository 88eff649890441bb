"""Recordings of planted phrases, and a plugin that is told who says them, for the tests of extraction."""

import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile

from diarcore import Registry, Turn, hookimpl
from diarcore.audio.recording import Channels
from diarcore.audio.signal import Moved, stretched
from diarcore.components import Aligner, Clusterer, Detector, FeatureExtractor
from diarcore.extract import Rules, extract_clips
from diarcore.local import LocalSpeakers
from diarcore.result import Diarization
from diarcore.timeline import Region
from diarcore.voices import Voices
from synthetic import RATE

PITCH = {"A": 300, "B": 520}
TURNS = [(1, 9, "A"), (10, 18, "B"), (19, 27, "A")]


def phrases(turns):
    """Each lasts 1.6 s, and 0.4 s of pause follows."""
    return [(at, at + 1.6, who) for start, end, who in turns for at in np.arange(start, end - 1.5, 2)]


def speech(said, rate=RATE, seconds=28, seed=0):
    """A phrase is two words, with a closure of 80 ms between them."""
    times = np.arange(seconds * rate) / rate
    sound = 0.0005 * np.random.default_rng(seed).standard_normal(len(times))
    for start, end, who in said:
        on = (times >= start) & (times < end) & (abs(times - (start + end) / 2) > 0.04)
        sound[on] += sum(0.05 * np.sin(2 * np.pi * n * PITCH[who] * times[on]) for n in (1, 4, 7))
    return sound


class Told(Clusterer):
    name = "told"
    turns: tuple[tuple[float, float, str], ...] = tuple(TURNS)

    def __call__(self, run, **_):
        return Diarization(tuple(Turn(*turn) for turn in self.turns))


class Speech(Detector):
    name = "speech"
    labels = ("speech", "overlap")
    overlap: tuple[float, float] = (0, 0)

    def __call__(self, run):
        return [Region(0, 99, "speech"), Region(*self.overlap, "overlap")]


class Blind(Speech):
    name = "blind"
    labels = ("speech",)


class Bed(Detector):
    name = "bed"
    labels = ("speech_with_music",)
    under: tuple[float, float] = (0, 0)

    def __call__(self, run):
        return [Region(*self.under, "speech_with_music")]


class Spectra(FeatureExtractor):
    name = "spectra"
    gives = Voices

    def __call__(self, run):
        return Voices("spectra", lambda x: abs(np.fft.rfft(x[: len(x) // 256 * 256].reshape(-1, 256))).mean(0), run)


class Doubtful(FeatureExtractor):
    """A second speaker may be heard from 12.5 to 13 s."""

    name = "doubtful"
    gives = LocalSpeakers

    def __call__(self, run):
        ones = np.ones((1, 280), np.float32)
        several = ones * 0.4 * (abs(np.arange(280) - 127) < 3)
        return LocalSpeakers(ones[..., None], several, ones, np.zeros(1, np.intp), 0.1, 0.05)


class Late(Aligner):
    """The second file starts at 8.5 s, and its clock runs fast by 1%."""

    name = "late"

    def __call__(self, channels, run):
        first, second = channels.signal.tracks
        moved = Moved(stretched(second, 1 / 1.01), delay=round(8.5 * RATE), gain=-1)
        used = channels.used[0], replace(channels.used[1], offset_s=8.5, drift_ppm=1e4, inverted=True)
        return Channels(replace(channels.signal, tracks=(first, moved)), used)


class Plugin:
    diar_clusterers = staticmethod(hookimpl(lambda: [Told]))
    diar_detectors = staticmethod(hookimpl(lambda: [Speech, Blind, Bed]))
    diar_feature_extractors = staticmethod(hookimpl(lambda: [Spectra, Doubtful]))
    diar_aligners = staticmethod(hookimpl(lambda: [Late]))


def extractor():
    """Lays out `talk.wav` and its recipe in the current folder, and gives what extracts from them."""
    Path("told.yaml").write_text("detect: [speech, bed]\ncluster: told\n")
    soundfile.write("talk.wav", speech(phrases(TURNS)), RATE)
    registry = Registry({"told": Plugin})

    def run(audio="talk.wav", settings=(), options=None, out="out", recipe="told.yaml", **rules):
        options = {"settings": settings, "registry": registry, **(options or {})}
        return extract_clips(audio, out, recipe, rules=Rules(**rules), **options)

    return run


def listed(out="out"):
    """The manifest's rows, which must be the folder's clips."""
    with Path(out, "clips.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert sorted(Path(out, row["path"]) for row in rows) == sorted(Path(out).rglob("*.wav"))
    assert not list(Path(out).rglob("*.part"))
    return rows
