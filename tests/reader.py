"""Follows a page of the manual. Bash reads its commands, and hands each to this process to be run or only checked."""

import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from contextlib import redirect_stdout
from pathlib import Path
from types import ModuleType

import typer

import diarcore
from diarcore import cli
from diarcore.study.grid import read_axes, settings_at
from manual import PYTHON, ROOT

UTILITIES = ("cat", "cp", "head", "ls", "mkdir", "mv", "rm", "seq")  # bash finds no other program

# Any other command comes here: its folder and words go down one pipe, and the answer comes up another.
PRELUDE = r"""
set -eu
command_not_found_handle() {
    { printf '%s\0' "$PWD" "$@"; printf '\n'; } >&"$ASK"
    IFS= read -r -d '' output <&"$ANSWER" && printf '%s' "$output"
}
.() { :; }
"""


class Reader:
    """`excuse(text)` tells whether a command or a Python block is one that cannot be run."""

    def __init__(self, folder, monkeypatch, excuse):
        self.folder, self.patch, self.excuse = folder, monkeypatch, excuse
        self.module = ModuleType("example")  # what the page's Python has defined
        self.ran, self.checked, self.printed = [], [], ""

    def follow(self, script):
        (tools := self.folder / ".bin").mkdir(exist_ok=True)
        for name in set(UTILITIES) - {tool.name for tool in tools.iterdir()}:
            (tools / name).symlink_to(shutil.which(name))
        (asked, ask), (answer, answered) = os.pipe(), os.pipe()
        environment = {"PATH": str(tools), "ASK": str(ask), "ANSWER": str(answer)}
        bash = subprocess.Popen(
            [shutil.which("bash"), "--norc", "-c", PRELUDE + script],
            cwd=self.folder,
            env=environment,
            pass_fds=(ask, answer),
            stdin=subprocess.DEVNULL,
        )
        os.close(ask)
        os.close(answer)
        with bash, os.fdopen(asked, encoding="utf-8") as requests, os.fdopen(answered, "wb", buffering=0) as answers:
            for request in requests:
                folder, *words = request.split("\0")[:-1]
                self.patch.chdir(folder)
                with redirect_stdout(io.StringIO()) as output:
                    self._do(words)
                self.printed += output.getvalue()
                answers.write(output.getvalue().encode() + b"\0")
        assert bash.returncode == 0

    def _do(self, words):
        is_python = words == ["python", PYTHON]
        text = Path(PYTHON).read_text("utf-8") if is_python else shlex.join(words)
        print(f"$ {text}", file=sys.stderr)
        excused = self.excuse(text)
        (self.checked if excused else self.ran).append(text)
        if is_python:
            code = compile(text, PYTHON, "exec")
            if not excused:
                exec(code, vars(self.module))
        elif words[0] == "diar":
            (check_command if excused else run_command)(words[1:])
        elif excused:
            assert all((ROOT / word).is_file() for word in words if re.match(r"(scripts|benchmarks)/.*\.py", word))
        elif words[:2] == ["pip", "install"] and Path(words[-1], "pyproject.toml").is_file():
            self._install(Path(words[-1]).resolve())
        else:
            assert words[0] == "pytest", f"Nothing here runs `{text}`. List it in NOT_RUN, with the reason."
            environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
            subprocess.run([sys.executable, "-m", *words], env=environment, check=True)

    def _install(self, package):
        """As pip would leave it, but for this test alone."""
        project = tomllib.loads((package / "pyproject.toml").read_text("utf-8"))["project"]
        points = "".join(f"{name} = {module}\n" for name, module in project["entry-points"]["diar.plugins"].items())
        (info := self.folder / ".site" / f"{project['name'].replace('-', '_')}-0.dist-info").mkdir(parents=True)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {project['name']}\nVersion: 0\n")
        (info / "entry_points.txt").write_text(f"[diar.plugins]\n{points}")
        for folder in (info.parent, package / "src" if (package / "src").is_dir() else package):
            self.patch.syspath_prepend(folder)
        cli.registry.cache_clear()


def _application():
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    cli._add_commands(app)
    return app


def _parsed(words):
    """The subcommand's context, as the real command line makes it."""
    command, words = typer.main.get_command(_application()), list(words)
    while hasattr(command, "commands"):
        command = command.commands[words.pop(0)]
    if any(word.startswith("[-") for word in words):  # a synopsis
        options = {word.strip("[]") for word in words if word.startswith("[-")}
        assert options <= {name for parameter in command.params for name in parameter.opts}
        return None
    return command.make_context("diar", words)


def run_command(words):
    """In this process, whatever --jobs says: results do not depend on it."""
    given = _parsed(words).params
    assert not given.get("scheduler"), "A command with --scheduler must be listed in NOT_RUN."
    one_job = ["--jobs", "1"] * ("jobs" in given)
    assert not _application()([*words, *one_job], prog_name="diar", standalone_mode=False)


def check_command(words):
    """Its options parse, and each of its recipes loads with its settings, at both ends of any grid."""
    context = _parsed(words)
    given = context.params if context else {}
    axes = read_axes(given.get("vary") or ())
    points = [{axis.key: axis.values[end] for axis in axes} for end in ((0, -1) if axes else (0,))]
    recipes = [given.get("recipe"), given.get("baseline"), given.get("name") if words[0] == "recipe" else None]
    recipes += [word for word in given.get("arguments", ()) if not word.endswith("/")]
    for recipe in filter(None, recipes) if any(recipes) else ["auto"] * ("settings" in given):
        for path in sorted(ROOT.glob(recipe)) if "*" in recipe else [recipe]:
            for point in points:
                diarcore.load_recipe(path, settings_at(point, given.get("settings") or ()), registry=cli.registry())
