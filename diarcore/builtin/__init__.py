"""What the core itself offers, through the same hooks as any plugin."""

from collections.abc import Callable
from pathlib import Path

from diarcore.hookspecs import hookimpl


@hookimpl
def diar_corpus_readers() -> list[type]:
    from diarcore.builtin.corpora import READERS

    return list(READERS)


@hookimpl
def diar_aligners() -> list[type]:
    from diarcore.builtin.timeline import Timeline

    return [Timeline]


@hookimpl
def diar_detectors() -> list[type]:
    from diarcore.builtin.reference import ReferenceSpeech

    return [ReferenceSpeech]


@hookimpl
def diar_writers() -> list[type]:
    from diarcore.builtin.writers import Json, Rttm, Uem
    from diarcore.formats import writers as formats
    from diarcore.page import writer as page

    return [Json, Rttm, Uem, *formats.WRITERS, *page.WRITERS]


@hookimpl
def diar_recipes() -> list[Path]:
    from diarcore._bundled import RECIPES

    return list(RECIPES.glob("*.yaml"))


@hookimpl
def diar_commands() -> list[Callable[..., None]]:
    from diarcore.cli.cache import cache
    from diarcore.cli.convert import convert
    from diarcore.cli.extract import extract
    from diarcore.cli.label import label
    from diarcore.cli.listing import list_
    from diarcore.cli.new_plugin import new_plugin
    from diarcore.cli.page import report
    from diarcore.cli.recipe import recipe, run
    from diarcore.cli.score import score
    from diarcore.cli.study import compare, sweep

    return [run, recipe, report, label, convert, extract, score, compare, sweep, list_, new_plugin, cache]
