"""The manual's links lead somewhere, and what it says of the code is current."""

import re

import pytest

import make_reference
from intently.ranking.known import ASKERS, GROUPERS, METHODS
from manual import PAGES, ROOT, blocks_of, prose_of, text_of


def links_of(page):
    """Each as the path and the anchor that it leads to."""
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page)):
        yield ((ROOT / page).parent / target if target else ROOT / page).resolve(), anchor


def anchors_of(page):
    """As GitHub makes them."""
    headings = re.findall("^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_files_and_headings(page):
    assert [
        f"{path.name}#{anchor}"
        for path, anchor in links_of(page)
        if not path.exists() or (anchor and anchor not in anchors_of(path))
    ] == []


def test_the_readme_leads_to_every_page():
    assert {(ROOT / page).resolve() for page in PAGES[1:]} <= {path for path, _ in links_of("README.md")}


def test_the_pages_that_the_code_names_exist():
    code = "".join(
        path.read_text("utf-8")
        for name in ("src", "scripts", "benchmarks")
        for path in (ROOT / name).rglob("*.py")
    )
    assert set(re.findall(r"\bdocs/[\w/]+\.md", code)) <= set(PAGES)


def test_the_reference_is_current():
    kept = {path.name: path.read_text("utf-8") for path in make_reference.FOLDER.iterdir()}
    assert kept == make_reference.pages(), "run: python scripts/make_reference.py"


def test_every_method_is_described():
    assert [
        name for name in [*METHODS, *GROUPERS, *ASKERS] if f"| `{name}` " not in text_of("docs/methods.md")
    ] == []


def test_the_plugin_that_is_shown_is_the_example():
    assert text_of("examples/plugin/intently_outliers.py") in [
        each.code for each in blocks_of("docs/methods.md")
    ]
