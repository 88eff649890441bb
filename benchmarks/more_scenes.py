"""Scenes that the kit lacks, made from its generator's parts: `python benchmarks/more_scenes.py OUT SEED`."""

import sys
import tempfile
from pathlib import Path

import numpy as np

from kit import KIT

SCENES = {
    "solo8": "one speaker; a circle",
    "lectern8": "four speakers who all speak from one spot; a circle",
    "call4": "a track each, with no bleed",
    "crowd24": "24 speakers round one table, 12 s each; a circle",
    "crowd50": "50 speakers, 12 s each; one studio microphone",
}


def brief_turns(rng, folder, seconds, talkers):
    """Three turns each, in any order: a reader of the crowd has little more to say than that."""
    turns, clock = [], 1.0
    for talker in rng.permutation(np.repeat(np.arange(talkers), 3)):
        turns.append((clock, clock + rng.uniform(3, 5), int(talker)))
        clock = turns[-1][1] + rng.uniform(-0.3, 1)
    return [turn for turn in turns if turn[1] < seconds]


def render(out, seed):
    sys.path.insert(0, str(KIT / "bench"))
    import make_meetings as make

    excerpt, acoustics, data = make.excerpt, make.acoustics, KIT / "data"

    def monologue(rng, folder, seconds, talkers):
        return [(start, start + rng.uniform(4, 9.5), 0) for start in np.arange(1, seconds - 10, 10)]

    def lectern(rng, scene, kit):
        seats, fan, microphones = acoustics(rng, make.Scene("circle", talkers=1), kit)
        return seats * scene.talkers, fan, microphones

    def call(rng, scene, kit):
        return [[track[:, None]] for track in np.eye(scene.talkers, dtype=np.float32)], None, None

    with tempfile.TemporaryDirectory() as temporary:
        crowd = Path(temporary)
        (crowd / "voices").mkdir()
        for path in (data / "crowd").iterdir():
            if len(make.Reader(np.random.default_rng(0), path).onsets):  # the generator starts each turn after a pause
                (crowd / "voices" / path.name).symlink_to(path)
        (crowd / "sounds").symlink_to(data / "sounds")
        for name, scene, turns, room, kit, seconds in [
            ("solo8", make.Scene("circle", talkers=1), monologue, acoustics, data, 300),
            ("lectern8", make.Scene("circle"), excerpt, lectern, data, 600),
            ("call4", make.Scene("call", snr_db=35), excerpt, call, data, 600),
            ("crowd24", make.Scene("circle", talkers=24), brief_turns, acoustics, crowd, 24 * 13.5),
            ("crowd50", make.Scene("studio", talkers=50, snr_db=30), brief_turns, acoustics, crowd, 50 * 13.5),
        ]:
            make.SCENES[name], make.excerpt, make.acoustics = scene, turns, room
            make.render(name, kit, out, seed, seconds)


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    render(Path(sys.argv[1]), int(sys.argv[2]))
