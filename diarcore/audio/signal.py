"""Multi-channel audio that is read in blocks, as often as needed, and never held whole in memory."""

import errno
import tempfile
import threading
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
import soxr
from numpy.typing import DTypeLike, NDArray

from diarcore.errors import OutputError

RATE = 16_000  # every signal in a run has this many samples a second

Samples = NDArray[np.float32]


def to_samples(seconds: float) -> int:
    return round(seconds * RATE)


class Track(ABC):
    """One channel. Any thread may read it."""

    n_samples: int

    @abstractmethod
    def fill(self, out: Samples, start: int) -> None:
        """Put the samples from `start` on in `out`. They all lie within the track."""

    def read_into(self, out: Samples, start: int) -> None:
        """Like `fill`, with silence before the track's start and after its end."""
        first = min(max(-start, 0), len(out))
        last = max(min(self.n_samples - start, len(out)), first)
        out[:first] = out[last:] = 0
        if last > first:
            self.fill(out[first:last], start + first)


class Spool(Track):
    """A track in a nameless temporary file, which goes when the track does or the process ends.

    It holds float32; or int16, which is then appended as it is and read on a scale of ±1.
    """

    def __init__(self, dtype: DTypeLike = np.float32) -> None:
        self.n_samples = 0
        self._dtype = np.dtype(dtype)
        try:
            self._file = tempfile.TemporaryFile(prefix="diar-")  # noqa: SIM115
        except OSError as error:
            raise _no_room(error) from error
        self._lock = threading.Lock()
        weakref.finalize(self, _discard, self._file)

    def append(self, samples: NDArray[Any]) -> None:
        with self._lock:
            try:
                self._file.seek(self._dtype.itemsize * self.n_samples)
                self._file.write(np.ascontiguousarray(samples, self._dtype).data)
                self._file.flush()
            except OSError as error:
                raise _no_room(error) from error
            self.n_samples += len(samples)

    def fill(self, out: Samples, start: int) -> None:
        stored = out if self._dtype == np.float32 else np.empty(len(out), self._dtype)
        with self._lock:
            self._file.seek(self._dtype.itemsize * start)
            self._file.readinto(stored.data)
        if stored is not out:
            np.multiply(stored, np.float32(2**-15), out=out)


def _no_room(error: OSError) -> OutputError:
    advice = "" if error.errno == errno.EMFILE else " Make room on that disk, or set TMPDIR to a folder on another."
    where = tempfile.tempdir or "TMPDIR"
    return OutputError(f"{where}: temporary audio cannot be written here ({error.strerror}).{advice}")


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # closing tries once more to write what a full disk refused
        file.close()


class Moved(Track):
    """Another track, started `delay` samples later, less `offset`, and multiplied by `gain`."""

    def __init__(self, source: Track, *, delay: int = 0, offset: float = 0.0, gain: float = 1.0) -> None:
        self.source, self.delay, self.offset, self.gain = source, delay, offset, gain
        self.n_samples = max(source.n_samples + delay, 0)

    def fill(self, out: Samples, start: int) -> None:
        self.source.read_into(out, start - self.delay)
        if self.offset:
            out[max(self.delay - start, 0) :] -= self.offset
        out *= self.gain


class Deferred(Track):
    """A track of known length, which `open` gives when it is read."""

    def __init__(self, n_samples: int, open: Callable[[], Track]) -> None:
        self.n_samples, self._open = n_samples, open

    def fill(self, out: Samples, start: int) -> None:
        self._open().fill(out, start)


def stretched(track: Track, factor: float) -> Spool:
    """The track resampled, so that what was at sample n is at sample factor·n."""
    spool, resampler = Spool(), soxr.ResampleStream(RATE, RATE * factor, 1)
    for block in blocks(track.n_samples, 1 << 16):
        samples = np.empty(len(block), np.float32)
        track.fill(samples, block.start)
        spool.append(resampler.resample_chunk(samples, last=block.stop == track.n_samples))
    return spool


@dataclass(frozen=True)
class Signal:
    """Tracks on one clock. It lasts as long as the longest."""

    tracks: tuple[Track, ...]

    @classmethod
    def from_array(cls, samples: NDArray[np.floating]) -> "Signal":
        """From (n_channels, n_samples) or (n_samples,) at `RATE`."""
        rows = np.atleast_2d(samples)
        spools = tuple(Spool() for _ in rows)
        for spool, row in zip(spools, rows, strict=True):
            spool.append(row)
        return cls(spools)

    @property
    def n_channels(self) -> int:
        return len(self.tracks)

    @property
    def n_samples(self) -> int:
        return max(track.n_samples for track in self.tracks)

    @property
    def duration_s(self) -> float:
        return self.n_samples / RATE

    def select(self, channels: Sequence[int]) -> "Signal":
        return Signal(tuple(self.tracks[channel] for channel in channels))

    def read(self, start: int, stop: int) -> Samples:
        """(n_channels, stop − start), in a new array. What lies outside the signal is silence."""
        block = np.empty((self.n_channels, stop - start), np.float32)
        for track, row in zip(self.tracks, block, strict=True):
            track.read_into(row, start)
        return block

    def n_frames(self, hop: int) -> int:
        """Frame i stands for samples i·hop to (i + 1)·hop. There is always at least one."""
        return max(-(-self.n_samples // hop), 1)

    def read_frames(self, frames: range, hop: int, length: int) -> Samples:
        """The samples under windows of `length` that are centred on those frames."""
        start = frames.start * hop + (hop - length) // 2
        return self.read(start, start + (len(frames) - 1) * hop + length)


def blocks(count: int, size: int) -> list[range]:
    """0 to `count`, in ranges of at most `size`."""
    return [range(start, min(start + size, count)) for start in range(0, count, size)]
