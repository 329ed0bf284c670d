"""The page, in a real Chromium."""

import base64
import csv
import io
import json
import re
import shutil
import zipfile
from pathlib import Path
from urllib.parse import unquote

import pytest
from PIL import Image
from playwright.sync_api import expect

from helpers import ColourEncoder, drawn, encoded, save
from intently import Index
from intently.server.worker import Job
from intently.sources.network.engine import Engine
from pages import HOSTILE, PHONE, chips, matches, mottled, search, serious_faults, tile
from serving import TOKEN, answering, eventually, logged, proxy_to, serving

BLUE = encoded(drawn("blue", mark=77))


def scroll_until(page, condition):
    eventually(lambda: page.evaluate("void scrollBy(0, 300)") or condition(), 30)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Apples of three kinds, and more than a page of other things."""
    root = tmp_path_factory.mktemp("page").resolve()
    kinds = {"apple fruit": ("red", 18), "apple laptop": ("black", 16), "apple logo": ("yellow", 14)}
    kinds |= {"sea": ("blue", 5), "frog": ("lime", 110)}
    with open(root / "list.csv", "w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["path", "title", "date", "shelf", "link"])
        for title, (colour, count) in kinds.items():
            for n in range(count):
                path = mottled(root / title / f"{n}.png", colour, n)
                table.writerow([path, title, 2000 + n % 3, "top" if n % 2 else "low", ""])
        table.writerow(
            [save(root / "odd" / "<u>x.png", "white"), HOSTILE, "", HOSTILE, "javascript:alert(1)"]
        )
        table.writerow([shutil.copy(root / "sea/0.png", root / "odd/twin.png"), "sea", "", "", ""])
    with Index(root / "index", model=ColourEncoder()) as index:
        index.add(root / "list.csv")
    return root / "index"


@pytest.fixture(scope="module")
def served(folder):
    with serving(folder, logs=False) as server:  # or one test's clicks would reorder the next one's results
        yield server


def test_a_search_shows_its_matches_and_then_weak_results(visit):
    page = visit()
    expect(page.locator("#total")).to_have_text("164 pictures")
    assert "token" not in page.url
    search(page, "sea")
    expect(matches(page)).to_have_text(["sea"] * 5)
    expect(page.locator("#total")).to_have_text("5 matches")
    expect(page.get_by_role("heading", name="Weaker results")).to_be_visible()
    expect(page.get_by_role("list", name="Weak results").locator("img.loaded").first).to_have_attribute(
        "alt", re.compile(".+")
    )
    assert page.url.endswith("/?q=sea") and page.title() == "sea – Intently"


def test_suggestions_are_chosen_by_keys_or_by_a_click(visit):
    page = visit()
    box = page.get_by_role("combobox", name="Search")
    box.press_sequentially("app")
    expect(page.get_by_role("listbox").get_by_role("option")).to_have_text(
        ["apple", "apple fruit", "apple laptop", "apple logo"]
    )
    box.press("ArrowDown"), box.press("ArrowDown"), box.press("Enter")
    expect(chips(page)).to_have_text(["apple fruit"])
    box.fill("fr")
    page.get_by_role("option", name="frog").click()
    expect(page.locator("#total")).to_have_text("110 matches")


def test_one_sense_or_several_can_be_ticked(visit):
    page = visit("?q=apple")
    senses = page.get_by_role("group", name="Meanings").get_by_role("button")
    expect(senses).to_have_text(["apple fruit 18", "apple laptop 16", "apple logo 14"])
    senses.nth(1).click()
    expect(matches(page)).to_have_text(["apple laptop"] * 16)
    senses.nth(2).click()
    expect(matches(page)).to_have_count(30)
    page.reload()
    expect(page.get_by_role("button", name="apple", pressed=True)).to_have_count(2)
    page.get_by_role("button", name="Remove: apple laptop").click()
    expect(matches(page)).to_have_text(["apple logo"] * 14)


def test_a_click_reranks_in_place_and_back_undoes_it(visit):
    page = visit("?q=apple")
    expect(matches(page)).to_have_count(48)
    before = matches(page).all_text_contents()
    page.evaluate("window.isSamePage = true")
    tile(page, "apple logo").get_by_role("button", name="More like this").click()
    expect(matches(page).nth(7)).to_have_text("apple logo")
    assert matches(page).all_text_contents()[:8] == ["apple logo"] * 8
    tile(page, "apple fruit").get_by_role("button", name="Less like this").click()
    expect(chips(page)).to_have_text(["apple", "More like this", "Less like this"])
    expect(matches(page).filter(has_text="fruit")).to_have_count(0)
    shared = visit("?" + page.url.partition("?")[2], token=None)
    expect(matches(shared)).to_have_text(matches(page).all_text_contents())
    page.go_back(), page.go_back()
    expect(matches(page)).to_have_text(before)
    assert page.evaluate("window.isSamePage")


def test_a_new_subject_drops_the_likes_and_a_refinement_keeps_them(visit):
    page = visit("?q=apple")
    tile(page, "apple logo").get_by_role("button", name="More like this").click()
    search(page, "apple fruit")
    expect(chips(page)).to_have_text(["apple fruit", "More like this"])
    search(page, "pineapple fruits")
    expect(chips(page)).to_have_text(["pineapple fruits"])


def test_weeding_far_down_stays_there(visit):
    page = visit("?q=frog")
    page.locator(".tile a").nth(40).focus()
    depth = page.evaluate("scrollY")
    with page.expect_response(lambda answer: "search" in answer.url and "unlike" in answer.url):
        page.keyboard.press("l")
    expect(page.locator("#found")).to_have_attribute("aria-busy", "false")
    assert depth > 500 and abs(page.evaluate("scrollY") - depth) < 50
    expect(page.locator(".tile:focus-within")).to_have_count(1)


def test_the_owner_is_told_when_the_token_lapses(visit, folder):
    with serving(folder, logs=False) as server:
        page = visit("?q=apple", server.url)
        expect(page.get_by_role("group", name="Folder")).to_be_visible()
        server.service.access.token = "another"
        expect(page.get_by_text("The token is no longer valid")).to_be_visible()
        expect(page.get_by_role("group", name="Folder")).to_be_hidden()


@pytest.mark.parametrize("way", ["choose", "drop", "paste"])
def test_a_picture_can_be_the_query(visit, way):
    page = visit()
    expect(matches(page).first).to_be_visible()
    if way == "choose":
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="Search by a picture").click()
        chooser.value.set_files({"name": "mine.png", "mimeType": "image/png", "buffer": BLUE})
    else:
        page.evaluate(
            """([way, data]) => {
              const held = new DataTransfer();
              const bytes = Uint8Array.from(atob(data), (each) => each.charCodeAt(0));
              held.items.add(new File([bytes], "mine.png"));
              const [Kind, field] =
                way === "drop" ? [DragEvent, "dataTransfer"] : [ClipboardEvent, "clipboardData"];
              document.body.dispatchEvent(new Kind(way, { [field]: held, bubbles: true, cancelable: true }));
            }""",
            [way, base64.b64encode(BLUE).decode()],
        )
    expect(matches(page)).to_have_text(["sea"] * 5)
    page.reload()
    expect(matches(page)).to_have_text(["sea"] * 5)
    expect(chips(page).locator("img")).to_have_attribute("src", re.compile("^data:image"))


def test_a_file_that_is_no_picture_is_explained(visit):
    page = visit()
    expect(matches(page).first).to_be_visible()
    page.locator("#file").set_input_files({"name": "notes.txt", "mimeType": "text/plain", "buffer": b"hello"})
    expect(page.get_by_role("alert")).to_have_text(
        "Cannot search by notes.txt. Not a picture in a supported format."
    )


def test_the_empty_states_are_honest(visit):
    page = visit("?q=unicorn")
    expect(page.get_by_role("heading", name="No good match for “unicorn”")).to_be_visible()
    expect(page.get_by_role("heading", name="The nearest pictures")).to_be_visible()
    expect(matches(page)).to_have_count(0)
    page = visit("?q=sea&where=date=1900")
    page.get_by_role("button", name="Remove the filters").click()
    expect(matches(page)).to_have_count(5)
    page = visit("?q=sea&like=00000000")
    expect(page.locator("#found").get_by_text("No picture that has been read into this")).to_be_visible()
    page.get_by_role("button", name="Remove: More like this").click()
    expect(matches(page)).to_have_count(5)


def test_counts_filter_and_dates_sort(visit):
    page = visit("?q=apple")
    expect(page.get_by_role("group", name="Folder").get_by_role("button")).to_have_count(3)
    page.get_by_role("button", name="2002 15").click()
    expect(matches(page)).to_have_count(15)
    page.get_by_role("button", name="2001 16").click()
    expect(matches(page)).to_have_count(31)
    page.get_by_label("Count by").select_option("shelf")
    page.get_by_role("button", name="top 16").click()
    expect(matches(page)).to_have_count(16)
    page.get_by_label("Sort").select_option("newest")
    expect(chips(page)).to_have_text(["apple", "date: 2002", "date: 2001", "shelf: top", "Newest first"])
    expect(page.locator("#found")).to_have_attribute("aria-busy", "false")
    page.locator(".tile a").first.click()
    expect(page.get_by_role("dialog").locator("p.faint")).to_contain_text("2002")


@pytest.mark.parametrize("device", [{}, PHONE], ids=["desktop", "phone"])
def test_rows_are_justified_and_load_as_one_scrolls_with_nothing_jumping(visit, device):
    page = visit("?q=apple", **device)
    expect(page.locator(".sense")).to_have_count(3)
    first = [each.bounding_box() for each in page.locator(".tile").all()[:20]]
    grid = page.locator("#found .grid").bounding_box()
    ends = {box["y"]: box["x"] + box["width"] for box in first}
    assert len(ends) > 2 and all(
        abs(end - grid["x"] - grid["width"]) <= 1 for end in list(ends.values())[:-1]
    )
    scroll_until(page, lambda: page.locator(".tile").count() == 164)
    page.evaluate("scrollTo(0, 0)")
    assert [each.bounding_box() for each in page.locator(".tile").all()[:20]] == first
    assert page.evaluate("shifted") < 0.02 and page.evaluate(
        "document.documentElement.scrollWidth <= innerWidth"
    )


def test_back_returns_to_the_same_depth(visit):
    page = visit()
    scroll_until(page, lambda: page.evaluate("scrollY") >= 3000)
    page.keyboard.press("/"), page.keyboard.type("sea")
    depth = page.evaluate("scrollY")
    page.keyboard.press("Enter")
    expect(matches(page)).to_have_count(5)
    assert depth >= 3000 and page.evaluate("scrollY") == 0
    page.go_back()
    expect(page.locator("#total")).to_have_text("164 pictures")
    assert page.evaluate("scrollY") == depth


def test_the_detail_view_tells_all_and_lives_in_the_url(visit, folder):
    page = visit(f"?q=sea&where=folder={folder.parent / 'odd'}")
    tile(page, "sea").get_by_role("link").click()
    for _ in range(2):
        detail = page.get_by_role("dialog", name="sea")
        expect(detail).to_contain_text("Its text has: sea.")
        expect(detail.locator(".places code")).to_have_text(
            [re.compile("odd/twin.png$"), re.compile("sea/0.png$")]
        )
        expect(detail.get_by_role("list", name="Labels")).to_contain_text("whale?")
        expect(detail.locator(".stage img")).to_have_js_property("naturalWidth", 40)
        page.reload()
    with page.expect_popup() as original:
        detail.get_by_role("link", name="Open the original").click()
    expect(original.value.locator("img")).to_have_js_property("naturalWidth", 40)
    detail.get_by_role("button", name="Close").click()
    expect(detail).to_be_hidden()
    assert "picture" not in page.url.partition("?")[2].replace(folder.parent.name, "")


def test_near_copies_are_stacked_and_listed(visit, tmp_path, photos):
    from dataclasses import replace

    from samples import sample_photos

    photo = Image.open(next(each for each in sample_photos() if each.stem == "coffee"))
    photo.save(photos / "cup.png"), photo.resize((300, 200)).save(photos / "small.jpg")
    encoder = ColourEncoder()
    encoder.space = replace(encoder.space, side=224, resample=Image.Resampling.BILINEAR)
    with serving(tmp_path / "index", encoder, first_job=Job((str(photos),))) as server:
        server.wait_until_idle()
        page = visit(address=server.url)
        expect(page.locator(".tile .badge")).to_have_text(["2"])
        page.get_by_role("link", name="cup.png").click()
        page.get_by_role("dialog").get_by_role("link", name="small.jpg").click()
        expect(page.get_by_role("dialog", name="small.jpg")).to_contain_text("300 × 200")


def test_a_selection_is_exported(visit):
    page = visit("?q=sea")
    buttons = page.get_by_role("list", name="Matches").get_by_role("button", name="Select")
    buttons.nth(0).click(), buttons.nth(2).click(modifiers=["Shift"])
    search(page, "frog")
    expect(matches(page).first).to_have_text("frog")
    buttons.nth(0).click()
    expect(page.get_by_text("4 selected")).to_be_visible()
    files = {}
    for name in ("Export list", "Export zip", "Export all matches"):
        with page.expect_download() as download:
            page.get_by_role("button", name=name).click()
        files[name] = Path(download.value.path()).read_bytes()
    assert [row["title"] for row in csv.DictReader(io.StringIO(files["Export list"].decode()))] == [
        "sea"
    ] * 3 + ["frog"]
    assert len(zipfile.ZipFile(io.BytesIO(files["Export zip"])).namelist()) == 5
    assert len(files["Export all matches"].splitlines()) == 111


def test_two_methods_side_by_side(visit):
    page = visit("?q=blue")
    page.get_by_role("link", name="Compare").click()
    page.get_by_label("Right method").select_option("text")
    left, right = page.locator(".side").all()
    expect(matches(left)).to_have_text(["sea"] * 5)
    expect(right.locator(".head")).to_contain_text("0 matches")
    expect(left.locator(".only").filter(has_text="sea")).to_have_count(5)
    expect(page.locator(".agreement")).to_contain_text(
        f"{30 - left.locator('.only').count()} of the first 30"
    )
    page.get_by_label("Left method").select_option("multi-select")
    expect(left).to_contain_text("needs an example picture")


def test_everything_can_be_done_with_the_keyboard(visit):
    page, focused = visit("?q=sea"), ":focus"
    press = page.keyboard.press
    expect(matches(page)).to_have_count(5)
    press("/"), page.keyboard.type("apple"), press("Enter")
    expect(page.locator(".sense")).to_have_count(3)
    eventually(lambda: press("Tab") or page.locator(".sense:focus").count(), 10)
    press("Tab"), press("Enter")
    expect(matches(page)).to_have_text(["apple laptop"] * 16)
    expect(page.locator(focused)).to_contain_text("apple laptop")
    press("Space")
    expect(matches(page)).to_have_count(48)
    press("/"), press("ArrowDown")
    links = page.locator(".tile a")
    expect(links.first).to_be_focused()
    assert page.locator(focused).evaluate("(each) => getComputedStyle(each).outlineStyle") == "solid"
    press("ArrowDown")
    assert page.locator(focused).bounding_box()["y"] > links.first.bounding_box()["y"]
    press("Home"), press("ArrowRight"), press("Space"), press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("Why it matched")
    press("ArrowRight"), press("Escape")
    expect(links.nth(2)).to_be_focused()
    expect(page.get_by_text("1 selected")).to_be_visible()
    liked = matches(page).nth(2).text_content()
    press("m")
    expect(matches(page).nth(7)).to_have_text(liked)
    expect(page.locator(".tile:focus-within")).to_contain_text(liked)
    press("?")
    expect(page.get_by_role("dialog", name="Keyboard shortcuts")).to_be_visible()


def test_what_users_wrote_stays_text(visit):
    page = visit(f"?q={HOSTILE}&by=shelf&where=shelf={HOSTILE}")
    expect(matches(page)).to_have_text([HOSTILE])
    expect(page.get_by_role("group", name="Shelf")).to_contain_text(HOSTILE)
    page.locator(".tile a").click()
    expect(page.get_by_role("dialog", name=HOSTILE)).to_contain_text("<u>x.png")
    assert page.locator("b, u, img[src=x], a[href^=javascript]").count() == 0


def test_the_page_fills_as_indexing_goes_on_and_status_says_what_was_skipped(visit, tmp_path, photos):
    from test_serve import GatedEncoder

    save(photos / "a.png"), save(photos / "b.png", "blue"), (photos / "notes.txt").write_text("hello")
    encoder = GatedEncoder(tmp_path / "gate")
    with serving(tmp_path / "index", encoder, first_job=Job((str(photos),))) as server:
        page, status = visit(address=server.url), visit("?view=status", server.url)
        expect(page.get_by_text("Not read yet", exact=True)).to_have_count(2)
        expect(page.locator("#activity")).to_contain_text("Indexing")
        expect(status.locator("#status").get_by_role("progressbar", name="Indexing")).to_be_visible()
        encoder.gate.touch()
        expect(page.locator(".tile img.loaded")).to_have_count(2)
        expect(page.locator("#activity")).to_be_hidden()
        expect(status.locator("td")).to_have_text(
            [str(photos), "2", "0", "1", str(photos / "notes.txt"), re.compile("not a picture")]
        )
        save(photos / "c.png")
        status.get_by_role("button", name="Look for changes").click()
        page.get_by_role("button", name="Update results").click(timeout=30_000)
        expect(page.locator(".tile")).to_have_count(3)


def test_a_private_server_behind_a_proxy_asks_for_its_token(visit, folder):
    with answering(proxy_to(lambda: server.url, "/my/pictures")) as port:
        address = f"http://127.0.0.1:{port}/my/pictures"
        with serving(folder, host="0.0.0.0", urls=[address]) as server:
            page = visit("?q=sea", address, token=None)
            for token in ("wrong", TOKEN):
                page.get_by_label("Token").fill(token), page.keyboard.press("Enter")
                expect(page.get_by_text("not this server's token")).to_be_visible(visible=token != TOKEN)
            expect(matches(page)).to_have_count(5)
            expect(page.locator(".tile img").first).to_have_js_property("naturalHeight", 50)


def test_another_engines_results_get_senses_and_clicks(visit, tmp_path, folder):
    def engine(request):
        if request.path.startswith("/search"):
            kinds = [(kind, number) for number in range(14) for kind in ("apple fruit", "apple laptop")]
            results = [{"img_src": f"/{kind}/{number}.png", "title": kind} for kind, number in kinds]
            return request.reply(200, json.dumps({"results": results}).encode())
        return request.reply(200, (folder.parent / unquote(request.path[1:])).read_bytes())

    with (
        answering(engine) as port,
        serving(tmp_path / "index", engine=Engine(f"http://127.0.0.1:{port}")) as server,
    ):
        page = visit(address=server.url, token=None)
        expect(page.get_by_role("heading", name="Search for some words")).to_be_visible()
        search(page, "apple")
        expect(page.locator(".tile img")).to_have_count(28)
        page.get_by_role("button", name="apple laptop 14").click()
        expect(matches(page)).to_have_text(["apple laptop"] * 14)
        page.go_back()
        expect(matches(page)).to_have_count(28)
        tile(page, "apple laptop").get_by_role("button", name="More like this").click()
        expect(matches(page)).to_have_text(["apple laptop"] * 14 + ["apple fruit"] * 14)


def test_a_visitor_sees_no_paths(visit, folder):
    page = visit("?q=sea", token=None)
    page.locator(".tile a").first.click()
    expect(page.get_by_role("dialog")).to_contain_text("Why it matched")
    assert str(folder.parent) not in page.content() and "original" not in page.content()


@pytest.fixture
def logging(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "logging", ignore=shutil.ignore_patterns("activity.*"))
    with serving(copy) as server:
        yield server


def visits(server):
    return logged(server, "SELECT text, skipped, is_narrowed FROM visits ORDER BY row")


def actions(server):
    sql = "SELECT action, position, is_narrowed FROM events JOIN visits ON visit = row ORDER BY events.time"
    return logged(server, sql)


def test_a_page_is_one_visit_once_it_is_seen(visit, logging):
    page = visit("", logging.url, None, viewport={"width": 1280, "height": 720})
    expect(page.locator("#total")).to_have_text("164 pictures")
    search(page, "frog")
    scroll_until(page, lambda: matches(page).count() == 110)  # the second page is fetched ahead
    assert eventually(lambda: visits(logging)) == [("frog", 0, 0)]
    tops = [each.bounding_box()["y"] for each in page.locator(".tile").all()[:30]]
    [(client, columns)] = logged(logging, "SELECT client, columns FROM visits")
    assert len(client) == 32 and columns in map(tops.count, tops)
    page.locator(".tile a").nth(70).click()
    assert eventually(lambda: actions(logging)) == [("click", 71, 0)]
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Compare").click()
    expect(page.locator(".side .tile")).to_have_count(60)
    page.locator(".side .tile a").first.click()
    page.go_back(), page.go_back(), page.reload()
    page.locator(".tile a").nth(2).click()
    assert eventually(lambda: actions(logging)[1:]) == [("click", 3, 0)]
    assert visits(logging) == [("frog", 0, 0), ("frog", 60, 0)]


def test_what_a_searcher_does_is_logged_where_it_was_shown(visit, logging):
    page = visit("?q=apple", logging.url, None)

    def done(count):
        return eventually(lambda: actions(logging)[count - 1 :], 20)[0]

    page.locator(".tile a").nth(1).click(button="middle")
    assert done(1) == ("click", 2, 0)
    page.locator(".tile a").nth(3).press("Enter")
    assert done(2) == ("click", 4, 0)
    page.get_by_role("dialog").get_by_role("button", name="More like this").click()
    assert done(3) == ("like", 4, 0)
    eventually(lambda: ("apple", 0, 1) in visits(logging))
    page.locator(".tile a").nth(5).press("l")
    assert done(4) == ("dislike", 6, 1)
    page.go_back(), page.go_back(), page.go_back()
    expect(chips(page)).to_have_text(["apple"])
    page.get_by_role("button", name="apple logo 14").click()
    assert done(5)[::2] == ("like", 0)


def test_a_log_that_fails_does_not_disturb_the_searcher(visit, logging):
    page = visit("?q=sea", logging.url, None)
    page.route("**/events", lambda route: route.abort())
    with page.expect_event("requestfailed"):
        page.locator(".tile a").first.click()
    expect(page.get_by_role("dialog")).to_contain_text("Why it matched")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_visitor_is_told_of_the_log_and_can_be_forgotten(visit, logging):
    page = visit("?q=sea", logging.url, None)
    expect(page.get_by_role("link", name="Insights")).to_have_count(0)
    eventually(lambda: visits(logging))
    page.get_by_role("button", name="Searches and clicks are logged").click()
    page.get_by_role("button", name="Forget my searches").click()
    expect(page.get_by_role("dialog")).to_contain_text("have been deleted")
    private = visit("?q=sea", logging.url, None, extra_http_headers={"Sec-GPC": "1"})
    private.locator(".tile a").first.click()
    expect(private.get_by_role("dialog")).to_contain_text("Why it matched")
    assert visits(logging) == [] and private.evaluate("localStorage.length") == 0


@pytest.mark.parametrize(
    "device", [{"color_scheme": "light"}, {"color_scheme": "dark"} | PHONE], ids=["light", "dark phone"]
)
def test_the_owner_sees_insights_and_controls_the_log(visit, logging, device):
    page, index = visit("?view=insights", logging.url, **device), logging.service.index
    expect(page.get_by_role("heading", name="No searches yet")).to_be_visible()
    found = index.search("apple", limit=48)
    for client in range(12):
        wanted = [hit for hit in found if hit.caption == ("apple fruit" if client % 3 else "apple laptop")]
        id = index.log.record("apple", found.hits, client=str(client), columns=4)
        for hit in wanted[client % 2 :][:3]:
            index.log.click(id, hit.id)
    index.log.record(HOSTILE, [], client="0"), index.log.record("sea", index.search("sea"), client="0")
    page.get_by_role("combobox", name="Period").select_option("7")
    expect(page.locator(".totals dd")).to_have_text(["14", "36", "12"])
    expect(page.locator(".queries a")).to_have_text([HOSTILE, "sea"])
    expect(page.locator(".curve").filter(has_text="4 columns")).to_contain_text("Assumed")
    page.locator("summary").first.press("Enter")
    expect(page.locator(".goal p")).to_have_text([re.compile("fruit.*67%"), re.compile("laptop.*33%")])
    assert serious_faults(page) == [] and page.locator("b, img[src=x]").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.locator(".goal a").first.click()
    expect(page.get_by_role("dialog", name="apple fruit")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator(".goal a").first).to_be_focused()

    with page.expect_download() as download:
        page.get_by_role("button", name="Export as UBI").click()
    assert len(Path(download.value.path()).read_text().splitlines()) == 14 + 36
    page.get_by_role("button", name="Forget everything").click()
    assert serious_faults(page) == []
    page.get_by_role("button", name="Cancel").click()
    page.get_by_label("Keep them for").select_option("90")
    page.get_by_role("button", name="Delete").click()
    eventually(lambda: index.log.retention_days == 90)
    page.get_by_label("Log searches and clicks").click()
    eventually(lambda: not index.log.is_on)
    assert len(visits(logging)) == 14
    page.get_by_role("button", name="Forget everything").click()
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_role("heading", name="No searches in this period")).to_be_visible()


def test_the_api_page_loads_from_the_server_alone(visit):
    page = visit("docs", token=None)
    page.get_by_text("/health", exact=True).click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"ok"')


@pytest.mark.parametrize(
    "device", [{"color_scheme": "light"}, {"color_scheme": "dark"} | PHONE], ids=["light", "dark phone"]
)
def test_no_view_has_a_serious_fault_of_accessibility(visit, device):
    page, found = visit("?q=apple&where=date>1990", **device), []

    def check(shown):
        expect(page.locator(shown).first).to_be_visible()
        found.extend((shown, *fault) for fault in serious_faults(page))

    if device.get("is_mobile"):
        page.get_by_role("button", name="Filters").click()
    expect(page.locator(".counts").first).to_be_visible()
    check(".sense")
    page.locator(".tile a").first.click()
    page.get_by_role("dialog").get_by_role("button", name="Select").click()
    check(".verdict")
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Compare").click()
    check(".side .tile")
    page.get_by_role("link", name="Status").click()
    check("table")
    search(page, "unicorn")
    page.get_by_role("combobox", name="Search").fill("a")
    check("#suggestions li")
    assert found == []
