"""The thesis's streams, read from `f0` and `glottis`."""

from abc import abstractmethod
from typing import ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from diarcore.components import FeatureExtractor
from diarcore.numerics.stft import Floats
from diarcore.run import Run
from diarcore.timeline import Frames


class Joinable(FeatureExtractor):
    """A stream that can carry the pitch too."""

    made_from: ClassVar[str]

    join: Literal["none", "lif0", "lf0"] = "none"
    """A pitch feature to add as the last dimension."""

    def needs(self) -> tuple[str, ...]:
        return (self.made_from,) if self.join == "none" else (self.made_from, self.join)

    def __call__(self, run: Run) -> Frames:
        own = self.alone(run)
        if self.join == "none":
            return own
        return _like(own, np.hstack([own.values, run.feature(self.join).at(own.centres_s)]))

    @abstractmethod
    def alone(self, run: Run) -> Frames: ...


class Lf0(Joinable):
    """The natural log of the pitch in Hz, and 0 where unvoiced."""

    name = "lf0"
    made_from = "f0"

    def alone(self, run: Run) -> Frames:
        f0: Frames = run.feature("f0")
        return _like(f0, np.log(f0.values.clip(1)))


class Lif0(Joinable):
    """The natural log of the pitch, where an unvoiced gap takes the mean of the pitches at its two ends."""

    name = "lif0"
    made_from = "f0"

    def alone(self, run: Run) -> Frames:
        return _log_bridged(run.feature("f0"))


class Dlif0(Joinable):
    """The slope of lif0 per frame: half the difference between the next frame and the last."""

    name = "dlif0"
    made_from = "f0"

    def alone(self, run: Run) -> Frames:
        lif0 = _log_bridged(run.feature("f0"))
        padded = np.pad(lif0.values, ((1, 1), (0, 0)), "edge")
        return _like(lif0, (padded[2:] - padded[:-2]) / 2)


class Glottal(Joinable):
    """The measure of `glottis` that has its name."""

    made_from = "glottis"

    unvoiced: Literal["zeros", "bridged"] = "zeros"
    """What unvoiced frames hold: zeros, as in the thesis, or the mean of the gap's two ends, as in lif0."""

    def alone(self, run: Run) -> Frames:
        own: Frames = run.feature("glottis")[self.name]
        if self.unvoiced == "zeros":
            return own
        return _like(own, bridged(own.values, np.count_nonzero(own.values, axis=1) > 0))


class Lsf(Glottal):
    """The vocal tract's line spectral frequencies, in radians."""

    name = "lsf"


class LsfSource(Glottal):
    """The glottal flow's line spectral frequencies, in radians: mostly its spectral tilt."""

    name = "lsfsource"


class Hnr(Glottal):
    """How far the source's cepstral peak stands out in each of four 2 kHz bands, in dB."""

    name = "hnr"


class Harmonics(Glottal):
    """The glottal flow's first harmonic over each of the next nine, in dB."""

    name = "harmonics"


class H1H2(Glottal):
    """The glottal flow's first harmonic over its second, in dB."""

    name = "h1h2"


class Naq(Glottal):
    """The normalised amplitude quotient: low for a pressed voice, high for a breathy one."""

    name = "naq"


def bridged(values: Floats, known: NDArray[np.bool_]) -> Floats:
    """Each gap takes the mean of the known rows at its ends; the first and the last have only one."""
    if not known.any():
        return values
    rows, so_far = values[known], np.cumsum(known)
    return (rows[(so_far - 1).clip(0)] + rows[(so_far - known).clip(max=len(rows) - 1)]) / 2


def _log_bridged(f0: Frames) -> Frames:
    return _like(f0, np.log(bridged(f0.values, f0.values[:, 0] > 0).clip(1)))


def _like(frames: Frames, values: Floats) -> Frames:
    return Frames(values, frames.hop_s, frames.first_centre_s)
