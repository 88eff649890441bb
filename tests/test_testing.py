"""Each check of `diarcore.testing` catches a component that is broken in that one way."""

import itertools
import random
import time
from dataclasses import replace
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest
from pydantic import Field, field_validator

import diarcore
from diarcore import Turn
from diarcore import components as kinds
from diarcore.audio.recording import Channels, Recording
from diarcore.audio.signal import Moved, Signal, Track
from diarcore.result import Diarization, Voice
from diarcore.testing import (
    ContractError,
    check_command,
    check_component,
    check_plugin,
    check_recipe,
    conversation,
    make_pairs,
    make_result,
    make_scores,
    whole,
)
from diarcore.timeline import Frames, Region


def made(kind, call, **members):
    namespace = {"__doc__": "Broken.", "__module__": __name__, "name": "broken", **members}
    return type("Broken", (kind,), namespace | {"__call__": lambda self, *a, **k: call(*a, **k)})()


def frames(run, dtype=np.float32, hop_s=0.1, value=0.0):
    return Frames(np.full((run.enhanced.n_frames(1600), 2), value, dtype), hop_s, 0.05)


def moved(signal, **how):
    return Signal(tuple(Moved(track, **how) for track in signal.tracks))


def sorted_in_place(candidates, run):
    candidates.xcorr[:] = -np.sort(candidates.xcorr)
    return candidates


def scaled_in_place(run):
    run.feature("mfcc").values[:] *= 2
    return frames(run)


class Restarting(Track):
    """Forgets where it is at each block."""

    def __init__(self, source):
        self.source, self.n_samples = source, source.n_samples

    def fill(self, out, start):
        self.source.fill(out, start)
        out[:1] = 1


def shares(run, speech, min_speakers, **_):
    names = itertools.cycle(map(str, range(min_speakers)))
    return Diarization(tuple(Turn(start, end, next(names)) for start, end in speech))


def gap(a, b):
    return float(np.abs(a.data[0].mean(axis=0) - b.data[0].mean(axis=0))[:19].mean())


scratch = []


def shared_scratch(a, b):
    scratch.append(gap(a, b))
    time.sleep(0.02)
    return 0.5 - scratch.pop(0) - len(scratch)


def names(result):
    return [speaker.name for speaker in result.speakers]


def with_turn(*turn):
    return lambda diarization, run: Diarization((Turn(*turn),))


A, F, P, B = kinds.Aligner, kinds.Filter, kinds.PairSelector, kinds.Beamformer
X, D, C, R = kinds.FeatureExtractor, kinds.Detector, kinds.Clusterer, kinds.Refiner
M, S, W, READER = kinds.Distance, kinds.Segmenter, kinds.Writer, kinds.CorpusReader

