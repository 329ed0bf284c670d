"""What the log tells its owner, and what it suggests to others."""

import json
import shutil

import pytest

from helpers import indexed, save
from intently import Index, IntentlyError
from intently.clicks import privacy
from intently.core.visits import DAY


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    kinds = [("red", "apple cherry")] * 6 + [("lime", "apple frog")] * 6 + [("blue", "apricot jam")] * 2
    lines = [
        "path,caption",
        *(f"{save(folder / f'{at}.png', paint).name},{text}" for at, (paint, text) in enumerate(kinds)),
    ]
    return indexed(folder, lines)


@pytest.fixture
def shop(built, tmp_path, encoder):
    with Index(shutil.copytree(built, tmp_path / "index"), model=encoder) as copy:
        yield copy


@pytest.fixture
def wait(monkeypatch):
    """Lets days pass."""
    time = [privacy.time.time_ns()]
    monkeypatch.setattr(privacy, "time", type("Clock", (), {"time_ns": lambda: time[0]}))
    return lambda days: time.append(time.pop() + days * DAY * 10**6)


def visit(index, query, clients, clicks=(), shown=None, **page):
    shown = index.search("apple") if shown is None else shown
    for client in clients:
        visit.count += 1
        id = index.log.record(query, shown, query_id=f"visit {visit.count}", client=client, **page)
        for position in clicks:
            index.log.click(id, position=position)


visit.count = 0


def texts(queries):
    return [each.text for each in queries]


def test_an_index_without_a_log_has_empty_insights_and_gets_no_file(shop, run):
    found = shop.insights()
    assert (found.searches, found.first, found.top, found.position_bias) == (0, None, (), ())
    assert shop.suggest("apr")[0] == "apricot"
    assert run("insights").err == "The log has no searches.\n"
    assert not (shop.path / "activity.db").exists()


def test_totals_and_rates_count_first_pages(shop):
    visit(shop, "Apple", "ab", [1, 2])
    visit(shop, "apple ", "bc")
    visit(shop, "apple", "c", [21], offset=20)
    visit(shop, "", "d")
    found = shop.insights()
    assert (found.searches, found.clicks, found.clients) == (5, 5, 4)
    [top] = found.top
    assert (top.text, top.searches, top.clients, top.clicks, top.click_rate) == ("apple", 4, 3, 5, 0.5)


def test_a_bot_cannot_make_the_top(shop):
    visit(shop, "buy now", ["bot"] * 30, [1])
    visit(shop, "apple", "abc")
    visit(shop, "pear", [None, None])
    assert texts(shop.insights().top) == ["apple", "pear", "buy now"]
    assert texts(shop.insights(limit=1).top) == ["apple"]


def test_queries_without_a_match_or_a_click_are_listed(shop):
    visit(shop, "apple", "ab", [1])
    visit(shop, "pear", "ab")
    visit(shop, "pear", "c", shown=[])  # as under a filter
    visit(shop, "zebra", "ab", shown=[])
    visit(shop, "yak", "a", shown=[])
    shop._activity.writer.rows("UPDATE visits SET matches = NULL WHERE text IN ('yak', 'apple')")
    visit(shop, "yellow", "abc", shown=(weak := shop.search("yellow")))
    assert len(weak) and not weak.matches
    found = shop.insights()
    assert texts(found.without_match) == ["yellow", "zebra", "yak"]
    assert texts(found.without_click) == ["pear"]


def test_totals_rank_by_their_clicks_and_have_no_rate(shop, tmp_path):
    first, second = shop.search("apple", limit=2)
    (tmp_path / "totals.csv").write_text(f"query,item,clicks\napple,{first.id},2\npear,{second.id},50\n")
    shop.learn(tmp_path / "totals.csv")
    top = shop.insights().top
    assert [(each.text, each.clicks, each.click_rate) for each in top] == [
        ("pear", 50, None),
        ("apple", 2, None),
    ]
    assert top[0].goals[0].pictures[0].id == second.id


def test_a_dislike_is_no_click(shop):
    shop.log.click(shop.log.record("apple", shop.search("apple")), position=1, action="dislike")
    assert texts(shop.insights().without_click) == ["apple"]


def test_old_visits_never_show_even_before_they_are_deleted(shop, wait):
    shop.log.configure(retention_days=30)
    visit(shop, "oldest", "abc", [1], columns=4)
    wait(20)
    visit(shop, "older", "d")
    wait(8)
    visit(shop, "new", "e")
    assert shop.suggest("old") == ["oldest"]
    wait(3)
    found = shop.insights(days=1000)
    assert (sorted(texts(found.top)), found.clients, found.clicks) == (["new", "older"], 2, 0)
    assert [curve.columns for curve in found.position_bias] == [0]
    assert texts(shop.insights(days=7).top) == ["new"]
    assert shop.insights("oldest").top == ()
    assert shop.suggest("old") == []


