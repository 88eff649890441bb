"""Short recordings and small files under the names that the manual uses. To add one, add a line to STAND_INS."""

import json
import re
import shutil
from functools import cache

import soundfile

from corpus_files import write
from diarcore import SAMPLE
from diarcore.labels import format_rttm
from diarcore.testing import RATE, write_meeting
from diarcore.timeline import Turn
from shows import tune
from spoken import spoken

TURNS = [Turn(1, 7, "A"), Turn(7.6, 14, "B"), Turn(11.5, 17, "A")]
WORDS = [(2, 3, "Good"), (3, 4, "morning."), (8, 9, "Hello"), (9, 10, "there.")]


@cache
def sound():
    return spoken(TURNS)[:3]


def microphones(path):
    """With its reference beside it."""
    write_meeting(path, sound(), TURNS)


def audio(path):
    soundfile.write(path, sound()[0], RATE, format="WAV" if path.suffix == ".mp4" else None)  # which it cannot write


def one_voice(path):
    soundfile.write(path, sound()[0, : 7 * RATE], RATE)


def meetings(path):
    for id in ("monday", "tuesday"):
        microphones(path / id)


def shows(path):
    """Speech and then music, with their references."""
    path.mkdir()
    for seed, id in enumerate(("early", "late")):
        with soundfile.SoundFile(path / f"{id}.wav", "w", RATE, 1) as file:
            file.write(sound()[0])
            file.write(0.05 * tune(6, seed))
        rttm(path / f"{id}.rttm")


def labels(path):
    """The meetings' references, and the shows' music."""
    for id in ("monday", "tuesday"):
        rttm(path / f"{id}.rttm")
    for id in ("early", "late"):
        write(path / f"{id}.txt", "1\t17\tspeech\n18\t24\tmusic\n")


def rttm(path, id=None):
    write(path, format_rttm(id or path.stem, TURNS))


def transcript(path):
    """As Whisper writes it."""
    words = [{"word": f" {word}", "start": start, "end": end} for start, end, word in WORDS]
    text = "".join(word["word"] for word in words)
    write(path, json.dumps({"text": text, "segments": [{"start": 2, "end": 10, "text": text, "words": words}]}))


def voice_model(path):
    from test_models import write_voice_model

    write_voice_model(path)


STAND_INS = {
    "meeting/": microphones,
    "meeting.rttm": rttm,
    "monday/": microphones,
    "tuesday/": microphones,
    "meetings/": meetings,
    "shows/": shows,
    "labels/": labels,
    "show.wav": audio,
    "show.mp3": audio,
    "show.mp4": audio,
    "diarcore/sample/meeting.json": lambda path: shutil.copy(SAMPLE.with_suffix(".json"), path),
    "diarcore/sample/meeting/": lambda path: shutil.copytree(SAMPLE, path),
    "ann.wav": one_voice,
    "meeting.json": transcript,
    "my.yaml": lambda path: write(path, "extends: rt09_xcorrpairs\npairs: {count: 2}\n"),
    "resnet34.onnx": voice_model,
}


def lay_out(folder, script):
    """Those that the script names."""
    for name, make in STAND_INS.items():
        path = folder / name
        if re.search(rf"(?<![\w/.-]){re.escape(name.rstrip('/'))}(?![\w.-])", script) and not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            make(path)
