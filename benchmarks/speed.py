"""Time every recipe and command, from the shell and from Python: `python benchmarks/speed.py [PART...]`.

The parts, by default all, are `30s`, `10min`, `100min` and `500-files`, and `others`: what reads no audio.
It needs what benchmarks/auto.py does. `--only WORD...` keeps to the jobs with such a word in their name.
The exit status is 1 if a target is missed.
"""

import json
import os
import shutil
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

import diarcore
import long_scenes
from kit import DIAR, KIT, main, meetings, row, target, timed

FORMATS = ("textgrid", "elan", "audacity", "csv", "lhotse", "exclusive")
WEIGHTS = [0.05, 0.1, 0.15, 0.2]


@dataclass(frozen=True)
class Inputs:
    """Two corpus folders, with their labels."""

    rooms: Path  # meetings round an array
    shows: Path  # broadcasts in one channel, with music

    def of(self, recipe):
        return self.shows if recipe.startswith("coralrom") else self.rooms


def inputs(options, seconds, count=1):
    """Parts of a meeting and of a show of 100 minutes, from the second minute on if there is room."""
    whole, folders = meetings(options, options.seeds[0], ["array8", "show1"], 100), []
    for scene in ("array8", "show1"):
        folders.append(whole.with_name(f"seed{options.seeds[0]}-{count}x{seconds}s") / scene)
        for n in range(count):
            start_s = n * seconds + 60 * (seconds * count < 6000)
            long_scenes.cut(whole / scene, folders[-1] / f"part{n}", start_s, seconds, 4 if seconds < 10 else None)
    return Inputs(*folders)


def transcripts(corpus, folder):
    """Made-up words, three a second through each reference turn, in Whisper's shape."""
    folder.mkdir()
    for id, labels in diarcore.read_rttm(corpus).items():
        segments = []
        for turn in labels.turns:
            words = [{"word": " word", "start": t, "end": t + 0.3} for t in np.arange(turn.start_s, turn.end_s, 0.33)]
            segments.append({"start": turn.start_s, "end": turn.end_s, "text": " word" * len(words), "words": words})
        (folder / f"{id}.json").write_text(json.dumps({"segments": segments}))
    return folder


def jobs(given, halves, scratch):
    """By name: the command's arguments, and the same job as Python, if there is a function for it."""
    out, rooms, words = str(scratch / "out"), str(given.rooms), str(transcripts(given.rooms, scratch / "words"))
    results = diarcore.read_results(given.rooms)
    *_, id, speaker = max((each.talk_s, -len(r.turns), r.id, each.name) for r in results for each in r.speakers)
    clip = str(given.rooms / id)

    def on(corpus, *command):
        return *command, "--corpus", corpus, "--out", out

    def each(corpus, call):
        return f"for p in sorted(Path({str(corpus)!r}).glob('*/')): {call}"

    def each_result(call):
        return f"for r in d.read_results(Path({rooms!r})): {call}"

    found = {
        f"recipe {name}": (on(given.of(name), "recipe", name), each(given.of(name), f"d.diarize(p, {name!r})"))
        for name in diarcore.Registry().recipes()
        if name != "auto"
    }
    training = halves and {
        "train overlap": (on(halves.rooms, "train", "overlap"), None),
        "train music": (on(halves.shows, "train", "music", "--rest", "speech"), None),
    }
    vary, pair = {"streams.tdoa.weight": WEIGHTS}, ["rt09_baseline", "rt09_xcorrpairs"]
    return {
        "run": (on(rooms, "run"), each(rooms, "d.diarize(p)")),
        "run --jobs 2": (on(rooms, "run", "--jobs", 2), None),
        "run, one microphone": (on(given.shows, "run"), each(given.shows, "d.diarize(p)")),
        **found,
        "beamform": (on(rooms, "beamform"), each(rooms, "d.beamform(p)")),
        "delays": (on(rooms, "delays"), each(rooms, "d.delays(p)")),
        "extract": (on(given.shows, "extract"), each(given.shows, f"d.extract_clips(p, {out!r})")),
        "compare, 2 recipes": (on(rooms, "compare", *pair), f"d.compare({pair}, corpus={rooms!r}, out={out!r})"),
        "sweep, 4 points": (
            on(rooms, "sweep", pair[1], "--vary", f"streams.tdoa.weight={','.join(map(str, WEIGHTS))}"),
            f"d.sweep({pair[1]!r}, {vary}, corpus={rooms!r}, out={out!r})",
        ),
        **(training if halves else {}),
        "enrol": (
            ("enrol", "A", clip, "--speaker", speaker, "--rttm", f"{clip}.rttm", "--known", out),
            f"d.enrol('A', {clip!r}, {out!r}, speaker={speaker!r}, rttm={clip + '.rttm'!r})",
        ),
        "score": (("score", rooms, rooms), each_result("d.score(r.turns, r.turns)")),
        "report": (
            ("report", rooms, "--reference", rooms, "--transcript", words, "--out", out),
            f"d.write_report({rooms!r}, {out!r}, reference={rooms!r}, transcript={words!r})",
        ),
        "report --embed": (
            ("report", rooms, "--audio", rooms, "--embed", "--out", out),
            f"d.write_report({rooms!r}, {out!r}, audio={rooms!r}, embed=True)",
        ),
        "label": (
            ("label", rooms, words, "--out", out),
            each_result(f"d.label_transcript(Path({words!r}, r.id + '.json'), r).to_json()"),
        ),
        "convert": (
            ("convert", rooms, "--format", ",".join(FORMATS), "--out", out),
            each_result(f"[d.to_format(r, name) for name in {FORMATS}]"),
        ),
    }


