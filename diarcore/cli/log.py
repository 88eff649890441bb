"""The log in a folder of results, to which each command appends."""

import os
import re
import shlex
import stat
import sys
import time
from itertools import count
from pathlib import Path

from diarcore.output import cannot_write

_HEADING = re.compile(rb"# \d{4}-\d\d-\d\d \d\d:\d\d:\d\d diar ")


class Log:
    """diar.log; or diar-2.log and so on, if that is somebody else's file."""

    def __init__(self, folder: Path) -> None:
        paths = (folder / f"diar{f'-{n}' * (n > 1)}.log" for n in count(1))
        self.path = next(path for path in paths if _is_free_or_ours(path))
        self.lines = [f"# {time.strftime('%Y-%m-%d %H:%M:%S')} diar {shlex.join(sys.argv[1:])}"]

    def flush(self) -> None:
        """The lines wait until there is a folder, and room in it. Raises OutputError."""
        if self.lines and self.path.parent.is_dir():
            try:
                with self.path.open("a", encoding="utf-8", errors="backslashreplace") as file:
                    file.write("".join(f"{line}\n" for line in self.lines))
            except OSError as error:
                raise cannot_write(self.path, error) from error
            self.lines = []


def _is_free_or_ours(path: Path) -> bool:
    """Appending to a link, soft or hard, would change a file elsewhere."""
    if not os.path.lexists(path):
        return True
    status = path.lstat()
    if not (stat.S_ISREG(status.st_mode) and status.st_nlink == 1 and os.access(path, os.R_OK | os.W_OK)):
        return False
    with path.open("rb") as file:
        return not status.st_size or bool(_HEADING.match(file.read(64)))
