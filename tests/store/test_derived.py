"""Derived files that follow changes say what rebuilt ones do."""

import random
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import COLOURS, on_disk
from intently import Index
from intently.store.derived import layers, postings
from intently.store.derived.places import new_places, put_links, regroup

LINKS = st.tuples(st.integers(0, 4), st.integers(0, 3), st.booleans())  # picture, key, whether it is listed
WORDS = ["heron", "stork", "crane", "ibis"]


@given(st.lists(st.dictionaries(st.integers(0, 11), LINKS, min_size=1), min_size=1, max_size=5))
def test_regrouping_what_changed_gives_the_groups_of_all(steps):
    places, every = new_places(np.arange(1, 13)), np.arange(12)
    for step in steps:
        former = places["picture"][at := np.array(list(step))]
        put_links(places, at, [(position + 1, *link, False) for position, link in step.items()])
        regroup(places, at, former)
        fresh = {name: each.copy() for name, each in places.items()}
        regroup(fresh, every, every[:0])
        assert all((places[name] == fresh[name]).all() for name in ("candidate", "group"))


def answers(index):
    asked = [(words, None) for words in (*WORDS, '"heron stork"')] + [("blue", "kind=a"), ("red", "price>4")]
    found = [
        index.search(words, where=where, method="cosine" if where else "text", limit=99)
        for words, where in asked
    ]
    listed = [[(hit.key, hit.id, round(hit.score, 4), len(hit.places)) for hit in hits] for hits in found]
    return listed, index.counts(by=["kind", "folder"]), index.columns()


@pytest.mark.parametrize("seed", range(3))
def test_any_history_gives_the_answers_of_a_rebuild(index, manifest, encoder, monkeypatch, tmp_path, seed):
    monkeypatch.setattr(layers, "_MOST_PATCHED", 0.5)
    monkeypatch.setattr(postings, "_MOST_PENDING", 40)
    chance, rows = random.Random(seed), {}
    for _ in range(6):
        for number in chance.sample(range(30), chance.choice([2, 4, 20])):
            rows[number] = {
                "path": f"{number % 3}/{(picture := chance.randrange(20))}.png",
                "paint": COLOURS[picture % 6],
                "id": f"k{chance.randrange(15)}",
                "caption": " ".join(chance.choices(WORDS, k=chance.randrange(1, 5))),
                "kind": chance.choice("abc"),
                "price": chance.randrange(9),
            }
        kept = [row for row in rows.values() if chance.random() < 0.9] or [*rows.values()]
        index.add(manifest(*kept))
        copy = tmp_path / "rebuilt"
        shutil.rmtree(copy, ignore_errors=True), index.snapshot(copy), shutil.rmtree(copy / "derived")
        (copy / "snapshot.json").unlink()
        with Index(copy, model=encoder) as rebuilt:
            assert answers(index) == answers(rebuilt)


def test_a_removed_cell_or_folder_leaves_the_filters_tables(index, manifest, photos):
    index.add(
        manifest(
            *({"artist": f"painter {n}"} for n in range(9)), {"artist": "Xylophonist", "path": "vault/x.png"}
        )
    )
    assert len(index.counts(by=["artist", "folder"])["artist"]) == 10
    tables = lambda: on_disk((index.path / "derived").glob("table-*"))  # noqa: E731
    assert b"Xylophonist" in tables() and b"vault" in tables()
    index.remove(photos / "vault")
    assert b"Xylophonist" not in tables() and b"vault" not in tables() and b"painter 3" in tables()


@pytest.mark.parametrize("kind", ["base", "postings", "table"])
def test_a_file_that_was_cut_short_is_made_again(index, manifest, encoder, photos, kind):
    index.add(manifest({"caption": "heron", "kind": "a", "price": "7"}))
    before, _ = answers(index), index.close()
    for path in (paths := list((index.path / "derived").glob(f"{kind}-*"))):
        path.write_bytes(path.read_bytes()[:-64])
    with Index(index.path, model=encoder) as reopened:
        assert paths and answers(reopened) == before
