"""`check` notices each kind of damage, says what mends it, and mends what it can."""

import errno
import json
import os
import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from helpers import COLOURS, ColourEncoder, drawn, encoded, save
from intently import Columns, Index, IntentlyError
from intently.core import limits
from intently.store.derived.mapped import Mapped
from intently.store.store import Store
from intently.store.trained import Shelf
from logs import event, learned, search, written


@pytest.fixture(scope="module", autouse=True)
def with_codes():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(limits, "JUDGED_WHOLE", 5)
        patch.setattr("intently.store.derived.codes._CENTRES", 3)
        yield


@pytest.fixture(scope="module")
def original(tmp_path_factory, with_codes):
    """An index with something of every kind, and a history."""
    folder = tmp_path_factory.mktemp("original").resolve()
    paths = [save(folder / f"{n}.png", COLOURS[n % 6], COLOURS[n // 6], 0.3 + n / 50) for n in range(12)]
    lines = [f"k{n // 2},{path.name},grey heron {n} at dawn,{n % 3}" for n, path in enumerate(paths)]
    (folder / "rows.csv").write_text("\n".join(["sku,path,caption,shelf", *lines]))
    log = [each for n in range(6) for each in (search(f"q{n}", hits=["k0", "k1"]), event(f"q{n}", "k1"))]
    with Index(folder / "index", model=ColourEncoder()) as index:
        index.add(folder / "rows.csv", columns=Columns(key="sku"), ocr=False)
        index.remove(paths[11]), index.hide(paths[10])
        index.learn(written(folder / "log.jsonl", *log))
        index.remember(encoded(drawn()))
        index.search("red", like=paths[0], method="signatures")
        Shelf.now(index.path / "trained").put("some", {"weights": np.arange(9.0)})
        answers(index)
    return folder / "index"


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "index")


def opened(folder):
    return Index(folder, model=ColourEncoder())


def checked(folder):
    with opened(folder) as index:
        return [(each.part, each.is_mended) for each in index.check().problems]


def answers(index):
    asked = [("red", None), ('"heron 3"', None), ("dawn", "shelf=1"), ("", None)]
    found = [index.search(words, where=where, method="text" if words else "auto") for words, where in asked]
    return [[(hit.id, hit.key, round(hit.score, 4)) for hit in hits] for hits in found], index.suggest("her")


def run_sql(path, sql):
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript(sql)


def flip(path, at, bits=0x10):
    data = bytearray(path.read_bytes())
    data[at] ^= bits
    path.unlink()  # it may be a hard link
    path.write_bytes(data)


def one(folder, pattern):
    return max(folder.glob(pattern), key=lambda path: path.stat().st_size)


def test_a_sound_index_is_clean_and_stays_as_it_was(folder, tmp_path):
    before = {path: path.stat().st_mtime_ns for path in folder.glob("[dpt]*/*")}
    assert checked(folder) == [] == checked(tmp_path / "empty")
    assert before == {path: path.stat().st_mtime_ns for path in before} | {
        one(folder, "derived/words-*"): before[one(folder, "derived/words-*")]  # tantivy's lock lies there
    }


@pytest.mark.parametrize(
    "sql, said",
    [
        ("DELETE FROM features WHERE picture = 1 AND family = 'vector'", "without a vector"),
        ("UPDATE features SET data = x'0000' WHERE picture = 1", "without a vector"),
        (f"UPDATE features SET data = x'{'007e' * 7}' WHERE picture = 1", "not numbers"),
        ("DELETE FROM pictures WHERE row = 1", "refer to missing pictures"),
        ("UPDATE pictures SET id = upper(id) WHERE row = 1", "malformed id"),
        ("UPDATE places SET description = '{' WHERE row = 1", "text cannot be read"),
        ("UPDATE sources SET settings = ''", "settings cannot be read"),
        ("INSERT INTO settings VALUES ('some', '')", "settings that cannot be read"),
        ("UPDATE places SET picture = NULL WHERE row = 1", "no picture, and no reason"),
        ("DELETE FROM places WHERE row = 1", "would never be dropped"),
        ("INSERT INTO aliases SELECT id, 2 FROM pictures WHERE row = 1", "former ids"),
        ("UPDATE places SET is_hidden = 0; DELETE FROM changes", "show a hidden picture"),
    ],
)
def test_a_broken_catalogue_is_reported_and_nothing_is_judged_by_it(folder, sql, said):
    previews = sorted(folder.glob("previews/*/*"))
    run_sql(folder / "catalogue.db", sql)
    with opened(folder) as index:
        problem = (report := index.check()).problems[0]
    assert problem.part == "catalogue" and said in problem.fault and "restore a snapshot" in problem.remedy
    assert report.unchecked and sorted(folder.glob("previews/*/*")) == previews


@pytest.mark.parametrize("name", ["catalogue.db", "activity.db"])
@pytest.mark.parametrize("harm", ["last page", "header", "cut"])
def test_a_damaged_database_is_reported_and_left_alone(folder, run, name, harm):
    whole = (folder / name).read_bytes()
    damaged = {"last page": whole[:-4096] + b"x" * 4096, "header": b"x" + whole[1:], "cut": whole[:9000]}[
        harm
    ]
    (folder / name).write_bytes(damaged)
    done = run("check --json")
    [problem] = (report := json.loads(done.out))["problems"]
    assert done.code == 1 and not report["is_clean"] and f"{name} is damaged" in problem["fault"]
    assert (folder / name).read_bytes() == damaged


def test_an_emptied_catalogue_is_not_taken_for_a_new_one(folder, run):
    (folder / "catalogue.db").write_bytes(b"")
    assert "catalogue.db is empty" in run("check").out and "is empty; restore" in run("search red").err
    assert len(list(folder.glob("previews/*/*"))) == 11


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE topics SET visits = 2",
        "UPDATE topics SET people = 9",
        "UPDATE topics SET clicked_at = NULL",
        "UPDATE favourites SET clicks = 1",
        "DELETE FROM favourites",
        "INSERT INTO favourites SELECT topic, 7, 1 FROM favourites",
        "DELETE FROM favourites; DELETE FROM topics",
    ],
)
def test_wrong_tallies_are_counted_again(folder, sql):
    with opened(folder) as index:
        before = learned(index)
        run_sql(folder / "activity.db", sql)
        assert {(each.part, each.is_mended) for each in index.check().problems} == {("click log", True)}
        assert learned(index) == before and index.check().is_clean


