"""Whether a worker has the client's code and models, wherever and whenever each was installed."""

import inspect
import socket
from contextlib import suppress
from functools import cache, partial
from importlib.metadata import PackageNotFoundError, packages_distributions, version
from pathlib import Path

from diarcore.cache.code import Code
from diarcore.cache.digests import Digest, Files, Reach, digest, stamp
from diarcore.errors import DiarError
from diarcore.recipe.schema import components_in
from diarcore.workers.task import Task

Digests = dict[str, str]  # by what each is of, in words


class Installed(Code):
    """As the cache sees code, but with libraries told apart by their versions, not by the times of their files."""

    def __init__(self) -> None:
        super().__init__(stamp)
        self._files = Files()
        self._of = cache(self.of)

    def digests(self, task: Task) -> Digests:
        found = {"diar, Python or their libraries": self.core()}
        job = task.job.func if isinstance(task.job, partial) else task.job
        with suppress(TypeError):
            found["the job's module"] = self._files.content(Path(inspect.getfile(job)))
        for recipe in task.recipes.values():
            for _, component in components_in(recipe):
                found[f"the {component.kind} {component.name}"] = self._of(type(component))
                named = [value for _, value in component if isinstance(value, Path)]
                for path in (*named, *map(Path, component.files_read())):
                    what = f"the file {path.name}"
                    found[what] = digest(found.get(what), self._files.content(path))
        return {what: value.hex for what, value in found.items()}

    def library(self, name: str) -> Digest:
        return digest(name, _versions(name))

    def reach(self, path: Path, loaded_ns: int) -> Reach:
        return Reach.DISK


def check_same(task: Task, wanted: Digests) -> None:
    found = Installed().digests(task)
    if others := [what for what in wanted if found.get(what) != wanted[what]]:
        raise DiarError(
            f"a worker on {socket.gethostname()} has another version of {', '.join(others)}, and might give other "
            "results. Install the same there as here."
        )


@cache
def _versions(module: str) -> list[str]:
    try:
        return [version(module)]
    except (PackageNotFoundError, ValueError):
        return [version(name) for name in sorted(set(_distributions().get(module, ())))]


_distributions = cache(packages_distributions)
