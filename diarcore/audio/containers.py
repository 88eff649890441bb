"""The audio streams that FFmpeg finds in a file, each on the file's own clock."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer

from diarcore.audio.pieces import BLOCK, Faults, Piece
from diarcore.audio.signal import blocks
from diarcore.errors import InputError

EXACT_FORMATS = {"u8": "s16", "s16": "s16", "s32": "s32", "dbl": "dbl"}  # what holds their samples unchanged
TYPES = {"s16": np.int16, "s32": np.int32, "dbl": np.float64, "flt": np.float32}
LATE_S, GAP_S = 0.005, 0.1  # a smaller step in the timestamps is rounding at a stream's start, and jitter within it
BACK_S = 1.0  # timestamps that go back this far have started afresh
# So have those that leap this far ahead. The second is FFmpeg's own limit for formats that may be joined end to end.
LEAP_S, JOINED_LEAP_S = 3600.0, 10.0


def read(path: Path, faults: Faults, *, exact: bool) -> Iterator[Piece]:
    """As float32, or if `exact` at the samples' own depth."""
    with opened(path, faults) as container:
        yield from _pieces(container, faults, exact=exact)


@contextmanager
def opened(path: Path, faults: Faults) -> Iterator[InputContainer]:
    """It has an audio stream. FFmpeg's errors, in opening or in reading, become messages."""
    # FFmpeg gets the open file and no protocol, so it can open nothing that a playlist or the file's name points to.
    options = {"protocol_whitelist": "none"} | ({"ignore_length": "1"} if faults.no_length else {})
    # Before version 19, PyAV refuses a file whose tags are not UTF-8 unless it is told otherwise.
    lenient: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
    try:
        with path.open("rb") as file:
            if not file.peek(1):
                raise InputError(f"{path}: the file is empty.")
            with av.open(file, "r", container_options=options, **lenient) as container:
                if not container.streams.audio:
                    raise InputError(f"{path}: it has no audio stream.")
                yield container
    except (av.FFmpegError, OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot be read as audio ({cause}).{_advice(path, error)}") from error


def _advice(path: Path, error: Exception) -> str:
    if isinstance(error, av.DecoderNotFoundError):
        tool = "sph2pipe" if path.suffix.lower() == ".sph" else "the program that made it"
        return f" Neither libsndfile nor FFmpeg knows its encoding; convert it to 16-bit WAV with {tool}."
    if isinstance(error, av.FFmpegError):
        return " It is damaged, cut short or not audio. A playlist is not followed: name its files instead."
    return ""


def _pieces(container: InputContainer, faults: Faults, *, exact: bool) -> Iterator[Piece]:
    audio = container.streams.audio
    # A lone stream starts with its first sample. Beside a picture or another stream, it may start late.
    pictures = [video for video in container.streams.video if not video.disposition & video.disposition.attached_pic]
    zero_s = max(container.start_time or 0, 0) / av.time_base if len(audio) + len(pictures) > 1 else None
    leap_s = JOINED_LEAP_S if container.format.flags & av.format.Flags.ts_discont.value else LEAP_S
    streams = {stream.index: _Stream(n, zero_s, leap_s, faults, exact=exact) for n, stream in enumerate(audio)}
    for packet in container.demux(*audio):
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            faults.damaged_packets += 1
            continue
        for frame in frames:
            assert isinstance(frame, av.AudioFrame)
            yield from streams[packet.stream_index].add(frame)
    for stream in streams.values():
        yield from stream.flush()


class _Stream:
    """Turns frames into pieces with the first frame's rate and channels, and fills the time that they leave out."""

    def __init__(self, number: int, zero_s: float | None, leap_s: float, faults: Faults, *, exact: bool) -> None:
        self._number, self._leap_s, self._faults, self._exact = number, leap_s, faults, exact
        self._due_s = zero_s  # the timestamp that the next frame has if nothing is missing
        self._first: av.AudioFrame | None = None
        self._converter: av.AudioResampler | None = None
        self._kind: tuple[str, int, int] | None = None  # of the frames that the converter takes

    def add(self, frame: av.AudioFrame) -> Iterator[Piece]:
        missing_s = self._missing_s(frame)
        first = self._first = self._first or frame
        kind = frame.format.name, frame.sample_rate, frame.layout.nb_channels
        if self._converter is None or missing_s or kind != self._kind:
            yield from self.flush()
            format = EXACT_FORMATS.get(first.format.packed.name, "flt") if self._exact else "flt"
            self._converter = av.AudioResampler(format, first.layout, first.sample_rate, frame_size=BLOCK)
            self._kind = kind
            self._faults.gaps_s += missing_s if missing_s > GAP_S else 0
            for part in blocks(round(missing_s * first.sample_rate), BLOCK):
                yield self._number, first.sample_rate, np.zeros((len(part), first.layout.nb_channels), TYPES[format])
        yield from map(self._piece, self._converter.resample(frame))

    def flush(self) -> Iterator[Piece]:
        return map(self._piece, self._converter.resample(None) if self._converter else ())

    def _missing_s(self, frame: av.AudioFrame) -> float:
        """The time before this frame for which there are no samples. No sample is ever dropped to keep time."""
        missing_s = 0.0
        if (time_s := frame.time) is not None:
            if self._due_s is None or not -BACK_S < time_s - self._due_s < (self._leap_s if self._first else LEAP_S):
                self._due_s = time_s
            elif time_s - self._due_s > (GAP_S if self._first else LATE_S):
                missing_s = time_s - self._due_s
        if self._due_s is not None:
            self._due_s += missing_s + frame.samples / frame.sample_rate
        return missing_s

    def _piece(self, frame: av.AudioFrame) -> Piece:
        return self._number, frame.sample_rate, frame.to_ndarray().reshape(frame.samples, -1)
