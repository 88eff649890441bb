"""Fit the built-in voice model: builtin_voices.npz and narrow_voices.npz in plugins/neural/src/diar_neural.

    pip install -e . torch==2.13.0
    python scripts/fit_voice_model.py DATA [--out FILE]
    python scripts/fit_voice_model.py DATA --narrow [--out FILE]

DATA/crowd/*.opus holds one utterance from each of 223 LibriSpeech readers (CC BY 4.0; Panayotov, Chen, Povey and
Khudanpur), and DATA/sounds/*.opus holds 80 non-speech clips from ESC-10 (CC BY and CC0; Piczak), all mono at 16 kHz.

That is 47 minutes of clean read speech, so the rest is made up. Each reader at each of seven speeds counts as a
speaker. Room, noise, equalisation, bandwidth and pitch are drawn anew within a speaker, and the excerpts are too short
to hold a phrase, so that none of these can stand in for the voice.

--narrow fits the network for telephone sound, which hears only the bands under 4 kHz. It starts from the full-band
network's convolutions and must put each speaker where that one does, so fit it again whenever that one changes.

They take about 12 and 7 minutes on one core with bfloat16 arithmetic, and 4 GB. The run is seeded; another processor or
version of torch rounds differently, and gives other weights.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import soxr
import torch
from diarcore._bundled.diar_neural.builtin_voices import FLOOR, MIN_VARIANCE, NARROW_BANDS, Floats, Network
from diarcore._bundled.diar_neural.fbank import BANDS, log_bands
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import interpolate, signal
from threadpoolctl import threadpool_limits
from torch import Tensor, nn
from torch.nn import functional

from diarcore.audio.signal import RATE, Samples

SHIPPED = Path(__file__).parents[1] / "plugins/neural/src/diar_neural/builtin_voices.npz"
SHIPPED_NARROW = SHIPPED.with_name("narrow_voices.npz")

SPEEDS = (0.8, 0.86, 0.93, 1.0, 1.08, 1.16, 1.25)
ROOMS = 7  # for each speaker, beside the dry sound
STEPS, NARROW_STEPS, BATCH, FRAMES = 10_000, 5_000, 128, 80
CENTRE_BATCHES = 400  # about 34 examples of each speaker
DIMS, MARGIN, SCALE = 128, 0.2, 25

CENTRES_HZ = 700 * np.expm1(np.linspace(np.log1p(20 / 700), np.log1p(RATE / 2 / 700), BANDS + 2)[1:-1])
WIDTHS_HZ = np.gradient(CENTRES_HZ)
EMPHASIS = np.abs(1 - 0.97 * np.exp(-2j * np.pi * CENTRES_HZ / RATE)) ** 2  # the filterbank's power gain


def room_response(rng: Generator) -> Samples:
    """A direct path, then echoes that thicken into noise, whose high frequencies die first."""
    rt60_s = rng.uniform(0.15, 0.9)
    times_s = np.arange(round(0.8 * rt60_s * RATE)) / RATE
    density = (times_s / rng.uniform(0.02, 0.08)) ** 2 + 0.01
    echoes = rng.standard_normal(len(times_s)) * (rng.random(len(times_s)) < density) * np.where(times_s < 0.03, 2, 1)
    low = signal.lfilter([0.4], [1, -0.6], echoes)
    response = low * 1e-3 ** (times_s / rt60_s) + (echoes - low) * 1e-3 ** (times_s / (rt60_s * rng.uniform(0.5, 1)))
    response[: rng.integers(8, 60)] = 0
    response *= 10 ** (rng.uniform(-10, 10) / 20) / np.linalg.norm(response)
    response[0] = 1
    return response.astype(np.float32)


def pitch_shifter(log_factor: float) -> Floats:
    """(80, 80) map of log bands that moves the harmonics and leaves the envelope."""
    envelope = np.exp(-0.5 * ((CENTRES_HZ[:, None] - CENTRES_HZ) / 130) ** 2) * WIDTHS_HZ
    envelope /= envelope.sum(axis=1, keepdims=True)
    sources_hz = np.clip(CENTRES_HZ / np.exp(log_factor), CENTRES_HZ[0], CENTRES_HZ[-1])
    warp = interpolate.CubicSpline(CENTRES_HZ, np.eye(BANDS))(sources_hz)
    return (envelope + warp @ (np.eye(BANDS) - envelope)).T.astype(np.float32)


def smooth_curves(rng: Generator, deviation: float) -> NDArray[np.float64]:
    """(BATCH, 80) log gains, as sums of twelve cosines."""
    orders = np.arange(1, 13)
    cosines = np.cos(np.pi * orders[:, None] * (np.arange(BANDS) + 0.5) / BANDS)
    return rng.normal(0, deviation / orders**0.7, (BATCH, len(orders))) @ cosines


def channel_gains(rng: Generator) -> Floats:
    """(BATCH, 1, 80) power gains: some equalisation, and at times a low or a high cut."""
    shape = (BATCH, 1)
    low_hz = np.where(rng.random(shape) < 0.3, rng.uniform(50, 300, shape), 0)
    high_hz = np.where(rng.random(shape) < 0.15, rng.uniform(3400, 7500, shape), np.inf)
    cuts = (1 + (low_hz / CENTRES_HZ) ** 4) * (1 + (CENTRES_HZ / high_hz) ** 30)
    return (np.exp(smooth_curves(rng, 0.7) * rng.random(shape)) / cuts).astype(np.float32)[:, None]


def line_gains(rng: Generator) -> Floats:
    """(BATCH, 1, NARROW_BANDS) power gains: a steep high cut, and half of the time a telephone's low cut."""
    shape, centres_hz = (BATCH, 1), CENTRES_HZ[:NARROW_BANDS]
    low_hz = np.where(rng.random(shape) < 0.5, rng.uniform(100, 350, shape), 0)
    low_cuts = 1 + (low_hz / centres_hz) ** rng.uniform(4, 16, shape)
    high_cuts = 1 + (centres_hz / rng.uniform(3300, 4100, shape)) ** rng.uniform(30, 100, shape)
    return (1 / (low_cuts * high_cuts)).astype(np.float32)[:, None]


