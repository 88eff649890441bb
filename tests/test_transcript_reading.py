import json
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diarcore import read_transcript
from diarcore.errors import InputError, UsageError
from diarcore.stored import from_turns
from diarcore.transcripts.matching import match_transcripts
from diarcore.transcripts.model import Segment, Word

WORDS = [{"word": " Olá,", "start": 1.0, "end": 1.5, "probability": 0.5}, {"word": " Ann.", "start": 1.5, "end": 2.0}]
WHISPER = {
    "text": " Olá, Ann.",
    "language": "pt",
    "segments": [{"start": 1, "end": 2, "text": " Olá, Ann.", "words": WORDS}],
}
SRT = "1\n00:00:01,000 --> 00:00:02,000\nOlá, Ann.\n"
CTM = ";; a comment\ntalk 1 1.5 0.5 Ann.\ntalk\t1\t1.0\t0.5\tOlá,\t0.5\n"
SAME = {
    "json": json.dumps(WHISPER, ensure_ascii=False, indent=1),
    "srt": SRT,
    "vtt": "WEBVTT\n\n00:01.000 --> 00:02.000\nOlá, Ann.\n",
    "ctm": CTM,
    "seglst": '[{"session_id": "talk", "start_time": "1.0", "end_time": 2, "words": "Olá, Ann."}]',
}


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        content = content if isinstance(content, str | bytes) else json.dumps(content)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


def lines(transcript):
    return [(s.start_s, s.end_s, s.text) for s in transcript.segments]


def words(transcript):
    return [[(w.text, w.start_s, w.end_s) for w in s.words] for s in transcript.segments]


@pytest.mark.parametrize("suffix", SAME)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r")])
def test_every_format_is_read_however_it_was_saved(saved, suffix, encoding, newline):
    path = saved(f"talk.{suffix.upper()}", SAME[suffix].replace("\n", newline).encode(encoding))
    assert lines(read_transcript(path)) == [(1, 2, "Olá, Ann.")]


def test_what_a_recognizer_returned_is_read_like_its_file():
    expected = (Segment(1, 2, "Olá, Ann.", (Word("Olá,", 1, 1.5, score=0.5), Word("Ann.", 1.5, 2))),)
    assert (read_transcript(WHISPER).segments, read_transcript(WHISPER).language) == (expected, "pt")
    segment = SimpleNamespace(
        start=np.float32(1), end=2, text=" Olá, Ann.", words=[SimpleNamespace(**w) for w in WORDS]
    )
    assert read_transcript(iter([segment])).segments == expected


def test_whisperx_leaves_numbers_untimed():
    listed = [
        {"word": "In", "start": 1, "end": 2, "speaker": "S"},
        {"word": "2014"},
        {"word": "!", "start": float("nan")},
    ]
    [segment] = read_transcript({"segments": [{"start": 1, "end": 3, "text": "In 2014!", "words": listed}]}).segments
    assert segment.words == (Word("In", 1, 2, "S"), Word("2014"), Word("!"))


def test_the_apis_bare_words_find_their_segments():
    listed = [{"word": word, "start": n, "end": n} for n, word in enumerate(["well", "it's", "Late", "Yes"])]
    segments = [{"start": 0, "end": 2, "text": " Well, it's late."}, {"start": 2, "end": 3, "text": ' "Yes."'}]
    expected = [[("well", 0, 0), ("it's", 1, 1), ("Late", 2, 2)], [("Yes", 3, 3)]]
    assert words(read_transcript({"segments": segments, "words": listed})) == expected
    close = [word | {"start": word["start"] / 2, "end": word["end"] / 2} for word in listed]
    alone = read_transcript({"text": 'Well, it\'s late. "Yes."', "words": close})
    assert lines(alone) == [(0, 1, "Well, it's late."), (1.5, 1.5, '"Yes."')]


def cpp(text, *tokens, start_ms=0):
    listed = b",".join(b'{"text": "%s", "offsets": {"from": %d, "to": %d}, "p": 0.5}' % token for token in tokens)
    segment = b'{"offsets": {"from": %d, "to": 9000}, "text": "%s", "tokens": [%s]}' % (start_ms, text.encode(), listed)
    return b'{"result": {"language": "zh"}, "transcription": [%s]}' % segment


def test_whisper_cpp_tokens_become_words(saved):
    half, rest = "鹅".encode()[:2], "鹅".encode()[2:]
    tokens = [(b"[_BEG_]", 0, 0), (b" Un", 0, 200), (b"til", 200, 500), (b",", 500, 900), (b" " + half, 1000, 1100)]
    tokens += [(rest, 1100, 1200), ("好".encode(), 1200, 1500), ("。".encode(), 1500, 3000), (b"[_TT_450]", 9000, 9000)]
    transcript = read_transcript(saved("a.json", cpp(" Until, 鹅好。", *tokens)))
    assert (lines(transcript), transcript.language) == ([(0, 9, "Until, 鹅好。")], "zh")
    assert words(transcript) == [[("Until,", 0, 0.5), ("鹅", 1, 1.2), ("好。", 1.2, 1.5)]]


