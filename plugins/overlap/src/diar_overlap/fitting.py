"""From a labelled corpus to a saved model and its report."""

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

from .examples import Examples, examples_of, min_channels
from .report import model_table, report
from .training import train

MODEL = "overlap.json"
LEAST_MOMENTS = 10  # of each class, for a meeting to teach anything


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
    if sum(len(own.balanced()) >= 2 * LEAST_MOMENTS for own in fitted) < 2:
        raise InputError(
            "Folds are split by meeting, so it takes two that each hold 2 s of overlap and of one speaker."
        )
    examples, test = Examples.joined(fitted), Examples.joined(tested) if tested else None
    console.err.print(f"Fitting on {len(fitted)} meetings...")
    with threadpool_limits(1):  # so that sums, and so the model's bytes, do not depend on the cores
        tables, plots = report(examples, test, n_folds)
        model, crossed = train(classifier, examples, count or len(examples.names), n_folds)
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
    console.err.print(f"  diar recipe rt09_best PATH --set detect.overlap.model={shlex.quote(str(out / MODEL))}")
    batch.close()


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
