"""Importing click logs."""

import gzip
import json
import random
import subprocess
import sys

import openpyxl
import pyarrow.parquet
import pytest

import logs
from intently import Columns, IntentlyError
from intently.clicks.imports import merging
from intently.clicks.imports.formats.text import zstd
from intently.clicks.imports.formats.times import time_of
from logs import START, at, event, learned, random_log, rows, search, visits, written

PLAIN = [search("q1"), event("q1", "b", ordinal=9), event("q1", "c", action="Add To Cart")]
AS_LEARNED = [("red", "abc", "add_to_cart c 3", "click b 2")]
LINES = "".join(json.dumps(each) + "\n" for each in PLAIN)


shop, stock = logs.shop, logs.stock  # fixtures


@pytest.fixture
def learn(shop, tmp_path):
    return lambda *records, **options: shop.learn(written(tmp_path / "log", *records), **options)


def skipped(report):
    return {
        each.kind: (each.count, [int(example.location.split()[-1]) for example in each.examples])
        for each in report.skipped
    }


def test_a_log_reads_alike_however_it_is_saved(shop, tmp_path):
    forms = [
        LINES.encode(),
        LINES.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        LINES.replace("\n", "\r").encode("utf-16"),
        json.dumps(PLAIN).encode(),
        json.dumps(PLAIN, indent=2).encode(),
        "\n".join(json.dumps(each, indent=1) for each in PLAIN).encode(),
        "\n".join(json.dumps({"_source": each}) for each in PLAIN).encode(),
        gzip.compress(LINES[:50].encode()) + gzip.compress(LINES[50:].encode()),
        zstd.compress(json.dumps(PLAIN).encode()),
    ]
    for form in forms:
        (tmp_path / "log").write_bytes(form)
        report = shop.learn(tmp_path / "log")
        assert (report.lines, report.visits, report.events, report.skipped) == (3, 1, 2, []), form
        assert visits(shop) == AS_LEARNED
        shop.log.forget_all()


def test_engines_own_spellings(shop, learn):
    report = learn(
        {"ext": {"ubi": search(7, "one", None)}, "query": {"match": {}}},
        {"query": "x", "params": search("s", "two", None, 1) | {"ubi": "true"}},
        search("o", "three", None, 2) | {"query_response_object_ids": ["d", "a"]},
        event("7", "a", action="watch", xy={"x": 1, "y": 2}),
        {"action_name": "page_exit", "event_attributes": {"position": {}, "object": {"idle": 5}}},
    )
    assert visits(shop) == [("one", None, "click a 0"), ("two", None), ("three", "da")]
    assert (report.ignored, report.skipped) == ({"page_exit": 1}, [])


@pytest.mark.parametrize(
    "places", [[0, 1, 3], [1, 2, 4], [21, 22, 24]], ids=["from 0", "from 1", "on all pages"]
)
def test_impressions_make_the_list(shop, learn, places):
    seen = [
        event("q", key, action="impression", ordinal=place) for key, place in zip("cab", places, strict=True)
    ]
    learn(search("q", hits=None, offset=20), *seen, event("q", "b"))
    assert visits(shop) == [("red", "ca?b", "click b 24")]


def test_impressions_with_coordinates_are_read_row_by_row(shop, learn):
    spots = {"a": (0, 200), "b": (300, 0), "c": (0, 0)}
    learn(
        search("q", hits=None),
        *(event("q", k, action="view", xy={"x": x, "y": y}) for k, (x, y) in spots.items()),
    )
    assert visits(shop) == [("red", "cba")]


