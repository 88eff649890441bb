"""The spatial plugin's numerics against their slow definitions, and its places against planted ones."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from diarcore._bundled.diar_spatial import covariance, linkage, mixture, network
from diarcore._bundled.diar_spatial.activity import SpatialActivity
from diarcore._bundled.diar_spatial.directions import HOP_S, N_BINS
from diarcore._bundled.diar_spatial.mix import cover
from diarcore._bundled.diar_spatial.sources import find_sources
from diarcore._bundled.diar_spatial.turns import decide
from scipy.cluster import hierarchy

import diarcore
from diarcore.result import Diarization
from diarcore.timeline import Spans
from spoken import in_turn, spoken
from synthetic import RATE


def directions(rng, n_frames, count, towards=0):
    z = rng.standard_normal((n_frames, count, N_BINS)) + 1j * rng.standard_normal((n_frames, count, N_BINS)) + towards
    z /= np.linalg.norm(z, axis=1, keepdims=True)
    return z, np.stack([z.real, z.imag], axis=1).astype(np.float32)


def same_groups(a, b):
    return np.array_equal(a[:, None] == a, b[:, None] == b)


def test_packed_scatter_is_the_sum_of_outer_products():
    rng = np.random.default_rng(0)
    (z, units), weights = directions(rng, 5, 3), rng.random((5, N_BINS), np.float32)
    expected = np.einsum("tf,tif,tjf->fij", weights, z, z.conj())
    np.testing.assert_allclose(covariance.unpack(covariance.scatter(units, weights)), expected, atol=1e-5)


def test_band_shares_are_the_mixtures_posteriors():
    rng, ones = np.random.default_rng(0), np.ones((40, N_BINS), np.float32)
    scatters = [
        covariance.scatter(directions(rng, 40, 3, np.array(to)[:, None])[1], ones) for to in ([1, 1j, 0], [0, 1, -1])
    ]
    forms = np.array([mixture.inverse(scatter, 0 * scatter) for scatter in scatters])
    (z, units), priors = directions(rng, 6, 3), rng.random((6, 2), np.float32)
    matrices = covariance.unpack(np.array(scatters))
    distances = np.einsum("tif,kfij,tjf->ktf", z.conj(), np.linalg.inv(matrices), z).real
    densities = priors.T[:, :, None] * distances**-3 / np.linalg.det(matrices).real[:, None]
    expected = (densities / densities.sum(axis=0))[..., : mixture.BAND_EDGES[1]].mean(axis=2)
    found = mixture.band_shares(units, ones[None, :6], priors, forms, np.arange(2))
    np.testing.assert_allclose(found[:, :, 0, 0, 0], expected, atol=2e-3)


def test_linkage_is_average_linkage():
    vectors = linkage.unit(np.random.default_rng(0).standard_normal((60, 4), np.float32))
    expected = hierarchy.fcluster(hierarchy.linkage(vectors, "average", "cosine"), 0.5, "distance")
    assert same_groups(linkage.link(vectors, np.ones(60), 0.5), expected)


def test_linkage_in_chunks_finds_planted_groups():
    rng = np.random.default_rng(0)
    truth = rng.integers(7, size=2 * linkage.CHUNK + 100)
    vectors = linkage.unit((np.eye(16)[truth] + rng.normal(0, 0.08, (len(truth), 16))).astype(np.float32))
    assert same_groups(linkage.link(vectors, rng.uniform(1, 2, len(truth)), 0.5), truth)


@pytest.mark.parametrize("seed", range(5))
def test_decide_finds_the_best_of_all_paths(seed):
    gains, paths = (
        np.random.default_rng(seed).uniform(-0.5, 0.5, 10).astype(np.float32),
        np.array(list(product([0, 1], repeat=10))),
    )
    worth = 2 * paths @ gains - 0.4 * np.abs(np.diff(paths)).sum(axis=1)
    assert decide(gains, 0.4).tolist() == paths[worth.argmax()].tolist()


def test_the_network_treats_people_alike_and_sees_only_its_context():
    inputs = np.random.default_rng(0).random((3, 400, len(network._weights()["in"])), np.float32) / 2
    whole, reach = network.chances(inputs), network.CONTEXT
    assert whole.std() > 0
    np.testing.assert_allclose(network.chances(inputs[::-1])[::-1], whole, rtol=1e-3, atol=1e-6)
    np.testing.assert_allclose(network.chances(inputs[:, 50:])[:, reach:], whole[:, 50 + reach :], rtol=1e-3, atol=1e-6)


def test_the_mix_takes_one_of_an_array_and_every_track_of_a_call():
    speech = np.tile([-10, -25, -5, -20], 150).astype(np.float32)
    array = np.stack([np.maximum(speech, floor) for floor in (-12, -40, -15)], axis=1)
    assert cover(array) == [1]
    call = np.where(np.arange(600)[:, None] // 200 == np.arange(3), speech[:, None], -70)
    assert cover(np.c_[call, np.full(600, -70)].astype(np.float32)) == [0, 1, 2]


def test_places_two_samples_apart_on_a_small_array():
    turns, lags = in_turn("ABCABC"), {"A": (0, 0.4, 2.1), "B": (1.9, 0, 0.3), "C": (0.5, 2.4, 0)}
    run = diarcore.open_run(spoken(turns, lambda turn: lags[turn.speaker]), "auto_lite", sample_rate=RATE)
    places = run.feature("places")
    times_s = (places.starts + places.stops) / 2 * HOP_S
    heard = [Spans.of(turn for turn in turns if turn.speaker == who).contains(times_s) for who in "ABC"]
    assert places.count == 3
    assert sorted(np.bincount(places.places[own]).argmax() for own in heard) == [0, 1, 2]


def test_turns_that_space_has_no_say_in_keep_their_confidences():
    planted = in_turn("ABAB", turn_s=3.0)
    run = diarcore.open_run(spoken(planted, lambda turn: (0, 9)), "auto_lite", sample_rate=RATE)  # one lectern
    before = [replace(turn, confidence=sure) for turn, sure in zip(planted, (0.2, 0.9, 0.6, 1.0), strict=True)]
    after = sorted(SpatialActivity()(Diarization(tuple(before)), run).turns)
    assert [turn.confidence for turn in after] == pytest.approx([0.2, 0.9, 0.6, 1.0])


def test_mistakes_that_add_up_over_hours_make_no_model_and_a_short_visit_does():
    n_frames = 400_000  # three and a half hours, in which two people take turns of half a minute
    person = np.arange(n_frames) // 1000 % 2
    place = person.copy()
    for start in range(500, n_frames, 40_000):  # ten times, a second of the other's speech is given to person 0
        place[start : start + 30] = 1
    place[201_000:201_300] = 2  # person 1 speaks from the whiteboard for 10 s
    sources = find_sources(np.array([person == 0, person == 1]), place, place)
    assert list(zip(sources.people, sources.places, strict=True)) == [(0, 0), (1, 1), (1, 2)]
