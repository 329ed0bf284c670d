"""The HTTP API's visits and events, and the owner's routes for the log."""

import json
import os
import sqlite3
import subprocess
import sys
import threading
import uuid
from contextlib import closing
from pathlib import Path

import httpx
import pytest

from helpers import ColourEncoder, drawn, encoded, on_disk
from intently import Index
from intently.core.errors import StoreError
from intently.core.visits import DAY
from intently.sources.network.engine import Engine
from serving import answering, eventually, logged, serving

ME, YOU = (str(uuid.UUID(int=number, version=4)) for number in (1, 2))
RELAYED = {"X-Forwarded-For": "198.51.100.7"}  # which makes a local caller a mere visitor
VISITS = "SELECT text, client, skipped, columns, length(shown) / 8, is_narrowed FROM visits ORDER BY row"
EVENTS = "SELECT action, key, position FROM events JOIN things ON thing = number ORDER BY position, action"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """Apples, of which a0 has two photos and a1 shares one with a7; a pear; and a key that is a path."""
    root = tmp_path_factory.mktemp("shop").resolve()
    for number in range(10):
        drawn("red", "white", number / 40, mark=number).save(root / f"{number}.png")
    rows = [f"{number}.png,a{number},apple" for number in range(7)]
    rows += ["7.png,a0,apple", "1.png,a7,apple", "8.png,p0,pear"]
    (root / "shop.csv").write_text("\n".join(["path,id,title", *rows]))
    (root / "secret.csv").write_text("path,id,title\n9.png,file:/vault/s0,quince")
    with Index(root / "index", model=ColourEncoder()) as index:
        index.add(root / "shop.csv")
        index.add(root / "secret.csv")
    with serving(root / "index") as served, served.client(headers=RELAYED) as served.stranger:
        yield served


@pytest.fixture
def served(shop):
    shop.owner.post("/log", json={"is_on": True, "retention_days": 730})
    shop.owner.post("/log/forget-all")
    return shop


def search(client, q="apple", headers=None, **asked):
    return client.get("/search", params={"q": q, "limit": 8} | asked, headers=headers).json()


def event(query_id, name=None, ordinal=None, action="click"):
    attributes = {"object": {"object_id": name}, "position": {"ordinal": ordinal}}
    return {"action_name": action, "query_id": query_id, "event_attributes": attributes}


def send(client, *what, **more):
    return client.post("/events", json=event(*what, **more))


def rerank(served, client, **asked):
    body = {"query": "apple", "documents": ["a2", "a3", "a4"]} | asked
    return client.post(f"{served.url}/v2/rerank", json=body).json()


def test_a_search_is_a_visit(served):
    first = search(served.visitor, limit=3, client_id=ME, columns=3)
    search(served.visitor, limit=3, offset=3, after=first["query_id"], client_id=ME, columns=3)
    search(served.visitor), search(served.owner)
    assert logged(served, VISITS) == [
        ("apple", ME, 0, 3, 3, 0),
        ("apple", ME, 3, 3, 3, 0),
        ("apple", "anonymous", 0, 0, 8, 0),
        ("apple", None, 0, 0, 8, 0),
    ]
    assert logged(served, "SELECT id FROM visits WHERE row = (SELECT min(row) FROM visits)") == [
        (first["query_id"],)
    ]


def test_a_narrowed_search_is_marked(served):
    id = search(served.visitor, log=False)["hits"][0]["id"]
    [sense, *_] = served.visitor.get("/senses?q=apple").json()
    for asked in ({"like": id}, {"unlike": id}, {"sense": sense["id"]}, {"sort": "newest"}):
        search(served.visitor, **asked)
    rerank(served, served.visitor, like=id)
    assert logged(served, "SELECT is_narrowed FROM visits") == [(1,)] * 5


@pytest.mark.parametrize(
    "asked",
    [
        {"log": False},
        {"limit": 0},
        {"q": " "},
        {"offset": 500},
        {"headers": {"Sec-GPC": "1"}},
        {"headers": {"DNT": "1"}},
        {"headers": {"Sec-Purpose": "prefetch"}},
    ],
    ids=str,
)
def test_what_makes_no_visit(served, asked):
    assert "hits" in search(served.visitor, **asked)
    assert logged(served, VISITS) == []


