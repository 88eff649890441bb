import json
from itertools import islice, pairwise, product

import pytest
import srt
import webvtt
from hypothesis import given, settings
from hypothesis import strategies as st

from diarcore import Turn, label_transcript, read_transcript
from diarcore.errors import UsageError
from diarcore.transcripts.evidence import Talk
from diarcore.transcripts.labelling import cheapest_path
from diarcore.transcripts.model import Segment, Transcript, Word

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)
A_THEN_B = [Turn(0, 2, "A"), Turn(2, 9, "B")]


def spoken(text, words=None, each_s=0.5):
    """One segment, whose words follow each other from time zero."""
    timed = tuple(Word(word, n * each_s, (n + 1) * each_s) for n, word in enumerate(words or text.split()))
    return Transcript((Segment(0, timed[-1].end_s, text, timed),))


def said(transcript, turns):
    return [(segment.speaker, segment.text) for segment in label_transcript(transcript, turns).segments]


@pytest.mark.parametrize(
    ("first", "second", "words"),
    [
        ("Is it far, then? ", '"No," I said.', None),
        ("Is it far, then? ", '"No," I said.', "is it far then no i said"),
        ("Is it so very far, Siobhán? ", "No, I said.", "is it far Shivawn no i said"),
        ("Is it far ? ", "- No, never.", None),
        ("Est-ce loin d'ici alors ? ", "¡No, no, no!", "Est-ce loin d'ici alors No no no"),
        ("我们今天开会吗？", "「好的」，开始。", "我们 今天 开会 吗 好的 开 始"),
        ("วันนี้ไปที่นี่", "ได้เลยครับ", "วันนี้ ไป ที่ นี่ ได้ เลย ครับ"),
    ],
)
def test_a_segment_is_split_where_the_speaker_changes(first, second, words):
    labelled = label_transcript(spoken(first + second, words and words.split()), A_THEN_B)
    parts = [(s.start_s, s.end_s, s.speaker, s.text, len(s.words)) for s in labelled.segments]
    assert parts == [(0, 2, "A", first.strip(), 4), (2, 3.5, "B", second, 3)]


@pytest.mark.parametrize("error_s", [-0.2, -0.11, 0.11, 0.2])
def test_a_boundary_that_is_a_little_off_chops_no_word(error_s):
    turns = [Turn(0, 0.8 + error_s, "A"), Turn(0.8 + error_s, 9, "B")]
    assert said(spoken("Shall we do it? I think so.", each_s=0.2), turns) == [
        ("A", "Shall we do it?"),
        ("B", "I think so."),
    ]


def test_a_short_answer_and_an_interruption_keep_their_speaker():
    turns = [Turn(0, 1, "A"), Turn(1, 1.5, "B"), Turn(1.5, 3, "A"), Turn(3, 6, "B")]
    expected = [("A", "All here?"), ("B", "Yes."), ("A", "Then we should"), ("B", "wait for Ann first")]
    assert said(spoken("All here? Yes. Then we should wait for Ann first"), turns) == expected


@pytest.mark.parametrize("floor", [[(0, 9)], [(0, 1), (1.5, 9)]], ids=["overlap", "exclusive"])
@pytest.mark.parametrize(
    "texts",
    [["All here? Yes. So we start."], ["We could- Yes. start at once."], ["We could", "Yes.", "start at once."]],
)
def test_a_reply_that_fills_a_turn_is_not_lost_to_who_talks_on(floor, texts):
    words = iter(spoken(" ".join(texts)).segments[0].words)
    groups = [tuple(islice(words, len(text.split()))) for text in texts]
    parts = (Segment(own[0].start_s, own[-1].end_s, text, own) for text, own in zip(texts, groups, strict=True))
    labelled = said(Transcript(tuple(parts)), [*(Turn(a, b, "A") for a, b in floor), Turn(1.05, 1.6, "B")])
    assert ([speaker for speaker, _ in labelled], labelled[1][1]) == (["A", "B", "A"], "Yes.")


def test_a_murmur_takes_neither_a_word_from_a_sentence_nor_a_longer_sentence():
    turns = [Turn(0, 9, "A"), Turn(1, 1.5, "B"), Turn(2, 2.5, "B")]
    assert said(spoken("I asked Ann. She will come."), turns) == [("A", "I asked Ann. She will come.")]


