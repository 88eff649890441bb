"""Speech detection that needs no training data, after Anguera, Aguiló, Wooters, Nadeu and Hernando (2006)."""

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from diarcore.audio.signal import blocks
from diarcore.components import Detector
from diarcore.numerics.gmm import CHUNK, Gmm, moments
from diarcore.numerics.viterbi import min_duration_path
from diarcore.run import Run
from diarcore.timeline import Frames, Region, stretches

Mask = NDArray[np.bool_]

LEAST_CONTRAST_DB = 6.0  # between a voice and the recording's quietest frames
LEAST_VOICED_S = 0.06  # noise is sometimes periodic by chance, but not for this long
MOST_EVIDENCE = 10.0  # the log-likelihood ratio that one frame may add
MOST_TRAINING_FRAMES = 20_000


class HybridVad(Detector):
    """An energy detector seeds GMMs of speech and non-speech, which an HMM then refines on the recording itself."""

    name = "hybrid_vad"

    seed_level: float = Field(0.3, gt=0, lt=1)
    """The energy detector's threshold, in dB, from the quietest frames (0) to loud speech (1)."""
    min_voicing: float = Field(0.4, ge=0, lt=1)
    """Speech lies near frames whose `voicing` reaches this. With 0, whispering counts, and so does rustling."""
    voicing_reach_s: float = Field(0.8, gt=0, le=60)
    """How near. The seed keeps to half of this."""
    speech_gaussians: int = Field(8, ge=1, le=256)
    """The size of the speech model."""
    silence_gaussians: int = Field(2, ge=1, le=256)
    """The size of the non-speech model."""
    iterations: int = Field(2, ge=0, le=100)
    """Rounds of training and decoding."""
    min_speech_s: float = Field(0.2, gt=0, le=60)
    """The HMM's shortest speech."""
    min_silence_s: float = Field(0.3, gt=0, le=60)
    """The HMM's shortest pause."""
    bridge_s: float = Field(1.1, ge=0)
    """In the end, shorter pauses than this become speech, as they are in reference labels."""

    def needs(self) -> tuple[str, ...]:
        return "energy", "mfcc", "voicing"

    def __call__(self, run: Run) -> list[Region]:
        energy: Frames = run.feature("energy")
        level, hop_s = energy.values[:, 0], energy.hop_s
        heard = _heard(level)
        quiet = np.percentile(level[heard], 5)
        periodic = run.feature("voicing").at(energy.centres_s)[:, 0] >= self.min_voicing
        voiced = _lasting(periodic & (level > quiet + LEAST_CONTRAST_DB), round(LEAST_VOICED_S / hop_s))
        if not voiced.any():
            return []
        reach = round(self.voicing_reach_s / hop_s)
        loud = level > quiet + self.seed_level * (np.percentile(level[voiced], 75) - quiet)
        evidence = np.where(loud & _near(voiced, reach // 2), 1.0, -1.0)
        speech, possible = self._decode(evidence, hop_s), _near(voiced, reach) & heard
        features = np.column_stack([level, run.feature("mfcc").at(energy.centres_s)])
        mean, deviation = features[heard].mean(axis=0), features[heard].std(axis=0) + 1e-6
        features -= mean
        features /= deviation
        for _ in range(self.iterations):
            if speech[heard].all() or not speech[heard].any():
                break
            classes = (speech & heard, self.speech_gaussians), (~speech & heard, self.silence_gaussians)
            spoken, silent = run.map(lambda each: _scores(features, *each), classes, progress=False)
            evidence = np.where(possible, (spoken - silent).clip(-MOST_EVIDENCE, MOST_EVIDENCE), -MOST_EVIDENCE)
            speech = self._decode(evidence, hop_s)
        for start, stop in stretches(speech)[1:-1]:
            speech[start:stop] |= (stop - start) * hop_s < self.bridge_s
        origin_s = energy.first_centre_s - hop_s / 2
        return [
            Region(
                origin_s + start * hop_s, origin_s + stop * hop_s, "speech", np.mean(evidence[start:stop] > 0).item()
            )
            for start, stop in stretches(speech)
            if speech[start]
        ]

    def _decode(self, evidence: NDArray[np.floating], hop_s: float) -> Mask:
        durations = round(self.min_silence_s / hop_s), round(self.min_speech_s / hop_s)
        return min_duration_path(np.column_stack([np.zeros_like(evidence), evidence]), durations, 0.0) == 1


def _scores(features: NDArray[np.float32], mask: Mask, n_gaussians: int) -> NDArray[np.float32]:
    """Every frame's log-likelihood under a GMM of those in the mask."""
    which = np.flatnonzero(mask)
    model = Gmm.fit(moments(features[which[:: 1 + len(which) // MOST_TRAINING_FRAMES]]), n_gaussians, floor=0.01)
    parts = (features[part.start : part.stop] for part in blocks(len(features), CHUNK))
    return np.concatenate([model.log_likelihoods(moments(part)) for part in parts])


def _heard(level: NDArray[np.float32]) -> Mask:
    """Not digital silence, in which the level stands still, and which would pass for the room's noise."""
    heard = ~_near(_lasting(np.abs(np.diff(level, prepend=np.inf)) < 1e-4, 5), 3)
    return heard if heard.any() else ~heard


def _lasting(mask: Mask, frames: int) -> Mask:
    """Without the stretches that are shorter."""
    lengths = np.array([stop - start for start, stop in stretches(mask)])
    return mask & np.repeat(lengths >= frames, lengths)


def _near(mask: Mask, frames: int) -> Mask:
    counts = np.cumsum(np.pad(mask, (frames + 1, frames)))
    return counts[2 * frames + 1 :] > counts[: len(mask)]
