"""Repeat the thesis's study: `python benchmarks/study.py [selectors] [transition] [overlap] [best] [speed]`.

It needs what thesis.py needs. The exit status is 1 if a target is missed.
"""

from collections import Counter
from itertools import product

import numpy as np

from diarcore import Result, read_rttm
from diarcore.timeline import Spans
from kit import DIAR, TIMES, main, meetings, row, run, tally, target, timed
from thesis import SEEDS, STILL_SCENES

SELECTORS = ["baseline", "xcorrpairs", "xcorrchannels", "dm", "er", "mc", "pca"]
SELECTORS += ["threshold_baseline", "threshold_dm", "threshold_pca", "kmeans_dm", "kmeans_silhouette"]
RECIPES = [f"rt09_{name}" for name in SELECTORS]
TR, TURN, WEIGHT = "cluster.segmenter.transition_weight", "cluster.segmenter.min_duration_s", "streams.tdoa.weight"
WITHOUT = {
    "no_second_speaker": "refine: []",
    "no_overlap": "refine: []\ndetect: [{use: hybrid_vad, bridge_s: 0.8}]",
    "no_last_pass": "cluster: {last_pass: null}",
    "four_xcorr_pairs": "pairs: xcorr_pairs",
}
OTHER_SCENES = "moving8", "phones4", "podcast3"


def corpus(scratch, options, scenes=STILL_SCENES, seeds=None):
    """A folder of links, with a subfolder for each seed."""
    root = scratch / "-".join(scenes)
    for seed in seeds or options.seeds:
        source = meetings(options, seed, scenes).resolve()
        (folder := root / str(seed)).mkdir(parents=True)
        for scene, suffix in product(scenes, ("", ".rttm", ".uem")):
            (folder / f"{scene}{suffix}").symlink_to(source / f"{scene}{suffix}")
    return root


def study(scratch, options, *command):
    where = "--corpus", corpus(scratch, options), "--out", scratch / "out"
    print(run(DIAR, *command, *where, "--jobs", 2, "--format", "markdown"), flush=True)


def selectors(scratch, options):
    study(scratch, options, "compare", *RECIPES, "--metric", "ser")


def transition(scratch, options):
    grid = "--vary", f"{TR}=1/M,0.01,1:4", "--vary", f"{TURN}=1.5:3:0.5"
    study(scratch, options, "sweep", "rt09_xcorrpairs", *grid, "--baseline", "rt09_xcorrpairs", "--metric", "ser")


def overlap(scratch, options):
    where = "--corpus", corpus(scratch, options), "--out", scratch / "out"
    print(run(DIAR, "train", "overlap", "--features", "gcc_peaks", *where, "--jobs", 2))


def best(scratch, options):
    for name, change in WITHOUT.items():
        (scratch / f"{name}.yaml").write_text(f"extends: rt09_best\n{change}\n")
    recipes = "rt09_xcorrpairs", "rt09_best", *(scratch / f"{name}.yaml" for name in WITHOUT)
    study(scratch, options, "compare", *recipes, "--collar", 0, "--set", "write=[rttm, json]")
    still = list(product(options.seeds, STILL_SCENES))
    ders = {name: md_eval_der(scratch / "out" / name, still, options) for name in recipes[:2]}
    target(
        "md-eval's DER of rt09_best over that of rt09_xcorrpairs", ders["rt09_best"] / ders["rt09_xcorrpairs"], 2 / 3
    )

    others = corpus(scratch, options, OTHER_SCENES, options.seeds[:4])
    run(DIAR, "recipe", "rt09_best", "--corpus", others, "--out", scratch / "others", "--jobs", 2)
    groups = {scene: (scratch / "out/rt09_best", [(seed, scene) for seed in options.seeds]) for scene in STILL_SCENES}
    groups |= {scene: (scratch / "others", [(seed, scene) for seed in options.seeds[:4]]) for scene in OTHER_SCENES}
    row("Scene", "Precision", "Recall", "DER")
    for name, (out, keys) in (groups | {"the five still scenes": (scratch / "out/rt09_best", still)}).items():
        right, found, true = np.sum([overlap_frames(out, *key, options) for key in keys], axis=0)
        row(name, right / found, right / true, md_eval_der(out, keys, options))
    target("1 - precision of overlap", 1 - right / found, 0.4)
    target("1 - recall of overlap", 1 - right / true, 0.4)


def md_eval_der(out, keys, options):
    """With no collar. The corpus's ids have the seed in front, which the references' lack."""
    total = Counter()
    for seed, scene in keys:
        (out / f"{scene}.rttm").write_text((out / f"{seed}-{scene}.rttm").read_text().replace(f" {seed}-", " "))
        total += tally(meetings(options, seed, [scene]) / f"{scene}.rttm", out, 0)
    return 100 * sum(total[name] for name in TIMES[1:4]) / total[TIMES[0]]


def overlap_frames(out, seed, scene, options):
    """Of 10 ms, over the whole meeting: those rightly found, those found, and those with several speakers."""
    result = Result.load(out / f"{seed}-{scene}.json")
    turns = read_rttm(meetings(options, seed, [scene]) / f"{scene}.rttm")[scene].turns
    times_s = np.arange(0.005, result.duration_s, 0.01)
    true = sum(own.contains(times_s) for own in Spans.by_speaker(turns).values()) > 1
    found = Spans.of(region for region in result.regions if region.label == "overlap").contains(times_s)
    return (true & found).sum(), found.sum(), true.sum()


def speed(scratch, options):
    folder, out = meetings(options, options.seeds[0], ["twin16", "array8"]), ("--out", scratch)
    names = [*RECIPES, "rt09_best"]
    run(DIAR, "compare", *names, *out)  # compiles the kernels
    # In rounds, so that a change in the machine's speed meets every recipe alike.
    rounds = [[timed(DIAR, "recipe", name, folder / "twin16", *out) for name in names] for _ in range(3)]
    medians = dict(zip(names, np.median(rounds, axis=0), strict=True))
    ratios = {name: own[:2] / medians["rt09_xcorrpairs"][:2] for name, own in medians.items()}
    row("Recipe on twin16", "CPU s", "Wall s", "Peak MB", "CPU ratio", "Wall ratio")
    for name in names:
        row(name, *medians[name], *ratios[name])
    target("the slowest selector's time over rt09_xcorrpairs's", max(ratios[name].max() for name in RECIPES), 2)

    array8 = folder / "array8", "--reference", folder / "array8.rttm", *out
    weights, transitions = (0.05, 0.1, 0.15, 0.2, 0.25, 0.3), ("1/M", 1, 2, 3, 4)
    grid = "--vary", f"{WEIGHT}={','.join(map(str, weights))}", "--vary", f"{TR}={','.join(map(str, transitions))}"
    swept = np.array(timed(DIAR, "sweep", "rt09_xcorrpairs", *array8, *grid))
    points = [("--set", f"{WEIGHT}={weight}", "--set", f"{TR}={tr}") for weight, tr in product(weights, transitions)]
    apart = np.sum([timed(DIAR, "recipe", "rt09_xcorrpairs", *array8, *point) for point in points], axis=0)
    row("30 points on array8", "CPU s", "Wall s")
    row("one sweep", *swept[:2])
    row("30 runs", *apart[:2])
    target("the sweep's time over that of 30 runs", (swept / apart)[:2].max(), 0.5)


if __name__ == "__main__":
    parts = {"selectors": selectors, "transition": transition, "overlap": overlap, "best": best, "speed": speed}
    main(parts, __doc__, list(SEEDS))
