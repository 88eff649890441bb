"""Published files, from the Hugging Face hub's cache or else from the hub."""

import time
from dataclasses import dataclass
from pathlib import Path

ANSWER_S = 5  # for the hub to say that it has the file
RETRY_S = 300  # a sweep asks for its models at every point

_failures: dict["HubFile", tuple[float, Exception]] = {}


@dataclass(frozen=True)
class HubFile:
    repository: str
    file: str
    revision: str
    sha256: str

    def fetch(self) -> Path:
        """Raises the hub client's errors, its HTTP library's and the disk's."""
        # Not the client itself: that is slow to import, and contacts the hub even for a cached file.
        from huggingface_hub import constants

        snapshots = Path(constants.HF_HUB_CACHE, f"models--{self.repository.replace('/', '--')}", "snapshots")
        if (cached := snapshots / self.revision / self.file).is_file():
            return cached
        if self in _failures and time.monotonic() - _failures[self][0] < RETRY_S:
            raise _failures[self][1]
        before, constants.HF_HUB_DISABLE_TELEMETRY = constants.HF_HUB_DISABLE_TELEMETRY, True
        try:
            return self._download()
        except Exception as error:
            _failures[self] = time.monotonic(), error
            raise
        finally:
            constants.HF_HUB_DISABLE_TELEMETRY = before

    def _download(self) -> Path:
        from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

        # One short try first: a download goes on retrying a hub that is out of reach.
        get_hf_file_metadata(hf_hub_url(self.repository, self.file, revision=self.revision), timeout=ANSWER_S)
        return Path(hf_hub_download(self.repository, self.file, revision=self.revision))
