import numpy as np
import pytest

from diarcore import load_recipe
from diarcore.errors import RecipeError

EXTENDS = "extends: rt09_xcorrpairs\n"


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(text, *settings, corpus=""):
        (tmp_path / "my.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_recipe("my.yaml", settings, corpus=corpus)

    return load


@pytest.mark.parametrize(
    ("name", "selector", "delay_weight", "duration_s", "transition"),
    [
        ("rt09_baseline", "baseline", 0.1, 2.5, "1/M"),
        ("rt09_xcorrpairs.yaml", "xcorr_pairs", 0.15, 2.5, "1/M"),
        ("rt09_transition", "xcorr_pairs", 0.15, 2.0, 3),
    ],
)
def test_shipped_recipes_have_the_published_settings(name, selector, delay_weight, duration_s, transition):
    recipe = load_recipe(name)
    assert [component.name for component in recipe.pairs] == [selector]
    assert recipe.stream_weights() == pytest.approx({"mfcc": 1 - delay_weight, "tdoa": delay_weight})
    assert [stream.gaussians for stream in recipe.streams.values()] == [5, 1]
    segmenter = recipe.cluster.segmenter
    assert (segmenter.min_duration_s, segmenter.transition_weight) == (duration_s, transition)


def test_a_saved_recipe_is_whole_and_loads_to_itself(load):
    recipe = load_recipe("rt09_transition", ["filter.gain_floor=1e-5"])
    saved = recipe.to_yaml()
    assert "extends" not in saved
    assert "n_best: 4" in saved.partition("gcc_peaks:")[2]
    assert load(saved).to_yaml() == saved


def test_extends_merges_options_and_another_component_starts_afresh(load):
    assert load(EXTENDS + "pairs: {count: 2}").pairs[0].count == 2
    assert load(EXTENDS + "pairs: baseline").pairs[0].name == "baseline"
    assert load("extends: rt09_transition\ncluster: {segmenter: viterbi}").cluster.segmenter.transition_weight == 3
    assert load(EXTENDS + "filter: []").filter == ()
    assert load(EXTENDS + "streams: {tdoa: null}").stream_weights() == {"mfcc": 1}


def test_extends_is_relative_to_the_file_and_may_name_the_recipe_that_it_shadows(load, tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub" / "child.yaml").write_text("extends: rt09_xcorrpairs.yaml")
    (tmp_path / "sub" / "rt09_xcorrpairs.yaml").write_text("extends: rt09_xcorrpairs.yaml\npairs: {count: 7}")
    assert load("extends: sub/child.yaml").pairs[0].count == 7


@pytest.mark.parametrize("key", ["detect.bridge_s", "detect.hybrid_vad.bridge_s", "detect.0.bridge_s"])
def test_set_reaches_into_a_list(key):
    assert load_recipe("rt09_baseline", [f"{key}=2"]).detect[0].bridge_s == 2


def test_settings_apply_in_order_from_text_or_a_mapping():
    text = load_recipe("rt09_baseline", ["pairs=xcorr_pairs", "pairs.count=3", "features.mfcc.coefficients=12"])
    mapping = load_recipe("rt09_baseline", {"pairs": "xcorr_pairs", "pairs.count": 3, "features.mfcc.coefficients": 12})
    assert text == mapping
    assert (text.pairs[0].count, text.features["mfcc"].coefficients) == (3, 12)
    assert load_recipe(text, {"pairs.count": np.int64(5)}).pairs[0].count == 5


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_recipe_saved_on_windows_is_read(load, encoding):
    assert (
        load("# café\r\nextends: rt09_baseline\r\nscore: {collar_s: 1e-3}\r\n".encode(encoding)).score.collar_s == 0.001
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "pairs:\n  use: xcor_pairs",
            "line 3: pairs.use: no pair selector is called 'xcor_pairs'. Did you mean 'xcorr_pairs'?",
        ),
        ("pairs:\n  cuont: 3", "line 3: pairs.cuont: xcorr_pairs has no setting called 'cuont'. Did you mean 'count'?"),
        ("clustr: {}", "line 2: clustr: there is no setting called 'clustr'. Did you mean 'cluster'?"),
        ("pairs: {count: 0}", "line 2: pairs.count: input should be greater than 0"),
        ("pairs: {count: no}", "line 2: pairs.count: input should be a valid integer"),
        ("pairs: {count: 1:30}", "line 2: pairs.count: input should be a valid integer"),
        ("score: {collar_s: nan}", "line 2: score.collar_s: input should be a finite number"),
        (
            "cluster:\n  segmenter:\n    transition_weight: 1/N",
            "line 4: cluster.segmenter.transition_weight: input should be '1/M'; or",
        ),
        ("cluster: {distance: bic_delta}", "line 2: cluster.distance: no distance metric is called 'bic_delta'."),
        ("streams:\n  mfc: {}", "line 3: streams.mfc: no feature extractor is called 'mfc'. Did you mean 'mfcc'?"),
        ("streams: {xcorr: {}}", "line 2: streams.xcorr: this feature is not a vector per frame"),
        ("streams: {mfcc: {weight: 0.9}}", "line 2: streams: the weights sum to 1.05, not 1."),
        (
            "features: {mfcc: {coefficients: 40}}",
            "line 2: features.mfcc: 40 coefficients need more than log_mel's 32 bands",
        ),
        ("features: {energy: xcorr}", "line 2: features.energy: xcorr gives Pairs, not Frames."),
        ("detect: []", "line 2: detect: none of these detects speech."),
        ("beamform: [delay_and_sum]", "line 2: beamform: expected one beamformer, not a list."),
        ("align: {dead_db: 3}", "line 2: align.dead_db: start_offsets has no setting"),
        ("per_corpus: {amii: {}}", "line 2: per_corpus.amii: no corpus is called 'amii'. Did you mean 'ami'?"),
        ("per_corpus:\n  ami:\n    pairs: {cuont: 2}", "line 4: pairs.cuont: xcorr_pairs has no setting"),
        ("per_corpus: {ami: {detect: []}}", "line 2: detect: none of these detects speech."),
        ("per_corpus: {ami: {corpus: x}}", "line 2: per_corpus.ami.corpus: this belongs at the top"),
        ("per_corpus: {ami: auto}", "line 2: per_corpus.ami: expected a recipe's keys"),
        ("per_corpus: [ami]", "line 2: per_corpus: expected corpora with their settings"),
        ("corpus: {split: dev}", "line 2: corpus.path: this must be given."),
        ("filter: []\nfilter: []", "line 3: filter: given twice (also at my.yaml, line 2)."),
        ("pairs:\n\tcount: 3", "line 3: not valid YAML"),
        ("pairs: !!python/name:os.getcwd", "line 2: a recipe is plain data"),
        ("pairs: &a [*a]", "line 2: a recipe holds at most"),
    ],
)
def test_an_error_gives_file_line_key_and_a_near_match(load, text, message):
    with pytest.raises(RecipeError) as caught:
        load(EXTENDS + text)
    assert str(caught.value).startswith(f"my.yaml, {message}")


