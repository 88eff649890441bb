"""From a diarization to the stretches that are worth keeping."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from diarcore.extract import vouch
from diarcore.extract.background import raised
from diarcore.extract.pauses import MIN_PAUSE_S, band_levels, bridged, find_phrases, time_in, widened
from diarcore.extract.rules import UNDER_SPEECH, Rules
from diarcore.local import LocalSpeakers
from diarcore.result import Result
from diarcore.run import Run
from diarcore.timeline import Frames, Spans, Turn, stretches
from diarcore.voices import Voices

PAD_S = MIN_PAUSE_S / 2  # of the pause on each side, so clips never share a sample
OWN_SHARE = 0.8  # of a phrase must lie in its speaker's turns
MUSIC_MARGIN_S = 0.1  # music fades in and out
MUSIC_GAP_S = 8.0  # and it goes on where a detector loses it for a moment
MAYBE_OVERLAP = 0.35  # a chance too low for a second speaker's turn is still too high for a clip
BLIND_MARGIN_S = 0.5  # more, near other people, if the recipe labels no overlap: that is where most of it is
PAUSE_COST = 0.5  # what a second of pause within a clip costs, beyond the shortest pause, in seconds of speech
CLIP_COST_S = 0.15
TINY_S = 1e-6

Doubles = NDArray[np.float64]


def choose(result: Result, run: Run, rules: Rules) -> list[Turn]:
    """The clips, in order of time, on the result's clock."""
    if not result.turns:
        return []
    over_music_s = (Spans.of(result.turns) & _regions(result, UNDER_SPEECH)).duration_s
    if over_music_s >= 1 and not rules.keep_music:
        run.note(f"Left out {over_music_s:.0f} s of speech that seems to have music under it; --keep-music keeps it.")
    phrases = find_phrases(band_levels(run.enhanced, run)[:, 0])
    people = _people(result, result.turns, phrases, run, rules)
    voiced: dict[str, tuple[Doubles, Doubles]] = {}
    if _has(run, "voices", Voices):
        voices: Voices = run.feature("voices")
        heard = vouch.listen({name: person.phrases for name, person in people.items()}, voices)
        if (turns := _rejoined(result.turns, vouch.one_person(heard, voices.trust), run)) != result.turns:
            people = _people(result, turns, phrases, run, rules)
            heard = vouch.listen({name: person.phrases for name, person in people.items()}, voices)
        for first, second in vouch.alike(heard, voices.trust.threshold):
            run.note(f"{first} and {second} sound alike, and may be one person.")
        voiced = {name: (heard[name].edges_s, chances) for name, chances in vouch.chances(heard, voices.trust).items()}
    return sorted(clip for name, person in people.items() for clip in person.clips(name, voiced.get(name), rules))


@dataclass(frozen=True)
class _Person:
    turns: Sequence[Turn]
    phrases: Spans  # that they say alone
    barred: Spans  # where there is any other sound

    def clips(self, name: str, voiced: tuple[Doubles, Doubles] | None, rules: Rules) -> list[Turn]:
        edges_s = self.phrases.edges_s.reshape(-1, 2)
        confidence = self._confidence(edges_s, voiced)
        kept = ~(confidence < rules.min_confidence)
        barred = self.barred | Spans(edges_s[~kept].tolist())
        edges_s, confidence = edges_s[kept], confidence[kept]
        gaps_s = edges_s.ravel()[1:-1].reshape(-1, 2)
        joinable = (time_in(barred, gaps_s) < TINY_S) & (np.diff(gaps_s)[:, 0] <= rules.max_pause_s)
        clips = []
        for first, stop in pack(edges_s, joinable, rules.min_s - 2 * PAD_S, rules.max_s - 2 * PAD_S):
            known = ~np.isnan(values := confidence[first:stop])
            seconds = np.diff(edges_s[first:stop])[known, 0]
            mean = round(float(np.average(values[known], weights=seconds)), 3) if known.any() else None
            start_s, end_s = float(edges_s[first, 0]) - PAD_S, float(edges_s[stop - 1, 1]) + PAD_S
            clips.append(Turn(round(start_s, 3), round(end_s, 3), name, mean))
        return clips

    def _confidence(self, edges_s: Doubles, voiced: tuple[Doubles, Doubles] | None) -> Doubles:
        """For each phrase, the least of its turn's and its parts'. NaN if nothing gives one."""
        starts_s = [turn.start_s for turn in self.turns]
        of_turns = np.array([turn.confidence for turn in self.turns], np.float64)
        confidence = of_turns[(np.searchsorted(starts_s, edges_s.mean(axis=1)) - 1).clip(0)]
        if voiced:
            np.fmin.at(confidence, np.searchsorted(edges_s[:, 0], voiced[0].mean(axis=1)) - 1, voiced[1])
        return confidence


