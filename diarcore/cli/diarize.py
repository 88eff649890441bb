"""Diarize a batch: write each result, print who spoke how long, and score those that have a reference."""

from collections import deque
from pathlib import Path

from rich.table import Column, Table

from diarcore.audio.recording import Recording
from diarcore.cli import console, registry
from diarcore.cli.batch import Batch
from diarcore.cli.score_table import print_scores
from diarcore.kept import Diarized, Results
from diarcore.recipe import Recipe
from diarcore.recipe.prepare import prepare
from diarcore.resume import diarize_missing
from diarcore.scoring import Score, score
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
    talks: dict[str, list[float]] = {}
    for turn in done.turns:
        talks.setdefault(turn.speaker, []).append(turn.duration_s)
    console.out.print(f"{id}: {len(talks)} speaker{'s' * (len(talks) != 1)} in {_clock(done.duration_s)}", style="bold")
    if talks:
        table = Table("speaker", *(Column(name, justify="right") for name in ("talk", "share", "turns")), box=None)
        total_s = round(sum(turn.duration_s for turn in done.turns), 3)
        for speaker, durations_s in talks.items():
            talk_s = round(sum(durations_s), 3)
            table.add_row(speaker, _clock(talk_s), f"{talk_s / total_s:.0%}", str(len(durations_s)))
        console.out.print(table)
    console.out.print(f"{'Wrote' if done.result else 'Kept'} {', '.join(map(str, files)) or 'no files'}\n")


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"
