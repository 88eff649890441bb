"""The writers of other programs' formats. Every run imports this module, so each imports the rest when it is used."""

import json
from pathlib import Path

from diarcore.audio.recording import Recording
from diarcore.components import Writer
from diarcore.formats.tiers import in_time_order, tiers, written_names
from diarcore.labels import safe_id
from diarcore.result import Result


class TextGrid(Writer):
    """A Praat TextGrid, with a tier for each speaker."""

    name = "textgrid"
    suffix = ".TextGrid"

    def __call__(self, result: Result) -> str:
        from diarcore.formats.textgrid import format_textgrid

        return format_textgrid(result)


class Elan(Writer):
    """An ELAN document, with a tier for each speaker and a link to the audio."""

    name = "elan"
    suffix = ".eaf"

    def __call__(self, result: Result) -> str:
        from diarcore.formats.elan import format_eaf

        return format_eaf(result)

    def render(self, result: Result, recording: Recording, folder: Path) -> str:
        from diarcore.formats.elan import format_eaf, media_link

        return format_eaf(result, media_link(result, recording, folder))


class Audacity(Writer):
    """An Audacity label track."""

    name = "audacity"
    suffix = ".audacity.txt"

    def __call__(self, result: Result) -> str:
        turns = in_time_order(tiers(result))
        return "".join(f"{start / 1000:.6f}\t{end / 1000:.6f}\t{name}\n" for start, end, name in turns)


class Csv(Writer):
    """A row for each turn, for a spreadsheet."""

    name = "csv"
    suffix = ".csv"

    def __call__(self, result: Result) -> str:
        from diarcore.tables import Table

        names = written_names(turn.speaker for turn in result.turns)
        rows = [("recording", "start_s", "end_s", "duration_s", "speaker", "confidence")]
        for turn in result.turns:
            start, end, duration = (f"{time_s:.3f}" for time_s in (turn.start_s, turn.end_s, turn.duration_s))
            confidence = "" if turn.confidence is None else f"{turn.confidence:.3f}"
            rows.append((result.id, start, end, duration, names[turn.speaker], confidence))
        return "\ufeff" + Table("", rows).csv()  # without the mark, Excel does not take it for UTF-8


class Lhotse(Writer):
    """lhotse's supervisions, one for each turn."""

    name = "lhotse"
    suffix = ".supervisions.jsonl"

    def __call__(self, result: Result) -> str:
        # lhotse knows a recording by its manifest's id or its file's stem, of which our id is a safe form.
        recording_id = result.name if safe_id(result.name) == result.id else result.id
        supervisions = (
            {
                "id": f"{result.id}-{number:06}",
                "recording_id": recording_id,
                "start": start / 1000,
                "duration": (end - start) / 1000,
                "channel": 0,
                "speaker": name,
            }
            for number, (start, end, name) in enumerate(in_time_order(tiers(result)))
        )
        return "".join(f"{json.dumps(supervision)}\n" for supervision in supervisions)


class Exclusive(Writer):
    """The turns with one speaker at a time, as RTTM."""

    name = "exclusive"
    suffix = ".rttm.exclusive"  # so that whatever reads a folder's *.rttm meets each recording once

    def __call__(self, result: Result) -> str:
        from diarcore.formats.exclusive import one_at_a_time

        return one_at_a_time(result).to_rttm()


WRITERS: list[type] = [Audacity, Csv, Elan, Exclusive, Lhotse, TextGrid]