def test_metarank(shop, learn):
    items = [{"id": "a", "relevancy": 3.5}, {"id": "b", "label": 0}, {"id": "c", "label": 2}]
    ranking = {"event": "ranking", "id": "r", "timestamp": str(START), "user": "ann", "items": items}
    records = [
        {
            "event": "interaction",
            "id": "e",
            "timestamp": START + 9,
            "ranking": "r",
            "type": "buy",
            "item": "b",
        },
        {"event": "item", "id": "i", "item": "a", "timestamp": at(0), "fields": []},
        ranking | {"fields": [{"name": "tags", "value": ["x"]}, {"name": "words", "value": "red"}]},
    ]
    assert "--column query=" in learn(*records).skipped[0].examples[0].reason
    assert learn(*records, columns={"query": "words"}).ignored == {"item": 1}
    assert visits(shop) == [("red", "abc", "click c 3", "purchase b 2")]
    assert rows(shop, "SELECT client, time FROM visits") == [("ann", START)]


def test_tables_of_totals(shop, tmp_path):
    table = [["Search term", "SKU", "Clicks"], ['"red', "a", 1200], ["red", "b", 9], ["red", "c", 0]]
    book = openpyxl.Workbook()
    for row in [["Report"], *table]:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    records = [dict(zip(table[0], row, strict=True)) for row in table[1:]]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), tmp_path / "t.parquet")
    written(tmp_path / "t.jsonl", *records)
    (tmp_path / "t.csv").write_text('Report\n\nSearch term;SKU;Clicks\n"""red";a;1.200\nred;b;9\nred;c;0\n')
    (tmp_path / "clickture.tsv").write_text('a\t"red\t1200\nb\tred\t9\nc\tred\t0\n')
    (tmp_path / "named.csv").write_text('n,w,p\n1200,"""red",a\n9,red,b\n0,red,c\n')
    (tmp_path / "bare.csv").write_text('1200,"""red",a\n9,red,b\n0,red,c\n')
    said = {
        "named.csv": {"clicks": "n", "query": "W", "item": "p"},
        "bare.csv": {"clicks": 1, "query": 2, "item": 3},
    }
    for name in ["t.xlsx", "t.parquet", "t.jsonl", "t.csv", "clickture.tsv", *said]:
        report = shop.learn(tmp_path / name, columns=said.get(name))
        assert (report.skipped, report.ignored) == ([], {"no clicks": 1}), name
        assert visits(shop) == [("red", None, "click b 0*9"), ('"red', None, "click a 0*1200")], name
        shop.log.forget_all()


@pytest.mark.parametrize(("column", "cell"), [(b"", b""), (b",clicked", b",1"), (b",click", b",yes")])
def test_rows_of_one_click_add_up(shop, learn, column, cell):
    for _ in range(2):
        learn(b"query,item" + column, b"red,a" + cell, b"red,b" + cell, b"red,a" + cell)
        assert visits(shop) == [("red", None, "click b 0"), ("red", None, "click a 0*2")]


def test_an_id_that_all_visitors_share_is_pointed_out(learn):
    [warning] = learn(*(search(f"q{n}", client="anonymous") for n in range(60))).warnings
    assert "52 visits of the client 'anonymous'" in warning
    assert learn(*(search(f"r{n}", client=f"c{n % 10}") for n in range(100))).warnings == []


def test_tables_of_impressions(shop, learn):
    cells = [(1, "b", 2, "yes", 5), (2, "c", 1, "1", 9), (1, "a", 1, "no", 0), (1, "x", 3, "", 0)]
    lines = [
        f"{visit},red,{item},{place},{did},{at(second)}".encode() for visit, item, place, did, second in cells
    ]
    bad = f"1,red,d,top,0,{at(0)}".encode()  # which must not take its visit with it
    assert skipped(learn(b"session_id,query,item,rank,clicked,timestamp", bad, *lines))["broken"] == (1, [2])
    assert visits(shop) == [("red", "ab?", "click b 2"), ("red", "c", "click c 1")]
    assert rows(shop, "SELECT min(time) FROM visits") == [(START,)]


