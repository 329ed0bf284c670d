"""Taking snapshots, reading them, and restoring them."""

import errno
import os
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
from filelock import FileLock

import logs
from badges import collection
from helpers import ColourEncoder, drawn, encoded, names, on_disk, save
from intently import Index, IntentlyError
from intently.core.errors import BusyError, ReadOnlyError
from intently.store.store import Store
from logs import event, learned, search, visits, written
from serving import eventually

shop, stock = logs.shop, logs.stock  # fixtures

SUPPORT = Path(__file__).parents[1] / "support"


def tree(folder):
    """Any write changes this, even of a file that is deleted again."""
    stamps = ((path, path.stat()) for path in (folder, *folder.rglob("*")))
    return {path: (each.st_mtime_ns, each.st_size) for path, each in stamps}


def ranked(index, *words, **options):
    return [(hit.id, hit.score) for hit in index.search(*words, **options)]


def python(program, *arguments, before=()):
    paths = os.pathsep.join(filter(None, [str(SUPPORT), os.environ.get("PYTHONPATH")]))
    command = [*before, sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | {"PYTHONPATH": paths})


@pytest.fixture
def used(shop, tmp_path):
    """An index with clicks, a concept and synonyms."""
    log = [
        each
        for n in range(30)
        for each in (search(f"q{n}", hits="abcd", client=f"c{n}"), event(f"q{n}", "d", client=f"c{n}"))
    ]
    shop.learn(written(tmp_path / "log.jsonl", *log))
    shop.concepts.add("ripe", "red")
    shop.concepts.answer("ripe", yes=shop.search()[0].id)
    (shop.path / "synonyms.txt").write_text("rouge, red\n")
    (shop.path / "trained").mkdir()
    (shop.path / "trained" / "some.npz").write_bytes(b"arrays")
    return shop


def test_a_snapshot_answers_as_its_index_did_and_outlives_its_changes(used, tmp_path, encoder):
    questions = [{"query": "red"}, {"query": "rouge"}, {"concept": "ripe"}, {"like": used.search()[1].id}]
    answers = [ranked(used, **each) for each in questions]
    assert used.search("red")[0].key == "d"
    folder = used.snapshot(tmp_path / "new" / "snapshot")
    preview = Path(used.search()[0].preview).relative_to(used.path)
    assert (folder / preview).samefile(used.path / preview)
    assert (folder / "synonyms.txt").exists() and (folder / "trained" / "some.npz").read_bytes() == b"arrays"
    used.remove(*(hit.id for hit in used.search()))
    used.log.forget_all()
    used.add(save(tmp_path / "more" / "blue.png", "blue").parent)
    with Index(folder, model=encoder) as copy:
        assert copy.is_read_only and not used.is_read_only and copy.status().snapshot_time
        assert [ranked(copy, **each) for each in questions] == answers
        assert all(os.path.exists(hit.preview) for hit in copy.search())


def test_reading_a_snapshot_writes_nothing_in_it(used, tmp_path, encoder):
    before = tree(folder := used.snapshot(tmp_path / "snapshot"))
    with Index(folder, model=encoder) as copy, Index(folder, model=encoder) as other:
        hits = copy.search("red")
        copy.log.click(copy.log.record("red", hits, client="10.0.0.7"), hits[0].id)
        assert other.search("red picture") and other.senses("red") and other.insights().searches == 30
        assert copy.search("red", like=copy.remember(encoded(drawn())), method="signatures")
        assert copy.search("red", like=hits[0].id, method="classic")
        assert copy.rerank("red", [drawn("blue"), drawn()])[0].index == 1
        assert other.log.status().events == 1 and copy.log.forget("10.0.0.7") == 1
    assert tree(folder) == before


def test_a_reader_need_not_read_every_place_for_the_usual_filters(shop, tmp_path, monkeypatch):
    with Index(shop.snapshot(tmp_path / "snapshot")) as copy:
        monkeypatch.delattr("intently.store.catalogue.reader.Catalogue.measured")
        assert copy.counts(where="date>2000")["year"][0].count == 4 and copy.columns() == ["sku"]


def test_a_snapshot_works_on_a_read_only_mount(used, tmp_path):
    folder = used.snapshot(tmp_path / "snapshot")
    mounted = ["unshare", "-rm", "sh", "-c", 'mount -o bind,ro "$0" "$0" && exec "$@"', str(folder)]
    if not shutil.which("unshare") or python("", before=mounted).returncode:
        pytest.skip("this user cannot make a private mount")
    program = (
        "import os, sys; from helpers import ColourEncoder; from intently import Index\n"
        "with Index(sys.argv[1], model=ColourEncoder()) as index:\n"
        "    index.log.record('red', hits := index.search('red'))\n"
        "    print(os.access(sys.argv[1], os.W_OK), hits[0].key, index.log.status().visits)"
    )
    done = python(program, folder, before=mounted)
    assert done.stdout.split() == ["False", "d", "1"], done.stderr


