"""A recording before it is opened, and its microphones after."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from diarcore.audio.signal import Signal, Track
from diarcore.labels import Labels
from diarcore.timeline import Spans
from diarcore.transcripts.model import Transcript


@dataclass(frozen=True, eq=False)
class ArrayAudio:
    samples: NDArray[Any]  # (n_channels, n_samples), floats or signed integers
    rate: int


@dataclass(frozen=True)
class ListedFile:
    """A file of which a manifest takes only some channels, or that needs more than its name to be told apart."""

    path: Path
    name: str
    channels: tuple[int, ...] = ()  # from 1; all if empty


Source = Path | ListedFile | ArrayAudio


@dataclass(frozen=True)
class Recording:
    """One meeting: where its sound is, and what is known about it."""

    id: str  # safe in an RTTM line and as a file name
    name: str  # what the user calls it
    sources: tuple[Source, ...]
    reference: Labels | None = field(default=None, repr=False)
    uem: Spans | None = None
    skewed: bool = False  # its files share a clock, but are known to start some milliseconds apart
    transcript: Transcript | None = field(default=None, repr=False)

    @property
    def files(self) -> tuple[Path, ...]:
        return tuple(s if isinstance(s, Path) else s.path for s in self.sources if not isinstance(s, ArrayAudio))


@dataclass(frozen=True)
class Microphone:
    file: str
    channel: int | None = None  # from 1, if the file has several
    offset_s: float = 0.0  # when the file starts, on the result's clock
    dropped: str | None = None  # why it was not used
    drift_ppm: float = 0.0  # how much faster the file's clock ran than the result's; it was resampled by this
    inverted: bool = False  # whether its sign was changed

    @property
    def name(self) -> str:
        return self.file if self.channel is None else f"{self.file}:{self.channel}"

    @property
    def original(self) -> str | None:
        """The name of the microphone that it repeats, if it was left out as a copy."""
        return (self.dropped or "").partition(" copy of ")[2] or None


def copy_of(original: Microphone, *, inverted: bool) -> str:
    """The reason for leaving out a copy."""
    return f"{'an inverted' if inverted else 'a'} copy of {original.name}"


@dataclass(frozen=True)
class Channels:
    """A signal, the microphone behind each of its channels, and the microphones that were left out."""

    signal: Signal
    used: tuple[Microphone, ...]
    dropped: tuple[Microphone, ...] = ()

    def by_file(self) -> dict[str, list[Track]]:
        """The tracks of each file in use. They share a clock."""
        files: dict[str, list[Track]] = {}
        for microphone, track in zip(self.used, self.signal.tracks, strict=True):
            files.setdefault(microphone.file, []).append(track)
        return files

    def retimed(self, tracks: Sequence[Track], used: Sequence[Microphone]) -> "Channels":
        """The same microphones on another clock. One that was left out goes with its file, or with its original."""

        def follow(dropped: Microphone) -> Microphone:
            leaders = [c for c, m in enumerate(used) if m.file == dropped.file]
            for c in leaders or [c for c, m in enumerate(used) if m.name == dropped.original]:
                offset_s = round(dropped.offset_s - self.used[c].offset_s + used[c].offset_s, 7)
                drift_ppm = round(dropped.drift_ppm - self.used[c].drift_ppm + used[c].drift_ppm, 4)
                return replace(dropped, offset_s=offset_s, drift_ppm=drift_ppm)
            return dropped

        return Channels(Signal(tuple(tracks)), tuple(used), tuple(map(follow, self.dropped)))

    def without(self, reasons: Mapping[int, str]) -> "Channels":
        """Leave out some channels, each with its reason."""
        kept: Sequence[int] = [channel for channel in range(len(self.used)) if channel not in reasons]
        dropped = [replace(self.used[channel], dropped=reason) for channel, reason in sorted(reasons.items())]
        return Channels(self.signal.select(kept), tuple(self.used[c] for c in kept), (*self.dropped, *dropped))
