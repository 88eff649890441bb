import os
import subprocess
import sys

import pytest
import soundfile

from diarcore.labels import format_rttm
from synthetic import RATE, conversation, meeting


@pytest.fixture(scope="session", autouse=True)
def _no_cache_between_tests():
    """Fixtures that outlive a test must not reach the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DIAR_CACHE", "off")
        patch.delenv("DIAR_CACHE_GB", raising=False)
        yield


@pytest.fixture(autouse=True)
def cache_folder(tmp_path_factory, monkeypatch):
    """Each test starts with an empty cache of its own."""
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("DIAR_CACHE", str(folder))
    return folder


@pytest.fixture
def no_cache(cache_folder, monkeypatch):
    """For tests that must compute the same thing twice."""
    monkeypatch.setenv("DIAR_CACHE", "off")


@pytest.fixture
def diar(tmp_path):
    """Runs the command in a fresh folder. No run may end in a traceback."""

    def run(*arguments, status=0, **environment):
        command = [sys.executable, "-m", "diarcore", *map(str, arguments)]
        environment = os.environ | {"PYTHONUTF8": "1"} | environment
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", env=environment)
        assert "Traceback" not in done.stderr
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture
def room(tmp_path):
    """A folder of three microphones that hear two people, with its reference beside it."""
    turns, folder = conversation(), tmp_path / "room"
    folder.mkdir()
    for n, channel in enumerate(meeting(turns, {"A": (0, 8, 20), "B": (16, 4, 0)}), 1):
        soundfile.write(folder / f"mic{n}.wav", channel, RATE)
    (tmp_path / "room.rttm").write_text(format_rttm("room", turns))
    return folder
