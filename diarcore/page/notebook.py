"""A result as a still picture and a table, for notebooks. It has no script, and its size is bounded."""

from html import escape

import numpy as np

from diarcore.clock import clock
from diarcore.result import Result
from diarcore.timeline import Spans, stretches

from .colours import COLOURS

COLUMNS = 600  # into which the time is cut
MOST_SPEAKERS = 20
MOST_LETTERS = 60
CELL = "padding:2px 8px;white-space:nowrap;text-align:"


def draw(result: Result) -> str:
    count, total_s = len(result.speakers), sum(speaker.talk_s for speaker in result.speakers)
    title = f"<b>{_text(result.name)}</b>: {count} speaker{'s' * (count != 1)} in {clock(result.duration_s)}"
    most = sorted(range(count), key=lambda n: -result.speakers[n].talk_s)[:MOST_SPEAKERS]
    ends = f'<span>0:00</span><span style="float:right">{clock(result.duration_s)}</span>'
    rows = [_row("th", "Speaker", ends, "Talk", "Share", "Turns")] if count else []
    for n in sorted(most):
        speaker = result.speakers[n]
        spans = Spans.of(turn for turn in result.turns if turn.speaker == speaker.name)
        lane = _lane(spans, result.duration_s, COLOURS[n % len(COLOURS)])
        share = f"{speaker.talk_s / (total_s or 1):.0%}"
        rows.append(_row("td", _text(speaker.name), lane, clock(speaker.talk_s), share, str(speaker.n_turns)))
    rest = f"<p>The {count - len(most)} who spoke least are not shown.</p>" if count > len(most) else ""
    table = f'<table style="width:100%;max-width:60em;table-layout:auto">{"".join(rows)}</table>'
    return f'<div class="tex2jax_ignore mathjax_ignore"><p>{title}</p>{table}{rest}</div>'


def _lane(spans: Spans, duration_s: float, colour: str) -> str:
    """Every column in which the speaker speaks is filled, so that no short turn is lost."""
    filled, scale = np.zeros(COLUMNS, bool), COLUMNS / (duration_s or 1)
    for start_s, end_s in spans:
        first = min(max(round(start_s * scale), 0), COLUMNS - 1)
        filled[first : max(round(end_s * scale), first + 1)] = True
    path = "".join(f"M{start} 1H{stop}" for start, stop in stretches(filled) if filled[start])
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {COLUMNS} 2" preserveAspectRatio="none" '
        'style="display:block;width:100%;min-width:12em;height:16px;background:#8882">'
        f'<path d="{path}" stroke="{colour}" stroke-width="2"/></svg>'
    )


def _row(tag: str, *cells: str) -> str:
    styles = ("left", "left;width:100%;max-width:none", "right", "right", "right")
    row = (f'<{tag} style="{CELL}{style}">{cell}</{tag}>' for style, cell in zip(styles, cells, strict=True))
    return f"<tr>{''.join(row)}</tr>"


def _text(text: str) -> str:
    return escape(text if len(text) <= MOST_LETTERS else text[: MOST_LETTERS - 1] + "…")
