"""What the cache saves, and what it holds in memory."""

import gc
import weakref

import numpy as np
import pytest

import diarcore
from diarcore import Cache, Registry
from diarcore.audio.signal import Track
from diarcore.pipeline import finish
from diarcore.timeline import Frames
from probing import AUDIO, CLIP, Heard, Probe, probe, probed
from spoken import in_turn, spoken
from synthetic import RATE, open_array, whole
from test_plugins import offering

DELAYS = {"xcorr_pairs", "gcc_peaks", "delays", "tdoa"}
SIGNALS = {"read", "usable_channels", "start_offsets", "wiener"}


def diarize(settings=(), audio=AUDIO, **options):
    """The result's JSON, and the steps that were computed for it."""
    heard = Heard()
    result = finish(open_array(audio, settings, listener=heard, **options))
    assert tuple(heard.notes) == result.notes
    return result.to_json(), set(heard.computed)


def test_cold_warm_and_without_give_the_same_bytes_and_warm_opens_no_audio(monkeypatch):
    cold, warm = diarize(), diarize()
    monkeypatch.setenv("DIAR_CACHE", "off")
    without = diarize()
    assert cold == without
    assert warm == (cold[0], {"agglomerative", "own_microphones"})
    assert "Left out array:4" in warm[0]
    assert '"first": "array:' in warm[0]


def test_the_default_recipe_repeats_neither_network():
    clip = spoken(in_turn("ABA"))[0]
    (cold, all_steps), (warm, steps) = (diarize(audio=clip, recipe="auto_lite") for _ in range(2))
    assert warm == cold
    assert all_steps - steps >= {"local_speakers", "embed"}


def test_a_sweep_computes_only_what_each_setting_reaches():
    cache = Cache(folder=None)
    diarize(cache=cache)
    clustering = {"streams.tdoa.weight": 0.4, "cluster.segmenter.transition_weight": 3}
    assert diarize(clustering, cache=cache)[1] == {"agglomerative", "own_microphones"}
    for count in (1, 2):
        assert diarize({"pairs.count": count}, cache=cache)[1] == {"agglomerative", "own_microphones", *DELAYS}
    assert diarize(cache=cache)[1] == {"agglomerative", "own_microphones"}


def test_another_process_needs_only_the_signals_again_for_other_pairs():
    diarize()
    assert diarize({"pairs.count": 2})[1] == {"agglomerative", "own_microphones", *DELAYS, *SIGNALS}


def test_the_cost_is_that_of_a_run_with_no_cache():
    cold, warm = Heard(), Heard()
    runs = [open_array(AUDIO, listener=heard) for heard in (cold, warm)]
    for run in runs:
        finish(run)
    assert runs[0].cost_s == pytest.approx(cold.computed.total())
    for step in ("agglomerative", "own_microphones"):
        cold.computed[step] = warm.computed[step]
    assert runs[1].cost_s == pytest.approx(cold.computed.total())


def test_a_warm_runs_signal_opens_when_it_is_read():
    expected, heard = whole(open_array(AUDIO).channels.signal), Heard()
    run = open_array(AUDIO, listener=heard, threads=3)
    signal = run.channels.signal
    assert ((signal.n_channels, signal.n_samples), heard.computed) == (expected.shape, {})
    np.testing.assert_array_equal(np.vstack(list(run.map(lambda c: whole(signal.select([c])), range(3)))), expected)


@probed
def own_track(self, run):
    assert run.recording.id
    return Silence()


class Silence(Track):
    def fill(self, out, start):
        out[:] = 0


def test_memory_holds_few_signals_and_a_finished_run_holds_none():
    cache = Cache()
    gc.disable()
    try:
        made = [weakref.ref(probe({"does": "own_track", "text": str(n)}, cache=cache)[0]) for n in range(4)]
        assert [track() is not None for track in made] == [False, False, True, True]
        assert probe({"does": "own_track", "text": "2"}, cache=cache) == (made[2](), False)
        alone = weakref.ref(probe(own_track)[0])
        assert alone() is None
    finally:
        gc.enable()


@probed
def megabyte(self, run):
    return Frames(np.zeros((250_000, 1), np.float32), 0.01, 0.005)


def test_memory_holds_only_so_many_bytes_of_features(monkeypatch):
    monkeypatch.setattr("diarcore.cache.layers.MEMORY_BYTES", 3_500_000)
    cache = Cache(None)
    computed = [probe({"does": "megabyte", "text": text}, cache=cache)[1] for text in "abcadab"]
    assert computed == [True, True, True, False, True, False, True]


def test_a_value_that_a_component_changed_in_place_reaches_no_other_run():
    def total(**options):
        return probe(sums_mfcc, **options)[0]

    truth, cache = total(cache=Cache(None)), Cache()
    settings = {"features.probe": {"use": "probe", "does": "sums_mfcc"}}
    registry = Registry({"mine": offering(Probe)})
    careless = diarcore.open_run(CLIP, settings=settings, sample_rate=RATE, registry=registry, cache=cache)
    careless.feature("mfcc").values[:] = 0
    assert careless.feature("probe") == 0 != truth
    assert total(cache=cache) == total() == truth


@probed
def sums_mfcc(self, run):
    return float(run.feature("mfcc").values.sum())
