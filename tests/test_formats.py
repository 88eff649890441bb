"""Each format is read back by its own library, or by its documented rules where it has none."""

import csv
import io
import json
import sys
from dataclasses import replace
from itertools import pairwise

import parselmouth
import pympi
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from parselmouth.praat import call

import diarcore
from diarcore.audio.recording import Microphone, Recording
from diarcore.errors import InputError, UsageError
from diarcore.formats import to_format
from diarcore.formats.writers import WRITERS, Elan
from diarcore.stored import from_turns, read_results
from diarcore.timeline import Spans, Turn

REGISTRY = diarcore.Registry()
NAMES = ['Ann "A" Lee', "<b>R&D</b>", "Łucja 李 😀", "a,b;c", "! not a comment", "\\back", "it's ]]>"]
TURNS = [Turn(0.0, 4.0, "Ann Lee", 0.9), Turn(1.0, 1.5, "Bo"), Turn(3.25, 6.001, "Bo"), Turn(8.0, 9.0, "Ann Lee")]
RESULT = from_turns("talk", TURNS, 10.0)
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=40)


def results(names):
    """Any turns on whole milliseconds: they may touch, nest and coincide, even a speaker's own."""
    turn = st.builds(lambda a, n, who: Turn(a / 8, (a + n) / 8, who), st.integers(0, 40), st.integers(1, 16), names)
    return st.builds(from_turns, st.just("talk"), st.lists(turn, max_size=10), st.sampled_from([0.0, 9.5]))


def by_speaker(rows):
    rows = list(rows)
    return {name: list(Spans((a, b) for a, b, who in rows if who == name)) for _, _, name in rows}


def said(result):
    return by_speaker((turn.start_s, turn.end_s, turn.speaker) for turn in result.turns)


def from_textgrid(path):
    grid = parselmouth.read(str(path))
    for tier in range(1, call(grid, "Get number of tiers") + 1):
        reached = 0
        for n in range(1, call(grid, "Get number of intervals", tier) + 1):
            start, end = (call(grid, f"Get {edge} time of interval", tier, n) for edge in ("start", "end"))
            assert reached == start < end
            reached = end
            if text := call(grid, "Get label of interval", tier, n):
                assert text == call(grid, "Get tier name", tier)
                yield start, end, text
        assert reached == grid.xmax


def from_elan(path):
    document = pympi.Eaf(path)
    for tier in document.get_tier_names():
        turns = document.get_annotation_data_for_tier(tier)
        assert all(earlier[1] <= later[0] for earlier, later in pairwise(turns))  # ELAN allows no overlap in a tier
        for start, end, text in turns:
            assert text == tier
            yield start / 1000, end / 1000, text


def from_audacity(path):
    for line in path.read_text("utf-8").splitlines():
        start, end, text = line.split("\t")
        yield float(start), float(end), text


def from_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [(float(row["start_s"]), float(row["end_s"]), row["speaker"]) for row in csv.DictReader(file)]


def from_lhotse(path):
    rows = [json.loads(line) for line in path.read_text("ascii").splitlines()]
    assert len({row["id"] for row in rows}) == len(rows)
    return [(row["start"], row["start"] + row["duration"], row["speaker"]) for row in rows]


READERS = {
    "textgrid": from_textgrid,
    "elan": from_elan,
    "audacity": from_audacity,
    "csv": from_csv,
    "lhotse": from_lhotse,
}


def read_back(result, name, factory):
    path = factory.getbasetemp() / f"read_back.{name}"
    path.write_bytes(to_format(result, name, registry=REGISTRY).encode())
    return by_speaker(READERS[name](path))


@pytest.mark.parametrize("name", READERS)
@seeded
@given(result=results(st.sampled_from(NAMES)))
@example(result=from_turns("silence", []))
@example(result=from_turns("silence", [], 3.0))
def test_the_turns_and_names_come_back(name, tmp_path_factory, result):
    assert read_back(result, name, tmp_path_factory) == said(result)


@pytest.mark.parametrize("name", READERS)
@seeded
@given(names=st.lists(st.text(max_size=4), min_size=1, max_size=4, unique=True))
@example(names=["a\tb", "a\nb", "a b", "a\r\n1\t2\tb", "a\x00b", "a\ud800b", "a\uffffb", "a\u2028b", "", " "])
def test_any_names_stay_apart_and_add_no_turns(name, tmp_path_factory, names):
    result = from_turns("talk", [Turn(n, n + 0.5, who) for n, who in enumerate(names)])
    assert sorted(read_back(result, name, tmp_path_factory).values()) == sorted(said(result).values())


