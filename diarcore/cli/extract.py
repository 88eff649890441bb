"""`diar extract`."""

from __future__ import annotations

from collections.abc import Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from diarcore import defaults
from diarcore.cli import options

if TYPE_CHECKING:
    from diarcore.extract import Clip


class Source(StrEnum):
    microphone = "microphone"
    beamformer = "beamformer"


_SOURCE = "Each speaker's best microphone, at its own rate; or the recipe's beamformer, at 16 kHz."


def extract(
    inputs: options.OptionalInputs = None,
    out: options.Out = options.DEFAULT_OUT,
    recipe: Annotated[
        str | None,
        typer.Option("--recipe", metavar="RECIPE", help="A YAML file, or a shipped recipe; by default auto."),
    ] = None,
    settings: options.Set = None,
    source: Annotated[Source, typer.Option(help=_SOURCE)] = Source.microphone,
    min_length: Annotated[float, typer.Option(metavar="S", help="The shortest clip.")] = defaults.CLIP_MIN_S,
    max_length: Annotated[float, typer.Option(metavar="S", help="The longest clip.")] = defaults.CLIP_MAX_S,
    max_pause: Annotated[
        float, typer.Option(metavar="S", help="The longest pause in a clip.")
    ] = defaults.CLIP_MAX_PAUSE_S,
    margin: Annotated[
        float, typer.Option(metavar="S", help="Time kept clear of other speakers.")
    ] = defaults.CLIP_MARGIN_S,
    min_confidence: Annotated[
        float, typer.Option(metavar="P", help="Leave out phrases whose speaker is less sure than this.")
    ] = defaults.CLIP_MIN_CONFIDENCE,
    keep_music: Annotated[bool, typer.Option("--keep-music", help="Keep speech that has music under it.")] = False,
    speakers: options.Speakers = None,
    min_speakers: options.MinSpeakers = None,
    max_speakers: options.MaxSpeakers = None,
    corpus: options.Corpus = None,
    split: options.Split = None,
    reference: options.Reference = None,
    timeline: options.Timeline = None,
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
    threads: options.Threads = None,
    redo: options.Redo = False,
) -> None:
    """Write a folder of clean clips for each speaker, and list them in clips.csv.

    Clips are cut at pauses, and have no overlap and no music under them.
    """
    from diarcore.builtin.timeline import with_timeline
    from diarcore.cli import console, registry
    from diarcore.cli.batch import Batch, recipe_and_corpus
    from diarcore.errors import UsageError
    from diarcore.extract.batch import extract_missing
    from diarcore.extract.folder import MANIFEST
    from diarcore.extract.rules import Rules, default_recipe, for_extraction
    from diarcore.recipe.lineage import recipe_files
    from diarcore.recipe.load import with_speakers
    from diarcore.recipe.prepare import prepare
    from diarcore.workers import Outcome, Workers

    rules = Rules(
        min_s=min_length,
        max_s=max_length,
        max_pause_s=max_pause,
        margin_s=margin,
        min_confidence=min_confidence,
        keep_music=keep_music,
        beamformed=source is Source.beamformer,
    )
    workers, name = Workers(jobs, scheduler, threads), recipe or default_recipe(rules)
    checked, given = recipe_and_corpus(name, settings, inputs, corpus=corpus, split=split, reference=reference)
    if not given:
        raise UsageError("Give one or more recordings, or --corpus.")
    checked = with_timeline(with_speakers(checked, speakers, min_speakers, max_speakers), timeline)
    checked = checked.model_copy(update={"corpus": None})  # each recording's saved recipe is for it alone
    batch = Batch(given.unscored(), out, also_read=recipe_files(name, registry()))
    checked, music = for_extraction(checked, rules, registry(), batch.note)
    checked = prepare(checked, registry(), batch.note)
    unprinted, ended = [recording.id for recording in batch.recordings], dict[str, "list[Clip] | None"]()

    def receive(outcome: Outcome) -> None:
        """What is printed follows the recordings' order, whichever ends first."""
        ended[outcome.id] = outcome.value
        while unprinted and unprinted[0] in ended:
            if (clips := ended.pop(id := unprinted.pop(0))) is not None:
                with batch.paused():
                    _print_clips(id, clips)

    with batch.working():
        extract_missing(batch.recordings, checked, rules, music, batch.out, workers, batch, receive, redo=redo)
    console.out.print(f"Wrote {out / MANIFEST}")
    batch.close()


def _print_clips(id: str, clips: Sequence[Clip]) -> None:
    from rich.table import Column, Table

    from diarcore.cli import console
    from diarcore.labels.ids import some

    console.out.print(f"{id}: {len(clips)} clip{'s' * (len(clips) != 1)}", style="bold")
    table = Table("speaker", Column("clips", justify="right"), Column("seconds", justify="right"), "from", box=None)
    for speaker in sorted({clip.speaker for clip in clips}, key=lambda name: (len(name), name)):
        own = [clip for clip in clips if clip.speaker == speaker]
        seconds = sum(clip.duration_s for clip in own)
        table.add_row(speaker, str(len(own)), f"{seconds:.1f}", some(clip.source for clip in own))
    console.out.print(table if clips else "", end="")
    console.out.print()
