"""Refuse, before it is decoded, a recording that its files' headers show to be past a limit."""

from contextlib import suppress
from pathlib import Path

import soundfile

from diarcore import limits
from diarcore.audio.decode import FFMPEG_SUFFIXES, open_soundfile
from diarcore.audio.pieces import Faults
from diarcore.audio.recording import ArrayAudio, ListedFile, Recording


def check_headers(recording: Recording) -> None:
    count = 0
    for source in recording.sources:
        if isinstance(source, ArrayAudio):
            count += len(source.samples)
        elif isinstance(source, ListedFile):
            own = _checked_channels(source.path)
            count += len(source.channels) or own
        else:
            count += _checked_channels(source)
        limits.check_channels(count, recording.name)


def _checked_channels(path: Path) -> int:
    if not path.is_file():  # a pipe can be read only once, and the decoder explains the rest
        return 0
    if path.suffix.lower() not in FFMPEG_SUFFIXES:
        with suppress(soundfile.LibsndfileError, TypeError):
            return _by_soundfile(path)
    return _by_ffmpeg(path)


def _by_soundfile(path: Path) -> int:
    """A header's length may be wrong, so it counts only if a sample can be read past the limit."""
    with open_soundfile(path) as file:
        limits.check_channels(file.channels, path)
        limits.check_rate(file.samplerate, path)
        if file.frames > (most := round(limits.MAX_HOURS * 3600 * file.samplerate)):
            with suppress(soundfile.LibsndfileError):
                limits.check_length((file.seek(most) + len(file.read(1))) / file.samplerate, path)
        return int(file.channels)


def _by_ffmpeg(path: Path) -> int:
    """A header's length may be wrong, so it counts only if the packets add up to it."""
    import av  # slow to import, and most runs do without it

    from diarcore.audio.containers import opened

    count = 0
    with opened(path, Faults()) as container:
        for stream in container.streams.audio:
            if (codec := stream.codec_context) and codec.sample_rate:
                count += codec.layout.nb_channels
                limits.check_channels(count, path)
                limits.check_rate(codec.sample_rate, path)
        if count and (container.duration or 0) > limits.MAX_HOURS * 3600 * av.time_base:
            seconds = 0.0
            for packet in container.demux(container.streams.audio[0]):
                seconds += min(float((packet.duration or 0) * (packet.time_base or 0)), 1)  # more is a gap
                limits.check_length(seconds, path)
    return count
