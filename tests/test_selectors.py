"""Each pair selector on a layout whose right choice is known, and its arithmetic against slow definitions."""

import itertools

import numpy as np
import pytest
from diarcore._bundled.diar_tdoa import features
from diarcore._bundled.diar_tdoa.histograms import DynamicMargin, ExtremeRegions, MostCommon, bin_width_s
from diarcore._bundled.diar_tdoa.kmeans import Clustering, best_clustering, fused_centres
from diarcore._bundled.diar_tdoa.pca import principal_components
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import silhouette_score

import diarcore
from diarcore.errors import RecipeError
from diarcore.pairs import Pairs
from diarcore.pipeline import finish
from diarcore.run import Listener
from manual import example
from synthetic import RATE, babble, conversation, delayed, meeting, noise, open_array

RAW = {"align": [], "filter": []}
PUBLISHED = {  # selectors, size, delay weight
    "rt09_xcorrchannels": (["xcorr_channels"], 3, 0.2),
    "rt09_dm": (["dynamic_margin"], 3, 0.15),
    "rt09_er": (["extreme_regions"], 2, 0.15),
    "rt09_mc": (["most_common"], 8, 0.1),
    "rt09_pca": (["pca"], 8, 0.15),
    "rt09_threshold_baseline": (["threshold", "baseline"], None, 0.1),
    "rt09_threshold_dm": (["threshold", "dynamic_margin"], 5, 0.15),
    "rt09_threshold_pca": (["threshold", "pca"], 6, 0.2),
    "rt09_kmeans_dm": (["threshold", "kmeans_dm"], 5, 0.15),
    "rt09_kmeans_silhouette": (["threshold", "kmeans_silhouette"], 4, 0.15),
}
SELECTORS = sorted({name for names, _, _ in PUBLISHED.values() for name in names} | {"xcorr_pairs"})


def room(*delays_ms, hiss=None, seconds=32):
    """A source that goes from seat to seat. Each argument is one more microphone's delay, at each seat, after mic 0."""
    seats = np.array([np.zeros(len(delays_ms[0])), *delays_ms]).T
    sounds = [noise(seconds / len(seats), n) for n in range(len(seats))]
    heard = np.hstack([[delayed(x, ms * RATE / 1000) for ms in seat] for x, seat in zip(sounds, seats, strict=True)])
    return heard + [noise(seconds, 100 + c, level) for c, level in enumerate(hiss or [0.01] * len(heard))]


def chosen(audio, pairs, **settings):
    return open_array(audio, RAW | {"pairs": pairs} | settings).pairs.channels.tolist()


def table(*columns_ms):
    """Delays (n_frames, n_pairs), from each pair's {milliseconds: number of frames}."""
    return np.array([np.repeat(list(each), list(each.values())) for each in columns_ms], np.float32).T / 1000


@pytest.mark.parametrize("name", PUBLISHED)
def test_recipes_have_the_published_settings_and_tell_two_people_apart(name):
    recipe, turns = diarcore.load_recipe(name), conversation("ABAB", 5)
    assert ([each.name for each in recipe.pairs], recipe.pairs[-1].count, recipe.streams["tdoa"].weight) == PUBLISHED[
        name
    ]
    result = diarcore.diarize(meeting(turns, {"A": (0, 8, 20), "B": (16, 4, 0)}), recipe, sample_rate=RATE)
    assert diarcore.score(turns, result.turns, collar_s=0.25).der < 2


@pytest.mark.parametrize(
    ("selector", "first_ms", "second_ms", "hiss", "best"),
    [
        ("dynamic_margin", [1, 2, 3, 4], [-12, -2, 7, 12], [0.01, 0.01, 0.1], [0, 2]),
        ("extreme_regions", [22, 22, 23, 23], [11, 12, 12, 13], [0.01, 0.1, 0.01], [0, 1]),
        ("most_common", [7, 7, 8, 8], [16, 16, 9.5, -3], [0.01, 0.1, 0.01], [0, 1]),
        # Mic 1 has the wider margin, in two clusters; mic 2 has four.
        ("kmeans_dm", [-8, -8, 8, 8], [-7, -3, 3, 7], [0.01, 0.01, 0.1], [0, 2]),
        ("kmeans_silhouette", np.repeat([-3, -1, 1, 3], 4), np.linspace(-4, 8, 16), [0.01, 0.1, 0.01], [0, 1]),
    ],
)
def test_a_planted_pair_is_chosen_over_those_that_agree_better(selector, first_ms, second_ms, hiss, best):
    audio = room(first_ms, second_ms, hiss=hiss)
    assert chosen(audio, {"use": selector, "count": 1}) == [best] != chosen(audio, {"use": "xcorr_pairs", "count": 1})


