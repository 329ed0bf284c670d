"""What a command loads before it answers, and what a server repeats."""

import subprocess
import sys
import threading

import pytest

from helpers import ColourEncoder, save
from intently import Index
from intently.core.reports import Progress
from intently.server.worker import PREPARING
from serving import eventually, serving


class Loaded(ColourEncoder):
    """Stands where the real model would. Until it is built, it reports progress as that does."""

    def __init__(self, is_built):
        super().__init__()
        self.is_built, self.threads = is_built, []

    def named(self, name, recipe, progress):
        self.progress = progress
        return self

    def encode_text(self, text):
        if not self.is_built:
            self.progress(Progress("Downloading"))
        self.threads.append(threading.current_thread())
        return super().encode_text(text)


@pytest.fixture
def filled(index, photos):
    index.add(save(photos / "a.png").parent)
    return index.path


def modules_after(program):
    program += "\nimport sys; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", program], text=True).split())


def test_a_search_loads_nothing_of_other_commands(filled):
    loaded = modules_after(
        "from intently.cli import app\napp(['search', 'a', '--method', 'text'], standalone_mode=False)"
    )
    others = (
        "cli.serve cli.concepts clicks.log concepts ingest.adding answers.export answers.reranking server"
    )
    assert "intently.answers.pages" in loaded and not loaded & {f"intently.{each}" for each in others.split()}


def test_a_server_loads_no_client_and_the_model_need_not_wait_for_its_framework():
    assert not modules_after("import intently.server.app") & {"httpx", "rich", "scipy", "sklearn"}
    assert not modules_after("import intently.server.running, intently.server.worker") & {
        "fastapi",
        "uvicorn",
    }


@pytest.mark.parametrize("is_built", [True, False])
def test_the_first_query_is_encoded_ahead_unless_that_means_a_download(filled, monkeypatch, is_built):
    model, steps = Loaded(is_built), []
    monkeypatch.setattr("intently.store.model.SiglipEncoder", model.named)
    with Index(filled, first_query="red -blue", progress=steps.append) as index:
        assert (index.preloading.exception() is None) == is_built and not steps
        assert index.search("red -blue")[0].is_match and model.texts.count("red") == 1
    assert (model.threads[0] is threading.current_thread()) != is_built


def test_a_server_starts_no_child_for_a_model_that_is_built(filled, monkeypatch):
    monkeypatch.setattr("intently.store.model.SiglipEncoder", (model := Loaded(True)).named)
    with serving(filled, "colours") as served:
        eventually(lambda: "" in model.texts)
        assert not served.service.preparing.is_working and PREPARING not in served.service.preparing.outcomes


def test_monitors_cost_no_scan_until_something_changes(filled, index, photos):
    with serving(filled) as served:
        eventually(lambda: served.service.preparing.outcomes and not served.service.preparing.is_working)
        paths = [f"{served.url}/health", f"{served.url}/metrics", "/activity", "/session", "/status"]
        statements = []
        for _ in range(2):
            statements.clear()
            served.service.index._store.catalogue.db._db.set_trace_callback(statements.append)
            assert {served.owner.get(path).status_code for path in paths} == {200}
        assert statements and not [each for each in statements if "places" in each]
        index.add(save(photos / "b.png").parent)
        assert served.owner.get("/activity").json()["results"] == 2
        assert served.owner.get("/status").json()["index"]["pictures"] == 2
