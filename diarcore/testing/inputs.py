"""What components are given, made to order."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from numpy.typing import ArrayLike

from diarcore.api import open_run
from diarcore.audio.recording import Microphone
from diarcore.audio.signal import RATE, Samples
from diarcore.clusters import Cluster, Scores
from diarcore.labels import format_rttm
from diarcore.numerics.gmm import Gmm, moments
from diarcore.pairs import Pairs
from diarcore.recipe.load import Settings
from diarcore.result import Result, Speaker
from diarcore.run import Run
from diarcore.timeline import Region, Spans, Turn


def open_array(samples: ArrayLike, settings: Settings | None = None, **options: Any) -> Run:
    """A run over samples at 16 kHz. It takes the keywords of `diarcore.open_run`."""
    return open_run(np.asarray(samples), sample_rate=RATE, settings=settings or {}, **options)


def write_meeting(folder: Path, samples: Samples, turns: Sequence[Turn] = ()) -> Path:
    """Makes the folder, with mic1.wav, mic2.wav... in it. Any turns go in an RTTM file beside it, as in a corpus."""
    folder.mkdir(parents=True)
    for n, channel in enumerate(np.atleast_2d(samples), 1):
        soundfile.write(folder / f"mic{n}.wav", channel, RATE)
    if turns:
        folder.with_name(f"{folder.name}.rttm").write_text(format_rttm(folder.name, turns), "utf-8")
    return folder


def make_result(turns: Sequence[Turn], id: str = "meeting") -> Result:
    """As if a run on one microphone had found these turns."""
    counts = Counter(turn.speaker for turn in sorted(turns))
    talk_s = {name: round(Spans.of(turn for turn in turns if turn.speaker == name).duration_s, 3) for name in counts}
    return Result(
        id=id,
        name=id,
        duration_s=max((turn.end_s for turn in turns), default=0) + 1.5,
        speakers=tuple(Speaker(name, talk_s[name], count) for name, count in counts.items()),
        turns=tuple(sorted(turns)),
        regions=tuple(Region(start_s, end_s, "speech") for start_s, end_s in Spans.of(turns)),
        microphones=(Microphone(f"{id}.wav"),),
    )


def make_pairs(xcorr: Mapping[tuple[int, int], float]) -> Pairs:
    """From each pair's channels and xcorr: {(0, 1): 0.8, (0, 2): 0.3}."""
    return Pairs(np.array(list(xcorr), np.intp).reshape(-1, 2), np.array(list(xcorr.values()), np.float64))


def make_cluster(speaker: str, n_frames: int = 500, seed: int = 0) -> Cluster:
    """Frames of 19 dimensions, drawn from eight sounds that the speaker's name decides, and two Gaussians on them."""
    own, rng = np.random.default_rng(list(speaker.encode())), np.random.default_rng(seed)
    sounds = own.standard_normal(19) + 0.4 * own.standard_normal((8, 19))
    data = moments(rng.choice(sounds, n_frames) + 0.4 * rng.standard_normal((n_frames, 19)))
    return Cluster((data,), (Gmm.fit(data, 2, floor=0.01),), (1.0,))


def make_scores(turns: Sequence[Turn], margin: float = 2.0, seed: int = 0) -> Scores:
    """A frame for each 20 ms of the turns, and a cluster for each speaker in order of first speech.

    The true speaker's log-likelihood is `margin` over the others', and all have noise of deviation 1.
    """
    hop_s, speakers = 0.02, list(dict.fromkeys(turn.speaker for turn in sorted(turns)))
    times_s = np.arange(hop_s / 2, max(turn.end_s for turn in turns), hop_s)
    times_s = times_s[Spans.of(turns).contains(times_s)]
    truth = np.stack([Spans.of(t for t in turns if t.speaker == name).contains(times_s) for name in speakers], axis=1)
    scores = margin * truth + np.random.default_rng(seed).standard_normal(truth.shape) - 30
    return Scores(scores.astype(np.float32), times_s, hop_s)