@pytest.mark.parametrize("sql", ["DELETE FROM visits", "UPDATE visits SET shown = x'01'"])
def test_a_broken_log_is_reported(folder, sql):
    run_sql(folder / "activity.db", sql)
    assert checked(folder) == [("click log", False)]


def flip_in(path, array, at=0):
    file = Mapped(path)
    flip(path, file._starts[array] + at, 0x01 if file.arrays[array].dtype.kind != "f" else 0x40)


DERIVED_HARMS = {
    "a vector": lambda folder: flip(one(folder, "vectors-*"), 3),
    "a wiped vector": lambda folder: flip(
        one(folder, "vectors-*"),
        3 + 28 * int(np.fromfile(one(folder, "vectors-*"), "7f4").any(axis=1).argmin()),
    ),
    **{
        f"the column {name}": lambda folder, name=name: flip_in(one(folder, "base-*"), name, 0)
        for name in ("row", "picture", "key", "is_listed", "group", "candidate", "slots")
    },
    **{
        f"the postings' {name}": lambda folder, name=name: flip_in(one(folder, "postings-*"), name)
        for name in ("terms", "starts", "places")
    },
    **{
        f"the codes' {name}": lambda folder, name=name, at=at: flip_in(one(folder, "codes-*"), name, at)
        for name, at in (("centres", 3), ("coding", 3), ("asking", 3), ("scales", 3), ("bits0", 0))
    },
    "a table for filters": lambda folder: flip_in(one(folder, "table-*"), "codes"),
    "tantivy's positions": lambda folder: flip(one(folder, "words-*/*.pos"), 2),
    "tantivy's list": lambda folder: flip(one(folder, "words-*/meta.json"), 0),
    "a missing file": lambda folder: one(folder, "postings-*").unlink(),
    "a file cut short": lambda folder: os.truncate(folder / "revision", 20),
}


