"""Local speakers from pyannote's segmentation network."""

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from diarcore.audio.signal import RATE, blocks
from diarcore.local import LocalSpeakers
from diarcore.run import Run

from .bandwidth import RESAMPLED_HZ, bandwidth_hz, with_top
from .models import Pretrained, Shape

WINDOW, HOP, FIELD, FRAMES = 160_000, 270, 991, 589  # samples in a window, between frames, and under a frame
BATCH = 4
LEAST_LEVEL = 0.02  # RMS; the network evens out the level itself, but not that of quiet sound
# The network's classes: nobody, 1, 2, 3, 1+2, 1+3, 2+3.
MEMBERS = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]], np.float32)


class Segmentation(Pretrained):
    """Up to three speakers in each 10 s of the enhanced signal, two at a time, by pyannote's segmentation 3.0."""

    name = "local_speakers"
    gives = LocalSpeakers

    model: str = "segmentation.onnx"
    """A file in DIAR_MODELS. The default is also found on the hub."""
    hop_s: float = Field(5.0, ge=0.5, le=9.9)
    """The most time between windows."""
    array_hop_s: float = Field(9.0, ge=0.5, le=9.9)
    """The same with three microphones or more, which make up for fewer windows."""

    def fits(self, inputs: list[Shape], output: Shape) -> bool:
        return [len(shape) for shape in inputs] == [3] and output[2:] == [len(MEMBERS)]

    def __call__(self, run: Run) -> LocalSpeakers:
        signal, session = run.enhanced, self.session()
        samples = session.get_inputs()[0].name
        last = max(signal.n_frames(HOP) - FRAMES, 0)
        hop_s = self.hop_s if run.filtered.n_channels < 3 else self.array_hop_s
        starts = np.linspace(0, last, 1 + int(np.ceil(last * HOP / RATE / hop_s))).round().astype(np.intp)

        def energy(part: range) -> float:
            [block] = signal.read(part.start, part.stop)
            return float(block @ block)

        level = (sum(run.map(energy, blocks(signal.n_samples, WINDOW), progress=False)) / signal.n_samples) ** 0.5
        gain = max(LEAST_LEVEL / (level + 1e-20), 1.0)
        # The network misses speech if its highest filter, from 7.5 kHz, hears little while the next one hears much.
        lacks_top = bandwidth_hz(signal) == RESAMPLED_HZ

        def classify(windows: range) -> NDArray[np.float32]:
            batch = np.stack([signal.read(start, start + WINDOW) for start in HOP * starts[windows]])
            if lacks_top:
                batch[:, 0] = [with_top(window) for window in batch[:, 0]]
            return np.exp(session.run(None, {samples: gain * batch})[0])

        classes = np.concatenate(list(run.map(classify, blocks(len(starts), BATCH))))
        several, anyone = classes[..., 4:].sum(axis=2), 1 - classes[..., 0]
        return LocalSpeakers(classes @ MEMBERS, several, anyone, starts, HOP / RATE, FIELD / 2 / RATE)
