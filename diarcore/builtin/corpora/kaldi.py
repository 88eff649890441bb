"""A Kaldi data folder: `wav.scp`, with an RTTM file or with `segments` and `utt2spk`."""

from collections import defaultdict
from pathlib import Path

from diarcore.builtin.corpora.listed import ManifestReader, from_recipe_folder, listed, refusal
from diarcore.corpus.model import Entry, Manifest
from diarcore.errors import InputError
from diarcore.labels import Labels
from diarcore.labels.lines import Line, contents, read_lines
from diarcore.timeline import Turn

RTTM_NAMES = "rttm", "ref.rttm", "rttm.annotation"


class Kaldi(ManifestReader):
    """A Kaldi data folder, or its wav.scp. Commands in it are never run."""

    name = "kaldi"

    def read_manifest(self, path: Path) -> Manifest | None:
        if not path.is_dir() and path.suffix.lower() != ".scp":
            return None
        files = {file.name.lower(): file for file in contents(path if path.is_dir() else path.parent)[0]}
        if (scp := files.get("wav.scp") if path.is_dir() else path) is None:
            return None
        rttms, uems, segments = (
            [files[name] for name in names if name in files] for names in (RTTM_NAMES, ["uem"], ["segments", "utt2spk"])
        )
        notes: tuple[str, ...] = ()
        try:
            references = _references(*segments) if len(segments) == 2 and not rttms else {}
        except InputError as error:  # the audio can still be diarized, and scored against --reference
            references, notes = {}, (f"Passed over {error}",)
        entries = []
        for name, line in _by_key(scp).items():
            if len(line.fields) < 2:
                raise line.error("expected an id and a path, as in 'meeting audio/meeting.wav'.")
            text, where = line.text.split(maxsplit=1)[1].strip(), f"{scp}, line {line.number}"
            refused = refusal(where, name, text)
            recording = listed(name, [] if refused else [from_recipe_folder(text, scp)], references.get(name))
            entries.append(Entry(recording, self.name, where=where, error=refused))
        turns_from = tuple(segments) if references else ()
        return Manifest(tuple(entries), (scp, *segments), turns_from, tuple(rttms[:1]), tuple(uems), notes)


def _by_key(path: Path) -> dict[str, Line]:
    lines: dict[str, Line] = {}
    for line in read_lines(path):
        if (first := lines.setdefault(line.fields[0], line)).fields != line.fields:
            raise line.error(f"'{line.fields[0]}' is on line {first.number} too. Keep one.")
    return lines


def _references(segments: Path, utt2spk: Path) -> dict[str, Labels]:
    """None at all if `utt2spk` names no people: diarization recipes give the recording there, or the utterance."""
    speakers = _by_key(utt2spk)
    turns: defaultdict[str, list[Turn]] = defaultdict(list)
    named = False
    for utterance, line in _by_key(segments).items():
        line.require_fields((4, 5), "utterance meeting 12.5 15.75")
        start_s, end_s = line.seconds(2, "start"), line.seconds(3, "end")
        if end_s < start_s:
            raise line.error(f"the end, {line.fields[3]}, is before the start. Write the time at which it ends.")
        if utterance not in speakers:
            raise line.error(f"'{utterance}' is not in {utt2spk}.")
        speakers[utterance].require_fields((2,), "utterance Ann")
        speaker = speakers[utterance].fields[1]
        named |= speaker not in (utterance, line.fields[1])
        turns[line.fields[1]].append(Turn(start_s, end_s, speaker))
    return {name: Labels(tuple(own)) for name, own in turns.items()} if named else {}
