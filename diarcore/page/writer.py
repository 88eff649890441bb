"""The page as a recipe's writer."""

from pathlib import Path

from diarcore.audio.recording import Recording
from diarcore.components import Writer
from diarcore.result import Result


class Html(Writer):
    """A page on which to see the result, listen to it and correct its speakers."""

    name = "html"
    suffix = ".html"

    def __call__(self, result: Result) -> str:
        return self.render(result, Recording(result.id, result.name, ()), Path())

    def render(self, result: Result, recording: Recording, folder: Path) -> str:
        from .document import render
        from .material import Material, audio_of

        material = Material(audio_of(result, recording), recording.reference, recording.uem, recording.transcript)
        return render(result, material, folder)


WRITERS: list[type] = [Html]
