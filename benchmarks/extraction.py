"""How pure the clips of `diar extract` are, and how much of the clean speech they hold.

python benchmarks/extraction.py CLIPS.csv REFERENCE.rttm [MUSIC.txt]
"""

import csv
import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from diarcore import read_rttm
from diarcore.timeline import Spans


def tally(manifest, reference, music=None, id=None):
    """Seconds `kept`, `right` and `clean`, and the number of `clips`, for `id`, or the one that the reference names.

    Clean speech is where the reference has one speaker and the music file, of start, end and label, has nothing.
    What is kept is right where it is the clean speech of its own speaker, mapped one to one. Tallies add up.
    """
    [(named, labels)] = read_rttm(reference).items()
    with Path(manifest).open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["recording"] == (id or named)]
    lines = Path(music).read_text().splitlines() if music else []
    played = Spans(tuple(map(float, line.split()[:2])) for line in lines)
    return tally_spans([(row["speaker"], float(row["start"]), float(row["end"])) for row in rows], labels.turns, played)


def tally_spans(clips, turns, played):
    clean = [
        Spans.of(t for t in turns if t.speaker == name) - Spans.of(t for t in turns if t.speaker != name) - played
        for name in sorted({turn.speaker for turn in turns})
    ]
    kept = defaultdict(list)
    for speaker, start_s, end_s in clips:
        kept[speaker].append((start_s, end_s))
    shared_s = np.array([[(Spans(own) & truth).duration_s for own in kept.values()] for truth in clean])
    return Counter(
        kept=sum(end_s - start_s for _, start_s, end_s in clips),
        right=float(shared_s[linear_sum_assignment(shared_s, maximize=True)].sum()),
        clean=sum(truth.duration_s for truth in clean),
        clips=len(clips),
    )


def purity_and_yield(seconds):
    """In %, from a tally: the share of what was kept that is right, and the share of the clean speech that is."""
    return 100 * seconds["right"] / (seconds["kept"] or 1), 100 * seconds["right"] / (seconds["clean"] or 1)


if __name__ == "__main__":
    print("purity {:.2f}%, yield {:.2f}%".format(*purity_and_yield(tally(*sys.argv[1:]))))
