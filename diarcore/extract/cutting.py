"""The samples of clips, from one pass over each source, and their WAV files."""

import io
from collections import deque
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from numpy.typing import NDArray

from diarcore.audio.decode import as_recorded
from diarcore.audio.recording import ArrayAudio, ListedFile, Microphone, Recording
from diarcore.audio.signal import RATE, Signal, to_samples
from diarcore.errors import InputError
from diarcore.extract.microphones import on_own_clock
from diarcore.timeline import Turn

Cut = tuple[Turn, int, NDArray[Any]]  # the clip, its rate, and its (n_samples,)


def from_signal(signal: Signal, clips: list[Turn]) -> Iterator[Cut]:
    for clip in clips:
        yield clip, RATE, signal.read(to_samples(clip.start_s), to_samples(clip.end_s))[0]


def from_microphones(recording: Recording, clips: Mapping[Turn, Microphone]) -> Iterator[Cut]:
    """Each file's own samples. Only the clips that are under way are in memory."""
    for source in recording.sources:
        name = "array" if isinstance(source, ArrayAudio) else source.name
        if own := {clip: microphone for clip, microphone in clips.items() if microphone.file == name}:
            yield from _from_source(source.path if isinstance(source, ListedFile) else source, own)


def wav(samples: NDArray[Any], rate: int) -> bytes:
    """At the samples' own depth."""
    file = io.BytesIO()
    if samples.dtype.kind == "f":
        from scipy.io import wavfile  # libsndfile would put the date in the file

        wavfile.write(file, rate, samples)
    else:
        bits = 16 if samples.dtype == np.int16 else 32 if (samples & 0xFF).any() else 24
        soundfile.write(file, samples, rate, f"PCM_{bits}", format="WAV")
    return file.getvalue()


def _from_source(source: Path | ArrayAudio, clips: Mapping[Turn, Microphone]) -> Iterator[Cut]:
    tracks = _tracks(source, max(microphone.channel or 1 for microphone in clips.values()))
    waiting: dict[int, deque[tuple[Turn, int]]] = {}  # by stream: each clip and its column, in order of time
    for clip in sorted(clips):
        stream, column = tracks[(clips[clip].channel or 1) - 1]
        waiting.setdefault(stream, deque()).append((clip, column))
    passed, parts = dict.fromkeys(waiting, 0), dict[Turn, list[NDArray[Any]]]()
    rates: dict[int, int] = {}
    for stream, rate, samples in as_recorded(source):
        if not (queue := waiting.get(stream)):
            continue
        at, passed[stream], rates[stream] = passed[stream], passed[stream] + len(samples), rate
        ended = 0
        for clip, column in queue:
            start, stop = (round(rate * on_own_clock(time_s, clips[clip])) for time_s in (clip.start_s, clip.end_s))
            if start >= passed[stream]:
                break
            parts.setdefault(clip, []).append(samples[max(start - at, 0) : stop - at, column].copy())
            ended += stop <= passed[stream]
        for _ in range(ended):
            clip = queue.popleft()[0]
            yield clip, rate, np.concatenate(parts.pop(clip))
        if not any(waiting.values()):
            return
    for stream, queue in waiting.items():
        for clip, _ in queue:  # rounding may put the last one's end a sample after the file's
            if clip not in parts or on_own_clock(clip.end_s, clips[clip]) > passed[stream] / rates[stream] + 0.002:
                raise _changed(source)
            yield clip, rates[stream], np.concatenate(parts[clip])


def _tracks(source: Path | ArrayAudio, count: int) -> list[tuple[int, int]]:
    """The stream and column of at least the first `count` channels, numbered as `decode` does."""
    widths: dict[int, int] = {}
    for stream, _, samples in as_recorded(source):
        widths[stream] = samples.shape[1]
        if len(widths) > max(widths) and sum(widths.values()) >= count:
            break
    if sum(widths.values()) < count:
        raise _changed(source)
    return [(stream, column) for stream in sorted(widths) for column in range(widths[stream])]


def _changed(source: Path | ArrayAudio) -> InputError:
    return InputError(f"{source}: it has changed since it was first read. Run the command again.")
