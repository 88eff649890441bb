"""The files of `diar beamform` and `diar delays`."""

import csv
import zipfile
from pathlib import Path

import numpy as np
import soundfile

from diarcore.audio.signal import RATE, blocks
from diarcore.pipeline import measure_delays
from diarcore.run import Run


def write_wav(run: Run, path: Path) -> None:
    signal = run.enhanced
    with soundfile.SoundFile(path, "w", RATE, 1, "PCM_16", format="WAV") as file:
        for block in blocks(signal.n_samples, 1 << 20):
            file.write(signal.read(block.start, block.stop)[0].clip(-1, 1))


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
