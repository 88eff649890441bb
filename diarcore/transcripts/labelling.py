"""Give every word a speaker, and split segments where the speaker changes.

A recognizer's times and a diarizer's are both a little off, so the words are not labelled one by one. The speakers are
the sequence that costs least: a word costs the seconds from its middle to its speaker's nearest turn, and a change of
speaker costs more within a sentence than after one. But a sentence that fills a turn is that turn's, so that a reply
is not lost to someone who talks on through it.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, islice, pairwise
from os import PathLike
from typing import NamedTuple, Protocol

from diarcore.errors import UsageError
from diarcore.timeline import Turn
from diarcore.transcripts.evidence import Talk
from diarcore.transcripts.model import Segment, Transcript, Word
from diarcore.transcripts.read import read_transcript
from diarcore.transcripts.text import breaks_off, can_part, ends_sentence, spellings

REACH_S = 1.0  # a word never goes to someone this much farther from it than the nearest speaker
AFTER_SENTENCE_S = 0.01  # the costs of a change of speaker
WITHIN_SENTENCE_S = 0.3
PAUSE_S = 0.5  # a pause this long counts as a sentence's end
FIT_S = 0.3  # a sentence fills a turn if their starts are this close, and their ends too
UNTIMED_WEIGHT = 0.001  # a guessed time only settles ties


class HasTurns(Protocol):
    @property
    def turns(self) -> Iterable[Turn]: ...


class _Unit(NamedTuple):
    """What gets one speaker: a word with what clings to it, or a segment that has no word times."""

    start_s: float
    end_s: float
    text: str
    words: tuple[Word, ...]
    timed: bool


def label_transcript(transcript: object, turns: Iterable[Turn] | HasTurns) -> Transcript:
    """`transcript` is anything that `read_transcript` takes, and `turns` may be a result. Earlier speakers are dropped.

    With no turns, the text is kept and has no speakers.
    """
    given = read_transcript(transcript)
    if isinstance(turns, str | PathLike):
        raise UsageError(f"{turns}: `turns` takes a result, such as one from diarcore.read_results(path).")
    talk = Talk(turns.turns if hasattr(turns, "turns") else turns)
    by_segment = [_units(segment) for segment in given.segments]
    units = [unit for own in by_segment for unit in own]
    speakers: Iterator[str | None] = iter([None] * len(units))
    if units and talk.speakers:
        changes = [AFTER_SENTENCE_S if ended else WITHIN_SENTENCE_S for ended in (True, *map(_ended, units, units[1:]))]
        path = cheapest_path(_costs(by_segment, units, talk), changes)
        speakers = (talk.speakers[number] for number in path)
    parts = (
        part
        for segment, own in zip(given.segments, by_segment, strict=True)
        for part in _split(segment, own, list(islice(speakers, len(own))))
    )
    return replace(given, segments=tuple(parts))


def cheapest_path(costs: Sequence[dict[int, float]], change_costs: Sequence[float]) -> list[int]:
    """Viterbi over each step's own few states. `change_costs[n]` is paid if the state changes just before step n."""
    totals: dict[int, float] = {}
    leader, least = -1, 0.0
    steps: list[tuple[int, list[int]]] = []  # the best state before each step, and the states that go on through it
    for step, change in zip(costs, change_costs, strict=True):
        before, totals, stay, changed = totals, {}, [], least + change
        for state, cost in step.items():
            if (total := before.get(state, changed + 1)) <= changed:
                stay.append(state)
                totals[state] = total + cost
            else:
                totals[state] = changed + cost
        steps.append((leader, stay))
        leader = min(totals, key=totals.__getitem__)
        least = totals[leader]
    path, state = [], leader
    for previous, stay in reversed(steps):
        path.append(state)
        state = state if state in stay else previous
    return path[::-1]


