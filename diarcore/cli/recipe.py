"""`diar recipe`, and `diar run`, which is that with the recipe chosen."""

import inspect
import shlex
from typing import Annotated, Any

import typer

from diarcore.cli import options
from diarcore.defaults import DEFAULT_RECIPE


def recipe(
    name: Annotated[
        str, typer.Argument(metavar="RECIPE", help="A YAML file, or a shipped recipe's name with or without .yaml.")
    ],
    inputs: options.OptionalInputs = None,
    out: options.Out = options.DEFAULT_OUT,
    settings: options.Set = None,
    speakers: options.Speakers = None,
    min_speakers: options.MinSpeakers = None,
    max_speakers: options.MaxSpeakers = None,
    corpus: options.Corpus = None,
    split: options.Split = None,
    reference: options.Reference = None,
    uem: options.Uem = None,
    transcript: options.Transcript = None,
    timeline: options.Timeline = None,
    formats: options.Format = None,
    known: options.Known = None,
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
    threads: options.Threads = None,
    redo: options.Redo = False,
) -> None:
    """Diarize recordings with a recipe; with no input, the sample meeting."""
    from diarcore.builtin.timeline import with_timeline
    from diarcore.cli import registry
    from diarcore.cli.batch import Batch, recipe_and_corpus
    from diarcore.cli.console import err
    from diarcore.cli.diarize import diarize_all
    from diarcore.recipe.extras import with_formats, with_known
    from diarcore.recipe.lineage import recipe_files
    from diarcore.recipe.load import with_speakers
    from diarcore.sample import SAMPLE
    from diarcore.sample.corpus import THAT_WAS_IT, sample_corpus
    from diarcore.workers import Workers

    workers = Workers(jobs, scheduler, threads)
    checked, given = recipe_and_corpus(name, settings, inputs, corpus=corpus, split=split, reference=reference, uem=uem)
    checked = with_known(with_formats(checked, formats or (), registry()), known, registry())
    checked = with_timeline(with_speakers(checked, speakers, min_speakers, max_speakers), timeline)
    if inputs or corpus or split or reference or uem:  # the saved recipe must not name data that it was not run on
        checked = checked.model_copy(update={"corpus": None})
    chosen = given or sample_corpus(checked, reference, uem, registry())
    if transcript:
        from diarcore.transcripts.attach import with_transcripts

        chosen = with_transcripts(chosen, transcript)
    batch = Batch(chosen, out, also_read=recipe_files(name, registry()))
    if not inputs:
        reference = uem = None  # a corpus has said which labels it lacks
    diarize_all(checked, batch, workers, reference=reference, uem=uem, redo=redo)
    batch.close()
    if not given:
        command = "diar run" if name == DEFAULT_RECIPE else f"diar recipe {shlex.quote(name)}"
        err.print(f"\n{THAT_WAS_IT}")
        if not transcript:
            err.print(f"For who said what:  {command} --transcript {shlex.quote(str(SAMPLE.with_suffix('.json')))}")
        err.print(f"For your own audio file, or folder of microphones:  {command} PATH")


def run(**arguments: Any) -> None:
    """Diarize recordings with the default recipe; with no input, the sample meeting.

    The same as: diar recipe auto
    """
    recipe(DEFAULT_RECIPE, **arguments)


# typer reads a command's options from its signature.
run.__signature__ = inspect.Signature(list(inspect.signature(recipe).parameters.values())[1:])  # type: ignore[attr-defined]
