"""Sweeps and comparisons, on meetings whose speaker changes at a known time."""

import csv
import io
import re
from dataclasses import replace
from functools import partial
from string import Template

import numpy as np
import pytest
from scipy import stats

import planted
from batches import corpus, install, results, traced
from diarcore import Registry
from diarcore.errors import DiarError, UsageError
from diarcore.scoring import Score
from diarcore.scoring.bootstrap import paired_bootstrap
from diarcore.study import compare, plots, report, sweep
from diarcore.study.grid import read_axes
from diarcore.study.plan import make_plan
from diarcore.tables import Table
from manual import DOCS


@pytest.fixture
def here(tmp_path, monkeypatch):
    """The keywords for a study of three meetings, in which a cut that is off by a second costs 10%."""
    corpus(tmp_path, a=4, b=5, z=5)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PLANTED_TRACE", str(tmp_path / "trace"))
    monkeypatch.setenv("DIAR_CACHE", "off")
    return {"corpus": "c", "registry": Registry({"planted": planted})}


def test_a_sweep_finds_the_best_point_and_each_meetings_own(here):
    study = sweep("cut.yaml", {"cluster.at_s": [3, 4, 5]}, **here)
    assert [score.der for score in study.pooled.values()] == pytest.approx([50 / 3, 20 / 3, 10 / 3])
    assert study.best.point == {"cluster.at_s": "5"}
    assert [system.point["cluster.at_s"] for system in study.oracle.values()] == ["4", "5", "5"]
    assert study.gains(study.best) == pytest.approx([80, 80])
    assert study.differences["cut,at_s=4"].low == study.differences["cut,at_s=4"].high == pytest.approx(-10)
    text = report.as_markdown([*report.summary(study), *report.meetings(study)])
    assert "| 4 | 6.67 ± 0.89 | 0.00 | 0.00 | 6.67 ± 0.89 |" in text
    assert "| 4 | 60.0% | 60.0% | -10.00 | -10.00 to -10.00 | 0.250 |" in text
    assert "cut at at_s=5, with DER 3.33. An oracle that took the best for each meeting would have 0.00." in text
    assert "| a | 0.00 | 0.00 | 10.00 | 10.00 | 0.00 |" in text
    assert "| (pooled) | 6 / 0 / 0 | 6 / 0 / 0 | 6 / 0 / 0 |" in text


def test_points_share_what_is_upstream_whatever_the_order_of_the_settings(here, tmp_path):
    study = sweep("cut.yaml", ["cluster.at_s=4,5", "detect.margin_s=0:2"], metric="ser", **here)
    work = [line for line in traced(tmp_path / "trace") if " a " in line]
    assert work == [line for m in range(3) for line in (f"detect a {m}", "cluster a 4", "cluster a 5")]
    grid = plots.Grid.of(study)
    assert (grid.xs, grid.ys) == (("4", "5"), ("0", "1", "2"))
    np.testing.assert_allclose(grid.rates, [[20 / 3, 10 / 3]] * 3)
    assert study.pooled["cut,at_s=5,margin_s=2"].missed == pytest.approx(20)


def test_with_several_recipes_a_line_is_a_recipes_best_over_the_other_settings(here, tmp_path):
    (tmp_path / "_$late.yaml").write_text("extends: cut.yaml\nmin_speakers: 2\n")
    study = sweep(["cut.yaml", "_$late.yaml"], ["detect.margin_s=1,0", "cluster.at_s=5,3"], **here)
    grid = plots.Grid.of(study)
    assert grid.ys == ("cut", "_$late")
    np.testing.assert_allclose(grid.rates, [[40 / 3, 10 / 3]] * 2)


def test_systems_are_scored_by_one_rule_on_the_same_meetings(here, tmp_path):
    for name, keys in {
        "lenient": "score: {collar_s: 1}",
        "frail": "cluster: {fails_on: b}",
        "broken": "cluster: {fails_on: all}",
    }.items():
        (tmp_path / f"{name}.yaml").write_text(f"extends: cut.yaml\n{keys}\n")
    study = compare(["cut.yaml", "lenient.yaml", "frail.yaml", "broken.yaml"], **here)
    assert {name: score.der for name, score in study.pooled.items()} == {"cut": 5, "lenient": 5, "frail": 5}
    assert (study.meetings, len(study.failures)) == (["a", "z"], 3)
    assert [note.rpartition(": ")[2] for note in study.notes] == ["broken.", "b."]
    assert compare(["cut.yaml", "lenient.yaml"], collar_s=1, **here).pooled["cut"].der == 0
    with pytest.raises(DiarError, match=r"nothing can be compared.*ZeroDivisionError"):
        compare("broken.yaml", **here)


