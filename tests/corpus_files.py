"""Corpus layouts on disk. The audio files are empty, so a reader that opened one would fail."""

from pathlib import Path


def plant(root, *empty):
    for name in empty:
        write(root / name, "")


def write(path, text):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def rttm(id, speaker, start=1, duration=2):
    return f"SPEAKER {id} 1 {start} {duration} <NA> <NA> {speaker} <NA> <NA>\n"


def microphones(corpus):
    return {recording.id: [source.name for source in recording.sources] for recording in corpus.recordings}


def speakers(corpus):
    return {r.id: r.reference and [turn.speaker for turn in r.reference.turns] for r in corpus.recordings}


def turns(recording):
    return [(turn.start_s, turn.end_s, turn.speaker) for turn in recording.reference.turns]
