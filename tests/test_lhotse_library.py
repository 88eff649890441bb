"""lhotse itself reads our supervisions, and writes manifests that we read. It needs torch, so it is often absent."""

import numpy as np
import pytest
import soundfile

import diarcore
from diarcore.formats import to_format
from diarcore.stored import from_turns
from diarcore.timeline import Spans, Turn
from synthetic import RATE, noise

lhotse = pytest.importorskip("lhotse", reason="lhotse is not installed")

TURNS = (Turn(0.25, 2.0, 'Ann "A" Lee'), Turn(1.5, 3.125, "李"), Turn(3.5, 4.0, 'Ann "A" Lee'))


def test_lhotse_reads_our_supervisions_and_cuts_the_audio_by_them(tmp_path):
    soundfile.write(tmp_path / "my talk.wav", noise(4, 0), RATE)
    path = tmp_path / "my_talk.supervisions.jsonl"
    path.write_text(to_format(from_turns("my talk", TURNS), "lhotse"))
    supervisions = lhotse.load_manifest(path)
    recordings = lhotse.RecordingSet.from_recordings([lhotse.Recording.from_file(tmp_path / "my talk.wav")])
    lhotse.validate_recordings_and_supervisions(recordings, supervisions)
    assert tuple(Turn(s.start, s.end, s.speaker) for s in supervisions) == TURNS
    [cut] = lhotse.CutSet.from_manifests(recordings, supervisions)
    assert len(cut.supervisions) == len(TURNS)


def test_lhotse_reads_a_result_without_speech(tmp_path):
    (tmp_path / "none.jsonl").write_text(to_format(from_turns("none", []), "lhotse"))
    assert list(lhotse.load_manifest_lazy(tmp_path / "none.jsonl") or ()) == []


@pytest.mark.parametrize("kind", ["jsonl.gz", "json", "cuts"])
def test_we_read_what_lhotse_writes(tmp_path, kind):
    files = [tmp_path / "table.wav", tmp_path / "wall.wav"]
    soundfile.write(files[0], np.stack([noise(4, 0), noise(4, 1)], axis=1), RATE)
    soundfile.write(files[1], noise(4, 2), RATE)
    sources = [lhotse.AudioSource("file", c, str(file)) for c, file in zip([[0, 1], [2]], files, strict=True)]
    recordings = lhotse.RecordingSet.from_recordings([lhotse.Recording("day 1", sources, RATE, 4 * RATE, 4.0)])
    supervisions = lhotse.SupervisionSet.from_segments(
        lhotse.SupervisionSegment(f"s{n}", "day 1", turn.start_s, turn.duration_s, [0, 1, 2], speaker=turn.speaker)
        for n, turn in enumerate(TURNS)
    )
    (folder := tmp_path / "manifests").mkdir()
    if kind == "cuts":
        lhotse.CutSet.from_manifests(recordings, supervisions).to_file(folder / "ours_cuts_dev.jsonl.gz")
    else:
        recordings.to_file(folder / f"ours_recordings_dev.{kind}")
        supervisions.to_file(folder / f"ours_supervisions_dev.{kind}")

    [recording] = diarcore.read_corpus(folder, split="dev").recordings
    assert (recording.name, recording.files, recording.reference.turns) == ("day 1", tuple(files), TURNS)
    assert recording.uem == (Spans([(0, 4)]) if kind == "cuts" else None)
