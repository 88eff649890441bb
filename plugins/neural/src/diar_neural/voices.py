"""Voice embeddings from a pretrained network."""

import numpy as np
from numpy.typing import NDArray

from diarcore.audio.signal import RATE, Samples
from diarcore.run import Run
from diarcore.voices import Voices

from .fbank import fbank
from .models import Pretrained


class OnnxVoices(Pretrained):
    """Voice embeddings from an ONNX model of the WeSpeaker or 3D-Speaker kind; by default CAM++."""

    name = "voices"
    gives = Voices

    model: str = "campplus.onnx"
    """A file in DIAR_MODELS. The default is also found on the hub."""

    def __call__(self, run: Run) -> Voices:
        session = self.session()
        features = session.get_inputs()[0].name

        def embed(samples: Samples) -> NDArray[np.float32]:
            samples = np.resize(samples, max(len(samples), RATE // 2))
            bands = fbank(samples * np.float32(3000 / max(samples.std(), 1e-9)))  # the level must not matter
            return session.run(None, {features: (bands - bands.mean(axis=0))[None]})[-1][0]

        return Voices(f"embedding sha256:{self.pinned().sha256}", embed, run)
