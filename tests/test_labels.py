"""Reading and writing RTTM and UEM."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diarcore.errors import InputError
from diarcore.labels import Labels, find_uem, format_rttm, format_uem, read_rttm, read_uem, safe_id
from diarcore.timeline import Spans, Turn

RTTM = "SPEAKER m 1 5.00 1.5 <NA> <NA> Zoë <NA> <NA>\nSPEAKER m 1 0.1 0.2 <NA> <NA> zoë 0.5 <NA>\n"
UEM = "m 1 0 5.5\nm 1 7 9\n"

SAVED = {
    "plain": lambda text: text,
    "BOM": lambda text: "\ufeff" + text,
    "joined with BOMs": lambda text: "".join("\ufeff" + line for line in text.splitlines(keepends=True)),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "tabs": lambda text: text.replace(" ", "\t"),
    "padding and blank rows": lambda text: text.replace(" ", "  ").replace("\n", " \n\t\n "),
    "comments": lambda text: ";; about\n  # more\n" + text.replace("\n", " ; a remark\n"),
    "no last newline": str.rstrip,
}


@pytest.fixture
def file(tmp_path):
    def write(text, name="labels.txt", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


@pytest.mark.parametrize("form", SAVED)
def test_files_are_read_as_people_save_them(file, form):
    assert read_rttm(file(SAVED[form](RTTM))) == {"m": Labels((Turn(5, 6.5, "Zoë"), Turn(0.1, 0.3, "zoë", 0.5)))}
    assert read_uem(file(SAVED[form](UEM))) == {"m": Spans([(0, 5.5), (7, 9)])}


def test_other_types_of_line(file):
    text = """
        SPKR-INFO  m 1 <NA> <NA> <NA> child  A    <NA>
        speaker    m 1 2    8*   <NA> <NA>   A    <NA>
        LEXEME     m 1 2    1    well lex    A    <NA>
        NON-LEX    m 1 4    1    <NA> laugh  A    <NA>
        IP         m 1 11   <NA> <NA> edit   A    <NA>
        NON-SPEECH m 1 0    20   <NA> music  <NA> <NA>
        NOSCORE    m 1 6    9    <NA> <NA>   <NA> <NA>
    """
    expected = Labels((Turn(2, 10, "A"),), Spans([(6, 15)]), Spans([(4, 5)]), Spans([(2, 3)]), annotated_s=(2, 11))
    assert read_rttm(file(text)) == {"m": expected}


@pytest.mark.parametrize(
    ("read", "line", "cause"),
    [
        (read_rttm, "SPEAKER m 1 0 1 <NA> <NA>", "expected 9 or 10 fields, found 7"),
        (read_rttm, "SPEAKER,m,1,0,1,<NA>,<NA>,A,<NA>", "separated by spaces or tabs"),
        (read_rttm, "SPEAKER m 1 0 1 <NA> <NA> Ann Lee <NA> <NA>", "Names cannot hold spaces"),
        (read_rttm, "SPEAKER m 1 0 1 <NA> <NA> Ann Lee <NA>", "Names cannot hold spaces"),
        (read_rttm, "SPEAKER my talk 1 0 1 <NA> <NA> 2 <NA>", "Names cannot hold spaces"),
        (read_rttm, "SPEAKR m 1 0 1 <NA> <NA> A <NA>", "Did you mean 'speaker'"),
        (read_rttm, "SPEAKER m 1 0,5 1 <NA> <NA> A <NA>", "start '0,5' is not a time"),
        (read_rttm, "SPEAKER m 1 0 nan <NA> <NA> A <NA>", "duration 'nan' is not a time"),
        (read_rttm, "SPEAKER m 1 0 1e999 <NA> <NA> A <NA>", "duration '1e999' is not a time"),
        (read_rttm, "SPEAKER m 1 3 -1 <NA> <NA> A <NA>", "negative"),
        (read_uem, "m 0 10", "expected 4 fields, found 3"),
        (read_uem, "m 1 0:00 1:30", "start '0:00' is not a time"),
        (read_uem, "m 1 20 10", "not after the start"),
    ],
)
def test_an_error_gives_file_line_and_cause(file, read, line, cause):
    with pytest.raises(InputError, match=rf"labels\.txt, line 3: .*{cause}"):
        read(file(f"; first\n\n{line}\n"))


def test_a_legacy_encoding_is_refused_and_not_guessed(file):
    with pytest.raises(InputError, match=r"line 2: .*Save the file as UTF-8"):
        read_rttm(file("\n" + RTTM, encoding="cp1252"))


def test_a_folder_is_its_label_files(file, tmp_path):
    file(RTTM, "a.RTTM")
    file("", "silence.rttm")
    file(UEM, "a.Uem")
    file("\0\5", "._a.rttm")
    assert {name: len(labels.turns) for name, labels in read_rttm(tmp_path).items()} == {"m": 2, "silence": 0}
    assert list(read_uem(tmp_path)) == ["m"]


def test_two_files_of_one_recording_are_not_mixed(file, tmp_path):
    file(RTTM, "new.rttm")
    file(RTTM, "old.rttm")
    with pytest.raises(InputError, match=r"'m' is in both new\.rttm and old\.rttm"):
        read_rttm(tmp_path)


def test_nothing_to_read_is_an_error(file, tmp_path):
    with pytest.raises(InputError, match=r"absent\.rttm: No such file"):
        read_rttm(tmp_path / "absent.rttm")
    with pytest.raises(InputError, match=r"no \.rttm file"):
        read_rttm(tmp_path)
    with pytest.raises(InputError, match="no UEM line"):
        read_uem(file("; only this\n"))


def test_a_uem_may_name_the_audio_file():
    first, second = Spans([(0, 1)]), Spans([(0, 2)])
    uems = {"audio/a.sph": first, "b.wav": first, "b": second, "c.part2": first}
    assert [find_uem(uems, name) for name in "abc"] == [first, second, None]


def test_written_rttm_is_sorted_and_has_no_self_overlap_or_empty_turn():
    turns = [Turn(4, 10, "Ann B"), Turn(-1, 7, "Ann B"), Turn(5, 6, "Ann_B", 0.9), Turn(12, 12.0004, "C")]
    assert format_rttm("my talk.v2", turns).splitlines() == [
        "SPEAKER my_talk_v2 1 0.000 10.000 <NA> <NA> Ann_B_ <NA> <NA>",
        "SPEAKER my_talk_v2 1 5.000 1.000 <NA> <NA> Ann_B <NA> <NA>",
    ]


def test_written_uem():
    assert format_uem("a b", Spans([(0, 1.23456), (2, 2.0001)])) == "a_b 1 0.000 1.235\n"


@settings(derandomize=True, deadline=None)
@given(name=st.text(), rows=st.lists(st.tuples(st.integers(0, 9000), st.integers(1, 3000), st.text()), min_size=1))
def test_what_is_written_is_read_back(tmp_path_factory, name, rows):
    def by_speaker(turns):
        return sorted(list(Spans.of(t for t in turns if t.speaker == who)) for who in {t.speaker for t in turns})

    turns = [Turn(start / 1000, (start + length) / 1000, speaker) for start, length, speaker in rows]
    path = tmp_path_factory.getbasetemp() / "round_trip"
    path.write_text(format_rttm(name, turns), encoding="utf-8")
    assert by_speaker(read_rttm(path)[safe_id(name)].turns) == by_speaker(turns)
    path.write_text(format_uem(name, Spans.of(turns)), encoding="utf-8")
    assert read_uem(path) == {safe_id(name): Spans.of(turns)}


@pytest.mark.parametrize(
    ("name", "expected"),
    [("ES2002a", "ES2002a"), ("会議 1.b", "会議_1_b"), ("बैठक", "बैठक"), ("../a\\b", "___a_b"), ("#1", "_1"), ("", "_")],
)
def test_safe_id(name, expected):
    assert safe_id(name) == expected == safe_id(expected)
