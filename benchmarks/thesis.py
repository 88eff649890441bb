"""Measure the thesis's recipes: `python benchmarks/thesis.py [real] [scenes] [speed] [bad-input]`; by default all.

It needs the benchmark kit at ../shared, Debian's `sctk`, and `pip install pyroomacoustics==0.11.0 sherpa-onnx`.
Every error rate is md-eval's own. The exit status is 1 if a target is missed.
"""

import argparse
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import soundfile

from diarcore import Result, read_rttm

KIT = Path(__file__).resolve().parents[2] / "shared"
DIAR = str(Path(sys.executable).with_name("diar"))
MAIN = "rt09_xcorrpairs.yaml"
STILL_SCENES = ("array8", "table7", "twin16", "pair2", "measured8")
SEEDS = range(101, 113)  # defaults were chosen on seeds under 100
SYSTEMS = {
    "rt09_xcorrpairs": [MAIN],
    "rt09_baseline": ["rt09_baseline"],
    "rt09_transition": ["rt09_transition"],
    "rt09_xcorrpairs, reference speech": [MAIN, "--set", "detect=reference_speech"],
    "rt09_xcorrpairs, no outlier Gaussian": [MAIN, "--set", "streams.tdoa.outliers=0"],
}
TIMES = ("SCORED SPEAKER TIME", "MISSED SPEAKER TIME", "FALARM SPEAKER TIME", "SPEAKER ERROR TIME")
TIMES += ("SCORED SPEECH", "MISSED SPEECH", "FALARM SPEECH")
COLUMNS = "DER", "SER", "Missed speech", "False speech", "Count right"
missed_targets = []


def target(what, value, most):
    print(f"{'met' if value <= most else 'MISSED'}: {what} {value:.3f}, at most {most}\n", flush=True)
    missed_targets.extend([what] * (value > most))


def row(*cells):
    print(
        "| " + " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )


def run(*command):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True).stdout


def tally(reference, out):
    """md-eval's seconds at a collar of 0.25, and whether the number of speakers is right."""
    hypothesis = out / reference.name
    text = run("sctk", "md-eval", "-c", 0.25, "-r", reference, "-s", hypothesis, "-u", reference.with_suffix(".uem"))
    counts = {len({turn.speaker for turn in read_rttm(path)[reference.stem].turns}) for path in (reference, hypothesis)}
    seconds = {name: float(re.search(rf"{name} = *([\d.]+)", text)[1]) for name in TIMES}
    return Counter(seconds, recordings=1, counted=len(counts) == 1)


def rates(total):
    scored, missed, false, confused, speech, missed_speech, false_speech = (total[name] for name in TIMES)
    shares = (missed + false + confused) / scored, confused / scored, missed_speech / speech, false_speech / speech
    return *(100 * share for share in shares), f"{total['counted']}/{total['recordings']}"


def real(scratch, _):
    folders = sorted(path for path in (KIT / "data/real").iterdir() if path.is_dir())
    run(DIAR, "recipe", MAIN, *folders, "--out", scratch)
    tallies = {folder.name: tally(folder.with_suffix(".rttm"), scratch) for folder in folders}
    row("Recording", *COLUMNS)
    for prefix in ("ES2002a", "abjxc", "trn", ""):
        row(prefix or "all", *rates(sum((t for name, t in tallies.items() if name.startswith(prefix)), Counter())))
    target("ES2002a DER", rates(tallies["ES2002a"])[0], 18)
    target("ES2002a SER", rates(tallies["ES2002a"])[1], 10)

    # Agglomeration is chaotic: show how far moving the frames by a few milliseconds moves the result.
    samples, rate = soundfile.read(KIT / "data/real/ES2002a/ES2002a.flac")
    for cut in range(20, 160, 20):
        soundfile.write(scratch / "ES2002a.wav", samples[cut:], rate)
        run(DIAR, "recipe", MAIN, scratch / "ES2002a.wav", "--out", scratch)
        row(f"ES2002a less its first {cut} samples", *rates(tally(KIT / "data/real/ES2002a.rttm", scratch)))

    arrays = [KIT / "data/arrays/av16_3", *sorted((KIT / "data/arrays/respeaker").iterdir())]
    run(DIAR, "recipe", MAIN, *arrays, "--out", scratch)
    row("Array", "Microphones used", "Seconds", "Seconds of speech", "Speakers")
    for result in (Result.load(scratch / f"{path.stem}.json") for path in arrays):
        used = sum(not microphone.dropped for microphone in result.microphones)
        row(result.id, used, result.duration_s, float(sum(s.talk_s for s in result.speakers)), len(result.speakers))


def meetings(options, seed, scenes, minutes=10):
    folder = options.meetings / f"seed{seed}-{minutes}min"
    if absent := [scene for scene in scenes if not (folder / f"{scene}.rttm").exists()]:
        make = sys.executable, KIT / "bench/make_meetings.py", folder, "--seed", seed, "--minutes", minutes
        run(*make, "--only", ",".join(absent))
    return folder


