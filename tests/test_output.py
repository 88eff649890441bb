"""Results on disk."""

import json
from pathlib import Path

import pytest

from diarcore import Result
from diarcore.errors import InputError, OutputError
from diarcore.output import OutputFolder
from synthetic import thesis


def visible(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.name != ".diar-written"}


def test_a_failed_write_leaves_the_earlier_file_and_no_litter(tmp_path):
    out = OutputFolder(tmp_path)
    out.write({"a.rttm": "first"})

    def fail():
        with out.create("a.rttm") as path:
            path.write_text("half")
            raise OSError(28, "No space left on device")

    with pytest.raises(OutputError, match=r"a.rttm: cannot be written \(No space"):
        fail()
    assert visible(tmp_path) == {"a.rttm": "first"}


def test_only_our_own_unedited_files_are_replaced(tmp_path):
    out = OutputFolder(tmp_path)
    out.write({"a": "1", "b": "1"})
    out.write({"a": "2", "b": "2"})
    (tmp_path / "b").write_text("corrected")
    with pytest.raises(OutputError, match="edited since"):
        out.write({"a": "3", "b": "3"})
    with pytest.raises(OutputError, match="one of the inputs"):
        OutputFolder(tmp_path, [tmp_path / "a"]).write({"a": "3"})
    assert visible(tmp_path) == {"a": "2", "b": "corrected"}


def test_a_result_comes_back_whole_from_its_json(room, tmp_path):
    result = thesis(room)
    (tmp_path / "r.json").write_text(result.to_json())
    assert Result.load(tmp_path / "r.json") == result
    assert all(0.5 < turn.confidence <= 1 for turn in result.turns)
    assert len(result.speakers[0].voice.arrays["mfcc.means"][0]) == 19


def test_a_stored_result_of_format_1_opens_whole():
    path = Path(__file__).with_name("result_format_1.json")
    stored, opened = json.loads(path.read_bytes()), json.loads(Result.load(path).to_json())
    stored["microphones"] = [{"drift_ppm": 0, "inverted": False} | microphone for microphone in stored["microphones"]]
    assert {key: opened[key] for key in stored} == stored


@pytest.mark.parametrize(
    ("text", "message"),
    [("{", "cannot be read"), ('{"format_version": 2}', "format_version is 2"), ('{"format_version": 1}', "id: Field")],
)
def test_other_json_is_refused(tmp_path, text, message):
    (tmp_path / "r.json").write_text(text)
    with pytest.raises(InputError, match=message):
        Result.load(tmp_path / "r.json")


def test_what_is_remembered_lasts_as_long_as_its_files_and_survives_a_torn_line(tmp_path):
    out = OutputFolder(tmp_path)
    out.write({"a": "1"})
    with (tmp_path / ".diar-written").open("a") as ledger:
        ledger.write('other {"files')
    out.remember("key", ["a"], {"n": 1})
    assert (OutputFolder(tmp_path).recall("key"), out.recall("other")) == ({"n": 1}, None)
    out.write({"a": "2"})
    assert out.recall("key") is None