def test_a_reranking_is_a_visit_of_what_it_returned(served):
    answer = rerank(served, served.owner, top_n=2, query_id=7, client_id="customer 5", columns=1)
    rerank(served, served.owner, log=False)
    assert answer["id"] == answer["query_id"] == "7"
    assert logged(served, VISITS) == [("apple", "customer 5", 0, 1, 2, 0)]
    assert send(served.owner, 7, ordinal=2, action="purchase").status_code == 200
    assert send(served.owner, 7, ordinal=3).status_code == 404
    assert logged(served, EVENTS) == [("purchase", f"a{2 + answer['results'][1]['index']}", 2)]


def test_a_result_is_named_by_id_key_or_position(served):
    found = search(served.stranger)
    at = {hit["key"]: position for position, hit in enumerate(found["hits"], 1)}
    id = {hit["key"]: hit["id"] for hit in found["hits"]}
    other = served.service.index.search(where={"in": str(served.service.index.path.parent / "7.png")})[0].id
    named = [(id["a2"],), (id["a3"][:16],), ("a4",), (None, at["a5"]), (id["a7"], at["a7"]), (other,)]
    receipt = served.stranger.post("/events", json=[event(found["query_id"], *each) for each in named])
    assert receipt.json() == {"recorded": 6, "ignored": 0, "refused": []}
    expected = [("click", key, at[key]) for key in ("a0", "a2", "a3", "a4", "a5", "a7")]
    assert sorted(logged(served, EVENTS)) == expected


def test_a_callers_own_picture_is_named_by_its_url(served, monkeypatch):
    monkeypatch.setattr(
        "intently.sources.network.download.download_public", lambda *_: encoded(drawn("blue"))
    )
    answer = rerank(served, served.visitor, documents=["https://shop.test/a.png"])
    assert send(served.visitor, answer["id"], "https://shop.test/a.png").status_code == 200
    assert logged(served, EVENTS) == [("click", "https://shop.test/a.png", 1)]


def test_a_list_of_events_says_what_became_of_each(served):
    id = search(served.stranger)["query_id"]
    events = [
        event(id, ordinal=1) | {"timestamp": "1999-01-01T00:00:00Z", "client_id": YOU},
        {"action_name": "page_exit"},
        event("unknown", ordinal=1),
        event(id),
        event(id, ordinal=10**30),
        event(id, ordinal=2, action="purchase"),
        event(id, ordinal=2, action="dislike"),
    ]
    receipt = served.stranger.post("/events", json=events).json()
    assert (receipt["recorded"], receipt["ignored"]) == (2, 1)
    assert [each["index"] for each in receipt["refused"]] == [2, 3, 4, 5]
    assert logged(served, "SELECT min(time) FROM events")[0][0] > 20_000 * DAY
    assert served.stranger.post("/events", json=[events[0]] * 101).status_code == 422


@pytest.mark.parametrize("action", ["add_to_cart", "purchase"])
def test_a_visitor_cannot_claim_a_sale(served, action):
    id = search(served.stranger)["query_id"]
    clients = (served.stranger, served.visitor, served.owner)
    assert [send(each, id, ordinal=1, action=action).status_code for each in clients] == [401, 200, 200]


def test_a_visitor_acts_only_on_what_was_shown_and_learns_nothing_else(served):
    [quince] = served.service.index.search("quince", limit=1)
    [pear] = served.service.index.search("pear", limit=1)
    id = search(served.stranger, "quince", limit=1)["query_id"]
    names = [quince.key, "s1", quince.location, Path(quince.location).name, "/absent.png", pear.id, pear.key]
    answers = {(each.status_code, each.text) for each in (send(served.stranger, id, name) for name in names)}
    assert answers == {(404, '{"message":"that search did not show that"}')}
    assert send(served.visitor, id, quince.location).status_code == 404
    assert logged(served, EVENTS) == []
    assert send(served.stranger, id, quince.id).status_code == 200
    assert send(served.owner, id, pear.key).status_code == 200
    assert logged(served, EVENTS) == [("click", "p0", 0), ("click", "file:/vault/s0", 1)]


