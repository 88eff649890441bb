"""Drive a run through its stages to a result, or as far as its delays."""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import count

from diarcore.bounds import bounded
from diarcore.errors import InputError, RecipeError
from diarcore.page.tracks import delay_tracks, listen_to
from diarcore.pairs import Delays
from diarcore.result import Diarization, Pair, Result, Speaker
from diarcore.run import Run
from diarcore.timeline import Region, Spans, Turn


def finish(run: Run) -> Result:
    channels, recipe = run.channels, run.recipe
    duration_s = int(channels.signal.duration_s * 1000) / 1000

    def spans(*labels: str) -> Spans:
        return Spans.of(region for region in run.regions if region.label in labels)

    speech = (spans("speech") - spans("music", "noise")) & Spans([(0.0, duration_s)])
    fewest, most = recipe.min_speakers or 1, recipe.max_speakers or sys.maxsize
    clustered = diarization = Diarization()
    if speech:
        with run.step(recipe.cluster.name):
            train = (speech - spans("overlap")) or speech
            clustered = recipe.cluster(run, speech=speech, train=train, min_speakers=fewest, max_speakers=most)
        diarization = clustered
        for refiner in recipe.refine:
            diarization = _still_named(run.chain([refiner], diarization), diarization)
    turns = tidy(diarization.turns, duration_s)
    found = len({turn.speaker for turn in turns})
    if not (recipe.min_speakers or 0) <= found <= most:
        turns = tidy(bounded(turns, tidy(clustered.turns, duration_s), fewest, most), duration_s)
    names = _names(turns, diarization.names)
    if not turns:
        run.note("No speech was found.")
    elif len(names) < fewest:
        run.note(f"The number of speakers asked for could not be met in {speech.duration_s:.1f} s of speech.")
    elif len(names) != found:
        run.note(f"The recipe found {found} speaker(s); turns were moved to make {len(names)}, as was asked.")

    def speaker(old: str) -> Speaker:
        own = [turn.duration_s for turn in turns if turn.speaker == old]
        return Speaker(names[old], round(sum(own), 3), len(own), diarization.voices.get(old))

    def pair(first: int, second: int, xcorr: float) -> Pair:
        return Pair(channels.used[first].name, channels.used[second].name, round(xcorr, 4))

    pairs = zip(run.pairs.channels.tolist(), run.pairs.xcorr.tolist(), strict=True) if run.has("pairs") else ()
    regions = [Region(*_clip(r, duration_s), r.label, round(float(r.score), 3)) for r in run.regions]
    return Result(
        id=run.recording.id,
        name=run.recording.name,
        duration_s=duration_s,
        speakers=tuple(map(speaker, names)),
        turns=tuple(replace(turn, speaker=names[turn.speaker]) for turn in turns),
        regions=tuple(region for region in regions if region.end_s > region.start_s),
        microphones=channels.used + channels.dropped,
        pairs=tuple(pair(first, second, xcorr) for (first, second), xcorr in pairs),
        listen_to=listen_to(run),
        delays=delay_tracks(run, Spans.of(turns)),
        notes=tuple(run.notes),
    )


def measure_delays(run: Run) -> Delays:
    names = [microphone.name for microphone in run.channels.used]
    if len(names) < 2:
        raise InputError(f"{run.recording.id}: delays need two different microphones, and it has only {names[0]}.")
    if not {"gcc_peaks", "delays"} <= run.recipe.features.keys():
        raise RecipeError("This recipe measures no delays. Add `features: {delays: {}}` to it.")
    peaks = run.feature("gcc_peaks")
    return Delays(
        pairs=tuple((names[first], names[second]) for first, second in run.pairs.channels),
        times_s=peaks.centres_s,
        raw_s=peaks.delays_s[:, :, 0],
        smoothed_s=run.feature("delays").at(peaks.centres_s),
        heights=peaks.heights[:, :, 0],
    )


def tidy(turns: Iterable[Turn], duration_s: float) -> list[Turn]:
    """Sorted, within the recording and on whole milliseconds. A speaker's turns that touch become one."""
    tidied: list[Turn] = []
    latest: dict[str, int] = {}
    for turn in sorted(turns, key=lambda turn: (turn.start_s, turn.end_s, turn.speaker)):
        start_s, end_s = _clip(turn, duration_s)
        index = latest.get(turn.speaker)
        if index is not None and start_s <= tidied[index].end_s:
            tidied[index] = replace(tidied[index], end_s=max(end_s, tidied[index].end_s))
        elif end_s > start_s:
            latest[turn.speaker] = len(tidied)
            confidence = None if turn.confidence is None else round(float(turn.confidence), 3)
            tidied.append(Turn(start_s, end_s, turn.speaker, confidence))
    return tidied


def _still_named(refined: Diarization, before: Diarization) -> Diarization:
    """A refiner that passes no names on loses none, as long as a label keeps most of its speech."""

    def is_same(label: str) -> bool:
        old, new = (Spans.of(turn for turn in each.turns if turn.speaker == label) for each in (before, refined))
        return (old & new).duration_s > max(old.duration_s, new.duration_s) / 2

    if refined.names or not before.names:
        return refined
    return replace(refined, names={label: name for label, name in before.names.items() if is_same(label)})


def _names(turns: Iterable[Turn], known: Mapping[str, str]) -> dict[str, str]:
    """Each label's name, in order of first speech: its known one, or the next number."""
    numbered = (name for n in count(1) if (name := f"speaker{n}") not in known.values())
    return {label: known.get(label) or next(numbered) for label in dict.fromkeys(turn.speaker for turn in turns)}


def _clip(item: Turn | Region, duration_s: float) -> tuple[float, float]:
    return round(max(0.0, float(item.start_s)), 3), round(min(float(item.end_s), duration_s), 3)
