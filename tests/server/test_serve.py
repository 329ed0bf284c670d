"""Indexing behind the server, and the command."""

import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import httpx
import psutil
import pytest

from helpers import ColourEncoder, save
from intently import Columns, IntentlyError
from intently.core.reports import Progress
from intently.server.running import listening
from intently.server.worker import Job
from intently.store.store import Store
from serving import eventually, serving


class GatedEncoder(ColourEncoder):
    """Embeds no picture until a file exists, as if the model were still on its way."""

    def __init__(self, gate):
        super().__init__(seconds_each=0.3)
        self.gate = gate

    def encode_picture(self, square):
        eventually(self.gate.exists)
        return super().encode_picture(square)


def found(served, words=""):
    hits = served.owner.get("/search", params={"q": words}).json()["hits"]
    return [Path(hit["location"]).name for hit in hits if hit["is_match"]]


def activity(served):
    return served.visitor.get("/activity").json()


def test_it_answers_at_once_and_by_names_before_any_picture_is_read(tmp_path, photos):
    for number in range(40):
        save(photos / f"{'harbour' if number == 7 else number}.png", "blue" if number else "red")
    encoder, told = GatedEncoder(tmp_path / "gate"), []
    with serving(
        tmp_path / "index", encoder, first_job=Job((str(photos),)), on_outcome=told.append
    ) as served:
        eventually(lambda: found(served, "harbour") == ["harbour.png"])
        [hit] = served.visitor.get("/search?q=harbour&explain=true").json()["hits"]
        assert hit["thumbnail"] is None and hit["why"]["words"] == ["harbour"]
        assert (
            eventually(lambda: activity(served)["task"] == "Indexing") and activity(served)["pending"] == 40
        )
        encoder.gate.touch()
        assert 0 < eventually(lambda: activity(served)["seconds_left"]) < 600
        served.wait_until_idle()
        assert found(served, "red") == ["0.png"] and [report.embedded for report in told] == [40]
        assert eventually(lambda: activity(served)["task"] is None) and activity(served)["pending"] == 0


def test_it_sees_what_another_process_adds_and_waits_its_turn(tmp_path, photos, index):
    save(photos / "a.png")
    with Store(index.path).writing(), serving(index.path, first_job=Job((str(photos),))) as served:
        eventually(lambda: "Waiting for another process" in (activity(served)["task"] or ""))
    with serving(index.path) as served:
        assert found(served) == []
        index.add(photos)
        assert found(served, "red") == ["a.png"]


def test_the_owner_can_refresh_and_remove_but_not_name_a_new_path(tmp_path, photos, index):
    index.add(save(photos / "a.png").parent)
    save(tmp_path / "secret" / "s.png"), save(photos / ".hidden" / "h.png"), save(photos / "new" / "b.png")
    (photos / "list.csv").write_text(f"path\n{tmp_path}/secret/s.png\n")
    with serving(index.path) as served:
        for name in ("../secret", "..", ".hidden", "list.csv", "/"):
            assert served.owner.post("/add", json={"sources": [str(photos / name)]}).status_code == 403
        assert served.owner.post("/add", json={"sources": [str(photos / "new")]}).status_code == 202
        served.wait_until_idle()
        assert found(served) == ["a.png", "b.png"]
        thumbnail = f"{served.url}/{served.owner.get('/search').json()['hits'][0]['thumbnail']}"
        assert served.owner.get(thumbnail).status_code == 200
        assert served.owner.post("/remove", json={"targets": [str(photos / "a.png")]}).json() == {"places": 1}
        assert found(served) == ["b.png"] and served.owner.get(thumbnail).status_code == 404
        assert served.owner.post("/add", json={}).status_code == 202
        served.wait_until_idle()
        assert found(served) == ["b.png", "a.png"]


def test_a_failed_start_is_shown_and_can_be_tried_again(tmp_path, photos):
    save(photos / "a.png")
    (table := photos / "list.csv").write_text("path,giver\na.png,Smith\n")
    with serving(
        tmp_path / "index", first_job=Job((str(table),), {"columns": Columns(text=["donor"])})
    ) as served:
        served.wait_until_idle()
        assert (
            activity(served)["has_failed"]
            and "no column 'donor'" in served.owner.get("/status").json()["errors"][0]
        )
        table.write_text("path,donor\na.png,Smith\n")
        served.owner.post("/add", json={})
        served.wait_until_idle()
        assert found(served, "smith") == ["a.png"]
        assert not activity(served)["has_failed"]


def test_an_indexer_that_dies_is_reported(tmp_path, photos):
    save(photos / "a.png")
    with serving(
        tmp_path / "index", GatedEncoder(tmp_path / "never"), first_job=Job((str(photos),))
    ) as served:
        eventually(lambda: activity(served)["task"] == "Indexing")
        served.service.indexing._process.kill()
        served.wait_until_idle()
        assert "ended unexpectedly" in served.owner.get("/status").json()["errors"][0]


