"""`diar train music` and its label files."""

import json

import numpy as np
import pytest
import soundfile
from diarcore._bundled.diar_music.labels import classes_of, label_files, read_labels
from diarcore._bundled.diar_music.model import CLASSES, SHIPPED
from diarcore._bundled.diar_music.training import Examples
from diarcore._bundled.diar_music.validation import split

import diarcore
from diarcore.audio.recording import Recording
from diarcore.errors import InputError
from diarcore.timeline import Region
from shows import share, tune
from spoken import voice
from synthetic import RATE, noise


def programme(seed):
    """Speech, music and a hiss, ten seconds of each."""
    return np.r_[np.resize(voice("ABC"[seed]), 10 * RATE), 0.05 * tune(10, seed), noise(10, seed, 0.05)] + noise(
        30, 9, 3e-4
    )


def found(model):
    settings = [f"detect.music.model={model}"] if model else []
    run = diarcore.open_run(programme(2), "coralrom_music", sample_rate=RATE, settings=settings)
    return [region for region in run.regions if region.label != "speech"]


@pytest.fixture
def shows(tmp_path):
    """Their owner calls the hiss music."""
    for seed, name in enumerate(["one", "Café два"]):
        soundfile.write(tmp_path / f"{name}.wav", programme(seed), RATE)
        (tmp_path / f"{name}.txt").write_text("0\t10\tspeech\n10\t30\tmusic\n")
    return "one.wav", "Café два.wav"


def test_adapting_learns_the_labels_and_keeps_the_other_classes(diar, shows, tmp_path):
    soundfile.write(tmp_path / "bare.wav", noise(1), RATE)
    done = diar("train", "music", *shows, "bare.wav")
    assert "with no file of labels: bare" in done.stderr
    assert "does worse" not in done.stderr
    assert "2 folds by recording" in done.stdout
    row = next(line.split() for line in done.stdout.splitlines() if line.startswith("music"))
    assert row[1] == "40"
    assert float(row[2]) < 60 < 90 < min(map(float, row[3:]))
    model = tmp_path / "diar-out/music.json"
    assert share(found(None), "music", 20, 30) < 0.1 < 0.7 < share(found(model), "music", 20, 30)
    own, shipped = (json.loads(path.read_text())["classes"] for path in (model, SHIPPED))
    assert [name for name in CLASSES if own[name]["means"] != shipped[name]["means"]] == ["speech", "music"]


def test_a_fresh_model_has_only_the_labelled_classes_and_the_same_bytes_each_time(diar, shows, tmp_path):
    assert "will never find them" in diar("train", "music", *shows, "--fresh", "--out", "a").stderr
    (tmp_path / "labels").mkdir()
    for name in ("ONE.music.txt", "Café два.csv"):
        (tmp_path / "labels" / name).write_text("10,30,Music\n")
    diar("train", "music", *shows, "--fresh", "--out", "b", "--labels", "labels", "--rest", "speech")
    assert (tmp_path / "a/music.json").read_bytes() == (tmp_path / "b/music.json").read_bytes()
    regions = found(tmp_path / "a/music.json")
    assert [region.label for region in regions] == ["music"]
    assert share(regions, "music", 0, 10) < 0.1 < 0.9 < share(regions, "music", 10, 30)


def test_a_model_that_is_worse_than_the_shipped_one_says_so(diar, shows, tmp_path):
    """The second file's labels are out of step with its sound."""
    (tmp_path / "one.txt").write_text("0 10 speech\n10 20 music\n20 30 noise\n")
    (tmp_path / "Café два.txt").write_text("0 10 noise\n10 20 speech\n20 30 music\n")
    assert "does worse on your labels" in diar("train", "music", *shows, "--fresh").stderr


@pytest.mark.parametrize(
    ("text", "status", "message"),
    [
        (None, 2, "No labels were found"),
        ("10 20 music", 1, "--fresh takes 3 s of a class with speech"),
        ("10000 20000 music", 1, "Give times in seconds"),
    ],
)
def test_labels_that_teach_nothing(diar, shows, tmp_path, text, status, message):
    (tmp_path / "one.txt").write_text(text) if text else (tmp_path / "one.txt").unlink()
    assert message in diar("train", "music", "one.wav", "--fresh", status=status).stderr
    assert not (tmp_path / "diar-out/music.json").exists()


@pytest.mark.parametrize(
    "text",
    [
        "1.500000\t4.000000\tmusic\n\\\t100.0\t3000.0\n5.0\t5.0\ta point\n6\t9.25\tspeech_with_music\n",
        "\ufeff1,5\t4\tMusic\r\n\r\n6\t9,25\tSpeech + Music\r\n",
        "# mine\n1.5  4 music\n6 9.25 speech with music",
        "1,5 4,0 music\n6 9,25 bed",
        'start,end,label\n1.5,4,"music"\n6, 9.25, speech with music\n,,\n',
        "sep=;\nStart;End;Label\n1,5;4;MUSIC;\n6;9,25;speech+music;\n",
    ],
)
def test_label_files_as_people_save_them(tmp_path, text):
    (path := tmp_path / "labels.txt").write_bytes(text.encode())
    assert read_labels(path) == [Region(1.5, 4, "music"), Region(6, 9.25, "speech_with_music")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0 1 music\n1 2 musik", "line 2: the label 'musik' is not a class. Did you mean 'music'?"),
        ("20 5 music", "line 1: it ends at 5, before its start"),
        ("0:10 0:20 music", "line 1: the start '0:10' is not a time"),
        ("start,duration,label\n1,5,music", "not its duration"),
        ("a transcript of the show", "the start 'a' is not a time"),
        ("12", "expected a start, an end and a label"),
    ],
)
def test_faults_in_label_files(tmp_path, text, message):
    (path := tmp_path / "labels.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        read_labels(path)


def test_labels_that_overlap_add_up():
    regions = [Region(0, 0.3, "speech"), Region(0.1, 0.2, "music"), Region(0.2, 0.4, "noise")]
    expected = ["speech", "speech_with_music", "speech_with_noise", "noise"]
    assert classes_of(regions, 5).tolist() == [*map(CLASSES.index, expected), -1]


def test_two_label_files_for_one_recording_are_refused(tmp_path):
    for name in ("show.txt", "show.csv"):
        (tmp_path / name).touch()
    with pytest.raises(InputError, match="could each be the labels of show"):
        label_files([Recording("show", "show", (tmp_path / "show.wav",))], None)


def test_folds_keep_recordings_whole_unless_a_class_would_be_lost():
    def of(*classes):
        return [Examples(np.zeros((100, 1)), np.full(100, own)) for own in classes]

    folds, whole = split(of(0, 3, 0, 3), 2)
    assert whole
    assert [[part.classes[0] for part in fold] for fold in folds] == [[3, 0], [3, 0]]
    folds, whole = split(of(0, 3), 4)
    assert not whole
    assert [[len(part.classes) for part in fold] for fold in folds] == [[25, 25]] * 4
