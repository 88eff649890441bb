"""Corpus folders, their labels and their splits."""

import json
import pickle
import re
from pathlib import Path
from types import SimpleNamespace

import pytest

import diarcore
from corpus_files import microphones, plant, rttm, speakers, turns, write
from diarcore.audio.recording import Recording
from diarcore.builtin.corpora.thesis_splits import AMI_SPLITS, RT_SPLITS
from diarcore.components import CorpusReader
from diarcore.corpus import gather, read_corpus
from diarcore.errors import InputError, UsageError
from diarcore.output import OutputFolder
from diarcore.study.plan import make_plan

EDI, NIST, ICSI = "EDI_20071128-1000", "NIST_20080201-1405", "ICSI_20000807-1000"
RECIPE = diarcore.load_recipe("rt09_xcorrpairs")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def bench():
    plant(Path("bench"), "m10/mic1.flac", "m2/mic10.flac", "m2/mic2.flac", "m2/notes.txt", "call.v1.wav", "._x.wav")
    write("bench/m2.rttm", rttm("m2", "Ann"))
    write("bench/m2.uem", "m2 1 0 9\n")
    write("bench/call.v1.RTTM", rttm("call.v1", "Bo"))
    return Path("bench")


@pytest.fixture
def ami():
    for name in ("ES2004a", "IS1000d", "IS1002d"):
        kinds = "Array1-01", "Array1-02", "Headset-0", "Mix-Headset"
        plant(Path("amicorpus", name, "audio"), *(f"{name}.{kind}.wav" for kind in kinds))
        part = "test" if name == "ES2004a" else "train"
        write(f"setup/only_words/rttms/{part}/{name}.rttm", rttm(name, "words"))
        write(f"setup/word_and_vocalsounds/rttms/{part}/{name}.rttm", rttm(name, "sounds"))
        write(f"setup/uems/{part}/{name}.uem", f"{name} 1 0 900\n")
    plant(Path("amicorpus"), "HeadsetAudio/ES2004a.Mix-Headset.wav", "HeadsetAudio/IS1003b.Mix-Headset.wav")
    plant(Path("amicorpus"), "TS3003a/audio/TS3003a.Headset-0.wav")
    return Path("amicorpus")


@pytest.fixture
def rt():
    for name, year in ((EDI, "09"), (NIST, "09"), (ICSI, "04s")):
        folder = Path(f"rt/data/audio/eval{year}/english/confmtg", name)
        plant(folder, *(f"{name}_{mic}_NONE.sph" for mic in ("d01", "d02", "h01", "hsum")))
    for task, mics, id in (("spkr", "mdm", "{}"), ("sad", "mdm", "{}"), ("spkr", "sdm", "{}_d01_NONE")):
        ids = [id.format(name) for name in (EDI, NIST)]
        write(f"rt/data/reference/concatenated/rt.{task}.{mics}.rttm", "".join(rttm(i, task + mics) for i in ids))
        end = 900 if (task, mics) == ("spkr", "mdm") else 500
        write(f"rt/data/indices/expt_{task}_{mics}_1.uem", "".join(f";; x\n{i}.sph 1 300 {end}\n" for i in ids))
    return Path("rt")


def test_a_folder_of_meetings_takes_the_labels_beside_them(bench):
    corpus = pickle.loads(pickle.dumps(read_corpus(bench)))
    assert microphones(corpus) == {"call_v1": ["call.v1.wav"], "m2": ["mic2.flac", "mic10.flac"], "m10": ["mic1.flac"]}
    assert speakers(corpus) == {"call_v1": ["Bo"], "m2": ["Ann"], "m10": None}
    assert (corpus.name, list(corpus.recordings[1].uem), corpus.failures) == ("folder", [(0, 9)], ())
    assert {bench / "m2.rttm", bench / "m2.uem", bench / "m2/mic2.flac"} <= set(corpus.files)
    assert "Not scored, for want of a reference: m10." in corpus.notes
    assert speakers(read_corpus(bench / "m2")) == {"m2": ["Ann"]}