def test_a_spreadsheet_gets_no_formula_and_knows_the_encoding():
    result = from_turns("=talk", [Turn(0, 1.5, "=1+1", 0.25), Turn(2, 3, "\t@SUM(A1)"), Turn(4, 5, "李")])
    data = to_format(result, "csv").encode()
    assert data.startswith(b"\xef\xbb\xbf")
    assert list(csv.reader(io.StringIO(data.decode("utf-8-sig")))) == [
        ["recording", "start_s", "end_s", "duration_s", "speaker", "confidence"],
        ["'=talk", "0.000", "1.500", "1.500", "'=1+1", "0.250"],
        ["'=talk", "2.000", "3.000", "1.000", "'@SUM(A1)", ""],
        ["'=talk", "4.000", "5.000", "1.000", "李", ""],
    ]


def test_elan_links_a_file_that_holds_time_zero(tmp_path):
    recording = Recording("talk", "talk", tuple(tmp_path / "a&b" / name for name in ("1.wav", "2.wav", "my cam.mp4")))
    microphones = Microphone("1.wav", dropped="dead"), Microphone("2.wav", None, 3.0), Microphone("my cam.mp4", 1, -1.5)
    text = Elan().render(replace(RESULT, microphones=microphones), recording, tmp_path / "out")
    (tmp_path / "talk.eaf").write_text(text, "utf-8")
    assert pympi.Eaf(tmp_path / "talk.eaf").get_linked_files() == [
        {
            "MEDIA_URL": f"file://{tmp_path.resolve()}/a&b/my cam.mp4",
            "RELATIVE_MEDIA_URL": "../a&b/my cam.mp4",
            "MIME_TYPE": "video/*",
            "TIME_ORIGIN": "1500",
        }
    ]


def test_whoever_has_the_floor_keeps_it():
    turns = [*TURNS, Turn(3.0, 4.5, "Cy"), Turn(8.0, 8.5, "Cy")]
    single = diarcore.one_at_a_time(from_turns("talk", turns))
    assert single.turns == (Turn(0.0, 4.0, "Ann Lee", 0.9), Turn(4.0, 6.001, "Bo"), Turn(8.0, 9.0, "Ann Lee"))
    assert [(s.name, s.talk_s, s.n_turns) for s in single.speakers] == [("Ann Lee", 5.0, 2), ("Bo", 2.001, 1)]


@seeded
@given(results(st.sampled_from("ABCD")))
def test_one_at_a_time_covers_the_same_speech_with_people_who_spoke_then(result):
    single = diarcore.one_at_a_time(result)
    assert Spans.of(single.turns) == Spans.of(result.turns)
    assert all(earlier.end_s <= later.start_s for earlier, later in pairwise(single.turns))
    assert not any(Spans(spans) - Spans(said(result)[name]) for name, spans in said(single).items())
    assert diarcore.one_at_a_time(single) == single


@seeded
@given(results(st.sampled_from(NAMES)))
@example(from_turns("talk", [Turn(1, 2, "A"), Turn(1, 2, "B")]))
def test_pyannote_and_back(result):
    annotation = diarcore.to_pyannote(result)
    assert (annotation.uri, set(annotation.labels())) == ("talk", set(said(result)))
    assert diarcore.from_pyannote(annotation, duration_s=result.duration_s) == result


def test_pyannotes_own_annotation_can_be_scored_written_and_drawn():
    from pyannote.core import Annotation, Segment

    annotation = Annotation()
    annotation[Segment(0, 4)], annotation[Segment(3, 6)] = 0, 1
    result = diarcore.from_pyannote(annotation, "my talk")
    assert diarcore.score([Turn(0, 4, "A"), Turn(3, 6, "B")], result.turns).der == 0
    assert result.to_rttm().startswith("SPEAKER my_talk 1 0.000 4.000 <NA> <NA> 0 ")
    assert diarcore.to_pyannote(result).get_overlap().duration() == 1
    assert "Łucja" in diarcore.from_pyannote(annotation.rename_labels({0: "Łucja"}))._repr_html_()
    with pytest.raises(UsageError, match="speaker_diarization"):
        diarcore.from_pyannote(result)


def test_without_pyannote_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyannote.core", None)
    with pytest.raises(UsageError, match=r"pip install pyannote\.core"):
        diarcore.to_pyannote(RESULT)


def test_formats_answer_to_their_other_names():
    assert to_format(RESULT, "Praat") == to_format(RESULT, ".TextGrid") == to_format(RESULT, "textgrid")
    assert to_format(RESULT, "eaf") == to_format(RESULT, "elan")
    with pytest.raises(UsageError, match="Did you mean 'audacity'"):
        to_format(RESULT, "audacty")


