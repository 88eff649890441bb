"""What a decoder gives: pieces of audio, and a tally of what was wrong with the file."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

BLOCK = 1 << 17  # the most samples in a piece

Piece = tuple[int, int, NDArray[Any]]  # audio stream from 0, rate, (n_samples, n_channels)


@dataclass
class Faults:
    damaged_packets: int = 0  # that were skipped
    gaps_s: float = 0.0  # that were filled with silence, in all its streams
    no_length: bool = False  # its header says that it holds no samples, as that of a stream may
    unread_bytes: int = 0  # after the end that its header gives

    def notes(self, name: str) -> list[str]:
        notes = []
        if self.damaged_packets:
            notes.append(f"{name}: skipped {self.damaged_packets} damaged packet(s).")
        if self.gaps_s:
            notes.append(f"{name}: {self.gaps_s:.2f} s with no audio count as silence, so that times are the file's.")
        if self.unread_bytes:
            notes.append(
                f"{name}: {self.unread_bytes / 1e6:.1f} MB lie after the end that its header gives, and were not read. "
                "If they are audio, mend the file: ffmpeg -ignore_length 1 -i FILE -c copy -rf64 auto mended.wav"
            )
        return notes
