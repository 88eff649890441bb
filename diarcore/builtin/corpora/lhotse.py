"""lhotse's manifests: recordings with their supervisions, or cuts. JSON or JSON Lines, gzipped or not."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Annotated, Any, TypeVar
from unicodedata import normalize

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from diarcore.audio.recording import ListedFile, Source
from diarcore.builtin.corpora.listed import ManifestReader, from_recipe_folder, listed, not_a_file
from diarcore.corpus.model import Entry, Manifest
from diarcore.errors import InputError, UsageError
from diarcore.labels import Labels
from diarcore.labels.ids import some
from diarcore.labels.lines import contents
from diarcore.limits import MAX_TIME_S
from diarcore.text import parse_json, read_text
from diarcore.timeline import Spans, Turn

SUFFIX = r"\.jsonl?(\.gz)?"
NAME = re.compile(rf"(?P<corpus>.*[_.-])?(?P<kind>recordings|supervisions|cuts)([_.-](?P<part>.+?))??{SUFFIX}", re.I)
NOT_FILES = {"command": "a shell command", "url": "a URL"}

Name = Annotated[str, AfterValidator(lambda name: normalize("NFC", name))]
Seconds = Annotated[float, Field(ge=0, lt=MAX_TIME_S)]
Items = Iterable[tuple[str, Any]]  # each with where it is


class Item(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True)


class Audio(Item):
    type: str
    channels: list[int]
    source: str


class Record(Item):
    id: Name
    sources: list[Audio]
    channel_ids: list[int] | None = None
    transforms: list[dict[str, Any]] | None = None


class Supervision(Item):
    recording_id: Name
    start: float = Field(gt=-MAX_TIME_S, lt=MAX_TIME_S)
    duration: Seconds
    speaker: Name | None = None


class Cut(Item):
    start: Seconds
    duration: Seconds
    channel: int | list[int]
    recording: Record
    supervisions: list[Supervision] = Field(default_factory=list)


T = TypeVar("T", bound=Item)


class Lhotse(ManifestReader):
    """lhotse's recordings and supervisions, or cuts: a file or their folder. Commands and URLs are never followed."""

    name = "lhotse"

    def read_manifest(self, path: Path) -> Manifest | None:
        if path.is_dir():
            files = _of_kind(path, "recordings") or _of_kind(path, "cuts")
        else:
            files = [_sibling(path, "supervisions", "recordings") or path] * bool(
                re.search(f"(?i){SUFFIX}$", path.name)
            )
        if not files:
            return None
        entries: dict[str, Entry] = {}
        read, turns_from = list(files), []
        for file in files:
            rest = _items(file)
            items = chain(head := list(islice(rest, 1)), rest)
            if head and isinstance(head[0][1], dict) and {"supervisions", "tracks"} & head[0][1].keys():
                found, labels = _from_cuts(file, items), file
            else:
                labels = _sibling(file, "recordings", "supervisions") or file
                found = _from_recordings(file, items, _items(labels) if labels != file else [])
            part = (match := NAME.fullmatch(file.name)) and match["part"]
            for entry in found:
                if (first := entries.get(entry.recording.name)) is not None:
                    raise UsageError(
                        f"'{entry.recording.name}' is both at {first.where} and at {entry.where}. "
                        "Name one manifest that lists it once."
                    )
                entries[entry.recording.name] = replace(entry, splits=(part,) if part else ())
            read.append(labels)
            turns_from += [labels] * any(entry.recording.reference for entry in found)
        return Manifest(tuple(entries.values()), tuple(read), tuple(turns_from))


def _of_kind(folder: Path, kind: str) -> list[Path]:
    return [file for file in contents(folder)[0] if (m := NAME.fullmatch(file.name)) and m["kind"].lower() == kind]


def _sibling(file: Path, kind: str, other_kind: str) -> Path | None:
    """If the file is of `kind`, the one of `other_kind` for the same corpus and part."""
    if not (own := NAME.fullmatch(file.name)) or own["kind"].lower() != kind:
        return None
    matches = ((other, NAME.fullmatch(other.name)) for other in _of_kind(file.parent, other_kind))
    return next((other for other, m in matches if m and m.group("corpus", "part") == own.group("corpus", "part")), None)


