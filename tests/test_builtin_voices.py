"""The voice model that ships with the package."""

import numpy as np
import pytest
import soundfile
from diarcore._bundled.diar_neural.builtin_voices import Convolution, shipped_network
from scipy import signal

import diarcore
from diarcore.timeline import Spans
from synthetic import RATE, SHARED, babble, conversation, meeting, needs_shared, noise


def embed(samples):
    vector = shipped_network().embed(np.asarray(samples, np.float32))
    return vector / np.linalg.norm(vector)


def equal_error_rate(vectors, speakers):
    a, b = np.triu_indices(len(speakers), 1)
    same = np.equal(np.take(speakers, a), np.take(speakers, b))[np.argsort(-(vectors @ vectors.T)[a, b])]
    return np.maximum(1 - np.cumsum(same) / same.sum(), np.cumsum(~same) / (~same).sum()).min()


def in_a_room(samples, seed):
    """A reverberation time of 0.5 s, as much reverberant as direct sound, and noise 20 dB down."""
    response = noise(0.4, seed) * 10 ** (-6 * np.arange(round(0.4 * RATE)) / RATE)
    response[0] = np.linalg.norm(response)
    heard = signal.oaconvolve(samples, response)[: len(samples)]
    return heard + noise(len(heard) / RATE, seed, 0.1 * heard.std())


def test_a_convolution_is_its_definition():
    rng = np.random.default_rng(0)
    maps, weights, bias = (rng.standard_normal(shape, np.float32) for shape in [(14, 10, 2), (4, 3, 2, 5), 5])
    padded = np.pad(maps, ((0, 0), (1, 1), (0, 0)))
    slow = [
        [np.einsum("tfi,tfio->o", padded[t : t + 4, f : f + 3], weights) + bias for f in range(0, 10, 2)]
        for t in range(0, 11, 3)
    ]
    np.testing.assert_allclose(Convolution(weights, bias, (3, 2), 1)(maps), np.maximum(slow, 0), atol=1e-5)


def test_the_turns_of_a_run_are_told_apart():
    turns = conversation("ABCABC", turn_s=4)
    voices = diarcore.open_run(meeting(turns)[0], "auto_lite", sample_rate=RATE).feature("voices")
    stretches = [Spans.of([turn]) for turn in turns]
    vectors = voices.embed(stretches)
    assert equal_error_rate(vectors, [turn.speaker for turn in turns]) == 0
    assert voices.embed(stretches).tobytes() == vectors.tobytes()


@pytest.mark.parametrize("gain", [1e-4, 100])
def test_the_level_does_not_matter(gain):
    assert embed(gain * babble(3)) @ embed(babble(3)) > 0.9999


@pytest.mark.parametrize("samples", [[], [0.5], np.zeros(RATE), np.ones(RATE), noise(0.01), noise(10.001)])
def test_anything_has_an_embedding(samples):
    assert np.isfinite(embed(samples)).all()


def test_a_long_stretch_is_heard_whole():
    a, b = babble(20, "A"), babble(20, "B")
    both = embed(np.concatenate([a, b]))
    assert both @ embed(np.concatenate([b, a])) > 0.9999
    assert min(both @ embed(a), both @ embed(b)) > embed(a) @ embed(b)


@needs_shared
def test_unheard_readers_are_known_from_any_seat():
    pieces, readers = [], []
    for reader, path in enumerate(sorted((SHARED / "voices").glob("*.opus"))):
        for piece in soundfile.read(path, 25 * RATE, dtype="float32")[0].reshape(5, -1):
            pieces.append(embed(in_a_room(piece, seed=len(pieces))))
            readers.append(reader)
    assert equal_error_rate(np.array(pieces), readers) < 0.1
