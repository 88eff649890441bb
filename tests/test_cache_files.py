"""The cache's folder: what a file holds, the bound, damage, a disk that refuses, and sharing."""

import errno
import io
import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import diarcore
from diarcore import Cache, Turn
from diarcore.cache import codec
from diarcore.cache.folder import BLOCK, Folder
from diarcore.cache.trace import Entry, Trace
from diarcore.errors import UsageError
from diarcore.pairs import Pairs
from diarcore.timeline import Frames, Region, Spans
from synthetic import noise, open_array


def stored(value):
    file = io.BytesIO()
    codec.write(codec.encode("key", Entry(value, Trace({"audio"}, ["naïve \udc80"], {"node": 1.5}))), file)
    return file.getvalue()


def loaded(data, key="key"):
    found = codec.read(key, io.BytesIO(data))
    return found and found[0]


def mfcc(**options):
    return open_array(noise(1), **options).feature("mfcc").values.tobytes()


def name(number):
    return f"{number:032x}.diar-entry"


def put(folder, number, size=BLOCK):
    return folder.write(name(number), size, lambda file: file.write(bytes(size)))


def size(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def test_values_come_back_with_their_types():
    value = {
        "regions": [Region(np.float32(0.1), np.float64(1 / 3), "речь", 1), Turn(0.0, float("inf"), "A")],
        (1, None): (Spans([(0.1, 0.2)]), True, np.int16(3), np.True_, float("nan"), 2**70),
        "pairs": Pairs(np.empty((0, 2), np.intp), np.array([0.5], np.float16)),
    }
    entry = loaded(stored(value))
    assert repr(entry.value) == repr(value)
    assert entry.trace == Trace({"audio"}, ["naïve \udc80"], {"node": 1.5})


@pytest.mark.parametrize("view", [np.s_[:], np.s_[:, 1:3], np.s_[::-2, ::3], np.s_[:, 2, None], np.s_[1, 1, ...]])
@pytest.mark.parametrize("order", "CF")
def test_arrays_come_back_with_their_strides(view, order):
    array = np.arange(30, dtype=np.float32).reshape((5, 6), order=order)[view]
    found = loaded(stored(array)).value
    np.testing.assert_array_equal(found, array, strict=True)
    assert found.strides == array.strides
    assert found.flags.writeable


def test_other_types_are_not_stored():
    class Mine(Frames):
        pass

    for value in (Mine(np.zeros((1, 1)), 1, 1), np.array([print]), np.ma.array([1]), [Path()], {1}):
        assert codec.encode("key", Entry(value, Trace())) is None


def test_a_file_that_is_cut_or_changed_anywhere_gives_nothing_or_the_truth():
    data = stored(np.arange(2000, dtype=np.int32))
    assert loaded(data, "another key") is None
    for at in [*range(200), *range(200, len(data), 37)]:
        assert loaded(data[:at]) is None
        if entry := loaded(data[:at] + bytes([data[at] ^ 2]) + data[at + 1 :]):  # such as a date in the archive
            np.testing.assert_array_equal(entry.value, np.arange(2000, dtype=np.int32), strict=True)


def test_a_file_cannot_run_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    header = {"key": "key", "value": ["array", "trap", [8]], "facts": [], "notes": [], "costs_s": {}}
    np.savez(file := io.BytesIO(), trap=np.array([Trap()]), header=np.frombuffer(json.dumps(header).encode(), np.uint8))
    assert loaded(file.getvalue()) is None
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("pattern", ["*.diar-entry", "*.diar-index", "*"])
@pytest.mark.parametrize("damage", [lambda data: data[: len(data) // 2], lambda data: b"[1]", lambda data: b"\xff"])
def test_damage_is_a_miss_and_is_mended(cache_folder, pattern, damage):
    expected = mfcc()
    for path in (cache_folder / "stages").glob(pattern):
        path.write_bytes(damage(path.read_bytes()))
    assert mfcc() == expected
    heard = []
    assert mfcc(listener=SimpleNamespace(cached=lambda step, _: heard.append(step), note=print)) == expected
    assert heard == ["mfcc"]


def test_a_folder_that_cannot_be_used_costs_nothing(tmp_path, monkeypatch):
    expected = mfcc(cache=Cache(None))
    (tmp_path / "file").write_text("mine")
    assert mfcc(cache=Cache(tmp_path / "file")) == expected

    def full(arrays, file):
        file.write(b"a beginning")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(codec, "write", full)
    assert mfcc(cache=Cache(tmp_path / "full")) == expected
    assert size(tmp_path / "full") == 0


def test_a_read_only_folder_is_still_read(tmp_path, monkeypatch):
    put(folder := Folder(tmp_path, 10 * BLOCK), 1)

    def refuse(*arguments, **options):
        raise OSError(errno.EROFS, "Read-only file system")

    for function in ("utime", "replace", "mkdir", "unlink"):
        monkeypatch.setattr(os, function, refuse)
    assert folder.read(name(1), lambda file: file.read()) == bytes(BLOCK)
    assert not put(folder, 2)


def test_the_last_of_a_disk_is_left_alone(tmp_path, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda path: SimpleNamespace(free=10**6))
    assert not put(Folder(tmp_path, 10**9), 1)


def test_the_least_recently_used_go_and_only_the_caches_own(tmp_path):
    folder = Folder(tmp_path, 10 * BLOCK)
    for number in range(10):
        put(folder, number)
        os.utime(tmp_path / "stages" / name(number), (number, number))
    others = [tmp_path / name(99), tmp_path / "stages" / "notes.txt", tmp_path / "stages" / f"{0:032x}.npz"]
    abandoned = tmp_path / "stages" / f"{0:032x}.diar-part"
    for path in [*others, abandoned]:
        path.write_text("mine")
        os.utime(path, (0, 0))
    folder.read(name(0), lambda file: None)
    put(folder, 10)
    assert {file.path.name for file in folder.files()} == set(map(name, [0, *range(4, 11)]))
    assert not put(folder, 11, 11 * BLOCK)
    folder.clear()
    assert {path for path in tmp_path.rglob("*") if path.is_file()} == set(others)


def test_the_bound_always_holds_and_the_folder_is_seldom_listed(tmp_path, monkeypatch):
    listings, files = [], Folder.files
    monkeypatch.setattr(Folder, "files", lambda self: listings.append(1) or files(self))
    for number in range(300):
        put(folder := Folder(tmp_path, 100 * BLOCK), number)
        assert min(number + 1, 80) <= len(files(folder)) <= 100
    assert len(listings) <= 11


def test_runs_keep_to_the_bound_of_the_environment(cache_folder, monkeypatch):
    monkeypatch.setenv("DIAR_CACHE_GB", "0.0002")
    for seed in range(10):
        open_array(noise(2, seed)).feature("mfcc")
    assert 100_000 < size(cache_folder) <= 200_000


def test_the_environment_chooses_the_folder(tmp_path, monkeypatch):
    for off in ("off", "OFF", "0"):
        monkeypatch.setenv("DIAR_CACHE", off)
        assert Cache().disk is None
    monkeypatch.setenv("DIAR_CACHE", "")
    for variable in ("XDG_CACHE_HOME", "LOCALAPPDATA"):
        monkeypatch.setenv(variable, str(tmp_path))
    assert Cache().disk.path == tmp_path / "diar"
    for wrong in ("4GB", "-1", "nan"):
        monkeypatch.setenv("DIAR_CACHE_GB", wrong)
        with pytest.raises(UsageError, match=f"DIAR_CACHE_GB is '{wrong}', but must be a number"):
            Cache()


def test_the_command_shows_and_empties_what_runs_have_kept(diar, room, cache_folder, tmp_path):
    diarcore.diarize(room, "rt09_xcorrpairs")
    diar("recipe", "rt09_xcorrpairs", room)
    log = (tmp_path / "diar-out" / "diar.log").read_text()
    assert "mfcc (cached)" in log
    assert "room: read" not in log
    count = len(list(cache_folder.rglob("*.diar-entry")))
    assert diar("cache").stdout.startswith(f"{cache_folder}: {count} entries, ")
    assert f"deleted {count} entries" in diar("cache", "--clear").stdout
    assert size(cache_folder) == 0
    assert "off" in diar("cache", DIAR_CACHE="off").stdout


SHARE = """
import sys, numpy, diarcore
from diarcore.cache.facts import Facts
from diarcore.cache.trace import Entry, Trace

run = diarcore.open_run(numpy.ones(99), sample_rate=16000)
facts, hits = Facts(run.recording, run.recipe, diarcore.Cache().files), 0
print(flush=True), sys.stdin.readline()
for n in numpy.random.default_rng(int(sys.argv[1])).integers(12, size=300).tolist():
    cache = diarcore.Cache(max_gb=0.001)
    if entry := cache.find(f"node@{n}", facts):
        assert entry.value.tolist() == [n] * 12_000
        hits += 1
    else:
        cache.keep(f"node@{n}", facts, Entry(numpy.full(12_000, n), Trace({"audio"})))
assert 0 < hits < 288, hits
"""


def test_processes_that_write_read_and_evict_at_once(cache_folder):
    commands = ([sys.executable, "-c", SHARE, seed] for seed in "12")
    both = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for command in commands]
    for process in both:
        process.stdout.readline()
    for process in both:
        process.stdin.close()
        process.stdout.close()
    assert [process.wait() for process in both] == [0, 0]
    assert size(cache_folder) <= 10**6
    assert not list(cache_folder.rglob("*.diar-part"))
