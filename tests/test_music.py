"""The music detector and its shipped model, which heard none of these voices or pieces."""

import json
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
from diarcore._bundled.diar_music import statistics
from diarcore._bundled.diar_music.hmm import decode
from diarcore._bundled.diar_music.model import CLASSES, SHIPPED
from diarcore._bundled.diar_music.tracks import PERIODS, PHRASE, _repetition

import diarcore
from diarcore.errors import RecipeError
from diarcore.extract.rules import Rules, for_extraction
from diarcore.timeline import Spans
from shows import share, shared, show, tune
from spoken import voice
from synthetic import RATE, SHARED, needs_shared, noise

FORMAT_1 = Path(__file__).with_name("music_format_1.json")


def opened(samples, *settings, rate=RATE):
    return diarcore.open_run(samples, "coralrom_music", sample_rate=rate, settings=settings)


def detected(samples, *settings, rate=RATE):
    return [region for region in opened(samples, *settings, rate=rate).regions if region.label != "speech"]


def synthetic_show():
    return show(np.resize(np.concatenate([voice(name) for name in "ABC"]), 30 * RATE), tune(20))


def reader(seconds=30):
    return shared(f"voices/{min(path.name for path in (SHARED / 'voices').iterdir())}", seconds)


def test_music_is_reported_and_is_nobody_s_turn(diar, tmp_path):
    soundfile.write(tmp_path / "show.wav", synthetic_show(), RATE)
    diar("recipe", "coralrom_music", "show.wav")
    result = json.loads((tmp_path / "diar-out/show.json").read_text())
    regions = [diarcore.timeline.Region(**region) for region in result["regions"]]
    assert share(regions, "music", 10, 20) > 0.9
    assert share(regions, "speech_with_music", 20, 30) > 0.8
    assert share(regions, "noise", 40, 50) > 0.9
    turns = Spans((turn["start_s"], turn["end_s"]) for turn in result["turns"])
    assert (turns & Spans([(10, 20)])).duration_s < 0.5
    assert (turns & Spans([(0, 10), (20, 40)])).duration_s > 28.5
    baseline = diarcore.diarize(tmp_path / "show.wav", "coralrom_baseline")
    assert (Spans.of(baseline.turns) & Spans([(10, 20)])).duration_s > 5


@needs_shared
@pytest.mark.parametrize("piece", ["macroform-cold_day", "manolo_camp-morning_coffee", "reno_project-system"])
def test_real_music_alone_and_under_a_voice(piece):
    regions = detected(show(reader(), shared(f"music/{piece}.opus", 20)))
    assert share(regions, "music", 10, 20) > 0.9
    assert share(regions, "speech_with_music", 20, 30) > 0.8
    assert share(regions, "speech_with_music", 0, 9) == share(regions, "speech_with_music", 32, 40) == 0


@needs_shared
def test_noise_under_a_voice_is_kept_as_speech():
    samples = reader() + np.r_[noise(15, 1, 0.003), noise(15, 2, 0.5)]
    regions = detected(0.03 * samples)
    assert {region.label for region in regions} == {"speech_with_noise"}
    assert share(regions, "speech_with_noise", 0, 14) < 0.1 < 0.9 < share(regions, "speech_with_noise", 15, 30)


@needs_shared
def test_a_real_meeting_keeps_its_speech():
    run = diarcore.open_run(SHARED / "real/ES2002a", "coralrom_music")
    speech = Spans.of(diarcore.read_rttm(SHARED / "real/ES2002a.rttm")["ES2002a"].turns)
    taken = Spans.of(region for region in run.regions if region.label in ("music", "noise"))
    assert (taken & speech).duration_s < 0.01 * speech.duration_s


@pytest.mark.parametrize(("gain", "rate"), [(1e-3, RATE), (8, RATE), (1, 8000)])
def test_gain_and_rate_change_nothing(gain, rate):
    samples = synthetic_show()
    usual, changed = detected(samples), detected(gain * soxr.resample(samples, RATE, rate), rate=rate)
    assert [region.label for region in changed] == [region.label for region in usual] != []
    assert [region.start_s for region in changed] == pytest.approx([region.start_s for region in usual], abs=0.25)