BROKEN = {
    "must have a `name`": made(P, lambda c, run: c, name="my selector"),
    "must have a docstring, which": made(P, lambda c, run: c, __doc__=None),
    "option count must have a docstring": made(P, lambda c, run: c, count=3, __annotations__={"count": int}),
    "called `use`": made(P, lambda c, run: c, use="x", __annotations__={"use": str}),
    "Two pair selectors are called 'pca'": made(P, lambda c, run: c, name="pca"),
    "no feature extractor is called 'mfc'": made(P, lambda c, run: c, needs=lambda self: ("mfc",)),
    "lacks 'mfcc'": made(X, lambda run: run.feature("mfcc")),
    "must not change its arguments": made(P, sorted_in_place),
    "must not change the run's features.mfcc": made(X, scaled_in_place, needs=lambda self: ("mfcc",)),
    "must be finite": made(X, lambda run: frames(run, value=np.nan)),
    "not NaN or infinite": made(X, lambda run: {"mine": np.array([np.inf])}, gives=dict),
    "given silence: every number": made(X, lambda run: frames(run, value=1 if whole(run.enhanced).any() else -np.inf)),
    "given one microphone: it must not fail": made(X, lambda run: run.filtered.tracks[1] and frames(run)),
    "given a clip of 0.2 s: it must not fail": made(X, lambda run: whole(run.enhanced)[0, 8000] * 0 or frames(run)),
    "same input must give the same output": made(X, lambda run: frames(run, value=random.random())),
    "states as `gives`, Frames, not ndarray": made(X, lambda run: frames(run).values),
    "float32 array of": made(X, lambda run: frames(run, np.float64)),
    "frames must cover": made(X, lambda run: frames(run, hop_s=100)),
    "must return Channels, not Signal": made(A, lambda c, run: c.signal),
    "a track for each microphone": made(A, lambda c, run: replace(c, signal=c.signal.select([0]))),
    "used, or dropped with a reason": made(A, lambda c, run: Channels(c.signal, c.used)),
    "offset_s must tell": made(A, lambda c, run: replace(c, signal=moved(c.signal, delay=800))),
    "must return 4 channel": made(F, lambda s, run: s.select([0])),
    "samples came in": made(F, lambda s, run: Signal.from_array(whole(s)[:, :-1])),
    "moved the sound by +0.032 s": made(F, lambda s, run: Signal.from_array(np.roll(whole(s), 512, axis=1))),
    "let speech through": made(F, lambda s, run: moved(s, gain=0)),
    "in whichever blocks": made(F, lambda s, run: Signal(tuple(map(Restarting, s.tracks)))),
    "must return 1 channel": made(B, lambda s, run: s),
    "at least one pair": made(P, lambda c, run: c.select(c.xcorr > 2)),
    "given two microphones: it must choose at least": made(P, lambda c, run: c.select(np.arange(1, len(c)))),
    "channels must be (n_pairs, 2)": made(P, lambda c, run: replace(c, channels=c.channels[:1])),
    "after another selector: it must choose among": made(P, lambda c, run: run.feature("xcorr")),
    "each at most once": made(P, lambda c, run: c.select(np.array([0, 0]))),
    "a projection must be": made(P, lambda c, run: replace(c, projection=np.ones((1, 2)))),
    "n_components must be": made(P, lambda c, run: replace(c, n_components=0)),
    "a list of Region": made(D, lambda run: [(0, 1)]),
    "`labels` must list": made(D, lambda run: [Region(0, 0.1, "music")]),
    "score must be from 0 to 1": made(D, lambda run: [Region(0, 0.1, "speech", 7)]),
    "times must be seconds": made(D, lambda run: [Region(0, 16000, "speech")]),
    "all of `speech`, not only": made(C, lambda run, train, **k: shares(run, list(train)[1:], 1)),
    "here 1 to 1, and found 2": made(C, lambda run, speech, **k: shares(run, speech, 2)),
    "here 3 to 3, and found 1": made(C, lambda run, speech, **k: shares(run, speech, 1)),
    "`uses_streams = True`": made(C, lambda run, **k: run.streams and shares(run, **k)),
    "must return Diarization, not tuple": made(R, lambda d, run: d.turns),
    "must each be a Turn": made(R, lambda d, run: Diarization(((0, 1, "A"),))),
    "label must be text": made(R, with_turn(0, 0.1, 3)),
    "confidence must be": made(R, with_turn(0, 0.1, "A", 80)),
    "nested lists": made(R, lambda d, run: replace(d, voices={"A": Voice("mine", {"mean": np.ones(3)})})),
    "and one speaker: it must not fail": made(R, lambda d, run: replace(d, turns=(d.turns[1],))),
    "positive for one speaker": made(M, gap),
    "must return float or floating": made(M, lambda a, b: np.array([0.5 - gap(a, b)])),
    "from several threads": made(M, shared_scratch),
    "a cluster of one frame": made(M, lambda a, b: 0.5 - gap(a, b) + 0 / (b.n_frames - 1)),
    "an integer for each": made(S, lambda s: s.log_likelihoods.max(axis=1)),
    "index of a cluster": made(S, lambda s: s.log_likelihoods.argmax(axis=1) + 1),
    "far likelier it must win": made(S, lambda s: s.log_likelihoods.argmin(axis=1)),
    "suffix must end a file's name": made(W, lambda r: "", suffix="/../x.txt"),
    "must return str or bytes": made(W, names, suffix=".txt"),
    "given no speech: it must not fail": made(W, lambda r: names(r)[0], suffix=".txt"),
    "valid JSON": made(W, lambda r: "[" + ",".join(f'"{name}"' for name in names(r)) + "]", suffix=".x.json"),
    "valid XML": made(W, lambda r: f"<a>{' '.join(names(r))}</a>", suffix=".xml"),
    "became a tag. Use html.escape": made(W, lambda r: f"<script>{names(r)}</script>", suffix=".html"),
    "became a tag.": made(W, lambda r: repr(names(r)), suffix=".vtt"),
    "broke its row": made(W, lambda r: "".join(f"1,{name}\n" for name in names(r)), suffix=".csv"),
    "spreadsheet would run": made(W, lambda r: "".join(f"1,{name[:4]}\n" for name in names(r)), suffix=".csv"),
    "started a line of its own": made(W, lambda r: "\n".join(names(r)), suffix=".txt"),
    "must not write files": made(W, repr, suffix=".txt", render=lambda s, r, _, to: (to / "x").touch() or ""),
    "for what is not its own": made(READER, lambda path: [Recording("a", "a", (f,)) for f in path.glob("*.wav")]),
}


