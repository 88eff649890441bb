"""Voice embeddings from a small network that ships with the package. `scripts/fit_voice_model.py` fits it."""

import hashlib
import io
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib import resources

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from pydantic import Field
from scipy.special import expit

from diarcore.audio.signal import RATE, Samples
from diarcore.components import FeatureExtractor
from diarcore.run import Run
from diarcore.voices import Trust, Voices

from .bandwidth import TELEPHONE_HZ
from .fbank import BANDS, log_bands

Floats = NDArray[np.float32]

FLOOR = 1e-4  # added to each band's power, as a share of the mean power
MIN_VARIANCE = 1e-4
NARROW_BANDS = 60  # those under 4 kHz
BLOCK = 10 * RATE  # samples that are heard at once, which bounds the memory


class BuiltinTrust(Trust):
    """The same settings, with defaults that suit this model."""

    half_s: float = Field(1.2, gt=0)
    threshold: float = Field(0.75, gt=0, lt=1)
    doubt: float = Field(0.06, gt=0)
    known_threshold: float = Field(0.71, gt=0, lt=1)
    known_doubt: float = Field(0.03, gt=0)


class BuiltinVoices(FeatureExtractor):
    """Voice embeddings from a small built-in network: nothing to download, but less accurate than CAM++."""

    name = "builtin_voices"
    gives = Voices

    trust: BuiltinTrust = BuiltinTrust()
    """How its cosines are read."""

    def needs(self) -> tuple[str, ...]:
        return ("bandwidth",)

    def __call__(self, run: Run) -> Voices:
        full = shipped_network()
        network = narrow_network() if run.feature("bandwidth") <= TELEPHONE_HZ else full
        # The narrow network is fitted to put voices where the full one does, so both give one kind of embedding.
        return Voices(f"embedding sha256:{full.sha256}", network.embed, run, self.trust)


@dataclass(frozen=True)
class Convolution:
    """A rectified convolution over time and frequency. Only frequency is padded."""

    weights: Floats  # (n_frames, n_bands, n_in, n_out)
    bias: Floats  # (n_out,)
    stride: tuple[int, int]  # in frames and in bands
    padding: int

    def __call__(self, maps: Floats) -> Floats:
        """(n_frames, n_bands, n_in) to (fewer frames, fewer bands, n_out)."""
        padded = np.pad(maps, ((0, 0), (self.padding, self.padding), (0, 0)))
        patches = sliding_window_view(padded, self.weights.shape[:3])[:: self.stride[0], :: self.stride[1], 0]
        return np.maximum(np.tensordot(patches, self.weights, 3) + self.bias, 0)


@dataclass(frozen=True)
class Network:
    """Convolutions, the weighted mean and deviation of their output over time, and an affine map of those."""

    layers: tuple[Convolution, ...]
    attention: Floats  # (n_statistics / 2,): a frame's weight is the logistic of its product with this, plus the bias
    attention_bias: Floats  # (1,)
    projection: Floats  # (n_statistics, n_dims)
    offset: Floats  # (n_dims,)
    sha256: str
    n_bands: int  # the lowest, which are all that it hears

    @classmethod
    def from_npz(cls, data: bytes, n_bands: int = BANDS) -> "Network":
        with np.load(io.BytesIO(data)) as file:
            arrays = {name: file[name].astype(np.float32) for name in file.files}
            layers = tuple(
                Convolution(arrays[f"weights{n}"], arrays[f"bias{n}"], (frames, bands), padding)
                for n, (frames, bands, padding) in enumerate(file["strides_and_padding"].tolist())
            )
        head = {name: arrays[name] for name in ("attention", "attention_bias", "projection", "offset")}
        return cls(layers, **head, sha256=hashlib.sha256(data).hexdigest(), n_bands=n_bands)

    def embed(self, samples: Samples) -> Floats:
        """(n_dims,) from any number of samples, whatever their level. Compare by cosine."""
        blocks = np.array_split(samples, max(-(-len(samples) // BLOCK), 1))
        return self.embed_bands(relative_bands(block, self.n_bands) for block in blocks)

    def embed_bands(self, blocks: Iterable[Floats]) -> Floats:
        """The same from blocks of `relative_bands`."""
        total, sums, squares = np.sum([self.moments(bands) for bands in blocks], axis=0)
        mean = sums / total
        deviation = np.sqrt((squares / total - mean**2).clip(MIN_VARIANCE))
        return np.concatenate([mean, deviation]).astype(np.float32) @ self.projection + self.offset

    def moments(self, bands: Floats) -> NDArray[np.float64]:
        """(3, n_statistics / 2): the weighted sums over time of 1, of each output and of its square."""
        maps = bands[:, :, None]
        for layer in self.layers:
            maps = layer(maps)
        frames = maps.reshape(len(maps), -1).astype(np.float64)
        weights = expit(frames @ self.attention + self.attention_bias)
        return np.array([weights @ frames**order for order in range(3)])


@cache
def shipped_network() -> Network:
    return Network.from_npz((resources.files(__package__) / "builtin_voices.npz").read_bytes())


@cache
def narrow_network() -> Network:
    """For telephone sound, in which the other takes everyone for one person."""
    return Network.from_npz((resources.files(__package__) / "narrow_voices.npz").read_bytes(), NARROW_BANDS)


def relative_bands(samples: Samples, n_bands: int) -> Floats:
    """(n_frames, n_bands) log amplitudes less one overall mean. Each band's mean stays: it tells voices apart."""
    power = np.exp(log_bands(samples)[:, :n_bands])
    bands = np.log(power / power.mean() + FLOOR) / 2
    return bands - bands.mean()