def _units(segment: Segment) -> list[_Unit]:
    if all(word.start_s is None for word in segment.words):
        return [_Unit(segment.start_s, segment.end_s, segment.text, segment.words, timed=False)]
    units: list[_Unit] = []
    texts = spellings(segment.text, [word.text for word in segment.words])
    for word, text, (start_s, end_s) in zip(segment.words, texts, _spans(segment), strict=True):
        unit = _Unit(start_s, end_s, text, (word,), word.start_s is not None)
        if units and not can_part(units[-1].text, text):
            last = units.pop()
            end_s = max(last.end_s, end_s)
            unit = _Unit(last.start_s, end_s, last.text + text, (*last.words, word), last.timed or unit.timed)
        units.append(unit)
    return units


def _spans(segment: Segment) -> list[tuple[float, float]]:
    """Each word's times. Untimed words share the interval between their timed neighbours."""
    spans: list[tuple[float, float]] = []
    for n, word in enumerate((*segment.words, Word("", segment.end_s))):
        if word.start_s is not None:
            if waiting := n - len(spans):
                from_s = min(spans[-1][1] if spans else segment.start_s, word.start_s)
                spans += pairwise(from_s + (word.start_s - from_s) * k / waiting for k in range(waiting + 1))
            spans.append((word.start_s, word.start_s if word.end_s is None else word.end_s))
    return spans[:-1]


def _costs(by_segment: list[list[_Unit]], units: list[_Unit], talk: Talk) -> list[dict[int, float]]:
    """A segment without word times goes to whoever speaks longest in it, if anyone does."""
    costs = talk.distances([(unit.start_s + unit.end_s) / 2 for unit in units], REACH_S)
    alone = [len(own) == 1 for own in by_segment for _ in own]
    whole = [n for n, unit in enumerate(units) if alone[n] and not unit.timed]
    for n, unit in enumerate(units):
        if not (unit.timed or alone[n]):
            costs[n] = {speaker: cost * UNTIMED_WEIGHT for speaker, cost in costs[n].items()}
    for n, speakers in zip(whole, talk.most_heard([units[n][:2] for n in whole]), strict=True):
        costs[n] = dict.fromkeys(speakers, 0.0) or costs[n]
    sentences = _sentences(by_segment, units)
    spans_s = [(units[first].start_s, units[stop - 1].end_s) for first, stop in sentences]
    for (first, stop), speakers in zip(sentences, talk.fitting(spans_s, FIT_S), strict=True):
        if speakers:
            costs[first:stop] = [dict.fromkeys(speakers, 0.0)] * (stop - first)
    return costs


def _ended(before: _Unit, after: _Unit) -> bool:
    return after.start_s - before.end_s >= PAUSE_S or ends_sentence(before.text)


def _sentences(by_segment: list[list[_Unit]], units: list[_Unit]) -> list[tuple[int, int]]:
    """Where each starts and stops. One that was broken off ends at a capital after a dash, or in a new segment."""
    new_segment = set(accumulate(map(len, by_segment)))
    starts = [
        n
        for n, (before, unit) in enumerate(pairwise(units), 1)
        if _ended(before, unit) or (unit.text.lstrip()[:1].isupper() and (n in new_segment or breaks_off(before.text)))
    ]
    return list(pairwise([0, *starts, len(units)]))


def _split(segment: Segment, units: list[_Unit], speakers: list[str | None]) -> Iterator[Segment]:
    """The first part keeps the segment's start and the last its end. The other times are the words'."""
    changes = [n for n in range(1, len(units)) if speakers[n] != speakers[n - 1]]
    start_s = segment.start_s
    for first, stop in pairwise([0, *changes, len(units)]):
        own, speaker = units[first:stop], speakers[first]
        start_s = max(start_s, own[0].start_s) if first else start_s
        end_s = segment.end_s if stop == len(units) else own[-1].end_s
        words = tuple(Word(w.text, w.start_s, w.end_s, speaker, w.score) for unit in own for w in unit.words)
        yield Segment(start_s, max(start_s, end_s), "".join(unit.text for unit in own).strip(), words, speaker)
