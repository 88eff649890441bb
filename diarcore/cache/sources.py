"""What a package's files hold. They are listed and read once in a process, and again only after a change."""

import codecs
import os
import re
from dataclasses import dataclass
from pathlib import Path

from diarcore.cache.digests import UNKNOWN, Digest, Files, Stamp, digest, files_under, settled, stamp

BUNDLED = "diarcore._bundled"
NOT_CORE = ("_bundled", "sample")
IMPORT = re.compile(
    rb"[\n:;][ \t]*(?:from[ \t]+(\w[\w.]*)[ \t]+import\b|import[ \t]+([\w., \t]+))|import_module\(\s*['\"](\w[\w.]*)"
)


@dataclass(frozen=True)
class Sources:
    digest: Digest
    imported: frozenset[str]  # the top-level names that they import
    newest: Path | None
    stamps: dict[str, Stamp | None]
    folders: dict[str, int | None]  # when a file was last added to each, or taken from it

    def unchanged(self, *, modules: bool = True) -> bool:
        return all(stamp(path) == then for path, then in self.stamps.items() if modules or not path.endswith(".py"))


_known: dict[tuple[str, tuple[Path, ...]], Sources] = {}
_contents = Files()


def sources_of(name: str, places: tuple[Path, ...]) -> Sources:
    """`places` are the package's folders, or a lone module's file."""
    known = _known.get((name, places))
    if known and known.unchanged() and all(_changed_ns(path) == then for path, then in known.folders.items()):
        return known
    found = _read(name, places)
    times_ns = [*found.folders.values(), *(own and own[-1] for own in found.stamps.values())]
    if all(time_ns and settled(time_ns) for time_ns in times_ns):
        _known[name, places] = found
    return found


def package_of(module: str) -> str:
    return ".".join(module.split(".")[: 3 if module.startswith(BUNDLED) else 1])


def _read(name: str, places: tuple[Path, ...]) -> Sources:
    parts: list[object] = []
    imported: set[str] = set()
    stamps: dict[Path, Stamp | None] = {}
    folders: list[str] = []
    for place in places:
        for path in files_under(place, NOT_CORE * (name == "diarcore"), folders.append) if place.is_dir() else [place]:
            stamps[path] = stamp(path)
            parts += [path.parts[len(place.parts) :], content := _contents.content(path)]
            if path.suffix == ".py" and name != "diarcore" and content.reach:
                imported |= _imports(path)
    return Sources(
        digest(name, *parts) if parts else UNKNOWN,
        frozenset(imported),
        max(stamps, key=lambda path: (stamps[path] or (0,))[-1], default=None),
        {str(path): own for path, own in stamps.items()},
        {folder: _changed_ns(folder) for folder in folders},
    )


def _changed_ns(folder: str) -> int | None:
    try:
        status = os.stat(folder)  # noqa: PTH116
    except OSError:
        return None
    return max(status.st_mtime_ns, status.st_ctime_ns)


def _imports(path: Path) -> set[str]:
    """Read from the text, so that imports inside functions count before they have run. One too many does no harm."""
    matches = IMPORT.findall(b"\n" + path.read_bytes().removeprefix(codecs.BOM_UTF8))
    clauses = (clause.split() for match in matches for clause in b"".join(match).decode().split(","))
    return {package_of(words[0]) for words in clauses if words} - {""}
