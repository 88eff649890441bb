"""Nothing stale comes from the cache after a change of the audio, a setting, or a file that is read."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile

import diarcore
from diarcore import Cache, Registry, Turn
from diarcore import components as kinds
from diarcore.audio.recording import Recording
from diarcore.audio.signal import Signal
from diarcore.errors import DiarError
from diarcore.labels import format_rttm
from diarcore.recipe import Recipe
from diarcore.run import Run
from diarcore.timeline import Spans
from diarcore.voices import Voices
from probing import AUDIO, CLIP, Heard, most, overwrite, probe, probed
from synthetic import RATE, open_array, whole
from test_models import write_voice_model
from test_plugins import offering


@pytest.mark.parametrize("folder", ["disk", None])
def test_every_kind_of_setting_reaches_the_features_that_it_should(folder, tmp_path):
    def state(settings, cache):
        run = open_array(AUDIO[:, : 8 * RATE], settings, cache=cache)
        return [run.feature(name).values.tobytes() for name in ("mfcc", "tdoa")], run.regions

    shared = Cache(None)

    def cache():
        return Cache(tmp_path / folder) if folder else shared

    before = state({}, cache())
    for settings in (
        {"align": []},
        {"filter": []},
        {"beamform": None},
        {"beamform.hop_s": 0.1},
        {"pairs": "baseline"},
        {"features.xcorr.block_s": 0.04, "features.xcorr.blocks": 1},
        {"features.gcc_peaks.window_s": 0.2},
        {"features.log_mel.window_s": 0.02},
        {"features.mfcc.coefficients": 12},
        {"detect.min_speech_s": 2},
    ):
        assert state(settings, cache()) == state(settings, Cache(None)) != before, settings


@probed
def peak(self, run):
    return float(whole(run.channels.signal).max()), run.channels.used[0].name


@pytest.mark.parametrize("shared", [False, True])
def test_audio_is_known_by_its_content_and_name(tmp_path, monkeypatch, shared):
    monkeypatch.setattr("diarcore.cache.digests.SETTLED_NS", 0)  # as if the files were old
    cache = Cache() if shared else None
    for name, level in (("a.wav", 0.5), ("other.wav", 0.25)):
        soundfile.write(tmp_path / name, np.r_[np.zeros(20 * RATE), level], RATE)
    path, settings = tmp_path / "a.wav", {"align": []}
    assert probe(peak, settings, path, cache=cache) == ((0.5, "a.wav"), True)
    assert probe(peak, settings, path, cache=cache) == ((0.5, "a.wav"), False)
    overwrite(path, (tmp_path / "other.wav").read_bytes())
    assert probe(peak, settings, path, cache=cache) == ((0.25, "a.wav"), True)
    assert probe(peak, settings, tmp_path / "other.wav", cache=cache) == ((0.25, "other.wav"), True)
    (tmp_path / "moved").mkdir()
    assert probe(peak, settings, path.rename(tmp_path / "moved" / "a.wav"), cache=cache) == ((0.25, "a.wav"), False)


def test_an_array_that_is_changed_in_place_is_heard_again():
    samples, cache = np.zeros((200_000, 2), np.float32), Cache()
    for level in (0.25, 0.5):
        samples[-1, -1] = level
        assert probe(peak, {"align": []}, samples, cache=cache)[0][0] == level


@probed
def content(self, run):
    path = self.file or Path(self.text)
    return (path / "inner" / "weights" if path.is_dir() else path).read_text()


@pytest.mark.parametrize(("option", "named"), [("file", "inner/weights"), ("file", "."), ("text", "inner/weights")])
def test_a_file_that_an_option_names_is_watched(tmp_path, option, named):
    (tmp_path / "inner").mkdir()
    (model := tmp_path / "inner" / "weights").write_text("old")
    options = {"does": "content", option: str(tmp_path / named)}
    assert [probe(options), probe(options)] == [("old", True), ("old", False)]
    overwrite(model, b"new")
    assert probe(options) == ("new", True)


@probed
def meddle(self, run):
    """Someone saves another model just before it is read."""
    if "MEDDLE" in os.environ:
        self.file.write_text("newer")
    return self.file.read_text()


def test_nothing_is_kept_if_a_file_changes_while_it_is_in_use(tmp_path, monkeypatch):
    options = {"does": "meddle", "file": str(model := tmp_path / "model")}
    model.write_text("old")
    monkeypatch.setenv("MEDDLE", "1")
    assert probe(options)[0] == "newer"
    monkeypatch.delenv("MEDDLE")
    model.write_text("old")
    assert probe(options)[0] == "old"


def test_a_model_in_the_models_folder_is_watched_even_in_a_recipe_that_does_not_pin_it(tmp_path, monkeypatch):
    monkeypatch.setenv("DIAR_MODELS", str(tmp_path))
    recording, recipe = open_array(CLIP).recording, diarcore.load_recipe("auto")

    def embed(*spans):
        heard = Heard()
        vector = Run(recording, recipe, listener=heard).feature("voices").embed([Spans(spans)])
        return vector.tobytes(), "embed" in heard.computed

    write_voice_model(tmp_path / "campplus.onnx")
    write_voice_model(tmp_path / "other.onnx", seed=1)
    first = embed((0, 1))[0]
    assert embed((0, 1)) == (first, False)
    assert embed((0, 0.5))[0] != first
    overwrite(tmp_path / "campplus.onnx", (tmp_path / "other.onnx").read_bytes())
    assert embed((0, 1))[0] != first


@probed
def loudness(self, run):
    return Voices("loudness", lambda samples: np.r_[samples.std(), 1, 0].astype(np.float32), run)


def test_embeddings_are_of_this_runs_signal():
    cache = Cache()
    raw, filtered, again = (
        probe(loudness, {"filter": chain}, cache=cache)[0].embed([Spans([(0, 1)])]) for chain in ([], ["wiener"], [])
    )
    assert raw[0, 0] == again[0, 0] > filtered[0, 0]


def test_the_reference_reaches_only_what_reads_it(tmp_path):
    def regions(end_s):
        (tmp_path / "array.rttm").write_text(format_rttm("array", [Turn(0.0, end_s, "A")]))
        heard = Heard()
        run = open_array(CLIP, ["detect=reference_speech"], reference=tmp_path / "array.rttm", listener=heard)
        run.feature("mfcc")
        return run.regions[0].end_s, heard.computed.keys() & {"mfcc", "reference_speech"}

    assert regions(0.5) == (0.5, {"mfcc", "reference_speech"})
    assert regions(0.5) == (0.5, set())
    assert regions(0.7) == (0.7, {"reference_speech"})


@probed
def dumped(self, run):
    assert isinstance(run.recipe, Recipe)
    assert isinstance(run.recording, Recording)
    return run.recipe.model_dump()["max_speakers"]


def test_a_component_depends_on_what_it_reads_of_the_recipe():
    for does in (most, dumped):
        assert probe(does, max_speakers=3) == (3, True)
        assert probe(does, max_speakers=4) == (4, True)
        assert probe(does, max_speakers=4, min_speakers=2) == (4, does is dumped)


@probed
def beside(self, run):
    return replace(run.recording, name="copy").sources[0].with_suffix(".txt").read_text()


def test_a_component_that_asks_where_the_audio_is_may_read_beside_it(tmp_path):
    soundfile.write(tmp_path / "a.wav", CLIP, RATE)
    for text in ("old", "new"):
        (tmp_path / "a.txt").write_text(text)
        assert probe(beside, audio=tmp_path / "a.wav")[0] == text


@probed
def by_closure(self, run):
    return lambda: run.recipe.max_speakers


@probed
def by_stand_in(self, run):
    recipe = run.recipe
    return lambda: recipe.max_speakers


@probed
def by_class(self, run):
    class Later:
        def __call__(self):
            return run.recipe.max_speakers

    return Later()


@pytest.mark.parametrize("does", [by_closure, by_stand_in, by_class])
def test_a_value_that_holds_its_run_is_not_given_to_another(does):
    cache = Cache()
    assert [probe(does, cache=cache, max_speakers=n)[0]() for n in (3, 4)] == [3, 4]


class Loud(kinds.Filter):
    name = "loud"
    cacheable = False

    def __call__(self, signal, run):
        return Signal.from_array(whole(signal) * float(os.environ["GAIN"]))


def test_a_component_can_opt_out_with_all_that_follows_from_it(monkeypatch):
    cache, energies = Cache(), []
    for gain in ("1", "2"):
        monkeypatch.setenv("GAIN", gain)
        run = open_array(CLIP, ["filter=loud"], registry=Registry({"mine": offering(Loud)}), cache=cache)
        energies.append(run.feature("energy").values.mean())
    assert energies[1] > energies[0]
    assert cache.fingerprint(run.recording, run.recipe) is None


@probed
def careful(self, run):
    try:
        return run.feature("shaky")
    except DiarError:
        return "without"


@probed
def shaky(self, run):
    if "BROKEN" in os.environ:
        raise DiarError("Not now.")
    return "with"


def test_making_do_after_a_failure_is_not_kept(monkeypatch):
    settings = {"features.shaky": {"use": "probe", "does": "shaky"}}
    monkeypatch.setenv("BROKEN", "1")
    assert probe(careful, settings)[0] == "without"
    monkeypatch.delenv("BROKEN")
    assert probe(careful, settings)[0] == "with"