def test_a_run_writes_every_format_and_its_folder_still_reads_as_one_result(diar, room, tmp_path):
    diar("recipe", "rt09_xcorrpairs", room, "--format", "praat,eaf,audacity,csv,lhotse", "--format", "exclusive")
    out = tmp_path / "diar-out"
    [result] = read_results(out)
    for writer in WRITERS:
        if writer.name in READERS:
            rows = READERS[writer.name](out / f"room{writer.suffix}")
            assert by_speaker((a, round(b, 3), who) for a, b, who in rows) == said(result) != {}
    assert read_results(out / "room.rttm.exclusive") == [result]
    [link] = pympi.Eaf(out / "room.eaf").get_linked_files()
    assert (out / link["RELATIVE_MEDIA_URL"]).resolve() == (room / "mic1.wav").resolve()


def test_convert_does_what_it_can_and_loses_nothing(diar, tmp_path):
    (tmp_path / "fixed.rttm").write_text(RESULT.to_rttm())
    (tmp_path / "other.json").write_text(replace(RESULT, id="../other").to_json())
    done = diar("convert", "absent.rttm", "fixed.rttm", "other.json", "--format", "praat", "--out", "a", status=1)
    assert "absent.rttm: no such file" in done.stderr
    assert by_speaker(from_textgrid(tmp_path / "a/talk.TextGrid")) == said(read_results(tmp_path / "fixed.rttm")[0])
    assert by_speaker(from_textgrid(tmp_path / "a/___other.TextGrid")) == said(RESULT)

    (tmp_path / "a/talk.TextGrid").write_text("an afternoon's work")
    assert "not replaced" in diar("convert", "fixed.rttm", "--format", "praat", "--out", "a", status=1).stderr
    assert (tmp_path / "a/talk.TextGrid").read_text() == "an afternoon's work"


def test_convert_links_the_audio_and_refuses_two_results_of_one_id(diar, tmp_path):
    (tmp_path / "talk.rttm").write_text(RESULT.to_rttm())
    (tmp_path / "talk.wav").touch()
    diar("convert", "talk.rttm", "--format", "elan", "--audio", "talk.wav", "--out", ".")
    assert pympi.Eaf(tmp_path / "talk.eaf").get_linked_files()[0]["RELATIVE_MEDIA_URL"] == "./talk.wav"
    (tmp_path / "talk.json").write_text(RESULT.to_json())
    assert "the same files" in diar("convert", "talk.rttm", "talk.json", "--format", "csv", status=2).stderr


def test_an_rttm_is_completed_from_the_runs_json_and_its_corrections_count(tmp_path):
    turns = [Turn(1, 2, "Ann Lee", 0.5), Turn(3, 4, "Bo Li", 0.75), Turn(5, 6, "Bo_Li", 1.0)]
    result, lone = from_turns("my talk", turns, 10.0), from_turns("lone", turns)
    (tmp_path / "my_talk.rttm").write_text(result.to_rttm())
    (tmp_path / "my_talk.json").write_text(result.to_json())
    (tmp_path / "lone.json").write_text(lone.to_json())
    (tmp_path / "said.json").write_text('{"format_version": 1, "segments": []}')
    assert read_results(str(tmp_path)) == [result, lone]
    assert read_results(tmp_path / "my_talk.rttm") == [result]

    (saved := tmp_path / "saved").mkdir()
    corrected = [Turn(1, 2.5, "Ann Lee"), Turn(5, 6, "Bo_Li"), Turn(7, 8, "new_one")]
    (saved / "fixed.rttm").write_text(from_turns("my talk", corrected).to_rttm())
    assert read_results(saved, run=tmp_path) == [from_turns("my talk", corrected, 10.0)]
    with pytest.raises(InputError, match="a transcript, not a diarization result"):
        read_results(tmp_path / "said.json")


def test_convert_links_audio_of_another_name_and_leaves_pages_to_report(diar, tmp_path):
    (tmp_path / "talk.json").write_text(replace(RESULT, microphones=(Microphone("talk.mp3"),)).to_json())
    (tmp_path / "talk.wav").touch()
    diar("convert", "talk.json", "--format", "elan", "--audio", "talk.wav", "--out", ".")
    assert pympi.Eaf(tmp_path / "talk.eaf").get_linked_files()[0]["RELATIVE_MEDIA_URL"] == "./talk.wav"
    assert "diar report" in diar("convert", "talk.json", "--format", "html", status=2).stderr
