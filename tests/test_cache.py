"""What the cache saves, and that nothing it gives back is stale."""

import gc
import os
import subprocess
import sys
import weakref
from collections import Counter
from dataclasses import replace
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest
import soundfile

import diarcore
from diarcore import Cache, Registry, Turn
from diarcore import components as kinds
from diarcore.audio.recording import Recording
from diarcore.audio.signal import Signal, Track
from diarcore.errors import DiarError
from diarcore.labels import format_rttm
from diarcore.pipeline import finish
from diarcore.recipe import Recipe
from diarcore.run import Listener, Run
from diarcore.timeline import Frames, Spans
from diarcore.voices import Voices
from spoken import in_turn, spoken
from synthetic import RATE, conversation, meeting, noise, open_array, whole
from test_models import write_voice_model
from test_plugins import offering

THREE = meeting(conversation("ABAB", 4.0), {"A": (0, 8, 20), "B": (16, 4, 0)})
AUDIO = np.vstack([THREE, np.zeros_like(THREE[:1])])  # the dead microphone makes a note
CLIP = noise(1)
DELAYS = {"xcorr_pairs", "gcc_peaks", "delays", "tdoa"}
SIGNALS = {"read", "usable_channels", "start_offsets", "wiener"}


class Heard(Listener):
    def __init__(self):
        self.computed, self.notes = Counter(), []

    def finished(self, step, seconds):
        self.computed[step] += seconds

    def cached(self, step, seconds):
        pass

    def note(self, text):
        self.notes.append(text)


def diarize(settings=(), audio=AUDIO, **options):
    """The result's JSON, and the steps that were computed for it."""
    heard = Heard()
    result = finish(open_array(audio, settings, listener=heard, **options))
    assert tuple(heard.notes) == result.notes
    return result.to_json(), set(heard.computed)


class Probe(kinds.FeatureExtractor):
    """Gives what the function of that name below gives."""

    name = "probe"
    gives = object

    does: str
    file: Path | None = None
    text: str = ""

    def __call__(self, run):
        return globals()[self.does](self, run)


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


def test_cold_warm_and_without_give_the_same_bytes_and_warm_opens_no_audio(monkeypatch):
    cold, warm = diarize(), diarize()
    monkeypatch.setenv("DIAR_CACHE", "off")
    without = diarize()
    assert cold == without
    assert warm == (cold[0], {"agglomerative", "own_microphones"})
    assert "Left out array:4" in warm[0]
    assert '"first": "array:' in warm[0]


def test_the_default_recipe_repeats_neither_network():
    clip = spoken(in_turn("ABA"))[0]
    (cold, all_steps), (warm, steps) = (diarize(audio=clip, recipe="auto_lite") for _ in range(2))
    assert warm == cold
    assert all_steps - steps >= {"local_speakers", "embed"}


def test_a_sweep_computes_only_what_each_setting_reaches():
    cache = Cache(folder=None)
    diarize(cache=cache)
    clustering = {"streams.tdoa.weight": 0.4, "cluster.segmenter.transition_weight": 3}
    assert diarize(clustering, cache=cache)[1] == {"agglomerative", "own_microphones"}
    for count in (1, 2):
        assert diarize({"pairs.count": count}, cache=cache)[1] == {"agglomerative", "own_microphones", *DELAYS}
    assert diarize(cache=cache)[1] == {"agglomerative", "own_microphones"}


def test_another_process_needs_only_the_signals_again_for_other_pairs():
    diarize()
    assert diarize({"pairs.count": 2})[1] == {"agglomerative", "own_microphones", *DELAYS, *SIGNALS}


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


def most(self, run):
    return run.recipe.max_speakers


def dumped(self, run):
    assert isinstance(run.recipe, Recipe)
    assert isinstance(run.recording, Recording)
    return run.recipe.model_dump()["max_speakers"]


def test_a_component_depends_on_what_it_reads_of_the_recipe():
    for does in (most, dumped):
        assert probe(does, max_speakers=3) == (3, True)
        assert probe(does, max_speakers=4) == (4, True)
        assert probe(does, max_speakers=4, min_speakers=2) == (4, does is dumped)