def test_a_small_array_ties_in_the_thesiss_bins_and_not_in_bins_from_the_data():
    audio = room([-0.05, -0.05, 0.05, 0.05], [-0.6, -0.3, 0.3, 0.6], hiss=[0.01, 0.01, 0.1])
    assert chosen(audio, {"use": "dynamic_margin", "count": 1}) == [[0, 1]]
    assert chosen(audio, {"use": "dynamic_margin", "count": 1, "bin_s": "auto"}) in ([[0, 2]], [[1, 2]])


def test_the_bin_width_is_freedman_and_diaconiss():
    x = np.random.default_rng(0).normal(0, 0.004, 2400).astype(np.float32)
    assert bin_width_s(x[:, None]) == pytest.approx(np.diff(np.histogram_bin_edges(x, "fd"))[0], rel=0.03)
    assert bin_width_s(np.zeros((9, 2), np.float32)) == 1 / RATE


def test_the_margin_ignores_bins_of_under_25_values():
    delays_s = table({1: 76, 29: 24}, {1: 75, 11: 25}, {-1: 50, 1: 50}, dict.fromkeys(range(-24, 25, 5), 10))
    assert DynamicMargin().scores(delays_s).tolist() == [1, 3, 2, 0]


def test_extreme_regions_are_the_longest_40_percent_after_the_outliers():
    delays_s = table({29: 30, 1: 1970}, {-17: 1194, 1: 806}, {12: 1194, -1: 400, 1: 406})
    np.testing.assert_allclose(ExtremeRegions().scores(delays_s), [0, 1194, 1194], atol=1e-6)
    # A bin that lies across the region's edge counts in proportion.
    np.testing.assert_allclose(ExtremeRegions(extreme=0.3).scores(delays_s), [0, 1194, 597], atol=1e-6)


def test_most_common_takes_as_many_bins_as_pairs():
    delays_s = table({1: 100}, {1: 30, 7: 70}, {7: 40, -9: 60})
    assert MostCommon(count=1).scores(delays_s).tolist() == [100, 30, 0]
    assert MostCommon(count=2).scores(delays_s).tolist() == [100, 100, 40]


@pytest.fixture(scope="module")
def graded():
    """From best to worst, the microphones are 2, 4, 1, 3 and 0."""
    return room([0.2], [0.4], [0.6], [0.8], hiss=[0.4, 0.05, 0.01, 0.3, 0.03], seconds=4)


def test_xcorr_channels_completes_the_best_channels_before_it_takes_another(graded):
    assert chosen(graded, "xcorr_channels") == [[2, 4], [1, 2], [1, 4]]
    assert chosen(graded, {"use": "xcorr_channels", "count": 6})[3:] == [[2, 3], [3, 4], [1, 3]]


def test_xcorr_channels_passes_over_a_close_pair_that_hears_nobody_else():
    x, other = noise(4), noise(4, 9)
    audio = [other, delayed(other, 2), *(delayed(x, c) + noise(4, c, 0.03) for c in (1, 2, 3))]
    assert chosen(audio, "xcorr_pairs")[0] == [0, 1]
    assert sorted(chosen(audio, "xcorr_channels")) == [[2, 3], [2, 4], [3, 4]]


def test_the_threshold_keeps_two_thirds_of_the_best(graded):
    assert chosen(graded, "threshold") == [[1, 2], [1, 4], [2, 4]]
    assert (
        chosen(graded, {"use": "threshold", "share": 1}) == chosen(graded, {"use": "threshold", "count": 1}) == [[2, 4]]
    )
    assert chosen(graded, {"use": "baseline", "count": 2}) == [[2, 4], [2, 1]]


