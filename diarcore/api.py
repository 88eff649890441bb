"""The jobs of the command line, from Python."""

from os import PathLike
from pathlib import Path
from typing import Any, TypedDict, Unpack

import numpy as np
from numpy.typing import NDArray

from diarcore import inputs
from diarcore.audio.signal import Samples
from diarcore.builtin.timeline import with_timeline
from diarcore.cache import Cache
from diarcore.corpus.read import with_labels
from diarcore.defaults import DEFAULT_RECIPE, DELAYS_RECIPE
from diarcore.errors import UsageError
from diarcore.pairs import Delays
from diarcore.pipeline import finish, measure_delays
from diarcore.recipe.extras import with_known
from diarcore.recipe.load import Settings, load_recipe, with_speakers
from diarcore.recipe.prepare import prepare
from diarcore.recipe.schema import Recipe
from diarcore.registry import Registry
from diarcore.result import Result
from diarcore.run import Listener, Run

Audio = str | PathLike[str] | NDArray[Any]
RecipeLike = str | PathLike[str] | Recipe


class RunOptions(TypedDict, total=False):
    """The keywords of `open_run`."""

    sample_rate: int | None
    settings: Settings
    speakers: int | None
    min_speakers: int | None
    max_speakers: int | None
    reference: str | PathLike[str] | None
    timeline: str | PathLike[str] | None
    known: str | PathLike[str] | None
    registry: Registry | None
    listener: Listener | None
    threads: int | None
    cache: Cache | None


def open_run(
    audio: Audio,
    recipe: RecipeLike = DELAYS_RECIPE,
    *,
    sample_rate: int | None = None,
    settings: Settings = (),
    speakers: int | None = None,
    min_speakers: int | None = None,
    max_speakers: int | None = None,
    reference: str | PathLike[str] | None = None,
    timeline: str | PathLike[str] | None = None,
    known: str | PathLike[str] | None = None,
    registry: Registry | None = None,
    listener: Listener | None = None,
    threads: int | None = None,
    cache: Cache | None = None,
) -> Run:
    """A run that has computed nothing yet, to ask for any stage or feature.

    `audio` is a file, a folder of microphones, or an array with its `sample_rate`, whose longer axis is time.
    `settings` changes the recipe, as in {"pairs.count": 3}. `reference` is an RTTM file for detectors that read one.
    `timeline` is the one of the recording's files on whose clock times are given.
    `known` is a folder of enrolled voices, whose names the speakers then get.
    `cache` lets several calls on one recording share their stages in memory, as they do their features on disk.
    """
    registry = registry or Registry()
    checked = with_known(load_recipe(recipe, settings, registry=registry), known, registry)
    checked = with_speakers(checked, speakers, min_speakers, max_speakers)
    if isinstance(audio, str | PathLike):
        if sample_rate is not None:
            raise UsageError("sample_rate is for arrays; a file states its own.")
        recording = inputs.from_path(Path(audio), registry)
    else:
        recording = inputs.from_array(np.asarray(audio), sample_rate)
    [recording] = with_labels([recording], reference, None, registry)
    notes: list[str] = []
    checked = prepare(with_timeline(checked, timeline), registry, notes.append)
    run = Run(recording, checked, listener=listener, threads=threads, cache=cache)
    for note in notes:
        run.note(note)
    return run


def diarize(audio: Audio, recipe: RecipeLike = DEFAULT_RECIPE, **options: Unpack[RunOptions]) -> Result:
    """Who spoke when. Nothing is written or printed. See `open_run` for the arguments."""
    return finish(open_run(audio, recipe, **options))


def beamform(audio: Audio, recipe: RecipeLike = DELAYS_RECIPE, **options: Unpack[RunOptions]) -> Samples:
    """The enhanced signal: (n_samples,) at 16 kHz, on the input's timeline."""
    signal = open_run(audio, recipe, **options).enhanced
    return signal.read(0, signal.n_samples)[0]


def delays(audio: Audio, recipe: RecipeLike = DELAYS_RECIPE, **options: Unpack[RunOptions]) -> Delays:
    """The raw and the smoothed delays of the pairs that the recipe selects."""
    return measure_delays(open_run(audio, recipe, **options))
