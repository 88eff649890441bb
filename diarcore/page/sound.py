"""A small mono mix on the result's clock, for a page that carries its audio."""

import io
from collections.abc import Iterator, Sequence

import av
import numpy as np
from numpy.typing import NDArray

from diarcore.audio.decode import decode
from diarcore.audio.recording import ListedFile
from diarcore.audio.signal import RATE, Moved, Samples, Signal, Track, blocks, stretched, to_samples

from .material import AudioFile

BITS_PER_S = 20_000
FRAME = RATE // 10
MOST_GAIN = 6.0  # of a quiet channel over the loudest: nobody may speak in it
PEAK = 0.7


def mixed(files: Sequence[AudioFile], duration_s: float) -> bytes:
    """Opus in WebM, which has an index to seek by. The same audio gives the same bytes."""
    tracks = [track for file in files if file.play for track in _tracks(file)]
    for file in files:  # those that go on after the others have stopped
        end = max(track.n_samples for track in tracks)
        if not file.play and file.present and end < to_samples(duration_s - 1):
            tracks += [Moved(Moved(track, delay=-end), delay=end) for track in _tracks(file)[:1]]
    signal = Signal(tuple(tracks))
    gains, buffer = _gains(signal), io.BytesIO()
    with av.open(buffer, "w", format="webm", options={"fflags": "+bitexact"}) as container:
        options = {"b": str(BITS_PER_S), "compression_level": "2", "frame_duration": "60", "flags": "+bitexact"}
        stream = container.add_stream("libopus", rate=RATE, layout="mono", options=options)
        assert isinstance(stream, av.AudioStream)
        done = 0
        for block in _blocks(signal):
            frame = av.AudioFrame.from_ndarray((gains @ block).clip(-1, 1)[None], format="flt", layout="mono")
            frame.sample_rate, frame.pts = RATE, done
            container.mux(stream.encode(frame))
            done += block.shape[1]
        container.mux(stream.encode(None))
    return buffer.getvalue()


def _tracks(file: AudioFile) -> list[Track]:
    assert file.path
    tracks = decode(ListedFile(file.path, file.name, file.channels)).tracks
    if file.drift_ppm:
        tracks = [stretched(track, 1 / (1 + file.drift_ppm * 1e-6)) for track in tracks]
    return [Moved(track, delay=to_samples(file.offset_s)) for track in tracks]


def _blocks(signal: Signal) -> Iterator[Samples]:
    for frames in blocks(signal.n_frames(FRAME), 100):
        yield signal.read(frames.start * FRAME, frames.stop * FRAME)


def _gains(signal: Signal) -> NDArray[np.float32]:
    """They bring the channels to one level, keep opposite signs from cancelling, and leave the sum near `PEAK`."""
    peaks, products = [], np.zeros((signal.n_channels, signal.n_channels))
    for block in _blocks(signal):
        peaks.append(np.abs(block).reshape(signal.n_channels, -1, FRAME).max(axis=2))
        products += block @ block.T
    frames = np.concatenate(peaks, axis=1)
    levels = np.percentile(frames, 99.5, axis=1) + 1e-5
    gains = np.minimum(levels.max() / levels, MOST_GAIN)
    gains *= PEAK / (np.percentile(gains @ frames, 99.5) + 1e-3)
    return np.where(products[levels.argmax()] < 0, -gains, gains).astype(np.float32)
