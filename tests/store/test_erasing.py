"""What is removed leaves no byte in the index's folder."""

import io
import random
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import warcs
from helpers import matching, names, on_disk, save
from intently import Columns, IntentlyError
from intently.core import limits
from intently.core.items import TEXT_WEIGHTS
from intently.store.catalogue import scrubbing
from intently.store.derived import layers, publishing
from intently.store.derived.places import key_number
from intently.store.derived.postings import term_number

# Tantivy keeps only what a word adds to the one before it, so these share no start with any other.
SECRET, CELL, KEY = "xylophonqz", "zeppelinqz", "quokkaqz"


def holders(index, traces):
    """The names of the traces that some file holds."""
    data = on_disk(path for path in index.path.rglob("*") if path.is_file())
    return {name for name, trace in traces.items() if trace in data}


def words(*tokens):
    hashes = {
        f"{kind} {each}": term_number(kind, each).to_bytes(8, "little")
        for kind in TEXT_WEIGHTS
        for each in tokens
    }
    return {each: each.encode() for each in tokens} | hashes


@pytest.mark.parametrize("how", ["removed", "deleted"])
def test_nothing_stays_of_a_picture(index, manifest, photos, monkeypatch, how):
    monkeypatch.setattr(limits, "JUDGED_WHOLE", 8)
    monkeypatch.setattr(publishing, "PART_ROWS", 32)
    monkeypatch.setattr(layers, "_MOST_PATCHED", 1)  # as in a large index, a small change is only a patch
    rows = [
        {"id": f"k{n}", "caption": "grey heron", "path": f"{n % 12}.png", "donor": "a"} for n in range(70)
    ]
    own = {"id": KEY, "caption": f"grey {SECRET}", "path": "vaultqz/a.png", "donor": CELL}
    file = save(photos / own["path"], "blue", "yellow", 0.37, size=(99, 99))
    index.remember(file.read_bytes())
    table = manifest(*rows[:40], own, *rows[40:])
    index.add(table, columns=Columns(private=["donor"]))
    [hit] = index.search(f'"grey {SECRET}"', where=f"donor={CELL}", method="text")[:1]
    index.counts(by=["folder", "caption"]), index.prepare_regions(), index.prepare("grey")
    revision, picture = index._store.revision(), index._store.catalogue.picture_with(hit.id)
    [vector] = revision.vectors[revision.slots == picture]
    traces = words(SECRET, CELL, KEY, "vaultqz") | {
        "id": hit.id.encode(),
        "key's hash": key_number(str(table), KEY).to_bytes(8, "little"),
        "preview": Path(hit.preview).read_bytes()[-200:],
        "vector": vector.tobytes(),
        "stored vector": index._store.catalogue.features("vector", [picture])[1].astype("<f2").tobytes(),
    }
    assert holders(index, traces) > traces.keys() - words(SECRET, CELL, KEY, "vaultqz") | {
        f"caption {SECRET}"
    }
    index.remove(hit.id) if how == "removed" else index.add(manifest(*rows))
    assert holders(index, traces) == set() and index.check().problems == []
    assert index.search('"grey heron"', method="text").matches == 70


def test_nothing_stays_of_a_captions_old_words(index, manifest):
    rows = [{"caption": "grey heron", "path": "0.png"}] * 30
    index.add(manifest({"caption": f"grey {SECRET}"}, *rows))
    assert holders(index, words(SECRET))
    index.add(manifest({"caption": "grey stork"}, *rows))
    assert holders(index, words(SECRET)) == set() and matching(index.search('"grey stork"')) == ["0.png"]


def test_only_the_part_of_the_word_index_that_loses_words_is_written_anew(index, manifest, monkeypatch):
    monkeypatch.setattr(publishing, "PART_ROWS", 8)
    rows, parts = [{"caption": "heron", "path": "0.png"} for _ in range(20)], []
    for change in ({}, {"note": "more"}, {"caption": "stork"}):
        rows[10] |= change
        index.add(manifest(*rows))
        parts.append(set(index._store.revision().words.parts.values()))
    assert parts[0] == parts[1] and len(parts[1]) == 3 and len(parts[1] & parts[2]) == 2
    assert index.suggest("her") == ["heron"]


