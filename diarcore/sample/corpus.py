"""The sample meeting as a corpus, for a command that was given nothing to work on."""

from dataclasses import replace

from diarcore.corpus import Corpus, gather
from diarcore.corpus.read import Where
from diarcore.recipe import Recipe
from diarcore.registry import Registry
from diarcore.sample import SAMPLE

THAT_WAS_IT = "That was the sample meeting: three synthetic voices in a simulated room, far easier than a real one."


def sample_corpus(recipe: Recipe, reference: Where | None, uem: Where | None, registry: Registry) -> Corpus:
    reference, uem = reference or SAMPLE.with_suffix(".rttm"), uem or SAMPLE.with_suffix(".uem")
    corpus = gather([SAMPLE], recipe, reference=reference, uem=uem, registry=registry)
    assert corpus
    return replace(corpus, notes=("No input was given, so this runs on the sample meeting.",))