def test_blocks_leave_no_seams(monkeypatch, no_cache):
    whole = opened(synthetic_show()).feature("music_statistics").values
    monkeypatch.setattr(statistics, "BLOCK", 130)
    assert np.abs(opened(synthetic_show()).feature("music_statistics").values - whole).max() < 0.02


def test_repetition_against_its_definition():
    values, half = np.random.default_rng(0).standard_normal((400, 3), np.float32), PHRASE // 2

    def cosine(*centres):
        a, b = (values[t - half : t + half + 1].ravel() for t in centres)
        return a @ b / np.sqrt((a @ a + 1) * (b @ b + 1))

    expected = [max(cosine(200, 200 + side * period) for period in range(*PERIODS)) for side in (-1, 1)]
    assert _repetition(values)[200] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("samples", [noise(0.004), noise(0.3), np.r_[np.zeros(20 * RATE), tune(4), np.zeros(RATE)]])
def test_scraps_and_digital_silence(samples):
    run = opened(0.1 * samples, "align=[]")
    assert np.isfinite(run.feature("music_statistics").values).all()
    assert share(run.regions, "music", 0.5, 19) == share(run.regions, "noise", 0.5, 19) == 0


def test_a_silent_recording_is_no_noise():
    assert detected(np.zeros(5 * RATE), "align=[]") == []


def chances(*stretches):
    """From (class, steps, its lead in log-odds)."""
    return np.concatenate([np.tile(lead * (np.array(CLASSES) == name) - lead, (n, 1)) for name, n, lead in stretches])


def test_a_higher_insertion_lets_a_doubtful_change_through():
    doubtful = chances(("speech", 100, 9.0), ("music", 25, 3.7), ("speech", 100, 9.0))
    found = [np.flatnonzero(decode(doubtful, insertion) == CLASSES.index("music")) for insertion in (5, 15)]
    assert (found[0].tolist(), found[1].tolist()) == ([], list(range(100, 125)))


def test_the_options_reach_the_decoder():
    samples = synthetic_show()
    assert share(detected(samples, "detect.music.caution=-20"), "music", 20, 30) > 0.5
    assert share(detected(samples, "detect.music.sensitivity=20"), "speech_with_music", 0, 8) > 0.5
    assert len(detected(samples, "detect.music.insertion=-100")) <= 1
    assert all(r.end_s - r.start_s > 11.9 for r in detected(samples, "detect.music.min_duration_s=24"))


def test_a_model_of_format_1_still_opens():
    regions = detected(synthetic_show(), f"detect.music.model={FORMAT_1}")
    assert [region.label for region in regions] == ["music"]
    assert share(regions, "music", 10, 20) > 0.9 > 0.1 > share(regions, "music", 0, 10)


def test_extraction_listens_for_beds_with_the_shipped_model_if_the_recipe_s_knows_none():
    def added(model):
        recipe = diarcore.load_recipe("coralrom_music", [f"detect.music.model={model}"])
        return for_extraction(recipe, Rules(), diarcore.Registry(), pytest.fail)[1]

    assert added(SHIPPED) is None
    assert share(added(FORMAT_1)(opened(synthetic_show())), "speech_with_music", 20, 30) > 0.8


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda model: "RIFF", "is not JSON"),
        (lambda model: "[]", "is not a music model"),
        (lambda model: json.dumps(model | {"format_version": 2}), "from a later release"),
        (lambda model: json.dumps(model | {"classes": {}}), "is damaged"),
        (lambda model: json.dumps(model | {"projection": model["projection"] | {"centres": [0, 0]}}), "do not agree"),
    ],
)
def test_a_bad_model_is_a_wrong_recipe(tmp_path, change, message):
    (path := tmp_path / "bad.json").write_text(change(json.loads(SHIPPED.read_text())))
    with pytest.raises(RecipeError, match=message):
        diarcore.load_recipe("coralrom_music", [f"detect.music.model={path}"])
