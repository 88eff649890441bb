"""Speech regions that are known, to measure the later stages without the detector's errors."""

from diarcore.components import Detector
from diarcore.errors import InputError
from diarcore.run import Run
from diarcore.timeline import Region, Spans


class ReferenceSpeech(Detector):
    """Speech is wherever the recording's reference (--reference) has a turn. Its speakers are not read."""

    name = "reference_speech"

    def __call__(self, run: Run) -> list[Region]:
        reference = run.recording.reference
        if reference is None:
            raise InputError(f"{run.recording.id}: {self.name} needs this recording's turns. Give --reference RTTM.")
        return [Region(start_s, end_s, "speech") for start_s, end_s in Spans.of(reference.turns)]