def test_whisper_cpp_segments_of_one_token_are_words():
    texts = ["", " Un", "til", " then", ".", " Bye"]
    rows = [{"offsets": {"from": 200 * n, "to": 200 * n + 200}, "text": text} for n, text in enumerate(texts)]
    transcript = read_transcript({"transcription": rows})
    assert lines(transcript) == [(0.2, 1, "Until then."), (1, 1.2, "Bye")]
    assert transcript.has_word_times


def test_whisper_cpp_token_times_on_another_clock_are_not_used(saved):
    transcript = read_transcript(saved("a.json", cpp(" Hi", (b" Hi", 0, 200), start_ms=8000)))
    assert transcript.segments == (Segment(8, 9, "Hi"),)


def test_chunks_are_words_or_segments_and_may_lack_an_end():
    def chunks(*rows):
        return read_transcript({"text": "", "chunks": [{"text": text, "timestamp": span} for text, *span in rows]})

    assert lines(chunks((" One two.", 0, None), (" Three four", 4, None))) == [
        (0, 4, "One two."),
        (4, 4.8, "Three four"),
    ]
    by_word = chunks((" 3", 0, 0.2), (".", 0.2, 0.3), ("5", 0.3, 0.5), (" kg.", 0.5, 1), (" So", 1, None))
    assert lines(by_word) == [(0, 1, "3.5 kg."), (1, 1.4, "So")]
    assert not chunks(("我们今天开会", 0, 3), ("好的", 3, 5)).has_word_times


def test_srt_loses_its_markup_and_nothing_else(saved):
    text = (
        '1\n0:00:01.5 --> 0:00:02,000 X1:4\n{\\an8}<i><font color="red">a < b</font></i> &amp; &notes <unk>\n'
        "\n10:30 -> 11:00\n"
        "2\n01:00:03,000 --> 01:00:04,000\n[SPEAKER_00]: 42\n\n\n00:00:05,000 --> 00:00:06,000\n\n"
    )
    assert read_transcript(saved("a.srt", text)).segments == (
        Segment(1.5, 2, "a < b & &notes <unk>\n10:30 -> 11:00"),
        Segment(3603, 3604, "42", speaker="SPEAKER_00"),
    )


def test_vtt_loses_its_markup_and_nothing_else(saved):
    text = (
        "WEBVTT - title\nKind: captions\n\nSTYLE\n::cue { color: red }\n\nNOTE two\nlines\n\nintro\n"
        "00:01.000 --> 00:03.000 align:start\n<v.loud R&amp;D>So <00:01.500><c.x>&lt;b&gt;</c><00:02.000> it</v>\n\n"
        "NOTE again\n\n01:00:00.000 --> 01:00:01.000\nNOTE this\n"
    )
    transcript = read_transcript(saved("a.vtt", text))
    assert lines(transcript) == [(1, 3, "So <b> it"), (3600, 3601, "NOTE this")]
    assert words(transcript) == [[("So", 1, 1.5), ("<b>", 1.5, 2), ("it", 2, 3)], []]
    assert transcript.segments[0].speaker == "R&D"


def test_rolling_captions_are_read_once(saved):
    text = (
        "WEBVTT\n\n00:00.000 --> 00:02.000\n \nhello<00:01.000><c> there</c>\n\n"
        "00:02.000 --> 00:02.010\nhello there\n \n\n"
        "00:02.010 --> 00:04.000\nhello there\ngood<00:03.000><c> day</c>\n"
    )
    assert lines(read_transcript(saved("a.vtt", text))) == [(0, 2, "hello there"), (2.01, 4, "good day")]


def test_ctm_keeps_sessions_and_channels_apart(saved):
    path = saved(
        "all.ctm", "a A 0 1 one\na B 0.5 1 你\na A 1 1 two\na B 1.5 1 好\na A 5 1 three\nb 1 0 1 four NA lex S\n"
    )
    assert lines(read_transcript(path, "a")) == [(0, 2, "one two"), (0.5, 2.5, "你好"), (5, 6, "three")]
    assert lines(match_transcripts(["b"], path).of("b")) == [(0, 1, "four")]
    with pytest.raises(InputError, match="choose one of its recordings with `id`: a, b"):
        read_transcript(path)


