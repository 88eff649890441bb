"""The glottal plugin in use: odd audio, repeatability, joining, its recipes, overlap, and life without pysptk."""

import os

import numpy as np
import pytest
import soundfile
from diarcore._bundled.diar_glottal import glottis, pitch, rapt

import diarcore
from diarcore import Turn
from diarcore.cache.code import Code
from diarcore.errors import RecipeError
from diarcore.labels import format_rttm
from diarcore.timeline import Spans
from synthetic import RATE, babble, conversation, meeting, noise
from vowels import STREAMS, analysed, flow, vowel

INSTALL = 'pip install pysptk "setuptools<81"'
ODD_AUDIO = {
    "silence": lambda: np.zeros(RATE, np.float32),
    "noise": lambda: noise(1),
    "10 ms": lambda: vowel(flow(200))[:160],
    "odd length": lambda: vowel(flow(200))[:401],
    "very quiet": lambda: 1e-25 * vowel(flow(120)),
    "clipped": lambda: (100 * vowel(flow(120))).clip(-1, 1),
    "pure tone": lambda: np.sin(2 * np.pi * 200 * np.arange(RATE) / RATE),
    "constant": lambda: np.full(RATE, 0.5),
    "clicks": lambda: 1.0 * (np.arange(RATE) % 160 == 0),
}


def all_values(samples, **options):
    run = analysed(samples, {"align": []}, **options)
    return {name: run.feature(name).values for name in STREAMS}


