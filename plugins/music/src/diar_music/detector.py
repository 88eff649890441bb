"""The detector: the HMM's path, made into regions."""

from pathlib import Path

import numpy as np
from pydantic import Field, field_validator

from diarcore.components import Detector
from diarcore.run import Run
from diarcore.timeline import Region, stretches

from .hmm import INSERTION, MIN_DURATION_S, decode
from .model import CLASSES, SHIPPED, read_model
from .statistics import STEP_S, MusicStatistics

PAUSE_DB = 15.0  # under the recording's loud moments
SILENCE_DB = -200.0  # only digital silence is under this, and it may leave a recording no loud moments


class Music(Detector):
    """Finds music and noise, alone or under speech, with a GMM/HMM over MFCCs, chroma and spectral entropy."""

    name = "music"

    model: Path | None = None
    """A file from `diar train music`, in place of the shipped model."""
    insertion: float = Field(INSERTION, ge=-100, le=100)
    """Higher lets more changes of class through: every 10 halve their cost."""
    min_duration_s: float = Field(MIN_DURATION_S, gt=0, le=60)
    """The shortest `music`. The shortest `noise` is twice this, and the shortest speech half."""
    caution: float = Field(0.0, ge=-20, le=20)
    """Log-odds held against `music` and `noise`. Higher loses less speech, and lets more music pass for it."""
    sensitivity: float = Field(0.0, ge=-20, le=20)
    """Log-odds in favour of music playing. Higher finds fainter music under speech, and more that is not there."""

    @field_validator("model")
    @classmethod
    def _readable(cls, path: Path | None) -> Path | None:
        read_model(path or SHIPPED)
        return path

    @property
    def labels(self) -> tuple[str, ...]:  # type: ignore[override]
        """A model that was fitted afresh may lack classes."""
        classes = read_model(self.model).classes if self.model else CLASSES
        return tuple(name for name in classes if name != "speech")

    def needs(self) -> tuple[str, ...]:
        return (MusicStatistics.name,)

    def __call__(self, run: Run) -> list[Region]:
        values = run.feature(MusicStatistics.name).values
        level_db, log_chances = values[:, 0], read_model(self.model or SHIPPED).log_chances(values[:, 1:])
        path = decode(log_chances, self.insertion, self.min_duration_s, self.caution, self.sensitivity)
        pause_db = max(np.percentile(level_db, 90) - PAUSE_DB, SILENCE_DB)
        regions = []
        for start, stop in stretches(path):
            label, chance = CLASSES[path[start]], np.exp(log_chances[start:stop, path[start]]).mean()
            # The fifth class is all that is neither speech nor music, and a mere pause is not worth a region.
            is_pause = label == "noise" and np.percentile(level_db[start:stop], 75) < pause_db
            if label != "speech" and not is_pause:
                regions.append(Region(start * STEP_S, stop * STEP_S, label, float(chance)))
        return regions
