"""What a page shows beside the result: the audio files on the result's clock, a reference and a transcript."""

from pathlib import Path
from typing import NamedTuple

from diarcore.audio.recording import ArrayAudio, Microphone, Recording
from diarcore.labels import Labels
from diarcore.result import Result
from diarcore.timeline import Spans
from diarcore.transcripts.model import Transcript

MOST_TOGETHER = 8  # files played at once, when nothing says that one would do
SHARED_XCORR = 0.04  # pairs of separate tracks stay under this


class AudioFile(NamedTuple):
    """At time t of the result, the file is at (t − offset_s)·(1 + drift_ppm / 10⁶)."""

    name: str
    path: Path | None  # None if it is not known where the file is
    offset_s: float = 0.0
    drift_ppm: float = 0.0
    play: bool = True  # whether it is needed to hear everyone
    channels: tuple[int, ...] = ()  # those to hear, from 1; all if empty
    n_channels: int = 1  # as far as is known
    size: int | None = None  # in bytes, when it was linked

    @property
    def present(self) -> bool:
        """Whether it is there, and is still the file that was linked as far as its size tells."""
        return self.path is not None and self.path.is_file() and self.size in (None, self.path.stat().st_size)


class Material(NamedTuple):
    audio: tuple[AudioFile, ...] = ()
    reference: Labels | None = None
    uem: Spans | None = None
    transcript: Transcript | None = None


def audio_of(result: Result, recording: Recording) -> tuple[AudioFile, ...]:
    """The result's usable files, found by name in the recording. If it names none, the recording's, all from zero."""
    sources = (source for source in recording.sources if not isinstance(source, ArrayAudio))
    paths = {source.name: source if isinstance(source, Path) else source.path for source in sources}
    if not result.microphones:
        return tuple(AudioFile(name, path, play=n < MOST_TOGETHER) for n, (name, path) in enumerate(paths.items()))
    files: dict[str, list[Microphone]] = {}
    for microphone in result.microphones:
        files.setdefault(microphone.file, []).append(microphone)
    heard, placed = _heard(result), []
    for name, own in files.items():
        if used := [microphone for microphone in own if not microphone.dropped]:
            chosen = [microphone for microphone in used if microphone.name in heard]
            channels = tuple(microphone.channel for microphone in chosen or used if microphone.channel)
            count = max(microphone.channel or 1 for microphone in own)
            clock = used[0].offset_s, used[0].drift_ppm
            placed.append(AudioFile(name, paths.get(name), *clock, bool(chosen), channels, count))
    return tuple(placed)


def _heard(result: Result) -> set[str]:
    """Microphones in one room would echo each other, and one will do; the tracks of a call are all needed."""
    if result.listen_to:
        return set(result.listen_to)
    used = sorted((m for m in result.microphones if not m.dropped), key=lambda microphone: microphone.offset_s)
    one_room = result.pairs and min(pair.xcorr for pair in result.pairs) > SHARED_XCORR
    files = list(dict.fromkeys(microphone.file for microphone in used))[: 1 if one_room else MOST_TOGETHER]
    return {microphone.name for microphone in used if microphone.file in files}
