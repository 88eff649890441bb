"""The statistics, the classifiers, the model's file, and `diar train overlap`."""

import json
import shlex
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import soundfile
from diarcore._bundled.diar_overlap.classifiers import CLASSIFIERS
from diarcore._bundled.diar_overlap.examples import Examples
from diarcore._bundled.diar_overlap.model import SHIPPED, read_model
from diarcore._bundled.diar_overlap.statistics import of_peaks, windowed
from diarcore._bundled.diar_overlap.training import Counts, Fold, fit, judge, split, train, train_on_what_holds
from sklearn.naive_bayes import GaussianNB

import diarcore
from diarcore import Turn
from diarcore.errors import RecipeError
from diarcore.labels import format_rttm
from diarcore.pairs import Peaks
from diarcore.timeline import Frames, Spans
from spoken import in_turn, spoken
from synthetic import RATE


def test_window_statistics_match_their_definitions():
    values = np.random.default_rng(0).integers(0, 6, (400, 2)).repeat(3, axis=0).astype(np.float32)
    found = windowed(Frames(values, 0.01, 0.005), 2.0, np.array([3.005]))
    for n, window in enumerate(values[250:350].T):
        levels = np.rint(window / 2)
        shares = np.array(list(Counter(levels).values())) / 100
        slow = [values[300, n], -shares @ np.log(shares), np.mean(np.diff(levels) != 0), window.mean(), window.var()]
        assert [column[0, n] for column in found.values()] == pytest.approx(slow, abs=1e-5)


def test_a_delay_that_flips_between_two_seats_has_one_bit_of_entropy():
    delays, heights = np.zeros((400, 3, 2), np.float32), np.tile(np.float32([0.6, 0.2]), (400, 3, 1))
    delays[200::2, :, 0] = -10 / RATE
    found = of_peaks(Peaks(delays, heights, 0.01), np.array([1.0, 3.0]))
    assert len(found) == 30
    assert found["delay1_entropy"] == pytest.approx([0, np.log(2)], abs=1e-5)
    assert found["delay1_changes"].tolist() == [0, 1]
    assert found["delay1_mean"] == pytest.approx([0, 5])
    assert found["xcorr_ratio_mean"] == pytest.approx([3, 3], rel=0.02)


def planted(meetings=4, size=1500, prior=0.15):
    """Overlap lowers `strong` by four deviations, and raises `weak` by one."""
    rng = np.random.default_rng(1)
    overlap = rng.random(meetings * size) < prior
    values = rng.standard_normal((len(overlap), 4)) * [1, 0, 1, 1] + overlap[:, None] * [1, 0, -4, 0]
    names = "x.weak", "x.constant", "x.strong", "x.noise"
    return Examples(names, values.astype(np.float32), 1 + overlap, np.arange(meetings).repeat(size))


def test_statistics_are_ranked_by_the_size_of_their_correlation():
    examples = planted()
    assert [examples.names[n] for n in examples.ranking()] == ["x.strong", "x.weak", "x.noise", "x.constant"]
    assert examples.correlations()[2] == pytest.approx(np.corrcoef(examples.values[:, 2], examples.overlap)[0, 1])
    assert examples.balanced().overlap.mean() == 0.5
    assert examples.at_most(1000).overlap.mean() == pytest.approx(examples.overlap.mean(), abs=0.002)


@pytest.mark.parametrize("classifier", sorted(CLASSIFIERS.keys() - {"zero_r"}))
def test_each_classifier_learns_a_planted_rule_and_survives_its_file(classifier, tmp_path):
    examples = planted()
    counts = judge(classifier, [Fold.of(*parts, 3000) for parts in split(examples, 2)], 4)
    assert min(counts.precision, counts.recall) > 0.9
    model = fit(classifier, examples, np.arange(4))
    (tmp_path / "model.json").write_text(model.to_json())
    assert np.array_equal(
        read_model(tmp_path / "model.json").log_odds(examples.values), model.log_odds(examples.values)
    )


def test_naive_bayes_gives_scikit_learns_log_odds():
    examples = planted()
    x = examples.values[:, [0, 2]].astype(float)
    single, several = GaussianNB().fit(x, examples.overlap).predict_joint_log_proba(x).T
    assert fit("naive_bayes", examples, np.array([0, 2])).log_odds(x) == pytest.approx(several - single, abs=1e-4)


def test_merit_is_the_thesis_tables():
    balanced = [Fold.of(fit_on.balanced(), rest.balanced(), 3000) for fit_on, rest in split(planted(), 2)]
    assert round(judge("zero_r", balanced, 1).merit, 3) == 0.333
    bayes_net = Counts(found=724, missed=276, false=273, single=727)  # its table 23, with five statistics
    assert (round(bayes_net.precision, 3), round(bayes_net.of_single.precision, 3)) == (0.726, 0.725)
    assert round(bayes_net.merit, 3) == 0.725


def test_no_meeting_is_on_both_sides_of_a_fold():
    folds = [(set(fit_on.meetings), set(rest.meetings)) for fit_on, rest in split(planted(7, 50), 3)]
    assert all(not fit_on & rest and len(fit_on | rest) == 7 for fit_on, rest in folds)
    assert sorted(meeting for _, rest in folds for meeting in rest) == list(range(7))


def test_the_saved_model_gives_probabilities():
    examples = planted()
    model, _ = train("smo", examples, 2, 4)
    assert model.statistics == ("x.strong", "x.weak")
    # Two Gaussians of unit variance, 4 and 1 apart.
    assert model.log_odds(np.array([[-2, 0.5], [-2.5, 0.5]])) - np.log(15 / 85) == pytest.approx([0, 2], abs=0.4)