def beside(self, run):
    return replace(run.recording, name="copy").sources[0].with_suffix(".txt").read_text()


def test_a_component_that_asks_where_the_audio_is_may_read_beside_it(tmp_path):
    soundfile.write(tmp_path / "a.wav", CLIP, RATE)
    for text in ("old", "new"):
        (tmp_path / "a.txt").write_text(text)
        assert probe(beside, audio=tmp_path / "a.wav")[0] == text


def by_closure(self, run):
    return lambda: run.recipe.max_speakers


def by_stand_in(self, run):
    recipe = run.recipe
    return lambda: recipe.max_speakers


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


def careful(self, run):
    try:
        return run.feature("shaky")
    except DiarError:
        return "without"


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


def test_components_that_are_not_wholly_in_a_file_are_never_confused(cache_folder):
    def made(value):
        class Made(kinds.FeatureExtractor):
            name = "made"

            def __call__(self, run):
                return value

        return Made

    def typed(value):
        cell = vars(ModuleType("notebook")) | {"kinds": kinds}
        exec(f"class Typed(kinds.FeatureExtractor):\n name = 'typed'\n def __call__(self, run): return {value}", cell)
        return cell["Typed"]

    cache = Cache()
    assert [probe({}, component=make(n), cache=cache)[0] for make in (made, typed) for n in (1, 2)] == [1, 2, 1, 2]
    assert not list(cache_folder.iterdir())


PLUGIN = """
import diarcore
from diarcore.components import FeatureExtractor
from pathlib import Path

class Answer(FeatureExtractor):
    name = "answer"
    def __call__(self, run):
        from . import inner
        import outer
        print("computed")
        return "own1", inner.VALUE, outer.VALUE, Path(__file__).with_name("table.txt").read_text()

@diarcore.hookimpl
def diar_feature_extractors():
    return [Answer]
"""
ASK = """
import diarcore, numpy, mine
{after_import}
registry = diarcore.Registry(dict(mine=mine))
run = diarcore.open_run(numpy.ones(99), sample_rate=16000, settings=["features.answer={{}}"], registry=registry)
print(*run.feature("answer"))
"""


@pytest.fixture
def ask(tmp_path):
    """Asks a plugin for its answer, in a new process."""
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "__init__.py").write_text(PLUGIN)
    (tmp_path / "mine" / "inner.py").write_text("VALUE = 'inner1'")
    (tmp_path / "mine" / "table.txt").write_text("table1")
    (tmp_path / "outer.py").write_text("from far import VALUE")
    (tmp_path / "far.py").write_text("VALUE = 'far1'")

    def run(after_import=""):
        command = [sys.executable, "-B", "-c", ASK.format(after_import=after_import)]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout.split()

    return run


def test_any_edit_of_a_plugin_its_helpers_or_its_data_is_noticed(ask, tmp_path):
    answer = ["own1", "inner1", "far1", "table1"]
    assert [ask(), ask()] == [["computed", *answer], answer]
    for n, file in enumerate(["mine/__init__.py", "mine/inner.py", "far.py", "mine/table.txt"]):
        overwrite(tmp_path / file, (tmp_path / file).read_bytes().replace(b"1", b"2"))
        answer[n] = answer[n].replace("1", "2")
        assert ask() == ["computed", *answer]


def test_what_old_code_computes_is_not_kept_for_the_new(ask):
    edit = "import pathlib; file = pathlib.Path(mine.__file__); file.write_text(file.read_text().replace('1', '2'))"
    assert ask(after_import=edit)[1] == "own1"
    assert ask()[1] == "own2"


def test_the_core_and_the_libraries_are_part_of_the_code(tmp_path, monkeypatch):
    monkeypatch.setattr(diarcore, "_IMPORTED_NS", float("inf"))
    monkeypatch.setattr(diarcore, "__path__", [*diarcore.__path__, str(tmp_path)])
    assert [probe(most)[1], probe(most)[1]] == [True, False]
    (tmp_path / "more.py").write_text("")
    assert [probe(most)[1], probe(most)[1]] == [True, False]
    monkeypatch.setattr(sys.modules["soxr"], "__path__", [str(tmp_path / "upgraded")])
    assert probe(most)[1]


