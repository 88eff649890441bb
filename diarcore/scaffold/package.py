"""The files of a new plugin, and their way to the disk."""

import builtins
import keyword
import re
from dataclasses import dataclass
from pathlib import Path
from string import Template

from diarcore.errors import UsageError
from diarcore.hookspecs import API_VERSION
from diarcore.output import OutputFolder, cannot_write
from diarcore.parts import parts_in, sweep
from diarcore.registry import Registry
from diarcore.scaffold.kinds import Starter
from diarcore.scaffold.names import refuse_if_taken, vetted

TEMPLATES = Path(__file__).with_name("templates")


@dataclass(frozen=True)
class Package:
    folder: Path
    source: Path  # the file to edit
    trial: str  # a command that shows it at work


def write_package(name: str, starter: Starter, out: Path, registry: Registry) -> Package:
    """Makes the folder diar-<name> in `out`, whole or not at all. If there is one, nothing is touched."""
    name = vetted(name)
    folder = OutputFolder(out).path / f"diar-{name.replace('_', '-')}"
    if folder.exists() or folder.is_symlink():
        raise UsageError(f"{folder} already exists, and is not replaced. Choose another name, or another --out.")
    refuse_if_taken(name, starter, registry)
    files, trial = _files(name, starter)
    sweep(out)
    try:
        out.mkdir(parents=True, exist_ok=True)
        with parts_in(out) as new_part:
            scratch = new_part()
            for path, text in files.items():
                (file := scratch / path).parent.mkdir(parents=True, exist_ok=True)
                file.write_text(text, "utf-8", newline="\n")
            scratch.rename(folder)
    except OSError as error:
        raise cannot_write(folder, error) from error
    return Package(folder, folder / next(iter(files)), trial)


def _files(name: str, starter: Starter) -> tuple[dict[str, str], str]:
    """The text of each, the one to edit first; and the command to try."""
    own = _sections(starter.kind)
    # A kind's own template holds its hook, unless that is the usual one for a component.
    templates = own | _sections("component-recipe" if starter.setting else "component") | own | _sections("package")
    # What the code defines must not hide anything that it uses.
    code = "".join(text for path, text in templates.items() if path.endswith(".py"))
    used = {*re.findall(r"\w+", code), *dir(builtins), *keyword.kwlist}
    camel = name.title().replace("_", "")
    words = {
        "name": name,
        "command": name.replace("_", "-"),
        "Class": f"My{camel}" if camel in used or camel.startswith("Test") or len(camel) == 1 else camel,
        "function": f"{name}_" if name in used or len(name) == 1 else name,
        "kind": starter.kind.replace("-", " "),
        "hook": starter.hook,
        "api": str(API_VERSION),
        "source": next(iter(own)),
        "setting": starter.setting,
        "trial": starter.trial,
    }
    words = {key: Template(word).substitute(words) for key, word in words.items()}
    files = {Template(path).substitute(words): Template(text).substitute(words) for path, text in templates.items()}
    return files, words["trial"]


def _sections(template: str) -> dict[str, str]:
    """A template holds several files, each under a line `=== path`."""
    _, *parts = re.split(r"^=== (.+)\n", (TEMPLATES / f"{template}.txt").read_text("utf-8"), flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))
