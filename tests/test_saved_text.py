"""Every kind of text file gives the same however it was saved, and garbage in it gives a message."""

import json
from contextlib import suppress
from pathlib import Path
from unicodedata import normalize

import pytest
from diarcore._bundled.diar_music.labels import read_labels
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from corpus_files import microphones, plant, rttm, speakers, write
from diarcore import Registry, Result, Turn, load_recipe, read_corpus, read_rttm, read_uem
from diarcore.errors import DiarError, InputError, RecipeError
from diarcore.stored import from_turns
from diarcore.timeline import Region
from diarcore.transcripts.read import read_transcript

REGISTRY = Registry()
EXTENDS = "extends: rt09_xcorrpairs\n"
AUDIO = {"type": "file", "channels": [0], "source": "audio/café 1.wav"}


def recipe(path):
    return load_recipe(path, registry=REGISTRY)


def corpus(path, **options):
    found = read_corpus(path, registry=REGISTRY, **options)
    return {r.id: [file.resolve() for file in r.files] for r in found.recordings}, speakers(found), found.failures


SAMPLES = {
    "a.rttm": (read_rttm, rttm("café", "Zoë") + rttm("会議", "Ann", 1200.5, 0.25)),
    "a.uem": (read_uem, "café 1 0 5.5\n会議 1 7 9\n"),
    "a.yaml": (recipe, f"# é\n{EXTENDS}pairs:\n  count: 3\nscore: {{collar_s: 0.5}}\ncorpus: 'audio/café 1.wav'\n"),
    "list.csv": (corpus, "id,audio,split\ncafé,audio/café 1.wav,dev\n会議,audio/caf*.wav,\n"),
    "list.txt": (corpus, "id\taudio\ncafé\taudio/café 1.wav\n"),
    "list.yml": (corpus, "- id: café\n  audio: [audio/café 1.wav]\n"),
    "wav.scp": (corpus, "café audio/café 1.wav\n"),
    "recordings.jsonl": (corpus, json.dumps({"id": "café", "sources": [AUDIO]}, ensure_ascii=False) + "\n"),
    "ids.txt": (lambda path: corpus("all.csv", split=path), "# first\ncafé\n"),
    "music.txt": (read_labels, "0.5\t12.25\tmusic\n12.25\t1300.5\tspeech with music\n"),
    "a.json": (Result.load, from_turns("cafe", [Turn(0.5, 2.0, "会議")]).to_json()),
    "a.ctm": (read_transcript, "café 1 0.5 0.25 olé 0.9\n"),
    "a.srt": (read_transcript, "1\n00:00:01,000 --> 00:00:02,500\n会議\n"),
}
SAVED = {
    "Notepad": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "big-endian": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "lone CR": lambda text: text.replace("\n", "\r").encode(),
    "CR added twice": lambda text: text.replace("\n", "\r\r\n").encode(),
    "blank rows": lambda text: f"\n \t\n{text}\t\n\n".encode(),
    "decomposed": lambda text: normalize("NFD", text).encode(),
    "no-break spaces": lambda text: text.replace(" ", "\xa0").encode(),
}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plant(Path("audio"), "café 1.wav")
    write("audio/truth.rttm", rttm("café", "Zoë"))
    write("all.csv", "id,audio\ncafé,audio/café 1.wav\nother,audio/café 1.wav\n")


@pytest.mark.parametrize("name", SAMPLES)
def test_a_file_gives_the_same_however_it_was_saved(name):
    read, text = SAMPLES[name]
    clean = read(write(name, text))
    if isinstance(clean, tuple):
        assert (clean[0]["café"], clean[1]["café"], clean[2]) == ([Path("audio/café 1.wav").resolve()], ["Zoë"], ())
    for form, save in SAVED.items():
        if form != "no-break spaces" or not name.endswith((".json", ".jsonl", ".srt")):
            assert read(write(name.upper(), save(text))) == clean, form


@pytest.mark.parametrize("name", SAMPLES)
def test_a_legacy_or_mixed_encoding_is_refused_with_its_line(name):
    read, text = SAMPLES[name]
    line = text.count("\n") + 1
    for added in ("# é".encode("cp1252"), "# more".encode("utf-16-le")):
        with pytest.raises(DiarError, match=rf"{name}, line {line}: .*Save the file as UTF-8"):
            read(write(name, text.replace("\n", "\r").encode() + added))


