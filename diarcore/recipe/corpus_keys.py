"""The recipe's keys `corpus` and `per_corpus`."""

from diarcore.recipe.nodes import Node


def long_form(tree: Node) -> Node:
    """`corpus: PATH` as `corpus: {path: PATH}`."""
    keys = tree.settings()
    if (corpus := keys.get("corpus")) is not None and isinstance(corpus.value, str):
        keys["corpus"] = corpus.holding({"path": corpus})
    return tree.holding(keys)


def without_overrides(tree: Node) -> tuple[Node, dict[str, Node]]:
    """The recipe proper, and what `per_corpus` lays over it for each corpus."""
    keys = tree.settings()
    overrides = keys.pop("per_corpus", tree.holding(None))
    return tree.holding(keys), overrides.settings()
