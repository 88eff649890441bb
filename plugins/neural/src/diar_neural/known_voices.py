"""The refiner that gives enrolled people their names."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from pydantic import Field

from diarcore.components import Refiner
from diarcore.errors import InputError, UsageError
from diarcore.known.hearing import LEAST_S, Heard, alone, hear, log_odds, probabilities
from diarcore.known.store import Person, someone_in
from diarcore.labels.ids import some
from diarcore.recipe import Recipe
from diarcore.result import Diarization
from diarcore.run import Run
from diarcore.timeline import Spans
from diarcore.voices import Voices

MODELS = ("voices", "builtin_voices")  # a person is compared by the first that they were enrolled with
MOST_TOGETHER = 0.05  # of the lesser one's talk: two speakers who overlap more are two people


class KnownVoices(Refiner):
    """Names the speakers whose voices `diar enrol` put in a folder. The others stay unnamed."""

    name = "known_voices"

    folder: Path
    """The enrolled voices."""
    min_probability: float = Field(0.8, gt=0.5, lt=1)
    """How sure a name must be. Raise it for fewer wrong names, and more people left unnamed."""
    sample_s: float = Field(32.0, ge=4)
    """The most that the voice model hears of each speaker."""

    def needs(self) -> tuple[str, ...]:
        return MODELS

    def check(self, recipe: Recipe) -> None:
        try:
            someone_in(self.folder)
        except UsageError as error:
            raise ValueError(str(error).removesuffix(".")) from error

    def __call__(self, diarization: Diarization, run: Run) -> Diarization:
        people = list(someone_in(self.folder).values())
        models = _models(people, run)
        enrolled = [person.voice(voices.kind) for person, voices in zip(people, models, strict=True)]
        labels = sorted({turn.speaker for turn in diarization.turns} - diarization.names.keys())
        claims: list[tuple[float, str, int, Heard]] = []  # the log-odds, the label, the person, and what was heard
        for label in labels:
            if (speech := alone(label, diarization.turns, run.regions)).duration_s < LEAST_S:
                continue
            heard = {kind: hear(speech, voices, self.sample_s) for kind, voices in {m.kind: m for m in models}.items()}
            odds = [
                log_odds(heard[voices.kind], voice, voices.trust.across_recordings())
                for voice, voices in zip(enrolled, models, strict=True)
            ]
            chances = probabilities(odds)
            best = int(chances.argmax())
            if chances[best] >= self.min_probability:
                claims.append((odds[best], label, best, heard[models[best].kind]))
            elif chances.sum() >= self.min_probability:
                alike = some(people[index].name for index in (-chances).argsort(kind="stable")[:2])
                run.note(f"A speaker was left unnamed, who sounds like more than one known voice: {alike}.")

        named: dict[int, tuple[str, Heard]] = {}
        for _, label, index, sample in sorted(claims, key=lambda claim: -claim[0]):
            (first, first_sample), name = named.setdefault(index, (label, sample)), people[index].name
            trust = models[index].trust
            if first == label and name not in diarization.names.values():
                diarization = replace(diarization, names={**diarization.names, label: name})
            elif (
                first != label
                and probabilities([log_odds(sample, first_sample, trust)])[0] >= self.min_probability
                and _may_be_one(diarization, first, label, run.recipe.min_speakers or 1)
            ):
                turns = (replace(turn, speaker=first) if turn.speaker == label else turn for turn in diarization.turns)
                diarization = replace(diarization, turns=tuple(turns))
                run.note(f"Two speakers were joined, as both have the voice of {name}.")
            else:
                run.note(f"A speaker was left unnamed, who sounds like {name} but less so than another does.")
        return diarization


def _models(people: Iterable[Person], run: Run) -> list[Voices]:
    """For each person. Vectors from two models cannot be compared."""
    offered: list[Voices] = [run.feature(name) for name in MODELS]
    chosen, by_spare, in_part = [], [], []
    for person in people:
        if not (usable := [voices for voices in offered if person.heard_by(voices.kind)]):
            raise InputError(f"{person.name} was enrolled with other voice models than this run's. Enrol them again.")
        chosen.append(usable[0])
        if usable[0] is not offered[0]:
            by_spare.append(person.name)
        elif len(person.heard_by(usable[0].kind)) < len(person.clips):
            in_part.append(person.name)
    if by_spare:
        run.note(
            f"Enrolled without this run's voice model, and so compared by the less accurate built-in one: "
            f"{some(by_spare)}. Enrol the same clips again to mend that."
        )
    if in_part:
        run.note(f"Some clips of {some(in_part)} were enrolled without this run's voice model, and are not used.")
    return chosen


def _may_be_one(diarization: Diarization, first: str, second: str, fewest: int) -> bool:
    """Whether they take turns, and enough speakers would be left."""
    a, b = (Spans.of(turn for turn in diarization.turns if turn.speaker == label) for label in (first, second))
    spare = len({turn.speaker for turn in diarization.turns}) > fewest
    return spare and (a & b).duration_s <= MOST_TOGETHER * min(a.duration_s, b.duration_s)