def test_statistics_that_only_tell_the_rooms_apart_are_not_kept():
    """The last four help in rooms that are alike, but each can be far off in one room."""
    examples = planted()
    rng = np.random.default_rng(2)
    good = rng.standard_normal((len(examples), 8)) + 1.2 * examples.overlap[:, None]
    rooms = rng.standard_normal((len(examples), 4)) + examples.overlap[:, None]
    names = tuple(f"x.{n}" for n in range(12))

    def kept(shift):
        values = np.hstack([good, rooms + shift * np.eye(4)[examples.meetings]]).astype(np.float32)
        model, crossed = train_on_what_holds("smo", Examples(names, values, examples.speakers, examples.meetings), 4)
        assert Counts.of(examples.overlap, crossed > 0).f1 > 0.8
        return len(model.statistics)

    assert (kept(0), kept([50, -50, 50, -50])) == (12, 8)


def test_a_model_of_format_1_opens():
    model = read_model(Path(__file__).with_name("overlap_format_1.json"))
    assert model.features == ("gcc_peaks", "seats")
    assert model.log_odds(np.array([[3.0, 0.9], [1.0, 0.1]])).tolist() == [
        2 * (0.5 + 1.5 + 2) - 1,
        2 * (0.5 - 1 - 1) - 1,
    ]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: None, "No such file"),
        (lambda data: "\x80\x04pickle", "is not JSON"),
        (lambda data: json.dumps({"format_version": 1, "turns": []}), "is not an overlap model"),
        (lambda data: json.dumps(data | {"format_version": 2}), "from a later release"),
        (lambda data: json.dumps(data | {"centres": [0]}), "is damaged"),
        (lambda data: json.dumps(data | {"scorer": data["scorer"] | {"linear": [1, 2]}}), "is damaged"),
    ],
)
def test_a_bad_model_is_refused_with_the_recipe(change, message, tmp_path):
    if text := change(json.loads(SHIPPED.read_text())):
        (tmp_path / "model.json").write_text(text)
    with pytest.raises(RecipeError, match=rf"detect.model: .*{message}"):
        diarcore.load_recipe("rt09_best", {"detect.overlap.model": str(tmp_path / "model.json")})


def write_meeting(folder, name, order, microphones=4):
    alone = in_turn(order, 4.0)
    over = [Turn(t.start_s + 1, t.start_s + 3, "ABCA"["ABC".index(t.speaker) + 1]) for t in alone[1::3]]
    soundfile.write(folder / f"{name}.wav", spoken(sorted(alone + over))[:microphones].T, RATE)
    (folder / f"{name}.rttm").write_text(format_rttm(name, alone + over))
    return Spans.of(over)


def test_training_gives_the_tables_and_a_model_that_a_recipe_can_use(diar, tmp_path):
    (corpus := tmp_path / "corpus").mkdir()
    write_meeting(corpus, "a", "ABCABCAB"), write_meeting(corpus, "b", "CABACBCA"), write_meeting(corpus, "c", "AB", 1)
    truth = write_meeting(corpus, "unseen", "BCACABCB")
    (tmp_path / "test.txt").write_text("unseen\n")
    command = "train", "overlap", "--corpus", corpus, "--test-split", "test.txt", "--count", 8
    done = diar(*command)
    assert "c: Left out: these features take 2 microphones." in done.stderr
    assert all(title in done.stdout for title in ("Balanced priors, 2 folds", "Natural priors", "on the test split"))
    out = tmp_path / "diar-out"
    assert read_model(out / "overlap.json").trained_on.startswith("2 meetings")
    assert (out / "overlap-natural.csv").read_text().count("\n") == 1 + 1 + 5 * 3
    assert (out / "overlap-counts.png").read_bytes().startswith(b"\x89PNG")

    result = diarcore.diarize(
        corpus / "unseen.wav", "rt09_best", settings={"detect.overlap.model": out / "overlap.json"}
    )
    found = Spans.of(region for region in result.regions if region.label == "overlap")
    assert (truth & found).duration_s > 0.7 * max(truth.duration_s, found.duration_s)

    diar(*command, "--jobs", 2, "--out", "again", DIAR_CACHE="off")
    assert all(file.read_bytes() == (tmp_path / "again" / file.name).read_bytes() for file in out.glob("overlap*"))
    assert "does poorly" not in done.stderr

    poor = diar(*command[:4], "--classifier", "zero_r", "--features", "gcc_peaks", "--set", "pairs.count=2").stderr
    assert "does poorly" in poor
    words = shlex.split(next(line for line in poor.splitlines() if line.startswith("  diar recipe")))
    settings = [*words[5:-2:2], f"detect.overlap.model={out / 'overlap.json'}"]
    assert [(selector.name, selector.count) for selector in diarcore.load_recipe(words[2], settings).pairs] == [
        ("xcorr_pairs", 2)
    ]


def test_training_says_what_it_lacks(diar, room):
    assert "--corpus PATH" in diar("train", "overlap", status=2).stderr
    assert "Did you mean 'seats'?" in diar("train", "overlap", room, "--features", "seat", status=2).stderr
    done = diar("train", "overlap", room, "--reference", room.with_suffix(".rttm"), "--features", "energy", status=1)
    assert "Folds are split by meeting" in done.stderr
