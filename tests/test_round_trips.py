"""What is saved is read back whole."""

import csv
import json
from pathlib import Path

import pytest
import yaml
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from corpus_files import plant, turns, write
from diarcore import Registry, Result, Turn, load_recipe, read_corpus
from diarcore.audio.recording import Microphone
from diarcore.recipe.syntax import dump, parse
from diarcore.result import DelayTrack, Pair, Speaker, Voice
from diarcore.timeline import Region

REGISTRY = Registry()
seeded = settings(
    derandomize=True, deadline=None, max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
text, number = st.text(max_size=8), st.floats(allow_nan=False, allow_infinity=False)


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def several(items):
    return st.lists(items, max_size=2).map(tuple)


voices = st.builds(Voice, text, st.dictionaries(text, st.lists(st.lists(number, max_size=2), max_size=2), max_size=2))
results = st.builds(
    Result,
    id=text,
    name=text,
    duration_s=number,
    speakers=several(st.builds(Speaker, text, number, st.integers(0, 9), st.none() | voices)),
    turns=several(st.builds(Turn, number, number, text, st.none() | number)),
    regions=several(st.builds(Region, number, number, text, number)),
    microphones=several(st.builds(Microphone, text, st.none() | st.integers(1, 9), number, st.none() | text, number)),
    pairs=several(st.builds(Pair, text, text, number)),
    notes=several(text),
    listen_to=several(text),
    delays=several(st.builds(DelayTrack, text, text, several(number), several(number))),
)


@seeded
@given(results)
def test_a_result(result):
    assert Result.load(write("a.json", result.to_json())) == result


@settings(seeded, max_examples=100)
@given(st.text() | st.text("a1,:#'\"“” \t\n\xa0", max_size=6) | st.just("a long\u202fname " * 20))
def test_any_text_in_yaml(value):
    assert parse(dump({"key": [value]}), "a.yaml", Path()).plain() == {"key": [value]}


@settings(seeded, max_examples=15, phases=[Phase.generate])
@given(
    st.sampled_from(["auto", "rt09_best", "rt09_pca", "coralrom_music"]),
    st.floats(0, 3600),
    st.none() | st.integers(1, 1000),
    st.sampled_from(
        ["no", "null", "~", "007", "1e3", "1,5", "a: b", "#", "*a", "<<", "“a”", "a:\xa0b", "会議", "a\u202fb " * 40]
    ),
)
def test_a_recipe(name, collar_s, fewest, split):
    changes = {"score.collar_s": collar_s, "min_speakers": fewest, "corpus": {"path": "c", "split": split}}
    recipe = load_recipe(name, changes, registry=REGISTRY)
    assert (recipe.score.collar_s, recipe.min_speakers, recipe.corpus.split) == (collar_s, fewest, split)
    assert load_recipe(write("a.yaml", recipe.to_yaml()), registry=REGISTRY) == recipe


names = st.text("aé会-_7", min_size=1, max_size=4)
files = st.text("bé会 ,;'#[&-", max_size=5).map("x{}.wav".format)
said = st.lists(st.tuples(st.integers(0, 99), st.integers(1, 9), names), min_size=1, max_size=3, unique=True)


@seeded
@given(st.dictionaries(names, st.tuples(files, said), min_size=1, max_size=3), st.sampled_from(",;\t"))
def test_every_kind_of_manifest_gives_the_same_corpus(meetings, delimiter):
    plant(Path(), *(file for file, _ in meetings.values()))
    rows = [{"id": id, "audio": file} for id, (file, _) in meetings.items()]
    spoken = [(id, start / 4, length / 4, f"s{who}") for id, (_, own) in meetings.items() for start, length, who in own]
    with Path("l.csv").open("w", encoding="utf-8", newline="") as table:
        csv.writer(table, delimiter=delimiter).writerows([rows[0], *(row.values() for row in rows)])
    write("l.yaml", yaml.safe_dump(rows))
    write("a.rttm", "".join("SPEAKER {} 1 {} {} <NA> <NA> {} <NA>\n".format(*turn) for turn in spoken))
    write("k/wav.scp", "".join("{id} {audio}\n".format(**row) for row in rows))
    write("k/segments", "".join(f"u{n} {id} {at} {at + length}\n" for n, (id, at, length, _) in enumerate(spoken)))
    write("k/utt2spk", "".join(f"u{n} {turn[3]}\n" for n, turn in enumerate(spoken)))
    records = [{"id": r["id"], "sources": [{"type": "file", "channels": [0], "source": r["audio"]}]} for r in rows]
    write("l/recordings.json", json.dumps(records))
    keys = "recording_id", "start", "duration", "speaker"
    write("l/supervisions.jsonl", "\n".join(json.dumps(dict(zip(keys, turn, strict=True))) for turn in spoken))

    expected = {
        id: (file, [(at, at + length, who) for of, at, length, who in spoken if of == id])
        for id, (file, _) in meetings.items()
    }
    for manifest in ("l.csv", "l.yaml", "k", "l"):
        corpus = read_corpus(manifest, registry=REGISTRY)
        assert {r.id: (r.files[0].name, turns(r)) for r in corpus.recordings} == expected, manifest