def test_seglst_of_single_words_has_word_times():
    rows = [("A", 0, "one"), ("B", 0.25, "yes"), ("A", 0.5, "two")]
    data = [{"session_id": 7, "speaker": who, "start_time": t, "end_time": t + 0.5, "words": w} for who, t, w in rows]
    assert words(read_transcript(data)) == [[("one", 0, 0.5), ("two", 0.5, 1)], [("yes", 0.25, 0.75)]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", '{"segments":\n[', "line 2: this is not JSON"),
        ("a.json", {"segments": [{"start": "1,5", "end": 2, "text": ""}]}, r"segments\[0\].start: .* found '1,5'"),
        ("a.json", {"segments": [{"text": "hi"}]}, r"segments\[0\].start: expected a time"),
        ("a.json", {"text": "hi"}, "text but no times"),
        ("a.json", {"format_version": 2, "segments": []}, "format_version: expected 1"),
        ("a.json", from_turns("a", []).to_json(), "a diarization result"),
        ("a.srt", SRT + "\n2\n00:00:03,000 -> 00:00:04,000\nlost\n", "line 6: expected times"),
        ("a.srt", "Just some prose.", "line 1: expected times"),
        ("a.srt", SRT.encode("cp1252"), "line 3: this is not UTF-8"),
        ("a.ctm", "a 1 0 1 New York", "line 1: after the word comes 'York'"),
        ("a.ctm", "a 1 0,5 1 hi", "line 1: the start '0,5' is not a time"),
        ("a.txt", "hi", "needs times"),
    ],
)
def test_a_bad_file_is_told_with_its_place(saved, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_transcript(saved(name, content))


KEYS = "segments words word text start end chunks timestamp transcription offsets from to tokens session_id".split()  # noqa: SIM905
LEAVES = st.none() | st.booleans() | st.floats() | st.integers() | st.sampled_from(["", " a.", "1.5", "\udce9"])
JSON = st.recursive(LEAVES, lambda x: st.lists(x, max_size=2) | st.dictionaries(st.sampled_from(KEYS), x), max_leaves=8)


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(st.sampled_from([WHISPER, json.loads(cpp("a", (b"a", 0, 1))), json.loads(SAME["seglst"])]), JSON, st.data())
def test_damaged_json_is_refused_clearly_or_gives_a_sound_transcript(sound, damage, data):
    def damaged(value):
        if not isinstance(value, dict | list) or not data.draw(st.integers(0, 5)):
            return damage
        key, copy = (
            data.draw(st.sampled_from(list(value if isinstance(value, dict) else range(len(value))))),
            value.copy(),
        )
        copy[key] = damaged(value[key])
        return copy

    if isinstance(broken := damaged(sound), str):
        return
    try:
        transcript = read_transcript(broken)
    except InputError as error:
        outcome = str(error).startswith("transcript")
    else:
        outcome = all(s.text and s.start_s <= s.end_s for s in transcript.segments) and json.loads(transcript.to_json())
    assert outcome


def test_a_folder_is_matched_by_the_names_that_programs_give(saved, tmp_path):
    names = {"meeting": "meeting.wav.srt", "my_talk": "my talk.en-US.SRT", "v1_2": "v1.2.srt", "Café": "cafe\u0301.srt"}
    for id, name in names.items():
        saved(name, SRT.replace("Olá, Ann.", id))
    saved("part.2.srt", SRT)
    saved("all.ctm", "x 1 0 1 x\nmeeting 1 0 1 no\n")
    matches = match_transcripts([*names, "x", "part"], tmp_path)
    assert {id: found.segments[0].text for id, found in matches.transcripts.items()} == {id: id for id in [*names, "x"]}
    assert matches.notes == [f"{tmp_path} has no transcript for part."]


def test_the_richest_file_is_taken_and_named(saved, tmp_path):
    saved("talk.json", from_turns("talk", []).to_json())
    saved("talk.transcript.json", WHISPER)
    assert match_transcripts(["talk"], tmp_path).files == [tmp_path / "talk.transcript.json"]
    srt = saved("talk.srt", SRT)
    assert match_transcripts(["talk"], tmp_path).files == [srt]
    saved("talk.wav.json", {"segments": [{"start": 1, "end": 2, "text": "no word times"}]})
    ctm = saved("talk.ctm", CTM)
    matches = match_transcripts(["talk"], tmp_path)
    assert matches.files == [ctm]
    assert str(ctm) in matches.notes[0]


def test_a_bad_file_fails_only_its_recording(saved, tmp_path):
    saved("a.json", "{"), saved("a.srt", SRT), saved("b.srt", SRT)
    matches = match_transcripts(["a", "b"], tmp_path)
    assert (list(matches.failures), list(matches.transcripts)) == (["a"], ["b"])
    with pytest.raises(InputError, match="not JSON"):
        matches.of("a")


def test_one_file_is_for_one_recording(saved):
    path = saved("b.srt", SRT)
    assert list(match_transcripts(["a"], path).transcripts) == ["a"]
    assert list(match_transcripts(["a", "b"], path).transcripts) == ["b"]
    with pytest.raises(UsageError, match="no transcript here is for a, c"):
        match_transcripts(["a", "c"], path)