def diarize_scenes(arguments, options, scratch, seed):
    folder, out = meetings(options, seed, STILL_SCENES), scratch / str(seed)
    inputs = [folder / scene for scene in STILL_SCENES]
    run(DIAR, "recipe", *arguments, *inputs, "--reference", folder, "--out", out, "--threads", 1)
    return {(seed, scene): tally(folder / f"{scene}.rttm", out) for scene in STILL_SCENES}


def scenes(scratch, options):
    row("System", *COLUMNS)
    for number, (system, arguments) in enumerate(list(SYSTEMS.items())[: options.systems]):
        with ThreadPoolExecutor(2) as pool:
            seeds = pool.map(partial(diarize_scenes, arguments, options, scratch), options.seeds)
            tallies = {key: seconds for seed in seeds for key, seconds in seed.items()}
        pooled = rates(sum(tallies.values(), Counter()))
        row(system, *pooled)
        if number == 0:
            for part in (*STILL_SCENES, *options.seeds):
                row(f"  {part}", *rates(sum((t for key, t in tallies.items() if part in key), Counter())))
            target("pooled SER", pooled[1], 4.1)
            target("missed and false speech", pooled[2] + pooled[3], 4)


def timed(*command, repeats=1):
    """The medians of CPU seconds (user and system, with children), wall seconds and peak MB."""
    measures = []
    for _ in range(repeats):
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"failed: {command}")
        measures.append((usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6))
    return tuple(map(statistics.median, zip(*measures, strict=True)))


def speed(scratch, options):
    seed, out = options.seeds[0], ("--out", scratch)
    array8, twin16 = (meetings(options, seed, [scene]) / scene for scene in ("array8", "twin16"))
    hour, clip = meetings(options, seed, ["array8"], 60) / "array8", KIT / "data/real/trn05"
    run(DIAR, "recipe", MAIN, *out)  # compiles the kernels
    jobs = {
        "diar recipe, array8": (DIAR, "recipe", MAIN, array8, *out),
        "diarcore.diarize, array8": (sys.executable, "-c", f"import diarcore; diarcore.diarize({str(array8)!r})"),
        "diar recipe rt09_baseline, array8": (DIAR, "recipe", "rt09_baseline", array8, *out),
        "diar beamform, array8": (DIAR, "beamform", array8, *out),
        "diar delays, array8": (DIAR, "delays", array8, *out),
        "diar recipe, twin16": (DIAR, "recipe", MAIN, twin16, *out),
        "diar recipe, 60 minutes of array8": (DIAR, "recipe", MAIN, hour, *out),
        "diar recipe, 30 s of one microphone": (DIAR, "recipe", MAIN, clip, *out),
        "diar --help": (DIAR, "--help"),
    }
    row("Job", "CPU s", "Wall s", "Peak MB")
    peer = timed(sys.executable, KIT / "bench/peer.py", array8 / "array8.mic01.wav", scratch / "peer.rttm", 4)
    row("peer.py, array8's first microphone", *peer)
    measured = {}
    for name, command in jobs.items():
        measured[name] = timed(*command, repeats=3)
        row(name, *measured[name])
    cpu_s, wall_s, megabytes = measured["diar recipe, array8"]
    target("CPU time over the peer's", cpu_s / peer[0], 0.1)
    target("wall time over CPU time (1 is one core, 0.5 is two)", wall_s / cpu_s, 0.75)
    target("peak MB", megabytes, 600)
    target("diar --help, wall seconds", measured["diar --help"][1], 0.4)


def bad_input(scratch, _):
    good, out = shutil.copy(KIT / "data/real/trn05/trn05.flac", scratch), scratch / "out"
    run(DIAR, "recipe", MAIN, good, "--out", out)
    (scratch / "trn05.wav").write_text("not audio")
    (scratch / "bad.yaml").write_text("extends: rt09_baseline\npairs: {use: xcor_pairs}\n")

    def results():
        return {path.name: path.read_bytes() for path in out.iterdir() if path.name != "diar.log"}

    before, faults = results(), 0
    for arguments in ((MAIN, "missing.wav"), (MAIN, "trn05.wav"), ("bad.yaml", good), (MAIN, good, "--set", "x=1")):
        done = subprocess.run([DIAR, "recipe", *arguments, "--out", out], capture_output=True, text=True, cwd=scratch)
        print(f"status {done.returncode}: {done.stderr}", end="")
        faults += done.returncode == 0 or done.stderr.count("\n") != 1 or results() != before
    target("bad inputs without exactly one message, or that changed a result", faults, 0)


def main():
    parts = {"real": real, "scenes": scenes, "speed": speed, "bad-input": bad_input}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--seeds", type=int, nargs="+", default=SEEDS)
    parser.add_argument("--systems", type=int, default=len(SYSTEMS), help="run only the first so many on the scenes")
    parser.add_argument("--meetings", type=Path, help="a folder in which the meetings are kept, 0.8 GB a seed")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        options.meetings = options.meetings or Path(temporary)
        for name in options.parts or parts:
            print(f"\n## {name}\n", flush=True)
            (scratch := Path(temporary, name)).mkdir()
            parts[name](scratch, options)
    sys.exit(bool(missed_targets))


if __name__ == "__main__":
    main()
