"""Recorders that share sound, put on one clock and one polarity."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from pydantic import Field

from diarcore.audio.recording import Channels, Microphone, copy_of
from diarcore.audio.signal import RATE, Moved, Track, stretched, to_samples
from diarcore.components import Aligner
from diarcore.run import Run

from .drift import SPAN, Line
from .links import Link, link, rough_line
from .loudness import HOP, loudness
from .matching import Contour, Match, match

PADDING = RATE // 4  # samples that a codec may add at either end
POINTS = 20_000  # of the loudness, by which recorders are ranked as neighbours


@dataclass(eq=False)
class Recorder:
    """A file, and what is known of it against the one that leads its group."""

    channels: list[int]
    tracks: list[Track]  # from the file's first sample
    delay: int  # where the earlier aligners put that sample
    contour: Contour
    group: int
    line: Line
    inverted: bool = False


class Clocks(Aligner):
    """Corrects the drift, the polarity and the exact start of files from separate recorders, and leaves out copies."""

    name = "clocks"

    min_correlation: float = Field(0.15, gt=0, lt=1)
    """Files are compared if their quick changes of loudness correlate this well in most of their common time."""

    def __call__(self, channels: Channels, run: Run) -> Channels:
        files = list(channels.by_file())
        if len(files) == 1:
            return channels
        recorders = list(run.map(lambda n: _recorder(channels, files[n], n), range(len(files))))
        copies = self._group(recorders, channels, run)
        tracks, used = list(channels.signal.tracks), list(channels.used)
        moves: list[tuple[int, Track, Line, bool]] = []
        for recorder in recorders:
            group = [r for r in recorders if r.group == recorder.group]
            first = min(group, key=lambda r: r.line.start)
            line = recorder.line.seen_from(first.line)
            line = Line(round(line.start) + min(r.delay for r in group), line.slope)
            votes = sum(1 if r.inverted else -1 for r in group)
            inverted = recorder.inverted != (votes > 0 if votes else first.inverted)
            if line == Line(recorder.delay) and not inverted:
                continue
            for c, track in zip(recorder.channels, recorder.tracks, strict=True):
                drift_ppm = round(-1e6 * line.slope / (1 + line.slope), 4) + 0.0
                used[c] = replace(used[c], offset_s=line.start / RATE, drift_ppm=drift_ppm, inverted=inverted)
                if c not in copies:
                    moves.append((c, track, line, inverted))
                    _tell(run, used[c], channels.used[first.channels[0]].file, line.start - recorder.delay)
        for (c, *_), track in zip(moves, run.map(lambda move: _placed(*move[1:]), moves), strict=True):
            tracks[c] = track
        for c, reason in sorted(copies.items()):
            run.note(f"Left out {used[c].name}: {reason}.")
        return channels.retimed(tracks, used).without(copies)

    def _group(self, recorders: list[Recorder], channels: Channels, run: Run) -> dict[int, str]:
        """Join the recorders that share sound. Gives the channels that are copies, each with its reason."""
        copies: dict[int, str] = {}
        loose: list[tuple[Recorder, Recorder, Line]] = []
        for anchor, other in _nearest_first(recorders):
            run.progress(1 - len({recorder.group for recorder in recorders}) / len(recorders))
            rough = match(anchor.contour, other.contour, self.min_correlation) if anchor.group != other.group else None
            if rough is None or len(rough.common) * HOP < 8 * SPAN:
                continue
            if found := link(anchor.tracks[0], other.tracks[0], rough, skewed=run.recording.skewed):
                _join(recorders, anchor, other, found)
                copies |= _copies(channels, anchor, other, rough, found)
            elif (line := rough_line(rough)).slope:
                loose.append((anchor, other, line))
        for anchor, other, line in loose:
            if anchor.group != other.group:
                _join(recorders, anchor, other, Link(line))
                first, second = (channels.used[recorder.channels[0]].file for recorder in (anchor, other))
                run.note(f"{first} and {second} match only in loudness, so they are lined up to about 10 ms.")
        return copies


def _recorder(channels: Channels, file: str, group: int) -> Recorder:
    own = [c for c, microphone in enumerate(channels.used) if microphone.file == file]
    delay = to_samples(channels.used[own[0]].offset_s)
    tracks = [Moved(track, delay=-delay) if delay else track for track in channels.signal.select(own).tracks]
    return Recorder(own, tracks, delay, Contour(loudness(tracks)), group, Line())


def _nearest_first(recorders: list[Recorder]) -> list[tuple[Recorder, Recorder]]:
    """All pairs: first those of one start and length, then those of one start, each with the most alike first.

    So an array's files are tied to each other and not through another recorder, and they move as one.
    """
    end = max(r.delay // HOP + len(r.contour) for r in recorders)
    frames = np.arange(0, end, 1 + end // POINTS)
    rows = np.zeros((len(recorders), len(frames)))
    for row, recorder in zip(rows, recorders, strict=True):
        own, level = frames - recorder.delay // HOP, recorder.contour.level
        inside = (own >= 0) & (own < len(level))
        row[inside] = level[own[inside]] - level.mean()
        row /= np.linalg.norm(row) + 1e-9
    alike = rows @ rows.T

    def distance(pair: tuple[int, int]) -> tuple[bool, bool, float]:
        a, b = (recorders[n] for n in pair)
        return a.delay != b.delay, a.tracks[0].n_samples != b.tracks[0].n_samples, -alike[pair]

    return [(recorders[a], recorders[b]) for a, b in sorted(combinations(range(len(recorders)), 2), key=distance)]


def _join(recorders: list[Recorder], anchor: Recorder, other: Recorder, found: Link) -> None:
    """Move the whole of the other's group into the anchor's."""
    old, turned = other.line, other.inverted ^ found.inverted ^ anchor.inverted
    for recorder in [r for r in recorders if r.group == other.group]:
        recorder.line = recorder.line.seen_from(old).then(found.line).then(anchor.line)
        recorder.group, recorder.inverted = anchor.group, recorder.inverted ^ turned


def _copies(channels: Channels, anchor: Recorder, other: Recorder, rough: Match, first: Link) -> dict[int, str]:
    """The channels that repeat those of the other file in order, unless each file holds time that the other lacks."""
    lead = first.line.start
    tail = anchor.tracks[0].n_samples - lead - other.tracks[0].n_samples * (1 + first.line.slope)
    if not first.copy or (min(lead, tail) < -PADDING and max(lead, tail) > PADDING):
        return {}
    kept, spare = (anchor, other) if min(lead, tail) >= -PADDING else (other, anchor)
    links = [first, *(link(a, b, rough) for a, b in zip(anchor.tracks[1:], other.tracks[1:], strict=False))]
    return {
        c: copy_of(channels.used[original], inverted=found.inverted)
        for c, original, found in zip(spare.channels, kept.channels, links, strict=False)
        if found and found.copy
    }


def _placed(track: Track, line: Line, inverted: bool) -> Track:
    track = stretched(track, 1 + line.slope) if line.slope else track
    return Moved(track, delay=round(line.start), gain=-1.0 if inverted else 1.0)


def _tell(run: Run, microphone: Microphone, first: str, shift: float) -> None:
    ppm = microphone.drift_ppm
    faults = [f"a clock {abs(ppm):.2f} ppm {'faster' if ppm > 0 else 'slower'} than that of {first}"] * bool(ppm)
    faults += ["opposite polarity"] * microphone.inverted
    faults += [f"a start at {microphone.offset_s:.3f} s"] * bool(shift)
    run.note(f"Corrected {microphone.file} for {', '.join(faults)}.")
