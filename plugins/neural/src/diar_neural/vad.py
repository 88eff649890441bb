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

    threshold: float = Field(0.5, gt=0, lt=1)
    """The least probability."""

    def needs(self) -> tuple[str, ...]:
        return ("local_speakers",)

    def __call__(self, run: Run) -> list[Region]:
        counts: Frames = run.feature("local_speakers").counts
        edges_s = counts.first_centre_s + counts.hop_s * (np.arange(len(counts.values) + 1) - 0.5)
        edges_s[0] = 0
        return [
            Region(float(edges_s[start]), float(edges_s[stop]), label, float(chances[start:stop].mean()))
            for label, chances in zip(self.labels, counts.values.T, strict=True)
            for start, stop in stretches(chances > self.threshold)
            if chances[start] > self.threshold
        ]
