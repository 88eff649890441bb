"""`diar new-plugin` writes packages that work as they come, and refuses names and folders that would do harm."""

import os
import shlex
import subprocess
import sys
import tomllib

import pytest

from diarcore import Registry, hookspecs
from diarcore.errors import OutputError, UsageError
from diarcore.scaffold import STARTERS, starter_for, write_package

REGISTRY = Registry()


def write(name, kind, out):
    return write_package(name, starter_for(kind), out, REGISTRY)


def test_every_hook_has_a_kind_that_the_help_names(diar):
    assert {starter.hook for starter in STARTERS.values()} == {n for n in dir(hookspecs) if n.startswith("diar_")}
    text = "".join(diar("new-plugin", "--help").stdout.split())
    assert all(kind in text for kind in STARTERS)


def test_every_kind_passes_its_own_tests(tmp_path):
    """Each is named after its kind, so that its class or function would hide one that it imports."""
    folders = [write(kind, kind, tmp_path).folder for kind in STARTERS if kind != "command"]
    folders.append(write("typer", "command", tmp_path).folder)
    for folder in folders:
        project = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
        [module] = project["entry-points"]["diar.plugins"].values()
        assert (folder / "src" / module / "__init__.py").is_file()
        assert not project["dependencies"]
    path = os.pathsep.join([*(str(folder / "src") for folder in folders), *sys.path])
    command = [sys.executable, "-m", "pytest", "-q", "-Werror", "-c", os.devnull, "--rootdir", tmp_path, *folders]
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": path}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert f"{2 * len(STARTERS)} passed" in done.stdout


def test_the_command_says_what_comes_next(diar, tmp_path):
    said = diar("new-plugin", "My-Own", "--kind", "Pair Selectors", "--out", "my plugins").stdout
    commands = [shlex.split(line) for line in said.splitlines()[2:]]
    folder = "./my plugins/diar-my-own"
    assert commands == [["pip", "install", "pytest", "-e", folder], ["pytest", folder], ["diar", "recipe", "my_own"]]
    assert "class MyOwn(PairSelector)" in (tmp_path / folder / "src/diar_my_own/component.py").read_text()
    assert [path.name for path in (tmp_path / "my plugins").iterdir()] == ["diar-my-own"]
    assert "installed command is already" in diar("new-plugin", "train", "--kind", "command", status=2).stderr


@pytest.mark.parametrize(
    ("kind", "spellings"),
    [
        ("pair-selector", "pair_selector selector pairs PairSelector diar_pair_selectors"),
        ("distance-metric", "distance Distance metrics"),
        ("feature-extractor", "feature features streams"),
        ("corpus-reader", "corpus reader corpus_readers"),
        ("detector", "detect VAD"),
    ],
)
def test_kinds_are_taken_as_people_type_them(kind, spellings):
    assert {starter_for(spelling).kind for spelling in spellings.split()} == {kind}
    with pytest.raises(UsageError, match=f"Did you mean '{kind}'"):
        starter_for(kind[:3] + kind[4:])


@pytest.mark.parametrize("given", ["diar-my-own", "diar_my_own", "MyOwn", "my own", "MY--OWN"])
def test_a_name_is_made_regular(tmp_path, given):
    assert write(given, "refiner", tmp_path).source == tmp_path / "diar-my-own/src/diar_my_own/component.py"


@pytest.mark.parametrize(
    ("name", "told"),
    [
        *((name, "is a path") for name in ("../up", "a/b", "a\\b", ".", "~")),
        *((name, "cannot name a Python package") for name in ("", "2fast", "diar-2", "a.b", "señal", "$x", "a" * 33)),
        *((name, "means something else") for name in ("class", "null", "no", "None", "use", "diar")),
        ("tdoa", "installed plugin"),
        ("diar-core", "installed plugin"),
        ("XCorr-Pairs", "installed pair selector"),
        ("auto", "installed recipe"),
    ],
)
def test_a_bad_name_writes_nothing(tmp_path, name, told):
    with pytest.raises(UsageError, match=told):
        write(name, "pairs", tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_an_installed_module_is_not_hidden(tmp_path, monkeypatch):
    (tmp_path / "diar_mine.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(UsageError, match="module is already called 'diar_mine'"):
        write("mine", "pairs", tmp_path)


def test_nothing_is_overwritten(tmp_path):
    source = write("mine", "pairs", tmp_path).source
    source.write_text("my work")
    with pytest.raises(UsageError, match="already exists"):
        write("mine", "writer", tmp_path)
    with pytest.raises(OutputError, match="this is a file"):
        write("other", "writer", source)
    assert source.read_text() == "my work"
