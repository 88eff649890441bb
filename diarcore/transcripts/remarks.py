"""What a user should be told about a transcript that is put on a result."""

from diarcore.labels.ids import some
from diarcore.result import Result
from diarcore.timeline import Spans
from diarcore.transcripts.model import Transcript

SAME_CLOCK_S = 0.25
LEAST_HEARD = 0.5  # the share of the segments in which somebody should speak


def remarks(transcript: Transcript, result: Result) -> list[str]:
    if not transcript.segments:
        return ["the transcript is empty."]
    if not (speech := Spans.of(result.turns)).edges_s.size:
        return ["nobody speaks in the result, so the transcript keeps its text and has no speakers."]
    notes = []
    if not transcript.has_word_times:
        notes.append("the transcript has no word times, so each segment gets one speaker.")
    after = speech.edges_s.searchsorted([(segment.start_s, segment.end_s) for segment in transcript.segments])
    heard = (after[:, 0] % 2 == 1) | (after[:, 0] != after[:, 1])
    if heard.mean() < LEAST_HEARD:
        notes.append(
            f"nobody speaks during {(~heard).sum()} of the transcript's {len(heard)} segments. "
            "Is it this recording's, and are its times in seconds?"
        )
    apart_s = {m.file: abs(m.offset_s) + abs(m.drift_ppm) * 1e-6 * result.duration_s for m in result.microphones}
    if late := [file for file, by_s in apart_s.items() if by_s > SAME_CLOCK_S]:
        notes.append(
            f"the result's clock is not that of {some(late)}. "
            "If the transcript was made from such a file, diarize with --timeline FILE."
        )
    return notes
