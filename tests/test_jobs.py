"""Several processes, interruptions, and runs that are started again."""

import os
import signal
from contextlib import closing
from functools import partial

import pytest
import soundfile

import planted
from batches import PATIENCE_S, Gate, corpus, has_died, install, line_with, results, started, traced
from diarcore import Registry, load_recipe
from diarcore.corpus import read_corpus
from diarcore.errors import UsageError
from diarcore.labels import read_rttm
from diarcore.workers import Monitor, Task, Workers
from diarcore.workers.code import Installed
from diarcore.workers.task import shared_out
from synthetic import RATE, noise

COMMAND = "recipe", "cut.yaml", "--corpus", "c"


@pytest.fixture
def environment(tmp_path):
    return install(tmp_path / "site") | {"PLANTED_TRACE": str(tmp_path / "trace"), "DIAR_CACHE": "off"}


def test_jobs_change_no_byte_and_a_process_that_dies_fails_only_its_recording(diar, tmp_path, environment):
    corpus(tmp_path, a=3, loud=4, z=6)
    (tmp_path / "c" / "bad.wav").write_text("not audio")
    alone = diar(*COMMAND, status=1, **environment)
    (tmp_path / "diar-out").rename(tmp_path / "alone")
    corpus(tmp_path, fatal=5)
    shared = diar(*COMMAND, "--jobs", 2, status=1, **environment)
    assert results(tmp_path / "diar-out") == results(tmp_path / "alone")
    assert len(results(tmp_path / "alone")) == 3 * 4 + 1
    assert shared.stdout == alone.stdout.replace("what a component prints is not a result\n", "")
    assert "fatal: its process was killed" in shared.stderr
    assert shared.stderr.count("error: ") == 2


def test_a_second_run_redoes_only_what_changed_and_still_scores_all(diar, tmp_path, environment):
    def run(*arguments):
        done = diar(*COMMAND, *arguments, **environment)
        return done.stdout, [line.split()[1] for line in traced(tmp_path / "trace") if line.startswith("cluster")]

    corpus(tmp_path, a=3, b=4, z=6)
    first, redone = run()
    assert redone == ["a", "b", "z"]
    before = results(tmp_path / "diar-out")
    (tmp_path / "diar-out" / "recipe.yaml").unlink()
    assert run() == (first.replace("Wrote", "Kept"), [])
    assert results(tmp_path / "diar-out") == before

    (tmp_path / "diar-out" / "a.json").unlink()
    soundfile.write(tmp_path / "c" / "z.wav", noise(10, seed=1), RATE)
    assert run("--set", "score.collar_s=0.1")[1] == ["a", "z"]
    assert len(run("--redo")[1]) == 3
    install(tmp_path / "site", "# changed\n")
    assert len(run()[1]) == 3
    other = "--set", "cluster.at_s=4", "--set", "write=uem"
    second, redone = run(*other)
    assert len(redone) == 3
    assert run(*other) == (second.replace("Wrote", "Kept"), [])


def test_ctrl_c_ends_every_process_and_keeps_what_was_finished(diar, tmp_path, environment):
    corpus(tmp_path, a=3, held=4)
    with (
        closing(Gate()) as gate,
        started("diarcore", *COMMAND, "--jobs", 2, cwd=tmp_path, **environment, **gate.environment) as command,
    ):
        connection, _ = gate.arrival()
        line_with("Wrote", command.stdout)
        os.killpg(command.pid, signal.SIGINT)
        assert command.wait(PATIENCE_S) == 130
        assert has_died(connection)
        assert "Traceback" not in command.stderr.read()
    traced(tmp_path / "trace")
    diar(*COMMAND, **environment)
    assert traced(tmp_path / "trace") == ["detect held 0", "cluster held 5"]


def test_any_function_of_a_run_can_be_mapped_over_a_corpus(tmp_path):
    errors = []

    class Errors(Monitor):
        def heard(self, outcome):
            errors.extend([outcome.id] if outcome.error else [])

    corpus(tmp_path, b=3, a=4)
    (tmp_path / "c" / "bad.wav").write_text("not audio")
    recipe = load_recipe(tmp_path / "cut.yaml", registry=Registry({"planted": planted}))
    apply = partial(Workers(jobs=2).map, recordings=read_corpus(tmp_path / "c").recordings, recipe=recipe)
    found = apply(planted.microphones, monitor=Errors())
    assert ([(id, count) for id, (_, count) in found.items()], errors) == ([("a", 1), ("b", 1)], ["bad"])
    assert os.getpid() not in {process for process, _ in found.values()}
    with pytest.raises(UsageError, match="cannot be sent to another process"):
        apply(lambda run: 0)


def test_recipes_are_split_only_to_fill_idle_slots():
    task = Task(print, None, dict.fromkeys(range(5)))
    assert [list(part.recipes) for part in shared_out([task], 2)] == [[0, 1], [2, 3, 4]]
    assert [len(shared_out([task] * count, 4)) for count in (1, 2, 4)] == [4, 4, 4]
    assert len(shared_out([task], 9)) == 5


@pytest.mark.parametrize("setting", ["detect=noted", "refine=trim"])
def test_a_result_that_read_a_file_beside_the_audio_is_not_kept(diar, tmp_path, environment, setting):
    corpus(tmp_path, a=3)
    for end_s in (7, 9):
        (tmp_path / "c" / "a.txt").write_text(str(end_s))
        diar(*COMMAND, "--set", setting, **environment)
        assert read_rttm(tmp_path / "diar-out" / "a.rttm")["a"].turns[-1].end_s == end_s


def test_a_component_that_exits_fails_only_its_recording_and_a_missing_label_is_told_once(diar, tmp_path, environment):
    corpus(tmp_path, a=3, quits=4, z=6)
    (tmp_path / "c" / "z.rttm").unlink()
    told = diar(*COMMAND, "--reference", "c", status=1, **environment).stderr
    assert "quits: SystemExit: planted" in told
    assert (tmp_path / "diar-out" / "z.rttm").exists()
    assert told.lower().count("not scored") == 1


def test_a_workers_code_goes_by_versions_and_contents_not_by_the_times_of_files(monkeypatch):
    here = Installed().core(), Installed().of(planted.Cut)
    monkeypatch.setattr("diarcore.workers.code.stamp", lambda path: (1, 2, 3, 2**70))  # as if installed just now
    assert (Installed().core(), Installed().of(planted.Cut)) == here
    monkeypatch.setattr("diarcore.workers.code._versions", lambda name: ["0.1"])
    assert Installed().core() != here[0]
