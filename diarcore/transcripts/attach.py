"""Give a corpus's recordings their transcripts, before any audio is opened."""

from dataclasses import replace
from pathlib import Path

from diarcore.corpus import Corpus
from diarcore.transcripts.matching import match_transcripts


def with_transcripts(corpus: Corpus, path: Path) -> Corpus:
    """A recording whose transcript cannot be read becomes a failure. One that has none stays as it is."""
    if not corpus.recordings:
        return corpus
    matches = match_transcripts((recording.id for recording in corpus.recordings), path)
    usable = (recording for recording in corpus.recordings if recording.id not in matches.failures)
    return replace(
        corpus,
        recordings=tuple(replace(recording, transcript=matches.transcripts.get(recording.id)) for recording in usable),
        failures=(*corpus.failures, *matches.failures.values()),
        notes=(*corpus.notes, *matches.notes),
        files=(*corpus.files, *matches.files),
    )
