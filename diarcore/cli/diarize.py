"""Diarize a batch: write each result, print who spoke how long, and score those that have a reference."""

from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path

from rich.table import Column, Table

from diarcore import inputs
from diarcore.audio.recording import Recording
from diarcore.cli import console, registry
from diarcore.cli.batch import Batch
from diarcore.cli.score_table import print_scores
from diarcore.labels.lines import label_files
from diarcore.pipeline import finish
from diarcore.recipe import Recipe
from diarcore.recipe.prepare import prepare
from diarcore.result import Result
from diarcore.run import Run
from diarcore.scoring import Score, score

SAVED_RECIPE = "recipe.yaml"


def diarize_all(
    recipe: Recipe,
    recipe_file: Path,
    paths: Sequence[Path],
    out: Path,
    reference: Path | None,
    uem: Path | None,
    threads: int | None,
) -> None:
    labels = [label_files(path, suffix) for path, suffix in ((reference, ".rttm"), (uem, ".uem")) if path]
    batch = Batch(paths, out, also_read=chain([recipe_file], *labels))
    batch.recordings = inputs.with_labels(batch.recordings, reference, uem)
    recipe = prepare(recipe, registry(), batch.note)
    saved: dict[str, str | bytes] = {SAVED_RECIPE: recipe.to_yaml().encode()}
    if (out / SAVED_RECIPE).is_file() and (out / SAVED_RECIPE).read_bytes() == saved[SAVED_RECIPE]:
        saved = {}
    else:
        batch.out.check(SAVED_RECIPE)
    scores: dict[str, Score] = {}
    rules = recipe.score.model_dump()

    def names(recording: Recording) -> list[str]:
        return [recording.id + writer.suffix for writer in recipe.write]

    def job(run: Run) -> Callable[[], None]:
        recording, result = run.recording, finish(run)
        files = dict(zip(names(recording), (writer(result) for writer in recipe.write), strict=True))
        batch.out.write(files | saved)
        saved.clear()
        if recording.reference is not None:
            scores[result.id] = score(recording.reference, result.turns, uem=recording.uem, **rules)
            if uem and recording.uem is None:
                console.err.print(f"{result.id}: not in {uem}, so scored from its first to its last reference turn.")
        elif reference:
            console.err.print(f"{result.id}: not in {reference}, so not scored.")
        return lambda: _print_speakers(result, [out / name for name in files])

    batch.each(recipe, job, names, threads)
    if scores:
        print_scores(scores, **rules)
    batch.close()


def _print_speakers(result: Result, files: list[Path]) -> None:
    count = len(result.speakers)
    console.out.print(f"{result.id}: {count} speaker{'s' * (count != 1)} in {_clock(result.duration_s)}", style="bold")
    if result.speakers:
        table = Table("speaker", *(Column(name, justify="right") for name in ("talk", "share", "turns")), box=None)
        total_s = sum(speaker.talk_s for speaker in result.speakers)
        for speaker in result.speakers:
            table.add_row(speaker.name, _clock(speaker.talk_s), f"{speaker.talk_s / total_s:.0%}", str(speaker.n_turns))
        console.out.print(table)
    console.out.print(f"Wrote {', '.join(map(str, files)) or 'no files'}\n")


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"
