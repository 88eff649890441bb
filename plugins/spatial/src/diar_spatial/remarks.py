"""The units of clustering. A remark is what one local speaker says alone, in one window and from one place."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from diarcore.local import LocalSpeakers
from diarcore.timeline import Spans, stretches

from .directions import HOP_S, Floats
from .places import Places

Indices = NDArray[np.intp]

PAUSE_S = 0.2
PERIOD_S = 600.0  # the length of recording that amounts of evidence are stated for
SHORT_S = 0.8  # too short to be known by voice; without places, such a remark is heard with the rest of its window


@dataclass(frozen=True, eq=False)
class Remarks:
    """In order of time."""

    of_frame: Indices  # (n_frames,): the remark that holds each of the local speakers' frames, or −1
    windows: Indices
    locals: Indices
    places: Indices
    times_s: NDArray[np.float64]
    seconds: NDArray[np.float64]
    samples: list[Spans]  # what a voice model should hear of each
    alike: Floats  # (n_places, n_places); a lone 0 if there is only one microphone
    tracks: NDArray[np.bool_]  # (n_places,): whether one channel has it alone

    def __len__(self) -> int:
        return len(self.seconds)

    @property
    def located(self) -> bool:
        return bool(self.alike.any())


def alone(local: LocalSpeakers) -> Indices:
    """(n_windows, n_frames): the local speaker who speaks alone, or −1."""
    speaking = local.active > 0.5
    return np.where(speaking.sum(axis=2) == 1, speaking.argmax(axis=2), -1)


def find_remarks(local: LocalSpeakers, places: Places | None, train: Spans, longest_s: float) -> Remarks:
    times_s = local.counts.centres_s
    in_windows, usable = alone(local), train.contains(times_s)
    who, window = local.nearest(in_windows), local.nearest(np.indices(in_windows.shape)[0])
    place = np.zeros(len(who), np.intp)
    if places is not None:
        piece = places.frames(int(times_s[-1] / HOP_S) + 1)[(times_s / HOP_S).astype(np.intp)]
        place = np.where(piece >= 0, places.places[piece], -1)
    frames = np.flatnonzero(usable & (who >= 0) & (place >= 0))
    keys, groups = np.unique(np.c_[window, who, place][frames], axis=0, return_inverse=True)
    members = np.split(frames[np.argsort(groups, kind="stable")], np.cumsum(np.bincount(groups)))[:-1]
    if places is None:
        parts = [_at_pauses(own, local.hop_s) for own in members]
        keys, members = np.repeat(keys, list(map(len, parts)), axis=0), [part for own in parts for part in own]
    order = np.argsort([own.mean() for own in members], kind="stable")
    keys, members = keys[order], [members[index] for index in order]
    of_frame, samples = np.full(len(who), -1), []
    for remark, (own, (w, speaker, _)) in enumerate(zip(members, keys, strict=True)):
        of_frame[own] = remark
        if places is None and len(own) * local.hop_s < SHORT_S:
            wider = local.starts[w] + np.flatnonzero(in_windows[w] == speaker)
            own = wider[usable[wider]]
        samples.append(_sample(own, round(longest_s / local.hop_s), local))
    return Remarks(
        of_frame,
        keys[:, 0],
        keys[:, 1],
        keys[:, 2],
        np.array([times_s[own].mean() for own in members]),
        np.array([len(own) * local.hop_s for own in members]),
        samples,
        np.zeros((1, 1), np.float32) if places is None else places.alike,
        np.zeros(1, np.bool_) if places is None else places.tracks,
    )


def _at_pauses(frames: Indices, hop_s: float) -> list[Indices]:
    """Cut where both sides are long enough to be known by voice: the segmentation may take two people for one."""
    cuts, least = [0], SHORT_S / hop_s
    for pause in np.flatnonzero(np.diff(frames) > PAUSE_S / hop_s) + 1:
        if min(pause - cuts[-1], len(frames) - pause) >= least:
            cuts.append(int(pause))
    return np.split(frames, cuts[1:])


def _sample(frames: Indices, most: int, local: LocalSpeakers) -> Spans:
    """At most that many of the frames, from the middles of their longest stretches."""
    spans, zero_s = [], local.first_centre_s - local.hop_s / 2
    for start, stop in sorted(stretches(frames - np.arange(len(frames))), key=lambda run: run[0] - run[1]):
        length = min(stop - start, most)
        first, most = frames[start] + (stop - start - length) // 2, most - length
        spans.append((zero_s + first * local.hop_s, zero_s + (first + length) * local.hop_s))
    return Spans(spans)
