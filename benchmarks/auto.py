"""Measure `auto` beside the peer: `python benchmarks/auto.py [scenes] [stages] [more] [real] [speed]`; by default all.

It needs the benchmark kit at ../shared, Debian's `sctk`, and `pip install pyroomacoustics==0.11.0 sherpa-onnx onnx`.
CAM++ is the kit's copy unless DIAR_MODELS is set. Every error rate is md-eval's, with no collar and overlap scored.
The exit status is 1 if a target is missed.
"""

import os
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import onnx

import diarcore
import more_scenes
from kit import DIAR, KIT, TIMES, main, meetings, row, run, tally, target, timed

SEVERAL = ("array8", "moving8", "table7", "twin16", "pair2", "measured8", "phones4", "podcast3")
SCENES = (*SEVERAL, "single1", "show1")
SEEDS = range(101, 105)  # defaults were chosen on seeds under 100
MAIN = ("auto", "auto_lite", "rt09_xcorrpairs")
SYSTEMS = {name: [name] for name in MAIN}
STAGES = {
    "voices alone": ["auto", "--set", "refine=[]", "--set", "cluster.places=false"],
    "and places": ["auto", "--set", "refine=[]"],
    "all but clocks": ["auto", "--set", "align=[usable_channels, hissing_channels, start_offsets]"],
}


def der(tallies):
    total = sum(tallies, Counter())
    return 100 * sum(total[name] for name in TIMES[1:4]) / total[TIMES[0]]


def counted(tallies):
    return f"{sum(one['counted'] for one in tallies)}/{len(tallies)}"


def peer_command(recording, out):
    """On the first microphone, and told the count."""
    turns = diarcore.read_rttm(recording.with_suffix(".rttm"))[recording.name].turns
    count = len({turn.speaker for turn in turns})
    return sys.executable, KIT / "bench/peer.py", min(recording.iterdir()), out / f"{recording.name}.rttm", count


def peer_tally(recording, options):
    """The peer is slow and never changes, so its results are kept with the meetings."""
    out = options.meetings / "peer" / recording.parent.name
    if not (out / f"{recording.name}.rttm").exists():
        run(*peer_command(recording, out))
    return tally(recording.with_suffix(".rttm"), out, 0)


def measure(system, recordings, scratch, options):
    """A tally for each recording."""

    def folder_tallies(folder):
        own, out = [path for path in recordings if path.parent == folder], scratch / system / folder.name
        run(DIAR, "recipe", *(SYSTEMS | STAGES)[system], *own, "--out", out, "--threads", 1)
        return {path: tally(path.with_suffix(".rttm"), out, 0) for path in own}

    with ThreadPoolExecutor(2) as pool:
        if system == "peer":
            return dict(zip(recordings, pool.map(lambda path: peer_tally(path, options), recordings), strict=True))
        folders = dict.fromkeys(path.parent for path in recordings)
        return {path: one for part in pool.map(folder_tallies, folders) for path, one in part.items()}


def table(systems, recordings, groups, scratch, options):
    """Prints a row for each group of names, and returns the tallies by system and group."""
    tallies = {system: measure(system, recordings, scratch, options) for system in systems}
    found = {
        (system, group): [one for path, one in tallies[system].items() if path.name.startswith(names)]
        for system in systems
        for group, names in groups.items()
    }
    row("DER (count right)", *systems)
    for group in groups:
        row(group, *(f"{der(found[system, group]):.1f} ({counted(found[system, group])})" for system in systems))
    return found


def kit_scenes(options, names):
    return [meetings(options, seed, names) / name for seed in options.seeds for name in names]


def scenes(scratch, options):
    groups = {name: name for name in SCENES} | {"several": SEVERAL, "all": SCENES}
    found = table([*MAIN, "peer"], kit_scenes(options, SCENES), groups, scratch, options)
    total = sum(found["auto", "several"], Counter())
    row("auto, several: missed, false, confused", *(100 * total[name] / total[TIMES[0]] for name in TIMES[1:4]))
    row(
        "auto, several, by seed",
        *(der(found["auto", "several"][n : n + 8]) for n in range(0, 8 * len(options.seeds), 8)),
    )
    target("auto's pooled DER with several microphones", der(found["auto", "several"]), 9)
    target("auto_lite's", der(found["auto_lite", "several"]), 12)
    target("share of those miscounted", 1 - total["counted"] / total["recordings"], 0.1)
    target("worst scene's DER over the peer's", max(der(found["auto", s]) / der(found["peer", s]) for s in SCENES), 1)
    worse = sum(der([a]) > der([b]) for a, b in zip(found["auto", "all"], found["peer", "all"], strict=True))
    print(f"Single meetings on which the peer is better: {worse}\n")
    for name in ("single1", "show1"):
        target(f"auto_lite over rt09 on {name}", der(found["auto_lite", name]) / der(found["rt09_xcorrpairs", name]), 1)


