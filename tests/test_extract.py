"""Clips, from recordings whose words, speakers and music are planted."""

import csv
from dataclasses import replace
from itertools import product
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile
import soxr

from batches import install, results
from diarcore import Registry, Turn, hookimpl
from diarcore.audio.recording import Channels
from diarcore.audio.signal import Moved, stretched
from diarcore.components import Aligner, Clusterer, Detector, FeatureExtractor
from diarcore.corpus import read_corpus
from diarcore.errors import OutputError, UsageError
from diarcore.extract import Rules, background, extract_clips
from diarcore.extract.choose import pack
from diarcore.local import LocalSpeakers
from diarcore.result import Diarization
from diarcore.timeline import Region, Spans
from diarcore.voices import Voices
from manual import example
from spoken import SAMPLE_TURNS
from synthetic import RATE, delayed, noise

PITCH = {"A": 300, "B": 520}
TURNS = [(1, 9, "A"), (10, 18, "B"), (19, 27, "A")]


def phrases(turns):
    """Each lasts 1.6 s, and 0.4 s of pause follows."""
    return [(at, at + 1.6, who) for start, end, who in turns for at in np.arange(start, end - 1.5, 2)]


def speech(said, rate=RATE, seconds=28, seed=0):
    """A phrase is two words, with a closure of 80 ms between them."""
    times = np.arange(seconds * rate) / rate
    sound = 0.0005 * np.random.default_rng(seed).standard_normal(len(times))
    for start, end, who in said:
        on = (times >= start) & (times < end) & (abs(times - (start + end) / 2) > 0.04)
        sound[on] += sum(0.05 * np.sin(2 * np.pi * n * PITCH[who] * times[on]) for n in (1, 4, 7))
    return sound


class Told(Clusterer):
    name = "told"
    turns: tuple[tuple[float, float, str], ...] = tuple(TURNS)

    def __call__(self, run, **_):
        return Diarization(tuple(Turn(*turn) for turn in self.turns))


class Speech(Detector):
    name = "speech"
    labels = ("speech", "overlap")
    overlap: tuple[float, float] = (0, 0)

    def __call__(self, run):
        return [Region(0, 99, "speech"), Region(*self.overlap, "overlap")]


class Blind(Speech):
    name = "blind"
    labels = ("speech",)


class Bed(Detector):
    name = "bed"
    labels = ("speech_with_music",)
    under: tuple[float, float] = (0, 0)

    def __call__(self, run):
        return [Region(*self.under, "speech_with_music")]


