"""Small corpora for the plugin in planted.py, and commands that are watched while they run."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import soundfile

from diarcore import Turn
from diarcore.labels import format_rttm
from synthetic import RATE, noise

PATIENCE_S = 120  # for what should come at once; only a failing test waits this long


def install(folder, extra=""):
    """The plugin, as pip would leave it. Returns the environment in which a command finds it."""
    (info := folder / "planted-1.dist-info").mkdir(parents=True, exist_ok=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: planted\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[diar.plugins]\nplanted = planted\n")
    (folder / "planted.py").write_text(Path(__file__).with_name("planted.py").read_text() + extra)
    return {"PYTHONPATH": os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))}


def corpus(folder, **changes_s):
    """`c`, with a recording of 10 s for each id, whose speaker changes at the time given; and `cut.yaml`."""
    (folder / "c").mkdir(exist_ok=True)
    for id, change_s in changes_s.items():
        soundfile.write(folder / "c" / f"{id}.wav", noise(10), RATE)
        (folder / "c" / f"{id}.rttm").write_text(format_rttm(id, [Turn(0, change_s, "A"), Turn(change_s, 10, "B")]))
    (folder / "cut.yaml").write_text("detect: everything\ncluster: cut\n")


def results(folder):
    """Every file but those that hold times."""
    timed = "diar.log", ".diar-written", "sweep.md", "sweep.csv"
    files = (path for path in folder.rglob("*") if path.is_file() and path.name not in timed)
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def traced(path):
    """What the plugin's components have done since this was last asked."""
    lines = path.read_text().splitlines() if path.exists() else []
    path.unlink(missing_ok=True)
    return lines


@contextmanager
def started(*arguments, cwd, **environment):
    command = [sys.executable, "-m", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    # A background job ignores Ctrl-C, and its children would too.
    own = {"start_new_session": True, "preexec_fn": partial(signal.signal, signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(command, cwd=cwd, env=os.environ | environment, **own, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def line_with(text, stream):
    return next(line for line in stream if text in line)


class Gate:
    """Where the recording called `held` waits, in the middle of its run."""

    def __init__(self):
        self._server = socket.create_server(("127.0.0.1", 0))
        self._server.settimeout(PATIENCE_S)
        self.environment = {"PLANTED_GATE": str(self._server.getsockname()[1])}

    def arrival(self):
        """The connection, whose closing lets it go on, and the id of its process's parent."""
        connection, _ = self._server.accept()
        connection.settimeout(PATIENCE_S)
        return connection, int(connection.recv(32))

    def close(self):
        self._server.close()


def has_died(connection):
    with connection:
        return connection.recv(1) == b""
