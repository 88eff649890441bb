"""What goes into a page: delay tracks, errors, links and embedded sound; `diar report`; and the notebook's picture."""

import base64
import io
import re
import shutil
from dataclasses import replace
from urllib.parse import unquote
from xml.etree import ElementTree

import av
import numpy as np
import pytest
import soundfile
from scipy import signal

import diarcore
from diarcore import Result, Turn, score, write_report
from diarcore.audio.recording import Microphone, Recording
from diarcore.errors import InputError, OutputError, UsageError
from diarcore.labels import Labels, format_rttm
from diarcore.output import OutputFolder
from diarcore.page.document import data_in
from diarcore.page.writer import Html
from diarcore.scoring.comparison import compare
from diarcore.stored import from_turns
from diarcore.timeline import Spans
from diarcore.transcripts.model import Segment, Transcript, Word
from synthetic import RATE, babble, conversation, meeting, thesis

LAGS = {"A": (0, 8.5, 20), "B": (16, 4, 0)}
TURNS = [Turn(1, 3, "A"), Turn(4, 7, "B")]
SKETCHED = {"features.sketch": {}, "streams": {"tdoa": {"weight": 0}}, "beamform": "mix"}


def data(page):
    return data_in(page.read_text("utf-8"))


def sound(page):
    """The embedded sound, at 16 kHz."""
    chunks = re.findall(r'class="sound" type="text/plain">(.*?)<', page.read_text("utf-8"))
    with av.open(io.BytesIO(b"".join(map(base64.b64decode, chunks)))) as container:
        return signal.resample_poly(np.hstack([frame.to_ndarray()[0] for frame in container.decode(audio=0)]), 1, 3)


def found_at_s(piece, within):
    match = signal.correlate(within, piece, "valid")
    at = np.abs(match).argmax()
    assert abs(match[at]) > 0.5 * np.linalg.norm(piece) * np.linalg.norm(within[at : at + len(piece)])
    return at / RATE


@pytest.fixture
def run(tmp_path):
    """What a run on a call leaves: one track starts late, on a fast clock."""
    first, second = np.zeros((2, 8 * RATE), np.float32)
    first[RATE : 3 * RATE], second[2 * RATE : 5 * RATE] = babble(2, "A"), 0.3 * babble(3, "B")
    (tmp_path / "call").mkdir()
    soundfile.write(tmp_path / "call/a.wav", first, RATE)
    soundfile.write(tmp_path / "call/b.wav", signal.resample_poly(second, 101, 100), RATE)
    microphones = Microphone("a.wav"), Microphone("b.wav", offset_s=2.0, drift_ppm=10_000.0)
    result = replace(from_turns("call", TURNS, 10.0), microphones=microphones, notes=("A note.",))
    said = Transcript((Segment(1, 6, "one two", (Word("one", 1, 2), Word("two", 5, 6))),))
    reference = Labels((Turn(1, 3, "x"), Turn(4, 8, "y")), no_score=Spans([(7.5, 8)]))
    files = tuple(sorted((tmp_path / "call").iterdir()))
    recording, out = Recording("call", "call", files, reference, Spans([(0, 9)]), transcript=said), tmp_path / "out"
    page = Html().render(result, recording, out)
    OutputFolder(out).write({"call.json": result.to_json(), "call.rttm": result.to_rttm(), "call.html": page})
    return out


@pytest.mark.parametrize("settings", [{}, SKETCHED], ids=["delays", "sketch"])
def test_the_planted_delays_are_kept_whether_or_not_the_cache_hit(tmp_path, settings):
    turns = conversation("ABAB")
    audio = meeting(turns, LAGS)
    result, again = (thesis(audio, sample_rate=RATE, settings=settings) for _ in range(2))
    (tmp_path / "r.json").write_text(again.to_json())
    assert Result.load(tmp_path / "r.json") == result
    assert len(result.delays) == (2 if settings else 3)
    for track in result.delays:
        first, second = (int(name[-1]) - 1 for name in (track.first, track.second))
        for turn in turns:
            own = [ms for at, ms in zip(track.times_s, track.delays_ms, strict=True) if turn.start_s < at < turn.end_s]
            lags = LAGS[turn.speaker]
            assert np.median(own) == pytest.approx((lags[second] - lags[first]) / 16, abs=0.02)
    assert len(result.listen_to) == bool(settings)