def test_the_command_keeps_every_point_and_gives_the_same_bytes_on_any_jobs(diar, tmp_path):
    corpus(tmp_path, a=4)
    run = partial(diar, **install(tmp_path / "site"), PLANTED_TRACE=str(tmp_path / "trace"))
    command = "sweep", "cut.yaml", "c/a.wav", "--reference", "c", "--baseline", "cut.yaml", "--format", "csv"
    done = run(*command, "--vary", "cluster.at_s=2:4", "--out", "one")
    rows = list(csv.DictReader(io.StringIO(done.stdout)))
    assert [(row["cluster.at_s"], float(row["der"])) for row in rows] == [("", 10), ("2", 20), ("3", 10), ("4", 0)]
    assert done.stdout == (tmp_path / "one" / "sweep.csv").read_text()
    run(*command, "--vary", "cluster.at_s=2,3", "--out", "two", "--jobs", 2)
    traced(tmp_path / "trace")
    run(*command, "--vary", "cluster.at_s=2:4", "--out", "two")
    assert [line for line in traced(tmp_path / "trace") if line.startswith("cluster")] == ["cluster a 4"]
    kept = results(tmp_path / "one")
    assert kept == results(tmp_path / "two")
    assert sum(content.startswith(b"\x89PNG") for content in kept.values()) == 3
    run("recipe", "one/cut,at_s=3/recipe.yaml", "c/a.wav")
    assert results(tmp_path / "diar-out") == results(tmp_path / "one" / "cut,at_s=3")


def test_compare_with_no_input_runs_on_the_sample(diar, tmp_path):
    (tmp_path / "strict.yaml").write_text("extends: rt09_xcorrpairs\nscore: {collar_s: 0}\n")
    done = diar("compare", "rt09_xcorrpairs", "strict.yaml", "--meetings")
    first, second = (line.split() for line in done.stdout.splitlines()[2:4])
    assert (first[0], second[0], first[1:-1]) == ("rt09_xcorrpairs", "strict", second[1:-1])
    assert "3 / 0 / 0" in done.stdout
    assert all(words in done.stderr for words in ("synthetic", "as rt09_xcorrpairs is: collar 0.25 s"))
    assert (tmp_path / "diar-out" / "compare.png").exists()
    assert "Did you mean 'rt09_baseline'?" in diar("compare", "rt09_xcorrpairs", "rt09_basline", status=2).stderr


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("0:0.3:0.1", ("0", "0.1", "0.2", "0.3")),
        ("1/M, 3:1:-1, 2", ("1/M", "3", "2", "1")),
        ("0:2/3:1/3", ("0", "0.3333", "0.6667")),
        ("a,[b, c],{use: d, n: 1},null", ("a", "[b, c]", "{use: d, n: 1}", "null")),
    ],
)
def test_values_are_lists_and_ranges(text, values):
    assert read_axes(f"k={text}")[0].values == values


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        (["pairs.count"], "expected KEY=VALUES"),
        (["pairs.count=[1,2"], "values between commas"),
        (["pairs.count=1:5:0"], "never get from 1 to 5"),
        (["streams.tdoa.weight=0:0.3"], "Give a step"),
        (["pairs.count=1:1e30"], "at most 2000"),
        (["pairs.count=1:50", "cluster.initial_clusters=1:41"], "2050 points"),
        (["pairs.count=1", "pairs.count=2"], "given twice"),
        (["score.collar_s=0,1"], "scored alike"),
        (["pairs.cuont=1,2"], "--vary pairs.cuont=1: .*Did you mean 'count'"),
        (["streams.tdoa.weight=0.5,1.5"], "--vary streams.tdoa.weight=1.5"),
        (["streams.mfcc.weight=0.85,0.5"], "weight=0.5: .*weights sum to 0.65"),
    ],
)
def test_every_point_is_checked_before_any_audio_is_opened(vary, message):
    with pytest.raises(UsageError, match=message):
        sweep("rt09_xcorrpairs", vary)


def test_a_varied_component_keeps_the_options_that_are_set_or_varied_with_it():
    plan = partial(make_plan, ["rt09_baseline"], registry=Registry())
    varied = plan(vary=["pairs.count=2,3", "pairs=xcorr_pairs"])
    fixed = plan(vary=["pairs=xcorr_pairs"], settings={"pairs.count": 7})
    assert [system.recipe.pairs[0].count for system in varied.systems + fixed.systems] == [2, 3, 7]


def test_the_bootstrap_agrees_with_scipys_and_finds_only_a_planted_difference():
    rng = np.random.default_rng(1)
    whole = rng.uniform(300, 900, 30)
    baseline = whole * rng.uniform(0.05, 0.4, 30)  # meetings differ far more than the systems do
    noise = whole * rng.normal(0, 0.01, 30)
    same = baseline + noise - noise.sum() / 30
    found = paired_bootstrap(better := same - 0.01 * whole, baseline, whole)
    expected = stats.bootstrap(
        (better - baseline, whole),
        lambda d, w, axis: 100 * d.sum(axis) / w.sum(axis),
        paired=True,
        method="percentile",
        random_state=rng,
    )
    assert (found.low, found.high) == pytest.approx(expected.confidence_interval, abs=0.05)
    assert (found.value, found.p < 0.001) == (pytest.approx(-1), True)
    assert found == paired_bootstrap(better, baseline, whole)
    assert paired_bootstrap(same, baseline, whole).p > 0.9
    assert paired_bootstrap([1, 0], [2, 0], [10, 0]) is None