def test_a_snapshot_may_lie_on_a_network_but_no_log_may(shop, tmp_path, monkeypatch):
    mounts = {"/": "ext4", str(share := tmp_path.resolve() / "share"): "nfs4"}
    table = [SimpleNamespace(mountpoint=point, fstype=kind, opts="rw") for point, kind in mounts.items()]
    monkeypatch.setattr("psutil.disk_partitions", lambda all: table)
    with Index(folder := shop.snapshot(share / "snapshot")) as copy:
        assert len(copy.search()) == 4
    with pytest.raises(IntentlyError, match="network file system"):
        Index(folder, visits=share / "visits")
    with pytest.raises(IntentlyError, match="network file system"):
        Index.restore(folder, share / "index")


def test_every_change_is_refused(used, tmp_path, photos, encoder):
    before = tree(folder := used.snapshot(tmp_path / "snapshot"))
    with Index(folder, model=encoder) as copy:
        id = copy.search()[0].id
        for change in (
            lambda: copy.add(photos),
            lambda: copy.remove(id),
            lambda: copy.hide(id),
            lambda: copy.unhide(id),
            lambda: copy.learn(tmp_path / "log.jsonl"),
            lambda: copy.train("prototype", tmp_path / "log.jsonl"),
            lambda: copy.untrain("prototype"),
            copy.prepare_regions,
            lambda: copy.log.configure(on=False),
            lambda: copy.concepts.add("new"),
            lambda: copy.concepts.answer("ripe", no=id),
            lambda: copy.concepts.link("red", "ripe"),
            lambda: copy.concepts.remove("ripe"),
            lambda: copy.snapshot(tmp_path / "second"),
        ):
            with pytest.raises(ReadOnlyError, match="snapshot"):
                change()
    with pytest.raises(IntentlyError, match="is in a snapshot"):
        Index(folder, visits=folder / "visits")
    with pytest.raises(IntentlyError, match="only a snapshot"):
        Index(used.path, visits=tmp_path / "visits")
    assert tree(folder) == before


def test_it_takes_the_pass_for_boxes_and_nothing_private(tmp_path, encoder):
    with Index(collection(tmp_path.resolve())[0], model=encoder) as index:
        index.prepare_regions()
        asked = {"like": index.search()[0].id, "box": (40, 40, 200, 200)}
        index.remember(encoded(drawn("blue")))
        index.prepare("red")
        index.log.record("a secret wish", [], client="ann")
        index.log.forget("ann", at_once=False)
        index.path.chmod(0o700)
        folder, found = index.snapshot(tmp_path / "snapshot"), ranked(index, **asked)
    assert [path.name for path in (folder / "cache").iterdir()] == ["regions-1.db"]
    assert b"secret" not in on_disk([folder / "activity.db"]) and folder.stat().st_mode & 0o777 == 0o700
    before = tree(folder)
    with Index(folder, model=encoder) as copy:
        assert ranked(copy, **asked) == found
    assert tree(folder) == before and not list((tmp_path / "visits").rglob("regions-1.db"))


def test_it_restores_to_an_index_that_can_be_changed(used, tmp_path, encoder):
    folder, expected = used.snapshot(tmp_path / "snapshot"), (ranked(used, "red"), learned(used))
    before = tree(folder)
    with Index.restore(folder, tmp_path / "restored", model=encoder) as index:
        assert (ranked(index, "red"), learned(index)) == expected and index.concepts.get("ripe").yes == 1
        index.add(save(tmp_path / "more" / "blue.png", "blue").parent)
        assert index.remove(index.search("red")[0].id) and names(index.search("blue"))[0] == "blue.png"
    assert tree(folder) == before
    for source, target, message in (
        (folder, used.path, "nothing is overwritten"),
        (used.path, tmp_path / "other", "no snapshot"),
    ):
        with pytest.raises(IntentlyError, match=message):
            Index.restore(source, target)


def test_a_snapshot_that_cannot_be_read_says_so_and_still_restores(shop, tmp_path):
    shutil.rmtree((folder := shop.snapshot(tmp_path / "snapshot")) / "derived")
    with Index(folder) as copy, pytest.raises(IntentlyError, match="intently restore"):
        copy.search()
    with Index.restore(folder, tmp_path / "restored") as index:
        assert len(index.search()) == 4
    with closing(sqlite3.connect(folder / "catalogue.db")) as db:
        db.execute("PRAGMA user_version = 1")
    with pytest.raises(IntentlyError, match="another version"):
        Index(folder)
    (folder / "snapshot.json").write_text('{"id": "../..", "family": "a", "time": ""}')
    with pytest.raises(IntentlyError, match="copy the snapshot again"):
        Index(folder)


@pytest.mark.parametrize("name", ["catalogue.db", "activity.db", "trained/some.npz", "synonyms.txt"])
def test_a_snapshot_that_has_changed_is_not_restored(used, tmp_path, name):
    path = (folder := used.snapshot(tmp_path / "snapshot")) / name
    path.write_bytes(path.read_bytes()[:-1] + b"?")
    with pytest.raises(IntentlyError, match=f"{name} is missing, or not as it was written"):
        Index.restore(folder, tmp_path / "restored")
    assert not (tmp_path / "restored").exists()


