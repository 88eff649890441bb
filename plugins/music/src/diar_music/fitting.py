"""From labelled recordings to a saved model and its report."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from diarcore import load_recipe
from diarcore.cli import console, registry
from diarcore.cli.batch import Batch
from diarcore.corpus import Corpus, gather
from diarcore.errors import InputError, UsageError
from diarcore.labels.ids import some
from diarcore.recipe import Recipe
from diarcore.recipe.prepare import prepare
from diarcore.run import Run
from diarcore.tables import Table
from diarcore.timeline import Region
from diarcore.workers import Workers

from .labels import classes_of, label_files, read_labels
from .model import CLASSES, SHIPPED, Model, read_model
from .statistics import MusicStatistics
from .training import LEAST_S, Examples, adapt, fit, learnable, seconds
from .validation import accuracy, accuracy_table, confusion_table, cross_validate, judge, split

MODEL = "music.json"
WORSE = 1.0  # points of accuracy that are worth a warning


def recipe_of(name: str, settings: Sequence[str], corpus: str = "") -> Recipe:
    recipe = load_recipe(name, settings, registry=registry(), corpus=corpus)
    return load_recipe(recipe, {f"features.{MusicStatistics.name}": {}}, registry=registry())


def labelled(
    inputs: Sequence[Path], recipe: Recipe, corpus: Path | None, part: str | None, labels: Path | None
) -> tuple[Corpus, dict[str, list[Region]]]:
    """The recordings that have labels, and those by id. A fault in any label file stops it before audio is opened."""
    if (found := gather(inputs, recipe, corpus=corpus, split=part, registry=registry())) is None:
        raise UsageError("Give labelled recordings to learn from: INPUT... --labels PATH, or --corpus PATH.")
    found = found.unscored()
    files, notes = label_files(found.recordings, labels), found.notes
    if found.recordings and not files:
        raise UsageError(
            f"No labels were found. Put lines such as '12.5 30 music' in {found.recordings[0].id}.txt, "
            f"{f'in {labels}' if labels and labels.is_dir() else 'beside the recording or in the folder at --labels'}."
        )
    if bare := [recording.id for recording in found.recordings if recording.id not in files]:
        notes += (f"Left out, with no file of labels: {some(bare)}.",)
    recordings = tuple(recording for recording in found.recordings if recording.id in files)
    found = replace(found, recordings=recordings, notes=notes, files=(*found.files, *files.values()))
    return found, {id: read_labels(file) for id, file in files.items()}


def examples_of(run: Run, labels: Mapping[str, Sequence[Region]], rest: str | None) -> Examples:
    regions, duration_s = labels[run.recording.id], run.channels.signal.duration_s
    if late := [region.start_s for region in regions if region.start_s > duration_s]:
        raise InputError(
            f"{run.recording.id}: a label starts at {late[0]:g} s, and the audio lasts {duration_s:.1f} s. "
            "Give times in seconds, from the start of this recording."
        )
    statistics = run.feature(MusicStatistics.name).values[:, 1:]
    return Examples(statistics, classes_of(regions, len(statistics), rest))


def fit_and_report(
    corpus: Corpus,
    labels: Mapping[str, Sequence[Region]],
    recipe: Recipe,
    *,
    rest: str | None,
    fresh: bool,
    n_folds: int,
    workers: Workers,
    out: Path,
) -> None:
    batch, shipped = Batch(corpus, out), read_model(SHIPPED)
    batch.out.check(MODEL)
    job = partial(examples_of, labels=labels, rest=rest)
    if not (parts := list(batch.map(prepare(recipe, registry(), batch.note), job, workers).values())):
        return batch.close()
    if not (names := learnable(parts)):
        raise InputError(f"There is nothing to learn from: no class has {LEAST_S:g} s of labelled audio.")
    if fresh and not _can_fit(parts):
        raise InputError(
            f"--fresh takes {LEAST_S:g} s of a class with speech, and of another class; there is only "
            f"{', '.join(names)}. Label more, or give the unlabelled time a class with --rest, or leave out --fresh."
        )
    if absent := [name for name in CLASSES if name not in names]:
        outcome = "This model will never find them" if fresh else "They keep the shipped Gaussians"
        batch.note(f"Under {LEAST_S:g} s is labelled of: {', '.join(absent)}. {outcome}.")
    console.err.print(f"Fitting on {len(parts)} recording(s)...")
    model = fit(parts) if fresh else adapt(shipped, parts)
    tables, (before, after) = _report(parts, shipped, fresh, n_folds)
    about = f"{len(parts)} recording(s), {sum(seconds(parts).values()) / 60:.1f} labelled minutes"
    model = model.model_copy(update={"trained_on": about if fresh else f"the shipped model's data, then {about}"})
    batch.out.write({MODEL: model.to_json(), "music.md": "\n\n".join(table.markdown() for table in tables) + "\n"})
    for table in tables:
        console.out.print(table.title, style="bold")
        console.out.print(table.text(console.out.width) + "\n")
    if after < before - WORSE:
        batch.note(
            f"This model does worse on your labels than the shipped one ({after:.1f}% against {before:.1f}%). "
            "Check the labels or add more, or keep the shipped model."
        )
    console.err.print(f"Wrote {out / MODEL} and music.md. To use it:")
    console.err.print(f"  diar recipe coralrom_music PATH --set detect.music.model={shlex.quote(str(out / MODEL))}")
    batch.close()


def _can_fit(parts: Sequence[Examples]) -> bool:
    """A model that knew no speech would take all of it away."""
    names = learnable(parts)
    return len(names) > 1 and any("speech" in name for name in names)


def _report(parts: Sequence[Examples], shipped: Model, fresh: bool, n_folds: int) -> tuple[list[Table], list[float]]:
    """The tables, and the accuracy of the shipped model and of the saved one."""
    folds, whole = split(parts, n_folds)
    ways: dict[str, Callable[[list[Examples]], Model | None]] = {
        "Adapted": partial(adapt, shipped),
        "Fresh": lambda own: fit(own) if _can_fit(own) else None,
    }
    counts = {"Shipped": judge(shipped, parts)} | {name: cross_validate(way, folds) for name, way in ways.items()}
    how = "by recording" if whole else "of the same recordings, which flatters"
    saved = "Fresh" if fresh else "Adapted"
    tables = [
        accuracy_table(f"Accuracy in %, cross-validated in {len(folds)} folds {how}", parts, counts),
        confusion_table(f"What each class was taken for, in % ({saved.lower()}, as saved)", counts[saved]),
    ]
    return tables, [accuracy(counts[name]) for name in ("Shipped", saved)]