def test_a_command_that_scores_nothing_is_not_told_about_scoring(bench):
    corpus = read_corpus(bench)
    dropped = [note.partition(" ")[0] for note in corpus.notes if note not in corpus.unscored().notes]
    assert dropped == ["UEMs", "Not", "Scored"]
    assert [note.partition(" ")[0] for note in corpus.unscored().notes] == ["bench:", "References"]


def test_given_labels_replace_those_beside_the_audio(bench):
    corpus = read_corpus(bench, reference=write("other.rttm", rttm("M10", "Cy")))
    assert speakers(corpus) == {"call_v1": None, "m2": None, "m10": ["Cy"]}
    both = write("other.rttm", rttm("M2", "Di") + rttm("m2", "Ed"))
    assert speakers(read_corpus(bench, reference=both))["m2"] == ["Ed"]
    with pytest.raises(InputError, match=r"nothing in it is about 'call_v1'\. Its ids: x"):
        read_corpus(bench, reference=write("other.rttm", rttm("x", "Cy")))


@pytest.mark.parametrize(
    ("audio", "labelled", "expected"),
    [
        (["audio/a.wav", "audio/b.wav"], [], {"a": ["a.wav"], "b": ["b.wav"]}),
        (["dev/a.wav", "dev/b.wav"], ["a"], {"a": ["a.wav"], "b": ["b.wav"]}),
        (["audio/dev/a.wav", "audio/dev/b.wav", "Test/wav/c.wav"], [], {id: [f"{id}.wav"] for id in "abc"}),
        (["audio/test/mic1.wav", "audio/test/mic2.wav"], [], {"test": ["mic1.wav", "mic2.wav"]}),
        (["audio/test/a.wav", "audio/test/b.wav"], ["test"], {"test": ["a.wav", "b.wav"]}),
        (["audio/monday/a.wav", "audio/monday/b.wav"], [], {"monday": ["a.wav", "b.wav"]}),
        (["a/a.wav", "a/b.wav"], ["a"], {"a": ["a.wav", "b.wav"]}),
        (["a/audio/1.wav", "a/audio/2.wav", "b/audio/1.wav"], [], {"a": ["1.wav", "2.wav"], "b": ["1.wav"]}),
        (["a/1.wav", "x/ES2002a.Array1-01.wav"], [], {"a": ["1.wav"], "ES2002a": ["ES2002a.Array1-01.wav"]}),
    ],
)
def test_files_are_microphones_or_meetings(audio, labelled, expected):
    plant(Path("c"), *audio)
    for id in labelled:
        write(f"c/rttm/{id}.rttm", rttm(id, "Ann"))
    assert microphones(read_corpus("c")) == expected


def test_a_folder_that_may_be_a_split_or_a_meeting_is_pointed_out():
    plant(Path("c"), "dev/a.wav", "dev/b.wav")
    corpus = read_corpus("c")
    assert microphones(corpus) == {"dev": ["a.wav", "b.wav"]}
    assert any("named like splits" in note for note in corpus.notes)


def test_namesakes_keep_their_own_labels():
    plant(Path("c"), "day1/talk/1.wav", "day2/talk/1.wav", "day3/talk/1.wav")
    write("c/day1/talk.rttm", rttm("talk", "Ann"))
    write("c/day3/talk.rttm", rttm("talk", "Bo"))
    assert speakers(read_corpus("c")) == {"day1-talk": ["Ann"], "day2-talk": None, "day3-talk": ["Bo"]}
    assert speakers(read_corpus("c", split="day2")) == {"day2-talk": None}


def test_a_thousand_namesakes_keep_their_own_labels():
    for n in range(1000):
        plant(Path(f"c/{n}"), "call.wav")
        write(f"c/{n}/call.rttm", rttm("call", n))
    corpus = read_corpus(write("c/list.csv", "audio\n" + "".join(f"{n}/call.wav\n" for n in range(1000))))
    assert list(speakers(corpus).values()) == [[str(n)] for n in range(1000)]


def test_earlier_results_are_neither_references_nor_recordings(bench):
    before = read_corpus(bench)
    OutputFolder(bench).write({"m10.rttm": rttm("m10", "speaker1")})
    OutputFolder(bench / "out").write({"m2.rttm": rttm("m2", "speaker1"), "m2.wav": b"beamformed"})
    (bench / "m2" / "up").symlink_to("..")
    assert read_corpus(bench) == before


