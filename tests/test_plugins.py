"""What a third party can do, and what happens when it goes wrong."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import diarcore
from diarcore import Registry, Turn, hookimpl
from diarcore import components as kinds
from diarcore.errors import PluginError, RecipeError
from diarcore.pipeline import finish
from diarcore.result import Diarization
from diarcore.timeline import Frames, Region, Spans
from synthetic import RATE, conversation, meeting, open_array, thesis

AUDIO = meeting(conversation(), {"A": (0, 8, 20), "B": (16, 4, 0)})


def offering(*components):
    def hook(name):
        return hookimpl(lambda: [component for component in components if component.hook == name])

    return SimpleNamespace(**{component.hook: hook(component.hook) for component in components})


def run_with(components, settings):
    return open_array(AUDIO, settings, registry=Registry({"mine": offering(*components)}))


def test_a_selector_can_project_the_delays():
    class Summed(kinds.PairSelector):
        name = "summed"

        def __call__(self, candidates, run):
            return replace(candidates, projection=np.ones((len(candidates), 1)))

    run = run_with([Summed], {"pairs": [{"use": "xcorr_pairs", "count": 2}, "summed"]})
    np.testing.assert_allclose(run.feature("tdoa").values[:, 0], run.feature("delays").values.sum(axis=1), atol=1e-8)


def test_a_feature_is_computed_once_and_may_have_its_own_clock():
    calls = []

    class Slow(kinds.FeatureExtractor):
        name = "slow"

        def needs(self):
            return ("mfcc",)

        def __call__(self, run):
            calls.append(1)
            return Frames(run.feature("mfcc").values[2::5], 0.05, 0.025)

    run = run_with([Slow], {"streams.slow": {"weight": 0.3}})
    assert len(finish(run).speakers) == 2
    assert run.feature("slow").hop_s == 0.05
    assert calls == [1]


def test_music_is_not_clustered_overlap_is_not_trained_on_and_refiners_come_last():
    seen = {}

    class Marks(kinds.Detector):
        name = "marks"
        labels = ("speech", "music", "overlap")

        def __call__(self, run):
            return [Region(0, 20, "speech"), Region(0, 5, "music", 0.7), Region(10, 12, "overlap")]

    class One(kinds.Clusterer):
        name = "one"

        def __call__(self, run, *, speech, train, min_speakers, max_speakers):
            seen.update(speech=speech, train=train)
            return Diarization(tuple(Turn(start, end, "z") for start, end in speech))

    class Second(kinds.Refiner):
        name = "second"

        def __call__(self, diarization, run):
            return Diarization((*diarization.turns, Turn(10, 12, "a")))

    result = finish(run_with([Marks, One, Second], {"detect": "marks", "cluster": "one", "refine": "second"}))
    assert seen == {"speech": Spans([(5, 20)]), "train": Spans([(5, 10), (12, 20)])}
    assert result.turns == (Turn(5, 20, "speaker1"), Turn(10, 12, "speaker2"))
    assert Region(0, 5, "music", 0.7) in result.regions


def test_names_outlive_a_refiner_that_drops_them_unless_their_label_went_to_someone_else():
    class Speech(kinds.Detector):
        name = "all"

        def __call__(self, run):
            return [Region(0, 20, "speech")]

    class Named(kinds.Clusterer):
        name = "named"

        def __call__(self, run, **_):
            turns = Turn(0, 5, "a"), Turn(5, 10, "b"), Turn(10, 20, "c")
            return Diarization(turns, names={"a": "Ann", "b": "Bo"})

    class Careless(kinds.Refiner):
        name = "careless"

        def __call__(self, diarization, run):
            return Diarization((Turn(0, 4, "a"), Turn(5, 10, "c"), Turn(10, 20, "b")))

    result = finish(run_with([Speech, Named, Careless], {"detect": "all", "cluster": "named", "refine": "careless"}))
    assert [turn.speaker for turn in result.turns] == ["Ann", "speaker1", "speaker2"]


def test_a_distance_sees_purified_training_frames_and_its_sign_stops_the_merging():
    sizes = []

    class Always(kinds.Distance):
        name = "always"

        def __call__(self, a, b):
            sizes.append(a.n_frames + b.n_frames)
            return 1.0

    class Overlap(kinds.Detector):
        name = "marks"

        def __call__(self, run):
            return [Region(0, 40, "speech"), Region(0, 10, "overlap")]

    settings = {"detect": "marks", "cluster": {"distance": "always", "purification": 0.4, "frame_step": 1}}
    result = finish(run_with([Always, Overlap], settings))
    assert [(turn.start_s, turn.end_s) for turn in result.turns] == [(0, 40)]
    assert sizes[-1] == pytest.approx(0.6 * 3000, abs=2)


def test_a_component_that_gives_nonsense_is_named():
    class Nothing(kinds.PairSelector):
        name = "nothing"

        def __call__(self, candidates, run):
            return candidates.select(candidates.xcorr > 1)

    class Infinite(kinds.FeatureExtractor):
        name = "infinite"

        def __call__(self, run):
            return Frames(np.full((9, 1), -np.inf, np.float32), 0.01, 0)

    class Undefined(kinds.Distance):
        name = "undefined"

        def __call__(self, a, b):
            return np.nan

    for component, settings in [
        (Nothing, {"pairs": "nothing"}),
        (Infinite, {"streams.infinite": {}}),
        (Undefined, {"cluster.distance": "undefined"}),
    ]:
        with pytest.raises(diarcore.DiarError, match=component.name):
            finish(run_with([component], settings))


def test_a_missing_feature_is_found_before_any_audio_is_opened():
    class Needy(kinds.Detector):
        name = "needy"

        def needs(self):
            return ("mfccs",)

        def __call__(self, run):
            return []

    with pytest.raises(RecipeError, match=r"detect: no feature extractor is called 'mfccs'. Did you mean 'mfcc'"):
        diarcore.load_recipe("rt09_baseline", {"detect": "needy"}, registry=Registry({"mine": offering(Needy)}))


def test_two_components_of_one_name_are_an_error_that_names_both():
    class Mine(kinds.Filter):
        name = "wiener"

        def __call__(self, signal, run):
            return signal

    with pytest.raises(PluginError, match=r"'wiener': .*Wiener of the plugin acoustic and .*Mine of the plugin mine"):
        run_with([Mine], {})


@pytest.mark.parametrize(
    ("plugin", "fault"),
    [
        (SimpleNamespace(diar_filter=hookimpl(lambda: [])), "unknown hook 'diar_filter'"),
        (SimpleNamespace(diar_filters=hookimpl(lambda: 1 / 0)), "ZeroDivisionError"),
        (SimpleNamespace(diar_filters=hookimpl(lambda: [int])), "is not a filter"),
        (SimpleNamespace(diar_filters=hookimpl(lambda: [kinds.Filter])), "does not define __call__ or name"),
        (SimpleNamespace(diar_writers=hookimpl(lambda: [kinds.Writer])), "or suffix"),
        (SimpleNamespace(DIAR_API=99), "needs hook API 99"),
    ],
)
def test_a_faulty_plugin_is_reported_and_the_rest_work(plugin, fault):
    faults = []
    registry = Registry({"bad": plugin}, report=faults.append)
    assert len(thesis(AUDIO, sample_rate=RATE, registry=registry).speakers) == 2
    assert len(faults) == 1
    assert "bad" in faults[0]
    assert fault in faults[0]


def install(folder, name, source):
    (folder / f"plugin_{name}.py").write_text(source)
    (info := folder / f"plugin_{name}-1.0.dist-info").mkdir()
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: plugin-{name}\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[diar.plugins]\n{name} = plugin_{name}\n")


def test_installed_plugins_add_commands_replace_bundled_ones_and_fail_alone(diar, tmp_path):
    install(tmp_path, "broken", "import no_such_module")
    install(tmp_path, "bic", "")
    hello = "import diarcore\ndef hello(): print('hi')\n@diarcore.hookimpl\ndef diar_commands(): return [hello]"
    install(tmp_path, "hello", hello)
    assert diar("hello").stdout == "hi\n"
    listed = diar("list")
    assert listed.stderr.count("broken (plugin-broken) did not load: ModuleNotFoundError") == 1
    assert "xcorr_pairs" in listed.stdout
    assert "delta_bic" not in listed.stdout