def _items(path: Path) -> Iterator[tuple[str, Any]]:
    text = read_text(path)
    if re.match(r"\s*\[", text):
        yield from ((f"{path}, item {n}", item) for n, item in enumerate(parse_json(text, path), 1))
    else:
        for number, line in enumerate(text.split("\n"), 1):
            if line.strip():
                yield f"{path}, line {number}", parse_json(line, path, number)


def _parsed(model: type[T], where: str, item: Any) -> T:
    try:
        return model.model_validate(item)
    except ValidationError as error:
        first = error.errors()[0]
        key, what = ".".join(map(str, first["loc"])), {Record: "recording", Cut: "cut"}.get(model)
        problem = f"{key}: {first['msg']}".lstrip(": ").lower()
        raise InputError(f"{where}: this is not a lhotse {what or 'supervision'} ({problem}).") from None


def _from_recordings(file: Path, items: Items, labels: Items) -> list[Entry]:
    said: defaultdict[str, list[tuple[float, Supervision]]] = defaultdict(list)
    for where, item in labels:
        supervision = _parsed(Supervision, where, item)
        said[supervision.recording_id].append((0.0, supervision))
    records = [(where, _parsed(Record, where, item)) for where, item in items]
    return [_entry(file, where, record, record.channel_ids, said[record.id]) for where, record in records]


def _from_cuts(file: Path, items: Items) -> list[Entry]:
    """A recording's cuts together give its channels, its reference and its UEM."""
    groups: defaultdict[str, list[tuple[str, Cut]]] = defaultdict(list)
    entries = []
    for where, item in items:
        if isinstance(item, dict) and "id" in item and "recording" not in item:
            error = InputError(
                f"{where}: {item['id']}: only a cut of one recording can be used, not a mix or features."
            )
            entries.append(Entry(listed(str(item["id"])), Lhotse.name, where=where, error=error))
        else:
            cut = _parsed(Cut, where, item)
            groups[cut.recording.id].append((where, cut))
    for group in groups.values():
        cuts = [cut for _, cut in group]
        channels = [c for cut in cuts for c in ([cut.channel] if isinstance(cut.channel, int) else cut.channel)]
        said = [(cut.start, supervision) for cut in cuts for supervision in cut.supervisions]
        entry = _entry(file, group[0][0], cuts[0].recording, channels, said)
        uem = Spans((cut.start, round(cut.start + cut.duration, 6)) for cut in cuts)
        entries.append(replace(entry, recording=replace(entry.recording, uem=uem)))
    return entries


def _entry(
    file: Path, where: str, record: Record, channels: Sequence[int] | None, said: Sequence[tuple[float, Supervision]]
) -> Entry:
    """`said` has each supervision with the time that it counts from."""

    def failed(error: InputError) -> Entry:
        return Entry(listed(record.id), Lhotse.name, where=where, error=error)

    if changes := [str(t.get("name")) for t in record.transforms or () if t.get("name") != "Resample"]:
        return failed(InputError(f"{where}: {record.id}: diar does not apply lhotse's transforms ({some(changes)})."))
    sources: list[Source] = []
    wanted = set(channels or ())
    for audio in record.sources:
        kept = tuple(n for n, channel in enumerate(audio.channels, 1) if channels is None or channel in wanted)
        if kept and audio.type != "file":
            return failed(not_a_file(where, record.id, NOT_FILES.get(audio.type, f"of the type '{audio.type}'")))
        if kept:
            path = from_recipe_folder(audio.source, file)
            sources.append(path if len(kept) == len(audio.channels) else ListedFile(path, path.name, kept))
    turns = [Turn(round(at + s.start, 6), round(at + s.start + s.duration, 6), s.speaker or "") for at, s in said]
    reference = Labels(tuple(dict.fromkeys(turns))) if turns and all(turn.speaker for turn in turns) else None
    return Entry(listed(record.id, sources, reference), Lhotse.name, where=where)
