"""What docs/outputs.md promises, for every command that writes."""

import hashlib
import os
import shutil
import signal
import socket
import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from batches import PATIENCE_S, Gate, corpus, has_died, install, started
from commands import COMMANDS, before_each_change, command_line, full_disk, lay_out
from diarcore import cli, load_recipe
from diarcore.errors import OutputError
from diarcore.output import OutputFolder
from diarcore.pipeline import finish
from diarcore.stopping import pass_on_interruption
from planted import Cut

CUT, LATE = "recipe {}/cut.yaml {}/one.wav --out out", "recipe {}/late.yaml {}/one.wav --out out"
EXTRACT = COMMANDS["extract"][0]


def files(folder="out", *, parts=True):
    """Their bytes by name; None for those that hold times."""
    timed = "compare.md", "compare.csv", "sweep.md", "sweep.csv"
    paths = [
        path for path in Path(folder).rglob("*") if path.is_file() and path.name not in ("diar.log", ".diar-written")
    ]
    found = {path.relative_to(folder).as_posix(): None if path.name in timed else path.read_bytes() for path in paths}
    return {name: content for name, content in found.items() if parts or not ("/." in f"/{name}" and ".part" in name)}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    lay_out(folder := tmp_path_factory.mktemp("inputs"))
    load_recipe("auto").features["local_speakers"].path()  # the one download
    return folder


@pytest.fixture
def diar(inputs, tmp_path, monkeypatch):
    """No command may open a socket or look up a host, even if it would swallow the error."""
    reached = []

    def refuse(*arguments, **_):
        reached.append(arguments)
        raise OSError("no network")

    for name in ("connect", "connect_ex", "bind", "sendto"):
        monkeypatch.setattr(socket.socket, name, refuse)
    for name in ("getaddrinfo", "gethostbyname"):
        monkeypatch.setattr(socket, name, refuse)
    monkeypatch.setenv("DIAR_CACHE", str(inputs / ".cache"))
    monkeypatch.chdir(tmp_path)
    yield command_line(inputs, monkeypatch)
    cli.registry.cache_clear()
    assert not reached


