"""A result with one speaker at a time, for programs that cannot take overlap."""

from collections import defaultdict
from dataclasses import replace
from itertools import pairwise

from diarcore.result import Result
from diarcore.timeline import Turn


def one_at_a_time(result: Result) -> Result:
    """The same speech without overlap. Whoever has the floor keeps it until their turn ends.

    It then goes to the speaker whose turn lasts longest from there, so there are as few changes as there can be.
    A turn that lies within another's is lost, and so is a speaker who has no other kind.
    """
    starting: defaultdict[float, list[Turn]] = defaultdict(list)
    for turn in result.turns:
        starting[turn.start_s].append(turn)
    active: list[Turn] = []
    turns: list[Turn] = []
    for start_s, end_s in pairwise(sorted({*starting, *(turn.end_s for turn in result.turns)})):
        if not (active := [turn for turn in (*active, *starting[start_s]) if turn.end_s > start_s]):
            continue
        if turns and turns[-1].end_s == start_s and any(turn.speaker == turns[-1].speaker for turn in active):
            turns[-1] = replace(turns[-1], end_s=end_s)
        else:
            longest = min(active, key=lambda turn: (-turn.end_s, turn.start_s, turn.speaker))
            turns.append(replace(longest, start_s=start_s, end_s=end_s))
    talks: defaultdict[str, list[float]] = defaultdict(list)
    for turn in turns:
        talks[turn.speaker].append(turn.duration_s)
    speakers = [
        replace(speaker, talk_s=round(sum(own), 3), n_turns=len(own))
        for speaker in result.speakers
        if (own := talks[speaker.name])
    ]
    return replace(result, speakers=tuple(speakers), turns=tuple(turns))
