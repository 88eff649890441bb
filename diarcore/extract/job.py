"""One recording, from its run to its clips on the disk."""

from dataclasses import replace

from diarcore.components import Detector
from diarcore.extract import cutting
from diarcore.extract.choose import choose
from diarcore.extract.folder import Clip, claim, saved_recipe, store
from diarcore.extract.microphones import best_microphones
from diarcore.extract.rules import Rules
from diarcore.output import OutputFolder
from diarcore.pipeline import finish
from diarcore.run import Run


def extract_run(run: Run, rules: Rules, music: Detector | None, out: OutputFolder) -> list[Clip]:
    """Writes the recording's own folder, and not the manifest."""
    recording = run.recording  # within a step, reading its files would make the run count as unrepeatable
    id = recording.id
    folder = out.inside(id)
    channels = run.channels  # first, as it says best why a file cannot be read
    origin = claim(folder, recording.files)
    result = finish(run)
    if music and result.turns:
        with run.step(music.name):
            result = replace(result, regions=(*result.regions, *music(run)))
    with run.step("choose clips"):
        turns = choose(result, run, rules)
        if rules.beamformed and run.recipe.beamform and len(channels.used) > 1:
            sources = dict.fromkeys(turns, run.recipe.beamform.name)
            cuts = cutting.from_signal(run.enhanced, turns)
        else:
            if rules.beamformed:
                run.note("One microphone, so no beamformer: the clips are its own samples.")
            heard = {turn: best for turn, best in zip(turns, best_microphones(turns, run), strict=True) if best}
            sources = {turn: microphone.name for turn, microphone in heard.items()}
            cuts = cutting.from_microphones(recording, heard)
    clips = {turn: Clip.of(id, turn, source) for turn, source in sources.items()}
    with run.step("cut clips"):
        contents = ((clips[turn], cutting.wav(samples, rate)) for turn, rate, samples in cuts)
        store(folder, origin, saved_recipe(run.recipe, rules), list(clips.values()), contents, run.note)
    if result.turns and not clips:
        run.note(f"No clips: no speech is clean, and between pauses, for {rules.min_s:g} to {rules.max_s:g} s.")
    return list(clips.values())
