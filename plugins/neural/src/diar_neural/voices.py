"""Voice embeddings from a pretrained network."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from diarcore.audio.signal import Samples
from diarcore.components import FeatureExtractor
from diarcore.recipe import Recipe
from diarcore.run import Run
from diarcore.voices import Trust, Voices

from .builtin_voices import BuiltinVoices
from .fbank import BANDS, log_bands
from .models import NotDownloaded, Pretrained, Shape


class OnnxVoices(Pretrained):
    """Voice embeddings from an ONNX model of the WeSpeaker or 3D-Speaker kind; by default CAM++."""

    name = "voices"
    gives = Voices

    model: str = "campplus.onnx"
    """A file in DIAR_MODELS. The default is also found on the hub."""
    trust: Trust = Trust()
    """How its cosines are read."""
    fallback: FeatureExtractor | None = None
    """What runs in its place, and is saved, if the default model cannot be downloaded."""

    def fits(self, inputs: list[Shape], output: Shape) -> bool:
        return [shape[2:] for shape in inputs] == [[BANDS]] and len(output) == 2

    def check(self, recipe: Recipe) -> None:
        if self.fallback is not None and self.fallback.gives is not Voices:
            raise ValueError(f"the fallback, {self.fallback.name}, is not a voice model")

    def prepared(self, tell: Callable[[str], None]) -> FeatureExtractor:
        try:
            return self.pinned().model_copy(update={"fallback": None})
        except NotDownloaded as error:
            if self.fallback is None or self.sha256:
                raise
            lite = ", as auto_lite does, which is less accurate" * isinstance(self.fallback, BuiltinVoices)
            tell(f"{error} This run uses {self.fallback.name} instead{lite}.")
            return self.fallback

    def __call__(self, run: Run) -> Voices:
        session = self.session()
        features = session.get_inputs()[0].name

        def embed(samples: Samples) -> NDArray[np.float32]:
            bands = log_bands(samples)
            return session.run(None, {features: (bands - bands.mean(axis=0))[None]})[-1][0]

        return Voices(f"embedding sha256:{self.pinned().sha256}", embed, run, self.trust)
