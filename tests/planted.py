"""A plugin for tests of batches and studies: it is quick, its errors are known, and it can be made to fail or wait."""

import os
import socket
from pathlib import Path

import diarcore
from diarcore import Turn
from diarcore.components import Clusterer, Detector, Refiner
from diarcore.result import Diarization
from diarcore.timeline import Region


class Everything(Detector):
    name = "everything"
    margin_s: float = 0.0

    def __call__(self, run):
        _trace(f"detect {run.recording.id} {self.margin_s:g}")
        return [Region(self.margin_s, run.channels.signal.duration_s, "speech")]


class Cut(Clusterer):
    """One speaker until `at_s`, and another after."""

    name = "cut"
    uses_streams = False
    at_s: float = 5.0
    fails_on: str = ""

    def __call__(self, run, *, speech, **_):
        id = run.recording.id
        _trace(f"cluster {id} {self.at_s:g}")
        if id == "loud":
            print("what a component prints is not a result")
        if self.fails_on in (id, "all"):
            raise ZeroDivisionError("planted")
        if id == "quits":
            raise SystemExit("planted")
        if id == "fatal" and self.at_s == 5:
            os.kill(os.getpid(), 9)
        _wait_at_gate(id)
        [(start_s, end_s)] = speech
        return Diarization((Turn(start_s, self.at_s, "x"), Turn(self.at_s, end_s, "y")))


class Noted(Detector):
    """Speech until the time in a text file beside the audio."""

    name = "noted"

    def __call__(self, run):
        return [Region(0, _noted_s(run), "speech")]


class Trim(Refiner):
    """One turn, until the time in a text file beside the audio."""

    name = "trim"

    def __call__(self, diarization, run):
        return Diarization((Turn(0, _noted_s(run), "x"),))


def _noted_s(run):
    return float(run.recording.files[0].with_suffix(".txt").read_text())


class Wait(Refiner):
    name = "wait"

    def __call__(self, diarization, run):
        _wait_at_gate(run.recording.id)
        return diarization


def microphones(run):
    return os.getpid(), len(run.channels.used)


def _wait_at_gate(id):
    if id == "held" and "PLANTED_GATE" in os.environ:
        with socket.create_connection(("127.0.0.1", int(os.environ["PLANTED_GATE"]))) as gate:
            gate.sendall(b"%d\n" % os.getppid())
            gate.recv(1)


def _trace(line):
    if "PLANTED_TRACE" in os.environ:
        with Path(os.environ["PLANTED_TRACE"]).open("a") as file:
            file.write(f"{line}\n")


@diarcore.hookimpl
def diar_detectors():
    return [Everything, Noted]


@diarcore.hookimpl
def diar_clusterers():
    return [Cut]


@diarcore.hookimpl
def diar_refiners():
    return [Trim, Wait]
