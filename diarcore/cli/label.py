"""`diar label`."""

from pathlib import Path
from typing import Annotated

import typer

from diarcore.cli import options

_RTTM_HELP = "Who spoke when: an RTTM file from any tool, a folder of them, or a result's JSON."


def label(
    rttm: Annotated[Path, typer.Argument(metavar="RTTM", help=_RTTM_HELP, readable=False)],
    transcript: Annotated[Path, typer.Argument(metavar="TRANSCRIPT", help=options.TRANSCRIPT_HELP, readable=False)],
    out: options.Out = options.DEFAULT_OUT,
) -> None:
    """Put speakers on a transcript, from a result that exists or was corrected.

    Writes ID.transcript.json, .srt, .vtt and .txt.
    """
    from collections import Counter

    from diarcore.cli import console, report
    from diarcore.errors import DiarError, InputError, UsageError
    from diarcore.output import OutputFolder
    from diarcore.stored import read_results
    from diarcore.transcripts.labelling import label_transcript
    from diarcore.transcripts.matching import match_transcripts
    from diarcore.transcripts.remarks import remarks
    from diarcore.transcripts.write import files_of

    if transcript.suffix.lower() == ".rttm":
        raise UsageError(f"{transcript}: the RTTM comes first, and the transcript second: diar label RTTM TRANSCRIPT")
    results = read_results(rttm)
    ids = Counter(result.id for result in results)
    if alike := [result.name for result in results if ids[result.id] > 1]:
        raise InputError(f"{rttm}: the recordings {' and '.join(alike)} would get the same file names. Rename one.")
    matches = match_transcripts(ids, transcript)
    folder = OutputFolder(out, [rttm, *matches.files])
    for note in matches.notes:
        console.err.print(note)
    failed = False
    for result in results:
        try:
            if (given := matches.of(result.id)) is None:
                continue
            labelled = label_transcript(given, result)
            folder.write(files := files_of(result.id, labelled))
        except DiarError as error:
            report(error)
            failed = True
            continue
        for note in remarks(given, result):
            console.err.print(f"{result.id}: {note}")
        speakers = {segment.speaker for segment in labelled.segments} - {None}
        console.out.print(f"{result.id}: {len(labelled.segments)} segment(s), {len(speakers)} speaker(s)", style="bold")
        console.out.print(f"Wrote {', '.join(str(out / name) for name in files)}")
    if failed:
        raise typer.Exit(1)
