"""The page of a read-only server, in a real Chromium."""

import pytest
from playwright.sync_api import expect

import logs
from helpers import ColourEncoder
from intently import Index
from serving import serving

stock = logs.stock  # a fixture


@pytest.fixture(scope="module")
def served(stock):
    with Index(stock / "index", model=ColourEncoder()) as index:
        folder = index.snapshot(stock / "snapshot")
    with serving(folder, visits=stock / "visits") as server:
        yield server


def test_the_owner_is_offered_nothing_that_would_change_the_index(visit):
    page = visit("?q=red&view=concepts")
    expect(page.locator(".tile")).to_have_count(4)
    expect(page.get_by_role("link", name="Insights")).to_be_visible()
    expect(page.get_by_role("link", name="Concepts")).to_have_count(0)
    expect(page.get_by_role("combobox", name="Concept")).to_be_visible()
    expect(page.get_by_role("link", name="Teach one")).to_have_count(0)
    page.get_by_role("button", name="Searches and clicks are logged").click()
    page.locator("#forget-me").click()
    expect(page.locator("#forgotten")).to_contain_text("when the collection is next updated")
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Status").click()
    expect(page.get_by_text("This is a read-only snapshot")).to_be_visible()
    expect(page.get_by_role("button", name="Look for changes")).to_have_count(0)
    page.get_by_role("link", name="Insights").click()
    expect(page.get_by_role("button", name="Export its visits")).to_be_visible()
    expect(page.get_by_role("button", name="Forget everything")).to_have_count(0)