def test_a_cue_that_fills_a_turn_is_that_turns():
    cues = Transcript((Segment(0, 2, "All here?"), Segment(2, 2.6, "Yes."), Segment(2.6, 5, "Good.")))
    assert [speaker for speaker, _ in said(cues, [Turn(0, 5, "A"), Turn(2.1, 2.5, "B")])] == ["A", "B", "A"]


def test_a_path_in_place_of_turns_is_told_what_would_work():
    with pytest.raises(UsageError, match="read_results"):
        label_transcript(spoken("Hello."), "talk.rttm")


def test_words_in_overlap_and_in_gaps_stay_with_their_sentence():
    turns = [Turn(0, 0.6, "A"), Turn(0.9, 1.6, "B"), Turn(1.1, 3, "A"), Turn(2, 6, "B")]
    expected = [("A", "I would like to go."), ("B", "So would I.")]
    assert said(spoken("I would like to go. So would I."), turns) == expected
    assert said(spoken("Far away."), [Turn(50, 51, "A"), Turn(60, 61, "B")]) == [("A", "Far away.")]


def test_untimed_and_instant_words_get_a_speaker():
    words = (Word("It's", 0, 0), Word("2014."), Word("15"), Word("more", 5, 5), Word("%"))
    labelled = label_transcript(Transcript((Segment(0, 6, "It's 2014. 15 more %", words),)), A_THEN_B)
    assert [[word.speaker for word in segment.words] for segment in labelled.segments] == [["A"] * 2, ["B"] * 3]
    assert labelled.segments[0].words[1] == Word("2014.", speaker="A")


def test_a_word_that_was_timed_in_pieces_is_not_cut():
    assert said(spoken("We paid 10,000", ["We", "paid", "10", ",000"], 0.7), A_THEN_B) == [("A", "We paid 10,000")]


def test_a_segment_without_word_times_goes_to_who_speaks_longest():
    turns = [Turn(0, 2, "A"), Turn(2, 5, "B"), Turn(5, 7, "A"), Turn(0, 0.5, "B"), Turn(20, 21, "B")]
    transcript = Transcript((Segment(0, 7, "One."), Segment(18, 19, "Two.")))
    assert said(transcript, turns) == [("A", "One."), ("B", "Two.")]


def test_with_no_turns_the_text_is_kept():
    assert said(label_transcript(spoken("Hello."), A_THEN_B), []) == [(None, "Hello.")]


times = st.integers(0, 80).map(lambda n: n / 4)
spans = st.tuples(times, times).map(sorted)
some_turns = st.lists(
    st.builds(lambda span, who: Turn(span[0], span[1] + 0.25, who), spans, st.sampled_from("ABC")),
    min_size=1,
    max_size=6,
)
tokens = st.sampled_from(["a", "so", "No.", "好", "。", "ี", ",", "(", "İ", "10"])


@st.composite
def segments(draw):
    texts = draw(st.lists(tokens, min_size=1, max_size=8))
    text = "".join(draw(st.sampled_from([word, f" {word}", f" {word}", " edited"])) for word in texts).strip()
    return Segment(*draw(spans), text, tuple(Word(word, *draw(spans | st.just([]))) for word in texts))


@seeded
@given(st.lists(segments(), max_size=3), some_turns)
def test_every_word_gets_a_speaker_and_nothing_is_lost(parts, turns):
    labelled = label_transcript(Transcript(tuple(parts)), turns)
    words = [Word(w.text, w.start_s, w.end_s) for segment in labelled.segments for w in segment.words]
    assert words == [word for segment in parts for word in segment.words]
    assert "".join(s.text for s in labelled.segments).replace(" ", "") == "".join(s.text for s in parts).replace(
        " ", ""
    )
    for segment in labelled.segments:
        assert segment.text
        assert segment.start_s <= segment.end_s
        assert {word.speaker for word in segment.words} == {segment.speaker} <= {turn.speaker for turn in turns}
    assert label_transcript(Transcript(tuple(parts)), turns[::-1]) == labelled