def test_an_error_in_a_parent_names_the_parent(load, tmp_path):
    (tmp_path / "base.yaml").write_text(EXTENDS + "\npairs: {count: many}")
    with pytest.raises(RecipeError, match=r"^base.yaml, line 3: pairs.count"):
        load("extends: base.yaml\npairs: {use: xcorr_pairs}")


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ("extends: rt09_baselin", [], "line 1: extends: no recipe or file .* Did you mean 'rt09_baseline'"),
        ("extends: my.yaml", [], "goes in a circle"),
        ("", [], "a recipe is keys with their values"),
        ("detect: hybrid_vad", [], "cluster: this must be given"),
        (b"RIFF\xff\xfe\x00\x01", [], "not a recipe"),
        (EXTENDS, ["pairs.count"], "expected KEY=VALUE"),
        (EXTENDS, ["pair.count=3"], "^--set pair.count=3: pair: .* Did you mean 'pairs'"),
    ],
)
def test_other_mistakes_are_explained(load, text, settings, message):
    with pytest.raises(RecipeError, match=message):
        load(text, *settings)


def test_a_bare_setting_goes_to_the_last_of_a_chain(load):
    chain = EXTENDS + "pairs: [{use: xcorr_pairs, count: 9}, xcorr_pairs]"
    assert [selector.count for selector in load(chain, "pairs.count=3").pairs] == [9, 3]
    with pytest.raises(RecipeError, match=r"Did you mean align\.usable_channels\.dead_db\?"):
        load(EXTENDS, "align.dead_db=40")


def test_an_override_lies_over_the_recipe_and_under_the_settings(load, tmp_path):
    overrides = "per_corpus: {ami: {pairs: {count: 6}, max_speakers: 5}, icsi: {pairs: baseline}}"
    (tmp_path / "parent.yaml").write_text(EXTENDS + overrides)
    child = "extends: parent.yaml\npairs: {count: 2}\nper_corpus: {ami: {max_speakers: 4}}"

    def outcome(corpus, *settings):
        recipe = load(child, *settings, corpus=corpus)
        assert load(recipe.to_yaml(), corpus=corpus) == recipe
        assert "corpus" not in recipe.to_yaml()
        return recipe.pairs[0].count, recipe.max_speakers

    assert outcome("") == outcome("nist_rt") == outcome("ami", "per_corpus=null") == (2, None)
    assert outcome("ami") == (6, 4)
    assert outcome("ami", "pairs.count=3") == outcome("ami", "per_corpus.ami.pairs.count=3") == (3, 4)


def test_a_recipes_corpus_is_relative_to_its_file(load, tmp_path):
    folder = tmp_path.resolve() / "study"
    folder.mkdir()
    (folder / "ids.txt").touch()
    (folder / "base.yaml").write_text(EXTENDS + "corpus: {path: data, split: ids.txt, reference: ref}")
    recipe = load("extends: study/base.yaml")
    expected = {"path": folder / "data", "split": str(folder / "ids.txt"), "reference": folder / "ref", "uem": None}
    assert dict(recipe.corpus) == expected
    assert load(recipe.to_yaml()) == recipe
    assert load("extends: study/base.yaml\ncorpus: {split: rt09}").corpus.path == folder / "data"
    other = load("extends: study/base.yaml\ncorpus: other").corpus
    assert (other.path, other.split, other.reference) == (folder.parent / "other", None, None)
