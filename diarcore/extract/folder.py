"""The folder of clips, DIR/<recording>/<speaker>/, and its manifest.

Each recording's folder has its own ledger, which remembers its clips. The manifest is made from those, so it is right
whichever runs filled the folder, and in whichever processes.
"""

import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple, dataclass, replace
from pathlib import Path

from diarcore.errors import OutputError
from diarcore.extract.rules import Rules
from diarcore.kept import SAVED_RECIPE
from diarcore.labels.ids import safe_id, some
from diarcore.output import LEDGER, OutputFolder
from diarcore.recipe import Recipe
from diarcore.tables import Table
from diarcore.timeline import Turn

MANIFEST = "clips.csv"
COLUMNS = "recording", "speaker", "start", "end", "confidence", "path"
_KEY, _ORIGIN = "clips", "origin"


@dataclass(frozen=True)
class Clip:
    """One WAV file. Its times are on the result's clock, and its speaker is one of its own recording's."""

    recording: str
    speaker: str
    start_s: float
    end_s: float
    confidence: float | None
    path: str  # within the folder of clips
    source: str  # the microphone's name, or the beamformer's

    @classmethod
    def of(cls, id: str, turn: Turn, source: str) -> "Clip":
        """Its name stays its own if all clips are put in one folder, and sorts by time."""
        speaker = _shortened(safe_id(turn.speaker), 50)
        name = f"{_shortened(id, 180)}_{speaker}_{round(1000 * turn.start_s):08}_{round(1000 * turn.end_s):08}.wav"
        return cls(id, turn.speaker, turn.start_s, turn.end_s, turn.confidence, f"{id}/{speaker}/{name}", source)

    @property
    def duration_s(self) -> float:
        return self.end_s - self.start_s

    @property
    def name(self) -> str:
        """Within its recording's folder."""
        return self.path.partition("/")[2]


def claim(folder: OutputFolder, files: Sequence[Path]) -> list[str]:
    """What a later run knows these files by. Refuses a folder that holds the clips of other files of the same id.

    A file is the same if it was edited where it lies, or moved unedited.
    """
    origin, earlier = [mark for file in files for mark in (str(file.resolve()), _glimpse(file))], folder.recall(_ORIGIN)
    is_other = isinstance(earlier, list) and earlier and not any(mark in earlier for mark in origin)
    if is_other and any((folder.path / clip.name).is_file() for clip in clips_in(folder)):
        raise OutputError(
            f"{folder.path}: it holds the clips of another recording of this name ({earlier[0]}), so they are not "
            "replaced. Rename the recording, or move this folder, or choose another --out."
        )
    return origin


def saved_recipe(recipe: Recipe, rules: Rules) -> str:
    """With the options that go with it, in a comment."""
    options = (
        f"--min-length {rules.min_s:g} --max-length {rules.max_s:g} --max-pause {rules.max_pause_s:g} "
        f"--margin {rules.margin_s:g} --min-confidence {rules.min_confidence:g}"
        f"{' --keep-music' * rules.keep_music}{' --source beamformer' * rules.beamformed}"
    )
    return f"# diar extract INPUT --recipe {SAVED_RECIPE} {options}\n{recipe.to_yaml()}"


def store(
    folder: OutputFolder,
    origin: Sequence[str],
    recipe: str,
    clips: Sequence[Clip],
    contents: Iterable[tuple[Clip, bytes]],
    tell: Callable[[str], None],
) -> None:
    """Put these in place of a recording's earlier clips. Nothing is replaced or removed until all are on the disk."""
    earlier, names, saved = clips_in(folder), {clip.name for clip in clips}, folder.path / SAVED_RECIPE
    is_saved = saved.is_file() and saved.read_bytes() == recipe.encode()  # and then it may be an input
    for name in [*sorted(names), *[SAVED_RECIPE] * (not is_saved)]:
        folder.check(name)
    stale = [clip for clip in earlier if clip.name not in names]
    try:
        with folder.together() as stage:
            if not is_saved:
                stage(SAVED_RECIPE).write_bytes(recipe.encode())
            for clip, content in contents:
                stage(clip.name).write_bytes(content)
            if clips:
                folder.remember(_ORIGIN, (), origin)
                _remember(folder, [*stale, *clips])  # if this is cut short, the next run knows them all
        if kept := [clip.name for clip in stale if not folder.remove(clip.name)]:
            tell(f"Left in {folder.path}, but not in {MANIFEST}, as they were edited or are inputs: {some(kept)}.")
        if earlier:
            _remember(folder, clips)
    finally:
        for speaker in {clip.name.partition("/")[0] for clip in (*earlier, *clips)}:
            folder.prune(speaker)


class Manifest:
    """Lists every clip in the folder, this run's or an earlier one's."""

    def __init__(self, out: OutputFolder) -> None:
        out.check(MANIFEST)
        self._out = out
        self._clips: dict[str, list[Clip]] = {}

    def __enter__(self) -> "Manifest":
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        """It is written even if the work was cut short, unless there is nothing to list."""
        if failure is None or any(self._out.path.glob(f"*/{LEDGER}")):
            self.write()

    def write(self, only: str | None = None) -> None:
        """`only` is the one recording that has changed since the last time.

        Without it, the folder is read again after writing: another run may have added clips in the meantime.
        """
        if only is not None and self._clips:
            self._clips[only] = self._present(self._out.path / only)
        else:
            self._clips = self._all()
        self._write()
        while only is None and (now := self._all()) != self._clips:
            self._clips = now
            self._write()

    def _write(self) -> None:
        rows = [_row(clip) for _, clips in sorted(self._clips.items()) for clip in clips]
        self._out.write({MANIFEST: Table("", [COLUMNS, *rows]).csv()})

    def _all(self) -> dict[str, list[Clip]]:
        return {path.parent.name: self._present(path.parent) for path in self._out.path.glob(f"*/{LEDGER}")}

    def _present(self, path: Path) -> list[Clip]:
        try:
            folder = OutputFolder(path)
        except OutputError:  # not ours to write in
            return []
        folder.tidy()  # after a job that was stopped
        clips = [clip for clip in clips_in(folder) if (path / clip.name).is_file()]
        return [replace(clip, path=f"{path.name}/{clip.name}") for clip in sorted(clips, key=lambda c: c.start_s)]


def _shortened(text: str, most_bytes: int) -> str:
    return text.encode()[:most_bytes].decode(errors="ignore")


def _row(clip: Clip) -> list[str]:
    confidence = "" if clip.confidence is None else f"{clip.confidence:.3f}"
    path = f"./{clip.path}" if clip.path[0] in "=+-@ " else clip.path  # no formula, and still a path
    return [clip.recording, clip.speaker, f"{clip.start_s:.3f}", f"{clip.end_s:.3f}", confidence, path]


def _glimpse(file: Path) -> str:
    """Its size, and a checksum of a megabyte from its middle: a film is too long to read for this."""
    size = file.stat().st_size
    with file.open("rb") as stream:
        stream.seek(size // 2)
        return f"{size}:{zlib.crc32(stream.read(1 << 20))}"


def _remember(folder: OutputFolder, clips: Iterable[Clip]) -> None:
    folder.remember(_KEY, (), [astuple(clip) for clip in clips])


def clips_in(folder: OutputFolder) -> list[Clip]:
    """A damaged record counts as none, and no name may lead out of the folder."""
    try:
        clips = [Clip(*fields) for fields in folder.recall(_KEY) or ()]
        return [clip for clip in clips if not (Path(clip.name).anchor or ".." in Path(clip.name).parts)]
    except (TypeError, AttributeError):
        return []
