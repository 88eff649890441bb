"""The `diar` command. Every subcommand, the core's own included, arrives through the command hook."""

import gc
import inspect
import io
import os
import sys
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from typing import Annotated

import typer

from diarcore.cli.console import err, out
from diarcore.errors import DiarError, PluginError
from diarcore.registry import Registry
from diarcore.stopping import on_signals


@cache
def registry() -> Registry:
    """This process's plugins. Their faults are reported once."""
    return Registry(report=lambda fault: err.print(f"warning: {fault}", style="yellow"))


def report(error: DiarError) -> None:
    err.print(f"error: {error}", style="red")


def _name(command: Callable[..., None]) -> str:
    """Raises if typer cannot make a command of the function."""
    name = command.__name__.strip("_").replace("__", " ", 1).replace("_", "-")
    trial = typer.Typer(add_completion=False)
    trial.command(name)(command)
    typer.main.get_command(trial)
    return name


def _show_version(wanted: bool) -> None:
    if wanted:
        out.print(f"diar {version('diarcore')}")
        raise typer.Exit


def _diar(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Who spoke when, for recordings made with one microphone or many.

    Try it on the sample meeting: diar run
    """


def _add_commands(app: typer.Typer) -> None:
    """A name of two words, such as `train overlap`, puts its command in a group that any plugin can add to."""
    commands, groups = registry().commands(_name), {"": app}
    for name, command in commands.items():
        group, _, word = name.rpartition(" ")
        if group in commands:
            raise PluginError(f"'{group}' is a command, so '{name}' cannot be one. Rename or remove one of them.")
        if group not in groups:
            members = ", ".join(other.partition(" ")[2] for other in commands if other.startswith(f"{group} "))
            groups[group] = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
            app.add_typer(groups[group], name=group, help=f"{group.capitalize()} one of: {members}.")
        groups[group].command(word, short_help=(inspect.getdoc(command) or "").partition("\n\n")[0])(command)


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # a run has its own threads, and idle BLAS threads spin
    gc.set_threshold(500_000)  # imports make many objects and little garbage
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for names that the terminal's encoding lacks
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback(context_settings={"help_option_names": ["-h", "--help"]})(_diar)
    try:
        with on_signals(last=err.show_cursor):
            _add_commands(app)
            app(prog_name="diar")
    except DiarError as error:
        report(error)
        sys.exit(error.exit_status)
    except OSError as error:
        report(DiarError(f"{error.filename}: {error.strerror}." if error.filename else str(error)))
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()  # or the exit would search them all once more
