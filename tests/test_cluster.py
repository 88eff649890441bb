"""A real Dask scheduler and real workers, all on the loopback interface."""

import os
import shutil
import signal
import socket
import sys
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest
import soundfile

import diarcore
from batches import PATIENCE_S, Gate, corpus, has_died, install, line_with, results, started
from diarcore.errors import UsageError
from diarcore.study import compare
from phrased import TURNS, phrases, speech
from synthetic import RATE

pytest.importorskip("distributed")

LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
COMMAND = "recipe", "cut.yaml", "--corpus", "c"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Its processes start in a folder of their own, and `grow(n)` starts workers until there are n."""
    home = tmp_path_factory.mktemp("cluster")
    site = install(home / "site")
    with closing(Gate()) as gate, ExitStack() as stack:
        workers = {}

        def dask(*arguments):
            environment = site | gate.environment | {"DIAR_CACHE": "off", "DASK_TEMPORARY_DIRECTORY": str(home)}
            return stack.enter_context(started("dask", *arguments, *LOOPBACK, cwd=home, **environment))

        def grow(count):
            new = [dask("worker", address, "--no-nanny", "--nthreads", 1) for _ in range(count - len(workers))]
            for worker in new:
                line_with("Registered to", worker.stderr)
                workers[worker.pid] = worker

        address = line_with("Scheduler at", dask("scheduler", "--port", 0).stderr).split()[-1]
        yield SimpleNamespace(address=address, site=site, gate=gate, grow=grow, workers=workers)


def test_a_worker_that_is_ended_mid_run_changes_no_byte(diar, room, tmp_path, cluster):
    for id in ("a", "held", "z"):
        shutil.copytree(room, tmp_path / "c" / id)
    (tmp_path / "cut.yaml").write_text("extends: rt09_xcorrpairs\nrefine: wait\n")
    local = diar(*COMMAND, **cluster.site).stdout
    (tmp_path / "diar-out").rename(tmp_path / "local")
    for worker in list(cluster.workers):
        cluster.workers.pop(worker).kill()

    with started("diarcore", *COMMAND, "--scheduler", cluster.address, cwd=tmp_path, **cluster.site) as command:
        assert f"dask worker {cluster.address}" in line_with("has no workers", command.stderr)
        cluster.grow(2)
        connection, worker = cluster.gate.arrival()
        cluster.workers.pop(worker).kill()
        assert has_died(connection)
        connection, survivor = cluster.gate.arrival()
        assert [survivor] == list(cluster.workers)
        connection.close()
        printed, told = command.communicate(timeout=PATIENCE_S)
    assert command.returncode == 0, told
    assert printed == local
    assert results(tmp_path / "diar-out") == results(tmp_path / "local")
    assert printed.count("2 speakers") == 3
    assert len(results(tmp_path / "local")) == 3 * 4 + 1


def test_workers_write_the_same_clips_into_the_commands_own_folder(diar, tmp_path, cluster):
    cluster.grow(1)
    soundfile.write(tmp_path / "talk.wav", speech(phrases(TURNS[:2])), RATE)
    (tmp_path / "cut.yaml").write_text("detect: everything\ncluster: {use: cut, at_s: 9.3}\n")
    command = "extract", "talk.wav", "--recipe", "cut.yaml", "--keep-music"
    diar(*command, "--out", "local", **cluster.site)
    assert "talk: 2 clips" in diar(*command, "--out", "far", "--scheduler", cluster.address, **cluster.site).stdout
    assert results(tmp_path / "far") == results(tmp_path / "local")


def test_a_worker_with_other_code_gives_no_result(diar, tmp_path, cluster):
    cluster.grow(1)
    corpus(tmp_path, a=3)
    edited = install(tmp_path / "site", "# changed\n")
    told = diar(*COMMAND, "--scheduler", cluster.address, status=1, **edited).stderr
    assert "has another version of the detector everything, the clusterer cut" in told
    assert not (tmp_path / "diar-out" / "a.rttm").exists()


def test_ctrl_c_stops_the_work_on_the_cluster(tmp_path, cluster):
    cluster.grow(1)
    corpus(tmp_path, held=4)
    with started("diarcore", *COMMAND, "--scheduler", cluster.address, cwd=tmp_path, **cluster.site) as command:
        connection, _ = cluster.gate.arrival()
        os.killpg(command.pid, signal.SIGINT)
        assert command.wait(PATIENCE_S) == 130
        assert has_died(connection)
        assert "Traceback" not in command.stderr.read()


def test_without_a_scheduler_or_without_dask_the_message_says_what_to_do(monkeypatch):
    monkeypatch.setattr("diarcore.workers.cluster.CONNECT_S", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(diarcore.DiarError, match=f"No Dask scheduler answers at {address}"):
            compare("rt09_baseline", scheduler=address)
        monkeypatch.setitem(sys.modules, "distributed", None)
        with pytest.raises(UsageError, match="pip install distributed"):
            compare("rt09_baseline", scheduler=address)
