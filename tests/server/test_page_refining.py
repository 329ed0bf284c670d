"""Boxes, attributes, questions and concepts on the page, in a real Chromium."""

import re
import shutil
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from badges import BADGES, FLAGS, badged, collection, expected_bounds
from helpers import encoded
from pages import HOSTILE, PHONE, chips, matches, search, serious_faults, tile
from serving import eventually, serving

DARK_PHONE = PHONE | {"color_scheme": "dark"}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    return collection(tmp_path_factory.mktemp("refining").resolve())


@pytest.fixture(scope="module")
def served(made, tmp_path_factory):
    with serving(shutil.copytree(made[0], tmp_path_factory.mktemp("served") / "index"), logs=False) as server:
        yield server


@pytest.fixture
def concepts(served):
    yield (own := served.service.index.concepts)
    for each in own.list():
        if not each.is_starter:
            own.remove(each.name)


def asked(page, name):
    return parse_qs(urlsplit(page.url).query).get(name, [])


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def scale_of(image):
    """Where the 320 by 240 picture's corner is on the screen, and how large one of its pixels is."""
    box = image.bounding_box()
    scale = min(box["width"] / 320, box["height"] / 240)
    return box["x"] + box["width"] / 2 - 160 * scale, box["y"] + box["height"] / 2 - 120 * scale, scale


def drag(page, start, end, by_touch=False):
    left, top, scale = scale_of(page.locator("#box-stage img"))
    points = [{"x": left + x * scale, "y": top + y * scale} for x, y in (start, end)]
    if by_touch:
        device = page.context.new_cdp_session(page)
        for kind, touches in (("Start", points[:1]), ("Move", points[1:]), ("End", [])):
            device.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": touches})
    else:
        page.mouse.move(**points[0]), page.mouse.down(), page.mouse.move(**points[1]), page.mouse.up()


def outlined(frame):
    """In the pixels of the picture under it, as it is drawn."""
    left, top, scale = scale_of(frame.locator("img"))
    x0, y0, x1, y1 = frame.locator(".over").evaluate(
        "(shape) => ['left', 'top', 'right', 'bottom'].map((side) => shape.getBoundingClientRect()[side])"
    )
    return [(x0 - left) / scale, (y0 - top) / scale, (x1 - left) / scale, (y1 - top) / scale]


def box_of(page):
    return [int(side) for side in asked(page, "box")[0].split(",")]


@pytest.mark.parametrize("device", [{}, DARK_PHONE], ids=["mouse", "touch"])
def test_a_box_is_drawn_and_its_object_is_outlined(visit, device):
    page = visit("?q=badge", **device)
    tile(page, "badge 0").get_by_role("link").click()
    button(page, "Find a part of it").click()
    expect(button(page, "Find this")).to_be_disabled()
    drag(page, (200, 200), (40, 30), bool(device))
    drag(page, (200, 200), (160, 150), bool(device))  # by its corner
    assert serious_faults(page) == []
    button(page, "Find this").click()
    expect(chips(page)).to_have_text(["More like this", "This part"])
    assert box_of(page) == pytest.approx(expected_bounds("badge 0"), abs=1)
    expect(page.locator(".tile .outline")).to_have_count(len(BADGES))
    assert outlined(tile(page, "badge 1")) == pytest.approx(expected_bounds("badge 1"), abs=7)
    tile(page, "badge 2").get_by_role("link").click()
    expect(page.get_by_text("found where the outline is")).to_be_visible()
    assert outlined(page.locator("#detail .stage")) == pytest.approx(expected_bounds("badge 2"), abs=7)
    page.keyboard.press("Escape")
    button(page, "Remove: More like this").click()
    expect(chips(page)).to_have_count(0)
    expect(page.locator(".tile .outline")).to_have_count(0)
    page.go_back()
    expect(page.locator(".tile .outline")).to_have_count(len(BADGES))


def test_a_box_is_made_on_an_upload_by_keys(visit):
    page = visit(token=None)
    expect(page.locator(".tile").first).to_be_visible()
    expect(page.get_by_role("group", name="Refine").get_by_role("button")).to_have_count(0)
    upload = {"name": "mine.bmp", "mimeType": "image/bmp", "buffer": encoded(badged((88, 60)), "BMP")}
    page.locator("#file").set_input_files(upload)
    button(page, "Find a part of it").press("Enter")
    expect(page.locator("#box-stage")).to_be_focused()
    for key in ["ArrowRight"] * 2 + ["Shift+ArrowLeft"] * 5 + ["Enter"]:
        page.keyboard.press(key)
    expect(page.locator(".tile .outline")).to_have_count(len(BADGES))
    assert box_of(page) == [88, 60, 208, 180]
    page.reload()
    expect(page.locator(".tile .outline")).to_have_count(len(BADGES))


def test_statements_narrow_step_by_step(visit, made):
    page = visit("?q=flag", token=None)
    tile(page, "flag 2").get_by_role("link").click()
    page.get_by_role("list", name="Attributes to try").get_by_role("button", name="blue").click()
    expect(matches(page)).to_have_count(7)
    tile(page, "flag 6").get_by_role("link").click()
    page.get_by_role("combobox", name="More or less").select_option("less")
    page.get_by_role("textbox", name="An attribute").press_sequentially("blue\n")  # its L dislikes nothing
    expect(chips(page)).to_have_text(["flag", "More blue than this", "Less blue than this"])
    expect(matches(page)).to_have_count(3)
    assert sorted(matches(page).all_text_contents()) == FLAGS[3:6]
    assert made[1]["flag 6"][:16] in chips(page).last.locator("img").get_attribute("src")
    button(page, "Remove: More blue than this").click()
    expect(matches(page)).to_have_count(6)
    search(page, "badge")
    expect(chips(page)).to_have_text(["badge"])


