"""What the benchmarks share: the kit at ../shared, md-eval, timing, and targets."""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from diarcore import read_rttm

KIT = Path(__file__).resolve().parents[2] / "shared"
DIAR = str(Path(sys.executable).with_name("diar"))
TIMES = ("SCORED SPEAKER TIME", "MISSED SPEAKER TIME", "FALARM SPEAKER TIME", "SPEAKER ERROR TIME")
TIMES += ("SCORED SPEECH", "MISSED SPEECH", "FALARM SPEECH")
missed_targets = []
os.environ.setdefault("DIAR_CACHE", "off")


def target(what, value, most):
    print(f"{'met' if value <= most else 'MISSED'}: {what} {value:.3f}, at most {most}\n", flush=True)
    missed_targets.extend([what] * bool(value > most))


def row(*cells):
    print(
        "| " + " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )


def run(*command):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True).stdout


def tally(reference, out, collar_s):
    """md-eval's seconds at that collar, and whether the number of speakers is right."""
    hypothesis = out / reference.name
    text = run(
        "sctk", "md-eval", "-c", collar_s, "-r", reference, "-s", hypothesis, "-u", reference.with_suffix(".uem")
    )
    counts = {len({turn.speaker for turn in read_rttm(path)[reference.stem].turns}) for path in (reference, hypothesis)}
    seconds = {name: float(re.search(rf"{name} = *([\d.]+)", text)[1]) for name in TIMES}
    return Counter(seconds, recordings=1, counted=len(counts) == 1)


def meetings(options, seed, scenes, minutes=10):
    folder = options.meetings / f"seed{seed}-{minutes}min"
    if absent := [scene for scene in scenes if not (folder / f"{scene}.rttm").exists()]:
        make = sys.executable, KIT / "bench/make_meetings.py", folder, "--seed", seed, "--minutes", minutes
        run(*make, "--only", ",".join(absent))
    return folder


def timed(*command, repeats=1):
    """The medians of CPU seconds (user and system, with children), wall seconds and peak MB, from an empty cache."""
    if command[0] == DIAR and command[1] in ("run", "recipe", "sweep", "compare"):
        command += ("--redo",)
    measures = []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as cache:
            quiet, start = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}, time.perf_counter()
            process = subprocess.Popen(list(map(str, command)), env=os.environ | {"DIAR_CACHE": cache}, **quiet)
            _, status, usage = os.wait4(process.pid, 0)
            wall_s = time.perf_counter() - start
        if status:
            raise SystemExit(f"failed: {command}")
        measures.append((usage.ru_utime + usage.ru_stime, wall_s, usage.ru_maxrss * 1024 / 1e6))
    return tuple(map(statistics.median, zip(*measures, strict=True)))


def main(parts, description, seeds):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--seeds", type=int, nargs="+", default=seeds)
    parser.add_argument("--systems", type=int, help="run only the first so many on the scenes")
    parser.add_argument("--only", nargs="+", help="time only the jobs with one of these words in their name")
    parser.add_argument("--shell-only", nargs="+", default=(), help="do not time such jobs from Python too")
    parser.add_argument("--meetings", type=Path, help="a folder in which the meetings are kept, 1 GB a seed")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        options.meetings = options.meetings or Path(temporary)
        for name in options.parts or parts:
            print(f"\n## {name}\n", flush=True)
            (scratch := Path(temporary, name)).mkdir()
            parts[name](scratch, options)
    sys.exit(bool(missed_targets))
