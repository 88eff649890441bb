"""From a labelled corpus to a saved model and its report."""

import json
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from diarcore import load_recipe
from diarcore.cli import console, registry
from diarcore.cli.batch import Batch
from diarcore.components import FeatureExtractor
from diarcore.corpus import Corpus, gather
from diarcore.errors import InputError, UsageError, suggest
from diarcore.pairs import Peaks
from diarcore.recipe import Recipe
from diarcore.recipe.prepare import prepare
from diarcore.timeline import Frames
from diarcore.workers import Workers

from .detector import Overlap
from .examples import Examples, examples_of, min_channels
from .report import model_table, report
from .training import Counts, train, train_on_what_holds

MODEL = "overlap.json"
LEAST_MOMENTS = 10  # of each class, for a meeting to teach anything
LEAST_F1 = 0.3  # under this, a model is said to be poor


@dataclass(frozen=True)
class Sources:
    inputs: Sequence[Path]
    corpus: Path | None
    split: str | None
    test_split: str | None
    reference: Path | None
    uem: Path | None

    def read(self, recipe: Recipe) -> tuple[Corpus, set[str]]:
        """Every recording, and the ids of those that are only for testing."""

        def part(split: str | None) -> Corpus:
            where = {"corpus": self.corpus, "reference": self.reference, "uem": self.uem}
            if (found := gather(self.inputs, recipe, split=split, registry=registry(), **where)) is None:
                raise UsageError("Give labelled meetings to learn from: --corpus PATH, or INPUT... --reference PATH.")
            return found

        whole = part(self.split)
        if whole.recordings and all(recording.reference is None for recording in whole.recordings):
            raise UsageError("None of these recordings has a reference to learn from. Give --reference PATH.")
        if self.test_split is None:
            return whole, set()
        test = part(self.test_split)
        ids = {recording.id for recording in test.recordings}
        recordings = (*(recording for recording in whole.recordings if recording.id not in ids), *test.recordings)
        joined = {name: getattr(whole, name) + getattr(test, name) for name in ("failures", "notes", "files")}
        return replace(whole, recordings=recordings, **joined), ids


def fit_and_report(
    sources: Sources,
    recipe_name: str,
    settings: Sequence[str],
    features: Sequence[str],
    classifier: str,
    count: int | None,
    n_folds: int,
    workers: Workers,
    out: Path,
) -> None:
    corpus, test_ids = sources.read(_recipe(recipe_name, settings, features))
    recipe, batch = _recipe(recipe_name, settings, features, corpus.name), Batch(corpus, out)
    batch.out.check(MODEL)
    found = batch.map(prepare(recipe, registry(), batch.note), partial(examples_of, features=features), workers)
    fitted = [own for id, own in found.items() if own and id not in test_ids]
    tested = [own for id, own in found.items() if own and id in test_ids]
    if test_ids and not tested:
        batch.note("No meeting of the test split could be used, so the model is tested on held-out folds alone.")
    if sum(len(own.balanced()) >= 2 * LEAST_MOMENTS for own in fitted) < 2:
        raise InputError(
            "Folds are split by meeting, so it takes two that each hold 2 s of overlap and of one speaker."
        )
    examples, test = Examples.joined(fitted), Examples.joined(tested) if tested else None
    console.err.print(f"Fitting on {len(fitted)} meetings...")
    with threadpool_limits(1):  # so that sums, and so the model's bytes, do not depend on the cores
        tables, plots = report(examples, test, n_folds)
        if count is None:
            model, crossed = train_on_what_holds(classifier, examples, n_folds)
        else:
            model, crossed = train(classifier, examples, count, n_folds)
    about = f"{len(fitted)} meetings, {examples.hours:.1f} hours"
    model = model.model_copy(update={"trained_on": about, "min_channels": min_channels(recipe, model.features)})
    tables["model"] = model_table(model, examples, crossed, test)
    files: dict[str, str | bytes] = {MODEL: model.to_json()}
    files["overlap.md"] = "\n\n".join(table.markdown() for table in tables.values()) + "\n"
    files |= {f"overlap-{name}.csv": table.csv() for name, table in tables.items()}
    batch.out.write(files | {f"overlap-{name}.png": plot for name, plot in plots.items()})
    for table in tables.values():
        console.out.print(table.title, style="bold")
        console.out.print(table.text(console.out.width) + "\n")
    console.err.print(f"Wrote {out / MODEL}, with overlap.md, the tables as CSV, and plots. To use it:")
    console.err.print(f"  {_use(recipe, recipe_name, settings, model.features, out / MODEL)}")
    if (f1 := Counts.of(examples.overlap, crossed > 0).f1) < LEAST_F1:
        batch.note(
            f"This model does poorly on meetings that it was not fitted on (F1 {f1:.2f} at a threshold of 0.5). "
            "Try a lower threshold, more meetings, or other --features."
        )
    batch.close()


def _use(recipe: Recipe, name: str, settings: Sequence[str], features: Sequence[str], model: Path) -> str:
    """The command that runs a model: with its own recipe if that detects overlap, or else at least with its pairs."""
    if not any(isinstance(detector, Overlap) for detector in recipe.detect):
        name, settings = "rt09_best", [each for each in settings if each.startswith("features.")]
        if tuple(features) != ("seats",):
            pairs = [
                {"use": selector.name} | selector.model_dump(mode="json", exclude_defaults=True)
                for selector in recipe.pairs
            ]
            settings = [f"pairs={json.dumps(pairs)}", *settings]
    words = (word for each in (*settings, f"detect.overlap.model={model}") for word in ("--set", each))
    return shlex.join(["diar", "recipe", name, "PATH", *words])


def _recipe(name: str, settings: Sequence[str], features: Sequence[str], corpus: str = "") -> Recipe:
    """With those features in it."""
    recipe = load_recipe(name, settings, registry=registry(), corpus=corpus)
    offered = registry().components(FeatureExtractor) | recipe.features
    usable = [name for name, feature in offered.items() if feature.gives in (Frames, Peaks)]
    for feature in features or [""]:
        if feature not in usable:
            raise UsageError(
                f"--features: no feature with statistics is called '{feature}'. {suggest(feature, usable)}"
            )
    return load_recipe(recipe, {f"features.{feature}": {} for feature in features}, registry=registry())