def test_a_broken_reference_fails_only_its_recording(bench):
    write("bench/m2.rttm", "SPEAKER m2 1 x 2 <NA> <NA> Ann <NA> <NA>\n")
    write("bench/unrelated.rttm", "not labels\n")
    corpus = read_corpus(bench)
    assert speakers(corpus) == {"call_v1": ["Bo"], "m10": None}
    assert ["m2.rttm, line 1: the start 'x'" in str(error) for error in corpus.failures] == [True]


def test_two_sets_of_labels_are_not_chosen_between(bench):
    write("bench/all.rttm", rttm("m2", "Ann"))
    assert speakers(read_corpus(bench))["m2"] == ["Ann"]
    write("bench/all.rttm", rttm("m2", "Bo", start=50))
    with pytest.raises(InputError, match=r"different labels in .*all.rttm, .*m2.rttm.*--reference"):
        read_corpus(bench)


def test_ami_as_it_is_distributed_with_its_usual_labels(ami):
    corpus = read_corpus(ami, reference="setup", uem="setup")
    assert corpus.name == "ami"
    assert microphones(corpus)["ES2004a"] == ["ES2004a.Array1-01.wav", "ES2004a.Array1-02.wav"]
    assert speakers(corpus) == {"ES2004a": ["words"], "IS1003b": None, "IS1000d": ["words"], "IS1002d": ["words"]}
    assert list(corpus.recordings[0].uem) == [(0, 900)]
    assert re.search(r"(?s)TS3003a.*References are from setup.only_words", "\n".join(corpus.notes))
    other = read_corpus(ami, split="test", reference="setup/word_and_vocalsounds")
    assert speakers(other) == {"ES2004a": ["sounds"]}


def test_nist_rt_as_it_is_distributed(rt):
    corpus = read_corpus(rt, split="RT09")
    assert microphones(corpus) == {m: [f"{m}_d01_NONE.sph", f"{m}_d02_NONE.sph"] for m in (EDI, NIST)}
    assert speakers(corpus) == {EDI: ["spkrmdm"], NIST: ["spkrmdm"]}
    assert [list(recording.uem) for recording in corpus.recordings] == [[(300, 900)]] * 2
    assert any("lacks 5 of the 7 meetings of RT09: EDI_20071128-1500, IDI_" in note for note in corpus.notes)
    assert {r.id: r.skewed for r in read_corpus(rt).recordings} == {EDI: False, NIST: False, ICSI: True}
    single = read_corpus(rt, split="rt09", reference="rt/data/reference/concatenated/rt.spkr.sdm.rttm")
    assert speakers(single) == {EDI: ["spkrsdm"], NIST: ["spkrsdm"]}


def test_excerpts_are_joined_and_a_headsets_labels_are_not_the_meetings(rt):
    lines = rttm(f"{EDI}.part1", "Ann", 10), rttm(f"{EDI}.part2", "Bo", 90), rttm(f"{NIST}_h01_NONE", "Cy")
    uem = write("parts.uem", f"{EDI}.part1 1 5 20\n{EDI}.part2 1 80 99\n")
    edi, nist = read_corpus(rt, split="rt09", reference=write("parts.rttm", "".join(lines)), uem=uem).recordings
    assert (turns(edi), list(edi.uem)) == ([(10, 12, "Ann"), (90, 92, "Bo")], [(5, 20), (80, 99)])
    assert nist.reference is None


def test_splits(ami, rt):
    assert list(speakers(read_corpus(".", split="thesis_ami_dev"))) == ["IS1000d", "IS1002d"]
    ids = write("ids.txt", "\ufeff# mine\r\nis1002d\r\n\r\nES2004a\r\nXX0000\r\n")
    corpus = read_corpus(ami, split=ids)
    assert (list(speakers(corpus)), ids in corpus.files) == (["ES2004a", "IS1002d"], True)
    for path, split, message in [
        (".", None, r"several corpora \(ami, nist_rt\)"),
        (ami, "rt09", "no meeting of the split rt09"),
        (rt, "rt_devel", "Did you mean 'rt_dev'"),
    ]:
        with pytest.raises(UsageError, match=message):
            read_corpus(path, split=split)


