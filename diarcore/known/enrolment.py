"""From clips of a person, or their turns in a recording, to an enrolled voice."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from diarcore import inputs
from diarcore.api import Audio, RecipeLike
from diarcore.audio.recording import ArrayAudio, Recording
from diarcore.cache.digests import Files, array_digest
from diarcore.corpus.read import with_labels
from diarcore.defaults import DEFAULT_RECIPE
from diarcore.errors import InputError, UsageError
from diarcore.known.hearing import LEAST_S, alone, hear
from diarcore.known.store import Clip, Person, plain_name, read_people, save
from diarcore.labels.ids import one_field, some
from diarcore.output import OutputFolder
from diarcore.pipeline import finish
from diarcore.recipe.extras import SPARE_VOICES, with_voices
from diarcore.recipe.load import Settings, load_recipe
from diarcore.recipe.prepare import prepare
from diarcore.registry import Registry
from diarcore.run import Listener, Run
from diarcore.timeline import Turn
from diarcore.voices import Voices

MOST_S = 60.0  # of one clip's speech
NEEDED_S, ADVISED_S = 3.0, 10.0  # of a person's
MAIN_SHARE = 0.8  # of the talk in a clip, below which it is not plain who is meant


@dataclass(frozen=True)
class Enrolled:
    """A person as the folder now has them."""

    name: str
    n_clips: int
    speech_s: float
    file: Path | None  # the one that was added; None if the folder had all of it
    notes: tuple[str, ...]


def enrol(
    name: str,
    clips: Audio | Iterable[Audio],
    known: str | PathLike[str],
    *,
    speaker: str | None = None,
    rttm: str | PathLike[str] | None = None,
    sample_rate: int | None = None,
    recipe: RecipeLike = DEFAULT_RECIPE,
    settings: Settings = (),
    registry: Registry | None = None,
    listener: Listener | None = None,
    threads: int | None = None,
) -> Enrolled:
    """Add a person's voice to the folder `known`. After an error, nothing has been added.

    A clip is a file, a folder of such files, or an array with its `sample_rate`, in which they are the main speaker.
    With `speaker`, it is instead a whole recording, in which that is their label: in `rttm`, or else by the recipe.
    """
    try:
        name = plain_name(name)
    except ValueError as error:
        raise UsageError(f"{error}.") from error
    registry, notes = registry or Registry(), list[str]()
    checked = with_voices(load_recipe(recipe, settings, registry=registry), registry)
    recordings = _recordings(clips, speaker, rttm, sample_rate, registry)
    if Path(known).is_file():
        raise UsageError(f"{known}: this is a file, and voices need a folder. Choose another --known.")
    folder, people = OutputFolder(Path(known)), read_people(Path(known))
    checked = prepare(checked, registry, notes.append)

    person, heard = people.pop(name, Person(name)), list[Clip]()
    for recording in recordings:
        if clip := _clip(Run(recording, checked, listener=listener, threads=threads), speaker, notes):
            heard.append(clip)
    new = [clip for clip in heard if person.add(clip)]
    if not heard or person.speech_s < NEEDED_S:
        raise InputError(
            f"{some(map(_source, recordings))}: too little speech from {name} alone. "
            f"It takes {NEEDED_S:g} s, and {ADVISED_S:g} s or more is better."
        )
    if len(new) < len(heard):
        notes.append(f"{len(heard) - len(new)} clip(s) had been enrolled for {name} already, and count once.")
    file = save(folder, name, new) if new else None
    return Enrolled(name, len(person.clips), round(person.speech_s, 3), file, (*notes, *_doubts(person, people)))


def _recordings(
    clips: Any, speaker: str | None, rttm: str | PathLike[str] | None, sample_rate: int | None, registry: Registry
) -> list[Recording]:
    found = []
    for clip in [clips] if isinstance(clips, str | PathLike | np.ndarray) else clips:
        if not isinstance(clip, str | PathLike):
            found.append(inputs.from_array(np.asarray(clip), sample_rate))
        elif speaker is None and Path(clip).is_dir():
            if not (files := inputs.audio_files(Path(clip))):
                raise InputError(f"{clip}: no audio files in this folder. Folders inside it are not searched.")
            found += [inputs.from_path(file, registry) for file in files]
        else:
            found.append(inputs.from_path(Path(clip), registry))
    if not found:
        raise UsageError("Give one or more clips.")
    if rttm and speaker is None:
        raise UsageError(f"Say which speaker in {rttm} this is, as in --speaker speaker2.")
    if speaker is not None and rttm is None and len(found) > 1:
        raise UsageError("A label such as speaker2 is someone else in each recording. Give one recording at a time.")
    labelled = with_labels(found, rttm, None, registry) if rttm else found
    if rttm and (missing := [recording.id for recording in labelled if recording.reference is None]):
        raise InputError(f"{rttm}: nothing in it is about {some(missing)}.")
    return labelled


def _clip(run: Run, speaker: str | None, notes: list[str]) -> Clip | None:
    """None if they hardly speak in it."""
    recording, source = run.recording, _source(run.recording)
    turns = recording.reference.turns if recording.reference else finish(run).turns
    label = _main_speaker(turns, source, notes) if speaker is None else _label(speaker, turns, source)
    speech = alone(label, turns, run.regions)
    if speech.duration_s < LEAST_S:
        notes.append(f"{source}: left out, as it has under {LEAST_S:g} s of speech from one person alone.")
        return None
    models: list[Voices] = [run.feature("voices"), run.feature(SPARE_VOICES)]
    heard = {voices.kind: hear(speech, voices, MOST_S) for voices in models}
    taken = sorted((turn.start_s, turn.end_s) for turn in turns if turn.speaker == label)
    return Clip(
        id=_checksum(recording, taken if recording.reference else speaker),
        source=source if speaker is None else f"{label} in {source}",
        speech_s=round(heard[models[0].kind].seconds, 3),
        voices={kind: each.vector.round(5).tolist() for kind, each in heard.items()},
    )


def _main_speaker(turns: Sequence[Turn], source: str, notes: list[str]) -> str:
    talk = Counter[str]()  # in milliseconds
    for turn in turns:
        talk[turn.speaker] += round(1000 * turn.duration_s)
    main, most = next(iter(talk.most_common()), ("", 0))
    if most < MAIN_SHARE * talk.total():
        shares = some(f"{label} {ms / 1000:.0f} s" for label, ms in talk.items())
        raise InputError(
            f"{source}: several people seem to speak in this ({shares}). Give a clip of one person, or choose one "
            "with --speaker, as `diar run` labels them. If it is all one person, add --set max_speakers=1."
        )
    if len(talk) > 1:
        notes.append(f"{source}: left out {(talk.total() - most) / 1000:.1f} s that seem to be someone else.")
    return main


def _label(speaker: str, turns: Sequence[Turn], source: str) -> str:
    """RTTM has `_` for a space."""
    labels = dict.fromkeys(turn.speaker for turn in turns)
    for label in (speaker, one_field(speaker)):
        if label in labels:
            return label
    raise InputError(f"{source}: no speaker is called '{speaker}'. Its speakers: {some(labels, 20)}.")


def _source(recording: Recording) -> str:
    name = recording.files[0].name if len(recording.files) == 1 else recording.name
    return name.encode(errors="backslashreplace").decode()


def _checksum(recording: Recording, part: object) -> str:
    """Whatever the files are called."""
    arrays = [array_digest(source.samples) for source in recording.sources if isinstance(source, ArrayAudio)]
    sounds = sorted(each.hex for each in (*arrays, *map(Files().content, recording.files)))
    return hashlib.sha256(repr((sounds, part)).encode()).hexdigest()


def _doubts(person: Person, others: dict[str, Person]) -> Iterable[str]:
    if person.speech_s < ADVISED_S:
        yield f"With under {ADVISED_S:g} s of speech, {person.name} will more often be left unnamed. Enrol more."
    for other in others.values():
        if person.clips.keys() & other.clips.keys():
            yield f"The same speech is enrolled as {other.name}, so a speaker with this voice may get neither name."
        elif other.name.casefold() == person.name.casefold():
            yield f"{other.name} is enrolled too, and is taken to be someone else."