def test_what_is_to_stand_out_has_an_order_and_stays_text(visit):
    page = visit("?q=flag", token=None)
    for words in ("red", "blue"):
        page.get_by_role("textbox", name="What is to stand out").press_sequentially(f"{words}\n")
        expect(page.get_by_role("group", name="Stands out as")).to_contain_text(f". {words}")
    button(page, "Move blue up").click()
    expect(chips(page)).to_have_text(["flag", "1. Stands out as blue", "2. Stands out as red"])
    assert asked(page, "attribute") == ["blue", "red"]
    page = visit(f"?attribute={HOSTILE}&concept={HOSTILE}&box={HOSTILE}", token=None)
    expect(chips(page).filter(has_text=HOSTILE)).to_have_count(2)
    expect(page.locator("#found").get_by_text("A box is four numbers")).to_be_visible()


@pytest.mark.parametrize("device", [{}, DARK_PHONE], ids=["desktop", "dark phone"])
def test_answers_to_questions_become_likes_and_dislikes(visit, device):
    page = visit("?q=flag", token=None, **device)
    button(page, "Ask me yes or no").click()
    cards = page.get_by_role("group", name="Questions").get_by_role("img")
    expect(cards).to_have_count(5)
    first = [each.get_attribute("alt") for each in cards.all()]
    button(page, "Yes").first.click()
    page.keyboard.press("n"), page.keyboard.press("s")
    expect(chips(page)).to_have_text(["flag", "More like this", "Less like this"])
    assert [each.get_attribute("alt") for each in cards.all()] == first[3:]
    button(page, "Like this, but…").click()
    assert serious_faults(page) == [] and page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    button(page, "Ask about others").click()
    expect(cards).to_have_count(5)
    assert not {each.get_attribute("alt") for each in cards.all()} & set(first)


def test_a_visitor_sees_and_overrides_the_concept_that_the_words_chose(visit, concepts):
    concepts.add("sea", "blue"), concepts.add("fire", "red"), concepts.link("flag", "sea")
    page = visit("?q=flag", token=None)
    picker = page.get_by_role("combobox", name="Concept")
    expect(picker.locator(":checked")).to_have_text("sea (by the words)")
    expect(matches(page).first).to_have_text("flag 9")
    picker.select_option("fire")
    expect(chips(page)).to_have_text(["flag", "Concept: fire"])
    expect(matches(page).first).to_have_text("flag 0")
    page.go_back()
    button(page, "Search without it").click()
    expect(chips(page)).to_have_text(["flag", "No concept"])
    expect(page.get_by_text("Ordered by the concept")).to_have_count(0)
    expect(page.get_by_role("link", name=re.compile("Concepts|Teach"))).to_have_count(0)
    expect(visit("?view=concepts", token=None).get_by_label("Token")).to_be_visible()


def test_the_owner_teaches_a_concept(visit, concepts, made):
    page = visit()
    page.get_by_role("link", name="Concepts").click()
    page.get_by_role("textbox", name="A new concept's name").press_sequentially(f"{HOSTILE}\n")
    expect(page.get_by_role("heading", name=HOSTILE, exact=True)).to_be_focused()
    card, said = page.get_by_role("group", name="Questions").get_by_role("img").first, {}
    for _ in range(12):
        title = card.get_attribute("alt")
        said[made[1][title]] = title in FLAGS[5:]
        page.keyboard.press("ny"[title in FLAGS[5:]])
    page.keyboard.press("u")
    expect(card).to_have_attribute("alt", title)
    said.popitem()
    tally = f"{sum(said.values())} yes, {len(said) - sum(said.values())} no"
    eventually(lambda: page.wait_for_timeout(20) or concepts.answers(HOSTILE) == said)
    expect(page.locator(".taught [role=status]")).to_have_text(tally)
    best = page.get_by_role("group", name="Its best pictures").get_by_role("img").first
    expect(best).to_have_attribute("alt", re.compile("flag [5-9]"))
    assert concepts.get(HOSTILE).skipped == 0

    page.get_by_role("textbox", name="A keyword").press_sequentially("sunny\n")  # its keys answer nothing
    page.get_by_role("spinbutton", name="Weight of sunny").fill("0.4")
    page.keyboard.press("Tab")
    eventually(lambda: page.wait_for_timeout(20) or [each.weight for each in concepts.links()] == [0.4])
    assert serious_faults(page) == [] and concepts.answers(HOSTILE) == said

    with page.expect_download() as download:
        button(page, "Export its answers").click()
    button(page, "Delete").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.get_by_role("list", name="Taught")).to_have_count(0)
    exported = {"name": "kept.CSV", "mimeType": "text/csv", "buffer": download.value.path().read_bytes()}
    page.locator("#concepts [type=file]").set_input_files(exported)
    expect(page.get_by_role("list", name="Taught")).to_have_text(f"{HOSTILE} {tally}")


def test_a_concept_is_taught_on_a_phone(visit, concepts, made):
    concepts.add("sea", "blue")
    page = visit("?concept=sea", **DARK_PHONE)
    button(page, "Filters").click()
    page.get_by_role("link", name="Teach it").click()
    best = page.get_by_role("group", name="Its best pictures").get_by_role("group", name="flag 9")
    button(best, "Yes").tap()
    expect(page.locator(".taught [role=status]")).to_have_text("1 yes, 0 no")
    assert serious_faults(page) == [] and page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    button(best, "Yes").tap()
    expect(page.locator(".taught [role=status]")).to_contain_text("No answers yet")