@pytest.mark.parametrize("settings", [{}, SKETCHED], ids=["delays", "sketch"])
def test_all_the_tracks_of_a_call_are_played_and_one_microphone_of_a_room(tmp_path, room, settings):
    (call := tmp_path / "call").mkdir()
    turns = conversation("ABAB")
    for name in "AB":
        own = [turn for turn in turns if turn.speaker == name]
        track = meeting([*own, Turn(30, 30.01, name)], seed=ord(name))[0]
        soundfile.write(call / f"{name}.wav", track, RATE)
    for folder, count in ((call, 2), (room, 1)):
        result = thesis(folder, settings=settings)
        assert sum(file["play"] for file in data_in(Html()(result))["audio"]) == count
        assert not (settings and folder == call and result.delays)


@pytest.mark.parametrize("seed", range(8))
def test_the_errors_shown_add_up_to_the_score(seed):
    rng = np.random.default_rng(seed)

    def turns(count):
        starts = rng.uniform(0, 60, 25).round(2)
        return [Turn(start, start + round(rng.uniform(0, 5), 2), str(rng.integers(count))) for start in starts]

    reference, hypothesis = Labels(tuple(turns(4)), no_score=Spans([(20, 23)])), turns(3 + seed % 3)
    rules = {"uem": Spans([(5, 50)]) if seed % 2 else None, "collar_s": seed // 4 * 0.25}
    compared, scored = compare(reference, hypothesis, **rules), score(reference, hypothesis, **rules)
    for kind, counts in compared.errors().items():
        assert counts.min() == 0
        assert counts @ compared.grid.lengths_us / 1e6 == pytest.approx(getattr(scored, f"{kind}_s"))
    assert compared.spans(compared.scored).duration_s == pytest.approx(scored.scored_s)


def test_a_run_writes_a_page_that_report_makes_again_and_embeds(diar, room, tmp_path):
    diar("recipe", "rt09_xcorrpairs", room, "--reference", "room.rttm")
    page = tmp_path / "diar-out/room.html"
    before = page.read_bytes()
    assert [file["urls"] for file in data(page)["audio"]] == [[f"../room/mic{n}.wav"] for n in (1, 2, 3)]
    assert write_report(page.parent, page.parent) == [page]
    assert page.read_bytes() == before
    assert "room.embedded.html" in diar("report", "diar-out/room.json", "--embed").stdout
    assert page.read_bytes() == before
    assert data(page.with_suffix(".embedded.html")) == data(page) | {"audio": []}


def test_the_embedded_sound_has_everyone_on_the_results_clock_and_is_always_the_same(run, tmp_path):
    [page], [again] = (write_report(run / "call.json", tmp_path / out, embed=True) for out in "ab")
    assert page.read_bytes() == again.read_bytes()
    assert data(page) == data(run / "call.html") | {"audio": []}
    heard = sound(page)
    assert found_at_s(babble(2, "A"), heard) == pytest.approx(1, abs=0.002)
    assert found_at_s(babble(3, "B"), heard) == pytest.approx(4, abs=0.002)
    assert heard[4 * RATE : 7 * RATE].std() > 0.5 * heard[RATE : 3 * RATE].std()


def test_channels_of_opposite_sign_do_not_cancel(tmp_path):
    soundfile.write(tmp_path / "x.wav", np.outer(babble(2), [1, -1]), RATE)
    [page] = write_report(from_turns("x", TURNS), tmp_path, audio=tmp_path / "x.wav", embed=True)
    assert found_at_s(babble(2)[RATE // 2 : RATE], sound(page)) == pytest.approx(0.5, abs=0.002)
    assert np.abs(sound(page)).max() > 0.3


def test_audio_that_changed_or_moved_is_not_embedded_until_it_is_named(run, tmp_path):
    before = (run / "call.html").read_bytes()
    moved = shutil.copytree(tmp_path / "call", tmp_path / "elsewhere/call")
    soundfile.write(tmp_path / "call/b.wav", babble(1), RATE)
    with pytest.raises(InputError, match=r"b\.wav cannot be found, or changed.*--audio"):
        write_report(run, run, embed=True)
    shutil.rmtree(tmp_path / "call")
    assert write_report(run, run)[0].read_bytes() == before  # the drive may only be unplugged
    for audio in (moved, moved.parent):
        files = data(write_report(run, run, audio=audio)[0])["audio"]
        assert [(file["urls"], file["offset_s"]) for file in files][1] == (["../elsewhere/call/b.wav"], 2)


def test_the_page_of_another_run_is_not_drawn_on(run):
    other = replace(Result.load(run / "call.json"), duration_s=11)
    (run / "call.json").write_text(other.to_json())
    with pytest.raises(InputError, match="--audio"):
        write_report(run / "call.json", run, embed=True)


def test_a_corrected_rttm_is_scored_and_labelled_afresh_and_leaves_the_runs_page(run, tmp_path):
    before, corrected = (run / "call.html").read_bytes(), [Turn(1, 3, "Ann"), Turn(4, 7.5, "Bo")]
    for name, expected in (("call.corrected.rttm", "call.corrected.html"), ("call.rttm", "call.report.html")):
        (tmp_path / name).write_text(format_rttm("call", corrected))
        [page] = write_report(tmp_path / name, run, run=run, collar_s=0.1)
        shown = data(page)
        assert (page.name, shown["notes"], shown["audio"]) == (expected, ["A note."], data(run / "call.html")["audio"])
        assert [(each["collar_s"], each["der"]) for each in shown["scores"]] == [(0.1, "0.00%")]
        assert [(shown["speakers"][row[2]], row[3]) for row in shown["transcript"]] == [("Ann", "one"), ("Bo", "two")]
    assert (run / "call.html").read_bytes() == before


def test_another_tools_rttm_with_several_recordings(tmp_path):
    lines = format_rttm("ID", TURNS)
    (tmp_path / "all.rttm").write_text("".join(lines.replace("ID", id) for id in ("one", "../two", "three")))
    (tmp_path / "ref.rttm").write_text(format_rttm("one", [Turn(1, 3, "x"), Turn(4, 10, "y")]))
    (tmp_path / "one.srt").write_text("1\n00:00:04,000 --> 00:00:06,000\nHello\n")
    for name in ("one.flac", "___two.wav"):
        soundfile.write(tmp_path / name, babble(1), RATE)
    notes, failures = [], []
    given = {"audio": tmp_path, "reference": tmp_path / "ref.rttm", "transcript": tmp_path}
    pages = write_report(tmp_path / "all.rttm", tmp_path / "out", **given, tell=notes.append, failed=failures.append)
    assert pages == [tmp_path / "out/one.html", tmp_path / "out/___two.html"]
    one = data(pages[0])
    assert (one["scores"][0]["der"], one["scores"][0]["errors"]["missed"]["spans"]) == ("37.50%", [7000, 10000])
    assert (unquote(one["audio"][0]["urls"][0]), one["transcript"][0][2:4]) == ("../one.flac", [1, "Hello"])
    assert f"___two: not in {tmp_path / 'ref.rttm'}." in notes
    assert "called 'three'" in str(*failures)


def test_a_folder_gives_a_page_for_its_corrected_rttm_too(run):
    (run / "call.corrected.rttm").write_text(format_rttm("call", [Turn(1, 7, "Ann")]))
    shown = {page.name: data(page)["speakers"] for page in write_report(run, run)}
    assert shown == {"call.html": ["A", "B"], "call.corrected.html": ["Ann"]}
    with pytest.raises(InputError, match="this is a page"):
        write_report(run / "call.html", run)


def test_a_bad_transcript_fails_only_its_page_and_the_chosen_one_is_named(tmp_path):
    (tmp_path / "bad.json").write_text("{")
    (tmp_path / "good.srt").write_text("1\n00:00:04,000 --> 00:00:06,000\nHello\n")
    (tmp_path / "good.vtt").write_text("WEBVTT\n\n00:04.000 --> 00:06.000\nHallo\n")
    results, notes, failures = [from_turns(id, TURNS) for id in ("bad", "good")], [], []
    [page] = write_report(results, tmp_path / "out", transcript=tmp_path, tell=notes.append, failed=failures.append)
    assert (page.name, data(page)["transcript"][0][3]) == ("good.html", "Hallo")
    assert "bad.json" in str(*failures)
    assert f"read from {tmp_path / 'good.vtt'}" in notes[0]
    assert "good: the transcript has no word times" in notes[-1]


def test_nothing_is_overwritten(run, tmp_path):
    (tmp_path / "call.html").write_text("mine")
    with pytest.raises(OutputError, match="not replaced"):
        write_report(run, tmp_path)
    with pytest.raises(UsageError, match="would both be written"):
        write_report([run / "call.json", shutil.copy(run / "call.rttm", tmp_path)], tmp_path / "both")


def test_a_notebook_gets_a_small_picture_with_no_script():
    small = ElementTree.fromstring(from_turns("<b>", [Turn(0, 5, "<script>&"), Turn(5, 10, "B")])._repr_html_())
    assert [path.get("d") for path in small.findall(".//{*}path")] == ["M0 1H300", "M300 1H600"]
    assert {"<b>", "<script>&", "50%"} <= set(small.itertext())
    long = from_turns("long", [Turn(n, n + 0.5, f"s{n % 50}" * 500) for n in range(14_400)])._repr_html_()
    assert len(long) < 100_000
    assert "The 30 who spoke least" in long
    assert "0 speakers" in diarcore.Result("none", "none", 0, (), ())._repr_html_()
