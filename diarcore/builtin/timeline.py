"""Times on the clock of one of the recording's files, such as the video that the result will go with."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

from pydantic import Field

from diarcore.audio.recording import Channels, Microphone
from diarcore.audio.signal import Moved, Track, stretched, to_samples
from diarcore.components import Aligner
from diarcore.errors import InputError, UsageError
from diarcore.recipe import Recipe
from diarcore.run import Run


class Timeline(Aligner):
    """Gives times on one file's clock, and leaves out what was recorded before that file starts."""

    name = "timeline"

    file: str = Field(min_length=1)
    """The name of one of the recording's files."""

    def check(self, recipe: Recipe) -> None:
        if recipe.align[-1] is not self:
            raise ValueError("timeline must be the last of the aligners")

    def __call__(self, channels: Channels, run: Run) -> Channels:
        chosen = self._find(channels, run)
        if not (chosen.offset_s or chosen.drift_ppm):
            return channels
        factor = 1 + chosen.drift_ppm * 1e-6
        cut = to_samples(chosen.offset_s)

        def place(track: Track) -> Track:
            track = Moved(track, delay=-cut)
            return stretched(track, factor) if chosen.drift_ppm else track

        def retime(microphone: Microphone) -> Microphone:
            offset_s = round((microphone.offset_s - chosen.offset_s) * factor, 7)
            drift_ppm = round((microphone.drift_ppm - chosen.drift_ppm) / factor, 4)
            return replace(microphone, offset_s=offset_s, drift_ppm=drift_ppm)

        tracks = list(run.map(place, channels.signal.tracks))
        left_out = f"; the {chosen.offset_s:.2f} s recorded before it starts are left out" if cut > 0 else ""
        run.note(f"Times are on the clock of {chosen.file}{left_out}.")
        early = {c: f"ends before {chosen.file} starts" for c, track in enumerate(tracks) if not track.n_samples}
        for c, reason in early.items():
            run.note(f"Left out {channels.used[c].name}: {reason}.")
        return channels.retimed(tracks, [retime(microphone) for microphone in channels.used]).without(early)

    def _find(self, channels: Channels, run: Run) -> Microphone:
        microphones = channels.used + channels.dropped
        own = [microphone for microphone in microphones if microphone.file == Path(self.file).name]
        if not own:
            files = ", ".join(dict.fromkeys(microphone.file for microphone in microphones))
            raise InputError(f"{run.recording.id}: the timeline is {self.file}, which is not among its files: {files}.")
        placed = [microphone for microphone in own if not microphone.dropped or microphone.original]
        if not placed and any(microphone.offset_s or microphone.drift_ppm for microphone in channels.used):
            raise InputError(
                f"{run.recording.id}: {own[0].file} is {own[0].dropped}, so nothing tells when it started. "
                f"Take the timeline from another file, such as {channels.used[0].file}."
            )
        return (placed or own)[0]


def with_timeline(recipe: Recipe, file: str | PathLike[str] | None) -> Recipe:
    """The recipe with this file's clock in place of any that it names."""
    if file is None:
        return recipe
    if not Path(file).name:
        raise UsageError("The timeline is one of the recording's files, such as camera.mp4.")
    others = (aligner for aligner in recipe.align if not isinstance(aligner, Timeline))
    return recipe.model_copy(update={"align": (*others, Timeline(file=Path(file).name))})
