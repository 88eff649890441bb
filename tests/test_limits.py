"""What is past a limit is refused with a message, and what is just within it works."""

import gzip
import itertools
import re
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile
import typer
from typer.testing import CliRunner

from corpus_files import plant, rttm, write
from diarcore import Registry, Turn, limits, load_recipe, open_run, read_corpus, read_rttm, score
from diarcore.audio.headers import check_headers
from diarcore.audio.recording import ListedFile, Recording
from diarcore.cli import options
from diarcore.errors import InputError, RecipeError, UsageError
from diarcore.study.grid import read_axes
from diarcore.study.plan import make_plan
from diarcore.text import MB
from diarcore.workers import Workers

EXTENDS = "extends: rt09_xcorrpairs\n"
LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
DOCS = Path(__file__).parents[1] / "docs"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def recording(*sources):
    return Recording("talk", "talk", sources)


def silence(name, n_samples=100, channels=1, rate=16000):
    soundfile.write(name, np.zeros((n_samples, channels), np.int16), rate)
    return Path(name)


def test_channels_are_counted_over_all_files_from_their_headers():
    first, second = silence("a.wav", channels=200), silence("b.wav", channels=56)
    check_headers(recording(first, second))
    check_headers(recording(first, ListedFile(first, "again", (1, 2))))
    with pytest.raises(InputError, match=r"talk: 257 channels .* at most 256"):
        check_headers(recording(first, second, silence("c.ogg")))


def test_a_folder_of_recordings_is_not_taken_for_one():
    plant(Path("c/calls"), *(f"{n}.wav" for n in range(257)))
    with pytest.raises(InputError, match=r"these 257 files .* at most 256 channels"):
        open_run("c/calls")
    assert ["these 257 files" in str(error) for error in read_corpus("c").failures] == [True]


@pytest.mark.parametrize("rate", [16, 16_000_000])
def test_an_absurd_rate_is_refused(rate):
    with pytest.raises(InputError, match=f"a.wav: its rate is given as {rate} "):
        check_headers(recording(silence("a.wav", rate=rate)))
    with pytest.raises(InputError, match=f"its rate is given as {rate} "):
        open_run(np.zeros(100), sample_rate=rate)


@pytest.mark.parametrize("suffix", ["wav", "flac", "mp3"])
def test_length_is_refused_from_the_header(monkeypatch, suffix):
    monkeypatch.setattr(limits, "MAX_HOURS", 1 / 900)  # four seconds
    check_headers(recording(silence(f"a.{suffix}", 3 * 16000)))
    with pytest.raises(InputError, match=rf"b\.{suffix}: it lasts over"):
        check_headers(recording(silence(f"b.{suffix}", 5 * 16000)))


@pytest.mark.parametrize(("suffix", "marker", "offset"), [("flac", b"fLaC", 22), ("mp3", b"Xing", 9)])
def test_a_header_that_overstates_the_length_is_not_believed(suffix, marker, offset):
    data = bytearray(silence(f"a.{suffix}", 16000).read_bytes())
    data[data.index(marker) + offset] = 0xFF
    with av.open(write(f"a.{suffix}", bytes(data))) as container:
        assert container.duration / av.time_base > limits.MAX_HOURS * 3600
    check_headers(recording(Path(f"a.{suffix}")))


@pytest.mark.parametrize("unused", ["decode", "check_headers"], ids=["before decoding", "while decoding"])
def test_a_run_holds_its_audio_to_the_limits(monkeypatch, unused):
    monkeypatch.setattr(f"diarcore.run.{unused}", lambda _: None)
    monkeypatch.setattr(limits, "MAX_HOURS", 1 / 900)
    monkeypatch.setattr(limits, "MAX_CHANNELS", 3)
    Path("two").mkdir()
    for name in ("two/a.wav", "two/b.wav"):
        silence(name, channels=2)
    cases = {
        silence("long.mp3", 5 * 16000): "long.mp3: it lasts over",
        silence("slow.wav", rate=1): "slow.wav: its rate is given as 1 ",
        silence("wide.wav", channels=4): "wide.wav: 4 channels",
        "two": "two: 4 channels",
    }
    for path, message in cases.items():
        with pytest.raises(InputError, match=message):
            open_run(path).channels  # noqa: B018


def test_an_array_is_held_to_the_same_limits():
    with pytest.raises(InputError, match="lasts over 48 hours"):
        open_run(np.broadcast_to(0.0, 49 * 3600 * 16000), sample_rate=16000)
    with pytest.raises(InputError, match="at most 256"):
        open_run(np.zeros((257, 300)), sample_rate=16000)