PIECES = [*"\n\t \"',;:-*&!|[]{}#~\\/.0\0\x85\u2028“", "1e999", "nan", "9" * 5000, "x" * 140_000, "<<: ", "\\0", "~no/"]
PIECES += ["null", "[" * 2000, '"\\0"', '"\\ud800"', '"\\UFFFFFFFF"', "!!set ", "? ", "---\n", "²"]
edits = st.lists(st.tuples(st.integers(0, 200), st.integers(0, 12), st.sampled_from(PIECES) | st.text()), max_size=3)


@pytest.mark.parametrize("name", SAMPLES)
@settings(derandomize=True, deadline=None, max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(edits=edits, noise=st.binary(max_size=20))
def test_garbage_is_read_or_refused_and_never_a_crash(name, edits, noise):
    read, text = SAMPLES[name]
    for place, length, piece in edits:
        at = place % (len(text) + 1)
        text = text[:at] + piece + text[at + length :]
    for data in (text, noise):
        with suppress(DiarError):
            read(write(name, data))


@pytest.mark.parametrize("time", ["NaN", "1e999", "[" * 100_000], ids=["nan", "huge", "deep"])
def test_a_result_with_a_senseless_time_is_refused(time):
    with pytest.raises(InputError, match="cannot be read as JSON"):
        Result.load(write("a.json", SAMPLES["a.json"][1].replace("0.5", time)))


def test_a_list_finds_files_whose_accents_macos_decomposed():
    plant(Path(normalize("NFD", "été")), "zoë.wav", normalize("NFD", "noël.wav"))
    found = read_corpus(write("l.csv", "id,audio\na,été\\zoë.wav\nb,été/noë*.wav\n"))
    assert microphones(found) == {"a": ["zoë.wav"], "b": [normalize("NFD", "noël.wav")]}


def test_quotes_from_a_word_processor_or_a_spreadsheet_are_quotes():
    assert recipe(write("a.yaml", "extends: “rt09_dm”\n")) == recipe("rt09_dm")
    assert microphones(read_corpus(write("l.csv", "“id”,“audio”\n“a”,“audio”\n"))) == {"a": ["café 1.wav"]}
    assert list(corpus("all.csv", split=write("ids.csv", '"other";\n'))[0]) == ["other"]


def test_an_odd_space_in_a_files_name_is_kept():
    name = "Recording at 9.41\u202fAM.mov"
    for written in (name, f'"{name}"'):
        assert recipe(write("a.yaml", f"{EXTENDS}corpus:\t{written}\n")).corpus.path.name == name


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("pairs: {count: 1,0}", "line 2: the comma before 0 starts a new key"),
        ("score:\n  collar_s: 0,25", "line 3: score.collar_s: .* no comma"),
        ('corpus: "C:\\Users\\ann"', "line 2: .* Windows path in single quotes"),
        ("corpus: a\x1b", r"line 2: .* remove the character '\\x1b'"),
        ('corpus: "a\\0"', "line 2: corpus.path: this cannot be a path"),
    ],
)
def test_a_slip_in_a_recipe_is_named(text, message):
    with pytest.raises(RecipeError, match=message):
        recipe(write("a.yaml", EXTENDS + text))


def test_a_comma_in_a_music_label_is_a_decimal_mark_unless_it_may_mark_thousands():
    assert read_labels(write("a.txt", "0,5;1,300;music\n")) == [Region(0.5, 1.3, "music")]
    with pytest.raises(InputError, match=r"line 1: '1,300' may be 1\.300 or 1300"):
        read_labels(write("a.txt", '0.5,"1,300",music\n'))


@pytest.mark.parametrize("tagged", ["!!python/object/apply:os.mkdir [ran]", "!include a.yaml", "{!include ran: 1}"])
def test_a_yaml_tag_is_refused_and_runs_nothing(tagged):
    for read, text in ((recipe, f"{EXTENDS}corpus: {tagged}"), (corpus, f"- audio/café 1.wav\n- audio: {tagged}")):
        with pytest.raises(DiarError, match=r"a\.yaml, line 2: .* plain"):
            read(write("a.yaml", text))
    assert not Path("ran").exists()
