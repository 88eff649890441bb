"""ELAN's annotation format, EAF 3.0."""

import mimetypes
import os
from contextlib import suppress
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from diarcore.audio.recording import ListedFile, Microphone, Recording
from diarcore.formats.tiers import one_line, tiers, to_ms
from diarcore.result import Result

MOST_LATE_S = 0.025  # ELAN can skip the start of a file, but not wait for it

_DOCUMENT = {
    "AUTHOR": "diar",
    "DATE": "1970-01-01T00:00:00Z",  # the schema demands one, and the same result must give the same bytes
    "FORMAT": "3.0",
    "VERSION": "3.0",
    "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
}
_TYPE = "default-lt"


def format_eaf(result: Result, media: dict[str, str] | None = None) -> str:
    """`media` is what `media_link` gives."""
    speakers = tiers(result)
    document = Element("ANNOTATION_DOCUMENT", _DOCUMENT)
    header = SubElement(document, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    if media:
        SubElement(header, "MEDIA_DESCRIPTOR", media)
    SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId").text = str(sum(map(len, speakers.values())))

    # Each edge has a slot of its own, so that dragging one turn in ELAN moves no other.
    order, slots = SubElement(document, "TIME_ORDER"), {}
    edges = sorted((edge, name) for name, spans in speakers.items() for span in spans for edge in span)
    for number, (edge, name) in enumerate(edges, 1):
        slots[edge, name] = f"ts{number}"
        SubElement(order, "TIME_SLOT", TIME_SLOT_ID=f"ts{number}", TIME_VALUE=str(edge))

    number = 0
    for name, spans in (speakers or {"speech": []}).items():
        tier = SubElement(document, "TIER", LINGUISTIC_TYPE_REF=_TYPE, PARTICIPANT=name if spans else "", TIER_ID=name)
        for start, end in spans:
            number += 1
            times = {"TIME_SLOT_REF1": slots[start, name], "TIME_SLOT_REF2": slots[end, name]}
            turn = SubElement(SubElement(tier, "ANNOTATION"), "ALIGNABLE_ANNOTATION", times, ANNOTATION_ID=f"a{number}")
            SubElement(turn, "ANNOTATION_VALUE").text = name
    SubElement(document, "LINGUISTIC_TYPE", GRAPHIC_REFERENCES="false", LINGUISTIC_TYPE_ID=_TYPE, TIME_ALIGNABLE="true")
    indent(document, "    ")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(document, encoding="unicode")}\n'


def media_link(result: Result, recording: Recording, folder: Path) -> dict[str, str] | None:
    """To the first file in use that holds time zero, for an EAF in `folder`. ELAN's URLs are not percent-encoded."""
    names = (source.name for source in recording.sources if isinstance(source, Path | ListedFile))
    paths = dict(zip(names, recording.files, strict=True))
    is_the_runs = any(microphone.file in paths for microphone in result.microphones)
    for microphone in result.microphones if is_the_runs else map(Microphone, paths):
        if microphone.dropped or microphone.file not in paths or microphone.offset_s > MOST_LATE_S:
            continue
        path = paths[microphone.file].resolve()
        link = {"MEDIA_URL": f"file:///{path.as_posix().lstrip('/')}", "MIME_TYPE": _mime_type(path)}
        with suppress(ValueError):  # on another drive
            relative = Path(os.path.relpath(path, folder.resolve())).as_posix()
            link["RELATIVE_MEDIA_URL"] = relative if relative.startswith("../") else f"./{relative}"
        if skipped := to_ms(-microphone.offset_s):
            link["TIME_ORIGIN"] = str(skipped)
        return {key: one_line(value) for key, value in link.items()}
    return None


def _mime_type(path: Path) -> str:
    """By Python's own table, so that it does not depend on the system's."""
    if path.suffix.lower() == ".wav":
        return "audio/x-wav"
    return "video/*" if (mimetypes.MimeTypes().guess_type(path.name)[0] or "").startswith("video/") else "audio/*"
