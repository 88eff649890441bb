"""Audio and video files that FFmpeg's encoders write."""

from fractions import Fraction

import av
import numpy as np

from synthetic import RATE


def encode(path, codec, *tracks, rate=RATE, bit_rate=None, starts_s=None, picture_s=0):
    """A stream for each track, (n_samples,) or (2, n_samples). What is NaN is left out, as a recorder drops it."""
    with av.open(str(path), "w") as container:
        layouts = ["mono" if track.ndim == 1 else "stereo" for track in tracks]
        streams = [container.add_stream(codec, rate, layout=layout) for layout in layouts]
        for stream in streams if bit_rate else ():
            stream.codec_context.bit_rate = bit_rate
        packets = _picture(container, picture_s) if picture_s else []
        for n, (stream, track) in enumerate(zip(streams, tracks, strict=True)):
            rows = np.atleast_2d(track).astype(np.float32)
            for start in range(0, rows.shape[1], 1024):
                if not np.isnan(part := rows[:, start : start + 1024].copy()).any():
                    frame = av.AudioFrame.from_ndarray(part, format="fltp", layout=layouts[n])
                    frame.sample_rate, frame.time_base = rate, Fraction(1, rate)
                    frame.pts = start + round(rate * starts_s[n] if starts_s else 0)
                    packets += stream.encode(frame)
            packets += stream.encode(None)
        container.mux(sorted(packets, key=lambda packet: (packet.dts or 0) * packet.time_base))
    return path


def _picture(container, seconds):
    stream, packets = container.add_stream("mpeg4", 5, width=32, height=32), []
    for n in range(round(5 * seconds)):
        frame = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))
        frame.pts = n
        packets += stream.encode(frame)
    return packets + stream.encode(None)
