"""The thesis's kinds of plot."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from diarcore import plotting
from diarcore.labels.lines import NUMBER
from diarcore.scoring import Score
from diarcore.study.result import Study

MOST_LINES = 20  # the best are drawn; the map has all
MOST_MEETINGS = 40  # the baseline's worst are drawn
MOST_LABELS = 60  # along one side of the map


def png(draw: Callable[[Study, Axes], None], study: Study) -> bytes:
    return plotting.png(lambda figure: draw(study, figure.subplots()))


def draw_bars(study: Study, axes: Axes) -> None:
    """Each system's pooled metric, with its band."""
    rates, bands = _rates(study, list(study.pooled.values()))
    bars = axes.barh(range(len(rates)), rates, 0.6, xerr=bands, color=_colours(len(rates)), capsize=3 * bands.any())
    axes.bar_label(bars, fmt="%.2f", padding=4)
    _lay_out_bars(study, axes, list(study.pooled), 0.35, f"Pooled over {_meetings(study)}{_banded(study)}")


def draw_meetings(study: Study, axes: Axes) -> None:
    shown, ids = study.by_meeting(), study.meetings
    title = f"By meeting{_banded(study)}"
    if len(ids) > MOST_MEETINGS:
        errors = _sign(study) * np.nan_to_num(_rates(study, list(study.scores[study.baseline.name].values()))[0])
        ids = [ids[n] for n in np.argsort(-errors, kind="stable")[:MOST_MEETINGS]]
        title = f"The baseline's worst {MOST_MEETINGS} of {_meetings(study)}{_banded(study)}"
    height, bars = 0.8 / len(shown), []
    for n, (scores, colour) in enumerate(zip(shown.values(), _colours(len(shown)), strict=True)):
        rates, bands = _rates(study, [scores[id] for id in ids])
        places = np.arange(len(ids)) - 0.4 + (n + 0.5) * height
        bars.append(axes.barh(places, rates, height, xerr=bands, color=colour, error_kw={"linewidth": 0.7}))
    _legend(axes, bars, list(shown))
    _lay_out_bars(study, axes, ids, 0.1 + 0.09 * len(shown), title)


@dataclass(frozen=True)
class Grid:
    """A sweep in two dimensions. Where it has more, each cell is the best over the rest."""

    x_key: str
    xs: Sequence[str]
    y_key: str  # "" if the rows are recipes
    ys: Sequence[str]
    rates: NDArray[np.float64]  # (n_ys, n_xs); NaN where there is no result
    bands: NDArray[np.float64]
    title: str

    @classmethod
    def of(cls, study: Study) -> "Grid":
        """Along x goes the first setting that has several values; the rows are the recipes, or else the next one."""
        points = [system for system in study.systems if system.point]
        varied = [(axis.key, axis.values) for axis in study.axes if len(axis.values) > 1]
        (x_key, xs), *rest = varied or [(study.axes[0].key, study.axes[0].values)]
        origins = tuple(dict.fromkeys(system.origin for system in points)) or (study.baseline.origin,)
        (y_key, ys), *rest = rest if rest and len(origins) == 1 else [("", origins), *rest]
        rates, bands = np.full((2, len(ys), len(xs)), np.nan)
        for system, rate, band in zip(points, *_rates(study, [study.pooled[s.name] for s in points]), strict=True):
            at = ys.index(system.point.get(y_key, system.origin)), xs.index(system.point[x_key])
            if not _sign(study) * rates[at] <= _sign(study) * rate:
                rates[at], bands[at] = rate, band
        title = f"{origins[0]} on " * (len(origins) == 1) + _meetings(study)
        title += f"\nthe best over {' and '.join(key for key, _ in rest)}" * bool(rest)
        return cls(x_key, xs, y_key, ys, rates, bands, title)


