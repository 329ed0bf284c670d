"""Read-only servers, and how their visits reach the main index."""

import subprocess
import sys
import time
import uuid
from contextlib import ExitStack

import pytest

import logs
from helpers import on_disk
from intently import Index, IntentlyError
from logs import event, rows, search, visits, written
from serving import eventually, serving

main, stock = logs.shop, logs.stock  # fixtures


@pytest.fixture
def snapshot(main, tmp_path):
    return main.snapshot(tmp_path / "snapshot")


@pytest.fixture
def replicas(snapshot, tmp_path):
    with ExitStack() as stack:
        yield [stack.enter_context(serving(snapshot, visits=tmp_path / "all" / name)) for name in "ab"]


def searched(served, client="ann", **asked):
    found = served.visitor.get("/search", params={"q": "red", "client_id": client, **asked}).json()
    served.owner.post("/events", json=[])  # which waits until the search is logged
    return found["query_id"], "".join(hit["key"] for hit in found["hits"])


def click(served, id, key):
    said = {"action_name": "click", "query_id": id, "event_attributes": {"object": {"object_id": key}}}
    return served.visitor.post("/events", json=said)


def counts(report):
    return report.visits, report.events, {each.kind: each.count for each in report.skipped}


def test_visits_count_once_by_whichever_way_they_come(main, replicas, tmp_path):
    [order] = {searched(each)[1] for each in replicas}
    for number in range(20):
        served = replicas[number % 2]
        assert click(served, searched(served, f"c{number}")[0], order[-1]).json()["recorded"] == 1
    assert [searched(each, log=False)[1] for each in replicas] == [order] * 2
    assert counts(main.learn(tmp_path / "all" / "a")) == (11, 10, {})
    assert counts(main.learn(tmp_path / "all")) == (11, 10, {})
    (tmp_path / "a.jsonl").write_bytes(replicas[0].owner.get("/log/export").content)
    assert counts(main.learn(tmp_path / "a.jsonl", tmp_path / "all" / "b" / "visits.db")) == (0, 0, {})
    click(replicas[0], searched(replicas[0], "late")[0], order[-1])
    with serving(main.snapshot(tmp_path / "newer"), visits=tmp_path / "all" / "a") as newer:
        assert searched(newer, "later")[1][0] == order[-1]
    assert counts(main.learn(tmp_path / "all")) == (2, 1, {})


def test_a_click_may_reach_another_server_than_its_search(main, replicas, tmp_path):
    id, shown = searched(replicas[0], limit=2)
    [unshown, _] = set("abcd") - set(shown)
    answers = [click(replicas[1], id, key).json() for key in (shown[1], unshown, "no such thing")]
    assert [each["recorded"] for each in answers] == [1, 1, 1]
    assert counts(main.learn(tmp_path / "all" / "b")) == (0, 0, {"no query": 2})
    assert counts(main.learn(tmp_path / "all")) == (1, 1, {"not shown": 1})
    assert visits(main) == [("red", shown, f"click {shown[1]} 2")]


def test_a_visitor_who_is_forgotten_on_one_server_is_forgotten_everywhere(main, replicas, tmp_path):
    client = str(uuid.uuid4())
    for served in replicas:
        click(served, searched(served, client)[0], "a"), searched(served, "bob")
    main.learn(tmp_path / "all")
    assert replicas[0].visitor.post("/log/forget", json={"client_id": client}).json() == {"visits": 1}
    (tmp_path / "a.jsonl").write_bytes(replicas[0].owner.get("/log/export").content)
    assert "2 of the index's visits were deleted" in main.learn(tmp_path / "a.jsonl").warnings[0]
    assert counts(main.learn(tmp_path / "all")) == (0, 0, {"forgotten": 2})
    assert rows(main, "SELECT client FROM visits") == [("bob",), ("bob",)]
    assert client.encode() not in on_disk([*main.path.glob("activity.db*"), tmp_path / "a.jsonl"])
    with Index(main.snapshot(tmp_path / "newer"), visits=tmp_path / "all" / "b") as newer:
        eventually(
            lambda: newer.log.tidy() or newer.log.status().clients == 1
        )  # as a server does at its start