@seeded
@given(st.lists(times, min_size=1, max_size=6), some_turns)
def test_distances_follow_their_definition(times_s, turns):
    talk = Talk(turns)
    for at_s, found in zip(times_s, talk.distances(times_s, 1.0), strict=True):
        far_s = [min(max(t.start_s - at_s, at_s - t.end_s, 0) for t in turns if t.speaker == s) for s in talk.speakers]
        assert found == {n: s - min(far_s) for n, s in enumerate(far_s) if s <= min(far_s) + 1}


@seeded
@given(st.lists(st.tuples(st.dictionaries(st.integers(0, 2), times, min_size=1), times), min_size=1, max_size=5))
def test_no_path_is_cheaper(steps):
    costs, changes = zip(*steps, strict=True)

    def total(path):
        changed = sum(cost for cost, (a, b) in zip(changes[1:], pairwise(path), strict=True) if a != b)
        return changed + sum(step[state] for step, state in zip(costs, path, strict=True))

    assert total(cheapest_path(costs, changes)) == min(map(total, product(*costs)))


MARKUP = [
    "<b>",
    "</v>",
    "-->",
    "&",
    "&amp;",
    "{\\an8}",
    "\\N",
    "[x]: ",
    "(speaker 1) ",
    "\u2060",
    "NOTE",
    "<00:01.000>",
]
MARKUP += ["\n\n2\n00:00:01,000 --> 00:00:02,000\n", "\n", " ", "é", "好", "-", ">", "]", ":", "5"]
nasty = st.lists(st.sampled_from(MARKUP), min_size=1, max_size=4).map("".join).filter(str.strip)


@settings(seeded, max_examples=200)
@given(st.lists(st.tuples(st.none() | nasty, nasty), min_size=1, max_size=2))
def test_names_and_speech_stay_text(tmp_path_factory, rows):
    transcript = Transcript(tuple(Segment(n, n + 0.5, text.strip(), (), name) for n, (name, text) in enumerate(rows)))
    expected = [(n, n + 0.5, name and name.split(), text.split()) for n, (name, text) in enumerate(rows)]
    for suffix in ("json", "srt", "vtt"):
        path = tmp_path_factory.getbasetemp() / f"text.{suffix}"
        path.write_text(getattr(transcript, f"to_{suffix}")(), encoding="utf-8")
        read = read_transcript(path).segments
        assert [(s.start_s, s.end_s, s.speaker and s.speaker.split(), s.text.split()) for s in read] == expected

    cues = webvtt.from_string(transcript.to_vtt())
    read = [(cue.voice and cue.voice.split(), cue.text.split()) for cue in cues]
    assert read == [row[2:] for row in expected]
    for cue, (start_s, _, _, text) in zip(srt.parse(transcript.to_srt()), expected, strict=True):
        assert cue.start.total_seconds() == start_s
        assert "".join(cue.content.split()).replace("\u2060", "").endswith("".join(text).replace("\u2060", ""))
        assert not any(markup in cue.content for markup in ("<b>", "</v>", "-->", "{\\", "\\N", "&amp;", "\n\n"))


def test_the_json_has_whisperxs_shape():
    data = json.loads(label_transcript(spoken("Hi. Yes.", each_s=2), A_THEN_B).to_json())
    hi, yes = (
        {"word": "Hi.", "start": 0, "end": 2, "speaker": "A"},
        {"word": "Yes.", "start": 2, "end": 4, "speaker": "B"},
    )
    assert data["word_segments"] == [hi, yes]
    assert data["segments"][1] == {"start": 2, "end": 4, "text": "Yes.", "speaker": "B", "words": [yes]}


def test_the_text_has_a_paragraph_for_each_stretch_of_one_speaker():
    rows = [
        (0, "One\n\ntwo.", "Ann"),
        (1, "Three.", "Ann"),
        (2, "你好。", "李"),
        (3, "再见。", "李"),
        (3700, "\x1b[2J", "李"),
    ]
    text = Transcript(tuple(Segment(start_s, start_s + 1, text, (), who) for start_s, text, who in rows)).to_txt()
    assert text == "[00:00:00] Ann: One two. Three.\n\n[00:00:02] 李: 你好。再见。\n\n[01:01:40] 李: [2J\n"
