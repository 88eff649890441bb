"""The digest of the code behind a class: its package's files, the user's modules that they import, and libraries."""

import platform
import secrets
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from weakref import WeakKeyDictionary

import diarcore
from diarcore.cache.digests import UNKNOWN, Digest, Reach, Stamp, digest
from diarcore.cache.sources import Sources, package_of, sources_of

CORE_LIBRARIES = ("av", "llvmlite", "numba", "numpy", "scipy", "soundfile", "soxr")

_identities: WeakKeyDictionary[type, str] = WeakKeyDictionary()


class Code:
    """The code as it is now. `stamp_of` is told of the libraries' files that count.

    A subclass may have its own `library` and `reach`.
    """

    def __init__(self, stamp_of: Callable[[Path], Stamp | None]) -> None:
        self._stamp = stamp_of
        self._packages: dict[str, tuple[Digest, frozenset[str]]] = {}
        self._dependencies: dict[str, tuple[Digest, frozenset[str]]] = {}
        self._sources: list[Sources] = []
        self._n_modules = 0  # when the files were last found unchanged

    def core(self) -> Digest:
        libraries = map(self.library, CORE_LIBRARIES)
        return digest(sys.version_info[:2], platform.machine(), self._package("diarcore")[0], *libraries)

    def of(self, cls: type) -> Digest:
        """Without the core's. A class that a script or a function makes may differ each time, so it stays in memory."""
        module = sys.modules.get(cls.__module__)
        call = getattr(cls.__call__, "__code__", None)
        if not getattr(module, "__file__", None) or (call and not Path(call.co_filename).is_file()):
            return UNKNOWN
        homes = {package_of(base.__module__) for base in cls.__mro__} - {"pydantic"}
        found: dict[str, Digest] = {}
        waiting = set(homes)
        while waiting := waiting - found.keys() - sys.stdlib_module_names - {"diarcore"}:
            name = waiting.pop()
            found[name], imported = self._package(name) if name in homes else self._dependency(name)
            waiting |= imported
        whole = digest(cls.__module__, cls.__qualname__, *(found[name] for name in sorted(found)))
        if whole.reach == Reach.DISK and _has_own_name(cls):
            return whole
        return digest(whole, _identities.setdefault(cls, secrets.token_hex(16)), reach=Reach.MEMORY)

    def unchanged(self) -> bool:
        """Whether the packages' files are as they were. Modules matter only if one was imported meanwhile."""
        n_modules = len(sys.modules)
        if not all(sources.unchanged(modules=n_modules != self._n_modules) for sources in self._sources):
            return False
        self._n_modules = n_modules
        return True

    def _package(self, name: str) -> tuple[Digest, frozenset[str]]:
        """The digest of a package's or a lone module's files, and the top-level names that they import."""
        if name not in self._packages:
            self._sources.append(found := sources_of(name, _places(name)))
            loaded_ns = diarcore._STARTED_NS if name in diarcore._IMPORTED_EARLIER else diarcore._IMPORTED_NS
            reach = self.reach(found.newest, loaded_ns) if found.newest else Reach.NOWHERE
            self._packages[name] = digest(found.digest, reach=reach), found.imported
        return self._packages[name]

    def _dependency(self, name: str) -> tuple[Digest, frozenset[str]]:
        """The same of something that is imported. What a library imports is not followed."""
        if name not in self._dependencies:
            self._dependencies[name] = (self.library(name), frozenset()) if _is_library(name) else self._package(name)
        return self._dependencies[name]

    def library(self, name: str) -> Digest:
        """Any new installation gives its first file a new time. Reading versions would be slower, and tell less."""
        paths = [place / "__init__.py" if place.is_dir() else place for place in _places(name)]
        stamps = [(found := self._stamp(path)) and found[1:3] for path in paths]
        reaches = (self.reach(path, diarcore._IMPORTED_NS) for path in paths)
        return digest(name, stamps, reach=min(reaches, default=Reach.DISK))

    def reach(self, path: Path, loaded_ns: int) -> Reach:
        """If a file changed after it may have been loaded, the code that runs may be the old or the new."""
        found = self._stamp(path)
        return Reach.MEMORY if found and found[-1] > loaded_ns else Reach.DISK


def _has_own_name(cls: type) -> bool:
    """Whether its module's source is all that it was made from, as far as can be told."""
    found: object = sys.modules[cls.__module__]
    for name in cls.__qualname__.split("."):
        found = getattr(found, name, None)
    return found is cls and cls.__module__ not in ("__main__", "__mp_main__")


def _places(name: str) -> tuple[Path, ...]:
    """A package's folders, or a module's file. It is not imported."""
    if (module := sys.modules.get(name)) is not None:
        folders, file = vars(module).get("__path__"), vars(module).get("__file__")
    else:
        spec = find_spec(name)
        folders, file = (spec.submodule_search_locations, spec.origin) if spec else (None, None)
    return tuple(Path(place) for place in folders or [file] if place)


def _is_library(name: str) -> bool:
    """Whether an installer put it where it is, or it is nowhere."""
    return all({"site-packages", "dist-packages"} & set(place.parts) for place in _places(name))
