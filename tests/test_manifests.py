"""lhotse's and Kaldi's manifests, and plain lists."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest
import soundfile

import diarcore
from corpus_files import microphones, plant, rttm, speakers, turns, write
from diarcore.corpus import read_corpus
from diarcore.errors import InputError, UsageError
from diarcore.run import Run
from synthetic import RATE, noise, whole


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plant(Path("c"), "a1.wav", "a2.wav", "a10.wav", "b b.wav", "room/1.wav", "room/2.wav")


def record(id, *files, type="file", **more):
    sources = [{"type": type, "channels": [n], "source": file} for n, file in enumerate(files)]
    return {"id": id, "sources": sources, "sampling_rate": RATE, "num_samples": 60 * RATE, "duration": 60.0, **more}


def said(id, start, duration, speaker):
    return {"id": f"{id}{start}", "recording_id": id, "start": start, "duration": duration, "speaker": speaker}


def save(path, items):
    text = "".join(json.dumps(item) + "\n" for item in items) if ".jsonl" in path else json.dumps(items, indent=1)
    return write(path, gzip.compress(text.encode()) if path.endswith(".gz") else text)


def channels(recording):
    return Run(recording, diarcore.load_recipe("rt09_baseline", ["align=[]"])).channels


@pytest.mark.parametrize("suffix", [".jsonl.gz", ".jsonl", ".json", ".json.gz"])
def test_lhotse_recordings_with_their_supervisions(suffix):
    dev = save(
        f"m/x-mdm_recordings_dev{suffix}", [record("a", "c/a1.wav", "c/a2.wav", "c/a10.wav", channel_ids=[0, 2])]
    )
    labels = save(f"m/x-mdm_supervisions_dev{suffix}", [said("a", 0.1, 0.2, "Ann"), said("a", 5, 1, "Bo")])
    save(f"m/x-mdm_recordings_test{suffix}", [record("b", "c/b b.wav")])
    save(f"m/x-mdm_supervisions_test{suffix}", [said("b", 1, 1, None)])
    assert speakers(read_corpus("m")) == {"a": ["Ann", "Bo"], "b": None}
    for corpus in (read_corpus(dev), read_corpus(labels), read_corpus("m", split="dev")):
        assert (corpus.name, microphones(corpus)) == ("lhotse", {"a": ["a1.wav", "a10.wav"]})
        assert turns(corpus.recordings[0]) == [(0.1, 0.3, "Ann"), (5, 6, "Bo")]
        assert {dev, labels} <= set(corpus.files)
    save(f"m/x-sdm_recordings_dev{suffix}", [record("a", "c/a1.wav")])
    with pytest.raises(UsageError, match="'a' is both at"):
        read_corpus("m")


def test_lhotse_cuts_give_channels_turns_and_the_uem():
    samples = np.stack([noise(1, seed) for seed in range(3)])
    soundfile.write("c/three.wav", samples.T, RATE, "FLOAT")
    three = record("t") | {"sources": [{"type": "file", "channels": [4, 5, 6], "source": "c/three.wav"}]}
    cut = {"duration": 10, "channel": [4, 6], "recording": three, "type": "MultiCut"}
    first = cut | {"id": "1", "start": 20, "supervisions": [said("t", 8, 4, "Ann")]}
    second = cut | {"id": "2", "start": 30, "supervisions": [said("t", -2, 4, "Ann"), said("t", 5, 1, "Bo")]}
    corpus = read_corpus(save("cuts.jsonl", [first, second, {"id": "mix", "tracks": [], "type": "MixedCut"}]))
    [recording], [failure] = corpus.recordings, corpus.failures
    assert (turns(recording), list(recording.uem)) == ([(28, 32, "Ann"), (35, 36, "Bo")], [(20, 40)])
    assert [microphone.name for microphone in channels(recording).used] == ["three.wav:1", "three.wav:3"]
    assert np.array_equal(whole(channels(recording).signal), samples[[0, 2]])
    assert str(failure).startswith("cuts.jsonl, line 3: mix: only a cut of one recording")


def test_what_is_not_a_file_fails_alone_and_is_never_run(monkeypatch):
    for name in ("socket.socket", "socket.getaddrinfo", "subprocess.Popen", "os.system"):
        monkeypatch.setattr(name, lambda *_, **__: pytest.fail("It reached for the network or a shell."))
    items = [
        record("cmd", "touch ran", type="command"),
        record("url", "https://example.invalid/a.wav", type="url"),
        record("fast", "c/a1.wav", transforms=[{"name": "Speed", "kwargs": {"factor": 1.1}}]),
        record("gone", "c/gone.wav"),
        record("a", "c/a1.wav"),
    ]
    scp = write("wav.scp", "cmd touch ran |\nurl https://example.invalid/a.wav\ngone c/gone.wav\na c/a1.wav\n")
    table = write("list.csv", "id,audio\ncmd,touch ran |\nurl,https://example.invalid/a.wav\ngone,gone.wav\na,c/a1.wav")
    for manifest in (save("recordings.jsonl", items), scp, table):
        corpus = read_corpus(manifest)
        failures = "\n".join(map(str, corpus.failures))
        assert microphones(corpus) == {"a": ["a1.wav"]}
        assert all(
            part in failures for part in ("cmd: its audio is a shell", "url: its audio is a URL", "gone.wav: no")
        )
        assert ("transforms (Speed)" in failures) == (manifest.suffix == ".jsonl")
        assert read_corpus(manifest, split=write("ids.txt", "a")).failures == ()
    assert not Path("ran").exists()


def test_kaldi_takes_segments_with_speakers_or_else_an_rttm(monkeypatch):
    data = write("data/dev/wav.scp", "a c/a1.wav\r\nb\tc/b b.wav \r\n").parent.absolute()
    write(data / "segments", "u1 a 1.5 3\nu2 a 4 5\nu3 b 0 2\n")
    write(data / "utt2spk", "u1 Ann\nu2 Bo\nu3 Ann\n")
    monkeypatch.chdir("c/room")
    corpus = read_corpus(data)
    assert (corpus.name, microphones(corpus)) == ("kaldi", {"a": ["a1.wav"], "b": ["b b.wav"]})
    assert turns(corpus.recordings[0]) == [(1.5, 3, "Ann"), (4, 5, "Bo")]
    write(data / "utt2spk", "u1 Ann\n")
    assert any("segments, line 2: 'u2' is not in" in note for note in read_corpus(data).notes)
    write(data / "utt2spk", "u1 a\nu2 a\nu3 b\n")
    assert speakers(read_corpus(data)) == {"a": None, "b": None}
    write(data / "rttm", rttm("b", "Cy"))
    write(data / "uem", "b 1 0 7\n")
    corpus = read_corpus(data / "wav.scp")
    assert (speakers(corpus), list(corpus.recordings[1].uem)) == ({"a": None, "b": ["Cy"]}, [(0, 7)])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("l.csv", "id,audio,reference,split\n007,a?.wav,x/r.txt,dev\n007,a10.wav,,\n,room,,test\n,b b.wav,,\n"),
        (
            "l.CSV",
            '\ufeffMy list\r\n\r\nRTTM; Path ;ID;Split\r\nx\\r.txt;"a*.wav";007;dev\r\n;;;\r\n;room;;test\r\n;b b.wav',
        ),
        ("l.tsv", "id\twav\treference\tsplit\n007\ta*.wav\tx/r.txt\tdev\n\troom/\t\ttest\n\tb b.wav\n"),
        (
            "l.yaml",
            "- {id: 007, audio: [a1.wav, a2.wav, a10.wav], reference: x/r.txt, split: dev}\n"
            "- {audio: room, uem: null, split: test}\n- b b.wav\n",
        ),
    ],
)
def test_a_list_as_people_save_it(name, text):
    write("c/x/r.txt", rttm("any_id", "Ann"))
    write("c/room.rttm", rttm("room", "Bo"))
    corpus = read_corpus(write(f"c/{name}", text))
    assert microphones(corpus) == {
        "007": ["a1.wav", "a2.wav", "a10.wav"],
        "room": ["1.wav", "2.wav"],
        "b_b": ["b b.wav"],
    }
    assert (corpus.name, speakers(corpus)) == ("list", {"007": ["Ann"], "room": ["Bo"], "b_b": None})
    assert list(speakers(read_corpus(f"c/{name}", split="test"))) == ["room"]


def test_a_list_may_say_its_corpus_and_its_ids_stay_in_the_output_folder():
    corpus = read_corpus(write("c/l.csv", "id,audio,corpus,refrence\n../up,a1.wav,AMI,r.rttm\n"))
    assert (corpus.name, list(microphones(corpus))) == ("ami", ["___up"])
    assert any(note.endswith("are not used: refrence.") for note in corpus.notes)


def test_a_reference_that_rows_share_is_matched_by_id():
    write("c/r.txt", rttm("a1", "Ann"))
    corpus = read_corpus(write("c/l.csv", "audio,reference\na1.wav,r.txt\na2.wav,r.txt\n"))
    assert speakers(corpus) == {"a1": ["Ann"]}
    assert ["nothing in it is about 'a2'" in str(error) for error in corpus.failures] == [True]


def test_files_of_one_name_stay_separate_recorders():
    for seed, folder in enumerate(["left", "right"]):
        soundfile.write(write(f"{folder}/rec.wav", ""), noise(1, seed), RATE)
    [recording] = read_corpus(write("l.csv", "id,audio\nm,*/rec.wav\n")).recordings
    assert list(channels(recording).by_file()) == ["left/rec.wav", "right/rec.wav"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("l.csv", "name,sound\na,a.wav\n", "no column is called audio"),
        ("l.csv", "id,audio\na,one, two.wav\n", "line 2: more cells than columns"),
        ("l.csv", 'id,audio\na,"a.wav\nb,b.wav\n', "line 2: not valid CSV"),
        ("l.csv", "audio\nc/a*.wav\n", "line 2: give an id for these files"),
        ("l.csv", "id,audio,uem\na,1.wav,x\na,2.wav,y\n", "line 3: a recording has one uem"),
        ("l.csv", "id,audio\na,1.wav\nA,2.wav\n", "line 3: a recording has one id, and this has a, A"),
        ("l.yaml", "extends: auto\n", "expected a list of recordings"),
        ("l.yaml", "- audio: [[a.wav]]\n", "line 1: audio: expected text"),
        ("l.yaml", "- audio: &a [*a]\n", "line 1: a list holds at most"),
        ("l.yaml", "- [\n", "not valid YAML"),
        ("wav.scp", "a 1.wav\na 2.wav\n", "line 2: 'a' is on line 1 too"),
        ("wav.scp", "a.wav\n", "line 1: expected an id and a path"),
        ("recordings.jsonl", '{"id": "a"}\n', r"line 1: this is not a lhotse recording \(sources"),
        ("recordings.jsonl", "\n{\n", "line 2: this is not JSON"),
        ("recordings.jsonl.gz", gzip.compress(b"{}" * 99, mtime=0)[:-9], "cannot be read"),
    ],
)
def test_a_broken_manifest_is_refused_with_the_place(name, text, message):
    with pytest.raises(InputError, match=message):
        read_corpus(write(name, text))
