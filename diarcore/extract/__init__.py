"""Clean clips of each speaker: whole phrases, with nobody else and no music in them."""

from os import PathLike
from pathlib import Path
from typing import Unpack

from diarcore.api import Audio, RecipeLike, RunOptions, open_run
from diarcore.extract.folder import Clip, Manifest
from diarcore.extract.job import extract_run
from diarcore.extract.rules import Rules, default_recipe, for_extraction
from diarcore.output import OutputFolder
from diarcore.recipe import Recipe, load_recipe
from diarcore.recipe.lineage import recipe_files
from diarcore.registry import Registry

__all__ = ["Clip", "Rules", "extract_clips"]


def extract_clips(
    audio: Audio,
    out: str | PathLike[str],
    recipe: RecipeLike | None = None,
    *,
    rules: Rules | None = None,
    **options: Unpack[RunOptions],
) -> list[Clip]:
    """`diar extract` for one recording: its clips, in order of time. See `open_run` for the rest."""
    rules, registry, notes = rules or Rules(), options.get("registry") or Registry(), list[str]()
    recipe = recipe or default_recipe(rules)
    checked = load_recipe(recipe, options.get("settings", ()), registry=registry)
    read = [] if isinstance(recipe, Recipe) else recipe_files(str(recipe), registry)
    options.update({"settings": (), "registry": registry})
    checked, music = for_extraction(checked, rules, registry, notes.append)
    run = open_run(audio, checked, **options)
    for note in notes:
        run.note(note)
    folder = OutputFolder(Path(out), [*run.recording.files, *read])
    with Manifest(folder):
        return extract_run(run, rules, music, folder)
