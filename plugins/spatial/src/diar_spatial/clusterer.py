"""The clusterer that knows people by voice and by place."""

import numpy as np
from pydantic import Field

from diarcore.components import Clusterer
from diarcore.local import LocalSpeakers
from diarcore.result import Diarization, Voice
from diarcore.run import Run
from diarcore.timeline import Spans, Turn
from diarcore.voices import Voices

from .listening import listen
from .people import find_people
from .remarks import find_remarks
from .turns import spread


class VoiceAndPlace(Clusterer):
    """Groups local speakers by voice, helped by where they speak from; counts them, and labels overlap."""

    name = "voice_and_place"

    places: bool = True
    """Use places, if there are several microphones."""
    sample_s: float = Field(5.0, ge=0.5, le=10)
    """The most that the voice model hears of one local speaker in one window."""
    placed_sample_s: float = Field(3.0, ge=0.5, le=10)
    """The same, where there are places."""

    def needs(self) -> tuple[str, ...]:
        return ("local_speakers", "voices", *["places"] * self.places)

    def __call__(self, run: Run, *, speech: Spans, train: Spans, min_speakers: int, max_speakers: int) -> Diarization:
        local: LocalSpeakers = run.feature("local_speakers")
        voices: Voices = run.feature("voices")
        places = run.feature("places") if self.places and run.filtered.n_channels > 1 else None
        if places is not None and not places.telling:
            places = None
        remarks = find_remarks(local, places, train, self.sample_s if places is None else self.placed_sample_s)
        if not len(remarks):
            return Diarization(tuple(Turn(start_s, end_s, "0") for start_s, end_s in speech))
        evidence = listen(remarks, voices)
        people = find_people(evidence, min_speakers, max_speakers)
        means = evidence.voices(people)[0]
        models = {
            str(person): Voice(voices.kind, {"embedding": (mean / np.linalg.norm(mean)).round(5).tolist()})
            for person, mean in enumerate(means)
            if mean.any()
        }
        return Diarization(tuple(spread(local, remarks, people, speech, train)), models)
