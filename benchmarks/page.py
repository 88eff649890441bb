"""What the page adds to a run, and how the page of a four-hour recording loads and draws. It needs Chromium."""

import random
import shutil
import statistics
import sys
import time
from dataclasses import replace

import soundfile
from playwright.sync_api import sync_playwright

from diarcore import Turn
from diarcore.audio.recording import Recording
from diarcore.labels import Labels
from diarcore.page.writer import Html
from diarcore.result import DelayTrack
from diarcore.stored import from_turns
from diarcore.transcripts.model import Segment, Transcript, Word
from kit import main, meetings, row, run, target

FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
FLAGS += ["--disable-component-update", "--disable-sync"]

# The page's share is far less than the spread between runs, so it is timed inside one: the tracks, the page with its
# imports, and the whole JSON file, which holds the tracks.
TIMED_RUN = """
import atexit, os, sys, time
os.environ["OPENBLAS_NUM_THREADS"] = "1"
from diarcore import cli, pipeline
from diarcore.page.writer import Html
from diarcore.result import Result

spent = []

def clocked(owner, name):
    function = getattr(owner, name)
    def timed(*arguments):
        start = time.process_time()
        value = function(*arguments)
        spent.append(time.process_time() - start)
        return value
    setattr(owner, name, timed)

for owner, name in (pipeline, "listen_to"), (pipeline, "delay_tracks"), (Html, "render"), (Result, "to_json"):
    clocked(owner, name)
atexit.register(lambda: print(sum(spent), time.process_time()))
cli.main()
"""

FRAMES = """async (step) => {
    const [times, act] = [[], {
        pan: (n) => view.show(n * 20_000, view.total * 0.8),
        zoom: (n) => view.show(view.total / 3, view.total * 0.94 ** n),
        lanes: (n) => { view.show(0, view.total); $("scroller").scrollTop = 6 * n; },
        text: (n) => ($("segments").scrollTop = 400 * n),
    }[step]];
    let before = await new Promise(requestAnimationFrame);
    for (let n = 0; n < 120; n++) {
        act(n);
        const now = await new Promise(requestAnimationFrame);
        times.push(now - before);
        before = now;
    }
    return times;
}"""
GESTURES = {
    "pan": "pan, 80% in view",
    "zoom": "zoom from all to 9 s",
    "lanes": "scroll the lanes",
    "text": "scroll the text",
}


def overhead(scratch, options):
    whole = meetings(options, options.seeds[0], ["array8"])
    (short := scratch / "short" / "array8").mkdir(parents=True)
    for file in (whole / "array8").iterdir():
        rate = soundfile.info(file).samplerate
        soundfile.write(short / file.name, soundfile.read(file, frames=30 * rate)[0], rate)
    row("Recipe", "Audio", "Run, CPU s", "Page, CPU ms", "Added, %")
    shares = []
    for recipe in ("auto", "rt09_xcorrpairs"):
        for label, audio in (("30 s", short), ("10 min", whole / "array8")):
            labels = "--reference", whole / "array8.rttm"
            command = (
                sys.executable,
                "-c",
                TIMED_RUN,
                "recipe",
                recipe,
                audio,
                *labels,
                "--out",
                scratch / "out",
                "--redo",
            )
            runs = [tuple(map(float, run(*command).split()[-2:])) for _ in range(3)]
            page_s, all_s = map(statistics.median, zip(*runs, strict=True))
            shares.append(100 * page_s / (all_s - page_s))
            row(recipe, label, all_s, 1000 * page_s, shares[-1])
    target("the most that the page adds to a run, %", max(shares), 5)


def long_page(folder):
    """Four hours of made-up turns by 50 speakers, with a reference, four delay tracks and over 40,000 words."""
    rng, turns, truth, segments, at = random.Random(0), [], [], [], 0.0
    while at < 4 * 3600 - 10:
        end, speaker = at + rng.uniform(0.3, 4), min(rng.randrange(50), rng.randrange(70))
        turns.append(Turn(round(at, 3), round(end, 3), f"speaker{speaker + 1}"))
        truth.append(Turn(at + rng.uniform(0, 0.2), end + rng.uniform(0, 0.2), str(speaker + (rng.random() < 0.1))))
        starts = [at + 0.3 * n for n in range(int((end - at) / 0.3))]
        words = tuple(Word(rng.choice(["so", "the", "budget", "maybe", "next", "week"]), s, s + 0.25) for s in starts)
        segments.append(Segment(at, end, " ".join(word.text for word in words), words))
        at = end + rng.uniform(-0.25, 0.4)
    points = turns[::3]
    delays = [
        DelayTrack(
            "mic1.wav",
            f"mic{pair}.wav",
            tuple(turn.start_s + 0.26 for turn in points),
            tuple(round(int(turn.speaker[7:]) * pair % 17 / 10 + rng.gauss(0, 0.02), 3) for turn in points),
        )
        for pair in range(2, 6)
    ]
    result = replace(from_turns("four_hours", turns, 4 * 3600.0), delays=tuple(delays))
    recording = Recording(result.id, result.name, (), Labels(tuple(truth)), transcript=Transcript(tuple(segments)))
    (path := folder / "four_hours.html").write_text(Html().render(result, recording, folder), "utf-8")
    words = sum(len(segment.words) for segment in segments)
    print(f"{len(turns)} turns, {words} words, {path.stat().st_size / 1e6:.1f} MB\n")
    return path


def frames(scratch, options):
    path = long_page(scratch)
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        page = browser.new_page(viewport={"width": 1440, "height": 1400})
        start = time.perf_counter()
        page.goto(path.resolve().as_uri())
        page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
        print(f"Drawn {time.perf_counter() - start:.2f} s after opening, in Chromium {browser.version} with no GPU.\n")
        row("Gesture", "Median frame, ms", "95th percentile, ms")
        worst = 0
        for step, label in GESTURES.items():
            times = page.evaluate(FRAMES, step)
            slow = statistics.quantiles(times, n=20)[-1]
            row(label, float(statistics.median(times)), float(slow))
            worst = max(worst, slow)
        print(f"\n{page.evaluate('document.querySelectorAll(`*`).length')} elements in the document.")
    target("the slowest gesture's 95th percentile, ms", worst, 34)


if __name__ == "__main__":
    main({"overhead": overhead, "frames": frames}, __doc__, [101])
