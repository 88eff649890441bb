"""The Debian 12 packages whose music the shipped music model is fitted, tuned and tested on.

    python scripts/fit_music_packages.py FOLDER DATA

fetches them into FOLDER, and makes FOLDER/kit-dev and FOLDER/kit-test: the benchmark's data folder DATA, with music
that the model never heard in place of its own. Give one to make_meetings.py as --kit.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import soundfile
import soxr

from diarcore.audio.signal import RATE

PACKAGES = {
    "fit": {
        "drascula-music": "1.0+ds4-2",
        "fretsonfire-songs-muldjord": "2.dfsg-2.1",
        "fretsonfire-songs-sectoid": "1.dfsg-3.1",
        "hyperrogue-music": "12.0q-1",
        "singularity-music": "007-2",
        "supertuxkart-data": "1.4+dfsg-2",
    },
    "dev": {"asc-music": "1.3-6", "wesnoth-1.16-music": "1:1.16.9-1", "xmoto-data": "0.6.1+repack-9"},
    "test": {"colobot-common-sounds": "0.2.0-2", "planetblupi-music-ogg": "1.14.2-3", "warzone2100-music": "4.3.3-3"},
}
SILENT = ("silence", "music010", "music011")  # wholly or mostly
NOT_CREATIVE_COMMONS = ("klabauter_dance", "Penguin_Party", "cocoa_river", "snowmountain", "theGreatFair")
LEFT_OUT = SILENT + NOT_CREATIVE_COMMONS
SHORTEST_S, EXCERPT_S = 30, 120


def unpacked(folder, package, version):
    if not (target := folder / package).exists():
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            subprocess.run(["apt-get", "download", f"{package}={version}"], cwd=scratch, check=True)
            subprocess.run(["dpkg", "-x", *Path(scratch).glob("*.deb"), "files"], cwd=scratch, check=True)
            Path(scratch, "files").rename(target)
    return target


def is_piece(path):
    """Not a sound effect."""
    named = {"music", "musics", "songs", "audio"} & {part.lower() for part in path.parent.parts}
    return bool(named) and path.suffix in (".ogg", ".opus", ".mp3") and not path.stem.startswith(LEFT_OUT)


def pieces(folder, part):
    """The middle of each piece of that part of PACKAGES, as files of one channel at 16 kHz."""
    if not (target := folder / f"pieces-{part}").exists():
        (scratch := folder / f"unfinished-{part}").mkdir(parents=True, exist_ok=True)
        for package, version in PACKAGES[part].items():
            root = unpacked(folder, package, version)
            for number, path in enumerate(sorted(p for p in root.rglob("*") if is_piece(p.relative_to(root)))):
                with soundfile.SoundFile(path) as file:
                    if file.frames >= SHORTEST_S * (rate := file.samplerate):
                        file.seek(max(file.frames - EXCERPT_S * rate, 0) // 2)
                        samples = soxr.resample(
                            file.read(EXCERPT_S * rate, "float32", always_2d=True).mean(1), rate, RATE
                        )
                        soundfile.write(scratch / f"{package}-{number:03}.wav", 0.5 * samples, RATE)
        scratch.rename(target)
    return sorted(target.iterdir())


def kit(folder, data, part):
    (target := folder / f"kit-{part}").mkdir(parents=True, exist_ok=True)
    for name, source in (
        {path.name: path for path in data.iterdir()} | {"music": pieces(folder, part)[0].parent}
    ).items():
        (target / name).unlink(missing_ok=True)
        (target / name).symlink_to(source.resolve())
    return target


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("data", type=Path)
    args = parser.parse_args()
    for part in ("dev", "test"):
        print(kit(args.folder, args.data, part))
