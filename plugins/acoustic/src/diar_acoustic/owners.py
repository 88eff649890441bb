"""Where people have microphones of their own, the microphone says better than the voice who speaks."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from pydantic import Field

from diarcore.components import Refiner
from diarcore.numerics.viterbi import min_duration_path
from diarcore.result import Diarization
from diarcore.run import Run
from diarcore.timeline import Frames, Turn, stretches

SURE_DB = 10.0  # a larger lead is no more evidence
CHANGE_DB = 15.0  # the evidence that a change of microphone must gain
AWAY_DB = 3.0  # a speaker whose usual lead is smaller has no microphone
NEW_S = 2.0  # less, on a microphone where nobody is at home, may be a cough


@dataclass(frozen=True)
class Part:
    """A turn, or as much of it as is said into one microphone."""

    turn: Turn
    microphone: int | None  # a column of `nearness`; none if it is too faint to tell
    lead_db: float


class OwnMicrophones(Refiner):
    """Gives what is said into a person's own microphone to them, as in a call. With an array it changes nothing."""

    name = "own_microphones"

    min_turn_s: float = Field(0.3, gt=0, le=60)
    """The least time between two changes of microphone."""
    min_share: float = Field(0.1, ge=0, le=1)
    """A further speaker on one microphone must say over this share of what is said into it. With 1, there is none."""

    def needs(self) -> tuple[str, ...]:
        return ("nearness",)

    def __call__(self, diarization: Diarization, run: Run) -> Diarization:
        nearness: Frames = run.feature("nearness")
        if not (nearness.values.any() and diarization.turns):
            return diarization
        parts = [part for turn in diarization.turns for part in self._cut(turn, nearness)]
        names = self._names(parts, nearness.values.shape[1])
        turns = tuple(
            replace(part.turn, speaker=names.get((part.turn.speaker, part.microphone), part.turn.speaker))
            for part in parts
        )
        if len({turn.speaker for turn in turns}) < (run.recipe.min_speakers or 0):
            return diarization
        run.note(f"{nearness.values.shape[1]} microphones are people's own, so their levels say who speaks.")
        return replace(diarization, turns=turns)

    def _cut(self, turn: Turn, nearness: Frames) -> Iterator[Part]:
        hop_s = nearness.hop_s
        first = round(turn.start_s / hop_s)
        frames = np.arange(first, max(round(turn.end_s / hop_s), first + 1))
        leads = nearness.at((frames + 0.5) * hop_s).clip(-SURE_DB, SURE_DB)
        path = min_duration_path(leads.clip(max=0), round(self.min_turn_s / hop_s), -CHANGE_DB)
        for start, stop in stretches(path):
            start_s = (first + start) * hop_s if start else turn.start_s
            end_s = (first + stop) * hop_s if stop < len(path) else turn.end_s
            part, own = replace(turn, start_s=start_s, end_s=end_s), leads[start:stop, path[start]]
            yield Part(part, int(path[start]), float(own[own != 0].mean())) if own.any() else Part(part, None, 0)

    def _names(self, parts: list[Part], n_microphones: int) -> dict[tuple[str, int | None], str]:
        """Who it really is, when a speaker is heard on a microphone. A speaker is at home where they say most."""
        speakers = sorted({part.turn.speaker for part in parts})
        seconds = np.zeros((len(speakers), n_microphones))
        leads = np.zeros(len(speakers))
        for part in parts:
            if part.microphone is not None:
                speaker = speakers.index(part.turn.speaker)
                seconds[speaker, part.microphone] += part.turn.duration_s
                leads[speaker] += part.lead_db * part.turn.duration_s
        seconds[leads < AWAY_DB * seconds.sum(axis=1)] = 0
        names: dict[tuple[str, int | None], str] = {}
        for microphone, heard in enumerate(seconds.T):
            at_home = heard * (seconds.argmax(axis=1) == microphone)
            if at_home.any() or heard.sum() >= NEW_S:
                owner = speakers[at_home.argmax()] if at_home.any() else f"microphone{microphone}"
                mistaken = np.flatnonzero((heard > 0) & (at_home <= self.min_share * heard.sum()))
                names |= {(speakers[speaker], microphone): owner for speaker in mistaken}
        return names
