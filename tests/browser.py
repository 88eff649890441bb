"""Headless Chromium, and pages that must stay offline and free of errors."""

import shutil
import time

import pytest

FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
FLAGS += ["--disable-component-update", "--disable-sync", "--mute-audio"]


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        launched = driver.chromium.launch(executable_path=chromium, args=FLAGS)
        yield launched
        launched.close()


@pytest.fixture
def visit(browser):
    """Opens a page from the disk. `missing` allows the complaint about an audio file that is not there."""
    context, faults = browser.new_context(viewport={"width": 1200, "height": 900}, has_touch=True), []
    context.on("request", lambda sent: sent.url.startswith(("file:", "blob:", "data:")) or faults.append(sent.url))

    def open_page(path, missing=False):
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda said: (missing and "ERR_FILE_NOT_FOUND" in said.text) or faults.append(said.text))
        page.goto(path.as_uri())
        return page

    yield open_page
    context.close()
    assert not faults


def until(page, expression):
    """Playwright's own wait needs `eval`, which the page forbids."""
    for _ in range(600):
        if value := page.evaluate(expression):
            return value
        time.sleep(0.025)
    raise AssertionError(f"never true: {expression}")


def point(page, time_s, lane=0):
    """Where that time lies in that lane, in the window."""
    return page.evaluate(
        """([time, n]) => {
            const [box, lane] = [$("lanes").getBoundingClientRect(), timeline.lanes[n]];
            return [box.left + view.x(time), box.top + lane.top + lane.height / 2];
        }""",
        [1000 * time_s, lane],
    )


def colour_at(page, time_s, lane=0):
    x, y = point(page, time_s, lane)
    return page.evaluate(
        """async ([x, y]) => {
            await new Promise(requestAnimationFrame);
            const [box, copy] = [$("lanes").getBoundingClientRect(), new OffscreenCanvas(1, 1).getContext("2d")];
            copy.drawImage($("lanes"), Math.round(box.left - x), Math.round(box.top - y));
            const [red, green, blue] = copy.getImageData(0, 0, 1, 1).data;
            return "#" + ((1 << 24) + (red << 16) + (green << 8) + blue).toString(16).slice(1);
        }""",
        [x, y],
    )
