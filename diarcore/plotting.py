"""Plots as PNG files: the same bytes each time, whatever the user's matplotlib settings, and labels as plain text."""

import io
import warnings
from collections.abc import Callable

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

_MORE_SCRIPTS = {"Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei", "WenQuanYi Zen Hei"}


def png(draw: Callable[[Figure], object]) -> bytes:
    fonts = ["DejaVu Sans", *sorted({font.name for font in fontManager.ttflist} & _MORE_SCRIPTS)]
    style = {"text.parse_math": False, "font.family": fonts, "axes.spines.top": False, "axes.spines.right": False}
    with matplotlib.style.context(["default", style]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure, file = Figure(figsize=(7, 4.5)), io.BytesIO()
        draw(figure)
        figure.savefig(file, format="png", dpi=130, bbox_inches="tight", metadata={"Software": None})
    return file.getvalue()
