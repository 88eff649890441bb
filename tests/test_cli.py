"""The commands, run as users run them."""

import csv
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import soundfile

import diarcore
from diarcore.timeline import Spans
from synthetic import thesis


def results(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name not in ("diar.log", ".diar-written")}


def test_with_no_input_the_sample_is_diarized_scored_and_called_synthetic(diar, tmp_path):
    done = diar("recipe", "rt09_xcorrpairs.yaml")
    assert "meeting: 3 speakers" in done.stdout
    assert "DER" in done.stdout
    assert "synthetic" in done.stderr
    assert "diar recipe rt09_xcorrpairs.yaml PATH" in done.stderr
    assert set(results(tmp_path / "diar-out")) == {
        "meeting.rttm",
        "meeting.uem",
        "meeting.json",
        "meeting.html",
        "recipe.yaml",
    }
    assert "meeting: wiener " in (tmp_path / "diar-out" / "diar.log").read_text()
    assert sum(path.stat().st_size for path in diarcore.SAMPLE.iterdir()) <= 3_000_000


def test_the_saved_recipe_gives_the_same_bytes_and_so_does_python(diar, room, tmp_path, no_cache):
    diar("recipe", "rt09_xcorrpairs", room, "--set", "pairs.count=2", "--speakers", 3, "--out", "a")
    diar("recipe", "a/recipe.yaml", room, "--out", "b", "--threads", 1)
    diar("recipe", "b/recipe.yaml", room, "--out", "b")
    assert results(tmp_path / "a") == results(tmp_path / "b")
    result = thesis(room, settings={"pairs.count": 2}, speakers=3)
    assert result == diarcore.Result.load(tmp_path / "a" / "room.json")
    assert (len(result.speakers), len(result.pairs)) == (3, 2)


def test_reference_speech_stands_in_for_the_detector(diar, room, tmp_path):
    (tmp_path / "room.rttm").write_text("SPEAKER room 1 3.003 20.004 <NA> <NA> A <NA> <NA>\n")
    arguments = "recipe", "rt09_baseline", room, "--set", "detect=reference_speech"
    assert "--reference" in diar(*arguments, status=1).stderr
    diar(*arguments, "--reference", "room.rttm")
    assert list(Spans.of(diarcore.Result.load(tmp_path / "diar-out" / "room.json").turns)) == [(3.003, 23.007)]


def test_awkward_names_get_safe_distinct_ids_and_are_printed_as_they_are(diar, room, tmp_path):
    names = ["x/[red] 会議 v1.2.wav", "y/[red] 会議 v1.2.wav"]
    for name in names:
        (tmp_path / name).parent.mkdir()
        shutil.copy(room / "mic1.wav", tmp_path / name)
    done = diar("recipe", "rt09_xcorrpairs", *names)
    stored = [json.loads(text) for name, text in results(tmp_path / "diar-out").items() if name.endswith(".json")]
    assert len({result["id"] for result in stored}) == 2
    assert {result["name"] for result in stored} == {"[red] 会議 v1.2"}
    assert "[red] 会議 v1.2.wav" in done.stderr
    assert "MFCC alone" in done.stderr
    assert "2 speakers" in diar("recipe", "rt09_xcorrpairs", names[0], PYTHONIOENCODING="ascii").stdout


def test_bad_input_gets_one_message_and_earlier_results_stay_whole(diar, room, tmp_path):
    diar("recipe", "rt09_xcorrpairs", room)
    before = results(tmp_path / "diar-out")
    (tmp_path / "room.wav").write_text("not audio")
    (tmp_path / "empty").mkdir()
    (tmp_path / "bad.yaml").write_text("extends: rt09_baseline\npairs: xcor_pairs\n")
    for arguments, status, message in [
        (["rt09_baseline", "nowhere.wav"], 1, "nowhere.wav: no such file"),
        (["rt09_baseline", "room.wav"], 1, "room.wav: cannot be read as audio"),
        (["rt09_baseline", "empty"], 1, "empty: no audio files"),
        (["rt09_baseline", room, "--reference", "none.rttm"], 1, "none.rttm"),
        (["rt09_baseline", room, "--out", "room.wav"], 1, "this is a file"),
        (["rt09_baseline", room, "--out", "."], 1, "room.rttm: diar did not write this"),
        (["rt09_baseline", room, "--reference", "diar-out"], 1, "room.rttm: this is one of the inputs"),
        (["bad.yaml", "nowhere.wav"], 2, "bad.yaml, line 2: pairs: no pair selector is called 'xcor_pairs'"),
        (["rt09_xcorpairs", room], 2, "Did you mean 'rt09_xcorrpairs'?"),
        (["rt09_baseline", room, "--min-speakers", 3, "--max-speakers", 2], 2, "at least 3 speakers and at most 2"),
    ]:
        done = diar("recipe", *arguments, status=status)
        assert (done.stdout, done.stderr.count("\n")) == ("", 1)
        assert message in done.stderr
        assert results(tmp_path / "diar-out") == before


