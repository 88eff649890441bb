"""Speech and overlap from the local speakers."""

import numpy as np
from pydantic import Field

from diarcore.components import Detector
from diarcore.run import Run
from diarcore.timeline import Frames, Region, stretches


class NeuralVad(Detector):
    """Speech, and overlap within it, as the segmentation network hears them. Music and noise are not speech."""

    name = "neural_vad"
    labels = ("speech", "overlap")

    threshold: float = Field(0.55, gt=0, lt=1)
    """The least probability."""
    min_pause_s: float = Field(0.35, ge=0)
    """A shorter pause counts as speech."""

    def needs(self) -> tuple[str, ...]:
        return ("local_speakers",)

    def __call__(self, run: Run) -> list[Region]:
        counts: Frames = run.feature("local_speakers").counts
        edges_s = counts.first_centre_s + counts.hop_s * (np.arange(len(counts.values) + 1) - 0.5)
        edges_s[0] = 0
        found = self.threshold < counts.values.T
        for start, stop in stretches(found[0])[1:-1]:
            found[0, start:stop] |= (stop - start) * counts.hop_s < self.min_pause_s
        return [
            Region(float(edges_s[start]), float(edges_s[stop]), label, float(chances[start:stop].mean()))
            for label, chances, on in zip(self.labels, counts.values.T, found, strict=True)
            for start, stop in stretches(on)
            if on[start]
        ]