class Spectra(FeatureExtractor):
    name = "spectra"
    gives = Voices

    def __call__(self, run):
        return Voices("spectra", lambda x: abs(np.fft.rfft(x[: len(x) // 256 * 256].reshape(-1, 256))).mean(0), run)


class Doubtful(FeatureExtractor):
    """A second speaker may be heard from 12.5 to 13 s."""

    name = "doubtful"
    gives = LocalSpeakers

    def __call__(self, run):
        ones = np.ones((1, 280), np.float32)
        several = ones * 0.4 * (abs(np.arange(280) - 127) < 3)
        return LocalSpeakers(ones[..., None], several, ones, np.zeros(1, np.intp), 0.1, 0.05)


class Late(Aligner):
    """The second file starts at 8.5 s, and its clock runs fast by 1%."""

    name = "late"

    def __call__(self, channels, run):
        first, second = channels.signal.tracks
        moved = Moved(stretched(second, 1 / 1.01), delay=round(8.5 * RATE), gain=-1)
        used = channels.used[0], replace(channels.used[1], offset_s=8.5, drift_ppm=1e4, inverted=True)
        return Channels(replace(channels.signal, tracks=(first, moved)), used)


class Plugin:
    diar_clusterers = staticmethod(hookimpl(lambda: [Told]))
    diar_detectors = staticmethod(hookimpl(lambda: [Speech, Blind, Bed]))
    diar_feature_extractors = staticmethod(hookimpl(lambda: [Spectra, Doubtful]))
    diar_aligners = staticmethod(hookimpl(lambda: [Late]))


@pytest.fixture
def extract(tmp_path, monkeypatch, no_cache):
    monkeypatch.chdir(tmp_path)
    Path("told.yaml").write_text("detect: [speech, bed]\ncluster: told\n")
    soundfile.write("talk.wav", speech(phrases(TURNS)), RATE)
    registry = Registry({"told": Plugin})

    def run(audio="talk.wav", settings=(), options=None, out="out", recipe="told.yaml", **rules):
        options = {"settings": settings, "registry": registry, **(options or {})}
        return extract_clips(audio, out, recipe, rules=Rules(**rules), **options)

    return run


def held(clips, said):
    """The speaker of each phrase that is kept, by its start. No clip may hold part of one."""
    kept = {}
    for clip, (start, end, _) in product(clips, said):
        if clip.start_s < end and start < clip.end_s:
            assert clip.start_s < start < end < clip.end_s
            kept[start] = clip.speaker
    return kept


def listed(out="out"):
    """The manifest's rows, which must be the folder's clips."""
    with Path(out, "clips.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert sorted(Path(out, row["path"]) for row in rows) == sorted(Path(out).rglob("*.wav"))
    assert not list(Path(out).rglob("*.part"))
    return rows


def assert_cut_from(clip, source, rate, start_s=None):
    samples, found_rate = soundfile.read(f"out/{clip.path}", dtype=source.dtype.name)
    start = round(rate * (clip.start_s if start_s is None else start_s))
    assert (found_rate, len(samples)) == (rate, pytest.approx(rate * clip.duration_s, rel=0.011))
    np.testing.assert_array_equal(samples, source[start : start + len(samples)])


def test_clips_are_whole_phrases_within_the_lengths(extract):
    clips = extract(min_s=3, max_s=4.5)
    assert held(clips, phrases(TURNS)) == {at: f"speaker{1 + (who == 'B')}" for at, _, who in phrases(TURNS)}
    assert all(3 <= clip.duration_s <= 4.5 for clip in clips)
    row = listed()[2]
    assert list(row) == ["recording", "speaker", "start", "end", "confidence", "path"]
    assert (row["recording"], row["speaker"], row["confidence"]) == ("talk", "speaker2", "")
    assert (float(row["start"]), float(row["end"])) == pytest.approx((10, 13.6), abs=0.1)
    assert row["path"].startswith("talk/speaker2/")
    assert extract(min_s=0.1, max_s=1.2) == []  # a closure is no pause


@pytest.mark.parametrize(
    ("settings", "rules", "lost"),
    [
        ({"detect.speech.overlap": [3.5, 3.7]}, {}, {3}),
        ({"features.local_speakers": "doubtful"}, {}, {12}),
        ({"detect.bed.under": [10, 13]}, {}, {10, 12}),
        ({"detect.bed.under": [10, 13]}, {"keep_music": True}, set()),
        ({"cluster.turns": [*TURNS, (21.2, 21.4, "B")]}, {}, {21}),
        ({"cluster.turns": [(1, 5.8, "A"), (5.8, 18, "B"), TURNS[2]]}, {}, {5}),
        ({"cluster.turns": [(2, 9, "A"), *TURNS[1:]]}, {}, {1}),
        ({}, {"margin_s": 1.2}, {10, 19}),
        ({"detect": ["blind", "bed"]}, {"margin_s": 0.7}, {10, 19}),
    ],
)
def test_a_phrase_that_touches_anything_else_is_left_out_whole(extract, settings, rules, lost):
    kept = held(extract(settings=settings, **rules), phrases(TURNS))
    assert {at for at, *_ in phrases(TURNS)} - set(kept) == lost


def test_a_faint_note_that_no_detector_reports_is_left_out(extract):
    turns, times = [(1, 59, "A")], np.arange(60 * RATE) / RATE
    note = 0.0005 * np.sin(2 * np.pi * 440 * times) * (abs(times - 30) < 7)
    soundfile.write("talk.wav", speech(phrases(turns), seconds=60) + note, RATE)
    kept = set(held(extract(settings={"cluster.turns": turns}), phrases(turns)))
    assert not kept & set(range(25, 35))
    assert kept >= {*range(1, 17, 2), *range(43, 59, 2)}
    assert len(held(extract(settings={"cluster.turns": turns}, keep_music=True), phrases(turns))) == 29


@pytest.mark.parametrize("lasting", [3, 15])
def test_a_bed_that_the_detector_lost_is_followed_for_as_long_as_it_lasts(lasting, monkeypatch):
    phrases = Spans((10 + 2 * n, 11.5 + 2 * n) for n in range(40))
    monkeypatch.setattr(background, "_floors_db", lambda *_: 8.0 * (np.arange(40) < lasting)[:, None])
    assert list(background.raised({"A": phrases}, Spans([(0, 9)]), None)) == list(phrases)[:lasting]
    assert not background.raised({"A": phrases}, Spans(), None)


def test_a_recipe_that_cannot_hear_music_gets_the_detector_beside_it(extract, monkeypatch):
    monkeypatch.setattr(Registry().components(Detector)["music"], "__call__", Bed(under=(10, 18)).__call__)
    assert [clip.speaker for clip in extract(settings={"detect": "speech"})] == ["speaker1"] * 2
    assert len(extract()) == 3


def test_a_phrase_in_another_voice_is_left_out(extract):
    said = [(start, end, "B" if start == 21 else who) for start, end, who in phrases(TURNS)]
    soundfile.write("talk.wav", speech(said), RATE)
    assert 21 in held(extract(), said)
    clips = extract(settings={"features.voices": "spectra"})
    assert set(held(clips, said)) == {start for start, *_ in said} - {21}
    assert all(0.9 < clip.confidence <= 1 for clip in clips)


def test_one_voice_under_two_names_is_joined_unless_the_number_is_given(extract):
    settings = {"features.voices": "spectra", "cluster.turns": [*TURNS[:2], (19, 27, "C")]}
    assert held(extract(settings=settings), phrases(TURNS))[21] == "speaker1"
    assert held(extract(settings=settings, options={"speakers": 3}), phrases(TURNS))[21] == "speaker3"


def test_packing_leaves_no_remainder_too_short_to_keep():
    edges_s = np.array([[0, 2], [2.2, 4], [4.2, 5], [5.2, 6], [9, 9.5]])
    assert pack(edges_s, np.array([1, 1, 1, 0], bool), 1.5, 5) in ([(0, 1), (1, 4)], [(0, 2), (2, 4)])


@pytest.mark.parametrize(
    ("name", "rate", "subtype", "dtype"),
    [("a.wav", 44100, "PCM_16", "int16"), ("a.flac", 48000, "PCM_24", "int32"), ("a.wav", 22050, "FLOAT", "float32")],
)
def test_each_speaker_comes_from_their_own_channel_unchanged(extract, name, rate, subtype, dtype):
    a, b = (speech([p for p in phrases(TURNS) if p[2] == who], rate, seed=ord(who)) for who in "AB")
    soundfile.write(name, np.c_[a + 0.2 * b, 0.1 * (b + 0.2 * a)], rate, subtype)  # B is louder on A's channel
    clips, source = extract(name), soundfile.read(name, dtype=dtype)[0]
    assert [clip.source for clip in clips] == [f"{name}:{n}" for n in (1, 2, 1)]
    for clip, channel in zip(clips, (0, 1, 0), strict=True):
        assert_cut_from(clip, source[:, channel], rate)
        assert soundfile.info(f"out/{clip.path}").subtype == subtype


@pytest.mark.parametrize(("name", "codec"), [("a.mp3", "mp3"), ("a.mkv", "pcm_s16le")])
def test_compressed_files_and_containers_of_several_streams(extract, name, codec):
    sound = (32767 * speech(phrases(TURNS), 48000)).astype(np.int16)
    streams = [sound] if codec == "mp3" else [sound // 64, sound]
    with av.open(name, "w") as container:
        for stream, samples in [(container.add_stream(codec, 48000, layout="mono"), each) for each in streams]:
            frame = av.AudioFrame.from_ndarray(samples[None], "s16", "mono")
            frame.sample_rate = 48000
            container.mux([*stream.encode(frame), *stream.encode(None)])
    clips = extract(name)
    assert len(clips) == 3
    for clip in clips:
        samples, rate = soundfile.read(f"out/{clip.path}")
        truth = sound[round(48000 * clip.start_s) :][: len(samples)] / 32768
        assert rate == 48000
        assert np.std(samples - truth) <= (0.1 * truth.std() if codec == "mp3" else 0)


def test_clips_are_cut_on_each_files_own_clock_from_a_file_that_was_recording(extract):
    Path("room").mkdir()
    near = speech(phrases(TURNS))
    soundfile.write("room/far.wav", near + noise(28, level=0.003), RATE)
    soundfile.write("room/near.wav", -soxr.resample(near[round(8.5 * RATE) :], RATE, 48000 * 1.01), 48000)
    clips = extract("room", {"align": "late"})
    assert [clip.source for clip in clips] == ["far.wav", "near.wav", "near.wav"]
    for clip in clips[1:]:
        assert_cut_from(clip, soundfile.read("room/near.wav", dtype="int16")[0], 48000, (clip.start_s - 8.5) * 1.01)


def test_the_beamformer_gives_less_noise_than_any_microphone(extract):
    sound = speech(phrases(TURNS)) + noise(28, 9, 0.05) * Spans(p[:2] for p in phrases(TURNS)).contains(
        np.arange(28 * RATE) / RATE
    )
    array = np.stack([delayed(sound, 3 * n) + noise(28, n, 0.004) for n in range(4)])

    def noise_share(**rules):
        clip = extract(array, {"beamform": "delay_and_sum"}, {"sample_rate": RATE}, **rules)[0]
        samples = soundfile.read(f"out/{clip.path}")[0]
        return samples[round(1.75 * RATE) : round(2 * RATE)].std() / samples.std()

    assert noise_share(beamformed=True) < 0.65 * noise_share()
    with pytest.raises(UsageError, match="no beamformer"):
        extract(beamformed=True)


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


def test_the_manuals_example():
    clips = example("extract.md").clips
    truth = [Spans.of(turn for turn in SAMPLE_TURNS if turn.speaker == who) for who in "ABC"]
    assert len({clip.speaker for clip in clips}) == 3
    assert all(max((Spans.of([clip]) & own).duration_s for own in truth) > 0.8 * clip.duration_s for clip in clips)
