"""ICSI's meetings: which channels are used, and the skew between them."""

from pathlib import Path

import numpy as np
import pytest
import soundfile

import diarcore
from corpus_files import plant, write
from diarcore.corpus import read_corpus
from diarcore.pipeline import finish
from diarcore.run import Run
from synthetic import RATE, conversation, meeting

RECIPE = diarcore.load_recipe("rt09_xcorrpairs")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("skews", [(0, 43, 341, 384), (512, 64, 3000, 0)])
def test_icsis_channels_are_aligned_to_the_sample(skews):
    """The two people sit on either side, so their delays centre on zero once the skew is out."""
    truth = conversation()
    samples = meeting(truth, {"A": (0, 10, 20, 30), "B": (30, 20, 10, 0)})
    Path("icsi/Signals/Bmr001").mkdir(parents=True)
    for name, channel, skew in zip("67EF", samples, skews, strict=True):
        soundfile.write(f"icsi/Signals/Bmr001/chan{name}.sph", channel[skew : skew - 4000], RATE, format="NIST")
    plant(Path("icsi"), "Signals/Bmr001/chan0.sph", "Signals/Bmr001/Bmr001.interaction.wav")
    write("icsi/Bmr001.rttm", diarcore.labels.format_rttm("Bmr001", truth))
    corpus = read_corpus("icsi")
    run = Run(corpus.recordings[0], RECIPE)
    assert corpus.name == "icsi"
    with_clocks = Run(corpus.recordings[0], diarcore.load_recipe(RECIPE, ["align=[start_offsets, clocks]"]))
    for channels in (run.channels, with_clocks.channels):
        assert [microphone.offset_s * RATE for microphone in channels.used] == pytest.approx(skews, abs=1)
    assert diarcore.score(run.recording.reference, finish(run).turns, collar_s=0.25).der < 2
    delays_s = run.feature("delays").at(np.array([4.0, 12.0]))
    assert np.abs(delays_s.sum(axis=0)).max() * RATE < 3 < np.abs(delays_s).min() * RATE


def test_an_icsi_folder_in_lower_case_is_still_without_its_headsets():
    plant(Path("icsi"), "bed002/chan0.sph", "bed002/chan6.sph", "bed002/chane.sph")
    [recording] = read_corpus("icsi").recordings
    assert (recording.id, [file.stem for file in recording.files]) == ("Bed002", ["chan6", "chane"])