def test_the_thesis_lists_have_the_published_sizes_and_share_no_meeting(diar):
    splits = RT_SPLITS | AMI_SPLITS
    assert [len(ids) for ids in splits.values()] == [28, 7, 22, 3]
    assert len({id for ids in splits.values() for id in ids}) == 60
    assert "rt09: 7 meetings of nist_rt" in diar("list", "splits").stdout
    assert diar("list", "thesis_ami_dev").stdout.split() == ["IS1000d", "IS1002d", "IS1004d"]


def test_a_reader_with_only_a_call_works_as_a_corpus():
    class Takes(CorpusReader):
        name = "takes"

        def __call__(self, path):
            files = sorted(path.glob("*_take?.wav"))
            ids = sorted({file.stem[:-6] for file in files})
            return [Recording(id, id, tuple(file for file in files if file.stem[:-6] == id)) for id in ids]

    plugin = SimpleNamespace(diar_corpus_readers=diarcore.hookimpl(lambda: [Takes]))
    plant(Path("c"), "x/a_take1.wav", "x/a_take2.wav", "x/b_take1.wav", "x/slate.wav", "y/z/c_take1.wav")
    write("c/all.rttm", rttm("b", "Ann"))
    corpus = read_corpus("c", registry=diarcore.Registry({"takes": plugin}))
    assert (corpus.name, speakers(corpus)) == ("takes", {"a": None, "b": ["Ann"], "c": None})
    assert microphones(corpus)["a"] == ["a_take1.wav", "a_take2.wav"]


def test_a_command_works_on_its_inputs_or_a_corpus_or_its_recipes(bench, ami):
    own = diarcore.load_recipe(RECIPE, {"corpus": {"path": "amicorpus", "split": "thesis_ami_dev"}})
    assert gather([], RECIPE) is None
    assert list(speakers(gather([], own))) == ["IS1000d", "IS1002d"]
    assert list(speakers(gather([], own, split="test", reference="setup"))) == ["ES2004a"]
    assert gather([], own, corpus=bench).name == "folder"
    assert gather([ami / "ES2004a", ami / "IS1000d/audio"], RECIPE).name == "ami"
    plain = gather([bench / "m2", Path("gone"), bench / "m2", ami / "ES2004a"], own)
    assert (plain.name, speakers(plain)) == ("", {"m2": None, "m2-2": None, "ES2004a": None})
    assert [str(error) for error in plain.failures] == ["gone: no such file or folder."]


@pytest.mark.parametrize(
    ("inputs", "options", "message"),
    [
        (["bench/m2"], {"corpus": "bench"}, "not both"),
        (["bench/m2"], {"split": "rt09"}, "needs --corpus"),
        (["bench/m2"], {"uem": "bench"}, "needs --reference"),
        ([], {"corpus": "amicorpus", "uem": "setup"}, "no reference was found"),
        ([], {"corpus": "gone"}, "no such file or folder"),
        ([], {"corpus": "setup"}, "no recording in it"),
        ([], {"corpus": "bench/call.v1.wav"}, "not a corpus"),
    ],
)
def test_a_wrong_command_is_refused(bench, ami, inputs, options, message):
    with pytest.raises(UsageError, match=message):
        gather([Path(path) for path in inputs], RECIPE, **options)


def test_saved_recipes_name_the_corpus_only_if_they_were_run_on_it(room):
    write("list.csv", "audio\nroom\n")
    write("my.yaml", "extends: rt09_xcorrpairs\ncorpus: list.csv")
    own, other = (
        make_plan(["my.yaml", "rt09_baseline"], corpus=corpus, registry=diarcore.Registry()).systems
        for corpus in (None, room.parent)
    )
    assert [system.recipe.corpus.path.name for system in own] == ["list.csv"] * 2
    assert [system.recipe.corpus for system in other] == [None] * 2


