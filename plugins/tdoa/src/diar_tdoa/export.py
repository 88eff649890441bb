"""The files of `diar beamform` and `diar delays`."""

import csv
import wave
import zipfile
from pathlib import Path

import numpy as np

from diarcore.audio.signal import RATE, blocks
from diarcore.pipeline import measure_delays
from diarcore.run import Run


def write_wav(run: Run, path: Path) -> None:
    """Not through libsndfile, which calls a full disk only a "system error"."""
    signal = run.enhanced
    with path.open("wb") as stream, wave.open(stream, "wb") as file:
        file.setparams((1, 2, RATE, signal.n_samples, "NONE", ""))
        for block in blocks(signal.n_samples, 1 << 20):
            samples = np.floor(signal.read(block.start, block.stop)[0] * 2**15).clip(-(2**15), 2**15 - 1)
            file.writeframesraw(samples.astype(np.int16).tobytes())


def write_csv(run: Run, path: Path) -> None:
    """A row a frame, and three columns a pair. No cell starts with a file's name, so none can be a formula."""
    delays = measure_delays(run)
    columns = [f"{what} {a} > {b}" for a, b in delays.pairs for what in ("raw_ms", "smoothed_ms", "peak")]
    values = np.stack([1000 * delays.raw_s, 1000 * delays.smoothed_s, delays.heights], axis=2)
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        csv.writer(file, lineterminator="\n").writerow(["time_s", *columns])
        np.savetxt(file, np.column_stack([delays.times_s, values.reshape(len(values), -1)]), "%.4f", ",")


def write_npz(run: Run, path: Path) -> None:
    """As numpy.savez would, but without the date, so that the same input gives the same bytes."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, array in vars(measure_delays(run)).items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as file:
                np.save(file, np.asarray(array))
