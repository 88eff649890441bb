"""What a study will run, and on what. All of it is checked before any audio is opened."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count, product
from math import prod
from os import PathLike
from pathlib import Path

from diarcore.corpus import Corpus, gather
from diarcore.corpus.read import Where
from diarcore.errors import RecipeError, UsageError
from diarcore.labels.ids import one_field
from diarcore.limits import MAX_POINTS
from diarcore.recipe import Recipe, load_recipe
from diarcore.recipe.lineage import recipe_files
from diarcore.recipe.load import SUFFIXES, Settings, find_recipe
from diarcore.recipe.schema import Scoring
from diarcore.registry import Registry
from diarcore.sample.corpus import sample_corpus
from diarcore.scoring.measure import check_collar
from diarcore.study.grid import Axis, Vary, read_axes, settings_at

RecipeLike = str | PathLike[str] | Recipe
Recipes = Sequence[RecipeLike] | Mapping[str, RecipeLike]  # a mapping gives them names

_MAX_FOLDER_BYTES = 200


@dataclass(frozen=True)
class System:
    """A recipe at one point of the grid."""

    name: str  # distinct, and that of its folder
    origin: str  # the recipe's name
    point: Mapping[str, str]  # the value of each varied key; empty for a baseline that is apart from the grid
    recipe: Recipe


@dataclass(frozen=True)
class Plan:
    systems: tuple[System, ...]  # the first is the baseline; all have the same rules of scoring
    axes: tuple[Axis, ...]
    corpus: Corpus  # every recording has a reference
    is_sample: bool


def make_plan(
    recipes: Recipes,
    inputs: Sequence[Where] = (),
    *,
    vary: Vary = (),
    baseline: RecipeLike | None = None,
    settings: Settings = (),
    corpus: Where | Corpus | None = None,
    split: str | None = None,
    reference: Where | None = None,
    uem: Where | None = None,
    collar_s: float | None = None,
    registry: Registry,
) -> Plan:
    axes, named = read_axes(vary), _named(recipes)
    settings = settings_at({}, settings)
    if (size := len(named) * prod(len(axis.values) for axis in axes)) > MAX_POINTS:
        raise UsageError(f"That is {size} points, and a sweep has at most {MAX_POINTS}. Take coarser steps first.")
    points = [dict(zip((a.key for a in axes), at, strict=True)) for at in product(*(a.values for a in axes))]
    wanted = [(name, recipe, point) for name, recipe in named for point in points]
    if baseline is not None:
        wanted.insert(0, (*_named([baseline])[0], {}))

    first = _load(*named[0], points[0], settings, registry, "")
    if isinstance(corpus, Corpus):
        if inputs or split or reference or uem:
            raise UsageError("A Corpus is already chosen and labelled: give the rest to read_corpus.")
        given: Corpus | None = corpus
    else:
        paths = [Path(path) for path in inputs]
        given = gather(paths, first, corpus=corpus, split=split, reference=reference, uem=uem, registry=registry)
    chosen = given or sample_corpus(first, reference, uem, registry)

    loaded = [_load(*system, settings, registry, chosen.name) for system in wanted]
    if not (inputs or corpus) and any(recipe.corpus not in (None, first.corpus) for recipe in loaded):
        raise UsageError("The recipes do not all name the first one's corpus. Choose one for all with --corpus.")
    rules, notes = _common_rules(loaded, wanted[0][0], collar_s)
    run_on = None if inputs or corpus or split or reference or uem else first.corpus
    names = _distinct(_folder(name, point, axes) for name, _, point in wanted)
    systems = tuple(
        System(name, origin, point, recipe.model_copy(update={"score": rules, "corpus": run_on}))
        for name, (origin, _, point), recipe in zip(names, wanted, loaded, strict=True)
    )
    labelled = tuple(recording for recording in chosen.recordings if recording.reference is not None)
    if chosen.recordings and not labelled:
        raise UsageError("Systems are compared by their scores, and no recording has a reference. Give --reference.")
    if left_out := len(chosen.recordings) - len(labelled):
        notes.append(f"Left out {left_out} recording(s) with no reference.")
    sources = {str(recipe) for _, recipe, _ in wanted if not isinstance(recipe, Recipe)}
    files = (*chosen.files, *(file for source in sources for file in recipe_files(source, registry)))
    chosen = replace(chosen, recordings=labelled, notes=(*chosen.notes, *notes), files=files)
    return Plan(systems, tuple(axes), chosen, given is None)


def _load(
    name: str, recipe: RecipeLike, point: Mapping[str, str], settings: Settings, registry: Registry, corpus: str
) -> Recipe:
    source = recipe if isinstance(recipe, Recipe) else find_recipe(str(recipe), registry)
    try:
        return load_recipe(source, ["write=rttm", *settings_at(point, settings)], registry=registry, corpus=corpus)
    except RecipeError as error:
        message, changes = str(error), [f"{key}={value}" for key, value in point.items()]
        if message.startswith(tuple(f"--set {change}:" for change in changes)):
            raise RecipeError(f"{name}, {message.replace('--set', '--vary', 1)}") from None
        raise RecipeError(f"{', '.join([name, *changes])}: {message}") from None


def _named(recipes: Recipes) -> list[tuple[str, RecipeLike]]:
    def name(recipe: RecipeLike) -> str:
        path = Path("recipe" if isinstance(recipe, Recipe) else recipe)
        saved = path.name == "recipe.yaml" and path.parent.name not in ("", "..")
        return path.parent.name if saved else path.stem if path.suffix.lower() in SUFFIXES else path.name

    if not recipes:
        raise UsageError("Name at least one recipe, such as rt09_xcorrpairs, before any recordings.")
    if isinstance(recipes, Mapping):
        return list(recipes.items())
    return list(zip(_distinct(map(name, recipes)), recipes, strict=True))


def _folder(origin: str, point: Mapping[str, str], axes: Sequence[Axis]) -> str:
    name = ",".join([origin, *(f"{axis.label}={point[axis.key]}" for axis in axes if point)])
    safe = one_field(name, '/\\:*?"<>|').encode()[:_MAX_FOLDER_BYTES].decode(errors="ignore")
    return safe.strip(".") or "_"


def _distinct(names: Iterator[str]) -> list[str]:
    """Letter case apart, since they name folders."""
    taken: dict[str, str] = {}
    for name in names:
        tries = (f"{name}-{n}" if n > 1 else name for n in count(1))
        free = next(tried for tried in tries if tried.casefold() not in taken)
        taken[free.casefold()] = free
    return list(taken.values())


def _common_rules(recipes: Sequence[Recipe], first_name: str, collar_s: float | None) -> tuple[Scoring, list[str]]:
    """The baseline's, since figures under different rules cannot be compared."""
    own = [r.score if collar_s is None else r.score.model_copy(update={"collar_s": float(collar_s)}) for r in recipes]
    check_collar(own[0].collar_s)
    note = (
        f"The recipes' rules of scoring differ, so all are scored as {first_name} is: collar {own[0].collar_s:g} s, "
        f"overlap {'not ' * own[0].skip_overlap}scored. --collar sets another collar."
    )
    return own[0], [note] * any(rules != own[0] for rules in own)
