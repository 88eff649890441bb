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
from .links import Link, link
from .loudness import HOP, loudness
from .matching import Contour, match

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
        copies: dict[int, str] = {}
        for done, (anchor, other) in enumerate(pairs := _nearest_first(recorders)):
            if anchor.group != other.group and (found := self._link(anchor, other)):
                _join(recorders, anchor, other, found)
                copies |= _copies(channels, anchor, other, found)
            run.progress(done / len(pairs))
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

    def _link(self, anchor: Recorder, other: Recorder) -> Link | None:
        rough = match(anchor.contour, other.contour, self.min_correlation)
        if rough is None or len(rough.common) * HOP < 8 * SPAN:
            return None
        return link(anchor.tracks[0], other.tracks[0], rough)


def _recorder(channels: Channels, file: str, group: int) -> Recorder:
    own = [c for c, microphone in enumerate(channels.used) if microphone.file == file]
    delay = to_samples(channels.used[own[0]].offset_s)
    tracks = [Moved(track, delay=-delay) if delay else track for track in channels.signal.select(own).tracks]
    return Recorder(own, tracks, delay, Contour(loudness(tracks)), group, Line())


def _nearest_first(recorders: list[Recorder]) -> list[tuple[Recorder, Recorder]]:
    """All pairs, the most alike in loudness first. So an array's files are tied to each other, and move as one."""
    end = max(r.delay // HOP + len(r.contour) for r in recorders)
    frames = np.arange(0, end, 1 + end // POINTS)
    rows = np.zeros((len(recorders), len(frames)))
    for row, recorder in zip(rows, recorders, strict=True):
        own, level = frames - recorder.delay // HOP, recorder.contour.level
        inside = (own >= 0) & (own < len(level))
        row[inside] = level[own[inside]] - level.mean()
        row /= np.linalg.norm(row) + 1e-9
    alike = rows @ rows.T
    pairs = sorted(combinations(range(len(recorders)), 2), key=lambda pair: -alike[pair])
    return [(recorders[a], recorders[b]) for a, b in pairs]


def _join(recorders: list[Recorder], anchor: Recorder, other: Recorder, found: Link) -> None:
    """Move the whole of the other's group into the anchor's."""
    old, turned = other.line, other.inverted ^ found.inverted ^ anchor.inverted
    for recorder in [r for r in recorders if r.group == other.group]:
        recorder.line = recorder.line.seen_from(old).then(found.line).then(anchor.line)
        recorder.group, recorder.inverted = anchor.group, recorder.inverted ^ turned


def _copies(channels: Channels, anchor: Recorder, other: Recorder, found: Link) -> dict[int, str]:
    """The channels to leave out: those of a copy that holds no time and no channel that its original lacks."""
    if found.copy:
        lead = found.line.start
        tail = anchor.tracks[0].n_samples - lead - other.tracks[0].n_samples * (1 + found.line.slope)
        for kept, spare, margin in ((anchor, other, min(lead, tail)), (other, anchor, -max(lead, tail))):
            if margin > -RATE / 4 and len(spare.channels) <= len(kept.channels):
                pairs = zip(spare.channels, kept.channels, strict=False)
                return {c: copy_of(channels.used[original], inverted=found.inverted) for c, original in pairs}
    return {}


def _placed(track: Track, line: Line, inverted: bool) -> Track:
    track = stretched(track, 1 + line.slope) if line.slope else track
    return Moved(track, delay=round(line.start), gain=-1.0 if inverted else 1.0)


def _tell(run: Run, microphone: Microphone, first: str, shift: float) -> None:
    ppm = microphone.drift_ppm
    faults = [f"a clock {abs(ppm):.2f} ppm {'faster' if ppm > 0 else 'slower'} than that of {first}"] * bool(ppm)
    faults += ["opposite polarity"] * microphone.inverted
    faults += [f"a start at {microphone.offset_s:.3f} s"] * bool(shift)
    run.note(f"Corrected {microphone.file} for {', '.join(faults)}.")
