"""Measure the broadcast recipes and extraction: `python benchmarks/broadcasts.py [tables] [extract] [speed]`.

It needs what thesis.py needs, pysptk, and the test music that `python scripts/fit_music_packages.py MEETINGS/music
../shared/data` fetches into the folder given as --meetings. The exit status is 1 if a target is missed.
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np

import extraction
from diarcore import read_rttm, read_uem, score
from diarcore.timeline import Spans
from kit import DIAR, KIT, main, meetings, row, run, target, timed

RECIPES = [f"coralrom_{name}" for name in ("baseline", "lif0", "music", "hnr", "harmonics")]
VARIANTS = sorted(Path(__file__).with_name("coralrom").glob("*.yaml"))
STREAMS = "lf0", "lif0", "dlif0", "lsf", "lsfsource", "hnr", "harmonics", "h1h2", "naq"


def show_sets(scratch, options):
    """For each kind of music, a corpus of links and each show's folder by its id."""
    for music in ("five pieces", "test packages"):
        root, shows = scratch / music.replace(" ", "-"), {}
        for seed in options.seeds:
            folder = meetings(options, seed, ["show1"]) if music == "five pieces" else with_test_music(options, seed)
            (root / str(seed)).mkdir(parents=True)
            for suffix in ("", ".rttm", ".uem"):
                (root / str(seed) / f"show1{suffix}").symlink_to(folder.resolve() / f"show1{suffix}")
            shows[f"{seed}-show1"] = folder
        print(f"\n### {music}\n", flush=True)
        yield root, shows


def with_test_music(options, seed):
    if not (folder := options.meetings / f"seed{seed}-test-music").exists():
        make = sys.executable, KIT / "bench/make_meetings.py", folder, "--seed", seed, "--only", "show1"
        run(*make, "--kit", options.meetings / "music/kit-test")
    return folder


def labelled(folder, *labels):
    lines = (line.split() for line in (folder / "show1.music.txt").read_text().splitlines())
    return Spans((float(start), float(end)) for start, end, label in lines if label in labels)


def tables(scratch, options):
    for root, shows in show_sets(scratch, options):
        out = root.with_name(f"{root.name}-out")
        where = "--corpus", root, "--out", out, "--jobs", 2
        print(run(DIAR, "compare", *RECIPES, *VARIANTS, *where, "--metric", "precision", "--format", "markdown"))
        seconds, scores = [], {name: [] for name in ("coralrom_baseline", "coralrom_music")}
        for id, folder in shows.items():
            reference, uem = read_rttm(folder / "show1.rttm")["show1"], read_uem(folder / "show1.uem")["show1"]
            turns = {name: read_rttm(out / name / f"{id}.rttm")[id].turns for name in scores}
            for name, own in scores.items():
                own.append(score(reference, turns[name], uem=uem, collar_s=0.25))
            said, speech, music = (
                Spans.of(turns["coralrom_music"]),
                Spans.of(reference.turns),
                labelled(folder, "music"),
            )
            seconds.append([spans.duration_s for spans in (music & said, music, speech - said, speech)])
        called, music_s, lost, speech_s = np.array(seconds).T
        before, after = (100 - sum(own[1:], own[0]).precision for own in scores.values())
        row("worst show: music called speech, speech lost", 100 * max(called / music_s), 100 * max(lost / speech_s))
        target("% of music-only time called speech", 100 * called.sum() / music_s.sum(), 5)
        target("% of speech lost", 100 * lost.sum() / speech_s.sum(), 3)
        target("% of the baseline's precision error that is left", 100 * after / before, 60)


def extract(scratch, options):
    for root, shows in show_sets(scratch, options):
        out = root.with_name(f"{root.name}-out")
        run(DIAR, "extract", "--corpus", root, "--out", out, "--jobs", 2)
        tallies = [
            extraction.tally(out / "clips.csv", folder / "show1.rttm", folder / "show1.music.txt", id)
            for id, folder in shows.items()
        ]
        row("Show", "Purity", "Yield", "Clips")
        for name, own in (*zip(shows, tallies, strict=True), ("all", total := sum(tallies, Counter()))):
            row(name, *extraction.purity_and_yield(own), own["clips"])
        purity, kept = extraction.purity_and_yield(total)
        target("% of what is kept that is not the named speaker alone", 100 - purity, 2)
        target("% of the clean speech that is not kept", 100 - kept, 30)


def speed(scratch, options):
    show = meetings(options, options.seeds[0], ["show1"]) / "show1"
    settings = {f"features.{name}": {} for name in STREAMS}
    code = f"import diarcore; run = diarcore.open_run({str(show)!r}, 'coralrom_baseline', settings={settings})"
    code += f"; list(map(run.feature, {STREAMS}))"
    jobs = {"all glottal streams, from Python": (sys.executable, "-c", code)}
    jobs |= {f"diar recipe {name}": (DIAR, "recipe", name, show, "--out", scratch) for name in RECIPES}
    jobs["diar extract"] = DIAR, "extract", show, "--out", scratch / "clips"
    for command in jobs.values():  # compiles the kernels
        run(*command)
    peer = timed(sys.executable, KIT / "bench/peer.py", show / "show1.mic01.wav", scratch / "peer.rttm", 6)
    measured = {name: timed(*command, repeats=3) for name, command in jobs.items()}
    row("Job", "CPU s", "Wall s", "Peak MB")
    for name, own in ({"peer.py": peer} | measured).items():
        row(name, *own)
    target("the glottal streams' CPU time over the peer's", next(iter(measured.values()))[0] / peer[0], 0.2)


if __name__ == "__main__":
    main({"tables": tables, "extract": extract, "speed": speed}, __doc__, list(range(101, 113)))
