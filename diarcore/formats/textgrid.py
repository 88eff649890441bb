"""Praat's TextGrid, in its full text format."""

from collections.abc import Iterator
from itertools import cycle, pairwise

from diarcore.formats.tiers import tiers, to_ms
from diarcore.result import Result


def format_textgrid(result: Result) -> str:
    """Praat needs a tier and some time, so a result without them gets an empty tier, or a millisecond."""
    speakers = tiers(result) or {"speech": []}
    end = max(to_ms(result.duration_s), 1, *(spans[-1][1] for spans in speakers.values() if spans))
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *_extent(0, end)]
    lines += ["tiers? <exists>", f"size = {len(speakers)}", "item []:"]
    for number, (name, spans) in enumerate(speakers.items(), 1):
        lines += [f"    item [{number}]:", *(f"        {line}" for line in _tier(name, spans, end))]
    return "".join(f"{line}\n" for line in lines)


def _tier(name: str, spans: list[tuple[int, int]], end: int) -> Iterator[str]:
    """Its intervals leave no gap: a silence is one without text."""
    edges = [0, *(edge for span in spans for edge in span), end]
    intervals = [(a, b, text) for (a, b), text in zip(pairwise(edges), cycle(["", name])) if b > a]
    yield from ('class = "IntervalTier"', f"name = {_quoted(name)}", *_extent(0, end))
    yield f"intervals: size = {len(intervals)}"
    for number, (start, stop, text) in enumerate(intervals, 1):
        yield f"intervals [{number}]:"
        yield from (f"    {line}" for line in (*_extent(start, stop), f"text = {_quoted(text)}"))


def _extent(start: int, end: int) -> tuple[str, str]:
    return f"xmin = {start / 1000:.3f}", f"xmax = {end / 1000:.3f}"


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