def test_goals_have_names_shares_and_pictures(shop):
    shown = sorted(shop.search("apple", limit=12), key=lambda hit: hit.caption)
    visit(shop, "apple", "abcdef", [1, 2, 3], shown)
    visit(shop, "apple", "gh", [7, 8, 9], shown)
    goals = shop.insights("APPLE").top[0].goals
    assert [goal.share for goal in goals] == pytest.approx([0.75, 0.25])
    assert ["cherry" in goals[0].name, "frog" in goals[1].name] == [True, True]
    assert [{hit.id for hit in goal.pictures} for goal in goals] == [
        {hit.id for hit in part} for part in (shown[:3], shown[6:9])
    ]


def test_only_the_first_queries_get_goals_unless_one_is_named(shop):
    for number in range(5):
        visit(shop, f"apple {number}", "abcde"[number:], [1])
    assert [bool(each.goals) for each in shop.insights().top] == [True] * 3 + [False] * 2
    assert shop.insights("apple 4").top[0].goals


def test_each_layout_has_a_curve(shop):
    visit(shop, "apple", "ab", [1], columns=1)
    visit(shop, "apple", "c", columns=4, shown=shop.search("apple", limit=8))
    curves = shop.insights().position_bias
    assert [(each.columns, each.searches, len(each.chances), each.is_measured) for each in curves] == [
        (1, 2, 14, False),
        (4, 1, 8, False),
    ]
    assert curves[0].chances[:2] == (1, 0.5)


@pytest.mark.parametrize("options", [{"days": 0}, {"days": 10**20}, {"limit": -1}, {"limit": 10**20}])
def test_bad_numbers_are_refused(shop, options):
    with pytest.raises(IntentlyError, match=r"from [01] to"):
        shop.insights(**options)


def test_the_command_prints_tables_and_no_escape_codes(shop, run):
    visit(shop, "apple", "ab", [1], columns=5)
    visit(shop, "apple \x1b[2J\x9b\u202e", "c", [1])
    visit(shop, "\x1b]0;title\x07", "d", shown=[])
    out = run("insights").out
    assert out.startswith("4 searches, 3 clicks and 4 clients, from ")
    assert all(each in out for each in ("With no match", "Goals of apple", "grid of 5 (assumed)", ".png"))
    assert out.replace("\n", "").isprintable()
    assert json.loads(run("insights apple --days 7 --json").out)["top"][0]["goals"][0]["share"] == 1
    assert run("insights no such --days 1").err == "The log has no searches for that in the last 1 day.\n"


def test_past_queries_come_first_and_the_collection_pads_them(shop, encoder):
    visit(shop, "Apple Pie", "abcd")
    visit(shop, "baked apples", "abc", [1, 2])
    visit(shop, "pineapple", "abc")
    visit(shop, "apple", "abc")
    encoder.texts.clear()
    found = shop.suggest("APP", 5)
    assert found[:3] == ["baked apples", "apple pie", "apple"]
    assert len(found) == len({each.lower() for each in found}) == 5 and "pineapple" not in found
    assert shop.suggest("pie app")[0] == "apple pie"
    assert shop.suggest("app", 1) == ["baked apples"]
    assert shop.suggest("%") == shop.suggest("apple pie") == shop.suggest(" ") == shop.suggest("app", 0) == []
    assert encoder.texts == []


def test_one_persons_queries_are_not_suggested(shop):
    visit(shop, "my secret", ["a"] * 10 + ["b"] + [None] * 10, [1])
    assert shop.suggest("my") == []
    visit(shop, "my secret", "c")
    assert shop.suggest("my") == ["my secret"]
    shop.log.forget("b")
    assert shop.suggest("my") == []


def test_queries_that_found_nothing_are_not_suggested(shop):
    visit(shop, "zebra", "abcd", shown=[])
    assert shop.suggest("zeb") == []


def test_visitors_are_suggested_no_paths(shop):
    for query in ("/home/pictures", "holiday.jpg", "c:\\holidays", "holiday"):
        visit(shop, query, "abc")
    assert len(shop.suggest("hol")) == 2 and shop.suggest("/ho") and shop.suggest("c:")
    visitors = shop.for_visitors()
    assert visitors.suggest("hol") + visitors.suggest("/ho") + visitors.suggest("c:") == ["holiday"]