def test_one_bad_recording_does_not_stop_the_rest(diar, room, tmp_path):
    (tmp_path / "bad.wav").write_text("not audio")
    done = diar("recipe", "rt09_xcorrpairs", "bad.wav", "gone.wav", room, "--reference", "room.rttm", status=1)
    assert done.stderr.count("error: ") == 2
    assert "DER" in done.stdout
    assert diarcore.read_rttm(tmp_path / "diar-out").keys() == {"room"}


def test_beamform_writes_one_channel_of_the_inputs_length(diar, room, tmp_path):
    diar("beamform", room)
    diar("beamform", room, "--out", "enhanced.wav")
    samples, rate = soundfile.read(tmp_path / "diar-out" / "room.wav")
    assert (samples.shape, rate) == ((soundfile.info(room / "mic1.wav").frames,), 16000)
    np.testing.assert_allclose(samples, diarcore.beamform(room), atol=1e-4)
    assert (tmp_path / "enhanced.wav").read_bytes() == (tmp_path / "diar-out" / "room.wav").read_bytes()
    assert "one of the inputs" in diar("beamform", "diar-out/room.wav", status=1).stderr
    assert "pass for a microphone" in diar("beamform", room, "--out", room, status=2).stderr
    assert "ends in .wav" in diar("beamform", room, "--out", "enhanced.flac", status=2).stderr


def test_delays_are_written_with_their_units(diar, room, tmp_path):
    diar("delays", room)
    diar("delays", "--corpus", ".", "--format", "npz")
    diar("delays", room, "--out", "pairs.PNG")
    assert (tmp_path / "pairs.PNG").read_bytes().startswith(b"\x89PNG")
    with (tmp_path / "diar-out" / "room.delays.csv").open() as file:
        row = list(csv.DictReader(file))[400]
    assert float(row["time_s"]) == 4.005
    assert float(row["raw_ms mic1.wav > mic3.wav"]) == pytest.approx(20 / 16, abs=0.01)
    assert float(row["smoothed_ms mic2.wav > mic3.wav"]) == pytest.approx(12 / 16, abs=0.01)
    with np.load(tmp_path / "diar-out" / "room.delays.npz") as arrays:
        pair = arrays["pairs"].tolist().index(["mic1.wav", "mic3.wav"])
        assert arrays["smoothed_s"][1200, pair] == pytest.approx(-0.001, abs=1e-5)


def test_list_shows_components_options_and_recipes(diar):
    everything = diar("list").stdout
    assert all(word in everything for word in ("Pair selectors", "xcorr_pairs [tdoa]", "count = 4", "rt09_transition"))
    assert "wiener" not in diar("list", "pair-selectors").stdout
    assert "transition_weight: 3" in diar("list", "rt09_transition.yaml").stdout
    assert "Did you mean 'wiener'?" in diar("list", "weiner", status=2).stderr


def test_a_plain_run_imports_nothing_for_studies_or_clusters(diar, room):
    imported = diar("recipe", "rt09_xcorrpairs", room, PYTHONPROFILEIMPORTTIME="1").stderr
    unused = "matplotlib", "distributed", "diarcore.study", "diarcore.workers.child"
    assert [name for name in ("diarcore.workers", *unused) if f" {name}\n" in imported] == ["diarcore.workers"]


def test_help_names_every_command_without_importing_the_numerics(tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "diarcore", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True, cwd=tmp_path)
    assert all(name in done.stdout for name in ("recipe", "list", "score", "sweep", "compare", "beamform", "delays"))
    assert not any(f" {heavy}\n" in done.stderr for heavy in ("numpy", "numba", "pydantic", "scipy"))


def test_a_saved_recipe_that_lacks_a_later_option_runs_again_into_its_folder(diar, room, tmp_path):
    saved = tmp_path / "diar-out/recipe.yaml"
    lines = diarcore.load_recipe("rt09_xcorrpairs").to_yaml().splitlines(keepends=True)
    saved.parent.mkdir()
    saved.write_text(earlier := "".join(line for line in lines if "clipped_share" not in line))
    assert earlier != "".join(lines)
    diar("recipe", saved, room)
    assert saved.read_text() == earlier
