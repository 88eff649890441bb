"""A result as annotation tools hold it: a tier for each speaker, in whole milliseconds."""

import re
from collections.abc import Iterable

from diarcore.result import Result
from diarcore.timeline import Spans

Tiers = dict[str, list[tuple[int, int]]]

# Control characters and line breaks, and whatever else XML or UTF-8 cannot hold.
_UNWRITABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


def to_ms(time_s: float) -> int:
    return max(round(time_s * 1000), 0)


def one_line(text: str) -> str:
    return _UNWRITABLE.sub(" ", text).strip()


def written_names(speakers: Iterable[str]) -> dict[str, str]:
    """Each speaker's name on one line. Names that differ still do."""
    names = dict.fromkeys(sorted(speakers), "")
    for speaker in names:
        name = one_line(speaker) or "_"
        while name != speaker and (name in names or name in names.values()):
            name += "_"
        names[speaker] = name
    return names


def tiers(result: Result) -> Tiers:
    """By written name, in order of first speech. A speaker's turns that meet are joined."""
    names = written_names(turn.speaker for turn in result.turns)
    spans: Tiers = {}
    for turn in sorted(result.turns, key=lambda turn: (turn.start_s, turn.end_s, turn.speaker)):
        spans.setdefault(names[turn.speaker], []).append((to_ms(turn.start_s), to_ms(turn.end_s)))
    return {name: [(int(start), int(end)) for start, end in Spans(own)] for name, own in spans.items()}


def in_time_order(speakers: Tiers) -> list[tuple[int, int, str]]:
    return sorted((start, end, name) for name, spans in speakers.items() for start, end in spans)
