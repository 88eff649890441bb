"""From a file or an array to tracks at the run's rate. The decoded samples decide the length, not the header."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import soundfile
import soxr

from diarcore import limits
from diarcore.audio.pieces import BLOCK, Faults, Piece
from diarcore.audio.recording import ArrayAudio, ListedFile, Microphone, Source
from diarcore.audio.signal import RATE, Samples, Spool, blocks
from diarcore.errors import InputError

# libsndfile is the faster, but it trusts an MP3's header and reads only the first stream of an Ogg file.
FFMPEG_SUFFIXES = {".aac", ".ac3", ".amr", ".m4a", ".m4b", ".mka", ".mp2", ".mp3", ".wma", ".wv"}
FFMPEG_SUFFIXES |= {".oga", ".ogg", ".opus"}
FFMPEG_SUFFIXES |= {".3gp", ".avi", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpg", ".mts", ".ogv", ".webm", ".wmv"}
AUDIO_SUFFIXES = FFMPEG_SUFFIXES | {".aif", ".aifc", ".aiff", ".au", ".caf", ".flac", ".rf64", ".sph", ".w64", ".wav"}

# What holds a format's samples unchanged, by soundfile's names. For all others it is float32.
EXACT_TYPES = dict.fromkeys(("PCM_S8", "PCM_U8", "PCM_16", "ULAW", "ALAW", "ALAC_16"), "int16")
EXACT_TYPES |= dict.fromkeys(("PCM_24", "PCM_32", "ALAC_20", "ALAC_24", "ALAC_32"), "int32") | {"DOUBLE": "float64"}
UNREAD_BYTES = 1 << 18  # after the end of a WAV, this many are more than a tag


@dataclass(frozen=True)
class Decoded:
    microphones: list[Microphone]
    tracks: list[Spool]
    notes: list[str]  # on what was wrong with the file


def decode(source: Source) -> Decoded:
    """Every channel of every audio stream, or those that a manifest lists."""
    if isinstance(source, ListedFile):
        return _listed(source, decode(source.path))
    where = "array" if isinstance(source, ArrayAudio) else str(source)
    tracks: list[Spool] = []
    faults = Faults()
    if isinstance(source, ArrayAudio):
        tracks = _spool(_from_array(source), where)
    else:
        if source.suffix.lower() not in FFMPEG_SUFFIXES:
            with suppress(soundfile.LibsndfileError, TypeError):  # TypeError: a headerless .raw file
                tracks = _spool(_from_soundfile(source, faults), where)
        tracks = tracks or _spool(_from_ffmpeg(source, faults), where)
    if not tracks:
        raise InputError(
            f"{where}: it holds no audio samples{' that can be decoded' if faults.damaged_packets else ''}."
        )
    channels = range(1, len(tracks) + 1) if len(tracks) > 1 else [None]
    name = Path(where).name
    return Decoded([Microphone(name, channel) for channel in channels], tracks, faults.notes(name))


def as_recorded(source: Path | ArrayAudio) -> Iterator[Piece]:
    """The samples that `decode` starts from, at their own rate and depth: int16, int32, float32 or float64."""
    if isinstance(source, ArrayAudio):
        yield from _from_array(source, exact=source.samples.dtype.name in EXACT_TYPES.values())
        return
    given, faults = 0, Faults()
    if source.suffix.lower() not in FFMPEG_SUFFIXES:
        with suppress(soundfile.LibsndfileError, TypeError):
            for piece in _from_soundfile(source, faults, exact=True):
                given += len(piece[2])
                yield piece
            if given:
                return
    for stream, rate, samples in _from_ffmpeg(source, faults, exact=True):  # it goes on where libsndfile gave up
        if given < len(samples):
            yield stream, rate, samples[given:]
        given = max(given - len(samples), 0)


def open_soundfile(path: Path) -> soundfile.SoundFile:
    path = path.absolute()  # libsndfile takes "-" for the standard input
    return soundfile.SoundFile(os.fsencode(path) if os.name == "posix" else path)


def _listed(file: ListedFile, whole: Decoded) -> Decoded:
    count = len(whole.tracks)
    if max(file.channels, default=0) > count:
        raise InputError(f"{file.path}: its manifest asks for channel {max(file.channels)}, and it has {count}.")
    kept = [channel - 1 for channel in file.channels] or list(range(count))
    microphones = [Microphone(file.name, whole.microphones[c].channel) for c in kept]
    return replace(whole, microphones=microphones, tracks=[whole.tracks[c] for c in kept])


def _spool(pieces: Iterable[Piece], name: str) -> list[Spool]:
    streams: dict[int, list[Spool]] = {}
    resamplers: dict[int, soxr.ResampleStream] = {}

    def append(stream: int, samples: Samples) -> None:
        for spool, channel in zip(streams[stream], samples.T, strict=True):
            spool.append(channel)

    for stream, rate, samples in pieces:
        if samples.dtype.kind == "f" and not np.isfinite(samples).all():
            raise InputError(f"{name}: some samples are NaN or infinite. Export the audio again.")
        if samples.dtype == np.int16 and rate != RATE:
            samples = samples * np.float32(2**-15)
        if stream not in streams:
            limits.check_rate(rate, name)
            limits.check_channels(sum(map(len, streams.values())) + samples.shape[1], name)
            streams[stream] = [Spool(samples.dtype) for _ in samples.T]
            if rate != RATE:
                resamplers[stream] = soxr.ResampleStream(rate, RATE, samples.shape[1])
        append(stream, resamplers[stream].resample_chunk(samples) if stream in resamplers else samples)
        limits.check_length(streams[stream][0].n_samples / RATE, name)
    for stream, resampler in resamplers.items():
        append(stream, resampler.resample_chunk(np.empty((0, len(streams[stream])), np.float32), last=True))
    return [spool for stream in sorted(streams) for spool in streams[stream]]


def _from_array(audio: ArrayAudio, *, exact: bool = False) -> Iterator[Piece]:
    kind = audio.samples.dtype
    full_scale = np.iinfo(kind).max + 1 if kind.kind == "i" else 1
    for block in blocks(audio.samples.shape[1], BLOCK):
        samples = audio.samples[:, block.start : block.stop].T
        yield 0, audio.rate, samples if exact else np.ascontiguousarray(samples / full_scale, np.float32)


def _from_soundfile(path: Path, faults: Faults, *, exact: bool = False) -> Iterator[Piece]:
    with open_soundfile(path) as file:
        if file.format in ("MP3", "OGG"):  # under another format's suffix
            return
        faults.no_length = not file.frames and file.format in ("WAV", "WAVEX", "RF64")
        if file.frames and file.format in ("WAV", "WAVEX") and file.endian != "BIG":
            with path.open("rb") as raw:
                unread = path.stat().st_size - 8 - int.from_bytes(raw.read(8)[4:], "little")
            # libsndfile reads on past a length that was never written, and then nothing is left over.
            if UNREAD_BYTES <= unread < path.stat().st_size - file.frames // 8:
                faults.unread_bytes = unread
        dtype = "int16" if file.subtype == "PCM_16" else "float32"  # numpy converts faster; at 16 kHz, half the disk
        if exact:
            dtype = EXACT_TYPES.get(file.subtype, "float32")
        while len(samples := file.read(BLOCK, dtype=dtype, always_2d=True)):
            yield 0, file.samplerate, samples


def _from_ffmpeg(path: Path, faults: Faults, *, exact: bool = False) -> Iterator[Piece]:
    from diarcore.audio.containers import read  # PyAV is slow to import, and most runs do without it

    return read(path, faults, exact=exact)
