"""The page, used in Chromium as a person would use it."""

from dataclasses import replace
from pathlib import Path

import pytest
import soundfile

import browser as chromium
from browser import colour_at, point, until
from diarcore import Turn, score, write_report
from diarcore.audio.recording import Microphone, Recording
from diarcore.labels import Labels, format_rttm
from diarcore.page.colours import COLOURS
from diarcore.page.writer import Html
from diarcore.result import DelayTrack
from diarcore.stored import from_turns
from diarcore.timeline import Region
from diarcore.transcripts.model import Segment, Transcript, Word
from synthetic import RATE, noise

browser, visit = chromium.browser, chromium.visit

TURNS = [Turn(1, 8, "A"), Turn(6.5, 12.0625, "B"), Turn(12.0625, 20, "C"), Turn(20, 24, "A"), Turn(26, 29.9995, "B")]
HOSTILE = ["</script><script>alert(1)</script>", "<!--<script>", "\"'&amp;\u2028{{script}}", "__proto__", "<img src=x>"]
SOUNDING = "player.sounding.every((t) => t.steady) && player.sounding.map((t) => [t.name, t.audio.currentTime])"


def write(folder, turns=TURNS, microphones=(), lengths_s=(), reference=None, transcript=None, **fields):
    """A run's page in `out`, with its audio in a folder whose name needs encoding."""
    audio, out = folder / "é #1 100%?", folder / "out"
    audio.mkdir()
    out.mkdir()
    for microphone, length_s in zip(microphones, lengths_s, strict=True):
        soundfile.write(audio / microphone.file, noise(length_s), RATE)
    result = replace(from_turns("talk", turns, 30), microphones=tuple(microphones), **fields)
    files = tuple(audio / microphone.file for microphone in microphones)
    recording = Recording("talk", "talk", files, reference, transcript=transcript)
    (out / "talk.json").write_text(result.to_json(), "utf-8")
    (out / "talk.html").write_text(Html().render(result, recording, out), "utf-8")
    return out / "talk.html"


def rename(page, row, name):
    page.locator("#speakers input").nth(row).fill(name)
    page.keyboard.press("Enter")


def names(page):
    return [box.input_value() for box in page.locator("#speakers input:visible").all()]


def saved(page):
    with page.expect_download() as download:
        page.click("#save")
    return Path(download.value.path()).read_bytes()


def renamed(**new):
    return format_rttm("talk", [replace(turn, speaker=new.get(turn.speaker, turn.speaker)) for turn in TURNS]).encode()


def test_turns_are_drawn_where_they_are_through_zooming_and_panning(tmp_path, visit):
    page = visit(write(tmp_path, regions=(Region(2, 4, "soft_music"),)))
    assert page.evaluate("timeline.lanes.map((lane) => lane.label)") == ["A", "B", "C", "Overlap", "Soft music"]
    assert page.locator("#speakers tr").first.inner_text().split()[:6] == ["39%", "0:11", "2", "5.5", "s", "7.0"]
    assert [colour_at(page, *at) for at in ((7.2, 0), (7.2, 1), (15.3, 2))] == list(COLOURS[:3])
    assert colour_at(page, 7.2, 3) == colour_at(page, 3.2, 4) != colour_at(page, 9.2, 3) == colour_at(page, 9.2, 0)

    x, y = point(page, 8)
    page.mouse.move(x, y)
    page.keyboard.down("Control")
    for _ in range(4):
        page.mouse.wheel(0, -100)
    page.keyboard.up("Control")
    until(page, "view.length < 7000")
    assert point(page, 8)[0] == pytest.approx(x, abs=5)
    assert colour_at(page, 7.93) == COLOURS[0] != colour_at(page, 8.07)
    page.mouse.down()
    page.mouse.move(x + 200, y, steps=3)
    page.mouse.up()
    assert point(page, 8)[0] == pytest.approx(x + 200, abs=5)
    assert page.evaluate("player.time") == 0  # a drag is not a click

    page.keyboard.press("0")
    assert page.evaluate("[view.start, view.length]") == [0, 30000]
    touch = page.context.new_cdp_session(page)
    for kind, spread in (("touchStart", 50), ("touchMove", 100), ("touchMove", 200), ("touchEnd", 0)):
        fingers = [{"x": 600 + side * spread, "y": y} for side in (-1, 1) if spread]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    until(page, "Math.abs(view.length - 7500) < 100")
    for key in "nnn":
        page.keyboard.press(key)
    assert page.evaluate("[player.time, view.shows(player.time)]") == [12062, True]


