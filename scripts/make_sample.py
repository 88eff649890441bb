# /// script
# requires-python = ">=3.11"
# dependencies = [
#     "huggingface-hub",
#     "numpy==2.4.6",
#     "onnxruntime==1.32.0",
#     "piper-tts==1.8.0",
#     "pyroomacoustics==0.11.0",
#     "scipy==1.17.1",
#     "soundfile==0.14.0",
# ]
# ///
"""Make the synthetic sample meeting: three Piper voices in a simulated room with four microphones.

    uv run scripts/make_sample.py [FOLDER]

The versions are pinned because the audio depends on them. Two runs on one machine decode to the same samples;
the files' bytes differ, as libsndfile gives each Ogg stream a random serial number.
"""

import argparse
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnxruntime
import pyroomacoustics
import soundfile
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from piper import PiperConfig, PiperVoice
from scipy import signal

Samples = NDArray[np.float64]

SEED = 0
RATE_HZ = 16_000
RT60_S = 0.3
SNR_DB = 25.0
SENTENCE_GAP_S = 0.2
TAIL_S = 2.0
OPUS_COMPRESSION = 0.84  # libsndfile's scale: 0 is 256 kbit/s and 1 is 6 kbit/s
MAX_BYTES = 2_800_000

VOICES_REPO = "rhasspy/piper-voices"
VOICES = {
    "A": "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
    "B": "en/en_US/john/medium/en_US-john-medium.onnx",
    "C": "en/en_GB/cori/high/en_GB-cori-high.onnx",
}

ROOM_M = (6.0, 4.5, 2.7)
MICS_M = ((2.25, 1.90, 0.78), (3.70, 1.85, 0.78), (3.80, 2.60, 0.78), (2.35, 2.65, 0.78))
SEATS_M = {"A": (1.50, 2.15, 1.20), "B": (3.45, 1.15, 1.28), "C": (3.60, 3.35, 1.17)}

# Speaker, seconds since the previous turn ended (negative for an overlap), words.
DIALOGUE = (
    ("A", 2.0, "Right, let's get started. We move to the new office three weeks from Friday, and I'd like to leave "
               "today knowing who is doing what."),
    ("B", 0.6, "I can start with the movers. I have two quotes. The cheaper firm can only come in the afternoon, and "
               "the other one could be here by eight."),
    ("C", 0.4, "I would pay a little more for the morning. Last time we were still carrying chairs up the stairs long "
               "after it got dark."),
    ("A", 0.5, "How big is the difference, and does either of them bring boxes?"),
    ("B", 1.6, "About two hundred. But the morning crew lends us crates for a week, so we would save most of that on "
               "cardboard and tape anyway."),
    ("A", -0.5, "Then let's book the morning. Now, what about the network? Will we be able to work on Monday?"),
    ("C", 0.7, "Probably. The line goes in on the tenth, and I shall go over the next day to test it. My only worry is "
               "the small meeting room, which has just one socket, behind the door."),
    ("B", 0.3, "The electrician is coming to look at the kitchen lights. I could ask for two more sockets on the same "
               "visit."),
    ("C", 0.4, "Yes please, under the window if possible. I'll send you a drawing."),
    ("A", 2.6, "Good. The next thing on my list is the old furniture. We have six desks that won't fit, and that "
               "enormous green sofa in the hall."),
    ("C", 0.5, "The school across the road was asking for desks. I am rather fond of the sofa, though. Couldn't we "
               "find a corner for it somewhere?"),
    ("B", -0.6, "I measured it yesterday. It is four inches too long for the elevator, so whoever wants to keep it has "
                "to carry it up three floors."),
    ("C", 1.8, "In that case, I am sure the school would love a sofa as well."),
    ("A", 0.6, "That's settled, then. I will write to everyone this afternoon, and ask them to clear their shelves and "
               "take their plants home by the Wednesday."),
    ("B", 0.5, "And please tell them to leave the coffee machine alone. It goes on the truck last, and it comes off "
               "first."),
    ("A", 0.7, "Agreed. Thank you both, and let's meet again at the same time next week."),
)  # fmt: skip


@dataclass(frozen=True)
class Turn:
    speaker: str
    start: int  # in samples
    speech: Samples  # (n_samples,)

    @property
    def end(self) -> int:
        return self.start + len(self.speech)


def load_voice(name: str) -> PiperVoice:
    """A voice whose noise is seeded. PiperVoice.load takes no session options, so it cannot keep to one thread."""
    config = json.loads(Path(hf_hub_download(VOICES_REPO, f"{name}.json")).read_text(encoding="utf-8"))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    onnxruntime.set_seed(SEED)  # the graph's random nodes read it when the session is made
    session = onnxruntime.InferenceSession(
        hf_hub_download(VOICES_REPO, name), options, providers=["CPUExecutionProvider"]
    )
    return PiperVoice(session=session, config=PiperConfig.from_dict(config))


