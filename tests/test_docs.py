"""The manual's Python examples run."""

import re
from pathlib import Path
from types import ModuleType

import diarcore

DOCS = Path(__file__).parents[1] / "docs"


def example(page):
    module = ModuleType("example")
    exec(re.search(r"```python\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)[1], vars(module))
    return module


def test_the_python_example():
    done = example("python.md")
    assert (len(done.result.pairs), len(done.again.speakers)) == (3, 3)


def test_the_plugin_example():
    registry = diarcore.Registry({"agreeing": example("plugins.md")})
    run = diarcore.open_run(diarcore.SAMPLE, settings=["pairs=agreeing", "pairs.share=1"], registry=registry)
    assert run.pairs.xcorr.tolist() == [run.feature("xcorr").xcorr.max()]