def test_restoring_leaves_damaged_derived_files_behind(shop, tmp_path, encoder):
    [path] = (folder := shop.snapshot(tmp_path / "snapshot")).glob("derived/postings-*")
    path.write_bytes(path.read_bytes()[:-64] + bytes([1]) * 64)
    with Index.restore(folder, tmp_path / "restored", model=encoder) as index:
        assert index.check().is_clean and ranked(index, "red") == ranked(shop, "red")


def test_it_overwrites_nothing(shop, tmp_path):
    (tmp_path / "empty").mkdir()
    earlier, mine = shop.snapshot(tmp_path / "empty"), save(tmp_path / "mine" / "a.png")
    (tmp_path / "link").symlink_to(shop.path)
    for target in (earlier, mine, mine.parent, tmp_path):
        with pytest.raises(IntentlyError, match="nothing is overwritten"):
            shop.snapshot(target)
    for target in (shop.path, shop.path / "copy", tmp_path / "link" / "copy", earlier / "copy"):
        with pytest.raises(IntentlyError, match="inside the index"):
            shop.snapshot(target)
    with pytest.raises(IntentlyError, match="cannot copy"):
        shop.snapshot(mine / "copy")
    assert mine.is_file() and not list(tmp_path.rglob(".intently-*"))


def test_a_full_disk_or_a_kill_leaves_no_snapshot(shop, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("shutil.copyfile", full)
        with pytest.raises(IntentlyError, match="No space left"):
            shop.snapshot(tmp_path / "all" / "first")
    assert not list((tmp_path / "all").iterdir())
    program = (
        "import os, sys; from intently import Index\n"
        "die = lambda step: 'previews' in step.task and os._exit(9)\n"
        "Index(sys.argv[1], progress=die).snapshot(sys.argv[2])"
    )
    assert python(program, shop.path, tmp_path / "all" / "first").returncode == 9
    [left] = (tmp_path / "all").iterdir()
    with FileLock(left / "lock"):  # as if it were still at work
        shop.snapshot(tmp_path / "all" / "first")
    assert left.exists()
    shop.snapshot(tmp_path / "all" / "second")
    assert sorted(os.listdir(tmp_path / "all")) == ["first", "second"]


def test_previews_are_copied_where_they_cannot_be_linked(shop, tmp_path, monkeypatch):
    def elsewhere(*_):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    monkeypatch.setattr("os.link", elsewhere)
    with Index(shop.snapshot(tmp_path / "snapshot")) as copy:
        ours, theirs = (Path(index.search()[0].preview) for index in (shop, copy))
    assert ours.read_bytes() == theirs.read_bytes() and not ours.samefile(theirs)


def test_it_waits_for_a_writer(shop, tmp_path):
    steps = []
    with closing(Store(shop.path)) as store, Index(shop.path, progress=steps.append) as index:
        waiting = threading.Thread(target=index.snapshot, args=[tmp_path / "snapshot"])
        with store.writing() as writer:
            with pytest.raises(BusyError, match="another process is writing"):
                shop.snapshot(tmp_path / "snapshot", wait=0)
            waiting.start()
            eventually(lambda: steps and "Waiting" in steps[0].task)
            writer.db.rows("DELETE FROM places WHERE row = 1")
        waiting.join()
    with Index(tmp_path / "snapshot") as copy:
        assert len(copy.search()) == 3


def test_clicks_go_on_while_it_is_taken(shop, tmp_path):
    def click(_):
        shop.log.click(shop.log.record("red", shop.search("red")), "a")

    with Index(shop.path, model=ColourEncoder(), progress=click) as index:
        folder = index.snapshot(tmp_path / "snapshot")
    with Index.restore(folder, tmp_path / "restored") as copy:
        assert 0 < len(visits(copy)) < len(visits(shop)) and all(len(each) == 3 for each in visits(copy))


def test_the_commands(run, photos):
    save(photos / "a.png"), save(photos / "b.png", "blue")
    run("add photos")
    assert "intently serve --read-only" in run("snapshot copy").err
    assert "b.png" in run("search blue -n 1 --index copy").out
    assert "b.png" in run("search blue -n 1 --in photos --index copy").out
    assert "and read-only" in run("status --index copy").out
    for line, message in (
        ("add photos --index copy", "read-only snapshot"),
        ("serve photos --index copy", "takes no sources"),
        ("serve --read-only", "take one with: intently snapshot"),
        ("serve --index copy --port 0 --visits photos/a.png/visits", "cannot log visits"),
        ("restore copy", "nothing is overwritten"),
    ):
        assert (done := run(line)).code == 1 and message in done.err
    assert "take a new one" in run("log forget ann").err
    assert run("restore copy --index again").code == run("add photos --index again").code == 0
