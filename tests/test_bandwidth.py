"""The bandwidth of the sound, and the stand-in for its top."""

import numpy as np
import pytest
import soundfile
import soxr
from diarcore._bundled.diar_neural.bandwidth import TOP_GAIN, bandwidth_hz, with_top

import diarcore
from diarcore.audio.signal import Signal
from synthetic import RATE, SHARED, needs_shared, noise


@pytest.mark.parametrize(("rate", "edge_hz"), [(8000, 4000), (RATE, 8000), (44100, 7600), (48000, 7600)])
def test_the_edge_is_found_in_the_sound(rate, edge_hz):
    sound = noise(3) if rate == RATE else soxr.resample(soxr.resample(noise(3), RATE, rate), rate, RATE)
    assert bandwidth_hz(Signal.from_array(sound)) == edge_hz


def test_a_tone_is_mirrored_and_the_rest_is_left():
    tones = np.sin(2 * np.pi * np.outer([1000, 7200], np.arange(RATE)) / RATE).sum(axis=0).astype(np.float32)
    added = abs(np.fft.rfft(with_top(tones) - tones)) / (RATE / 2)
    assert added[7800] == pytest.approx(TOP_GAIN, abs=0.1)
    assert np.delete(added, 7800).max() < 0.1


@needs_shared
def test_as_much_real_speech_is_heard_at_48_khz():
    sound = soundfile.read(SHARED / "real" / "ES2002a" / "ES2002a.flac", 120 * RATE, dtype="float32")[0]
    usual, resampled = (
        diarcore.open_run(audio, "auto_lite", sample_rate=rate).feature("local_speakers").counts.values > 0.5
        for audio, rate in [(sound, RATE), (soxr.resample(sound, RATE, 48000), 48000)]
    )
    assert (usual != resampled).mean() < 0.01
