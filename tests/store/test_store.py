"""The index's folder: its format, its readers and writers, and what survives a kill."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from helpers import COLOURS, ColourEncoder, matching, names, on_disk, save
from intently import Index, IntentlyError
from intently.core.errors import StoreError
from intently.store.catalogue import migrations
from intently.store.derived.publishing import Derived
from intently.store.store import Store


def run_sql(folder, sql):
    with closing(sqlite3.connect(folder / "catalogue.db")) as db, db:
        return db.execute(sql).fetchall()


def summary(index, words="red heron"):
    return [
        (hit.id, hit.location, round(hit.score, 4), hit.is_match) for hit in index.search(words, limit=100)
    ]


@pytest.fixture
def filled(index, manifest):
    index.add(manifest({"caption": "heron"}, {"paint": "red"}, {"paint": "blue", "caption": "grey heron"}))
    return index


def test_an_index_can_be_copied(filled, tmp_path, encoder):
    before = summary(filled)
    filled.close()
    shutil.move(tmp_path / "index", tmp_path / "moved")
    with Index(tmp_path / "moved", model=encoder) as moved:
        assert summary(moved) == before and Path(moved.search()[0].preview).exists()


def test_a_newer_format_is_refused_untouched(filled):
    filled.close()
    run_sql(filled.path, "PRAGMA user_version = 99")
    before = (filled.path / "catalogue.db").read_bytes()
    with pytest.raises(IntentlyError, match=r"has format 99.*upgrade Intently"):
        Index(filled.path)
    assert (filled.path / "catalogue.db").read_bytes() == before


def test_a_migration_runs_once_and_whole_or_not_at_all(filled, encoder):
    before, version = summary(filled), len(migrations.MIGRATIONS)

    def next_format(db):
        db.execute("ALTER TABLE pictures ADD COLUMN more")
        if failures:
            db.execute(failures.pop())

    failures = ["not sql"]
    migrations.MIGRATIONS.append(next_format)
    try:
        with pytest.raises(IntentlyError):
            Index(filled.path)
        assert run_sql(filled.path, "PRAGMA user_version") == [(version,)]
        for _ in range(2):
            with Index(filled.path, model=encoder) as migrated:
                assert (migrated.status().format_version, summary(migrated)) == (version + 1, before)
    finally:
        migrations.MIGRATIONS.pop()


def test_an_index_of_format_1_opens_whole_and_needs_no_embedding(filled, tmp_path, photos, encoder):
    filled.add(photos / "1.png")
    before, old = summary(filled), tmp_path / "old"
    filled.close()
    shutil.copytree(filled.path / "previews", old / "previews")
    with closing(sqlite3.connect(old / "catalogue.db", isolation_level=None)) as db:
        migrations.m001_pictures_and_places(db)
        db.execute("PRAGMA user_version = 1")
        db.execute("ATTACH ? AS new", [str(filled.path / "catalogue.db")])
        for table in ("settings", "sources", "pictures", "features", "places"):
            columns = ", ".join(row[1] for row in db.execute(f"PRAGMA main.table_info({table})"))
            db.execute(f"INSERT INTO {table} SELECT {columns} FROM new.{table}")
        db.execute("UPDATE main.sources SET settings = json_remove(settings, '$.ignored')")
    with Index(old, model=encoder) as opened:
        assert summary(opened) == before and opened.search().pending == 0
        assert opened.status().format_version == len(migrations.MIGRATIONS)
        photos.rename(tmp_path / "moved")
        assert opened.add(tmp_path / "moved" / "manifest.csv").moves
        assert opened.add().removed == 0 and len(encoder.pictures) == 3
        assert [hit.id for hit in opened.search("red heron")] == [each[0] for each in before]


def test_what_is_no_index_is_refused(photos, tmp_path):
    save(photos / "a.png")
    with pytest.raises(IntentlyError, match="is not an index and is not empty"):
        Index(photos)
    with pytest.raises(IntentlyError, match="cannot keep an index in"):
        Index(photos / "a.png")
    run_sql(tmp_path, "CREATE TABLE mine (x)")
    with pytest.raises(IntentlyError, match="not one of Intently's"):
        Index(tmp_path)
    (tmp_path / "catalogue.db").write_text("garbage" * 100)
    with pytest.raises(IntentlyError, match="not a database"):
        Index(tmp_path)


@pytest.mark.parametrize("kind", ["nfs4", "cifs", "fuse.sshfs"])
def test_a_network_file_system_is_refused(photos, monkeypatch, kind):
    mounts = {"/": "ext4", str(photos): kind, str(photos / "local"): "ext4"}
    table = [SimpleNamespace(mountpoint=point, fstype=name, opts="rw") for point, name in mounts.items()]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: table)
    with pytest.raises(IntentlyError, match="network file system"):
        Index(photos / "index")
    assert not (photos / "index").exists()
    Index(photos / "local" / "index").close()


def test_spaces_are_never_mixed(filled, photos):
    with Index(filled.path, model=ColourEncoder("another")) as other:
        for use in (lambda: other.add(photos), lambda: other.search("red")):
            with pytest.raises(IntentlyError, match="cannot be mixed"):
                use()


def test_derived_files_from_another_time_are_not_trusted(filled, manifest, tmp_path, encoder):
    shutil.copytree(filled.path / "derived", tmp_path / "old")
    filled.add(manifest({"caption": "stork"}))
    filled.close()
    shutil.rmtree(filled.path / "derived"), shutil.move(tmp_path / "old", filled.path / "derived")
    with Index(filled.path, model=encoder) as reopened:
        assert matching(reopened.search("stork")) == ["0.png"]


def test_changes_that_were_never_published_are_found_by_the_next_search(filled, manifest, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Derived, "publish", lambda *_: None)
        filled.add(manifest({"caption": "stork"}, {"path": "new.png", "paint": "yellow"}))
    assert [matching(filled.search(words)) for words in ("stork", "yellow")] == [["0.png"], ["new.png"]]


def test_history_leaves_no_trace_in_scores_or_size(filled, manifest, photos, tmp_path, encoder):
    before, size = summary(filled), None
    for turn in range(3):
        table = manifest(
            *({"path": f"{turn}-{n}.png", "caption": "heron"} for n in range(4)), name="more.csv"
        )
        filled.add(table), filled.remove(table)
        size = size or next(filled.path.glob("derived/vectors-*")).stat().st_size
    assert summary(filled) == before and next(filled.path.glob("derived/vectors-*")).stat().st_size == size


def test_removed_text_leaves_the_catalogue(filled, manifest):
    table = manifest({"path": "x.png", "caption": "Xylophonist"}, name="more.csv")
    filled.add(table), filled.remove(table)
    assert b"Xylophonist" not in on_disk(filled.path.glob("catalogue.db*"))


def test_a_reader_sees_what_another_adds(filled, photos, encoder):
    assert matching(filled.search("yellow")) == []
    with Index(filled.path, model=encoder) as other:
        other.add(save(photos / "new.png", "yellow"))
    assert matching(filled.search("yellow")) == ["new.png"]


def test_a_second_writer_is_told_and_readers_go_on(filled, photos, monkeypatch):
    monkeypatch.setattr(Store.writing.__wrapped__, "__defaults__", (0.05,))
    with closing(Store(filled.path)) as store, store.writing():
        with pytest.raises(IntentlyError, match="another process is writing"):
            filled.add(photos)
        assert len(filled.search(like=photos / "1.png", method="classic")) == 3


def test_text_is_searchable_before_pictures_are_read(tmp_path, photos, encoder):
    save(photos / "heron.png"), save(photos / "other.png"), (photos / "heron.txt").write_text("notes")

    def broken(_):
        raise IntentlyError("no model today")

    encoder.encode_picture = broken
    with Index(model=encoder) as index:
        with pytest.raises(IntentlyError, match="no model today"):
            index.add(photos)
        hits = index.search("heron")
        assert (matching(hits), len(hits), hits[0].preview) == (["heron.png"], 1, None) and hits.pending >= 2


def test_threads_search_while_another_adds(tmp_path, photos):
    for number in range(40):
        save(photos / f"boat{number}.png", COLOURS[number % 6])
    with Index(model=ColourEncoder(seconds_each=0.06)) as index, ThreadPoolExecutor(3) as threads:
        adding = threads.submit(index.add, photos)

        def watch():
            totals = set()
            while not adding.done():
                totals.add(index.search("boat").total)
                time.sleep(0.01)
            return totals

        watchers = [threads.submit(watch) for _ in range(2)]
        assert adding.result().embedded == 40 and all({40} <= each.result() <= {0, 40} for each in watchers)


# It has no __main__ guard, as a user's script may not.
SLOW_ADD = """
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
from helpers import ColourEncoder
from intently import Index
Index(sys.argv[1], model=ColourEncoder(seconds_each=0.04 * int(sys.argv[3]))).add(sys.argv[2])
"""


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_add_resumes_and_ends_as_an_undisturbed_one(tmp_path, photos, index, encoder, stop):
    for number in range(120):
        save(photos / f"heron{number}.png", COLOURS[number % 6], "red", number / 120)
    (tmp_path / "script.py").write_text(SLOW_ADD)
    command = [sys.executable, tmp_path / "script.py", index.path, photos, str(os.cpu_count())]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as process:
        while not index.status().pictures and process.poll() is None:
            time.sleep(0.02)
        decoders = psutil.Process(process.pid).children()
        process.send_signal(stop)
    kept = index.status().pictures
    assert 0 < kept < 120 and decoders and index.status().skipped == []
    assert [each for each in psutil.wait_procs(decoders, 5)[1] if each.status() != psutil.STATUS_ZOMBIE] == []
    assert index.search("heron").pending == 120 - kept
    assert index.add(photos).embedded <= 120 - kept
    with Index(tmp_path / "undisturbed", model=encoder) as undisturbed:
        undisturbed.add(photos)
        assert summary(index) == summary(undisturbed)
    assert len([path for path in index.path.glob("previews/**/*") if path.is_file()]) == 120


def test_previews_that_a_kill_left_without_a_picture_are_dropped(filled, photos):
    (filled.path / "previews" / "incoming").mkdir()
    stray = save(filled.path / "previews" / "00" / f"{'0' * 64}.jpg")
    filled.add(photos / "manifest.csv")
    assert not stray.exists() and all(Path(hit.preview).exists() for hit in filled.search())


def test_close_releases_files_and_processes(tmp_path, photos, encoder, own_decoders):
    me = psutil.Process()
    others, index = {*me.children()}, Index(model=encoder)
    index.add(save(photos / "a.png"))
    assert names(index.search("red", like=save(tmp_path / "outside.png"))) == ["a.png"]
    index.close()
    held = [each.path for each in (*me.open_files(), *me.memory_maps())]
    assert {*me.children()} <= others and not [path for path in held if path.startswith(str(index.path))]


@pytest.mark.parametrize("can_write", [True, False])
def test_an_index_that_lacks_newer_features_gets_them_from_its_previews(
    index, photos, encoder, monkeypatch, can_write
):
    index.add(
        *(save(photos / f"{n}.png", "red", ["blue", "yellow"][n % 2], 0.3 + n / 200) for n in range(12))
    )
    hits = index.search("red", like=photos / "1.png")
    index.close()
    with closing(sqlite3.connect(index.path / "catalogue.db")) as db, db:
        db.execute("DELETE FROM features WHERE family != 'vector'")
    Path(hits[-1].preview).write_bytes(b"damaged")

    def refuse(*_, **__):
        raise StoreError("read-only")

    if not can_write:
        monkeypatch.setattr(Store, "writing", refuse)
    with Index(index.path, model=encoder) as older:
        assert set(names(older.search("red", like=photos / "1.png"))[:6]) == set(names(hits)[:6])
    with closing(sqlite3.connect(index.path / "catalogue.db")) as db:
        assert db.execute("SELECT count(*) FROM features WHERE family = 'palette'").fetchone() == (
            11 * can_write,
        )
