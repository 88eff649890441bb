"""The contracts of the kinds that work on sound: aligners, filters, pair selectors, beamformers and features."""

import numpy as np
from scipy.signal import correlate

from diarcore.audio.recording import Channels, Microphone
from diarcore.audio.signal import RATE, Samples, Signal, blocks
from diarcore.pairs import Pairs
from diarcore.testing.sounds import whole
from diarcore.testing.trial import CLIP, FOUR, ONE, SILENCE, TWO, Trial
from diarcore.testing.values import about, require, require_type
from diarcore.timeline import Frames

SLIP_S = 0.01  # sound that moves by more than this has left its timeline
EDGE_S = 0.5  # frames may start or end this far, and a hop, from the recording's ends


def aligner(trial: Trial) -> None:
    for name in (FOUR, ONE, SILENCE, CLIP):
        with trial.on(name) as (scene, run):
            given = tuple(Microphone(f"mic{n + 1}.wav") for n in range(len(scene.samples)))
            earlier = Microphone("dead.wav", dropped="dead")
            found = trial.call(Channels(Signal.from_array(scene.samples), given, (earlier,)), run)
            require_type(found, Channels)
            require(len(found.used) == found.signal.n_channels > 0, "it must keep a track for each microphone in use.")
            require(
                sorted(m.name for m in found.used + found.dropped) == sorted(m.name for m in (*given, earlier))
                and all(m.dropped for m in found.dropped),
                "each microphone must be used, or dropped with a reason. Leave them out with `channels.without`.",
            )
            for microphone, samples in zip(found.used, _read(found.signal), strict=True) if name == FOUR else ():
                slip_s = _lag_s(samples, scene.samples[0]) - microphone.offset_s
                require(
                    abs(slip_s) <= SLIP_S, f"a microphone's offset_s must tell how it was moved: {slip_s:+.3f} s more."
                )


def filter_(trial: Trial) -> None:
    for name in (FOUR, ONE, SILENCE, CLIP):
        with trial.on(name) as (scene, run):
            _same_timeline(trial.call(run.channels.signal, run), scene.samples, len(scene.samples), name == FOUR)


def beamformer(trial: Trial) -> None:
    for name in (FOUR, TWO, SILENCE, CLIP):
        with trial.on(name) as (scene, run):
            _same_timeline(trial.call(run.filtered, run), scene.samples, 1, name == FOUR)


def pair_selector(trial: Trial) -> None:
    for name in (FOUR, TWO, SILENCE, CLIP):
        with trial.on(name) as (_, run):
            candidates = run.all_pairs
            _chosen_among(trial.call(candidates, run), candidates)
            if name == FOUR:
                with about("after another selector"):
                    fewer = candidates.select(np.array([4, 1, 2]))
                    _chosen_among(trial.call(fewer, run), fewer)


def feature_extractor(trial: Trial) -> None:
    for name, count in ((FOUR, 4), (ONE, 1), (SILENCE, 2), (CLIP, 2)):
        if count >= trial.component.min_channels:
            with trial.on(name) as (scene, run):
                found = trial.call(run)
                gives = trial.component.gives
                require(
                    isinstance(found, gives),
                    f"it must return what it states as `gives`, {gives.__name__}, not {type(found).__name__}.",
                )
                if isinstance(found, Frames):
                    _covers(found, scene.duration_s)


def _covers(frames: Frames, duration_s: float) -> None:
    values = frames.values
    require(
        isinstance(values, np.ndarray) and values.ndim == 2 and values.dtype == np.float32 and values.size,
        "the values of Frames must be a float32 array of (n_frames, n_dims) with at least one frame, "
        f"not {np.asarray(values).dtype} {np.shape(values)}.",
    )
    first_s, last_s = frames.centres_s[[0, -1]]
    require(
        max(abs(first_s), abs(last_s - duration_s)) <= frames.hop_s + EDGE_S,
        f"its frames must cover the recording's {duration_s:.2f} s, and run from {first_s:.2f} to {last_s:.2f} s. "
        "Are hop_s and first_centre_s in seconds?",
    )


def _chosen_among(found: Pairs, candidates: Pairs) -> None:
    require_type(found, Pairs)
    require(len(found), "it must choose at least one pair.")
    require(
        np.shape(found.channels) == (len(found), 2) and np.shape(found.xcorr) == (len(found),),
        "channels must be (n_pairs, 2) and xcorr (n_pairs,). Choose with `candidates.select` or `candidates.best`.",
    )
    chosen, offered = ({frozenset(pair) for pair in pairs.channels.tolist()} for pairs in (found, candidates))
    require(chosen <= offered and len(chosen) == len(found), "it must choose among its candidates, each at most once.")
    require(
        found.projection is None or (found.projection.ndim == 2 and len(found.projection) == len(found)),
        "a projection must be (n_pairs, n_dims), with a row for each chosen pair.",
    )
    require(found.n_components is None or found.n_components >= 1, "n_components must be None, or at least 1.")


def _same_timeline(found: Signal, given: Samples, n_channels: int, has_speech: bool) -> None:
    require_type(found, Signal)
    require(found.n_channels == n_channels, f"it must return {n_channels} channel(s), not {found.n_channels}.")
    require(
        found.n_samples == given.shape[1],
        f"it must keep the timeline: {given.shape[1]} samples came in, and {found.n_samples} went out.",
    )
    for samples in _read(found) if has_speech else ():
        require(samples.any(), "it must let speech through, and returned silence.")
        lag_s = _lag_s(samples, given[0])
        require(abs(lag_s) <= SLIP_S, f"it must keep the timeline, and moved the sound by {lag_s:+.3f} s.")


def _read(signal: Signal) -> Samples:
    samples = whole(signal)
    parts = [signal.read(block.start, block.stop) for block in reversed(blocks(signal.n_samples, 30_011))]
    require(
        np.allclose(np.concatenate(parts[::-1], axis=1), samples, atol=1e-4 * np.abs(samples).max()),
        "a signal must give the same samples in whichever blocks, and whichever order, it is read.",
    )
    return samples


def _lag_s(found: Samples, given: Samples) -> float:
    """How much later `found` is, going by its loudness, which a filter's phase hardly moves."""
    hop = RATE // 500
    a, b = (np.abs(x[: len(x) // hop * hop]).reshape(-1, hop).mean(axis=1) for x in (found, given))
    return float(np.argmax(correlate(a - a.mean(), b - b.mean())) - len(b) + 1) * hop / RATE
