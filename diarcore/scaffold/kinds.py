"""The kinds of plugin that can be started, and the words that people use for them."""

import re
from dataclasses import dataclass

from diarcore.errors import UsageError, suggest


@dataclass(frozen=True)
class Starter:
    """Its code and its test are in templates/<kind>.txt."""

    kind: str
    hook: str
    aliases: tuple[str, ...] = ()
    setting: str = ""  # the line of a recipe that names the component
    trial: str = "diar recipe $name"  # shows it at work


_STARTERS = (
    Starter("corpus-reader", "diar_corpus_readers", ("reader", "corpus", "corpora"), trial="diar list $name"),
    Starter("aligner", "diar_aligners", ("align",), "align: [usable_channels, start_offsets, $name]"),
    Starter("filter", "diar_filters", (), "filter: [$name, wiener]"),
    Starter("pair-selector", "diar_pair_selectors", ("selector", "pair"), "pairs: $name"),
    Starter("beamformer", "diar_beamformers", ("beamform",), "beamform: $name"),
    Starter(
        "feature-extractor",
        "diar_feature_extractors",
        ("feature", "extractor", "stream"),
        "streams:\n  $name: {gaussians: 2, weight: 0.05}",
    ),
    Starter("detector", "diar_detectors", ("detect", "vad"), "detect: [$name]"),
    Starter("clusterer", "diar_clusterers", ("cluster", "clustering"), "cluster: $name"),
    Starter("distance-metric", "diar_distance_metrics", ("distance", "metric"), "cluster: {distance: $name}"),
    Starter("segmenter", "diar_segmenters", ("segment",), "cluster: {segmenter: $name}"),
    Starter("refiner", "diar_refiners", ("refine",), "refine: [$name]"),
    Starter("writer", "diar_writers", ("write", "format"), "write: [rttm, json, $name]"),
    Starter("recipe", "diar_recipes"),
    Starter("command", "diar_commands", ("cli",), trial="diar $command --help"),
)
STARTERS = {starter.kind: starter for starter in _STARTERS}


def starter_for(kind: str) -> Starter:
    """By its name, its hook's, its class's or its key in a recipe, in any case, singular or plural."""

    def bare(word: str) -> str:
        return re.sub(r"[\s_-]", "", word.lower()).removeprefix("diar").removesuffix("s")

    for starter in _STARTERS:
        if bare(kind) in map(bare, (starter.kind, *starter.aliases)):
            return starter
    raise UsageError(f"--kind: no kind is called '{kind}'. {suggest(kind, STARTERS)}")
