"""Pretrained networks: where they are found, how a saved recipe pins them, and how they are run."""

from __future__ import annotations

import hashlib
import os
from abc import abstractmethod
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Self

from pydantic import Field

from diarcore.components import FeatureExtractor
from diarcore.errors import ModelError

from .hub import HubFile

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

Shape = list[int | str | None]  # a free dimension has a name, or nothing


class NotDownloaded(ModelError):
    """A published model is neither on this machine nor within reach."""


PUBLISHED = {
    "segmentation.onnx": HubFile(
        "onnx-community/pyannote-segmentation-3.0",
        "onnx/model.onnx",
        "733a93b6473d019a773298e08cefa686894b1854",
        "057ee564753071c0b09b5b611648b50ac188d50846bff5f01e9f7bbf1591ea25",
    ),
    "campplus.onnx": HubFile(
        "csukuangfj/speaker-embedding-models",
        "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx",
        "0743f301363dec56491a490f6d6cbc9d67f9a3bf",
        "aa3cfc16963a10586a9393f5035d6d6b57e98d358b347f80c2a30bf4f00ceba2",
    ),
}


class Pretrained(FeatureExtractor):
    """A feature that an ONNX network computes."""

    model: str
    file: Path | None = None
    """An ONNX file of your own, in place of `model`."""
    sha256: str | None = Field(None, pattern="^[0-9a-f]{64}$")
    """If given, a file with another checksum is refused. A saved recipe has it."""

    @abstractmethod
    def fits(self, inputs: list[Shape], output: Shape) -> bool:
        """Whether a network with these tensors is of the right kind."""

    def files_read(self) -> tuple[Path, ...]:
        return (self.path(),)

    def prepared(self, tell: Callable[[str], None]) -> FeatureExtractor:
        return self.pinned()

    def pinned(self) -> Self:
        path = self.path()
        found = _checksum(path, _version(path))
        if self.sha256 not in (None, found):
            raise ModelError(f"{path} is not the model that this recipe names: its SHA-256 is {found}.")
        if not self.fits(
            [tensor.shape for tensor in self.session().get_inputs()], self.session().get_outputs()[-1].shape
        ):
            raise ModelError(f"{path} is not a model for {self.name}: it takes or gives tensors of other shapes.")
        return self.model_copy(update={"sha256": found})

    def path(self) -> Path:
        if self.file is None:
            return _find(self.model, os.environ.get("DIAR_MODELS"))
        if not self.file.is_file():
            raise ModelError(f"{self.file}: there is no such model file.")
        return self.file

    def session(self) -> InferenceSession:
        path = self.path()
        return _session(path, _version(path))


@cache
def _find(name: str, folder: str | None) -> Path:
    """In `folder`, or else in the hub's cache, which a pinned revision reaches without the network."""
    if folder and (path := Path(folder).expanduser() / name).is_file():
        return path
    where = f"DIAR_MODELS ({folder})" if folder else "a folder that DIAR_MODELS names"
    if name not in PUBLISHED:
        raise ModelError(f"{name} is not in {where}.")
    published = PUBLISHED[name]
    try:
        path = published.fetch()
    except Exception as error:  # the hub's client raises its own errors, its HTTP library's and the disk's
        raise NotDownloaded(
            f"{name} is not in {where}, and {published.file} could not be downloaded from "
            f"huggingface.co/{published.repository} ({type(error).__name__})."
        ) from error
    if _checksum(path, _version(path)) != published.sha256:
        raise ModelError(f"{path.resolve()} is damaged. Delete it, and it will be downloaded again.")
    return path


def _version(path: Path) -> tuple[int, int]:
    """A copy can keep a file's time of modification, but not its time of change."""
    return path.stat().st_mtime_ns, path.stat().st_ctime_ns


@cache
def _checksum(path: Path, version: tuple[int, int]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def _session(path: Path, version: tuple[int, int]) -> InferenceSession:
    """Each call runs on the caller's thread alone, so that results do not depend on the cores."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4  # errors are raised
    # A model can name other files as its weights. Under this "folder" it finds none.
    options.add_session_config_entry("session.model_external_initializers_file_folder_path", os.devnull)
    try:
        return onnxruntime.InferenceSession(path.read_bytes(), options, providers=["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors have no common base
        raise ModelError(f"{path}: cannot be read as an ONNX model ({error}).") from error
