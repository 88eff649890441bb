"""A recording before it is opened, and its microphones after."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from diarcore.audio.signal import Signal
from diarcore.labels import Labels
from diarcore.timeline import Spans


@dataclass(frozen=True, eq=False)
class ArrayAudio:
    samples: NDArray[Any]  # (n_channels, n_samples), floats or signed integers
    rate: int


@dataclass(frozen=True)
class Recording:
    """One meeting: where its sound is, and what is known about it."""

    id: str  # safe in an RTTM line and as a file name
    name: str  # what the user calls it
    sources: tuple[Path | ArrayAudio, ...]
    reference: Labels | None = field(default=None, repr=False)
    uem: Spans | None = None


@dataclass(frozen=True)
class Microphone:
    file: str
    channel: int | None = None  # from 1, if the file has several
    offset_s: float = 0.0  # when the file starts, on the result's clock
    dropped: str | None = None  # why it was not used

    @property
    def name(self) -> str:
        return self.file if self.channel is None else f"{self.file}:{self.channel}"


@dataclass(frozen=True)
class Channels:
    """A signal, the microphone behind each of its channels, and the microphones that were left out."""

    signal: Signal
    used: tuple[Microphone, ...]
    dropped: tuple[Microphone, ...] = ()

    def without(self, reasons: Mapping[int, str]) -> "Channels":
        """Leave out some channels, each with its reason."""
        kept: Sequence[int] = [channel for channel in range(len(self.used)) if channel not in reasons]
        dropped = [replace(self.used[channel], dropped=reason) for channel, reason in sorted(reasons.items())]
        return Channels(self.signal.select(kept), tuple(self.used[c] for c in kept), (*self.dropped, *dropped))