def stages(scratch, options):
    groups = {name: name for name in SEVERAL} | {"several": SEVERAL}
    table(list(STAGES)[:2], kit_scenes(options, SEVERAL), groups, scratch, options)
    # The kit's CAM++ ends in a ReLU, which the published network lacks.
    model = onnx.load(Path(os.environ["DIAR_MODELS"], "campplus.onnx"))
    if model.graph.node[-1].op_type == "Relu":
        model.graph.node[-1].op_type = "Identity"
    onnx.save(model, scratch / "signed.onnx")
    SYSTEMS["auto, no ReLU"] = ["auto", "--set", f"features.voices.file={scratch / 'signed.onnx'}"]
    table(["auto, no ReLU"], kit_scenes(options, SEVERAL), {"several": SEVERAL}, scratch, options)
    table(list(STAGES)[2:], kit_scenes(options, ["phones4"]), {"phones4": "phones4"}, scratch, options)


def more(scratch, options):
    folders = {seed: options.meetings / f"seed{seed}-more" for seed in options.seeds[:3]}
    for seed, folder in folders.items():
        if not all((folder / f"{name}.rttm").exists() for name in more_scenes.SCENES):
            run(sys.executable, more_scenes.__file__, folder, seed)
    recordings = [folder / name for folder in folders.values() for name in more_scenes.SCENES]
    table(["auto", "auto_lite"], recordings, {name: name for name in more_scenes.SCENES}, scratch, options)
    for path in recordings:
        if path.name.startswith("crowd"):
            results = (scratch / system / path.parent.name / f"{path.name}.json" for system in ("auto", "auto_lite"))
            row(path.name, "speakers found", *(len(diarcore.Result.load(result).speakers) for result in results))


def real(scratch, options):
    recordings = sorted(path for path in (KIT / "data/real").iterdir() if path.is_dir())
    groups = {"ES2002a": "ES2002a", "nine clips": "trn", "monologue": "abjxc", "all": ""}
    found = table([*MAIN, "peer"], recordings, groups, scratch, options)
    target("auto's DER over the peer's", der(found["auto", "all"]) / der(found["peer", "all"]), 1)
    target("auto_lite's over rt09's", der(found["auto_lite", "all"]) / der(found["rt09_xcorrpairs", "all"]), 1)

    counts = [len(diarcore.diarize(KIT / "data/arrays/av16_3", name).speakers) for name in ("auto", "auto_lite")]
    row("AV16.3: speakers under auto and auto_lite", *counts)
    target("AV16.3, speakers more or fewer than one", abs(counts[0] - 1), 0)
    wrong = 0
    for clip in sorted((KIT / "data/arrays/respeaker").iterdir()):
        named = sum(part.startswith("a") and "e" in part for part in clip.stem.split("_")[:-2])
        places = diarcore.open_run(clip, "auto").feature("places").count
        row(clip.stem, f"{named} named", f"{places} places", f"{len(diarcore.diarize(clip).speakers)} speakers")
        wrong += places != named
    target("ReSpeaker clips with the wrong number of places", wrong, 2)


def speed(scratch, options):
    folder, out = meetings(options, options.seeds[0], SCENES), ("--out", scratch)
    recordings, hour = (
        [folder / name for name in SCENES],
        meetings(options, options.seeds[0], ["array8"], 60) / "array8",
    )
    run(DIAR, "run", folder / "phones4", folder / "single1", *out)  # compiles the kernels and fetches the models
    api = f"import diarcore; diarcore.diarize({str(folder / 'array8')!r})"
    jobs = {
        "diar run, the ten scenes": (DIAR, "run", *recordings, *out),
        "auto_lite, the ten scenes": (DIAR, "recipe", "auto_lite", *recordings, *out),
        "diar run, array8": (DIAR, "run", folder / "array8", *out),
        "diarcore.diarize, array8": (sys.executable, "-c", api),
        "diar run, single1": (DIAR, "run", folder / "single1", *out),
        "diar run, 60 minutes of array8": (DIAR, "run", hour, *out),
        "diar run, 30 s of one microphone": (DIAR, "run", KIT / "data/real/trn05", *out),
    }
    row("Job", "CPU s", "Wall s", "Peak MB")
    measured = {}
    for name, command in jobs.items():
        measured[name] = timed(*command)
        row(name, *measured[name])
    peers = [timed(*peer_command(path, options.meetings / "peer" / folder.name)) for path in recordings]
    peer_cpu_s, peer_wall_s, peer_megabytes = zip(*peers, strict=True)
    row("peer.py, the ten scenes", sum(peer_cpu_s), sum(peer_wall_s), max(peer_megabytes))
    cpu_s, wall_s, megabytes = measured["diar run, the ten scenes"]
    target("CPU time over the peer's", cpu_s / sum(peer_cpu_s), 0.125)
    target("wall time over CPU time (1 is one core, 0.5 is two)", wall_s / cpu_s, 0.75)
    target("peak MB", megabytes, 1000)


if __name__ == "__main__":
    os.environ.setdefault("DIAR_MODELS", str(Path(KIT, "models")))
    main({"scenes": scenes, "stages": stages, "more": more, "real": real, "speed": speed}, __doc__, SEEDS)
