"""`diar score` and its tables."""

import io
import json

import pytest
import typer
from rich.cells import cell_len
from typer.testing import CliRunner

from diarcore import scoring
from diarcore.cli.score import score
from diarcore.cli.score_table import print_scores
from diarcore.labels import format_rttm
from diarcore.timeline import Spans, Turn

REFERENCE = [Turn(0, 10, "A"), Turn(10, 20, "B")]
HYPOTHESIS = [Turn(0, 11, "x"), Turn(11, 23, "y")]


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs the command beside ref/{one,two}.rttm and hyp/{one,Two}.rttm."""
    monkeypatch.chdir(tmp_path)
    for folder, names, turns in (("ref", ("one", "two"), REFERENCE), ("hyp", ("one", "Two"), HYPOTHESIS)):
        (tmp_path / folder).mkdir()
        for name in names:
            (tmp_path / folder / f"{name}.rttm").write_text(format_rttm(name, turns))
    app = typer.Typer()
    app.command()(score)
    return lambda arguments: CliRunner().invoke(app, arguments, catch_exceptions=False)


def test_json_has_pooled_figures_recordings_and_conventions(run):
    report = json.loads(run("ref hyp --collar 0.25 --skip-overlap --json").stdout)
    figures = [report[key] for key in ("der", "missed", "false_alarm", "confusion")]
    assert figures == pytest.approx([1975 / 38, 50, 0, 75 / 38])
    assert list(report["recordings"]) == ["one", "two"]
    assert report["recordings"]["two"]["precision"] is None
    assert (report["conventions"]["collar_s"], report["conventions"]["skip_overlap"]) == (0.25, True)


def test_notes_name_the_recordings_that_lack_something(run, tmp_path):
    (tmp_path / "a.uem").write_text("one 1 0 30\n")
    result = run("ref hyp --uem a.uem")
    for note in ("no hypothesis for 'two'", "no reference for 'Two'", "the UEM lacks 'two'"):
        assert note in result.stderr
    assert "the UEM for 1 of 2 recordings" in result.stdout
    assert [row.split()[1] for row in result.stdout.splitlines()[2:5]] == ["20.00", "100.00", "60.00"]


def test_empty_files_are_silence_and_a_note_says_so(run, tmp_path):
    (tmp_path / "ref/one.rttm").write_text("")
    (tmp_path / "hyp/two.rttm").write_text("")
    result = run("ref hyp --json")
    assert "the reference has no turns for 'one'" in result.stderr
    assert "the hypothesis has no turns for 'two'" in result.stderr
    assert [figures["der"] for figures in json.loads(result.stdout)["recordings"].values()] == [None, 100]


def test_one_recording_without_a_uem_says_what_was_scored(run):
    result = run("ref/one.rttm hyp/one.rttm")
    text = " ".join(result.stdout.split())
    assert "no UEM, so from the first to the last reference label; 3.00 s of hypothesis speech lies outside" in text
    assert "one 0.00 20.00 20.00 20.00 0.00 0.00" in text
    assert (result.exit_code, result.stderr) == (0, "")


def test_a_dot_in_an_id_and_unequal_channels_change_nothing(run, tmp_path):
    (tmp_path / "r").write_text("SPEAKER a.b 0 0 10 <NA> <NA> A <NA>")
    (tmp_path / "h").write_text("SPEAKER a.b NA 0 4 <NA> <NA> x <NA>")
    (tmp_path / "u").write_text("a.b 1 0 5")
    assert json.loads(run("r h --uem u --json").stdout)["der"] == pytest.approx(20)


def test_tables_keep_every_name_and_figure_within_80_columns(capsys):
    result = scoring.score(REFERENCE, HYPOTHESIS, uem=Spans([(0, 1_000_000)]))
    scores = {"[bold]x[/]:smile:": result, "会議" * 12: result, "long" * 18: result, "empty": scoring.score([], [])}
    print_scores(scores, collar_s=0.25, skip_overlap=True)
    text = capsys.readouterr().out
    assert max(map(cell_len, text.splitlines())) <= 80
    assert [text.count(name) for name in scores] == [3] * 4
    for part in ("3000000.00", "undefined", "0.25 s on each side", "not scored"):
        assert part in text


def test_an_id_that_the_output_cannot_encode_is_escaped(monkeypatch):
    stdout = io.TextIOWrapper(io.BytesIO(), encoding="ascii")
    monkeypatch.setattr("sys.stdout", stdout)
    print_scores({"Zoë": scoring.score(REFERENCE, HYPOTHESIS)}, collar_s=0, skip_overlap=False)
    assert b"Zo\\xeb" in stdout.buffer.getvalue()