def test_a_click_plays_each_file_from_its_own_time(tmp_path, visit):
    microphones = [Microphone("a#1.wav"), Microphone("late.wav", offset_s=10, drift_ppm=50_000)]
    page = visit(write(tmp_path, microphones=microphones, lengths_s=(25, 21)))
    until(page, "player.tracks.every((track) => track.audio.duration)")
    page.evaluate("player.speed = 0.1")  # so that a slow machine has played little by the time that we look
    for time_s, expected in ((4, {"a#1.wav": 4}), (22, {"a#1.wav": 22, "late.wav": 12.6}), (27, {"late.wav": 17.85})):
        page.mouse.click(*point(page, time_s))
        assert dict(until(page, SOUNDING)) == pytest.approx(expected, abs=0.25)
        until(page, f"player.time > {1000 * time_s + 20}")
        page.keyboard.press("Space")
        assert page.evaluate("player.tracks.every((track) => track.audio.paused)")


def test_another_file_stands_in_when_the_chosen_one_ends(tmp_path, visit):
    microphones = [Microphone("a.wav"), Microphone("b.wav", offset_s=2)]
    page = visit(write(tmp_path, microphones=microphones, lengths_s=(10, 28), listen_to=("a.wav",)))
    page.mouse.click(*point(page, 9.7))
    until(page, "player.time > 10100 && player.sounding.map((track) => track.name).join() === 'b.wav'")


def test_audio_that_has_moved_can_be_chosen_and_keeps_its_clock(tmp_path, visit):
    path = write(tmp_path, microphones=[Microphone("a.wav", offset_s=-3)], lengths_s=(33,))
    moved = next(tmp_path.glob("*/a.wav")).rename(tmp_path / "a.wav")
    page = visit(path, missing=True)
    assert "diar report talk.json --embed" in until(page, "!$('silence').hidden && $('silence').textContent")
    page.set_input_files("#picker", moved)
    page.evaluate("player.speed = 0.1")
    page.mouse.click(*point(page, 15))
    assert dict(until(page, SOUNDING)) == pytest.approx({"a.wav": 18}, abs=0.25)
    assert page.locator("#silence").is_hidden()


def test_an_embedded_page_plays_with_the_audio_gone(tmp_path, visit):
    path = write(tmp_path, microphones=[Microphone("a.wav")], lengths_s=(30,))
    [copy] = write_report(path.with_suffix(".json"), tmp_path / "send", embed=True)
    next(tmp_path.glob("*/a.wav")).unlink()
    page = visit(copy)
    page.evaluate("player.speed = 0.1")
    page.mouse.click(*point(page, 22))
    assert until(page, SOUNDING)[0][1] == pytest.approx(22, abs=0.25)
    assert page.evaluate("player.tracks[0].audio.seekable.end(0)") == pytest.approx(30, abs=0.2)


def test_edits_are_saved_as_format_rttm_would_and_can_be_undone_after_reopening(tmp_path, visit):
    page = visit(write(tmp_path, reference=Labels(tuple(TURNS))))
    assert saved(page) == renamed()
    rename(page, 0, "Ana María 李")
    rename(page, 2, "Ana_María_李")
    assert saved(page) == renamed(A="Ana María 李", C="Ana_María_李")
    assert page.locator("#stale").is_hidden()

    page.locator("#speakers select").nth(1).focus()
    page.locator("#speakers select").nth(1).select_option("Ana María 李")
    merged = saved(page)
    assert merged == renamed(A="Ana María 李", B="Ana María 李", C="Ana_María_李")
    assert b" 1.000 11.062 " in merged
    assert page.locator("#stale").is_visible()
    page.click("#undo")
    assert names(page) == ["Ana María 李", "B", "Ana_María_李"]

    page.reload()
    assert names(page) == ["Ana María 李", "B", "Ana_María_李"]
    page.click("#undo")
    assert saved(page) == renamed()


def test_odd_names_sort_and_are_spelt_as_in_python(tmp_path, visit):
    odd = ["\U0001f600", "\uff5e", "a b", "a\u00a0b", "a_b", "a\u200db", "a", "", "Z", *HOSTILE]
    turns = [Turn(1, 2, name) for name in odd] + [Turn(2, 3, "a"), Turn(2.5, 2.5001, "Z"), Turn(-1, 0.0005, "a b")]
    assert saved(visit(write(tmp_path, turns))) == format_rttm("talk", turns).encode()


