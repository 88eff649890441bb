"""The one family of errors that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class DiarError(Exception):
    """Says where, what, and what would work. The command line prints it with no traceback."""

    exit_status = 1


class InputError(DiarError):
    """A recording or a label file cannot be used."""


class OutputError(DiarError):
    """A result cannot be written, or writing it would destroy something."""


class UsageError(DiarError):
    """The command or call is wrong."""

    exit_status = 2


class ModelError(DiarError):
    """A model that the recipe needs cannot be had."""


class RecipeError(UsageError):
    """The recipe is wrong."""


class PluginError(UsageError):
    """The installed plugins contradict each other."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or all of them if none is near."""
    options = sorted(choices)
    if near := get_close_matches(word.lower(), options, n=1):
        return f"Did you mean '{near[0]}'?"
    return f"Choose from: {', '.join(options)}." if options else "There are none."