@pytest.mark.parametrize("kind", ODD_AUDIO)
def test_any_audio_gives_finite_frames_every_10_ms(kind):
    samples = ODD_AUDIO[kind]()
    run = analysed(samples, {"align": [], "features.naq.unvoiced": "bridged"})
    for name, size in STREAMS.items():
        frames = run.feature(name)
        assert (frames.values.shape, frames.values.dtype) == ((-(-len(samples) // 160), size), np.float32)
        assert (frames.hop_s, frames.first_centre_s) == (0.01, 0.005)
        assert np.isfinite(frames.values).all()
        assert kind not in ("silence", "noise") or not frames.values.any()
    lsf = run.feature("lsf").values
    assert (np.diff(lsf[lsf.any(axis=1)]) > 0).all()


def test_values_do_not_depend_on_what_anyone_gave_pysptk_before(no_cache):
    samples, theirs = babble(2), []
    first = all_values(samples)
    for lengths in ([1001], [1000], [3333, 777], [999, 4000]):
        for length in lengths:
            rapt.load()(1000 * babble(1, "B")[:length], RATE, 160)
        theirs.append(rapt.load()(3000 * samples, RATE, 160))
        again = all_values(samples)
        assert all(np.array_equal(first[name], again[name]) for name in STREAMS)
    assert not np.array_equal(*theirs[:2]), "pysptk no longer keeps state, so rapt.py's probes can go"


def test_threads_change_nothing_and_block_cuts_next_to_nothing(no_cache, monkeypatch):
    samples = meeting(conversation("AB", 2.0, 0.5))[0]
    whole = all_values(samples)
    monkeypatch.setattr(glottis, "BLOCK_FRAMES", 37)
    assert all(np.allclose(values, whole[name], atol=1e-4) for name, values in all_values(samples).items())
    monkeypatch.setattr(pitch, "BLOCK_FRAMES", 83)
    one, four = all_values(samples, threads=1), all_values(samples, threads=4)
    for name in STREAMS:
        assert np.array_equal(one[name], four[name])
        assert np.isclose(one[name], whole[name], atol=0.01).mean() > 0.995


@pytest.mark.parametrize(("name", "other"), [("harmonics", "lif0"), ("hnr", "lf0"), ("dlif0", "lif0")])
def test_a_stream_is_joined_with_the_pitch(name, other):
    samples = np.concatenate([babble(0.5), noise(0.3)])
    alone, joined = all_values(samples), analysed(samples, {f"features.{name}.join": other}).feature(name)
    assert np.array_equal(joined.values, np.hstack([alone[name], alone[other]]))


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("features.f0.max_hz=100", "at least twice min_hz"),
        ("features.glottis.tract_order=17", "multiple of 2"),
        ("features.hnr.join=mfcc", "'lif0'"),
        ("features.lif0.join=lif0", "need each other"),
    ],
)
def test_wrong_settings_are_refused(setting, message):
    with pytest.raises(RecipeError, match=message):
        diarcore.load_recipe("coralrom_lif0", [setting])


@pytest.mark.parametrize(
    ("recipe", "stream", "gaussians", "weight", "size"),
    [("lif0", "lif0", 1, 0.15, 1), ("hnr", "hnr", 2, 0.1, 4), ("harmonics", "harmonics", 5, 0.2, 10)],
)
def test_the_recipes_model_the_published_streams(recipe, stream, gaussians, weight, size):
    samples = meeting(conversation("ABAB"))
    run = diarcore.open_run(samples, f"coralrom_{recipe}", sample_rate=RATE)
    assert [(s.name, s.gaussians, s.weight, s.frames.values.shape[1]) for s in run.streams] == [
        ("mfcc", 5, pytest.approx(1 - weight), 19),
        (stream, gaussians, pytest.approx(weight), size),
    ]


def test_pitch_alone_tells_two_people_apart():
    truth = conversation("ABAB")
    settings = {"streams.mfcc": None, "streams.lif0.weight": 1, "max_speakers": 2}
    result = diarcore.diarize(meeting(truth), "coralrom_lif0", sample_rate=RATE, settings=settings)
    said = [next(t.speaker for t in result.turns if t.start_s < turn.start_s + 3 < t.end_s) for turn in truth]
    assert said[0] == said[2] != said[1] == said[3]


def test_overlap_is_learnt_from_glottal_streams_on_one_microphone(diar, tmp_path):
    (corpus := tmp_path / "corpus").mkdir()
    turns = [Turn(1, 9, "A"), Turn(6, 14, "B"), Turn(15, 23, "B"), Turn(20, 28, "A")]
    for seed in (1, 2):
        soundfile.write(corpus / f"show{seed}.wav", meeting(turns, seed=seed)[0], RATE)
        (corpus / f"show{seed}.rttm").write_text(format_rttm(f"show{seed}", turns))
    done = diar("train", "overlap", "--corpus", corpus, "--features", "lif0,hnr", "--count", 6)
    assert "pkg_resources" not in done.stderr
    detect = ["hybrid_vad", {"use": "overlap", "model": str(tmp_path / "diar-out" / "overlap.json")}]
    run = diarcore.open_run(meeting(turns, seed=3), "coralrom_baseline", sample_rate=RATE, settings={"detect": detect})
    found, truth = Spans.of(r for r in run.regions if r.label == "overlap"), Spans([(6, 9), (20, 23)])
    assert (truth & found).duration_s > 0.6 * max(truth.duration_s, found.duration_s)


def test_the_cache_sees_a_new_installation_of_pysptk():
    def code(installed):
        return Code(lambda path: (0, 0, installed if path.parent.name == "pysptk" else 0, 0)).of(pitch.F0)

    assert code(1) == code(1) != code(2)


@pytest.mark.parametrize("hidden", ["pysptk", "pkg_resources"])
def test_a_recipe_says_how_to_install_what_it_lacks_before_any_audio_is_opened(hidden, diar, tmp_path):
    (tmp_path / "show.wav").write_text("not audio")
    done = diar("recipe", "coralrom_lif0", "show.wav", status=2, **hiding(hidden, tmp_path))
    assert INSTALL in " ".join(done.stderr.split())
    assert not (tmp_path / "diar-out").exists()


def test_all_else_works_without_pysptk(diar, tmp_path):
    environment = hiding("pysptk", tmp_path)
    listed = diar("list", **environment)
    assert ("lsfsource" in listed.stdout, "coralrom_hnr" in listed.stdout, listed.stderr) == (True, True, "")
    soundfile.write(tmp_path / "show.wav", meeting(conversation("AB"))[0], RATE)
    diar("recipe", "coralrom_baseline", "show.wav", **environment)
    assert (tmp_path / "diar-out" / "show.rttm").read_text().startswith("SPEAKER show")


def hiding(module, tmp_path):
    """The environment of a command that cannot import it."""
    (folder := tmp_path / "hidden").mkdir()
    (folder / f"{module}.py").write_text(f"raise ModuleNotFoundError('No module named {module}')")
    return {"PYTHONPATH": os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))}