def test_the_fingerprint_follows_all_that_decides_a_result(tmp_path):
    run = open_array(CLIP)
    recording, recipe = run.recording, run.recipe

    def fingerprint(settings=(), **changes):
        return Cache(None).fingerprint(replace(recording, **changes), diarcore.load_recipe(recipe, settings))

    same = [fingerprint(), fingerprint({"corpus": str(tmp_path)})]
    others = [
        *map(fingerprint, (["cluster.segmenter.min_duration_s=1"], ["write=rttm"], ["max_speakers=2"])),
        fingerprint(id="other"),
        fingerprint(uem=Spans([(0, 1)])),
        fingerprint(sources=open_array(-CLIP).recording.sources),
    ]
    assert same[0] == same[1]
    assert len({None, same[0], *others}) == 2 + len(others)


def test_code_that_is_installed_just_before_an_exec_is_trusted(monkeypatch):
    """`bash -c "pip install . && diar ..."` runs diar in the shell's own process, which is older than the files."""
    monkeypatch.setattr(diarcore, "_STARTED_NS", 0)
    run = open_array(CLIP)
    assert Cache(None).fingerprint(run.recording, run.recipe)


def test_the_cost_is_that_of_a_run_with_no_cache():
    cold, warm = Heard(), Heard()
    runs = [open_array(AUDIO, listener=heard) for heard in (cold, warm)]
    for run in runs:
        finish(run)
    assert runs[0].cost_s == pytest.approx(cold.computed.total())
    for step in ("agglomerative", "own_microphones"):
        cold.computed[step] = warm.computed[step]
    assert runs[1].cost_s == pytest.approx(cold.computed.total())


def test_a_warm_runs_signal_opens_when_it_is_read():
    expected, heard = whole(open_array(AUDIO).channels.signal), Heard()
    run = open_array(AUDIO, listener=heard, threads=3)
    signal = run.channels.signal
    assert ((signal.n_channels, signal.n_samples), heard.computed) == (expected.shape, {})
    np.testing.assert_array_equal(np.vstack(list(run.map(lambda c: whole(signal.select([c])), range(3)))), expected)


def own_track(self, run):
    assert run.recording.id
    return Silence()


class Silence(Track):
    def fill(self, out, start):
        out[:] = 0


def test_memory_holds_few_signals_and_a_finished_run_holds_none():
    cache = Cache()
    gc.disable()
    try:
        made = [weakref.ref(probe({"does": "own_track", "text": str(n)}, cache=cache)[0]) for n in range(4)]
        assert [track() is not None for track in made] == [False, False, True, True]
        assert probe({"does": "own_track", "text": "2"}, cache=cache) == (made[2](), False)
        alone = weakref.ref(probe(own_track)[0])
        assert alone() is None
    finally:
        gc.enable()


def megabyte(self, run):
    return Frames(np.zeros((250_000, 1), np.float32), 0.01, 0.005)


def test_memory_holds_only_so_many_bytes_of_features(monkeypatch):
    monkeypatch.setattr("diarcore.cache.layers.MEMORY_BYTES", 3_500_000)
    cache = Cache(None)
    computed = [probe({"does": "megabyte", "text": text}, cache=cache)[1] for text in "abcadab"]
    assert computed == [True, True, True, False, True, False, True]


def test_a_value_that_a_component_changed_in_place_reaches_no_other_run():
    def total(**options):
        return probe(sums_mfcc, **options)[0]

    truth, cache = total(cache=Cache(None)), Cache()
    settings = {"features.probe": {"use": "probe", "does": "sums_mfcc"}}
    registry = Registry({"mine": offering(Probe)})
    careless = diarcore.open_run(CLIP, settings=settings, sample_rate=RATE, registry=registry, cache=cache)
    careless.feature("mfcc").values[:] = 0
    assert careless.feature("probe") == 0 != truth
    assert total(cache=cache) == total() == truth


def sums_mfcc(self, run):
    return float(run.feature("mfcc").values.sum())