@pytest.mark.parametrize("harm", DERIVED_HARMS)
def test_damaged_derived_files_are_rebuilt(folder, harm):
    DERIVED_HARMS[harm](folder / "derived")
    with opened(folder) as index:
        assert [(each.part, each.is_mended) for each in index.check().problems] == [("derived files", True)]
        assert index.check().is_clean


def test_derived_files_must_hold_the_catalogues_text(folder):
    run_sql(
        folder / "catalogue.db",
        "UPDATE places SET description = replace(description, 'heron', 'stork'); DELETE FROM changes; "
        "UPDATE sqlite_sequence SET seq = (SELECT value FROM settings WHERE name = 'published') + 0 "
        "WHERE name = 'changes'",
    )
    assert checked(folder) == [("derived files", True)]


@pytest.mark.slow
def test_no_flipped_bit_in_a_derived_file_outlasts_a_check_unless_it_is_harmless(original, tmp_path):
    rng, noticed = random.Random(0), 0
    with opened(shutil.copytree(original, tmp_path / "sound")) as index:
        expected = answers(index)
    for trial in range(int(os.environ.get("INTENTLY_FLIPS", 40))):
        folder = shutil.copytree(original, tmp_path / str(trial))
        files = sorted((path for path in folder.glob("derived/**/*") if path.is_file()), key=os.path.getsize)
        path = rng.choice([each for each in files if each.stat().st_size])
        flip(path, at := rng.choice(np.flatnonzero(np.fromfile(path, "u1")).tolist()), 1 << rng.randrange(8))
        with opened(folder) as index:
            noticed += not index.check().is_clean
            assert answers(index) == expected, (path, at)
        shutil.rmtree(folder)
    assert noticed > trial / 2


def test_lost_previews_come_back_with_the_next_add(folder, original):
    missing, cut, changed = previews = sorted(folder.glob("previews/*/*"))[:3]
    whole = [path.read_bytes() for path in previews]
    missing.unlink(), cut.write_bytes(whole[1][:-9]), flip(changed, -20)
    with opened(folder) as index:
        [problem] = index.check().problems
        assert "missing or damaged: 3" in problem.fault and "intently add" in problem.remedy
        assert index.add(save(folder.parent / "new.png")).embedded == 1
        assert [path.read_bytes() for path in previews] == whole and index.check().is_clean


def test_deleted_previews_come_back_without_a_check_once_their_originals_do(index, photos, tmp_path):
    index.add(save(photos / "a.png").parent, other := save(tmp_path / "other.png", "blue"))
    shutil.rmtree(index.path / "previews")
    photos.rename(tmp_path / "unplugged")
    assert "originals cannot be read: 1" in index.add(other).warnings[0]
    (tmp_path / "unplugged").rename(photos)
    assert index.add(other).warnings == [] and index.check().is_clean


def test_a_preview_that_comes_back_with_other_bytes_stays_hidden(folder):
    hidden = "(SELECT look FROM caught)"
    run_sql(
        folder / "catalogue.db",
        f"UPDATE pictures SET look = 'old' WHERE look = {hidden}; UPDATE caught SET look = 'old'",
    )
    with opened(folder) as index:
        assert not index.check().is_clean
        index.add(save(folder.parent / "new.png"))
        assert index.check().is_clean and index.status().pictures == 11


def test_a_stray_preview_is_deleted_and_other_files_are_not(folder):
    stray, other = (save(folder / "previews" / "00" / name) for name in (f"{'0' * 64}.jpg", "mine.jpg"))
    assert checked(folder) == [("previews", True)] and not stray.exists() and other.exists()


def test_a_damaged_training_is_reported_and_kept(folder):
    flip(path := folder / "trained" / "some.npz", 200)
    assert checked(folder) == [("trained", False)] and path.exists()