def draw_lines(study: Study, axes: Axes) -> None:
    """A value that is no number among numbers, such as the transition weight 1/M, is a dashed level."""
    grid = Grid.of(study)
    numbers = {n: float(x) for n, x in enumerate(grid.xs) if NUMBER.fullmatch(x)}
    if len(numbers) < 2:
        numbers = {n: n for n in range(len(grid.xs))}
        axes.set_xticks(list(numbers), grid.xs, rotation=90 * (sum(map(len, grid.xs)) > 60))
    elif min(numbers.values()) > 0 and max(numbers.values()) >= 1000 * min(numbers.values()):
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
    elif len(numbers) <= 12 and all(x.is_integer() for x in numbers.values()):
        axes.set_xticks(list(numbers.values()))
    along, levels = sorted(numbers, key=numbers.__getitem__), [n for n in range(len(grid.xs)) if n not in numbers]
    rows = sorted(np.argsort(np.fmin.reduce(_sign(study) * grid.rates, axis=1), kind="stable")[:MOST_LINES])
    handles, labels = [], []
    for row, colour in zip(rows, _colours(len(rows)), strict=True):
        x, rates, bands = [numbers[n] for n in along], grid.rates[row, along], grid.bands[row, along]
        handles += axes.plot(x, rates, marker="os^Dv"[row % 5], markersize=4, color=colour)
        axes.fill_between(x, rates - bands, rates + bands, color=colour, alpha=0.15, linewidth=0)
        labels.append(grid.ys[row])
        for order, n in enumerate(levels):
            if np.isfinite(level := grid.rates[row, n]):
                handles.append(axes.axhline(level, color=colour, linestyle=(0, (5 + 4 * order, 3)), linewidth=1))
                labels.append(f"{grid.ys[row]}, at {grid.xs[n]}")
    if not study.baseline.point and (rate := study.rate(study.pooled[study.baseline.name])[0]) is not None:
        handles.append(axes.axhline(rate, color="black", linestyle=":"))
        labels.append(f"baseline: {study.baseline.origin}")
    _legend(axes, handles, labels, grid.y_key + f" (the best {MOST_LINES})" * (len(grid.ys) > MOST_LINES))
    axes.set(xlabel=grid.x_key, ylabel=_metric(study), title=grid.title)
    axes.grid(alpha=0.3)


def draw_map(study: Study, axes: Axes) -> None:
    """The thesis's surfaces, from above. The best point has a frame."""
    grid = Grid.of(study)
    n_ys, n_xs = grid.rates.shape
    _size(axes, 2 + 0.55 * min(n_xs, MOST_LABELS), 0.8 + 0.4 * min(n_ys, MOST_LABELS))
    known = grid.rates[np.isfinite(grid.rates)]
    # A few far worse points, as at a weight of 0 or 1, would leave the valley in one colour.
    sign = _sign(study)
    best, poor = np.percentile(sign * known, [0, 90]) if known.size else (0, 1)
    poor = max(poor, best + 0.1)
    low, high = sorted((sign * best, sign * poor))
    colours, extend = ("viridis", "min") if study.rises else ("viridis_r", "max")
    image = axes.imshow(grid.rates, colours, aspect="auto", origin="lower", vmin=low, vmax=high)
    axes.figure.colorbar(image, label=_metric(study), extend=extend, aspect=4 + 2 * min(n_ys, 8))
    for side, values in ((axes.xaxis, grid.xs), (axes.yaxis, grid.ys)):
        every = math.ceil(len(values) / MOST_LABELS)
        side.set_ticks(range(len(values))[::every], values[::every])
    if max(map(len, grid.xs)) > 6:
        axes.tick_params("x", labelrotation=90)
    for (y, x), rate in np.ndenumerate(grid.rates):
        if np.isfinite(rate) and max(n_xs, n_ys) <= MOST_LABELS:
            frame = {"facecolor": "none", "edgecolor": "red", "pad": 2} if sign * rate == best else None
            ink = "white" if sign * rate > (best + poor) / 2 else "black"
            axes.text(x, y, f"{rate:.2f}", ha="center", va="center", fontsize=8, color=ink, bbox=frame)
    axes.set(xlabel=grid.x_key, ylabel=grid.y_key, title=grid.title)


def _rates(study: Study, scores: Sequence[Score]) -> NDArray[np.float64]:
    """(2, n_scores): the metric, which is NaN where undefined, and its band."""
    return np.array([(rate, band or 0) for rate, band in map(study.rate, scores)], float).reshape(-1, 2).T


def _lay_out_bars(study: Study, axes: Axes, names: Sequence[str], inches_each: float, title: str) -> None:
    _size(axes, 7, min(1 + inches_each * len(names), 60))
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel=_metric(study), title=title, ylim=(len(names) - 0.5, -0.5), axisbelow=True)
    axes.set_xlim(0, 1.08 * axes.get_xlim()[1])
    axes.grid(axis="x", alpha=0.3)


def _size(axes: Axes, width_in: float, height_in: float) -> None:
    assert isinstance(axes.figure, Figure)
    axes.figure.set_size_inches(width_in, height_in)


def _legend(axes: Axes, handles: Sequence[Any], labels: Sequence[str], title: str = "") -> None:
    labels = [f" {label}" for label in labels]  # matplotlib may leave out one that starts with `_`
    axes.legend(handles, labels, title=title, loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False)


def _colours(count: int) -> list[tuple[float, float, float, float]]:
    """The ten usual ones, and then their paler kin."""
    return [matplotlib.colormaps["tab20"](2 * n % 20 + n // 10 % 2) for n in range(count)]


def _metric(study: Study) -> str:
    return f"{study.label} (%)"


def _sign(study: Study) -> int:
    """Times this, less of the metric is better."""
    return -1 if study.rises else 1


def _banded(study: Study) -> str:
    return "" if study.rises else ", with 95% bands"


def _meetings(study: Study) -> str:
    return f"{len(study.meetings)} meeting{'s' * (len(study.meetings) > 1)}"
