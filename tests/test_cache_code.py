"""Nothing stale comes from the cache after a change of code."""

import subprocess
import sys
from dataclasses import replace
from types import ModuleType

import pytest

import diarcore
from diarcore import Cache
from diarcore import components as kinds
from diarcore.timeline import Spans
from probing import CLIP, most, overwrite, probe
from synthetic import open_array


def test_components_that_are_not_wholly_in_a_file_are_never_confused(cache_folder):
    def made(value):
        class Made(kinds.FeatureExtractor):
            name = "made"

            def __call__(self, run):
                return value

        return Made

    def typed(value):
        cell = vars(ModuleType("notebook")) | {"kinds": kinds}
        exec(f"class Typed(kinds.FeatureExtractor):\n name = 'typed'\n def __call__(self, run): return {value}", cell)
        return cell["Typed"]

    cache = Cache()
    assert [probe({}, component=make(n), cache=cache)[0] for make in (made, typed) for n in (1, 2)] == [1, 2, 1, 2]
    assert not list(cache_folder.iterdir())


PLUGIN = """
import diarcore
from diarcore.components import FeatureExtractor
from pathlib import Path

class Answer(FeatureExtractor):
    name = "answer"
    def __call__(self, run):
        from . import inner
        import outer
        print("computed")
        return "own1", inner.VALUE, outer.VALUE, Path(__file__).with_name("table.txt").read_text()

@diarcore.hookimpl
def diar_feature_extractors():
    return [Answer]
"""
ASK = """
import diarcore, numpy, mine
{after_import}
registry = diarcore.Registry(dict(mine=mine))
run = diarcore.open_run(numpy.ones(99), sample_rate=16000, settings=["features.answer={{}}"], registry=registry)
print(*run.feature("answer"))
"""


@pytest.fixture
def ask(tmp_path):
    """Asks a plugin for its answer, in a new process."""
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "__init__.py").write_text(PLUGIN)
    (tmp_path / "mine" / "inner.py").write_text("VALUE = 'inner1'")
    (tmp_path / "mine" / "table.txt").write_text("table1")
    (tmp_path / "outer.py").write_text("from far import VALUE")
    (tmp_path / "far.py").write_text("VALUE = 'far1'")

    def run(after_import=""):
        command = [sys.executable, "-B", "-c", ASK.format(after_import=after_import)]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout.split()

    return run


def test_any_edit_of_a_plugin_its_helpers_or_its_data_is_noticed(ask, tmp_path):
    answer = ["own1", "inner1", "far1", "table1"]
    assert [ask(), ask()] == [["computed", *answer], answer]
    for n, file in enumerate(["mine/__init__.py", "mine/inner.py", "far.py", "mine/table.txt"]):
        overwrite(tmp_path / file, (tmp_path / file).read_bytes().replace(b"1", b"2"))
        answer[n] = answer[n].replace("1", "2")
        assert ask() == ["computed", *answer]


def test_what_old_code_computes_is_not_kept_for_the_new(ask):
    edit = "import pathlib; file = pathlib.Path(mine.__file__); file.write_text(file.read_text().replace('1', '2'))"
    assert ask(after_import=edit)[1] == "own1"
    assert ask()[1] == "own2"


def test_the_core_and_the_libraries_are_part_of_the_code(tmp_path, monkeypatch):
    monkeypatch.setattr(diarcore, "_IMPORTED_NS", float("inf"))
    monkeypatch.setattr(diarcore, "__path__", [*diarcore.__path__, str(tmp_path)])
    assert [probe(most)[1], probe(most)[1]] == [True, False]
    (tmp_path / "more.py").write_text("")
    assert [probe(most)[1], probe(most)[1]] == [True, False]
    monkeypatch.setattr(sys.modules["soxr"], "__path__", [str(tmp_path / "upgraded")])
    assert probe(most)[1]


def test_the_fingerprint_follows_all_that_decides_a_result(tmp_path):
    run = open_array(CLIP)
    recording, recipe = run.recording, run.recipe

    def fingerprint(settings=(), **changes):
        return Cache(None).fingerprint(replace(recording, **changes), diarcore.load_recipe(recipe, settings))

    same = [fingerprint(), fingerprint({"corpus": str(tmp_path)})]
    others = [
        *map(fingerprint, (["cluster.segmenter.min_duration_s=1"], ["write=rttm"], ["max_speakers=2"])),
        fingerprint(id="other"),
        fingerprint(uem=Spans([(0, 1)])),
        fingerprint(sources=open_array(-CLIP).recording.sources),
    ]
    assert same[0] == same[1]
    assert len({None, same[0], *others}) == 2 + len(others)


def test_code_that_is_installed_just_before_an_exec_is_trusted(monkeypatch):
    """`bash -c "pip install . && diar ..."` runs diar in the shell's own process, which is older than the files."""
    monkeypatch.setattr(diarcore, "_STARTED_NS", 0)
    run = open_array(CLIP)
    assert Cache(None).fingerprint(run.recording, run.recipe)
