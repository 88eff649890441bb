"""The recipe's keys `corpus` and `per_corpus`."""

from os.path import isfile

from diarcore.components import CorpusReader
from diarcore.errors import suggest
from diarcore.recipe.nodes import Node
from diarcore.registry import Registry
from diarcore.text import named_path

PLAIN_FOLDER = "folder"  # the name of a corpus whose files no reader knows


def corpus_names(registry: Registry) -> list[str]:
    return [*registry.components(CorpusReader), PLAIN_FOLDER]


def long_form(tree: Node) -> Node:
    """`corpus: PATH` as a mapping that keeps nothing of a parent's corpus, and a split's file by its whole path."""
    keys = tree.settings()
    corpus = keys.get("corpus", tree.holding(None))
    if isinstance(corpus.value, str):
        unset = dict.fromkeys(["split", "reference", "uem"], corpus.holding(None))
        keys["corpus"] = corpus.holding({"path": corpus, **unset})
    elif (split := corpus.settings().get("split")) and isfile(file := named_path(split.folder, str(split.value))):  # noqa: PTH113
        keys["corpus"] = corpus.holding(corpus.settings() | {"split": split.holding(str(file.resolve()))})
    return tree.holding(keys)


def without_overrides(tree: Node, registry: Registry) -> tuple[Node, dict[str, Node]]:
    """The recipe proper, and what `per_corpus` lays over it for each corpus."""
    keys = tree.settings()
    overrides = keys.pop("per_corpus", tree.holding(None))
    if isinstance(overrides.value, str | list):
        raise overrides.error("per_corpus", "expected corpora with their settings, such as {ami: {max_speakers: 5}}.")
    given = {name: node for name, node in overrides.settings().items() if node.value is not None}
    for name, node in given.items():
        if name not in (known := corpus_names(registry)):
            raise node.error(f"per_corpus.{name}", f"no corpus is called '{name}'. {suggest(name, known)}")
        if not isinstance(node.value, dict):
            raise node.error(f"per_corpus.{name}", "expected a recipe's keys, such as {max_speakers: 5}.")
        for key in sorted({"extends", "corpus", "per_corpus"} & node.value.keys()):
            raise node.value[key].error(f"per_corpus.{name}.{key}", "this belongs at the top of the recipe.")
    return tree.holding(keys), given