def test_a_senses_cover_can_be_liked_though_it_is_not_among_the_results(served):
    [pear] = served.service.index.search("pear", limit=1)
    id = search(served.stranger, "pear", offset=1)["query_id"]
    assert send(served.stranger, id, pear.id, action="like").status_code == 404
    assert served.stranger.get("/senses?q=pear").json()[0]["cover"]["id"] == pear.id
    assert send(served.stranger, id, pear.id, action="like").status_code == 200


def test_simple_query_ids_cannot_be_guessed_into(served):
    rerank(served, served.owner, query_id="q1")
    assert [send(each, "q1", ordinal=1).status_code for each in (served.stranger, served.visitor)] == [
        404
    ] * 2
    rerank(served, served.visitor, query_id="q1", query="pear", documents=["p0"])
    assert send(served.stranger, "caller:q1", ordinal=1).status_code == 404
    send(served.owner, "q1", "a3"), send(served.visitor, "q1", ordinal=1)
    sql = "SELECT text, key FROM events JOIN visits ON visit = row JOIN things ON thing = number ORDER BY 1"
    assert logged(served, sql) == [("apple", "a3"), ("pear", "p0")]


def test_nothing_of_the_request_but_the_search_is_kept(served):
    headers = {"User-Agent": "telltale", "Cookie": "telltale=1", "X-Forwarded-For": "telltale"}
    id = search(served.visitor, headers=headers)["query_id"]
    served.visitor.post("/events", json=event(id, ordinal=1) | {"message": "telltale"}, headers=headers)
    kept = on_disk(served.service.index.path.glob("activity.db*"))
    assert id.encode() in kept and b"telltale" not in kept and b"127.0.0.1" not in kept


def test_a_visitor_can_be_forgotten_but_cannot_have_others_forgotten(served):
    for client in (ME, YOU, "customer 5", ""):
        search(served.stranger, client_id=client)
    forget = lambda client, id: client.post("/log/forget", json={"client_id": id})  # noqa: E731
    assert forget(served.stranger, ME).json() == {"visits": 1}
    assert {forget(served.visitor, id).status_code for id in ("customer 5", "anonymous")} == {401}
    assert forget(served.owner, "customer 5").json() == {"visits": 1}
    assert [visit[1] for visit in logged(served, VISITS)] == [YOU, "anonymous"]
    assert served.owner.post("/log/forget-all").json() == {"visits": 2}


def test_turning_the_log_off_from_elsewhere_takes_effect_at_once(served):
    id = search(served.visitor)["query_id"]
    assert len(logged(served, VISITS)) == 1 and served.visitor.get("/session").json()["is_logged"]
    with Index(served.service.index.path, model=ColourEncoder()) as other:
        other.log.configure(on=False)
    search(served.visitor)
    assert send(served.visitor, id, ordinal=1).json()["ignored"] == 1
    assert len(logged(served, VISITS)) == 1 and not served.visitor.get("/session").json()["is_logged"]
    assert served.owner.get("/log").json() == {"is_on": False, "retention_days": 730, "server_logs": True}


def test_a_query_is_suggested_only_once_three_people_made_it(served):
    def suggested(client):
        send(
            served.stranger,
            search(served.stranger, "apple red apple", client_id=client)["query_id"],
            ordinal=1,
        )
        return "apple red apple" in served.stranger.get("/suggestions?q=apple+r").json()

    assert [suggested(client) for client in ("", "", "", ME, YOU)] == [False] * 4 + [True]


def test_insights_and_the_export(served):
    for client in range(6):
        id = search(served.stranger, client_id=client, columns=4)["query_id"]
        send(served.stranger, id, "a3")
    search(served.stranger, "pear"), logged(served, VISITS)
    found = served.owner.get("/insights?days=7").json()
    assert (found["searches"], found["clicks"], found["clients"]) == (7, 6, 7)
    assert [each["text"] for each in found["without_click"]] == ["pear"]
    [apple] = served.owner.get("/insights?q=apple").json()["top"]
    picture = apple["goals"][0]["pictures"][0]
    assert picture["key"] == "a3" and served.owner.get(f"{served.url}/{picture['thumbnail']}").is_success
    records = list(map(json.loads, served.owner.get("/log/export").text.splitlines()))
    assert [each.get("action_name") for each in records].count("click") == 6 and len(records) == 13
    exported = served.owner.get("/log/export").content
    served.owner.post("/log/forget-all")
    report = served.owner.post("/log/import", content=exported).json()
    assert (report["visits"], report["events"], report["skipped"]) == (7, 6, [])
    table = {
        "params": {"format": "csv", "column": ["query=said", "item=got"]},
        "content": "said,got\nplum,a2\n",
    }
    assert served.owner.post("/log/import", **table).json()["events"] == 1


