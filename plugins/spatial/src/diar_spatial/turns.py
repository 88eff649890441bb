"""From people's remarks, or their activity, to turns."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from diarcore.local import LocalSpeakers
from diarcore.numerics.jit import kernel
from diarcore.timeline import Frames, Spans, Turn, stretches

from .remarks import SHORT_S, Indices, Remarks, alone


def spread(local: LocalSpeakers, remarks: Remarks, people: Indices, speech: Spans, train: Spans) -> list[Turn]:
    """Give all of `speech` to someone, and what is not in `train` to two.

    A local speaker is whoever their lone frames were given to, and each window votes on each of its frames.
    """
    count, times_s = people.max() + 1, local.counts.centres_s
    of_frame = np.where(remarks.of_frame >= 0, people[remarks.of_frame], -1)
    # A remark's own name outweighs the windows' votes if a place, or enough of a voice, vouches for it.
    sure = remarks.located or (remarks.seconds >= SHORT_S)[remarks.of_frame]
    votes = np.zeros((count, local.n_frames), np.float32)
    for start, who, active, weight in zip(local.starts, alone(local), local.active, local.weights, strict=True):
        named = of_frame[start : start + local.length]
        both = (who >= 0) & (named >= 0)
        names = np.zeros((count, active.shape[1]), np.float32)
        np.add.at(names, (named[both], who[both]), weight[both])
        votes[:, start : start + local.length] += names / (names.sum(axis=0) + 1e-9) @ active.T * weight
    for person, own in enumerate(votes):
        away = ndimage.distance_transform_cdt(of_frame != person)
        own += 0.05 / (1 + away * local.hop_s) + (away == 0) * sure
    frames, chosen = np.arange(local.n_frames), np.zeros(votes.shape, np.bool_)
    heard = speech.contains(times_s)
    first = votes.argmax(axis=0)
    chosen[first, frames] = heard
    chosen[np.where(chosen, -1, votes).argmax(axis=0), frames] |= heard & ~train.contains(times_s)
    clock = local.clock
    return [
        turn for n in range(count) for turn in to_turns(str(n), chosen[n], Frames(votes[n, :, None].clip(0, 1), *clock))
    ]


@kernel
def decide(gains: NDArray[np.float32], change_cost: float) -> NDArray[np.bool_]:
    """The frames to take, for the most gain less the cost of each start and end. Twice a gain is a frame's worth."""
    leads, lead = np.empty(len(gains)), 0.0  # of the best path that ends on, over the best that ends off
    for t in range(len(gains)):
        lead = min(max(lead, -change_cost), change_cost) + 2 * gains[t]
        leads[t] = lead
    on, state = np.empty(len(gains), np.bool_), lead > 0
    for t in range(len(gains) - 1, -1, -1):
        state = leads[t] > (-change_cost if state else change_cost)
        on[t] = state
    return on


def to_turns(speaker: str, on: NDArray[np.bool_], confidence: Frames) -> list[Turn]:
    hop_s, zero_s = confidence.hop_s, confidence.first_centre_s - confidence.hop_s / 2
    return [
        Turn(
            (zero_s + start * hop_s) * (start > 0),
            zero_s + stop * hop_s,
            speaker,
            float(confidence.values[start:stop].mean()),
        )
        for start, stop in stretches(on)
        if on[start]
    ]