def test_a_recipe_runs_on_its_corpus_with_its_override_and_its_saved_form_gives_the_same(diar, room):
    write("list.csv", "audio\nroom\ngone.wav\n")
    write("my.yaml", "extends: rt09_xcorrpairs\ncorpus: list.csv\nper_corpus: {list: {pairs: {count: 2}}}")
    done = diar("recipe", "my.yaml", "--out", "first", status=1)
    assert "list.csv, line 3: gone:" in done.stderr
    assert "DER" in done.stdout
    assert len(json.loads(Path("first/room.json").read_text())["pairs"]) == 2
    diar("recipe", "first/recipe.yaml", "--out", "second", status=1)
    for name in ("room.rttm", "room.json", "recipe.yaml"):
        assert Path("first", name).read_bytes() == Path("second", name).read_bytes()


def test_the_first_of_two_namesakes_does_not_take_the_others_labels():
    plant(Path(), "a/talk.wav", "b/talk.wav")
    write("b/talk.rttm", rttm("talk", "Bo"))
    listed = write("list.csv", "audio\na/talk.wav\nb/talk.wav\n")
    assert speakers(read_corpus(listed)) == {"talk": None, "talk-2": ["Bo"]}
    both = write("b/both.rttm", rttm("talk", "Ann") + rttm("talk-2", "Cy"))
    assert speakers(read_corpus(listed, reference=both)) == {"talk": ["Ann"], "talk-2": ["Cy"]}


def test_one_of_a_meetings_microphones_gets_its_labels_and_an_excerpt_does_not(ami, rt):
    files = [ami / "HeadsetAudio/ES2004a.Mix-Headset.wav", ami / "IS1000d/audio/IS1000d.Array1-01.wav"]
    found = speakers(gather(files, RECIPE, reference="setup"))
    assert found == {"ES2004a_Mix-Headset": ["words"], "IS1000d_Array1-01": ["words"]}
    microphone = next(rt.rglob(f"{EDI}_d02_NONE.sph"))
    excerpt = write(microphone.with_name(f"{EDI}_cut.sph"), "")
    assert list(speakers(gather([microphone, excerpt], RECIPE, reference=rt)).values()) == [["spkrmdm"], None]


def test_a_meetings_video_is_not_a_recording(ami):
    plant(ami, "ES2004a/video/ES2004a.Closeup1.avi")
    corpus = read_corpus(ami / "ES2004a")
    assert (corpus.name, list(microphones(corpus))) == ("ami", ["ES2004a"])
    assert "video" not in "".join(read_corpus(ami).notes)


def test_the_references_own_folder_is_a_split(ami):
    assert speakers(read_corpus(ami, split="test", reference="setup/only_words/rttms/test")) == {"ES2004a": ["words"]}


def test_a_named_split_counts_no_meeting_twice():
    plant(Path("rt"), *(f"{release}/{EDI}/{EDI}_d01_NONE.sph" for release in ("a", "b")))
    with pytest.raises(UsageError, match=f"more than once: a-{EDI}, b-{EDI}"):
        read_corpus("rt", split="rt09")
    assert list(microphones(read_corpus("rt", split=write("ids.txt", f"b-{EDI}")))) == [f"b-{EDI}"]


def test_references_under_other_ids_are_pointed_out():
    plant(Path("c"), "a.wav", "b.wav")
    write("c/a.rttm", rttm("waveform", "Ann"))
    assert "the RTTM files (waveform) are not the recordings' (a, b)" in read_corpus("c").notes[-1]


def test_python_finds_a_reference_under_the_corpus_own_id_as_the_command_does(tmp_path):
    plant(tmp_path, f"{EDI}/{EDI}_d01_NONE.sph")
    lines = (f"SPEAKER {id}_d01_NONE 1 0 1 <NA> <NA> {name} <NA> <NA>\n" for id, name in ((NIST, "A"), (EDI, "B")))
    (tmp_path / "all.rttm").write_text("".join(lines))
    run = diarcore.open_run(tmp_path / EDI, reference=tmp_path / "all.rttm")
    assert [turn.speaker for turn in run.recording.reference.turns] == ["B"]