def test_searches_do_not_wait_for_a_locked_log_and_a_click_still_finds_its_search(served):
    with closing(sqlite3.connect(served.service.index.path / "activity.db")) as other:
        other.execute("BEGIN EXCLUSIVE")
        ids = [search(served.visitor)["query_id"] for _ in range(3)]
        answers = []
        click = threading.Thread(target=lambda: answers.append(send(served.owner, ids[-1], ordinal=1)))
        click.start()
        click.join(0.2)
        assert answers == []
    click.join()
    assert answers[0].json()["recorded"] == 1


def test_a_log_that_is_behind_drops_visits_and_keeps_room_for_clicks(served, monkeypatch):
    lane, gate = served.service.lanes.log, threading.Event()
    monkeypatch.setattr(lane, "_most", 4)
    lane._threads.submit(gate.wait, 30)
    ids = [search(served.visitor)["query_id"] for _ in range(5)]
    gate.set()
    assert send(served.visitor, ids[0], ordinal=1).is_success and len(logged(served, VISITS)) == 2


def test_a_full_disk_fails_clicks_and_no_search(served, monkeypatch, caplog):
    def full(*_, **__):
        raise StoreError("cannot use /srv/index/activity.db: database or disk is full")

    id = search(served.visitor)["query_id"]
    logged(served, VISITS)
    for name in ("record", "click"):
        monkeypatch.setattr(f"intently.clicks.log.Log.{name}", full)
    assert search(served.visitor)["hits"] and search(served.visitor)["hits"]
    refusal = send(served.visitor, id, ordinal=1)
    assert refusal.status_code == 503 and "/srv" not in refusal.text
    assert caplog.text.count("searches are not being logged") == 1


def test_some_servers_log_nothing(index, manifest):
    index.add(manifest({"title": "apple"}))
    with answering(lambda request: request.reply(200, b'{"results": []}')) as port:
        for settings in ({"logs": False}, {"engine": Engine(f"http://127.0.0.1:{port}")}):
            with serving(index.path, **settings) as server:
                assert send(server.owner, search(server.owner)["query_id"], ordinal=1).json()["ignored"] == 1
                assert not server.owner.get("/session").json()["is_logged"]
    assert not (index.path / "activity.db").exists()


def test_old_visits_are_deleted_while_it_serves(index, manifest, monkeypatch):
    index.add(manifest({"title": "apple"}))
    monkeypatch.setattr("intently.server.service.TIDY_SECONDS", 0.02)
    with serving(index.path) as server:
        search(server.visitor)
        assert logged(server, VISITS)
        logged(server, f"UPDATE visits SET time = time - {800 * DAY}")
        eventually(lambda: not logged(server, VISITS), 10)


def test_an_acknowledged_click_survives_a_kill(index, manifest):
    index.add(
        manifest(
            *({"id": f"a{n}", "title": "apple", "paint": paint} for n, paint in enumerate(["red", "blue"]))
        )
    )
    program = (
        "import sys, pathlib, serving\n"
        "with serving.serving(pathlib.Path(sys.argv[1])) as served: print(served.url, flush=True), input()"
    )
    paths = os.pathsep.join(sys.path)
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": os.environ | {"PYTHONPATH": paths}}
    with subprocess.Popen([sys.executable, "-c", program, index.path], text=True, **options) as process:
        try:
            with httpx.Client(
                base_url=f"{process.stdout.readline().strip()}/api/v1", trust_env=False
            ) as client:
                id = search(client)["query_id"]
                assert send(client, id, "a0").json()["recorded"] == 1
        finally:
            process.kill()
    with serving(index.path) as again:  # and its search can still be clicked on
        assert send(again.visitor, id, "a1").is_success
        assert sorted(key for _, key, _ in logged(again, EVENTS)) == ["a0", "a1"]