@pytest.mark.parametrize("pattern, at", [("*/*.npz", 200), ("uploads.db", 4096)])
def test_a_damaged_cache_is_deleted(folder, pattern, at):
    flip(one(folder / "cache", pattern), at)
    assert checked(folder) == [("caches", True)] and checked(folder) == []


def test_beside_a_writer_it_says_what_it_left_out(folder, monkeypatch):
    monkeypatch.setattr(Store.writing.__wrapped__, "__defaults__", (0,))
    one(folder, "previews/*/*").unlink()
    with closing(Store(folder)) as store, store.writing(), opened(folder) as index:
        stray = save(folder / "previews" / "00" / f"{'0' * 64}.jpg")  # as if it were about to be recorded
        report = index.check()
    assert [each.part for each in report.problems] == ["previews"] and stray.exists()
    assert f"process {os.getpid()}" in report.unchecked[0]


@pytest.mark.parametrize(
    "pattern, parts",
    [
        (None, set()),
        ("activity.db", {"snapshot"}),
        ("trained/*", {"snapshot"}),
        ("derived/postings-*", {"snapshot", "derived files"}),
        ("previews/*/*", {"previews"}),
    ],
)
def test_a_snapshot_is_checked_whole_and_never_changed(folder, tmp_path, pattern, parts):
    with opened(folder) as index:
        snapshot = index.snapshot(tmp_path / "snapshot")
    if pattern:
        one(snapshot, pattern).unlink()
    before = {path: path.stat().st_mtime_ns for path in snapshot.rglob("*")}
    assert set(checked(snapshot)) == {(part, False) for part in parts}
    assert {path: path.stat().st_mtime_ns for path in snapshot.rglob("*")} == before


def test_the_command(folder, run):
    assert (run("check").code, run("check").out) == (0, "Found no problems.\n")
    flip(one(folder, "derived/vectors-*"), 3)
    Path(one(folder, "previews/*/*")).unlink()
    done = run("check")
    assert done.code == 1 and done.out.endswith("Found 2 problems, and mended 1.\n")
    assert "derived files: the catalogue differs from the vectors\n  Mended: they were rebuilt" in done.out
    assert "To mend it: intently add makes them again" in done.out


def test_files_of_a_word_index_commit_that_never_ended_stop_no_later_one(index, manifest):
    """Tantivy names a file of deletions by a count of operations, which a second try repeats."""
    index.add(manifest({"caption": "heron"}, {"caption": "stork"}))
    part = one(index.path, "derived/words-*")
    [segment] = (said := json.loads((part / "meta.json").read_text()))["segments"]
    left = [f"{segment['segment_id'].replace('-', '')}.{said['opstamp'] + n}.del" for n in range(1, 20)]
    (part / ".managed.json").write_text(json.dumps(json.loads((part / ".managed.json").read_text()) + left))
    for name in left:
        (part / name).touch()
    index.add(manifest({"caption": "egret"}, {"caption": "stork"}))
    assert index.search("egret").matches == 1 and index.check().is_clean


def test_a_full_disk_is_not_taken_for_damage(folder, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Store, "publish", fail)
    with pytest.raises(IntentlyError, match="No space left"):
        checked(folder)
    assert (folder / "derived" / "revision").exists()


def test_odd_texts_and_live_traffic_raise_no_false_alarm(index, manifest):
    texts = ["x" * 70_000, "東京の猫 ภาษาไทย", "a\u00a0b\u2003c\x1fd AB-12/3", "🙂 ...", "dog's " * 20, ""]
    index.add(manifest(*({"caption": text} for text in texts)))
    rng, hits, asked = random.Random(0), index.search(), []
    for step in range(150):
        words, client = rng.choice(["red", "Red", "blue"]), rng.choice(["ann", "ann", "bob", None])
        asked.append(index.log.record(words, hits, client=client, narrowed=rng.random() < 0.1))
        if rng.random() < 0.6:
            index.log.click(
                rng.choice(asked), position=rng.randrange(1, 4), action=rng.choice(["click", "dislike"])
            )
        if step % 50 == 49:
            assert index.check().problems == []
    assert index.log.forget("bob") and index.check().problems == []
