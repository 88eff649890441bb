"""Long and wide recordings, and many short ones, made from the kit's meetings and kept beside them."""

import sys
from dataclasses import replace

import numpy as np
import soundfile
import soxr

from diarcore import read_rttm
from diarcore.labels import format_rttm
from kit import KIT, meetings


def write_labels(recording, turns, seconds):
    """Last, so that a recording with labels is whole."""
    recording.with_suffix(".uem").write_text(f"{recording.name} 1 0 {seconds}\n")
    recording.with_suffix(".rttm").write_text(format_rttm(recording.name, turns))


def cut(source, recording, start_s, seconds, microphones=None):
    """A part of a meeting, as a meeting of its own."""
    if recording.with_suffix(".rttm").exists():
        return recording
    recording.mkdir(parents=True, exist_ok=True)
    for file in sorted(source.iterdir())[:microphones]:
        rate = soundfile.info(file).samplerate
        soundfile.write(
            recording / file.name, soundfile.read(file, seconds * rate, start_s * rate, dtype="int16")[0], rate
        )
    turns = read_rttm(source.with_suffix(".rttm"))[source.name].turns
    moved = [replace(t, start_s=t.start_s - start_s, end_s=min(t.end_s - start_s, seconds)) for t in turns]
    if (music := source.with_suffix(".music.txt")).exists():
        rows = [line.split() for line in music.read_text().splitlines()]
        spans = [(max(float(a) - start_s, 0), min(float(b) - start_s, seconds), label) for a, b, label in rows]
        recording.with_suffix(".music.txt").write_text("".join(f"{a}\t{b}\t{what}\n" for a, b, what in spans if b > a))
    write_labels(recording, moved, seconds)
    return recording


def four_hours(options):
    """Eight channels at 48 kHz in one file of 11 GB."""
    source = meetings(options, options.seeds[0], ["array8"], 240) / "array8"
    file = source.with_name("48kHz") / "array8.rf64"
    if not file.exists():
        file.parent.mkdir(exist_ok=True)
        microphones = [soundfile.blocks(path, 1 << 20, dtype="float32") for path in sorted(source.iterdir())]
        resampler = soxr.ResampleStream(16000, 48000, 8, quality="MQ")
        with soundfile.SoundFile(part := file.with_suffix(".part"), "w", 48000, 8, "PCM_16", format="RF64") as out:
            for blocks in zip(*microphones, strict=True):
                out.write(resampler.resample_chunk(np.column_stack(blocks)))
        part.rename(file)
    return file, source.with_suffix(".rttm")


def wide(options):
    """Ten minutes from 24 microphones scattered on a table, and the same from the first 8."""
    folder = options.meetings / f"seed{options.seeds[0]}-wide"
    if not (folder / "table24.rttm").exists():
        sys.path.insert(0, str(KIT / "bench"))
        import make_meetings as make

        folder.mkdir(parents=True, exist_ok=True)
        make.SCENES["table24"] = make.Scene("scattered24")
        make.render("table24", KIT / "data", folder, options.seeds[0], 600)
    return folder / "table24", cut(folder / "table24", folder / "table8", 0, 600, 8)
