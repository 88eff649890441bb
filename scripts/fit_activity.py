"""Fit the spatial plugin's activity network: `python scripts/fit_activity.py DATA`. It needs `pip install torch`.

DATA holds `crowd` (LibriSpeech readers; CC BY 4.0; Panayotov, Chen, Povey, Khudanpur), `sounds` (ESC-10; CC BY and CC0)
and `music` (Macroform, Manolo Camp, Reno Project; CC BY-SA 3.0).

The meetings are simulated. They go through `auto`'s own stages, except that the reference names each remark's speaker,
with some mistakes, so that no voice model is involved. It takes about half an hour on one core.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from diarcore._bundled.diar_spatial import network
from diarcore._bundled.diar_spatial.activity import speaking
from diarcore._bundled.diar_spatial.directions import centres_s
from diarcore._bundled.diar_spatial.remarks import find_remarks
from diarcore._bundled.diar_spatial.sitting import Sitting
from diarcore._bundled.diar_spatial.turns import spread
from simulated_meetings import RATE, draw_meeting

import diarcore
from diarcore.result import Diarization
from diarcore.timeline import Spans

N_MEETINGS, WIDTH, HIDDEN, STEPS, CROP, PEOPLE_IN_STEP = 400, 40, 64, 14000, 512, 24
SETTINGS = {"align": [], "features.voices.use": "builtin_voices"}


def example(samples, turns, seed):
    """Cues (n_people, n_frames, n_cues), and the truth (n_people, n_frames)."""
    rng = np.random.default_rng(seed)
    run = diarcore.open_run(samples, "auto", sample_rate=RATE, settings=SETTINGS, threads=1)
    local, n_frames = run.feature("local_speakers"), run.feature("directions").n_frames
    speech, overlap = (Spans.of(r for r in run.regions if r.label == label) for label in ("speech", "overlap"))
    remarks = find_remarks(local, run.feature("places"), speech - overlap, 1)
    own = list(Spans.by_speaker(turns).values())
    truth, held = np.stack([spans.contains(local.counts.centres_s) for spans in own], axis=1), remarks.of_frame >= 0
    votes = rng.random((len(remarks), len(own))) / 2
    np.add.at(votes, remarks.of_frame[held], truth[held])
    # A remark too short to have a voice goes to its place's owner, and now and then any remark goes astray.
    by_place = np.zeros((len(remarks.alike), len(own)))
    np.add.at(by_place, remarks.places, votes)
    people = np.where((remarks.seconds < 1)[:, None], by_place[remarks.places], votes).argmax(axis=1)
    astray = rng.random(len(people)) < rng.uniform(0, 0.06) / remarks.seconds.clip(1)
    people[astray] = rng.choice(people, astray.sum())
    present, people = np.unique(people, return_inverse=True)
    names, said = speaking(Diarization(tuple(spread(local, remarks, people, speech, speech - overlap))), n_frames)
    with run.step("cues"):
        chunks = Sitting.of(run, run.feature("directions")).over_cues(lambda inputs: inputs, said, run)
        cues = np.concatenate([part for _, _, part in chunks], axis=1)
    times_s = centres_s(n_frames)
    return cues.astype(np.float16), np.array([own[present[int(name)]].contains(times_s) for name in names])


def initial(n_cues):
    depth = len(network.DILATIONS)
    spreads = {
        "in": ((n_cues, WIDTH), 2 * n_cues**-0.5),
        "in_bias": ((WIDTH,), 0),
        "time": ((depth, 3, WIDTH, HIDDEN), (4 * WIDTH) ** -0.5),
        "others": ((depth, WIDTH, HIDDEN), (4 * WIDTH) ** -0.5),
        "bias": ((depth, HIDDEN), 0),
        "back": ((depth, HIDDEN, WIDTH), 0.4 * HIDDEN**-0.5),
        "out": ((WIDTH,), 0.3 * WIDTH**-0.5),
        "out_bias": ((), 0),
    }
    return {name: (spread * torch.randn(shape)).requires_grad_() for name, (shape, spread) in spreads.items()}


def log_odds(weights, cues):
    """`network.chances` before its last step, for (n_crops, n_people, n_frames, n_cues)."""
    state = cues @ weights["in"] + weights["in_bias"]
    for layer, step in enumerate(network.DILATIONS):
        padded = torch.nn.functional.pad(state, (0, 0, step, step))
        taps = torch.cat([padded[:, :, : -2 * step], state, padded[:, :, 2 * step :]], dim=3)
        others = state.max(dim=1, keepdim=True).values @ weights["others"][layer] + weights["bias"][layer]
        state = state + torch.relu(taps @ weights["time"][layer].flatten(0, 1) + others) @ weights["back"][layer]
    return state @ weights["out"] + weights["out_bias"]


def train(examples, steps=STEPS):
    torch.manual_seed(0)
    torch.set_num_threads(1)
    rng, weights = np.random.default_rng(0), initial(examples[0][0].shape[2])
    optimiser = torch.optim.AdamW(weights.values(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=steps, pct_start=0.1)
    counts, lengths = np.array([truth.shape for _, truth in examples]).T
    for _ in range(steps):
        optimiser.zero_grad()
        for count in rng.choice(counts, 2, p=lengths / lengths.sum()):
            chances = lengths * (counts == count)
            crops = [
                [part[:, start : start + CROP] for part in examples[index]]
                for index in rng.choice(len(examples), max(PEOPLE_IN_STEP // 2 // count, 1), p=chances / chances.sum())
                for start in [rng.integers(lengths[index] - CROP)]
            ]
            cues, truth = (torch.from_numpy(np.stack(parts)).float() for parts in zip(*crops, strict=True))
            with torch.autocast("cpu", torch.bfloat16):
                odds = log_odds(weights, cues).float()
            torch.nn.functional.binary_cross_entropy_with_logits(odds, truth, reduction="none").sum(1).mean().backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
        optimiser.step()
        schedule.step()
    return {name: value.detach().numpy().astype(np.float16) for name, value in weights.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    weights = train([example(*draw_meeting(seed, data), seed) for seed in range(N_MEETINGS)])
    np.savez(Path(network.__file__).with_suffix(".npz"), format_version=1, **weights)


if __name__ == "__main__":
    main()
