"""From a file or an array to tracks at the run's rate. The decoded samples decide the length, not the header."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import soundfile
import soxr

from diarcore.audio.recording import ArrayAudio, Microphone
from diarcore.audio.signal import RATE, Samples, Spool, blocks
from diarcore.errors import InputError

BLOCK = 1 << 17
FFMPEG_SUFFIXES = {".aac", ".ac3", ".amr", ".m4a", ".m4b", ".mka", ".mp2", ".mp3", ".wma", ".wv"}
FFMPEG_SUFFIXES |= {".3gp", ".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpg", ".mts", ".webm", ".wmv"}
AUDIO_SUFFIXES = FFMPEG_SUFFIXES | {".aif", ".aifc", ".aiff", ".au", ".bwf", ".caf", ".rf64", ".sph", ".w64", ".wav"}
AUDIO_SUFFIXES |= {".flac", ".oga", ".ogg", ".opus"}

Piece = tuple[int, int, Samples]  # stream, rate, (n_samples, n_channels)


def decode(source: Path | ArrayAudio) -> list[tuple[Microphone, Spool]]:
    """Every channel of every audio stream."""
    if isinstance(source, ArrayAudio):
        name, spools = "array", _spool(_from_array(source), "the array")
    else:
        name, spools = source.name, _spool(_from_file(source), str(source))
    return [(Microphone(name, i if len(spools) > 1 else None), spool) for i, spool in enumerate(spools, 1)]


def _spool(pieces: Iterable[Piece], name: str) -> list[Spool]:
    streams: dict[int, list[Spool]] = {}
    resamplers: dict[int, soxr.ResampleStream] = {}

    def append(stream: int, samples: Samples) -> None:
        for spool, channel in zip(streams[stream], samples.T, strict=True):
            spool.append(channel)

    for stream, rate, samples in pieces:
        if not np.isfinite(samples).all():
            raise InputError(f"{name}: some samples are NaN or infinite. Export the audio again.")
        if stream not in streams:
            streams[stream] = [Spool() for _ in samples.T]
            if rate != RATE:
                resamplers[stream] = soxr.ResampleStream(rate, RATE, samples.shape[1])
        append(stream, resamplers[stream].resample_chunk(samples) if stream in resamplers else samples)
    for stream, resampler in resamplers.items():
        append(stream, resampler.resample_chunk(np.empty((0, len(streams[stream])), np.float32), last=True))
    if not streams:
        raise InputError(f"{name}: it holds no audio samples.")
    return [spool for stream in sorted(streams) for spool in streams[stream]]


def _from_array(audio: ArrayAudio) -> Iterator[Piece]:
    kind = audio.samples.dtype
    full_scale = np.iinfo(kind).max + 1 if kind.kind == "i" else 1
    for block in blocks(audio.samples.shape[1], BLOCK):
        yield 0, audio.rate, np.ascontiguousarray(audio.samples[:, block.start : block.stop].T / full_scale, np.float32)


def _from_file(path: Path) -> Iterator[Piece]:
    if path.suffix.lower() in FFMPEG_SUFFIXES:
        return _from_ffmpeg(path)
    try:
        return _from_soundfile(soundfile.SoundFile(path), path)
    except (soundfile.LibsndfileError, TypeError):  # TypeError: a headerless .raw file
        return _from_ffmpeg(path)


def _from_soundfile(file: soundfile.SoundFile, path: Path) -> Iterator[Piece]:
    with file:
        try:
            while len(samples := file.read(BLOCK, dtype="float32", always_2d=True)):
                yield 0, file.samplerate, samples
        except soundfile.LibsndfileError as error:
            raise InputError(f"{path}: the audio is damaged ({error.error_string})") from error


def _from_ffmpeg(path: Path) -> Iterator[Piece]:
    import av  # slow to import, and most runs do without it

    try:
        with av.open(f"file:{path}", metadata_errors="replace") as container:
            if not container.streams.audio:
                raise InputError(f"{path}: it has no audio stream.")
            converters = {
                stream.index: av.AudioResampler(format="flt", frame_size=BLOCK) for stream in container.streams.audio
            }

            def convert(stream: int, decoded: av.AudioFrame | None) -> Iterator[Piece]:
                for frame in converters[stream].resample(decoded):
                    yield stream, frame.sample_rate, frame.to_ndarray().reshape(frame.samples, -1)  # type: ignore[misc]

            for packet in container.demux(*container.streams.audio):
                for decoded in packet.decode():
                    assert isinstance(decoded, av.AudioFrame)
                    yield from convert(packet.stream.index, decoded)
            for stream in converters:
                yield from convert(stream, None)
    except av.FFmpegError as error:
        raise InputError(f"{path}: cannot be read as audio ({error.strerror}).") from error