def test_text_stays_text(tmp_path, visit):
    turns = [Turn(5 * n, 5 * n + 4, name) for n, name in enumerate(HOSTILE)]
    said = Transcript(tuple(Segment(turn.start_s, turn.end_s, turn.speaker) for turn in turns))
    fields = {"name": HOSTILE[0], "notes": tuple(HOSTILE), "delays": (DelayTrack(*HOSTILE[:2], (1.0,), (0.5,)),)}
    microphones = [Microphone("<img src=x>.wav"), Microphone("<b>.wav", dropped=HOSTILE[0])]
    page = visit(write(tmp_path, turns, microphones, (1, 1), Labels(tuple(turns)), said, **fields))
    page.mouse.move(*point(page, 2))
    assert page.text_content("#name") == page.locator("#tip div").first.text_content() == HOSTILE[0]
    assert names(page) == page.locator("#notes li").all_text_contents() == HOSTILE
    until(page, "document.querySelector('.segment')")
    assert page.locator(".segment p").all_text_contents() == page.locator(".segment b").all_text_contents() == HOSTILE
    assert f"Left out: {HOSTILE[0]}" in page.inner_text("#microphones")
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


def test_the_errors_are_the_scorers_at_the_chosen_collar(tmp_path, visit):
    truth = (Turn(1, 8, "x"), Turn(6.5, 16, "y"), Turn(16, 20, "z"), Turn(20, 25, "x"), Turn(28, 30, "y"))
    page = visit(write(tmp_path, reference=Labels(truth)))
    red = colour_at(page, 24.4, lane=4)
    assert colour_at(page, 27.2, lane=5) == colour_at(page, 14.2, lane=6) == red != colour_at(page, 17.2, lane=6)
    assert "A is x, B is y, C is z" in page.inner_text("#partners")
    for index, collar_s in enumerate((0, 0.25)):
        page.select_option("#collar", index=index)
        found = score(truth, TURNS, collar_s=collar_s)
        expected = [f"{value:.2f}%" for value in (found.missed, found.false_alarm, found.confusion, found.der)]
        assert page.locator("#errors b").all_text_contents() == expected


def test_a_long_transcript_is_shown_a_little_at_a_time(tmp_path, visit):
    turns = [Turn(3 * n, 3 * n + 2.5, f"s{n % 50}") for n in range(1200)]

    def segment(n):
        words = tuple(Word(f"w{n}.{k}", 3 * n + k / 2, 3 * n + k / 2 + 0.4) for k in range(5))
        return Segment(3 * n, 3 * n + 2.4, " ".join(word.text for word in words), words)

    page = visit(write(tmp_path, turns, transcript=Transcript(tuple(map(segment, range(1200))))))
    page.evaluate("player.seek(3 * 900 * 1000 + 100)")
    assert until(page, "document.querySelector('.now p')?.textContent").startswith("w900.0 w900.1")
    assert page.locator(".segment").count() <= 140
    page.evaluate("view.show(140_000, 10_000); $('scroller').scrollTop = 10_000")
    spare = until(page, "$('scroller').scrollTop")
    x, y = point(page, 148, lane=49)
    page.mouse.move(x, y - spare)
    assert page.locator("#tip div").all_text_contents() == ["s49", "2:27.0 to 2:29.5 (2.5 s)"]
    page.fill("#search", "W1151.3")
    page.get_by_text("w1151.3", exact=True).click()
    assert page.evaluate("player.time") == 3454500
    rename(page, 1, "Bea")
    assert page.locator(".segment b").all_text_contents() == ["Bea"]


def test_an_empty_result_in_a_narrow_dark_window(tmp_path, visit):
    (tmp_path / "empty.html").write_text(Html()(from_turns("quiet", [])), "utf-8")
    for path in (tmp_path / "empty.html", write(tmp_path, reference=Labels(tuple(TURNS)))):
        page = visit(path)
        page.set_viewport_size({"width": 360, "height": 700})
        page.emulate_media(color_scheme="dark")
        until(page, "theme.card === '#191d26' && view.width < 300")
        page.click("#play")
        assert "no audio" in page.inner_text("#silence")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
