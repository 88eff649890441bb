"""To and from pyannote's `Annotation`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from diarcore.errors import UsageError
from diarcore.result import Result
from diarcore.stored import from_turns
from diarcore.timeline import Turn

if TYPE_CHECKING:
    from pyannote.core import Annotation


def to_pyannote(result: Result) -> Annotation:
    """Each turn is a track of its own, so two speakers can have the very same segment. The uri is the result's id."""
    try:
        from pyannote.core import Annotation, Segment
    except ImportError as error:
        raise UsageError("This needs pyannote.core: pip install pyannote.core") from error
    annotation = Annotation(uri=result.id, modality="speaker")
    for track, turn in enumerate(result.turns):
        annotation[Segment(turn.start_s, turn.end_s), track] = turn.speaker
    return annotation


def from_pyannote(annotation: Annotation, name: str | None = None, duration_s: float | None = None) -> Result:
    """Labels become text. Unless they are given, the name is the uri, and the recording ends with its last turn."""
    if not hasattr(annotation, "itertracks"):
        raise UsageError(
            f"Expected pyannote's Annotation, not {type(annotation).__name__}. "
            "If this is a pipeline's output, give its `speaker_diarization`."
        )
    tracks = annotation.itertracks(yield_label=True)
    turns = [Turn(float(segment.start), float(segment.end), str(label)) for segment, _, label in tracks]
    return from_turns(name or str(annotation.uri or "audio"), turns, duration_s)