def test_while_the_model_is_prepared_what_needs_it_is_told_to_come_back(index, photos):
    index.add(save(photos / "a.png").parent)
    with serving(index.path) as served:
        eventually(lambda: not served.service.preparing.is_working)
        served.service.preparing.progress = Progress("Downloading", 1, 2)
        answers = [
            served.owner.get("/search"),
            served.owner.get("/search?q=a"),
            served.owner.post("/uploads"),
        ]
        assert [each.status_code for each in answers] == [200, 503, 503] and answers[1].headers["Retry-After"]


def test_short_answers_are_not_held_back_for_an_acknowledgement():
    with (
        listening("127.0.0.1", 0) as listener,
        socket.create_connection(listener.getsockname()),
        listener.accept()[0] as accepted,
    ):
        assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_the_command_refuses_what_it_cannot_do_before_it_starts(run, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "it is in use; choose another" in run(f"serve --port {taken.getsockname()[1]}").err
    assert "cannot add absent" in run("serve absent").err
    assert not (tmp_path / "index").exists()


@pytest.mark.model
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_the_command_serves_opens_the_owners_link_and_leaves_nothing_running(
    tmp_path, photos, monkeypatch, ending
):
    from samples import sample_photos

    for photo in sample_photos()[:5]:
        (photos / photo.name).symlink_to(photo)
    (browser := tmp_path / "browser").write_text(f'#!/bin/sh\necho "$1" > {tmp_path}/opened\n')
    browser.chmod(0o755)
    monkeypatch.setenv("BROWSER", str(browser))
    command = [sys.executable, "-m", "intently", "serve", photos, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            link, address, token = re.search(
                r"((http://127.0.0.1:\d+/)#token=(\S+))", process.stdout.readline()
            ).groups()
            client = httpx.Client(
                base_url=f"{address}api/v1", headers={"Authorization": f"Bearer {token}"}, timeout=60
            )
            eventually(
                lambda: (
                    (now := client.get("/activity").json())["results"]
                    and (ending is signal.SIGKILL or not now["task"])
                ),
                900,
            )
            if ending is signal.SIGINT:
                assert client.get("/search?q=a cat").json()["hits"][0]["location"].endswith("chelsea.png")
            children = psutil.Process(process.pid).children(recursive=True)
        finally:
            process.send_signal(ending)
        assert "Traceback" not in process.communicate(timeout=30)[1]
    assert (tmp_path / "opened").read_text().strip() == link and (
        ending is signal.SIGKILL or process.returncode == 0
    )
    assert [
        each for each in psutil.wait_procs(children, 10)[1] if each.status() != psutil.STATUS_ZOMBIE
    ] == []


def test_a_column_is_private_before_the_first_visitor_comes(index, manifest):
    index.add(table := manifest({"title": "a", "donor": "Smith"}))
    with serving(index.path, first_job=Job((str(table),), {"columns": Columns(private=["donor"])})) as served:
        assert "Smith" not in served.visitor.get("/search").text
    with pytest.raises(IntentlyError, match="no column 'emial'"):
        serving(index.path, first_job=Job((str(table),), {"columns": Columns(private=["emial"])})).__enter__()


def test_columns_to_count_by_are_checked(index, manifest):
    index.add(table := manifest({"Artist": "Monet", "site": "Troy"}))
    with pytest.raises(IntentlyError, match="cannot count by 'artsit'; the public columns are: Artist, site"):
        serving(index.path, facets=["artsit"]).__enter__()
    with serving(
        index.path, facets=["artist", "site", "folder", "artsit"], first_job=Job((str(table),))
    ) as served:
        assert served.visitor.get("/session").json()["counts"] == ["year", "site", "Artist", "column.site"]
        served.wait_until_idle()
        assert "artsit" in served.owner.get("/status").json()["warnings"][0]


def test_changes_on_disk_are_found_on_a_timer_and_hidden_pictures_stay_hidden(index, photos):
    index.add(save(photos / "a.png").parent)
    told = []
    with serving(index.path, refresh_seconds=0.2, on_outcome=told.append) as served:
        hiding = {"targets": [str(photos / "private")]}
        save(photos / "private" / "p.png")
        eventually(lambda: found(served) == ["a.png", "p.png"])
        eventually(lambda: served.owner.post("/hide", json=hiding).json() == {"pictures": 1})
        (photos / "a.png").unlink(), save(photos / "b.png"), save(photos / "private" / "q.png")
        eventually(lambda: found(served) == ["b.png"])
    assert all(report.added or report.removed for report in told)
