"""Speech detection that needs no training data, after Anguera, Aguiló, Wooters, Nadeu and Hernando (2006)."""

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from diarcore.components import Detector
from diarcore.numerics.gmm import Gmm, moments
from diarcore.numerics.viterbi import min_duration_path
from diarcore.run import Run
from diarcore.timeline import Frames, Region, stretches

Mask = NDArray[np.bool_]


class HybridVad(Detector):
    """An energy detector seeds GMMs of speech and non-speech, which an HMM then refines on the recording itself."""

    name = "hybrid_vad"

    speech_gaussians: int = Field(8, ge=1, le=256)
    silence_gaussians: int = Field(2, ge=1, le=256)
    iterations: int = Field(3, ge=0, le=100)
    min_speech_s: float = Field(0.3, gt=0)
    min_silence_s: float = Field(0.3, gt=0)
    bridge_s: float = Field(0.7, ge=0)
    pad_s: float = Field(0.0, ge=0)
    seed_level: float = 0.3
    min_contrast_db: float = 6.0
    clip: float = 10.0

    def needs(self) -> tuple[str, ...]:
        return "energy", "mfcc"

    def __call__(self, run: Run) -> list[Region]:
        energy: Frames = run.feature("energy")
        level, hop_s = energy.values[:, 0], energy.hop_s
        low, high = np.percentile(level, [5, 95])
        if high - low < self.min_contrast_db:
            return []
        features = np.column_stack([level, run.feature("mfcc").at(energy.centres_s)])
        data = moments((features - features.mean(axis=0)) / (features.std(axis=0) + 1e-6))
        durations = [round(self.min_silence_s / hop_s), round(self.min_speech_s / hop_s)]

        def decode(evidence):
            return min_duration_path(np.column_stack([np.zeros_like(evidence), evidence]), durations, 0.0) == 1

        speech = decode(np.sign(level - (low + self.seed_level * (high - low))))
        for _ in range(self.iterations):
            if speech.all() or not speech.any():
                break
            a = Gmm.fit(data[speech][::2], self.speech_gaussians, floor=0.01)
            b = Gmm.fit(data[~speech][::2], self.silence_gaussians, floor=0.01)
            speech = decode((a.log_likelihoods(data) - b.log_likelihoods(data)).clip(-self.clip, self.clip))
        for start, stop in stretches(speech)[1:-1]:
            if not speech[start] and (stop - start) * hop_s < self.bridge_s:
                speech[start:stop] = True
        return [
            Region(a * hop_s - self.pad_s, b * hop_s + self.pad_s, "speech") for a, b in stretches(speech) if speech[a]
        ]
