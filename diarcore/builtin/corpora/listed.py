"""What the readers of manifests share."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from os.path import exists
from pathlib import Path

from diarcore.audio.recording import Recording, Source
from diarcore.builtin.corpora.meetings import recorded_at_icsi
from diarcore.components import CorpusReader
from diarcore.corpus.model import Manifest
from diarcore.errors import InputError
from diarcore.labels import Labels, safe_id
from diarcore.text import named_path


class ManifestReader(CorpusReader):
    """Reads only what --corpus names. A folder that is given as an input is one meeting, whatever lists lie in it."""

    def __call__(self, path: Path) -> list[Recording]:
        return []

    @abstractmethod
    def read_manifest(self, path: Path) -> Manifest | None: ...


def listed(name: str, sources: Sequence[Source] = (), reference: Labels | None = None) -> Recording:
    recording = Recording(safe_id(name), name, tuple(sources), reference)
    return replace(recording, skewed=bool(sources) and recorded_at_icsi(recording.files))


def not_a_file(where: str, name: str, what: str) -> InputError:
    return InputError(
        f"{where}: {name}: its audio is {what}, and diar neither runs commands nor fetches audio. "
        "List the audio file itself; SPHERE, FLAC and MP3 need no converting."
    )


def refusal(where: str, name: str, text: str) -> InputError | None:
    """For a path that is really a command or a URL."""
    if text.rstrip().endswith("|"):
        return not_a_file(where, name, "a shell command")
    return not_a_file(where, name, "a URL") if re.match(r"\w\w+://", text) else None


def from_recipe_folder(text: str, manifest: Path) -> Path:
    """Kaldi's and lhotse's paths start where the recipe was run: here, or at the manifest or some folder above it."""
    places = (named_path(folder, text) for folder in (Path.cwd(), *manifest.absolute().parents))
    return next(filter(exists, places), Path(text))
