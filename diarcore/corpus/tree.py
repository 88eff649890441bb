"""The folders and label files under a path, without what diar itself wrote there."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from diarcore.errors import InputError, UsageError
from diarcore.inputs import in_order
from diarcore.labels.lines import contents
from diarcore.ledger import LEDGER, checksum_of
from diarcore.limits import MAX_FOLDERS

_CLIP = re.compile(r"_\d{8,}_\d{8,}\.wav$")  # its start and end


@dataclass
class Tree:
    files: dict[Path, list[Path]] = field(default_factory=dict)  # by folder, each before those inside it
    failures: list[InputError] = field(default_factory=list)  # folders that could not be listed

    @classmethod
    def under(cls, root: Path) -> "Tree":
        """Links are followed, unless they lead back up."""
        tree, waiting = cls(), [(root, [root.resolve()])]
        while waiting:
            folder, above = waiting.pop()
            try:
                tree.files[folder], inner = contents(folder)
            except InputError as error:
                if folder == root:
                    raise
                tree.failures.append(error)
                continue
            for child in reversed(in_order(inner)):
                real = child.resolve() if child.is_symlink() else above[-1] / child.name
                if not _is_no_data(child) and not any(seen.is_relative_to(real) for seen in above):
                    waiting.append((child, [*above, real]))
            if len(tree.files) + len(waiting) > MAX_FOLDERS:
                raise UsageError(f"{root}: it holds over {MAX_FOLDERS:,} folders. Name the corpus's own folder.")
        return tree

    def labels(self, suffix: str) -> list[Path]:
        return [file for files in self.files.values() for file in labels_among(files, suffix)]


def _is_no_data(folder: Path) -> bool:
    return folder.name == "__MACOSX" or _holds_clips(folder)


def _holds_clips(folder: Path) -> bool:
    """Whether it is a speaker's folder of `diar extract`. The two folders above that may hold recordings too."""
    with suppress(OSError):
        if (folder.parent / LEDGER).is_file() and (folder.parent.parent / "clips.csv").is_file():
            return any(_CLIP.search(file.name) for file in folder.iterdir())
    return False


def labels_among(files: Sequence[Path], suffix: str) -> list[Path]:
    return list(not_results([file for file in files if file.suffix.lower() == suffix]))


def not_results(files: Sequence[Path]) -> Iterator[Path]:
    """Of one folder's files, those that diar did not write, or that were edited since."""
    written = b""
    with suppress(OSError):
        written = (files[0].parent / LEDGER).read_bytes() if files else b""
    return (file for file in files if not (written and _is_in(written, file)))


def _is_in(ledger: bytes, file: Path) -> bool:
    with suppress(OSError):
        return checksum_of(file).encode() in ledger
    return False
