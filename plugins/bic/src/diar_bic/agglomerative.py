"""Bottom-up clustering of several streams at once, after Ajmera and Wooters (2003) and Anguera (2006)."""

import numpy as np
from pydantic import Field

from diarcore.components import Clusterer, Distance, Segmenter, by_name
from diarcore.result import Diarization
from diarcore.run import Run
from diarcore.timeline import Spans

from .partition import Partition
from .speech import Speech
from .table import DistanceTable


class Agglomerative(Clusterer):
    """Cuts the speech into equal parts, then resegments, retrains and merges the most alike until no two are alike."""

    name = "agglomerative"
    uses_streams = True

    initial_clusters: int = Field(16, ge=1, le=256)
    """How many parts the speech is cut into; no more speakers than this can be found."""
    full_speech_s: float = Field(300.0, gt=0)
    """With less speech than this there are fewer parts, by the ratio to the power 0.6."""
    purification: float = Field(0.2, ge=0, le=0.9)
    """The share of frames, the quietest, that is left out when clusters are compared."""
    first_rounds: int = Field(4, ge=1, le=100)
    """Rounds of segmentation and retraining before the first merge."""
    rounds: int = Field(1, ge=1, le=100)
    """The same after each merge."""
    iterations: int = Field(3, ge=1, le=100)
    """Steps of EM in each retraining."""
    frame_step: int = Field(2, ge=1, le=10)
    """Use one frame in this many. Neighbours overlap, so they add more time than information."""
    rescore_after: float = Field(0.1, ge=0, le=1)
    """An alike pair keeps its distance until this share of either cluster's frames has changed."""
    distance: Distance = by_name("delta_bic")
    """Says which two clusters to merge, and when to stop."""
    segmenter: Segmenter = by_name("viterbi")
    """Gives the frames to the clusters."""
    last_pass: Segmenter | None = None
    """Segments once more when merging has ended. Short turns would mislead the training, but not this."""

    def needs(self) -> tuple[str, ...]:
        return ("energy",)

    def __call__(self, run: Run, *, speech: Spans, train: Spans, min_speakers: int, max_speakers: int) -> Diarization:
        frames = Speech(run.streams, speech, self.frame_step)
        trainable = train.contains(frames.times_s)
        trainable |= not trainable.any()
        energy = run.feature("energy").at(frames.times_s)[:, 0]
        pure = trainable & (energy >= np.quantile(energy[trainable], self.purification))
        count = self.initial_count(trainable.sum() * frames.hop_s, min_speakers)
        parts = Partition(run, frames, trainable, min(count, int(trainable.sum())), self.iterations)
        parts.resegment(self.segmenter, self.first_rounds, min_speakers)
        table = DistanceTable(run, self.distance, self.rescore_after)
        while len(parts.clusters) > min_speakers:
            a, b, alike = table.most_alike(parts.trained(pure), parts.labels)
            if alike <= 0 and len(parts.clusters) <= max_speakers:
                break
            parts.merge(a, b)
            table.merge(a, b)
            parts.resegment(self.segmenter, self.rounds, min_speakers)
            run.progress(1 - (len(parts.clusters) - 1) / count)
        if self.last_pass:
            parts.resegment(self.last_pass, 1, len(parts.clusters))
        return parts.diarization()

    def initial_count(self, speech_s: float, min_speakers: int) -> int:
        fitting = round(self.initial_clusters * min(speech_s / self.full_speech_s, 1) ** 0.6)
        return max(fitting, min_speakers)
