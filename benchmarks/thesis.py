"""Measure the thesis's recipes: `python benchmarks/thesis.py [real] [scenes] [speed] [bad-input]`; by default all.

It needs the benchmark kit at ../shared, Debian's `sctk`, and `pip install pyroomacoustics==0.11.0 sherpa-onnx`.
Every error rate is md-eval's own. The exit status is 1 if a target is missed.
"""

import shutil
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import soundfile

import kit
from diarcore import Result
from kit import DIAR, KIT, TIMES, main, meetings, row, run, target, timed

MAIN = "rt09_xcorrpairs.yaml"
STILL_SCENES = ("array8", "table7", "twin16", "pair2", "measured8")
SEEDS = range(101, 113)  # defaults were chosen on seeds under 100
SYSTEMS = {
    "rt09_xcorrpairs": [MAIN],
    "rt09_xcorrpairs, reference speech": [MAIN, "--set", "detect=reference_speech"],
    "rt09_xcorrpairs, no outlier Gaussian": [MAIN, "--set", "streams.tdoa.outliers=0"],
}
COLUMNS = "DER", "SER", "Missed speech", "False speech", "Count right"
tally = partial(kit.tally, collar_s=0.25)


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


def speed(scratch, options):
    seed, out = options.seeds[0], ("--out", scratch)
    array8, twin16 = (meetings(options, seed, [scene]) / scene for scene in ("array8", "twin16"))
    hour, clip = meetings(options, seed, ["array8"], 60) / "array8", KIT / "data/real/trn05"
    run(DIAR, "recipe", MAIN, *out)  # compiles the kernels
    jobs = {
        "diar recipe, array8": (DIAR, "recipe", MAIN, array8, *out),
        "diarcore.diarize, array8": (
            sys.executable,
            "-c",
            f"import diarcore; diarcore.diarize({str(array8)!r}, {MAIN!r})",
        ),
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


if __name__ == "__main__":
    main({"real": real, "scenes": scenes, "speed": speed, "bad-input": bad_input}, __doc__, SEEDS)
