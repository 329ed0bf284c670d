"""Senses and their names, the other groupers (M31, M32), several selections (M33) and diversity (M34)."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist, squareform

from arrays import Arrays, Member, planted, ranked, without_clicks
from helpers import matching, names, save
from intently import IntentlyError
from intently.core.query import Query
from intently.learning.clusters import k_means, linked, membership
from intently.learning.graphs import _inverse
from intently.ranking.choosing import grouper_named, method_named
from intently.ranking.grouping.naming import names_of
from intently.ranking.known import GROUPERS, METHODS


def partition(labels):
    return {frozenset(np.flatnonzero(labels == label)) for label in set(labels)}


def grouped(name, collection):
    return set(map(frozenset, grouper_named(name)(Query("x"), collection.pool())))


@given(st.integers(0, 1000), st.integers(2, 40), st.floats(0.2, 3))
def test_linkage_is_scipys(seed, count, cut):
    distances = pdist(np.random.default_rng(seed).normal(size=(count, 3)))
    theirs = fcluster(linkage(distances, "average"), cut, "distance")
    assert partition(linked(-squareform(distances), -cut)) == partition(theirs)


def test_the_inverse_by_blocks_is_the_inverse():
    points = np.random.default_rng(0).normal(size=(301, 400))
    matrix = np.float32(points @ points.T / 400 + np.eye(301))
    assert _inverse(matrix) @ matrix == pytest.approx(np.eye(301), abs=1e-4)


@pytest.mark.parametrize(
    "sizes", [(40,), (5,), (300,), (3, 3), (40, 8), (30, 30, 30, 10), (700, 250, 50)], ids=str
)
def test_senses_are_as_many_as_the_meanings(sizes):
    vectors, kinds = planted(*sizes, noise=0.08)
    assert grouped("auto", Arrays(len(kinds), vectors=vectors + 0.3, prior=1)) == partition(kinds)


def test_there_are_at_most_twelve_senses():
    vectors, _ = planted(*[20] * 16)
    assert len(grouped("auto", Arrays(320, vectors=vectors, prior=1))) == 12


def test_the_first_page_shows_every_sense_even_one_from_beyond_the_pool():
    vectors, kinds = planted(100, 40, 20, 20)
    collection = Arrays(180, vectors=vectors, prior=np.linspace(5, 1, 180), pooled=150)
    order = ranked(METHODS["auto"], Query("crane"), collection)
    assert order[:8].tolist() == [0, 1, 2, 100, 3, 140, 4, 160] and len(set(kinds[order[:8]])) == 4
    assert len(grouped("auto", collection)) == 4


@pytest.mark.parametrize(
    ("words", "captions", "expected"),
    [
        (
            "apple",
            ["Granny Smith apple, 1 kg", "Apple MacBook Pro"],
            ["Granny Smith apple", "Apple MacBook Pro"],
        ),
        (
            "shoes",
            ["Men black shoes", "Men brown shoes", "Women black shoes"],
            ["Men black shoes", "Men brown shoes", "Women black shoes"],
        ),
        ("手机", ["华为手机", "小米手机"], ["华为 手机", "小米 手机"]),
        ("x", ["x IMG_1", "x IMG_2"], ["x", "x (2)"]),
    ],
)
def test_names_come_from_the_text_that_tells_groups_apart(words, captions, expected):
    collection = Arrays(5 * len(captions), captions=np.repeat(captions, 5).tolist())
    assert names_of(np.arange(5 * len(captions)).reshape(-1, 5), words, collection) == expected


@pytest.fixture
def cranes(index, manifest):
    """Two meanings of one word, some pictures of neither, and no other text."""
    rows = [
        {
            "path": f"{colour}/{n}.png",
            "caption": "crane",
            "paint": (colour, "black", n / 100),
            "year": 2000 + n % 2,
        }
        for colour, count in (("red", 12), ("lime", 8))
        for n in range(count)
    ]
    rows = [row | {"path": f"{number}.png"} for number, row in enumerate(rows)]
    index.add(
        manifest(*rows, *({"path": f"{n}.png", "caption": "sky", "paint": "blue"} for n in range(20, 26)))
    )
    return index


REDS, LIMES = ({f"{n}.png" for n in numbers} for numbers in (range(12), range(12, 20)))


def test_senses_hold_the_matches_and_without_text_are_named_by_the_model(cranes):
    red, lime = cranes.senses("crane")
    assert [(red.name, red.size), (lime.name, lime.size)] == [("cherry", 12), ("frog", 8)]
    assert (set(names(red.hits)), set(names(lime.hits))) == (REDS, LIMES) and names([lime.cover])[0] in LIMES
    assert [(sense.size, len(sense.hits)) for sense in cranes.senses("crane", limit=2)] == [(12, 2), (8, 2)]
    assert [(sense.name, sense.size) for sense in cranes.senses("sky")] == [("sky", 6)]
    assert cranes.senses("yellow") == [] and sum(sense.size for sense in cranes.senses()) == 26


@pytest.mark.parametrize("method", ["auto", "kmeans", "kmeans:groups=2"])
def test_a_sense_can_be_passed_back(cranes, method):
    red, lime = cranes.senses("crane", method=method)
    for chosen in (lime, lime.id, " Frog", [lime]):
        hits = cranes.search("crane", sense=chosen)
        assert set(matching(hits)) == LIMES and hits.matches == 8 and set(names(hits)[8:]) == REDS
    assert set(matching(cranes.search(sense=lime))) == LIMES
    assert set(matching(cranes.search("crane", sense=[red, lime]))) == REDS | LIMES


@pytest.mark.parametrize("year", [2000, 2001])
def test_a_sense_keeps_its_meaning_under_a_filter(cranes, year):
    hits = cranes.search("crane", sense=cranes.senses("crane")[1], where=f"year={year}")
    assert set(matching(hits)) == {name for name in LIMES if int(name[:-4]) % 2 == year % 2}


@pytest.mark.parametrize(
    ("sense", "message"),
    [
        ("heron", "choose from cherry, frog"),
        ("auto@0123456789ab", "has no sense"),
        ("a@b", "has no sense"),
        (3, "not int"),
    ],
)
def test_an_unknown_sense_is_an_error(cranes, sense, message):
    with pytest.raises(IntentlyError, match=message):
        cranes.search("crane", sense=sense)


def test_a_key_lies_in_one_sense_however_its_photos_differ(index, manifest):
    rows = ({"id": f"k{n // 2}", "caption": "crane", "paint": ["red", "lime"][n % 2]} for n in range(24))
    index.add(manifest(*rows))
    keys = [hit.key for sense in index.senses("crane") for hit in sense.hits]
    assert sorted(keys) == sorted(f"k{n}" for n in range(12))


@pytest.mark.parametrize("method", without_clicks(GROUPERS))
def test_an_empty_index_has_no_senses_and_one_picture_has_one(index, photos, method):
    assert index.senses("red", method=method) == []
    index.add(save(photos / "a.png"))
    assert [(sense.name, names(sense.hits)) for sense in index.senses("red", method=method)] == [
        ("red", ["a.png"])
    ]


def test_kmeans_recovers_planted_groups_and_stops_where_nothing_moves():
    vectors, kinds = planted(30, 20, 10, 10)
    assert grouped("kmeans", Arrays(70, vectors=vectors, prior=1)) == partition(kinds)
    points = np.random.default_rng(0).normal(size=(200, 4))
    labels = k_means(points, 6, 5)
    squares = ((points[:, None] - membership(labels) @ points) ** 2).sum(axis=2)
    assert (squares.argmin(axis=1) == labels).all()  # so another round could not lower the inertia


def test_finer_agglomerative_cuts_nest_inside_coarser_ones():
    vectors, _ = planted(20, 20, 20, noise=0.02, dimensions=8)
    vectors[:, :3] /= 30  # so that the prompts are unsure
    collection = Arrays(60, vectors=vectors + np.eye(8)[7], prior=1, captions=["x one", "x two"] * 30)
    collection.prompts = {"a photo of one x": np.eye(8)[0], "a photo of two x": np.eye(8)[1]}
    collection.stored["signatures x"] = {"classes": np.array([])}
    cuts = [grouped(f"agglomerative:cut={cut}", collection) for cut in (2, 1, 0.4, 0.1)]
    for coarse, fine in pairwise(cuts):
        assert len(fine) > len(coarse) and all(any(part <= whole for whole in coarse) for part in fine)


def test_agglomerative_groups_are_sorted_by_distance_to_the_click():
    vectors, kinds = planted(30, 20, 15)
    captions = np.array(["x fruit", "x laptop", "x logo"])[kinds].tolist()
    collection = Arrays(65, vectors=vectors, prior=1, captions=captions)
    groups = GROUPERS["agglomerative"](Query("x", like=(Member(collection, 60),)), collection.pool())
    assert set(map(frozenset, groups)) == partition(kinds) and groups[0][0] == 60


def test_ticking_cat_and_car_puts_both_above_their_midpoint():
    collection = Arrays(5, vectors=[[1, 1], [1, 0.1], [0.1, 1], [1, 0], [0, 1]], prior=1)
    query = Query("x", like=(Member(collection, 3),), ticked=(Member(collection, 4),))
    assert ranked(METHODS["multi-select"], query, collection)[-1] == 0
    assert ranked(METHODS["cosine"], Query("x", like=query.like + query.ticked), collection)[0] == 0


def test_multi_select_takes_senses(cranes):
    lime = cranes.senses("crane")[1]
    hits = cranes.search("crane", sense=lime, method="multi-select")
    assert hits[0].id == lime.cover.id and set(matching(hits)) == LIMES


def test_mmr_separates_duplicates_and_at_one_changes_nothing():
    collection = Arrays(8, vectors=np.eye(8)[[0, 0, 0, 1, 2, 3, 4, 5]], prior=[9, 8.9, 8.8, 8, 7, 1, -1, -2])
    assert ranked(method_named("mmr:balance=1"), Query("x"), collection).tolist() == list(range(8))
    assert ranked(METHODS["mmr"], Query("x"), collection).tolist() == [0, 3, 4, 1, 2, 5, 6, 7]