def loudness(powers: Floats) -> Floats:
    """(BATCH,) powers before pre-emphasis."""
    return powers.mean(axis=1) @ (1 / EMPHASIS.clip(np.interp(100, CENTRES_HZ, EMPHASIS))).astype(np.float32)


@dataclass(frozen=True)
class Material:
    """Log bands, (n_frames, 80), from which examples are drawn."""

    takes: list[NDArray[np.float16]]  # each speaker dry, and then in each room
    sounds: Floats
    hiss: Floats  # each band's mean is 0
    shifters: Floats  # (61, 80, 80), for log factors from -0.3 to 0.3

    @classmethod
    def read(cls, data: Path, rng: Generator) -> "Material":
        def clips(folder: str) -> list[Samples]:
            return [soundfile.read(path, dtype="float32")[0] for path in sorted((data / folder).glob("*.opus"))]

        takes = []
        for utterance in (clip for clip in clips("crowd") if len(clip) >= 3 * RATE):
            for speed in SPEEDS:
                dry = soxr.resample(utterance, speed * RATE, RATE)
                wet = [signal.oaconvolve(dry, room_response(rng))[: len(dry)] for _ in range(ROOMS)]
                takes += [log_bands(take).astype(np.float16) for take in [dry, *wet]]
        sounds = np.concatenate([log_bands(clip) for clip in clips("sounds")])
        hiss = log_bands(rng.standard_normal(200 * RATE, np.float32))
        shifters = np.array([pitch_shifter(factor) for factor in np.linspace(-0.3, 0.3, 61)])
        return cls(takes, sounds, hiss - hiss.mean(axis=0), shifters)

    @property
    def n_speakers(self) -> int:
        return len(self.takes) // (ROOMS + 1)

    def batch(self, rng: Generator, *, narrow: bool = False) -> tuple[Tensor, Tensor]:
        """(BATCH, FRAMES, n_bands) as `relative_bands` gives them, and (BATCH,) speakers."""
        chosen = rng.integers(len(self.takes), size=BATCH)
        excerpts = np.array([excerpt(self.takes[n], rng) for n in chosen])
        shifters = self.shifters[rng.normal(30, 10, BATCH).round().clip(0, 60).astype(int)]
        speech, noise = np.exp(torch.from_numpy(excerpts).float().numpy() @ shifters), self.noise(rng)
        snr = 10 ** (rng.uniform(3, 35, BATCH).astype(np.float32) / 10)
        power = (speech + noise * (loudness(speech) / loudness(noise) / snr)[:, None, None]) * channel_gains(rng)
        if narrow:
            power = power[..., :NARROW_BANDS] * line_gains(rng)
        bands = np.log(power / power.mean(axis=(1, 2), keepdims=True) + FLOOR) / 2
        return torch.from_numpy(bands - bands.mean(axis=(1, 2), keepdims=True)), torch.from_numpy(chosen // (ROOMS + 1))

    def noise(self, rng: Generator) -> Floats:
        """(BATCH, FRAMES, 80) powers: mostly steady noise between white and brown, otherwise a recorded sound."""
        slopes = rng.uniform(0, 2, (BATCH, 1))
        colours = (np.log(EMPHASIS * WIDTHS_HZ / CENTRES_HZ**slopes) + smooth_curves(rng, 0.7)).astype(np.float32)
        return np.exp(
            [excerpt(self.sounds, rng) if rng.random() < 0.2 else excerpt(self.hiss, rng) + c for c in colours]
        )


def excerpt(bands: NDArray[Any], rng: Generator) -> NDArray[Any]:
    start = rng.integers(len(bands) - FRAMES + 1)
    return bands[start : start + FRAMES]


class Trainee(nn.Module):
    """The shipped `Network`, with the batch normalisation and dropout that `arrays` folds away."""

    def __init__(self, n_bands: int) -> None:
        super().__init__()
        self.convolutions = [
            nn.Conv2d(1, 32, (4, 7), stride=(4, 2), padding=(0, 3), bias=False),
            nn.Conv2d(32, 32, (1, 5), stride=(1, 2), padding=(0, 2), bias=False),
            nn.Conv2d(32, 64, (1, 3), padding=(0, 1), bias=False),
        ]
        self.norms = [nn.BatchNorm2d(layer.out_channels) for layer in self.convolutions]
        self.body = nn.Sequential()
        for layer, norm in zip(self.convolutions, self.norms, strict=True):
            self.body.extend([layer, norm, nn.ReLU(inplace=True)])
        self.width = 64 * n_bands // 4
        self.attention = nn.Linear(self.width, 1)
        self.head = nn.Sequential(
            nn.BatchNorm1d(2 * self.width),
            nn.Dropout(0.3),
            nn.Linear(2 * self.width, DIMS),
            nn.BatchNorm1d(DIMS, affine=False),
        )

    def forward(self, bands: Tensor) -> Tensor:
        with torch.autocast("cpu", torch.bfloat16):
            frames = self.body(bands[:, None]).permute(0, 2, 3, 1).flatten(2).float()
        weights = self.attention(frames).sigmoid().transpose(1, 2)
        weights = weights / weights.sum(dim=2, keepdim=True)
        mean = weights @ frames
        deviation = (weights @ (frames * frames) - mean * mean).clamp(min=MIN_VARIANCE).sqrt()
        return self.head(torch.cat([mean, deviation], dim=2)[:, 0])

    @torch.no_grad()
    def arrays(self) -> dict[str, Any]:
        self.eval()
        offset = self.head(torch.zeros(1, 2 * self.width))[0]
        tensors = {
            "attention": self.attention.weight[0],
            "attention_bias": self.attention.get_parameter("bias"),
            "projection": (self.head(torch.eye(2 * self.width)) - offset).half(),
            "offset": offset,
        }
        for n, (layer, norm) in enumerate(zip(self.convolutions, self.norms, strict=True)):
            fused = nn.utils.fuse_conv_bn_eval(layer, norm)
            tensors |= {f"weights{n}": fused.weight.permute(2, 3, 1, 0), f"bias{n}": fused.get_parameter("bias")}
        arrays = {name: tensor.detach().contiguous().numpy() for name, tensor in tensors.items()}
        return arrays | {"strides_and_padding": [(*layer.stride, layer.padding[1]) for layer in self.convolutions]}


def fit_full(material: Material, rng: Generator) -> Trainee:
    network = Trainee(BANDS)
    centres = nn.Parameter(0.05 * torch.randn(material.n_speakers, DIMS))
    return fit(network, centres, lambda: material.batch(rng), STEPS)


def fit_narrow(material: Material, rng: Generator, full: Network) -> Trainee:
    """Each speaker's centre is held at their mean embedding by `full`, so that the two networks' can be compared."""
    network, centres = Trainee(NARROW_BANDS), np.zeros((material.n_speakers, DIMS), np.float32)
    for _ in range(CENTRE_BATCHES):
        bands, speakers = material.batch(rng)
        np.add.at(centres, speakers.numpy(), [full.embed_bands([example]) for example in bands.numpy()])
    for layer, fitted in zip(network.convolutions, full.layers, strict=True):
        weights = torch.from_numpy(fitted.weights).permute(3, 2, 0, 1)
        layer.weight.data = weights * layer.weight.data.std() / weights.std()
    return fit(network, torch.from_numpy(centres), lambda: material.batch(rng, narrow=True), NARROW_STEPS)


def fit(network: Trainee, centres: Tensor, batch: Callable[[], tuple[Tensor, Tensor]], steps: int) -> Trainee:
    """Minimise the additive-margin softmax loss; the margin grows over the first half."""
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW([*network.parameters(), centres], weight_decay=0.15, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, steps, pct_start=0.1, cycle_momentum=False)
    for step in range(steps):
        bands, speakers = batch()
        cosines = functional.normalize(network(bands)) @ functional.normalize(centres).T
        margins = torch.full((BATCH, 1), MARGIN * min(1, 2 * step / steps))
        loss = functional.cross_entropy(SCALE * cosines.scatter_add(1, speakers[:, None], -margins), speakers)
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
        schedule.step()
        if step % 500 == 0:
            print(f"step {step} of {steps}: loss {loss.item():.2f}", flush=True)
    return network


def main() -> None:
    parser = argparse.ArgumentParser(description="Fit the built-in voice model.")
    parser.add_argument("data", type=Path, help="the folder that holds crowd/ and sounds/")
    parser.add_argument("--narrow", action="store_true", help="fit the network for telephone sound")
    parser.add_argument("--out", type=Path, help="by default, the file that ships")
    arguments = parser.parse_args()
    for folder in (arguments.data / "crowd", arguments.data / "sounds"):
        if not any(folder.glob("*.opus")):
            parser.error(f"{folder} holds no .opus files")
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    with threadpool_limits(1):
        material = Material.read(arguments.data, rng)
        if arguments.narrow:
            network, shipped = fit_narrow(material, rng, Network.from_npz(SHIPPED.read_bytes())), SHIPPED_NARROW
        else:
            network, shipped = fit_full(material, rng), SHIPPED
        np.savez(arguments.out or shipped, **network.arrays())


if __name__ == "__main__":
    main()