def trim(speech: Samples) -> Samples:
    """From the first to the last 10 ms frame that is within 35 dB of the loudest."""
    hop = RATE_HZ // 100
    power = np.mean(speech[: len(speech) // hop * hop].reshape(-1, hop) ** 2, axis=1)
    loud = np.flatnonzero(power > power.max() * 10 ** (-35 / 10))
    return speech[loud[0] * hop : (loud[-1] + 1) * hop]


def speak(voice: PiperVoice, words: str) -> Samples:
    """The words at unit power, with no silence at either end."""
    pieces: list[Samples] = []
    for chunk in voice.synthesize(words):
        sentence = trim(signal.resample_poly(chunk.audio_float_array.astype(np.float64), RATE_HZ, chunk.sample_rate))
        pieces += [sentence / sentence.std(), np.zeros(round(SENTENCE_GAP_S * RATE_HZ))]
    speech = np.concatenate(pieces[:-1])
    return speech / speech.std()


def converse() -> list[Turn]:
    voices = {speaker: load_voice(name) for speaker, name in VOICES.items()}
    turns: list[Turn] = []
    for speaker, gap_s, words in DIALOGUE:
        start = (turns[-1].end if turns else 0) + round(gap_s * RATE_HZ)
        turns.append(Turn(speaker, start, speak(voices[speaker], words)))
    return turns


def impulse_responses(seat_m: tuple[float, float, float]) -> list[Samples]:
    """From a seat to each microphone, by the image-source method."""
    pyroomacoustics.constants.set("num_threads", 1)
    absorption, max_order = pyroomacoustics.inverse_sabine(RT60_S, ROOM_M)
    room = pyroomacoustics.ShoeBox(
        ROOM_M, fs=RATE_HZ, materials=pyroomacoustics.Material(absorption), max_order=max_order
    )
    room.add_source(seat_m)
    room.add_microphone_array(np.transpose(MICS_M))
    room.compute_rir()
    return [by_source[0] for by_source in room.rir]


def record(turns: list[Turn]) -> Samples:
    """What the microphones hear, (n_mics, n_samples). The SNR is over the turns, and averaged over microphones."""
    responses = {speaker: impulse_responses(seat_m) for speaker, seat_m in SEATS_M.items()}
    audio = np.zeros((len(MICS_M), turns[-1].end + round(TAIL_S * RATE_HZ)))
    speaking = np.zeros(audio.shape[1], dtype=bool)
    for turn in turns:
        speaking[turn.start : turn.end] = True
        for channel, response in zip(audio, responses[turn.speaker], strict=True):
            heard = signal.fftconvolve(turn.speech, response)
            channel[turn.start : turn.start + len(heard)] += heard

    white = np.random.default_rng(SEED).standard_normal(audio.shape)
    noise = signal.lfilter([1.0], [1.0, -0.9], white)  # mostly low frequencies, like ventilation
    audio += noise * audio[:, speaking].std() / noise.std() * 10 ** (-SNR_DB / 20)
    return 0.7 * audio / np.abs(audio).max()  # headroom for the codec's overshoot


def write(folder: Path, audio: Samples, turns: list[Turn]) -> list[Path]:
    (folder / "meeting").mkdir(parents=True, exist_ok=True)
    mics = [folder / "meeting" / f"mic{number}.ogg" for number in range(1, len(audio) + 1)]
    for path, channel in zip(mics, audio, strict=True):
        soundfile.write(path, channel, RATE_HZ, subtype="OPUS", compression_level=OPUS_COMPRESSION)

    rttm, uem = folder / "meeting.rttm", folder / "meeting.uem"
    rttm.write_text(
        "".join(
            f"SPEAKER meeting 1 {turn.start / RATE_HZ:.3f} {len(turn.speech) / RATE_HZ:.3f} "
            f"<NA> <NA> {turn.speaker} <NA> <NA>\n"
            for turn in turns
        )
    )
    uem.write_text(f"meeting 1 0.000 {audio.shape[1] / RATE_HZ:.3f}\n")
    return [*mics, rttm, uem]


def main() -> None:
    parser = argparse.ArgumentParser(description="Make the synthetic sample meeting.")
    parser.add_argument("folder", nargs="?", type=Path, default=Path(__file__).resolve().parents[1] / "diarcore/sample")
    folder = parser.parse_args().folder

    turns = converse()
    audio = record(turns)
    n_bytes = sum(path.stat().st_size for path in write(folder, audio, turns))
    print(f"{folder}: {audio.shape[1] / RATE_HZ:.2f} s, {len(turns)} turns, {n_bytes:,} bytes")
    if n_bytes > MAX_BYTES:
        raise SystemExit(f"That is over {MAX_BYTES:,} bytes. Raise OPUS_COMPRESSION or shorten the dialogue.")


if __name__ == "__main__":
    main()
