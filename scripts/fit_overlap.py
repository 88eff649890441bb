"""Fit the shipped overlap model: `python scripts/fit_overlap.py DATA`, where DATA holds crowd/, sounds/ and music/.

It draws simulated meetings, and runs `diar train overlap` on those that have several microphones.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import soundfile
from simulated_meetings import draw_meeting
from simulated_rooms import RATE

from diarcore.labels import format_rttm

MODEL = Path(__file__).resolve().parents[1] / "plugins/overlap/src/diar_overlap/overlap.json"
MEETINGS = 200


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--jobs", default="1")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        (corpus := Path(temporary, "corpus")).mkdir()
        for seed in range(MEETINGS):
            samples, turns = draw_meeting(seed, options.data)
            if len(samples) > 1:
                soundfile.write(corpus / f"x{seed}.wav", samples.T, RATE, "PCM_16")
                (corpus / f"x{seed}.rttm").write_text(format_rttm(f"x{seed}", turns))
        command = "train", "overlap", "--corpus", corpus, "--features", "seats", "--recipe", "rt09_best"
        command += "--count", "29", "--jobs", options.jobs, "--out", temporary
        subprocess.run([sys.executable, "-m", "diarcore", *command], check=True)
        shutil.copy(Path(temporary, "overlap.json"), MODEL)


if __name__ == "__main__":
    main()
