"""The contracts of the kinds that say who speaks when: detectors, clusterers, distances, segmenters and refiners."""

import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from diarcore.result import Diarization
from diarcore.testing.inputs import make_cluster, make_scores
from diarcore.testing.sounds import conversation
from diarcore.testing.trial import CLIP, FOUR, ONE, SILENCE, Trial
from diarcore.testing.values import about, require, require_type
from diarcore.timeline import Region, Spans, Turn

OVERHANG_S = 0.5  # the last frame may reach past the end; the core trims that
COVERED = 0.9  # the share of plain speech that must be labelled


def detector(trial: Trial) -> None:
    for name in (FOUR, ONE, SILENCE, CLIP):
        with trial.on(name) as (scene, run):
            regions = trial.call(run)
            require_type(regions, list)
            require(all(isinstance(region, Region) for region in regions), "it must return a list of Region.")
            _within(regions, scene.duration_s)
            for region in regions:
                require(region.label in trial.component.labels, f"`labels` must list all that it gives: {region}.")
                require(0 <= region.score <= 1, f"a score must be from 0 to 1: {region}.")


def clusterer(trial: Trial) -> None:
    for name, bounds in ((FOUR, [(1, sys.maxsize), (1, 1), (3, 3)]), (ONE, [(2, 2)]), (CLIP, [(1, sys.maxsize)])):
        with trial.on(name) as (scene, run):
            speech = Spans.of(scene.turns)
            train = speech - Spans([(1.0, 1.5)])
            for fewest, most in bounds:
                found = trial.call(run, speech=speech, train=train, min_speakers=fewest, max_speakers=most)
                _well_formed(found, scene.duration_s)
                share = (Spans.of(found.turns) & speech).duration_s / speech.duration_s
                require(share >= COVERED, f"it must label all of `speech`, not only `train`, and did {share:.0%}.")
                count = len({turn.speaker for turn in found.turns})
                require(
                    fewest <= count <= most,
                    f"it must find from min_speakers to max_speakers, here {fewest} to {most}, and found {count}.",
                )
            require(
                trial.component.uses_streams or not run.asked_for_streams,
                "it reads run.streams, so it must set `uses_streams = True`.",
            )


def refiner(trial: Trial) -> None:
    for name in (FOUR, ONE, CLIP):
        with trial.on(name) as (scene, run):
            _well_formed(trial.call(Diarization(scene.turns), run), scene.duration_s)
            if name == FOUR:
                with about("and one speaker"):
                    _well_formed(trial.call(Diarization(scene.turns[:1]), run), scene.duration_s)


def distance(trial: Trial) -> None:
    one, same, other = make_cluster("A"), make_cluster("A", seed=1), make_cluster("B", seed=2)
    with about("given clusters of 500 frames"):
        pairs = [(one, same), (same, one), (one, other), (other, one)]
        found = [trial.call(a, b) for a, b in pairs]
        for value in found:
            require_type(value, float, np.floating)
        require(
            min(found[:2]) > 0 >= max(found[2:]),
            "it must be positive for one speaker and not for two, since its sign stops the merging. "
            f"It gave {min(found[:2]):.3g} for one, and {max(found[2:]):.3g} for two who are nothing alike.",
        )
        if trial.component.cacheable:
            with ThreadPoolExecutor(4) as pool:
                together = list(pool.map(lambda pair: trial.component(*pair), 4 * pairs))
            require(np.allclose(together, 4 * found, rtol=1e-3), "it must give the same from several threads at once.")
    with about("given a cluster of one frame"):
        require_type(trial.call(one, make_cluster("A", n_frames=1)), float, np.floating)


def segmenter(trial: Trial) -> None:
    plain = "three clusters in turns of 6 s"
    cases = {plain: conversation("ABCA"), "one cluster": conversation("A"), "one frame": [Turn(0, 0.02, "A")]}
    for name, turns in cases.items():
        with about(f"given {name}"):
            scores = make_scores(turns, margin=8)
            n_frames, n_clusters = scores.log_likelihoods.shape
            labels = trial.call(scores)
            require_type(labels, np.ndarray)
            require(
                labels.shape == (n_frames,) and labels.dtype.kind == "i",
                f"it must return an integer for each of the {n_frames} frames, not {labels.dtype} {labels.shape}.",
            )
            require(0 <= labels.min() <= labels.max() < n_clusters, "each label must be the index of a cluster.")
            share = np.mean(labels == scores.log_likelihoods.argmax(axis=1))
            require(share >= COVERED, f"where one cluster is far likelier it must win, and did in {share:.0%}.")


def _well_formed(found: Diarization, duration_s: float) -> None:
    require_type(found, Diarization)
    require(all(isinstance(turn, Turn) for turn in found.turns), "its turns must each be a Turn.")
    _within(found.turns, duration_s)
    for turn in found.turns:
        require(isinstance(turn.speaker, str), f"a speaker's label must be text: {turn}.")
        require(0 <= (turn.confidence or 0) <= 1, f"a confidence must be None, or from 0 to 1: {turn}.")
    require(
        all(isinstance(array, list) for voice in found.voices.values() for array in voice.arrays.values()),
        "a voice's arrays must be nested lists, which JSON can hold. Use `tolist()`.",
    )


def _within(items: Iterable[Turn | Region], duration_s: float) -> None:
    for item in items:
        require(
            -OVERHANG_S <= item.start_s <= item.end_s <= duration_s + OVERHANG_S,
            f"times must be seconds within the recording's {duration_s:.2f}, the start first: {item}.",
        )