@pytest.mark.parametrize("told", BROKEN)
def test_a_broken_contract_is_told(told):
    with pytest.raises(ContractError) as caught:
        check_component(BROKEN[told])
    assert str(caught.value).startswith(f"The {BROKEN[told].kind} Broken: ")
    assert told in str(caught.value)


def test_what_says_that_it_is_random_may_be():
    check_component(made(X, lambda run: frames(run, value=random.random()), cacheable=False))


def test_a_feature_of_its_own_type_may_have_gaps():
    check_component(made(X, lambda run: {"mine": np.array([np.nan])}, gives=dict))


def test_a_class_is_not_a_component():
    with pytest.raises(ContractError, match=r"such as Mine\(\)"):
        check_component(Optional)


class Optional(kinds.PairSelector):
    """Null in a recipe means the default, so None cannot be saved."""

    name = "optional"
    count: int | None = Field(3, description="How many.")

    def __call__(self, candidates, run):
        return candidates


class Doubling(Optional):
    """Changes each time that it is read."""

    @field_validator("count")
    @classmethod
    def double(cls, count):
        return 2 * count


@pytest.mark.parametrize("component", [Optional(count=None), Doubling(count=1)])
def test_options_must_survive_the_recipe(component):
    check_component(Optional(count=2))
    with pytest.raises(ContractError, match=r"survive the saved recipe, and count = .* came back as"):
        check_component(component)


@pytest.mark.parametrize(
    ("found", "told"),
    [
        ([], "must find a Recording"),
        ([Recording("a b", "a b", (Path(__file__),))], "Use safe_id"),
        ([Recording("a", "a", (Path(__file__),))] * 2, "its own id"),
        ([Recording("a", "a", (Path("absent.wav"),))], "files that exist"),
    ],
)
def test_a_reader_is_tried_on_its_corpus(tmp_path, found, told):
    with pytest.raises(ContractError, match=told):
        check_component(made(READER, lambda path: found if path == tmp_path else []), example=tmp_path)


def test_a_reader_has_no_required_option():
    class Needy(type(made(READER, lambda path: []))):
        """Cannot be asked about a folder."""

        root: str = Field(description="Where.")

    with pytest.raises(ContractError, match="no required option"):
        check_component(Needy(root="x"))


@pytest.mark.parametrize(
    ("members", "told"),
    [
        ({"DIAR_API": 0}, "DIAR_API = 1"),
        ({}, "must have a hook"),
        ({"diar_selectors": list}, "diar_selectors is not a hook"),
        ({"diar_filters": lambda: []}, "marked with @diarcore.hookimpl"),
        ({"diar_filters": diarcore.hookimpl(lambda: [Optional])}, "subclasses of Filter"),
        ({"diar_pair_selectors": diarcore.hookimpl(lambda: [type(BROKEN["at least one pair"])])}, "at least one pair"),
        ({"diar_recipes": diarcore.hookimpl(lambda: [Path("absent.yaml")])}, "file that exists"),
        ({"diar_commands": diarcore.hookimpl(lambda: [lambda: None])}, "which is its help"),
    ],
)
def test_a_plugins_module_is_checked_with_all_that_it_offers(members, told):
    plugin = ModuleType("diar_mine")
    vars(plugin).update({"DIAR_API": 1} | members)
    with pytest.raises(ContractError, match=told):
        check_plugin(plugin)


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("extends: rt09_baseline", "first line must be a comment"),
        ("# Mine.\nextends: rt09_baseline\npairs: nothing", "no pair selector is called 'nothing'"),
        ("# Mine.\nextends: rt09_baseline\nalign: {use: timeline, file: a.mp4}", "not among its files"),
    ],
)
def test_a_recipe_is_loaded_and_run(tmp_path, text, told):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(ContractError, match=told):
        check_recipe(tmp_path / "mine.yaml")


def test_a_command_must_suit_typer():
    def mine(what: "OnlyForMypy"):  # noqa: F821
        """Its annotation cannot be read when it runs."""

    with pytest.raises(ContractError, match="The command mine: it must not fail"):
        check_command(mine)


def test_the_builders_plant_what_they_are_given():
    turns = conversation("BAB", turn_s=2, pause_s=1)
    assert [(s.name, s.talk_s, s.n_turns) for s in make_result(turns).speakers] == [("B", 4, 2), ("A", 2, 1)]
    scores = make_scores(turns, margin=20)
    assert scores.log_likelihoods.argmax(axis=1).tolist() == [0] * 100 + [1] * 100 + [0] * 100
    assert scores.times_s[[0, 100]] == pytest.approx([1.01, 4.01])
    pairs = make_pairs({(0, 1): 0.2, (1, 2): 0.7})
    assert pairs.best(1, by=pairs.xcorr).channels.tolist() == [[1, 2]]