def test_pictures_go_by_any_of_their_names(shop, learn, stock):
    ids = {hit.key: hit.id for hit in shop.search()}
    names = [ids["a"], ids["b"][:16], str(stock / "2.png"), "3.png", "https://example.org/3.png"]
    learn(search("few", hits=names), search("many", hits=[*names, *(f"x{n}.png" for n in range(300))]))
    assert [shown.rstrip("?") for _, shown in visits(shop)] == ["abcd", "abcd"]


def test_learning_again_fills_in_pictures_that_were_added(shop, learn, manifest):
    records = [search("q", hits=["a", 7, "b"]), event("q", 7)]
    report = learn(*records)
    assert (visits(shop), skipped(report)) == ([("red", "a?b")], {"unknown picture": (1, [2])})
    assert "'7' in" in report.warnings[0]
    shop.add(manifest({"sku": "7", "path": "7.png"}, name="more.csv"), columns=Columns(key="sku"))
    report = learn(*records)
    assert (report.visits, report.events, visits(shop)) == (0, 1, [("red", "a7b", "click 7 2")])


def test_a_products_new_photo_does_not_count_a_log_twice(index, manifest, tmp_path):
    for age, new_events in (("old", 2), ("new", 0)):
        products = manifest(*({"sku": key, "path": f"{age}-{key}.png"} for key in "abc"))
        index.add(products, columns=Columns(key="sku"))
        assert index.learn(written(tmp_path / "log", *PLAIN)).events == new_events
    assert visits(index) == AS_LEARNED


def test_a_reused_id_makes_separate_visits(shop, learn):
    learn(
        search("q", "one", second=10),
        search("q", "two", second=20),
        search("q", "bob's", second=25, client="bob"),
    )
    learn(event("q", "a", 5), event("q", "b", 20), event("q", "c", 30), event("q", "a", 30, client=None))
    assert visits(shop) == [
        ("one", "abc", "click a 1"),
        ("two", "abc", "click b 2", "click c 3"),
        ("bob's", "abc", "click a 1"),
    ]


def test_a_query_takes_what_it_lacks_from_its_events(shop, learn):
    learn(event("q", "a", 7), event("q", "b", 3), search("q", second=None, client=None))
    assert rows(shop, "SELECT time, client FROM visits") == [(START + 3000, "ann")]


