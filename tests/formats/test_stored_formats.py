"""An index of each released format, made by the code of its time, opens whole."""

import hashlib
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from helpers import matching
from intently import Columns, Index
from intently.store.activity import migrations as activity
from intently.store.catalogue import migrations as catalogue
from make_sample import CAPTIONS
from releases import SAMPLES, unpacked

WITH_SNAPSHOT = [name for name in SAMPLES if "activity" in name and "activity-1" not in name]


def assert_whole(index, name, photos):
    ids = [hashlib.sha256((photos / f"{n}.png").read_bytes()).hexdigest() for n in range(len(CAPTIONS))]
    shown = range(len(CAPTIONS) - ("catalogue-1" not in name))  # since format 2, a rule hides the last
    hits = sorted(index.search(), key=lambda hit: hit.key)
    assert [(hit.key, hit.id, hit.caption) for hit in hits] == [(f"k{n}", ids[n], CAPTIONS[n]) for n in shown]
    assert all(Path(hit.preview).is_file() and hit.fields["rights"] for hit in hits)
    assert matching(index.search('"grey heron"')) == ["0.png"] and matching(index.search("bucher")) == [
        "5.png"
    ]
    assert sorted(matching(index.search("egret"))) == ["0.png", "1.png"]
    assert index.search("yellow")[0].key == "k5" and index.search(like=ids[0])[0].key in ("k0", "k1")
    if "catalogue-1" not in name:
        assert [(rule.target, rule.pictures) for rule in index.status().hidden] == [("rights=closed", 1)]
    if "activity" in name:
        summary = index.insights()
        assert (summary.searches, index.suggest("re")[0], index.log.retention_days) == (6, "red", 36_500)
        assert index.search("red", method="click-debias")[0].key == "k2"
        assert index.concepts.answers("ripe") == {ids[0]: True, ids[3]: False}
        assert index.attributes(limit=1) == ["fancy"]


def test_every_format_has_a_sample():
    """After adding a migration, commit it and run make_sample.py."""
    counts = {"catalogue": len(catalogue.MIGRATIONS), "activity": len(activity.MIGRATIONS)}
    wanted = {f"{kind}-{number + 1}" for kind, count in counts.items() for number in range(count)}
    assert {part for name in SAMPLES for part in name.split("_")} == wanted and WITH_SNAPSHOT


@pytest.mark.parametrize("name", SAMPLES)
def test_an_index_opens_whole_and_follows_its_originals_without_embedding(name, tmp_path, encoder):
    with Index(unpacked(name, tmp_path) / "index", model=encoder) as index:
        assert index.check().problems == []
        assert_whole(index, name, tmp_path / "photos")
        [former] = index.status().sources
        index.add(tmp_path / "photos" / "rows.csv", columns=Columns(key="sku")), index.remove(former.location)
        assert encoder.pictures == []
        assert_whole(index, name, tmp_path / "photos")
        assert index.check().problems == []


@pytest.mark.parametrize("name", WITH_SNAPSHOT)
def test_a_snapshot_opens_and_restores_whole(name, tmp_path, encoder):
    snapshot = unpacked(name, tmp_path) / "snapshot"
    with (
        Index(snapshot, model=encoder) as sealed,
        Index.restore(snapshot, tmp_path / "new", model=encoder) as new,
    ):
        for index in (sealed, new):
            assert index.check().problems == []
            assert_whole(index, name, tmp_path / "photos")


@pytest.mark.parametrize("name", SAMPLES)
def test_no_released_migration_has_changed(name, tmp_path):
    def schema(db):
        return sorted(db.execute("SELECT name, sql FROM sqlite_master"))

    for part in name.split("_"):
        kind, number = part.split("-")
        path = unpacked(name, tmp_path / kind) / "index" / f"{kind}.db"
        with closing(sqlite3.connect(path)) as stored, closing(sqlite3.connect(":memory:")) as new:
            for migration in {"catalogue": catalogue, "activity": activity}[kind].MIGRATIONS[: int(number)]:
                migration(new)
            assert schema(stored) == schema(new)
