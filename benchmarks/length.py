"""How cost and accuracy move with size: `python benchmarks/length.py [memory] [hours] [channels]`; by default all.

It needs what benchmarks/auto.py does, 45 GB of disk, and 12 GB of memory to simulate the longest meeting.
The exit status is 1 if a target is missed.
"""

import os
from collections import Counter

import long_scenes
from auto import der
from kit import DIAR, KIT, main, meetings, row, run, tally, target, timed

RECIPES = ("auto", "rt09_xcorrpairs")
SCENES = ("array8", "table7", "pair2")  # one for each seed


def measured(recipe, recording, scratch, repeats=1):
    run(DIAR, "recipe", recipe, "--out", scratch)  # compiles the kernels and fetches the models
    return timed(DIAR, "recipe", recipe, recording, "--out", scratch, repeats=repeats)


def memory(scratch, options):
    file, reference = long_scenes.four_hours(options)
    row("Four hours, 8 channels, 48 kHz", "CPU s", "Wall s", "Peak MB", "DER")
    for recipe in RECIPES:
        cost = measured(recipe, file, scratch)
        row(recipe, *cost, der([tally(reference, scratch, 0)]))
        target(f"{recipe}, peak MB", cost[2], 1500)


def hours(scratch, options):
    """Each meeting whole, against the same sound as ten meetings of 10 minutes."""
    row("Recipe", "Scene", "CPU s, 10 min", "100 min", "Wall s, 10 min", "100 min", "DER, 10 min", "100 min")
    for recipe in RECIPES:
        ratios, in_parts, whole = [], Counter(), Counter()
        for seed, scene in zip(options.seeds, SCENES, strict=False):
            meeting = meetings(options, seed, [scene], 100) / scene
            parts = [long_scenes.cut(meeting, meeting.with_name(f"{scene}-{n}"), 600 * n, 600) for n in range(10)]
            long = measured(recipe, meeting, scratch)
            costs = [timed(DIAR, "recipe", recipe, part, "--out", scratch) for part in parts]
            short = [sum(column) / len(parts) for column in zip(*costs, strict=True)]
            tallies = [tally(path.with_suffix(".rttm"), scratch, 0) for path in (meeting, *parts)]
            row(recipe, scene, short[0], long[0], short[1], long[1], der(tallies[1:]), der(tallies[:1]))
            ratios += [long[0] / short[0], long[1] / short[1]]
            whole, in_parts = whole + tallies[0], sum(tallies[1:], in_parts)
        row(recipe, "pooled", "", "", "", "", der([in_parts]), der([whole]))
        target(f"{recipe}, the time of 100 minutes over that of 10", max(ratios), 11)
        target(f"{recipe}, their DER over that of 10", der([whole]) / der([in_parts]), 1)


def channels(scratch, options):
    row("Recipe", "CPU s, 24 channels", "Wall s", "Peak MB", "CPU s, 8 channels", "Wall s", "Peak MB")
    for recipe in RECIPES:
        many, few = (measured(recipe, meeting, scratch, repeats=3) for meeting in long_scenes.wide(options))
        row(recipe, *many, *few)
        target(
            f"{recipe}, the cost of 24 channels over that of 8", max(a / b for a, b in zip(many, few, strict=True)), 3
        )


if __name__ == "__main__":
    os.environ.setdefault("DIAR_MODELS", str(KIT / "models"))
    main({"memory": memory, "hours": hours, "channels": channels}, __doc__, [101, 102, 103])
