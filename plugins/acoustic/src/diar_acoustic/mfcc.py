"""Features of the enhanced signal's spectrum. MFCCs and energy share one analysis, `log_mel`."""

from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from diarcore.audio.signal import RATE, blocks, to_samples
from diarcore.components import FeatureExtractor
from diarcore.numerics.mel import mel_bank
from diarcore.numerics.stft import power, stft
from diarcore.recipe import Recipe
from diarcore.run import Run
from diarcore.timeline import Frames

BLOCK_FRAMES = 1000


class LogMel(FeatureExtractor):
    """Natural-log energies of the enhanced signal in triangular mel bands."""

    name = "log_mel"

    window_s: float = Field(0.03, ge=0.005, le=0.25)
    """The length of the Hamming window."""
    hop_s: float = Field(0.01, ge=0.001, le=0.25)
    """The time between frames."""
    bands: int = Field(32, ge=2, le=128)
    """The number of bands."""
    low_hz: float = Field(0.0, ge=0)
    """The lower edge of the first band."""
    high_hz: float = Field(8000.0, le=RATE / 2)
    """The upper edge of the last band."""
    pre_emphasis: float = Field(0.97, ge=0, le=1)
    """The share of each sample that is taken from the next."""
    range_db: float = Field(70.0, gt=0, le=150)
    """A floor is added this far under the mean band energy, so that empty bands and digital silence say nothing."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.low_hz >= self.high_hz:
            raise ValueError("low_hz must be under high_hz")
        return self

    def __call__(self, run: Run) -> Frames:
        signal, hop, length = run.enhanced, to_samples(self.hop_s), to_samples(self.window_s)
        window, n_fft = np.hamming(length).astype(np.float32), 1 << (length - 1).bit_length()
        bank = mel_bank(self.bands, n_fft, self.low_hz, self.high_hz)

        def analyse(frames: range) -> NDArray[np.float32]:
            samples = signal.read_frames(frames, hop, length + 2)[0]
            return power(stft(samples[1:-1] - self.pre_emphasis * samples[:-2], window, hop, n_fft)) @ bank

        pieces = blocks(signal.n_frames(hop), BLOCK_FRAMES)
        energies = np.empty((pieces[-1].stop, self.bands), np.float32)
        for frames, part in zip(pieces, run.map(analyse, pieces), strict=True):
            energies[frames.start : frames.stop] = part
        energies += max(float(energies.mean(dtype=np.float64)) * 10 ** (-self.range_db / 10), 1e-30)
        return Frames(np.log(energies, out=energies), hop / RATE, hop / RATE / 2)


class Mfcc(FeatureExtractor):
    """Mel cepstra from the first on, so without the energy. Window, hop and bands are log_mel's."""

    name = "mfcc"

    coefficients: int = Field(19, ge=1, le=127)
    """How many are kept; fewer than log_mel's bands."""

    def needs(self) -> tuple[str, ...]:
        return ("log_mel",)

    def check(self, recipe: Recipe) -> None:
        mel = recipe.features["log_mel"]
        if isinstance(mel, LogMel) and self.coefficients >= mel.bands:
            raise ValueError(f"{self.coefficients} coefficients need more than log_mel's {mel.bands} bands")

    def __call__(self, run: Run) -> Frames:
        mel: Frames = run.feature("log_mel")
        bands = mel.values.shape[1]
        angles = np.pi / bands * np.outer(np.arange(bands) + 0.5, np.arange(1, self.coefficients + 1))
        cosines = (np.sqrt(2 / bands) * np.cos(angles)).astype(np.float32)
        return Frames(mel.values @ cosines, mel.hop_s, mel.first_centre_s)


class Energy(FeatureExtractor):
    """The level in dB, summed over log_mel's bands."""

    name = "energy"

    def needs(self) -> tuple[str, ...]:
        return ("log_mel",)

    def __call__(self, run: Run) -> Frames:
        mel: Frames = run.feature("log_mel")
        return Frames(10 * np.log10(np.exp(mel.values).sum(axis=1, keepdims=True)), mel.hop_s, mel.first_centre_s)
