"""Diarize a batch: write each result, print who spoke how long, and score those that have a reference."""

from collections import deque
from pathlib import Path

from rich.table import Column, Table

from diarcore.audio.recording import Recording
from diarcore.cli import console, registry
from diarcore.cli.batch import Batch
from diarcore.cli.score_table import print_scores
from diarcore.clock import clock
from diarcore.kept import Diarized, Results
from diarcore.recipe import Recipe
from diarcore.recipe.prepare import prepare
from diarcore.resume import diarize_missing
from diarcore.scoring import Score, score
from diarcore.stored import from_turns
from diarcore.workers import Outcome, Workers


def diarize_all(
    recipe: Recipe, batch: Batch, workers: Workers, *, reference: Path | None, uem: Path | None, redo: bool
) -> None:
    """What is printed follows the recordings' order, whichever ends first."""
    results = Results(prepare(recipe, registry(), batch.note), batch.out, registry())
    rules = recipe.score.model_dump()
    scores: dict[str, Score] = {}
    unprinted, ended = deque(batch.recordings), dict[str, Outcome]()

    def show(recording: Recording, done: Diarized) -> None:
        id = recording.id
        if recording.reference is not None:
            scores[id] = score(recording.reference, done.turns, uem=recording.uem, **rules)
            if uem and recording.uem is None:
                console.err.print(f"{id}: not in {uem}, so scored from its first to its last reference turn.")
        elif reference:
            console.err.print(f"{id}: not in {reference}, so not scored.")
        _print_speakers(id, done, [batch.out.path / name for name in results.names(recording)])

    def receive(outcome: Outcome) -> None:
        ended[outcome.id] = outcome
        while unprinted and unprinted[0].id in ended:
            recording = unprinted.popleft()
            if done := ended.pop(recording.id).value:
                with batch.paused():
                    show(recording, done)

    with batch.working():
        diarize_missing(batch.recordings, [results], workers, batch, receive, redo=redo)
    if scores:
        print_scores(scores, **rules)


def _print_speakers(id: str, done: Diarized, files: list[Path]) -> None:
    speakers = from_turns(id, done.turns).speakers
    count = f"{len(speakers)} speaker{'s' * (len(speakers) != 1)}"
    console.out.print(f"{id}: {count} in {clock(done.duration_s)}", style="bold")
    if speakers:
        table = Table("speaker", *(Column(name, justify="right") for name in ("talk", "share", "turns")), box=None)
        total_s = round(sum(speaker.talk_s for speaker in speakers), 3)
        for speaker in speakers:
            table.add_row(speaker.name, clock(speaker.talk_s), f"{speaker.talk_s / total_s:.0%}", str(speaker.n_turns))
        console.out.print(table)
    console.out.print(f"{'Wrote' if done.result else 'Kept'} {', '.join(map(str, files)) or 'no files'}\n")
