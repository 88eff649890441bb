"""What the selectors see: how well each pair agrees, and how the selected pairs' delays are spread."""

from functools import partial
from math import ceil
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from diarcore.pairs import Delays, Pairs
from diarcore.pipeline import measure_delays
from diarcore.plotting import png
from diarcore.run import Run

MOST_HISTOGRAMS = 16
MOST_LABELS = 45
BINS = 80


def write_png(run: Run, path: Path) -> None:
    path.write_bytes(png(partial(_draw, run.recording.id, measure_delays(run), run.pairs, run.feature("xcorr"))))


def _draw(id: str, delays: Delays, selected: Pairs, every: Pairs, figure: Figure) -> None:
    shown = min(len(delays.pairs), MOST_HISTOGRAMS)
    rows = ceil(shown / 2)
    figure.set_size_inches(9, 2.6 + 1.7 * rows)
    figure.set_layout_engine("constrained")
    grid = figure.add_gridspec(1 + rows, 2, height_ratios=[1.5] + [1] * rows)

    chosen = set(map(frozenset, selected.channels.tolist()))
    order = np.argsort(-every.xcorr, kind="stable")
    pairs = every.channels[order].tolist()
    top = figure.add_subplot(grid[0, :])
    colours = ["tab:orange" if frozenset(pair) in chosen else "tab:blue" for pair in pairs]
    top.bar(range(len(pairs)), every.xcorr[order], color=colours)
    if len(pairs) <= MOST_LABELS:
        top.set_xticks(range(len(pairs)), [f"{a + 1}-{b + 1}" for a, b in map(sorted, pairs)], rotation=90)
    top.set(title=f"{id}: the selected pairs are orange", xlabel="pairs of microphones", ylabel="xcorr")

    raw_ms = 1000 * delays.raw_s[:, :shown]
    reach_ms = max(1500 * float(np.percentile(np.abs(delays.smoothed_s), 99)), 0.5) if raw_ms.size else 0.5
    for n, (first, second) in enumerate(delays.pairs[:shown]):
        axes = figure.add_subplot(grid[1 + n // 2, n % 2])
        axes.hist(raw_ms[:, n], BINS, range=(-reach_ms, reach_ms), color="tab:orange")
        axes.set_title(f"{first} > {second}", fontsize=9)
        axes.set(xlabel="raw delay (ms)", ylabel="frames")