@pytest.mark.parametrize("selector", SELECTORS)
def test_any_selector_follows_the_threshold(graded, selector):
    assert set(np.ravel(chosen(graded, ["threshold", selector]))) == {1, 2, 4}


def test_the_baselines_reference_can_be_that_of_all_pairs():
    x, other = noise(4), noise(4, 9)
    audio = [other, delayed(other, 2), *(delayed(x, c) + noise(4, c, 0.01 * c) for c in (1, 2, 3))]
    assert chosen(audio, ["threshold", "baseline"]) == [[0, 1]]
    run = open_array(audio, RAW, recipe="rt09_threshold_baseline")
    assert run.pairs.channels.tolist() == [[2, 3], [2, 4]]


def test_coarse_delays_follow_the_seats_in_any_batches_and_either_order_of_a_pair(monkeypatch):
    audio, settings = room([1, -2], [4, 3], [0, 9], seconds=4), RAW | {"pairs": "dynamic_margin"}
    run = open_array(audio, settings)
    coarse, wanted = run.feature("coarse_delays"), Pairs(np.array([[2, 1], [0, 3]]), np.ones(2))
    found_ms = 1000 * wanted.columns(coarse.at(np.array([1.0, 3.0])), of=run.feature("xcorr"))
    np.testing.assert_allclose(found_ms, [[-3, 0], [-5, 9]], atol=0.01)
    monkeypatch.setattr(features, "BATCH", 1)
    monkeypatch.setenv("DIAR_CACHE", "off")
    np.testing.assert_allclose(open_array(audio, settings).feature("coarse_delays").values, coarse.values, atol=1e-7)


def test_the_manuals_selector_reads_the_coarse_delays():
    plugin = example("tutorial.md")
    plugin.DIAR_API, plugin.diar_pair_selectors = 1, diarcore.hookimpl(lambda: [plugin.Restless])
    audio, settings = room([1, 2], [-3, 3], seconds=4), RAW | {"pairs": {"use": "restless", "count": 1}}
    run = open_array(audio, settings, registry=diarcore.Registry({"restless": plugin}))
    assert run.pairs.channels.tolist() == [[0, 2]]


def test_another_count_or_selector_finds_the_coarse_delays_in_the_cache():
    steps = []

    class Steps(Listener):
        def finished(self, step, seconds):
            steps.append(step)

    for selector, count in [("dynamic_margin", 1), ("dynamic_margin", 2), ("kmeans_dm", 3)]:
        settings = {"pairs": selector, "pairs.count": count}
        assert len(diarcore.open_run(diarcore.SAMPLE, settings=settings, listener=Steps()).pairs) == count
    assert steps.count("coarse_delays") == 1


@pytest.mark.parametrize("k", range(2, 8))
def test_k_means_is_as_good_as_scikit_learns_and_has_its_silhouette(k):
    rng = np.random.default_rng(k)
    x = np.append(rng.normal(rng.choice([-9, -2, 0, 3, 4], 400)).round(1), 90).astype(np.float32)
    found = best_clustering(x, k, k)
    gaps = np.abs(x[:, None] - found.centres)
    assert np.sum(gaps.min(axis=1) ** 2) <= KMeans(k, n_init=5, random_state=0).fit(np.c_[x]).inertia_ * (1 + 1e-5)
    assert found.silhouette == pytest.approx(silhouette_score(np.c_[x], gaps.argmin(axis=1)), abs=1e-5)


@pytest.mark.parametrize("n", range(4, 19))
def test_k_means_is_the_best_of_all_splits(n):
    x = np.sort(np.random.default_rng(n).normal(size=n)).astype(np.float32)
    splits = (np.split(x, cuts) for cuts in itertools.combinations(range(1, n), 3))
    best = min(splits, key=lambda parts: sum(len(part) * part.var() for part in parts))
    np.testing.assert_allclose(best_clustering(x, 4, 4).centres, [part.mean() for part in best], atol=1e-6)


