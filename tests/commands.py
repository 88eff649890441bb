"""Every command that writes, each on a small input and in this process; and a disk that can be made to fail."""

import errno
import io
import os
import shlex
import sys
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

import planted
from corpus_files import write
from diarcore import Registry, Turn, cli
from diarcore.labels import format_rttm
from diarcore.testing import RATE, write_meeting
from shows import tune
from spoken import spoken

TURNS = [Turn(0.5, 7, "A"), Turn(4, 10, "B"), Turn(10.5, 14, "A")]
RECIPES = {
    "cut": "detect: everything\ncluster: cut\n",
    "late": "detect: everything\ncluster: {use: cut, at_s: 7}\n",
}
# The command, with {} for the folder of inputs, and one of the files that it writes in `out`.
COMMANDS = {
    "run": ("run {}/one.wav --set features.voices=builtin_voices --out out", "one.rttm"),
    "recipe": ("recipe {}/cut.yaml {}/one.wav --transcript {}/one.srt --format csv --out out", "one.transcript.txt"),
    "compare": ("compare {}/cut.yaml {}/late.yaml {}/one.wav --reference {}/one.rttm --out out", "compare.png"),
    "sweep": ("sweep {}/cut.yaml {}/one.wav --reference {}/one.rttm --vary cluster.at_s=3,7 --out out", "sweep.csv"),
    "extract": ("extract {}/one.wav --recipe {}/cut.yaml --keep-music --min-length 0.2 --out out", "clips.csv"),
    "beamform": ("beamform {}/rooms/a --out out/clean.wav", "clean.wav"),
    "delays": ("delays {}/rooms/a --out out", "a.delays.csv"),
    "train overlap": ("train overlap --corpus {}/rooms --features gcc_peaks --count 2 --out out", "overlap.md"),
    "train music": ("train music {}/show.wav --folds 2 --out out", "music.json"),
    "report": ("report {}/one.rttm --audio {}/one.wav --out out", "one.html"),
    "label": ("label {}/one.rttm {}/one.srt --out out", "one.transcript.srt"),
    "convert": ("convert {}/one.rttm --format csv --format json --out out", "one.json"),
    "enrol": ("enrol ../../Ann {}/one.wav --speaker A --rttm {}/one.rttm --recipe auto_lite --known out", None),
    "new-plugin": ("new-plugin mine --kind detector --out out", "diar-mine/pyproject.toml"),
}


def lay_out(folder):
    sound = spoken(TURNS)[:3]
    for n, id in enumerate("ab"):
        write_meeting(folder / "rooms" / id, sound[n:], TURNS)
    soundfile.write(folder / "one.wav", sound[0], RATE)
    soundfile.write(folder / "show.wav", np.r_[sound[0, : 12 * RATE], 0.05 * tune(12)], RATE)
    write(folder / "show.txt", "0\t12\tspeech\n12\t24\tmusic\n")
    write(folder / "one.rttm", format_rttm("one", TURNS))
    write(folder / "one.srt", "1\n00:00:05,500 --> 00:00:06,500\nHello.\n")
    for name, text in RECIPES.items():
        write(folder / f"{name}.yaml", text)


def command_line(inputs, patch):
    """A function that runs `diar`, with the planted plugin, and checks its exit status."""
    patch.setattr(cli, "Registry", lambda report: Registry({"planted": planted}, report=report))
    cli.registry.cache_clear()

    def diar(line, status=0):
        out, err = io.StringIO(), io.StringIO()
        with pytest.MonkeyPatch.context() as own, redirect_stdout(out), redirect_stderr(err):
            own.setattr(sys, "argv", ["diar", *shlex.split(line.replace("{}", shlex.quote(str(inputs))))])
            own.setattr("gc.freeze", lambda: None)
            with pytest.raises(SystemExit) as ended:
                cli.main()
        assert ended.value.code == status, err.getvalue()
        return SimpleNamespace(out=out.getvalue(), err=" ".join(err.getvalue().split()))

    return diar


@contextmanager
def full_disk(after):
    """So many files can be written under `out`. Each one after that is cut short."""
    real, opened = io.open, []

    def open_(file, mode="r", *others, **options):
        stream = real(file, mode, *others, **options)
        if "w" in mode and not isinstance(file, int) and Path(file).absolute().is_relative_to(Path("out").absolute()):
            opened.append(file)
            if len(opened) > after:
                with stream:
                    os.write(stream.fileno(), b"half")
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return stream

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(io, "open", open_)
        yield


@contextmanager
def before_each_change(look):
    """Calls `look` before each file is renamed or deleted: it sees what a kill at that moment would leave."""
    looking = []

    def watched(change):
        def call(path, *others, **options):
            if not looking and str(path).startswith("out"):
                looking.append(True)
                look()
                looking.clear()
            return change(path, *others, **options)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in ("replace", "rename", "unlink"):
            patch.setattr(os, name, watched(getattr(os, name)))
        yield