def test_no_copy_stays_where_the_catalogues_pages_were_split(index, photos):
    chance, picture = random.Random(0), save(photos / "a.png")
    marks = [f"{SECRET}{number}x" for number in range(3000)]
    for name, own in (("gone", marks[::2]), ("kept", marks[1::2])):
        lines = (f"{chance.random()}/{mark}.png" for mark in own)
        (photos / f"{name}.csv").write_text("\n".join(["path", picture.name, *lines]))
        index.add(photos / f"{name}.csv", reads=False)
    index.remove(photos / "gone.csv")
    assert holders(index, {mark: mark.encode() for mark in marks[::2]}) == set()


def test_a_program_that_keeps_reading_the_catalogue_is_named(index, photos, monkeypatch):
    monkeypatch.setattr(scrubbing, "_PATIENCE_SECONDS", 0.01)
    index.add(save(photos / f"{SECRET}.png"), save(photos / "b.png"))
    with closing(sqlite3.connect(index.path / "catalogue.db")) as db:
        db.execute("BEGIN"), db.execute("SELECT * FROM places").fetchall()
        with pytest.raises(IntentlyError, match=r"removed, but traces stay.*another program keeps reading"):
            index.remove(photos / f"{SECRET}.png")
    assert names(index.search()) == ["b.png"]
    assert holders(index, words(SECRET)) and index.add(photos / "b.png").unchanged == 1
    assert holders(index, words(SECRET)) == set()


def folder(photos, site):
    save(photos / "inner" / "a.png"), save(photos / "b.png")
    (photos / "inner" / "a.txt").write_text(SECRET), (photos / "b.txt").write_text("heron")
    return photos


def saved_site(photos, site):
    for name in "ab":
        (site[0] / f"{name}.png").write_bytes(warcs.picture(mark=ord(name), side=160))
    (site[0] / "index.html").write_bytes(b"<!doctype html>" + warcs.html(a=SECRET, b="heron"))
    return site[0]


def live_site(photos, site):
    saved_site(photos, site)
    return site[1]


def archive(photos, site):
    images = (warcs.image(name, mark=ord(name), side=160) for name in "ab")
    return warcs.write(photos / "a.warc.gz", warcs.page(a=SECRET, b="heron"), *images)


def dataset(photos, site):
    members = {"1.png": warcs.picture(), "1.txt": SECRET.encode()}
    with tarfile.open(photos / "00000.tar", "w") as tar:
        for name, data in (members | {"2.png": warcs.picture("blue"), "2.txt": b"heron"}).items():
            (member := tarfile.TarInfo(name)).size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return photos / "00000.tar"


@pytest.mark.parametrize("make", [folder, saved_site, live_site, archive, dataset])
def test_a_sources_notes_forget_it_until_the_next_refresh(index, photos, site, make):
    index.add(make(photos, site), **{"rate": 1000} if make is live_site else {})
    [hit] = index.search(SECRET, method="text")[:1]
    assert hit.is_match and index.remove(hit.id) == 1
    assert holders(index, words(SECRET)) == set()
    assert index.add().added == 1 and index.search(SECRET, method="text")[0].id == hit.id
    assert [index.search(each, method="text").matches for each in (SECRET, "heron")] == [1, 1]


@pytest.mark.parametrize("make", [saved_site, live_site, archive, dataset])
def test_the_rest_of_a_source_outlives_its_absence_after_a_removal(index, photos, site, make):
    index.add(make(photos, site), **{"rate": 1000} if make is live_site else {})
    index.remove(index.search(SECRET, method="text")[0].id)
    for path in (*site[0].iterdir(), *photos.iterdir()):
        path.unlink()
    assert index.add().warnings and index.search("heron", method="text").matches == 1


def test_a_deleted_files_sidecar_leaves_the_notes(index, photos, site):
    index.add(folder(photos, site))
    (photos / "inner" / "a.png").unlink(), (photos / "inner" / "a.txt").unlink()
    assert index.add().removed == 1 and holders(index, words(SECRET)) == set()


def test_no_centre_of_the_codes_is_one_pictures_vector(index, photos, monkeypatch):
    monkeypatch.setattr(limits, "JUDGED_WHOLE", 4)
    index.add(*(save(photos / f"{n}.png") for n in range(6)), save(photos / "odd.png", "blue"))
    revision = index._store.revision()
    odd = revision.vectors[revision.vectors[:, 2].argmax()]
    assert not np.isclose(revision.codes._centres, odd).all(axis=1).any()
