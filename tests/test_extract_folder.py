"""The folder of clips: what a rerun replaces and spares, and the command that fills it."""

from pathlib import Path

import pytest
import soundfile

from batches import install, results
from diarcore.corpus import read_corpus
from diarcore.errors import OutputError
from phrased import TURNS, extractor, listed, phrases, speech
from synthetic import RATE, noise


@pytest.fixture
def extract(tmp_path, monkeypatch, no_cache):
    monkeypatch.chdir(tmp_path)
    return extractor()


def test_a_rerun_leaves_no_stale_clip_and_spares_what_is_not_its_own(extract):
    Path("=other.wav").write_bytes(Path("talk.wav").read_bytes())
    others, first = extract("=other.wav"), extract()
    edited, copy = Path("out", first[0].path), Path("out/talk/speaker1/favourite.bak")
    copy.write_bytes(edited.read_bytes())
    edited.write_bytes(b"denoised")
    before = results(Path("out"))
    with pytest.raises(OutputError, match="edited since"):
        extract()
    assert results(Path("out")) == before
    Path("out", others[0].path).unlink()
    second = extract(settings={"cluster.turns": TURNS[:1]}, max_s=2)
    assert (edited.read_bytes(), copy.exists(), Path("out/talk/speaker2").exists()) == (b"denoised", True, False)
    edited.unlink()
    assert [row["path"] for row in listed()] == [f"./{c.path}" for c in others[1:]] + [c.path for c in second]
    Path("out/clips.csv").write_text("my notes")
    with pytest.raises(OutputError, match=r"clips\.csv"):
        extract()


def test_another_recording_of_the_same_name_does_not_take_the_clips(extract):
    for seed, episode in enumerate(("one", "two")):
        Path(episode).mkdir()
        soundfile.write(f"{episode}/audio.wav", speech(phrases(TURNS), seed=seed), RATE)
    extract("one/audio.wav")
    before = results(Path("out"))
    Path("one").rename("moved")
    with pytest.raises(OutputError, match="another recording of this name"):
        extract("two/audio.wav")
    assert results(Path("out")) == before
    assert len(extract("moved/audio.wav", max_s=2)) == 12
    soundfile.write("moved/audio.wav", speech(phrases(TURNS[:1])), RATE)
    [clip] = extract("moved/audio.wav")
    Path("out", clip.path).unlink()
    assert len(extract("two/audio.wav")) == len(listed()) == 3


def test_the_saved_recipe_is_not_replaced_while_it_is_the_one_in_use(extract):
    extract()
    with pytest.raises(OutputError, match="one of the inputs"):
        extract(recipe="out/talk/recipe.yaml", max_s=2)


def test_a_failure_half_way_leaves_the_earlier_clips(extract, monkeypatch):
    extract()
    before, contents = results(Path("out")), [b"RIFF"]
    monkeypatch.setattr("diarcore.extract.cutting.wav", lambda *_: contents.pop())
    with pytest.raises(IndexError):
        extract(max_s=2)
    assert results(Path("out")) == before


def test_the_command_on_several_recordings(diar, tmp_path):
    (tmp_path / "cut.yaml").write_text("detect: everything\ncluster: {use: cut, at_s: 9.3}\n")
    for name in ("один.wav", "two.wav"):
        soundfile.write(tmp_path / name, speech(phrases(TURNS[:2])), RATE, "FLOAT")
    (tmp_path / "bad.wav").write_text("no audio")
    command, plugin = ["extract", "один.wav", "bad.wav", "two.wav", "--recipe", "cut.yaml"], install(tmp_path / "site")
    done = diar(*command, "--keep-music", "--out", "a", status=1, **plugin)
    assert "один: 2 clips" in done.stdout
    assert "bad.wav" in done.stderr
    folders = [row["path"].rpartition("/")[0] for row in listed(tmp_path / "a")]
    assert folders == [f"{id}/speaker{n}" for id in ("two", "один") for n in (1, 2)]
    diar(*command, "--keep-music", "--out", "b", "--jobs", 2, status=1, **plugin)
    assert results(tmp_path / "a") == results(tmp_path / "b")
    assert "need a range" in diar("extract", "two.wav", "--min-length", 20, status=2).stderr


@pytest.mark.parametrize("out", ["c", "c/out", "c/ep1", "c/ep1/audio"])
def test_clips_inside_a_corpus_are_not_its_recordings_and_hide_none(extract, out):
    Path("c/ep1/audio").mkdir(parents=True)
    Path("talk.wav").rename("c/ep1/audio/ep1.wav")
    before = read_corpus("c").recordings
    clips = extract("c/ep1/audio/ep1.wav", out=out)
    Path(out, clips[0].path).write_bytes(b"denoised")
    assert [recording.id for recording in before] == ["ep1"]
    assert read_corpus("c").recordings == before


def test_silence_gives_an_empty_manifest(diar, tmp_path):
    soundfile.write(tmp_path / "quiet.wav", noise(3, level=1e-4), RATE)
    assert "No speech" in diar("extract", "quiet.wav", "--recipe", "rt09_baseline").stderr
    assert listed(tmp_path / "diar-out") == []