def test_names_stay_text_in_every_form():
    table = Table("t", [["name", "x"], ["=1+1", "-2.5"], ["a|b <i>_c_ d_e", "@x"]])
    assert table.csv() == "name,x\n'=1+1,-2.5\na|b <i>_c_ d_e,'@x\n"
    assert table.markdown().endswith(r"| a\|b \<i\>\_c\_ d_e | @x |")


def test_a_saved_recipe_that_a_system_extends_is_not_replaced(here, tmp_path):
    compare("cut.yaml", out="out", **here)
    saved = (tmp_path / "out/cut/recipe.yaml").read_bytes()
    (tmp_path / "cut.yaml").write_text("extends: out/cut/recipe.yaml\ncluster: {at_s: 3}\n")
    with pytest.raises(DiarError, match="one of the inputs"):
        compare("cut.yaml", out="out", **here)
    assert (tmp_path / "out/cut/recipe.yaml").read_bytes() == saved


def test_the_manuals_commands_for_the_thesis_name_real_recipes_and_settings():
    page, registry = (DOCS / "experiments.md").read_text("utf-8"), Registry()
    variables = dict(re.findall(r'^([A-Z]+)="?(.*?)"?$', page, re.MULTILINE))
    commands = re.findall(r"\| `diar (?:sweep|compare) (.*?)` \|", page)
    for command in commands:
        line = Template(command).substitute(variables)
        axes = read_axes(re.findall(r"--vary (\S+)", line))
        ends = {axis.key: f"{axis.values[0]},{axis.values[-1]}" for axis in axes}
        assert len(make_plan(line.partition(" --")[0].split(), vary=ends, registry=registry).systems) > 1
    assert len(commands) >= 20


def test_by_precision_the_system_that_keeps_least_and_purest_wins(here, tmp_path):
    corpus(tmp_path, a=2, b=1, z=2)  # with the cut at 5 s, a margin leaves out first what is right, then what is wrong
    vary = {"detect.margin_s": [0, 2, 4.5]}
    study = sweep("cut.yaml", vary, metric="precision", out="out", **here)
    assert [score.precision for score in study.pooled.values()] == pytest.approx([200 / 3, 62.5, 1000 / 11])
    assert study.best.point == {"detect.margin_s": "4.5"}
    assert study.precision_gain(study.best) == pytest.approx(800 / 11)
    assert study.differences[study.best.name].value == pytest.approx(1000 / 11 - 200 / 3)
    text = (tmp_path / "out/sweep.md").read_text("utf-8")
    assert "| Precision | Recall | Merit |" in text
    assert "| 90.91 | 50.00 | 77.27 |" in text
    assert "| 72.7% | +24.24 |" in text
    assert "with Precision 90.91" in text
    assert "| b | 0.00 | 0.00 | 60.00 | 90.91 | 90.91 |" in (tmp_path / "out/sweep-meetings.md").read_text("utf-8")
    by_merit = sweep("cut.yaml", vary | {"cluster.at_s": [5, 6]}, metric="merit", **here)
    assert by_merit.differences[by_merit.best.name].value == pytest.approx(850 / 11 - 200 / 3)
    assert plots.Grid.of(by_merit).rates.max() == pytest.approx(850 / 11)
    assert sweep("cut.yaml", vary, **here).best.point == {"detect.margin_s": "0"}


def test_the_interval_of_precision_is_that_of_pooling_each_draw(here):
    rng, study = np.random.default_rng(0), compare("cut.yaml", metric="precision", **here)
    reference_s = rng.uniform(100, 900, 20)
    found_s = reference_s * rng.uniform(0.7, 1, (2, 20))
    right_s = found_s * rng.uniform([[0.7], [0.85]], 1, (2, 20))
    scores = {
        name: {
            f"m{n}": Score(reference_s=whole, hypothesis_s=found, missed_s=whole - found, confusion_s=found - right)
            for n, (whole, found, right) in enumerate(zip(reference_s, found_s[row], right_s[row], strict=True))
        }
        for row, name in enumerate((study.baseline.name, "other"))
    }
    drawn = rng.integers(20, size=(20_000, 20))
    before, after = 100 * right_s[:, drawn].sum(axis=2) / found_s[:, drawn].sum(axis=2)
    change = replace(study, scores=scores).differences["other"]
    assert [change.low, change.high] == pytest.approx(np.percentile(after - before, [2.5, 97.5]), abs=0.25)