def test_too_many_speakers_cannot_be_asked_for():
    assert open_run(np.zeros(9), sample_rate=16000, speakers=1000).recipe.min_speakers == 1000
    for bound in ("speakers", "min_speakers"):
        with pytest.raises(UsageError, match="At most 1,000 speakers"):
            open_run(np.zeros(9), sample_rate=16000, **{bound: 1001})


def test_labels_with_too_many_speakers_are_refused():
    with pytest.raises(InputError, match=r"a\.rttm: m: 10,001 speakers, .* at most 10,000"):
        read_rttm(write("a.rttm", "".join(rttm("m", n, n) for n in range(10_001))))
    turns = [Turn(n, n + 1, str(n)) for n in range(10_000)]
    assert score(turns, [Turn(0, 10_000, "x")]).der == pytest.approx(99.99)
    with pytest.raises(InputError, match="one side must have at most 1,000"):
        score(turns[:1001], turns)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LAUGHS, "at most 10,000 values"),
        (f"a: &a {'x' * 2000}\nb: [{'*a, ' * 600}]", "at most 10,000 values"),
        ("a: " + "[" * 100_000, "nested at most 50 deep"),
        ("#" * MB, "over 1 MB"),
        ("min_speakers: 1001", "line 2: min_speakers: at most 1,000"),
        ("score: {collar_s: 1e30}", "line 2: score.collar_s: a collar is at most 3600"),
    ],
    ids=["aliases", "aliased text", "depth", "size", "speakers", "collar"],
)
def test_a_recipe_past_a_limit_is_refused(text, message):
    with pytest.raises(RecipeError, match=message):
        load_recipe(write("a.yaml", EXTENDS + text))


def test_anchors_and_merge_keys_work():
    text = "per_corpus:\n  ami: &few {min_speakers: &n 2, max_speakers: 3}\n  icsi: {max_speakers: 9, <<: *few}\n"
    recipe = load_recipe(write("a.yaml", f"{EXTENDS}{text}pairs: {{count: *n}}"), corpus="icsi")
    assert (recipe.min_speakers, recipe.max_speakers, recipe.pairs[0].count) == (2, 9, 2)


def test_extends_has_a_longest_chain_and_no_loop():
    for n in range(33):
        write(f"{n}.yaml", f"extends: {n + 1}.yaml")
    write("33.yaml", "detect: hybrid_vad\nstreams: {mfcc: {}}\ncluster: " + load_recipe("rt09_baseline").cluster.name)
    assert load_recipe("1.yaml") == load_recipe("33.yaml")
    with pytest.raises(RecipeError, match="at most 32 links"):
        load_recipe("0.yaml")
    write("2.yaml", "extends: 0.yaml")
    with pytest.raises(RecipeError, match=r"circle: 0\.yaml > 1\.yaml > 2\.yaml > 0\.yaml"):
        load_recipe("0.yaml")


def test_a_manifest_cannot_swell():
    with pytest.raises(InputError, match="a list holds at most"):
        read_corpus(write("l.yaml", LAUGHS))
    with pytest.raises(InputError, match="unpacks to over 300 times its size"):
        read_corpus(write("recordings.jsonl.gz", gzip.compress(b"\n" * MB) * 50))


@pytest.mark.parametrize(
    "vary",
    [["a=0:1e9:1e-9"], ["a=" + ",".join(["1:2000"] * 200)], {"a": itertools.count()}, ["a=1:50", "b=1:41"]],
    ids=["range", "ranges", "endless", "product"],
)
def test_a_sweep_past_the_limit_is_never_expanded(vary):
    with pytest.raises(UsageError, match="at most 2000"):
        make_plan(["rt09_baseline"], vary=vary, registry=Registry())


def test_a_sweep_at_the_limit_is_read():
    assert len(read_axes(["a=1:2000"])[0].values) == 2000


@pytest.mark.parametrize("option", ["--jobs", "--threads"])
def test_jobs_and_threads_are_bounded(option):
    app = typer.Typer()

    @app.command()
    def command(jobs: options.Jobs = 1, threads: options.Threads = None): ...

    assert [CliRunner().invoke(app, [option, count]).exit_code for count in ("512", "513")] == [0, 2]


def test_jobs_and_threads_are_bounded_in_python_too():
    with pytest.raises(UsageError, match="at most 512"):
        Workers(jobs=513)
    with pytest.raises(UsageError, match="at most 512"):
        open_run(np.zeros(9), sample_rate=16000, threads=513)


def test_the_manual_states_every_limit():
    figures = set(re.findall(r"\d[\d,]*\d|\d", (DOCS / "limits.md").read_text("utf-8")))
    assert {f"{value:,.0f}" for name, value in vars(limits).items() if name.isupper()} <= figures