@pytest.mark.parametrize("seed", range(4))
def test_order_and_repetition_change_nothing(shop, tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    records = random_log(rng)
    shop.learn(written(tmp_path / "whole", *records))
    expected = learned(shop)
    again = shop.learn(tmp_path / "whole")
    assert (again.visits, again.events, learned(shop)) == (0, 0, expected)
    assert all(expected[:5])

    shop.log.forget_all()
    monkeypatch.setattr(merging, "_VISITS", 50), monkeypatch.setattr(merging, "_EVENTS", 7)
    rng.shuffle(records)
    shop.learn(written(tmp_path / "b", *records[30:]), written(tmp_path / "a", *records[:50]))
    assert learned(shop) == expected


def test_bad_lines_are_reported_and_skipped(shop, learn):
    broken = [
        b'{"query_id": "q2", "user_query',
        b'{"user_query": "caf\xe9"}',
        b'{"user_query": "' + b"x" * 3_000_000 + b'"}',
        b'{"user_query": "x", "more": ' + b"[" * 100_000,
        b"[1, 2]",
        {"user_query": ["red"]},
        search("q3") | {"timestamp": "soon"},
        search("q4", second=20 * 86400),
        search("q" * 300),
        {"action_name": "click", "query_id": "q1"},
        {"user_query": "red", "event_attributes": {}},
    ]
    old = [search("q1", second=-800 * 86400), event("q1", "a", -800 * 86400)]
    report = learn(*PLAIN, *broken, event("q1", "x"), event("q9", "a"), *old, event("", "a"))
    assert skipped(report) == {
        "broken": (11, list(range(4, 14))),
        "unknown picture": (1, [15]),
        "no query": (2, [16, 19]),
        "too old": (2, [17, 18]),
    }
    assert visits(shop) == AS_LEARNED and "intently log keep" in report.warnings[0]
    shop.log.configure(retention_days=900)
    assert learn(*old).events == 1


@pytest.mark.parametrize("indent", [None, 1])
def test_a_broken_record_in_an_array_spoils_only_itself(shop, learn, indent):
    text = json.dumps([PLAIN[0], {"a": "BROKEN"}, *PLAIN[1:]], indent=indent).replace('"BROKEN"', "oops")
    assert skipped(learn(text.encode())) == {"broken": (1, [text[: text.index('"a":')].count("\n") or 1])}
    assert visits(shop) == AS_LEARNED


def test_a_file_that_is_cut_short_gives_what_it_has(shop, tmp_path):
    (tmp_path / "log.gz").write_bytes(gzip.compress(LINES.encode() * 500)[:-12])
    assert "cut short" in shop.learn(tmp_path / "log.gz").skipped[0].examples[0].reason
    assert visits(shop) == AS_LEARNED


def test_bad_rows_are_reported_and_skipped(shop, learn):
    lines = [
        b'"red,a,1,',
        b"red,a,-1,",
        b"red,a,1.5,",
        b"red,,1,",
        b"red,a",
        b"red,a,1,01/02/2026",
        b"r,a,1,,x",
        b"\xe9,a,1,",
    ]
    report = learn(b"query,item,clicks,date", *lines, b"red,b,2")
    assert (skipped(report), visits(shop)) == (
        {"broken": (8, list(range(2, 10)))},
        [("red", None, "click b 0*2")],
    )


def test_times():
    spellings = ["2026-03-13T10:00:00Z", "2026-03-13 11:00+01:00", "13/03/2026 10:00", "March 13, 2026 10 am"]
    counts = [1773396000, 1773396000.0, "1773396000000", 1773396000 * 10**6, str(1773396000 * 10**9)]
    assert {time_of(each) for each in spellings + counts} == {1773396000000}


def test_a_refusal_changes_nothing(shop, tmp_path):
    good, other = written(tmp_path / "good", *PLAIN), written(tmp_path / "other.csv", b"a,b", b"1,2")
    for log, columns, words in [
        (other, {}, "--column query=NAME"),
        (tmp_path / "absent", {}, "there is no log at"),
        (good, {"colour": "x"}, "no role 'colour'"),
    ]:
        with pytest.raises(IntentlyError, match=words):
            shop.learn(good, log, columns=columns)
    assert visits(shop) == [] and not list(shop.path.glob("importing*"))


@pytest.mark.parametrize("task", ["Adding events", "Counting clicks"])
def test_running_a_killed_import_again_completes_it(shop, tmp_path, task):
    log = written(tmp_path / "log", *random_log(random.Random(1)))
    progress = f"lambda step: step.task == {task!r} and os._exit(9)"
    code = f"import os, intently; intently.Index(progress={progress}).learn({str(log)!r})"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 9
    assert (shop.path / "importing.db").exists()
    shop.learn(log)
    completed = learned(shop)
    shop.log.forget_all()
    shop.learn(log)
    assert learned(shop) == completed and not (shop.path / "importing.db").exists()


def test_the_command_reads_folders_and_standard_input(shop, run, tmp_path):
    shop.log.configure(on=False)
    (tmp_path / "logs").mkdir()
    written(tmp_path / "logs/1.jsonl", PLAIN[0], b"oops"), written(tmp_path / "logs/notes.md", b"# Notes")
    done = run("learn logs --json")
    assert json.loads(done.out)["visits"] == 1 and "1.jsonl, line 2: it is not JSON" in done.err
    piped = subprocess.run(
        [sys.executable, "-m", "intently", "learn", "-"],
        input=gzip.compress(LINES.encode()),
        capture_output=True,
    )
    assert b"0 new visits and 2 new events" in piped.stderr and visits(shop) == AS_LEARNED
