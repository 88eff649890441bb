"""From a corpus's path, or a command's inputs, to labelled recordings."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from diarcore import inputs as named
from diarcore.audio.recording import Recording
from diarcore.corpus.model import Corpus
from diarcore.errors import DiarError, InputError, UsageError
from diarcore.labels.lines import label_files
from diarcore.recipe import Recipe
from diarcore.registry import Registry

Where = str | PathLike[str]


def read_corpus(
    path: Where,
    *,
    split: str | None = None,
    reference: Where | None = None,
    uem: Where | None = None,
    registry: Registry | None = None,
) -> Corpus:
    """The recordings of a corpus folder."""
    path = Path(path)
    if not path.is_dir():
        raise UsageError(f"{path}: no such folder.")
    meetings = [child for child in sorted(path.iterdir()) if child.is_dir() and named.audio_files(child)]
    if split:
        wanted = Path(split).read_text().split()
        meetings = [meeting for meeting in meetings if meeting.name in wanted]
    reference = reference or (path if any(path.glob("*.rttm")) else None)
    uem = uem or (path if any(path.glob("*.uem")) else None)
    return _labelled("folder", [*meetings, *named.audio_files(path)], reference, uem, registry or Registry())


def gather(
    inputs: Sequence[Path],
    recipe: Recipe,
    *,
    corpus: Where | None = None,
    split: str | None = None,
    reference: Where | None = None,
    uem: Where | None = None,
    registry: Registry | None = None,
) -> Corpus | None:
    """What a command works on: its inputs, or `corpus`, or else the recipe's. None if there is none of these."""
    if inputs and corpus:
        raise UsageError("Give either recordings or --corpus, not both.")
    if not inputs and not corpus and (own := recipe.corpus):
        corpus, split, reference, uem = own.path, split or own.split, reference or own.reference, uem or own.uem
    if corpus:
        return read_corpus(corpus, split=split, reference=reference, uem=uem, registry=registry)
    if split:
        raise UsageError("--split chooses among the meetings of a corpus, so it needs --corpus.")
    if inputs and uem and not reference:
        raise UsageError("--uem says which time to score, so it needs --reference.")
    return _labelled("", inputs, reference, uem, registry or Registry()) if inputs else None


def _labelled(
    name: str, paths: Sequence[Path], reference: Where | None, uem: Where | None, registry: Registry
) -> Corpus:
    found: list[Recording] = []
    failures: list[DiarError] = []
    for path in paths:
        try:
            found.append(named.from_path(path, registry))
        except (DiarError, OSError) as error:
            failures.append(error if isinstance(error, DiarError) else InputError(f"{path}: {error.strerror}."))
    rttm, times = Path(reference) if reference else None, Path(uem) if uem else None
    files = [source for recording in found for source in recording.sources if isinstance(source, Path)]
    files += [file for path, suffix in ((rttm, ".rttm"), (times, ".uem")) if path for file in label_files(path, suffix)]
    recordings = named.with_labels(named.with_distinct_ids(found), rttm, times)
    return Corpus(name, tuple(recordings), tuple(failures), (), tuple(files))
