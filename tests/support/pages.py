"""A real Chromium, and ways to look at the page in it."""

import os

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image, ImageColor
from playwright.sync_api import Error, expect, sync_playwright

from environment import installed_chromium
from serving import TOKEN

HOSTILE = "<img src=x onerror=alert(1)><b>bold</b>"
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
SHIFTS = """window.shifted = 0;
new PerformanceObserver((list) => list.getEntries().forEach((each) => (shifted += each.value)))
  .observe({ type: "layout-shift", buffered: true });"""

expect.set_options(timeout=20_000)


def mottled(path, colour, number):
    """The model sees one colour and a little white. Its shades keep it from being another's near-copy."""
    shades = np.random.default_rng(list(f"{colour}{number}".encode())).integers(0, 100, (6, 6, 1))
    image = Image.fromarray(np.uint8(np.abs(ImageColor.getrgb(colour) - shades))).resize(
        (40 + 9 * (number % 5), 50), Image.Resampling.NEAREST
    )
    image.paste("white", (0, 0, 3 * (number % 14), 4))
    path.parent.mkdir(exist_ok=True)
    image.save(path)
    return path


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        try:
            yield playwright.chromium.launch(executable_path=installed_chromium(), args=["--disable-quic"])
        except Error as error:
            give_up = pytest.fail if os.environ.get("CI") else pytest.skip
            give_up(f"install Chromium, or name it in INTENTLY_CHROMIUM: {error.message.splitlines()[0]}")


@pytest.fixture
def visit(browser, served):
    """Opens pages, and afterwards checks that none failed, broke its policy or called another host."""
    contexts, faults = [], []

    def open_page(query="", address=served.url, token=TOKEN, **options):
        contexts.append(context := browser.new_context(**{"reduced_motion": "reduce"} | options))
        page = context.new_page()
        page.add_init_script(SHIFTS)
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on(
            "request",
            lambda sent: sent.url.startswith((address, "blob:", "data:")) or faults.append(sent.url),
        )
        page.goto(f"{address}/{query}" + f"#token={token}" * bool(token))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


def matches(page):
    return page.get_by_role("list", name="Matches").locator(".caption")


def tile(page, title):
    return page.locator(".tile").filter(has_text=title).first


def chips(page):
    return page.get_by_role("list", name="What you asked for").get_by_role("button")


def serious_faults(page):
    violations = Axe().run(page).response["violations"]
    return [(each["id"], each["nodes"][0]["html"]) for each in violations if each["impact"] != "minor"]


def search(page, words):
    page.get_by_role("combobox", name="Search").fill(words)
    page.keyboard.press("Enter")
