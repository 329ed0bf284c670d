"""Keeping the click log: recording, exporting, retention and forgetting."""

import json
import random
import re
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

import logs
from helpers import on_disk
from intently import IntentlyError
from intently.clicks import privacy
from intently.core.visits import DAY
from intently.store.activity import access as activity
from logs import event, learned, random_log, rows, search, visits, written
from serving import serving

shop, stock = logs.shop, logs.stock  # fixtures


def traces(index, *texts):
    files = [each for each in index.path.rglob("*") if each.is_file()]
    kept = on_disk(files)
    return [text for text in texts if text.encode() in kept]


def python(code):
    return subprocess.Popen(
        [sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )


def test_an_export_makes_the_same_log_again(shop, tmp_path):
    table = written(tmp_path / "table", b"visit,query,item,position,clicks", b"1,red,a,2,1")
    totals = written(tmp_path / "totals", b"a\tred\t12")
    shop.learn(
        written(tmp_path / "log", *random_log(random.Random(3)), search("u", second=None)), table, totals
    )
    shop.log.click(shop.log.record("blue", shop.search("blue"), columns=3), "b", action="like")
    before, target = learned(shop), tmp_path / "out.jsonl"
    assert shop.log.export(target) == len(before[0])
    report = shop.learn(target)
    assert (report.visits, report.events, report.skipped, learned(shop)) == (0, 0, [], before)
    shop.log.forget_all()
    shop.learn(target)
    assert learned(shop) == before


def test_an_export_replaces_only_an_export(shop, tmp_path):
    log = written(tmp_path / "log", search("q"))
    shop.learn(log)
    assert [shop.log.export(tmp_path / "out") for _ in range(2)] == [1, 1]
    with pytest.raises(IntentlyError, match="is not an exported log"):
        shop.log.export(log)


def test_forgetting_a_client_is_like_never_having_had_it(shop, tmp_path):
    rng, others, own = random.Random(0), [search("n", "lime", "ab", narrowed=True)], []
    for number in range(600):
        client = rng.choice(["secretclient", "ann", f"c{number}"])
        is_own = client == "secretclient"
        text = rng.choice(["red", "blue", *(["lime", f"secretquery {number}"] if is_own else [])])
        hits = rng.sample("abcd" if is_own else "abc", 3)
        records = (
            search(f"q{number}", text, hits, number, client),
            event(f"q{number}", hits[0], number, client=client),
        )
        (own if is_own else others).extend(records)
    shop.learn(written(tmp_path / "log", *others))
    expected = learned(shop)
    shop.log.forget_all()

    shop.learn(written(tmp_path / "log", *own, *others))
    shop.log.record("secretquery", shop.search("secretquery"), client="secretclient")
    shop.search("red red")  # which embeds the queries that may mean the same
    with python(
        f"import sqlite3; db = sqlite3.connect({str(shop.path / 'activity.db')!r}); "
        "print(db.execute('SELECT count(*) FROM visits').fetchall(), flush=True); input()"
    ) as reader:
        assert reader.stdout.readline() and traces(shop, "secretclient")
        assert shop.log.forget("secretclient") == len(own) // 2 + 1
        assert traces(shop, "secretclient", "secretquery") == []
        reader.communicate("\n")
    assert learned(shop) == expected


def test_rewriting_the_log_can_wait_for_the_next_tidying(shop, tmp_path):
    shop.learn(written(tmp_path / "log", search("a", hits="ab"), event("a", "b")))
    expected = learned(shop)
    own = (search(f"q{n}", f"secretquery {n}", "cd", client="secretclient") for n in range(300))
    shop.learn(written(tmp_path / "log", *own))
    assert shop.log.forget("secretclient", at_once=False) == 300
    assert learned(shop)[:4] == expected[:4] and rows(shop, "PRAGMA freelist_count") != [(0,)]
    shop.log.tidy()
    assert learned(shop) == expected and traces(shop, "secretclient", "secretquery") == []
    assert rows(shop, "PRAGMA freelist_count") == [(0,)]


@pytest.mark.parametrize("kept", [0, 5000, -1])
def test_a_damaged_log_says_what_to_do_and_stops_no_search(shop, tmp_path, run, caplog, kept):
    plain = run("search red").out
    shop.learn(written(tmp_path / "log", search("q"), event("q", "c")))
    shop.concepts.add("ripe", "red")
    [(page,)] = rows(shop, "SELECT rootpage - 1 FROM sqlite_master WHERE name = 'topics'")
    shop.close()
    whole = (path := shop.path / "activity.db").read_bytes()
    one_page = whole[: page * 4096] + b"x" * 4096 + whole[(page + 1) * 4096 :]
    path.write_bytes(damaged := whole[:kept].ljust(len(whole), b"x") if kept >= 0 else one_page)
    for command in ("log", "log forget --all", f"learn {tmp_path / 'log'}"):
        assert re.search(
            "activity.db is damaged .*; restore it from a backup, or delete it", run(command).err
        )
        assert kept < 0 or path.read_bytes() == damaged
    path.write_bytes(damaged)
    assert run("search red").out == plain and run("senses red").code == run("suggest r").code == 0
    assert caplog.text.count("searching without clicks and concepts") == 1 and "damaged" in caplog.text
    assert path.read_bytes() == damaged
    path.unlink()
    assert run("search red").out == plain


def test_a_server_searches_on_with_a_damaged_log(shop):
    (path := shop.path / "activity.db").write_bytes(b"x" * 8192)
    with serving(shop.path) as served:
        assert served.owner.get("/session").status_code == 200
        assert served.owner.get("/search", params={"q": "red"}).json()["total"] == 4
    assert on_disk([path]) == b"x" * 8192


def test_forgetting_says_when_a_reader_keeps_the_bytes(shop, tmp_path, monkeypatch):
    shop.learn(written(tmp_path / "log", search("q", "secretquery")))
    monkeypatch.setattr(activity, "PATIENCE_SECONDS", 0.1)
    with closing(sqlite3.connect(shop.path / "activity.db")) as db:
        db.execute("BEGIN").execute("SELECT * FROM visits").fetchall()
        with pytest.raises(IntentlyError, match="forget again"):
            shop.log.forget_all()
    (shop.path / "importing.db").write_text("secretquery")  # as a killed import leaves it
    assert (shop.log.forget_all(), traces(shop, "secretquery")) == (0, [])


@pytest.mark.parametrize("address", ["203.0.113.7", "2001:db8::7", "203.0.113.7:443 Firefox"])
def test_an_address_is_not_stored_but_can_be_forgotten(shop, tmp_path, address):
    records = search("q", client=address, ip=address), event("q", "a", client=address)
    table = written(tmp_path / "table", b"ip,query,item", f"{address},red,a".encode())
    shop.learn(written(tmp_path / "log", *records), table)
    shop.log.record("red", shop.search(), client=address)
    assert traces(shop, address.split()[0]) == []
    assert (shop.log.status().clients, shop.log.forget(address)) == (1, 3)


def test_repeats_count_again_when_earlier_visits_expire(shop, tmp_path):
    old = [each for n in range(8) for each in (search(f"o{n}", second=-9e6), event(f"o{n}", "a", -9e6))]
    shop.learn(written(tmp_path / "log", *old, search("new")))
    assert rows(shop, "SELECT id FROM visits WHERE is_repeat") == [("new",)]
    shop.log.configure(retention_days=30)
    assert rows(shop, "SELECT id, is_repeat FROM visits") == [("new", 0)]
    assert rows(shop, "SELECT visits, clicked_at FROM topics") == [(1, None)]


def test_a_click_on_a_repeated_visit_counts(shop, monkeypatch):
    hits, times = shop.search(), iter(range(privacy.now() - DAY, privacy.now()))
    monkeypatch.setattr(privacy, "now", lambda: next(times))
    ids = [shop.log.record("red", hits, query_id=f"q{n}", client="ann") for n in range(10)]
    shop.log.click(ids[0], "a")
    assert rows(shop, "SELECT id FROM visits WHERE is_repeat ORDER BY 1") == [("q1",), ("q2",)]
    assert rows(shop, "SELECT clicks FROM favourites") == [(1,)]


def test_processes_create_the_log_at_once_and_their_clicks_survive_a_kill(shop):
    code = (
        "import intently; index = intently.Index(); hits = index.search(); print(flush=True); input()\n"
        "for n in range(20): index.log.click(index.log.record('red', hits, query_id=f'{NAME}{n}'), 'a')\n"
        "print(flush=True); input()"
    )
    with python(f"NAME = 'x'; {code}") as one, python(f"NAME = 'y'; {code}") as other:
        assert [each.stdout.readline() for each in (one, other)] == ["\n", "\n"]
        for each in (one, other):
            print(file=each.stdin, flush=True)
        for each in (one, other):
            assert each.stdout.readline()
            each.kill()
    assert (shop.log.status().visits, shop.log.status().events) == (40, 40)


def test_the_commands(shop, run, tmp_path):
    assert "Visits     0\n" in run("log").out and not (shop.path / "activity.db").exists()
    shop.learn(written(tmp_path / "log", search("a"), search("b", client="bob"), search("c", second=-9e6)))
    assert "Deleted 1 older visit." in run("log keep 30").err
    assert run("log keep 0").code == 1 and run("log forget").code == run("log forget ann --all").code == 2
    run("log off")
    shop.log.record("red", shop.search())
    status = json.loads(run(f"--index {shop.path} log --json").out)
    assert (status["is_on"], status["retention_days"], status["visits"]) == (False, 30, 2)
    assert "Forgot 1 visit." in run("log forget ann").err
    assert json.loads(run("log export -").out)["client_id"] == "bob"
    assert "no index" in run(f"log --index {tmp_path / 'other'} forget --all").err
    run("log on"), run("log forget --all")
    assert shop.log.is_on and visits(shop) == []
