"""Where models come from, what happens without them, and how a saved recipe holds on to them."""

import hashlib

import huggingface_hub.constants
import numpy as np
import pytest
import soundfile
import yaml
from diarcore._bundled.diar_neural.fbank import fbank
from diarcore._bundled.diar_neural.hub import HubFile
from onnx import TensorProto, helper, load, numpy_helper, save

import diarcore
from diarcore.errors import ModelError
from diarcore.timeline import Spans
from spoken import in_turn, spoken
from synthetic import RATE, noise

OFFLINE = {"HF_HUB_OFFLINE": "1"}


@pytest.fixture
def models(tmp_path):
    """A folder with the segmentation model alone, a clip beside it, and the settings of a machine that has no other."""
    (folder := tmp_path / "models").mkdir()
    (folder / "segmentation.onnx").symlink_to(diarcore.load_recipe("auto").features["local_speakers"].path())
    soundfile.write(tmp_path / "clip.wav", spoken(in_turn("ABA"))[0], RATE)
    return OFFLINE | {"DIAR_MODELS": str(folder), "HF_HUB_CACHE": str(tmp_path / "hub")}


def write_voice_model(path, bands=80, seed=0):
    """The largest value of each band, mapped to 16 numbers; its tensors have names of its own."""
    nodes = [
        helper.make_node("ReduceMax", ["mels"], ["top"], axes=[1], keepdims=0),
        helper.make_node("MatMul", ["top", "map"], ["vector"]),
    ]
    weights = numpy_helper.from_array(np.random.default_rng(seed).standard_normal((bands, 16), np.float32), "map")
    ends = [("mels", ["n", "t", bands]), ("vector", ["n", 16])]
    first, last = (helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in ends)
    graph = helper.make_graph(nodes, "voices", [first], [last], [weights])
    save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8), path)


def test_without_the_segmentation_model_the_error_names_recipes_that_need_none(diar, tmp_path):
    done = diar("run", status=1, **OFFLINE, HF_HUB_CACHE=str(tmp_path / "hub"), DIAR_MODELS=str(tmp_path))
    assert "segmentation.onnx is not in DIAR_MODELS" in done.stderr
    offered = set(done.stderr.partition("need no model: ")[2].removesuffix(".\n").split(", "))
    assert {"rt09_baseline", "rt09_transition", "rt09_xcorrpairs"} <= offered
    assert not {"auto", "auto_lite"} & offered
    assert not (tmp_path / "diar-out").exists()


def test_after_one_download_it_works_offline(diar, models):
    assert "2 speakers" in diar("recipe", "auto_lite", "clip.wav", **OFFLINE, DIAR_MODELS="").stdout


def test_without_campplus_auto_says_so_once_and_is_auto_lite(diar, models, tmp_path):
    done = diar("run", "clip.wav", "clip.wav", "--out", "a", **models)
    assert done.stderr.count("auto_lite") == 1
    diar("recipe", "auto_lite", "clip.wav", "--out", "b", **models)
    for name in ("recipe.yaml", "clip.json"):
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()


def test_a_saved_recipe_names_its_models_and_never_falls_back(diar, models, tmp_path):
    write_voice_model(model := tmp_path / "models" / "campplus.onnx")
    assert "auto_lite" not in diar("run", "clip.wav", "--out", "a", **models).stderr
    saved = yaml.safe_load((tmp_path / "a" / "recipe.yaml").read_text())["features"]
    for feature, file in (("voices", model), ("local_speakers", model.with_name("segmentation.onnx"))):
        assert saved[feature]["sha256"] == hashlib.sha256(file.read_bytes()).hexdigest()
    diar("recipe", "a/recipe.yaml", "clip.wav", "--out", "b", **models)
    assert (tmp_path / "a" / "clip.json").read_bytes() == (tmp_path / "b" / "clip.json").read_bytes()
    write_voice_model(model, seed=1)
    assert "not the model that this recipe names" in diar("recipe", "a/recipe.yaml", status=1, **models).stderr
    model.unlink()
    assert "could not be downloaded" in diar("recipe", "a/recipe.yaml", status=1, **models).stderr


def test_any_embedding_model_of_the_kind_is_taken(tmp_path):
    write_voice_model(tmp_path / "own.onnx")
    run = diarcore.open_run(diarcore.SAMPLE, "auto", settings={"features.voices.file": tmp_path / "own.onnx"})
    vectors = run.feature("voices").embed([Spans([(3, 5)]), Spans([(12, 12.01)]), Spans([(3, 4), (4, 5)])])
    assert vectors.shape == (3, 16)
    assert (vectors @ vectors[0]).round(4).tolist() == [1, pytest.approx(0, abs=0.99), 1]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: None, "no such model file"),
        (lambda path: path.write_text("text"), "cannot be read as an ONNX model"),
        (lambda path: write_voice_model(path, bands=40), "other shapes"),
    ],
)
def test_a_users_own_model_is_never_passed_over(tmp_path, make, message):
    make(tmp_path / "own.onnx")
    with pytest.raises(ModelError, match=message):
        diarcore.diarize(diarcore.SAMPLE, settings={"features.voices.file": tmp_path / "own.onnx"})


def test_the_filterbank_follows_kaldis_definition():
    samples = 3000 * noise(0.1)
    frame = samples[320:720].astype(np.float64)
    frame -= frame.mean()
    frame -= 0.97 * np.r_[frame[0], frame[:-1]]
    spectrum = np.abs(np.fft.rfft(frame * (0.5 - 0.5 * np.cos(2 * np.pi * np.arange(400) / 399)) ** 0.85, 512)) ** 2
    mels, edges = 1127 * np.log(1 + np.arange(257) * 31.25 / 700), np.linspace(31.7486, 2840.0377, 82)
    expected = [np.log(spectrum @ np.interp(mels, edges[n : n + 3], [0, 1, 0])) for n in range(80)]
    assert fbank(samples).shape == (8, 80)
    np.testing.assert_allclose(fbank(samples)[2], expected, atol=2e-3)


def test_a_model_cannot_take_its_weights_from_another_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_voice_model("whole.onnx")
    save(load("whole.onnx"), "split.onnx", save_as_external_data=True, location="weights", size_threshold=0)
    recipe = diarcore.load_recipe("auto", {"features.voices.file": "split.onnx"})
    with pytest.raises(ModelError, match="cannot be read as an ONNX model"):
        recipe.features["voices"].pinned()


def test_the_hub_is_asked_only_for_what_is_not_cached_and_once_with_no_telemetry(tmp_path, monkeypatch):
    asked = []

    def unreachable(url, **_):
        asked.append(huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY)
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "get_hf_file_metadata", unreachable)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", unreachable)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_DISABLE_TELEMETRY", False)
    published = HubFile("some/model", "onnx/a.onnx", "0" * 40, "")
    for _ in range(2):
        with pytest.raises(ConnectionError):
            published.fetch()
    (cached := tmp_path / "models--some--model" / "snapshots" / ("0" * 40) / "onnx" / "a.onnx").parent.mkdir(
        parents=True
    )
    cached.touch()
    assert huggingface_hub.try_to_load_from_cache("some/model", "onnx/a.onnx", tmp_path, "0" * 40) == str(cached)
    assert (published.fetch(), asked) == (cached, [True])
