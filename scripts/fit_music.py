"""Fit the shipped music model, with the code of `diar train music --fresh`.

    python scripts/fit_music.py FOLDER DATA

FOLDER receives the Debian packages of fit_music_packages.py. DATA has speech in crowd/ and noises in sounds/.
The scenes' seeds are their numbers. Some voices and noises, and all the `dev` music, are kept for the printed table.
"""

import argparse
from pathlib import Path

import numpy as np
import soundfile
import soxr
from diarcore._bundled.diar_music.model import SHIPPED
from diarcore._bundled.diar_music.statistics import statistics
from diarcore._bundled.diar_music.tracks import HOP, WINDOW
from diarcore._bundled.diar_music.training import Examples, fit
from diarcore._bundled.diar_music.validation import confusion_table, judge
from fit_music_packages import pieces
from fit_music_scenes import Sources, scene

from diarcore.audio.signal import RATE


def read(paths):
    return [soxr.resample(*soundfile.read(path, dtype="float32"), RATE) for path in paths]


def sources(folder, data, part):
    def own(name):
        return read(path for n, path in enumerate(sorted((data / name).iterdir())) if (n % 8 == 0) == (part == "dev"))

    return Sources(own("crowd"), read(pieces(folder, part)), own("sounds"))


def examples(sources, seeds):
    for seed in seeds:
        samples, classes = scene(np.random.default_rng(seed), sources)
        yield Examples(statistics(np.pad(samples, (WINDOW - HOP) // 2))[:, 1:], classes)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--scenes", type=int, default=3600)
    parser.add_argument("--out", type=Path, default=SHIPPED)
    args = parser.parse_args()
    model = fit(list(examples(sources(args.folder, args.data, "fit"), range(args.scenes))))
    about = f"{args.scenes} simulated scenes of 20 s, from scripts/fit_music.py; credits are in docs/music.md"
    args.out.write_text(model.model_copy(update={"trained_on": about}).to_json(), encoding="utf-8")
    counts = judge(model, list(examples(sources(args.folder, args.data, "dev"), range(10**6, 10**6 + 250))))
    print(confusion_table("What each class was taken for, in %", counts).markdown())


if __name__ == "__main__":
    main()
