"""Penalised BIC, GLR, KL2 and CLR: their formulas against slow definitions, and where they stop."""

import numpy as np
import pytest
from diarcore._bundled.diar_bic.distances import Clr, Glr, Kl2, PenalisedBic
from scipy import special, stats

import diarcore
from diarcore.clusters import Cluster
from diarcore.numerics.gmm import Gmm, moments
from synthetic import RATE, SHARED, babble, conversation, meeting, needs_shared, thesis

DISTANCES = [PenalisedBic(), Glr(), Kl2(), Clr()]
NAMES = [distance.name for distance in DISTANCES]
WEIGHTS = (0.85, 0.15)

rng = np.random.default_rng(0)
A = [rng.uniform(-1, 1, (700, d)) @ rng.uniform(-1, 1, (d, d)) / 4 + rng.uniform(-1, 1, (700, d)) for d in (5, 2)]
B = [rng.uniform(-1, 2, (300, d)) for d in (5, 2)]


def cluster(streams, gaussians=2):
    data = tuple(map(moments, streams))
    return Cluster(data, tuple(Gmm.fit(x, gaussians, floor=1e-3) for x in data), WEIGHTS[: len(data)])


def over_streams(measure):
    return sum(weight * measure(a, b) for weight, a, b in zip(WEIGHTS, A, B, strict=True))


def slow_glr(a, b):
    def fitted(x):
        return stats.multivariate_normal(x.mean(axis=0), np.cov(x.T, bias=True)).logpdf(x).sum()

    return fitted(a) + fitted(b) - fitted(np.vstack([a, b]))


def test_glr_is_the_ratio_of_the_best_gaussians_likelihoods():
    found = Glr(threshold=2, allowance=42, ridge=1e-5)(cluster(A), cluster(B))
    assert found == pytest.approx(2 + (42 - over_streams(slow_glr)) * (1 / 700 + 1 / 300), abs=1e-3)


@pytest.mark.parametrize(("growth", "weight"), [(0, 1.3), (0.5, 1.3 * 2.1**0.5)])
def test_bic_charges_half_log_n_for_each_parameter(growth, weight):
    parameters = 0.85 * (5 + 15) + 0.15 * (2 + 3)
    found = PenalisedBic(penalty=1.3, growth=growth, ridge=1e-5)(cluster(A), cluster(B))
    assert found == pytest.approx(weight * parameters / 2 * np.log(1000) - over_streams(slow_glr), abs=0.1)


def test_kl2_of_single_gaussians_is_the_closed_form():
    def closed(a, b):
        ratio, gap = a.var(axis=0) / b.var(axis=0), a.mean(axis=0) - b.mean(axis=0)
        return np.sum(ratio + 1 / ratio - 2 + gap**2 * (1 / a.var(axis=0) + 1 / b.var(axis=0))) / 2

    assert Kl2(threshold=0, allowance=0)(cluster(A, 1), cluster(B, 1)) == pytest.approx(-over_streams(closed), rel=1e-4)


def test_clr_is_the_gain_of_each_model_on_the_others_frames():
    def gain(x, other):
        model = cluster([other]).models[0]
        each = stats.norm(model.means, np.sqrt(model.variances)).logpdf(x[:, None]).sum(axis=2)
        return np.mean(special.logsumexp(each, axis=1, b=model.weights) - stats.norm.logpdf(x).sum(axis=1))

    slow = over_streams(lambda a, b: gain(a, b) + gain(b, a))
    assert Clr(threshold=0, allowance=0)(cluster(A), cluster(B)) == pytest.approx(slow, rel=1e-4)


@pytest.mark.parametrize("distance", DISTANCES, ids=NAMES)
def test_distances_are_symmetric_and_finite_for_one_frame_or_a_constant(distance):
    a = cluster(A)
    for other in (B, [x[:1] for x in B], [np.zeros_like(x) for x in B]):
        assert np.isfinite(there := distance(a, cluster(other)))
        assert distance(cluster(other), a) == pytest.approx(there, rel=1e-6)


def test_a_few_wild_delays_do_not_part_one_speaker():
    wild = [A[0], np.vstack([A[1][:-3], np.full((3, 2), 300)])]
    assert Glr().divergence(cluster(A), cluster(wild)) < 0.05


def each_distance(audio, **options):
    """The features are computed once."""
    cache = diarcore.Cache(None)
    return {name: thesis(audio, settings={"cluster.distance": name}, cache=cache, **options) for name in NAMES}


def counts(results, least_share=0.0):
    def count(speakers):
        return sum(each.talk_s >= least_share * sum(other.talk_s for other in speakers) for each in speakers)

    return {name: count(result.speakers) for name, result in results.items()}


@pytest.mark.parametrize("order", ["ABAB", "ABCBACABCA", "ABCBACABCA" * 3], ids=len)
@pytest.mark.parametrize("microphones", [1, 3])
def test_merging_stops_at_the_planted_speakers(order, microphones):
    turns = conversation(order, turn_s=7)
    audio = meeting(turns, {"A": (0, 8, 20), "B": (16, 4, 0), "C": (0, 25, 3)})[:microphones]
    results = each_distance(audio, sample_rate=RATE)
    # On one microphone, single Gaussians can leave a few odd seconds as a cluster of their own.
    assert counts(results, 0.05 if microphones == 1 else 0) == dict.fromkeys(NAMES, len(set(order)))
    assert all(diarcore.score(turns, result.turns, collar_s=0.25).der < 6 for result in results.values())


def test_one_voice_ends_as_one_speaker():
    assert counts(each_distance(babble(60), sample_rate=RATE)) == dict.fromkeys(NAMES, 1)


def test_the_sample_meeting_has_three_speakers_on_any_number_of_threads():
    one, three = (each_distance(diarcore.SAMPLE, threads=n) for n in (1, 3))
    assert all(one[name].to_json() == three[name].to_json() for name in NAMES)
    assert counts(one) == dict.fromkeys(NAMES, 3)


@needs_shared
def test_a_real_meeting_of_four_is_counted_to_within_one():
    assert set(counts(each_distance(SHARED / "real" / "ES2002a")).values()) <= {3, 4, 5}
