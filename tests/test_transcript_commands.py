import json
from dataclasses import replace

import pytest
import typer

from diarcore import SAMPLE, Turn, label_transcript, read_rttm, read_transcript
from diarcore.audio.recording import Microphone
from diarcore.cli.label import label
from diarcore.errors import UsageError
from diarcore.labels import format_rttm
from diarcore.stored import from_turns
from diarcore.transcripts.remarks import remarks

SRT = "1\n00:00:01,000 --> 00:00:02,000\nHello.\n\n2\n00:00:03,000 --> 00:00:04,000\nHi.\n"
TURNS = [Turn(0, 2.5, "Ann"), Turn(2.5, 5, "Bob")]


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "talk.rttm").write_text(format_rttm("talk", TURNS))
    (tmp_path / "talk.srt").write_text(SRT)
    return tmp_path


def test_whispers_transcript_of_the_sample_gets_the_dialogues_turns():
    whisper = json.loads(SAMPLE.with_suffix(".json").read_bytes())
    labelled = label_transcript(whisper, read_rttm(SAMPLE.with_suffix(".rttm"))["meeting"])
    openings = [" ".join(paragraph.split()[1:3]) for paragraph in labelled.to_txt().split("\n\n")]
    assert " ".join(openings) == (
        "A: Right, B: I C: I A: How B: About A: Then C: Probably. B: The C: Yes, A: The C: The B: I C: In A: That "
        "B: And A: Agreed."
    )
    assert [word.text for segment in labelled.segments for word in segment.words] == whisper["text"].split()


def test_a_run_labels_follows_a_changed_transcript_and_survives_a_bad_one(diar, room, tmp_path):
    reference = read_rttm(tmp_path / "room.rttm")["room"].turns
    segments = [{"start": turn.start_s, "end": turn.end_s, "text": f"I am {turn.speaker}."} for turn in reference]
    (asr := tmp_path / "asr").mkdir()
    (asr / "room.json").write_text(json.dumps({"segments": segments}))
    (asr / "other.srt").write_text("no times")
    (tmp_path / "other.wav").write_text("never opened")
    command = ("recipe", "rt09_baseline", "room", "--speakers", 2, "--transcript", "asr")

    done = diar(*command, "other.wav", status=1)
    assert "other.srt, line 1" in done.stderr
    assert "other.wav" not in done.stderr
    assert "room: the transcript has no word times" in done.stderr
    labelled = tmp_path / "diar-out/room.transcript.json"
    assert {(s.speaker, s.text) for s in read_transcript(labelled).segments} == {
        ("speaker1", "I am A."),
        ("speaker2", "I am B."),
    }
    assert "Kept diar-out/room.rttm" in diar(*command).stdout.replace("\\", "/")

    (asr / "room.json").write_text(json.dumps({"segments": segments}).replace("I am", "Call me"))
    assert "room.transcript.vtt" in diar(*command).stdout
    assert read_transcript(labelled).segments[0].text == "Call me A."

    before = labelled.read_bytes()
    assert "one of the inputs" in diar(*command[:-1], labelled, status=1).stderr
    assert labelled.read_bytes() == before


@pytest.mark.parametrize("suffix", ["json", "srt", "vtt"])
def test_our_own_output_is_labelled_again_after_a_correction(here, suffix):
    label(here / "talk.rttm", here / "talk.srt", here / "first")
    (here / "talk.rttm").write_text(format_rttm("talk", [Turn(0, 5, "Cy")]))
    with pytest.raises(typer.Exit) as stopped:
        label(here / "talk.rttm", here / f"first/talk.transcript.{suffix}", here / "first")
    assert stopped.value.exit_code == 1
    assert "[Ann]: Hello." in (here / "first/talk.transcript.srt").read_text()

    label(here / "talk.rttm", here / f"first/talk.transcript.{suffix}", here / "second")
    assert (here / "second/talk.transcript.srt").read_text() == SRT.replace("H", "[Cy]: H") + "\n"


def test_label_takes_folders_and_goes_on_after_a_bad_file(diar, here):
    (here / "more.rttm").write_text(format_rttm("bad", TURNS) + format_rttm("none", TURNS))
    (here / "bad.json").write_text("{")
    (here / "quiet.rttm").write_text("")
    (here / "quiet.en.srt").write_text(SRT)
    done = diar("label", ".", ".", status=1)
    for told in ("bad.json, line 1", "no transcript for none", "quiet: nobody speaks"):
        assert told in done.stderr
    assert (here / "diar-out/talk.transcript.txt").read_text() == "[00:00:01] Ann: Hello.\n\n[00:00:03] Bob: Hi.\n"
    assert (here / "diar-out/quiet.transcript.txt").read_text() == "[00:00:01] Hello. Hi.\n"


def test_swapped_arguments_are_told(here):
    with pytest.raises(UsageError, match="the RTTM comes first"):
        label(here / "talk.srt", here / "talk.rttm")


def test_a_transcript_that_may_be_on_another_clock_is_remarked_on():
    transcript = read_transcript([{"words": [{"word": "Hi", "start": 1, "end": 2}]}])
    result = from_turns("talk", TURNS)
    assert remarks(transcript, result) == []
    assert "nobody speaks during 1 of" in remarks(transcript, from_turns("talk", [Turn(30, 40, "Ann")]))[0]
    late = replace(result, microphones=(Microphone("a.wav"), Microphone("b.wav", offset_s=3.0)))
    assert "not that of b.wav" in remarks(transcript, late)[0]