def size(seconds, count, scratch, options):
    given = halves = inputs(options, seconds, count)
    if count == 1:  # training takes two recordings, and more than 30 s
        halves = inputs(options, seconds // 2, 2) if seconds > 30 else None
    chosen = {
        name: job
        for name, job in jobs(given, halves, scratch).items()
        if not options.only or any(word in name for word in options.only)
    }

    def measure(*command):
        shutil.rmtree(scratch / "out", ignore_errors=True)
        return timed(*command)

    slowest_s = 0
    row("Job", "Shell: CPU s", "Wall s", "Peak MB", "Python: CPU s", "Wall s", "Peak MB")
    for name, (arguments, code) in chosen.items():
        python = sys.executable, "-c", f"import diarcore as d; from pathlib import Path\n{code}"
        if seconds * count < 60:
            measure(DIAR, *arguments)  # compiles the kernels and fetches the models, for the larger sizes too
        shell = measure(DIAR, *arguments)
        both = code and not any(word in name for word in options.shell_only)
        row(name, *shell, *(measure(*python) if both else "–––"))
        slowest_s = max(slowest_s, shell[1])
    if seconds * count < 60:
        target("the slowest job on 30 s, wall seconds", slowest_s, 3)


def others(scratch, _):
    reference, hypothesis, uem = scratch / "ref.rttm", scratch / "hyp.rttm", KIT / "data/scoring/ami_dev.uem"
    for joined, folder in ((reference, "turns/meetings"), (hypothesis, "scoring/vbx")):
        joined.write_text("".join(path.read_text() for path in sorted((KIT / "data" / folder).glob("*.rttm"))))
    code = f"r, h = map(d.read_rttm, {[str(reference), str(hypothesis)]}); u = d.read_uem({str(uem)!r})"
    code = f"import diarcore as d; {code}; [d.score(r[id], h[id], uem=u[id]) for id in r]"
    measured = {
        "score, the AMI dev set": timed(DIAR, "score", reference, hypothesis, "--uem", uem, repeats=5),
        "the same from Python": timed(sys.executable, "-c", code, repeats=5),
        "md-eval": timed("sctk", "md-eval", "-r", reference, "-s", hypothesis, "-u", uem, repeats=5),
        "--help": timed(DIAR, "--help", repeats=5),
        "list": timed(DIAR, "list", repeats=5),
        "cache": timed(DIAR, "cache", repeats=5),
        "new-plugin": timed(DIAR, "new-plugin", "mine", "--kind", "pair-selector", "--out", scratch),
    }
    row("Job", "CPU s", "Wall s", "Peak MB")
    for name, own in measured.items():
        row(name, *own)
    target("diar score's wall time over md-eval's", measured["score, the AMI dev set"][1] / measured["md-eval"][1], 1)


if __name__ == "__main__":
    os.environ.setdefault("DIAR_MODELS", str(KIT / "models"))
    sizes = {"30s": (30, 1), "10min": (600, 1), "100min": (6000, 1), "500-files": (6, 500)}
    main({name: partial(size, *shape) for name, shape in sizes.items()} | {"others": others}, __doc__, [101])
