"""Writers take turns, and readers see each change whole, among real processes."""

import os
import re
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager

import pytest

from helpers import matching, save
from intently import Index, IntentlyError
from intently.core.errors import BusyError
from intently.store.activity import access
from intently.store.store import Store
from logs import search, written

_OPENING = """
import sys
from helpers import ColourEncoder
from intently import Index
folder, *given = sys.argv[2:]
def ready():
    print(flush=True), input()
"""


@contextmanager
def running(tmp_path, program, *arguments):
    """Yields once the program has called `ready`, from which it returns when it is sent a line."""
    (script := tmp_path / "keeper.py").write_text(_OPENING + program)
    command = [sys.executable, script, "tidy", *arguments]
    settings = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen(command, stdin=-1, stdout=-1, env=settings, bufsize=0) as process:
        try:
            assert process.stdout.readline() == b"\n"
            yield process
        finally:
            process.kill()


def test_the_second_is_told_who_holds_the_index_and_a_kill_frees_it(index, photos, tmp_path, monkeypatch):
    monkeypatch.setattr(Store.writing.__wrapped__, "__defaults__", (0,))
    monkeypatch.setattr(access, "PATIENCE_SECONDS", 0)
    index.add(save(photos / "a.png"))
    log = written(tmp_path / "log.jsonl", search("q"))
    program = "store = Index(folder)._store\nwith store.writing(), store.activity.alone(): ready()"
    changes = [lambda: index.add(photos), lambda: index.learn(log)]
    with running(tmp_path, program, index.path, "--token=secret") as holder:
        for change in changes:
            with pytest.raises(BusyError) as refusal:
                change()
            said = rf"\(process {holder.pid}, keeper.py tidy, since \d+-\d\d-\d\d \d\d:\d\d:\d\d\); try again"
            assert re.search(said, str(refusal.value))
        assert matching(index.search("red")) == ["a.png"] and len(index.check().unchecked) == 1
    assert all(change() for change in changes) and index.check().problems == []


@pytest.mark.slow
def test_writers_that_start_an_index_at_once_take_turns(tmp_path, photos, encoder):
    program = """
from intently.store.store import Store
Store.writing.__wrapped__.__defaults__ = (600,)
ready()
with Index(folder, model=ColourEncoder()) as index:
    index.add(given[0], ocr=False), index.log.record("red", index.search("red"))
"""
    sources = [save(photos / name / "a.png").parent for name in "xyz"]
    with ExitStack() as stack:
        writers = [
            stack.enter_context(running(tmp_path, program, tmp_path / "index", each)) for each in sources
        ]
        for writer in writers:
            writer.stdin.write(b"\n")
        assert [writer.wait() for writer in writers] == [0, 0, 0]
    with Index(model=encoder) as index:
        assert (index.status().pictures, index.log.status().visits, index.check().problems) == (3, 3, [])


CHANGING = """
from pathlib import Path
with Index(folder, model=ColourEncoder()) as index:
    table, before = Path(given[0]), Path(given[0]).read_text()
    ready()
    for _ in range(int(given[1])):
        index.hide("flock=yes"), index.unhide("flock=yes")
        for text in (before.replace("heron", "stork"), before):
            table.write_text(text), index.add(table)
        index.remove(table), index.add(table, reads=False), index.add(table)
"""


@pytest.mark.parametrize("rounds", [1, pytest.param(6, marks=pytest.mark.slow)])
def test_readers_see_all_of_a_change_or_none(index, manifest, photos, tmp_path, monkeypatch, rounds):
    monkeypatch.setattr("intently.store.store._CATCHING_UP_SECONDS", 600)
    index.add(save(photos / "other" / "heron.png", "blue"))
    table = manifest(*({"caption": f"grey heron {n}", "flock": "yes"} for n in range(12)))
    index.add(table)
    with running(tmp_path, CHANGING, index.path, table, str(rounds)) as writer:
        writer.stdin.write(b"\n")
        while writer.poll() is None:
            for words in ("heron", '"grey heron"', ""):
                hits = index.search(words, limit=50)
                flock = [hit for hit in hits if hit.fields]
                assert len(flock) in (0, 12) and len(hits) - len(flock) == (words != '"grey heron"')
                assert len({(hit.caption[:10], hit.is_match) for hit in flock}) <= 1
                assert hits.total == len(hits)
        assert writer.returncode == 0
    assert index.check().problems == []


def test_a_page_shows_a_change_in_all_its_hits_even_before_it_is_published(index, manifest, monkeypatch):
    monkeypatch.setattr("intently.store.store._CATCHING_UP_SECONDS", 0)
    index.add(manifest(*[{"caption": "heron"}] * 6))
    assert len(index.search(limit=3)) == 3  # and these are now kept at hand
    with closing(Store(index.path)) as store, store.writing() as writer:
        writer.db.rows("UPDATE places SET description = replace(description, 'heron', 'stork')")
        assert [hit.caption for hit in index.search()] == ["stork"] * 6
        writer.db.rows("UPDATE places SET is_hidden = 1")
        assert len(index.search()) == 0


def test_too_old_an_sqlite_is_named(monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(IntentlyError, match=r"Intently needs 3\.36 or later"):
        Index()