@pytest.mark.parametrize("client", ["ann", "192.0.2.7"])
def test_a_client_forgotten_in_the_main_index_does_not_come_back(main, snapshot, tmp_path, client):
    with Index(snapshot) as replica:
        replica.log.record("before", [], client=client)
        assert main.log.forget(client) == 0
        assert counts(main.learn(replica.log.path)) == (0, 0, {"forgotten": 1})
        later = search("q", "after", second=time.time() - logs.START / 1000 + 60, client=client)
        assert main.learn(written(tmp_path / "later.jsonl", later)).visits == 1


def test_an_index_without_snapshots_keeps_no_mark_of_whom_it_forgot(main, tmp_path):
    main.learn(log := written(tmp_path / "log.jsonl", search("q")))
    assert main.log.forget("ann") == 1 and not rows(main, "SELECT * FROM forgotten")
    assert main.learn(log).visits == 1


def test_a_chosen_concept_flows_back(main, snapshot):
    with Index(snapshot) as replica:
        replica.log.record("red", [], client="ann", concept="night")
        main.learn(replica.log.path), main.learn(replica.log.path)
    assert rows(main, "SELECT concept FROM choices") == [("night",)]


def test_the_snapshots_settings_hold(main, tmp_path):
    main.log.configure(on=False, retention_days=9)
    with serving(main.snapshot(tmp_path / "snapshot")) as served:
        click(served, searched(served)[0], "a")
        assert served.owner.get("/log").json() == {"is_on": False, "retention_days": 9, "server_logs": True}
        assert served.owner.get("/log/export").content == b""


def test_a_server_refuses_changes_and_refreshes_nothing(snapshot):
    with serving(snapshot, refresh_seconds=0.01) as served:
        id = served.owner.get("/search").json()["hits"][0]["id"]
        for route, body in {
            "add": {},
            "regions": {},
            "remove": {"targets": [id]},
            "hide": {"targets": [id]},
            "untrain": {"method": "prototype"},
            "concepts": {"name": "new"},
            "log": {"is_on": False},
            "log/import": search("q"),
        }.items():
            answer = served.owner.post(f"/{route}", json=body)
            assert answer.status_code == 403 and "read-only snapshot" in answer.json()["message"], route
        assert served.visitor.get("/session").json()["is_read_only"]
        assert served.visitor.get(f"/pictures/{id}/thumbnail").status_code == 200
        assert not (served.service.indexing.is_working or served.service.indexing.outcomes)


def test_naming_a_database_that_is_open_leaves_its_locks_alone(main, tmp_path):
    main.learn(written(tmp_path / "log.jsonl", search("q"), event("q", "a")))
    main.log.record("red", [])
    log = main.path / "activity.db"
    (tmp_path / "alias.jsonl").symlink_to(log)
    assert counts(main.learn(log, tmp_path / "alias.jsonl")) == (0, 0, {})
    for name in ("activity.db-shm", "catalogue.db"):
        with pytest.raises(IntentlyError, match=r"part of a database|not one of Intently's"):
            main.learn(main.path / name)
        with pytest.raises(IntentlyError, match="not an exported log"):
            main.log.export(main.path / name)
    main.snapshot(tmp_path / "snapshot")
    # A process that takes itself for a database's last user deletes the write-ahead log as it closes.
    program = "import sqlite3, sys; (db := sqlite3.connect(sys.argv[1])).execute('PRAGMA user_version')"
    program += "; db.close()"
    for name in ("activity.db", "catalogue.db"):
        subprocess.run([sys.executable, "-c", program, main.path / name], check=True)
        assert (main.path / f"{name}-wal").exists()


def test_a_malformed_forgetting_is_a_broken_line(main, tmp_path):
    said = {"action_name": "intently_forget", "timestamp": "2026-01-01T00:00:00Z"}
    lines = [said | {"event_attributes": {"intently_client": each}} for each in ("", "x", "9" * 19)]
    assert counts(main.learn(written(tmp_path / "log.jsonl", *lines))) == (0, 0, {"broken": 3})