def test_the_silhouette_finds_the_planted_number_of_clusters():
    x = np.random.default_rng(0).normal(np.repeat([0, 1, 2, 4, 7], 50), 0.05).astype(np.float32)
    np.testing.assert_allclose(best_clustering(x, 4, 7).centres, [0, 1, 2, 4, 7], atol=0.03)
    assert best_clustering(np.ones(50, np.float32), 4, 7).silhouette == 0


def test_near_centres_fuse_by_their_sizes():
    assert fused_centres(Clustering(np.array([0, 0.8, 1.7, 5]), np.array([3.0, 1, 1, 1]), 0), 1) == [0.2, 1.7, 5]


def test_principal_components_are_scikit_learns():
    rng = np.random.default_rng(0)
    x = (rng.normal(size=(9000, 12)) @ rng.normal(size=(12, 12)) + 50).astype(np.float32)
    np.testing.assert_allclose(principal_components(x, 5), PCA(5).fit_transform(x.astype(float)), atol=1e-4)
    assert principal_components(x[:, [0, 1, 0, 1]], 8).shape == (9000, 2)
    assert principal_components(np.ones((5, 3), np.float32), 8).tolist() == [[0]] * 5


def test_pca_finds_the_one_direction_in_which_the_seats_differ():
    run = open_array(room([1, -1], [2, -2], [3, -3], seconds=4), RAW | {"pairs": {"use": "pca", "count": 1}})
    length_s = np.linalg.norm([1, 2, 3, 1, 2, 1]) / 1000
    np.testing.assert_allclose(run.feature("tdoa").at(np.array([1.0, 3.0])), [[length_s], [-length_s]], rtol=0.1)


def test_24_microphones_give_the_published_sizes_on_any_number_of_threads():
    """Half of the microphones hear only their own noise."""
    heard = room(*np.random.default_rng(0).uniform(-4, 4, (11, 10)), seconds=10)
    audio, caches = np.vstack([heard, [noise(10, 200 + c) for c in range(12)]]), [diarcore.Cache(None) for _ in "12"]
    for name, (_, size, _) in PUBLISHED.items():
        one, three = (
            open_array(audio, RAW, recipe=name, threads=n, cache=c) for n, c in zip((1, 3), caches, strict=True)
        )
        assert one.feature("tdoa").values.shape == (1000, size or 11)
        assert one.feature("tdoa").values.tobytes() == three.feature("tdoa").values.tobytes()
        if name not in ("rt09_dm", "rt09_er", "rt09_mc"):  # chance delays are long, so these need the threshold
            assert one.pairs.channels.max() < 12
        assert (len(one.pairs) == 50) == ("pca" in name)


@pytest.mark.parametrize("selector", SELECTORS)
@pytest.mark.parametrize("channels", [2, 3])
@pytest.mark.parametrize("sound", ["short", "tiny", "silent", "unshared"])
def test_little_to_choose_from_is_no_error(selector, channels, sound):
    audio = {
        "short": lambda c: np.roll(babble(1), 3 * c),
        "tiny": lambda c: noise(0.001, c),
        "silent": lambda c: np.zeros(RATE),
        "unshared": lambda c: babble(1, "ABC"[c], c),
    }[sound]
    run = open_array([audio(c) for c in range(channels)], {"align": [], "pairs": {"use": selector, "count": 9}})
    assert 1 <= len(run.pairs) <= channels * (channels - 1) // 2
    assert np.isfinite(run.feature("tdoa").values).all()
    assert len(finish(run).speakers) <= 1


@pytest.mark.parametrize(
    ("pairs", "problem"),
    [
        ("{use: kmeans_dm, min_clusters: 8}", "min_clusters, 8, is more than max_clusters, 7"),
        ("{use: most_common, bin_s: wide}", "pairs.bin_s: input should be 'auto'; or"),
        ("{use: pca, count: 0}", "pairs.count: input should be greater than 0"),
    ],
)
def test_wrong_options_are_refused(pairs, problem):
    with pytest.raises(RecipeError, match=problem):
        diarcore.load_recipe("rt09_baseline", [f"pairs={pairs}"])