def pack(edges_s: Doubles, joinable: NDArray[np.bool_], min_s: float, max_s: float) -> list[tuple[int, int]]:
    """(first, stop) of the runs of phrases that keep the most speech within the lengths, cut at the longest pauses.

    `edges_s` is (n_phrases, 2), and `joinable` says of each pause whether a clip may hold it.
    """
    starts_s, ends_s = edges_s.T.tolist()
    best, firsts = [0.0], [0]  # for the first n phrases: their worth, and where their last clip starts; n if none ends
    for stop in range(1, len(edges_s) + 1):
        best.append(best[-1])
        firsts.append(stop)
        worth = 0.0
        for first in range(stop - 1, -1, -1):
            if (length_s := ends_s[stop - 1] - starts_s[first]) > max_s + TINY_S:
                break
            worth += ends_s[first] - starts_s[first]
            if length_s >= min_s - TINY_S and (total := best[first] + max(worth - CLIP_COST_S, TINY_S)) > best[stop]:
                best[stop], firsts[stop] = total, first
            if not (first and joinable[first - 1]):
                break
            worth -= PAUSE_COST * (starts_s[first] - ends_s[first - 1] - MIN_PAUSE_S)
    runs, stop = [], len(edges_s)
    while stop:
        if firsts[stop] < stop:
            runs.append((firsts[stop], stop))
        stop = min(firsts[stop], stop - 1)
    return runs[::-1]


def _people(result: Result, turns: Sequence[Turn], phrases: Spans, run: Run, rules: Rules) -> Mapping[str, _Person]:
    """What each speaker says alone."""
    sees_overlap = any("overlap" in detector.labels for detector in run.recipe.detect)
    margin_s = rules.margin_s + BLIND_MARGIN_S * (not sees_overlap)
    music = _regions(result, "music", *[UNDER_SPEECH] * (not rules.keep_music))
    if not rules.keep_music:
        music = widened(bridged(music, MUSIC_GAP_S), MUSIC_MARGIN_S)
    unclean = music | widened(_regions(result, "overlap") | _maybe_overlap(run), rules.margin_s)
    edges_s = phrases.edges_s.reshape(-1, 2)
    # A phrase that the recording's own start or end cuts short may lack half a word.
    whole = (edges_s[:, 0] >= PAD_S) & (edges_s[:, 1] <= result.duration_s - PAD_S)
    people = {}
    for name in dict.fromkeys(turn.speaker for turn in turns):
        own = [turn for turn in turns if turn.speaker == name]
        barred = unclean | widened(Spans.of(turn for turn in turns if turn.speaker != name), margin_s)
        mine = time_in(bridged(Spans.of(own), MIN_PAUSE_S), edges_s) >= OWN_SHARE * np.diff(edges_s)[:, 0]
        clean = Spans(edges_s[whole & mine & (time_in(barred, edges_s) < TINY_S)].tolist())
        people[name] = _Person(own, clean, barred | (phrases - clean))
    if rules.keep_music:
        return people
    noisy = raised({name: person.phrases for name, person in people.items()}, music, run)
    return {name: _Person(own.turns, own.phrases - noisy, own.barred | noisy) for name, own in people.items()}


def _regions(result: Result, *labels: str) -> Spans:
    return Spans.of(region for region in result.regions if region.label in labels)


def _has(run: Run, feature: str, gives: type) -> bool:
    return feature in run.recipe.features and run.recipe.features[feature].gives is gives


def _maybe_overlap(run: Run) -> Spans:
    if not _has(run, "local_speakers", LocalSpeakers):
        return Spans()
    counts: Frames = run.feature("local_speakers").counts
    on, times_s = counts.values[:, 1] > MAYBE_OVERLAP, counts.centres_s
    return Spans((times_s[start], times_s[stop - 1]) for start, stop in stretches(on) if on[start])


def _rejoined(turns: tuple[Turn, ...], pairs: Sequence[tuple[str, str]], run: Run) -> tuple[Turn, ...]:
    """One name for two speakers who have one voice, unless their number was given or they talk at once."""
    if run.recipe.min_speakers:
        return turns
    for first, second in pairs:
        a, b = (Spans.of(turn for turn in turns if turn.speaker == name) for name in (first, second))
        if a and b and (a & b).duration_s < 0.02 * min(a.duration_s, b.duration_s):
            run.note(f"{second} has the voice of {first}, so their clips are all under {first}.")
            turns = tuple(replace(turn, speaker=first) if turn.speaker == second else turn for turn in turns)
    return turns