@pytest.fixture
def quick_plots(monkeypatch):
    for module in ("diarcore.study.plots", "diarcore._bundled.diar_overlap.report"):
        monkeypatch.setattr(f"{module}.png", lambda *_, **__: b"a plot")


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_survives_a_kill_and_a_full_disk_and_spares_other_files(diar, inputs, quick_plots, name):
    line, written = COMMANDS[name]
    given, moments = files(inputs / "rooms"), []
    with before_each_change(lambda: moments.append(shutil.copytree("out", f"killed{len(moments)}"))):
        diar(line)
    whole = files()
    assert written in whole or written is None
    assert {path.name for path in Path().iterdir()} == {"out", *moments}
    assert all(files(moment, parts=False).items() <= whole.items() for moment in moments)

    shutil.rmtree("out")
    unfinished = [moment for moment in moments if files(moment, parts=False) != whole]
    Path(unfinished[len(unfinished) // 2]).rename("out")
    assert any(".part" in name for name in files())
    with full_disk(after=0):
        assert "That disk is full" in diar(line, status=1).err
    assert files().items() <= whole.items()
    diar(line)
    assert files() == whole

    mine = Path("out", written or next(iter(whole)))
    mine.write_bytes(edited := mine.read_bytes() + b"\n")
    told = diar(line, status={"enrol": 0, "new-plugin": 2}.get(name, 1))
    assert "not replaced" in told.err or "Nothing was new" in told.out
    assert mine.read_bytes() == edited
    assert files(inputs / "rooms") == given


@pytest.mark.parametrize("name", ["recipe", "compare", "extract", "beamform", "train music"])
def test_a_full_temporary_folder_is_named(diar, monkeypatch, name):
    if not Path("/dev/full").exists():
        pytest.skip("needs /dev/full")
    monkeypatch.setenv("DIAR_CACHE", "off")
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **_: Path("/dev/full").open("r+b"))  # noqa: SIM115
    told = diar(COMMANDS[name][0], status=1).err
    assert f"{tempfile.gettempdir()}: temporary audio cannot be written here (No space" in told
    assert files().keys() <= {"clips.csv"}


def test_old_and_new_files_never_mix_and_no_half_result_is_taken_as_done(diar):
    diar(CUT)
    old, moments = files(), []
    with before_each_change(lambda: moments.append(shutil.copytree("out", f"killed{len(moments)}"))):
        diar(LATE)
    new = files()
    with full_disk(after=2):
        diar(CUT, status=1)
    assert files() == new != old
    for n, moment in enumerate(moments):
        left = files(moment, parts=False).items()
        assert left <= old.items() or left <= new.items()
        shutil.rmtree("out")
        Path(moment).rename("out")
        diar([CUT, LATE][n % 2])
        assert files() == [old, new][n % 2]


@pytest.mark.parametrize(("number", "jobs"), [(signal.SIGINT, 1), (signal.SIGTERM, 2), (signal.SIGKILL, 2)])
def test_a_signal_ends_the_command_and_its_jobs(tmp_path, number, jobs):
    corpus(tmp_path, held=4)
    command = "diarcore", "extract", "--corpus", "c", "--recipe", "cut.yaml", "--keep-music", "--jobs", jobs
    with (
        closing(Gate()) as gate,
        started(*command, cwd=tmp_path, **install(tmp_path / "site"), **gate.environment) as process,
    ):
        connection, _ = gate.arrival()
        process.send_signal(number)
        assert process.wait(PATIENCE_S) == (-number if number == signal.SIGKILL else 128 + number)
        assert has_died(connection)
        assert "Traceback" not in process.stderr.read()


def test_ctrl_c_inside_a_kernel_is_not_taken_for_a_failed_recording():
    pass_on_interruption(error := SystemError("returned a result with an exception set"))
    error.__cause__ = KeyboardInterrupt()
    with pytest.raises(KeyboardInterrupt):
        pass_on_interruption(error)


@pytest.mark.parametrize("line", [CUT, EXTRACT])
def test_a_second_run_in_the_same_folder_at_any_moment_disturbs_nothing(diar, inputs, line):
    shutil.copy(inputs / "one.wav", "two.wav")
    other = line.replace("{}/one.wav", "two.wav")
    diar(line), diar(other)
    both = files()
    shutil.rmtree("out")
    moments = []
    with before_each_change(lambda: moments.append(1)):
        diar(line)
    for at in (0, len(moments) // 2, len(moments) - 3):
        shutil.rmtree("out")
        turns = iter(range(len(moments) * 2))
        with before_each_change(lambda: next(turns) == at and diar(other)):  # noqa: B023
            diar(line)
        assert files() == both


@pytest.mark.parametrize("name", ["../a", "a/../../b", "{}/a", "link/a", "", ".diar-written", "a\0b", "x" * 300])
def test_no_name_leads_out_of_the_folder(tmp_path, name):
    for folder in ("out", "elsewhere"):
        (tmp_path / folder).mkdir()
    (tmp_path / "out" / "link").symlink_to(tmp_path / "elsewhere")
    out, name = OutputFolder(tmp_path / "out"), name.format(tmp_path)
    with pytest.raises(OutputError):
        out.write({"good": "1", name: "1"})
    if "/" in name:
        with pytest.raises(OutputError):
            out.inside(name)
    assert not files(tmp_path)


def test_a_writers_suffix_and_a_speakers_name_stay_inside(diar, monkeypatch):
    monkeypatch.setattr("diarcore.builtin.writers.Uem.suffix", "/../../escaped")
    assert "cannot name a file inside out" in diar(CUT, status=1).err
    monkeypatch.setattr("diarcore.extract.job.finish", lambda run: renamed(finish(run), "../../Ann"))
    diar(EXTRACT)
    assert {name.rpartition("/")[0] for name in files(".") if name.endswith(".wav")} == {"out/one/______Ann"}


def renamed(result, name):
    return replace(result, turns=tuple(replace(turn, speaker=name) for turn in result.turns))


@pytest.mark.parametrize("name", ["diar.log", "one.rttm"])
@pytest.mark.parametrize("put", [shutil.copy, os.link, os.symlink, lambda _, path: path.symlink_to("../absent")])
def test_other_peoples_files_and_links_are_left_alone(diar, name, put):
    Path("out").mkdir()
    Path("notes").write_text("mine")
    put(Path("notes").absolute(), Path("out", name))
    before = Path("out", name).lstat()
    diar(CUT, status=int(name != "diar.log"))
    assert (Path("notes").read_text(), Path("absent").exists()) == ("mine", False)
    assert Path("out", name).lstat()[:7] == before[:7]
    assert Path("out/diar-2.log").exists() == (name == "diar.log")


def test_a_linked_ledger_and_a_copy_of_a_result_are_left_alone(tmp_path):
    OutputFolder(tmp_path).write({"a": "1"})
    shutil.copy(tmp_path / "a", tmp_path / "b")
    with pytest.raises(OutputError, match="did not write"):
        OutputFolder(tmp_path).write({"b": "2"})
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / ".diar-written").symlink_to(tmp_path / "b")
    with pytest.raises(OutputError, match="plain file"):
        OutputFolder(tmp_path / "out")


def test_a_file_that_is_saved_during_the_work_is_not_replaced(tmp_path):
    with pytest.raises(OutputError, match="did not write"), OutputFolder(tmp_path).create("a") as part:
        part.write_text("ours"), (tmp_path / "a").write_text("theirs")
    assert files(tmp_path) == {"a": b"theirs"}


def test_a_folder_from_the_last_release_is_still_ours(tmp_path):
    (tmp_path / "a").write_text("1")
    (tmp_path / ".diar-written").write_text(hashlib.sha256(b"1").hexdigest() + "\n")
    OutputFolder(tmp_path).write({"a": "2"})
    assert files(tmp_path) == {"a": b"2"}


@pytest.mark.parametrize(
    "line",
    [
        LATE + " --reference out/one.rttm",
        LATE + " --reference out",
        LATE + " --reference alias.rttm",  # as another spelling is, on a disk that ignores case
        LATE + " --transcript out/one.transcript.json",
        "recipe out/recipe.yaml {}/one.wav --set cluster.at_s=2 --out out",
        "recipe child.yaml {}/one.wav --out out",
        "compare out/recipe.yaml {}/late.yaml {}/one.wav --reference {}/one.rttm --set cluster.at_s=2 --out .",
        "label {}/one.rttm out/one.transcript.srt --out out",
        "convert out/one.json --format json --out out",
    ],
)
def test_a_result_that_is_now_an_input_is_not_replaced(diar, line):
    diar(CUT + " --transcript {}/one.srt")
    Path("child.yaml").write_text("extends: out/recipe.yaml\ncluster: {at_s: 2}\n")
    os.link("out/one.rttm", "alias.rttm")
    before = files()
    assert "one of the inputs" in diar(line, status=1).err
    assert files() == before


def test_what_a_newer_result_contradicts_is_set_aside_unless_it_was_edited(diar):
    diar(CUT + " --transcript {}/one.srt --format csv")
    diar("convert out/one.json --format audacity --out out")
    diar(CUT)
    assert not any("outdated" in name for name in files())  # the turns are the same
    diar(CUT + " --transcript {}/one.srt")
    Path("out/one.transcript.txt").write_text("corrected")
    old = files()
    assert "left as they are: one.transcript.txt" in diar(LATE).err
    assert files()["one.transcript.txt"] == b"corrected"
    for name in ("one.csv", "one.audacity.txt", "one.transcript.srt"):
        assert (files().get(name), files()[f"{name}.outdated"]) == (None, old[name])
    diar(LATE + " --format csv")
    assert "one.csv.outdated" not in files()


def test_the_result_of_another_recipe_does_not_pass_for_this_ones(diar):
    diar(CUT + " {}/show.wav {}/rooms/a")
    old = files()
    told = diar(LATE + " {}/show.wav --set cluster.fails_on=show", status=1).err
    assert (files().get("show.rttm"), files()["show.rttm.outdated"]) == (None, old["show.rttm"])
    assert "results that its recipe.yaml did not make: a." in told
    diar(CUT + " {}/show.wav {}/rooms/a")
    assert files() == old


def test_a_studys_tables_do_not_outlive_its_results(diar, quick_plots, monkeypatch):
    diar(line := COMMANDS["compare"][0])
    with full_disk(after=5):
        diar(line + " --set detect.margin_s=1", status=1)
    assert {"compare.md", "compare.md.outdated"} & files().keys() == {"compare.md.outdated"}


@pytest.mark.parametrize(("options", "word"), [("", "Kept"), ("--format elan", "Wrote")])
def test_results_move_with_their_audio_unless_they_spell_out_its_path(diar, inputs, options, word):
    Path("here").mkdir()
    shutil.copy(inputs / "one.wav", "here")
    diar(f"recipe {{}}/cut.yaml here/one.wav --out here/out {options}")
    Path("here").rename("there")
    assert word in diar(f"recipe {{}}/cut.yaml there/one.wav --out there/out {options}").out
    Path("there/out").rename("out")
    assert "Wrote" in diar(f"recipe {{}}/cut.yaml there/one.wav --out out {options}").out


def test_extract_does_only_what_is_missing_and_saves_its_recipe(diar, monkeypatch):
    runs, cluster = [], Cut.__call__
    monkeypatch.setattr(Cut, "__call__", lambda *given, **named: runs.append(1) or cluster(*given, **named))
    first, whole = diar(EXTRACT).out, files()
    assert (diar(EXTRACT).out, files(), len(runs)) == (first, whole, 1)
    next(Path("out").rglob("*.wav")).unlink()
    diar(EXTRACT), diar(EXTRACT + " --redo")
    assert (files(), len(runs)) == (whole, 3)
    saved = Path("out/one/recipe.yaml").read_text().partition("\n")[0].removeprefix("# diar ")
    diar(saved.replace("INPUT", "{}/one.wav").replace("recipe.yaml", "out/one/recipe.yaml") + " --out again")
    assert files("again") == whole
    diar(EXTRACT + " --margin 0.3")
    assert len(runs) == 5


@pytest.mark.parametrize("out", ["c", "c/out"])
@pytest.mark.parametrize("line", ["extract --keep-music --min-length 0.2", "beamform"])
def test_results_inside_a_corpus_are_not_its_recordings(diar, inputs, line, out):
    shutil.copytree(inputs / "rooms" / "a", "c/day/a")
    for _ in range(2):
        told = diar(f"{line} --recipe {{}}/cut.yaml --corpus c --out {out}").err
        assert "c: 1 recording," in told
        assert "scored" not in told
    assert len(list(Path("c").rglob("*.wav"))) > 3


def test_clearing_the_cache_deletes_only_its_own_files(diar, monkeypatch):
    monkeypatch.setenv("DIAR_CACHE", "out")
    diar(CUT)
    Path("out/stages", f"{'0' * 32}.diar-part").write_text("left by a kill")
    Path("out/stages/notes").write_text("mine")
    results = {name: content for name, content in files().items() if ".diar-" not in name}
    diar("cache --clear")
    assert files() == results
