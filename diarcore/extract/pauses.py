"""Phrases: the sound between pauses. A clip is whole phrases, so it neither begins nor ends inside a word."""

import numpy as np
from numpy.typing import NDArray

from diarcore.audio.signal import RATE, Signal, blocks
from diarcore.run import Run
from diarcore.timeline import Spans, stretches

HOP, WINDOW = 160, 320
HOP_S = HOP / RATE
BANDS_HZ = 100, 1000, 8000  # a hum such as /m/ is in the first band, a hiss such as /s/ in the second
MIN_PAUSE_S = 0.12  # longer than the closure of a /p/, /t/ or /k/
MIN_LULL_S = 0.2  # longer than an /f/
MIN_SOUND_S = 0.04  # a click does not end a pause
CONTEXT = 200  # frames: peaks and floors are found in five blocks of this length
# Quiet is this many dB under the speech's peaks; or, in noise or echo, under this share of the way up from the floor.
PAUSE = 32, 0.25
LULL = 21, 0.35  # a breath, or a dying echo
STEADY_DB = 4  # steady noise wanders this far over its floor
DEEPEST_DB = 70  # digital silence is taken for a floor this far down

Levels = NDArray[np.float32]


def band_levels(signal: Signal, run: Run, hop: int = HOP) -> Levels:
    """(n_frames, n_channels, 2) in dB, in 20 ms every `hop` samples."""
    window = np.hanning(WINDOW + 2)[1:-1].astype(np.float32)
    edges = [hz * WINDOW // RATE for hz in BANDS_HZ[:-1]]

    def measure(frames: range) -> Levels:
        samples = signal.read_frames(frames, hop, WINDOW)
        spectra = np.fft.rfft(np.lib.stride_tricks.sliding_window_view(samples, WINDOW, axis=1)[:, ::hop] * window)
        return np.add.reduceat(spectra.real**2 + spectra.imag**2, edges, axis=2).swapaxes(0, 1)

    power = np.concatenate(list(run.map(measure, blocks(signal.n_frames(hop), 500))))
    return 10 * np.log10(power + power.mean(axis=0) * np.float32(10 ** (-DEEPEST_DB / 10)) + np.float32(1e-30))


def find_phrases(levels: Levels) -> Spans:
    """From one channel's (n_frames, n_bands) levels. A lull that holds no pause is cut where it is quietest."""
    over_db = _over_quiet_db(levels, *PAUSE)
    phrases = _sounds(over_db > 0, MIN_PAUSE_S)
    lulls_s = _sounds(_over_quiet_db(levels, *LULL) > 0, MIN_LULL_S).edges_s[1:-1].reshape(-1, 2)
    unbroken = time_in(phrases, lulls_s) > np.diff(lulls_s)[:, 0] - HOP_S / 2
    width, cuts = round(MIN_PAUSE_S / HOP_S), []
    for start, stop in np.rint(lulls_s[unbroken] / HOP_S).astype(int).tolist():
        start += int(np.convolve(over_db[start:stop], np.ones(width), "valid").argmin())
        cuts.append((start * HOP_S, (start + width) * HOP_S))
    return phrases - Spans(cuts)


def _over_quiet_db(levels: Levels, under_peak_db: float, over_floor: float) -> Levels:
    """(n_frames,): in the band that is farthest from quiet."""
    over_db = np.empty(len(levels), np.float32)
    for block in blocks(len(levels), CONTEXT):
        around = levels[max(block.start - 2 * CONTEXT, 0) : block.stop + 2 * CONTEXT]
        floor, peak = np.percentile(around, [5, 95], axis=0)
        quiet = np.maximum(peak - under_peak_db, floor + np.maximum(over_floor * (peak - floor), STEADY_DB))
        over_db[block.start : block.stop] = (levels[block.start : block.stop] - quiet).max(axis=1)
    return over_db


def _sounds(on: NDArray[np.bool_], min_gap_s: float) -> Spans:
    long = ((start, stop) for start, stop in stretches(on) if on[start] and stop - start >= round(MIN_SOUND_S / HOP_S))
    return bridged(Spans((start * HOP_S, stop * HOP_S) for start, stop in long), min_gap_s - HOP_S / 2)


def widened(spans: Spans, by_s: float) -> Spans:
    return Spans((start_s - by_s, end_s + by_s) for start_s, end_s in spans)


def bridged(spans: Spans, gap_s: float) -> Spans:
    """Without the gaps that are no longer than this."""
    gaps = spans.edges_s[1:-1].reshape(-1, 2).tolist()
    return spans | Spans((start_s, end_s) for start_s, end_s in gaps if end_s - start_s <= gap_s)


def time_in(spans: Spans, edges_s: NDArray[np.float64]) -> NDArray[np.float64]:
    """How many seconds of each of the (n, 2) stretches lie in the spans."""
    if not spans:
        return np.zeros(len(edges_s))
    steps_s = np.diff(spans.edges_s, prepend=spans.edges_s[0])
    steps_s[::2] = 0
    return np.diff(np.interp(edges_s, spans.edges_s, np.cumsum(steps_s)), axis=1)[:, 0]
