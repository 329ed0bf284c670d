"""The conformance suite, which every method inherits, and each method's own test."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from arrays import Arrays, Boxed, Member, Taught, clicks_of, ranked
from helpers import drawn, names, save
from intently import IntentlyError
from intently.core.arrays import unit
from intently.core.attributes import Statement
from intently.core.query import VECTOR, Query
from intently.imaging.features.classic import CLASSIC_PARTS, classic_parts
from intently.ranking.choosing import method_named
from intently.ranking.grouping.naming import names_of
from intently.ranking.known import GROUPERS, METHODS
from intently.ranking.method import Need
from intently.retrieval.scoring.smoothing import smoothed

A, B = (Member(Arrays(2), number) for number in range(2))
QUERIES = {
    "nothing": Query(),
    "words": Query("x"),
    "like": Query(like=(A,)),
    "words and like": Query("x", like=(A,)),
    "words and dislike": Query("x", unlike=(B,)),
    "only dislike": Query(unlike=(B,)),
    "liked and disliked": Query("x", like=(A, B), unlike=(A,)),
}
# Below, the first candidates are the unread ones, and the last lie beyond a pool that is cut short.
CLICKS = {
    "few clicks": clicks_of([0], [1, 12]),
    "many clicks": clicks_of(*(np.arange(client % 3, 60, 1 + client) for client in range(30))),
    "clicks on the first": clicks_of([0, 1], [1, 2, 3], [0, 3]),
    "totals": clicks_of([1], [11], [11], [15], [19], totals=True),
}
QUERIES |= {name: Query("x", clicks=clicks) for name, clicks in CLICKS.items()}
QUERIES["clicks and like"] = Query("x", like=(A,), clicks=CLICKS["many clicks"])
QUERIES["totals and like"] = Query("x", like=(A,), clicks=CLICKS["totals"])
COMPARISON, STANDING_OUT = Statement("dark", "more", A), Statement("tall")
# By each of these, what a method must need or heed to meet it.
NARROWED = {
    "box": (Need.BOX, Query(like=(A,), region=Boxed(40))),
    "words and a box without features": (Need.BOX, Query("x", like=(A,), region=Boxed(0))),
    "concept": (Need.CONCEPT, Query("x", concept=Taught((True, False) * 6))),
    "concept without answers": (Need.CONCEPT, Query(concept=Taught(()))),
    "concept with one kind of answer": (Need.CONCEPT, Query("x", like=(A,), concept=Taught((True,) * 3))),
    "comparison": (Need.COMPARISON, Query("x", like=(A,), statements=(COMPARISON,))),
    "attribute": (Need.ATTRIBUTE, Query("x", statements=(STANDING_OUT,))),
}
QUERIES |= {name: query for name, (_, query) in NARROWED.items()}
QUERIES["everything"] = replace(
    QUERIES["clicks and like"],
    unlike=(B,),
    region=Boxed(40),
    statements=(COMPARISON, STANDING_OUT),
    concept=Taught((True, False)),
)
POOLS = {
    "empty": Arrays(0),
    "one": Arrays(1),
    "identical": Arrays(30, identical=True),
    "two": Arrays(2, prior=1),
    "usual": Arrays(400),
    "captioned": Arrays(90, captions=["x red", "x tall blue", ""] * 30),
    "no match": Arrays(20, prior=-9),
    "cut short": Arrays(60, pooled=10),
    "partly unread": Arrays(30, unread=10),
    "all unread": Arrays(5, unread=5),
}


def within(query, collection):
    """The query, with only its clicks on candidates that the collection has."""
    if not (clicks := query.clicks):
        return query
    return replace(
        query, clicks=clicks.among(np.where(clicks.items < len(collection.prior), clicks.items, -1)) or None
    )


def reads(method, query):
    """Methods that ignore clicks meet one query that has them."""
    if method.name == "auto" or query == "everything":
        return method.name == "auto"
    if query in NARROWED:
        return NARROWED[query][0] in method.needs + method.heeds
    is_plain = not QUERIES[query].clicks or query == "clicks and like"
    return is_plain or method.name == "mmr" or Need.CLICKS in method.needs


def lacks(method, query):
    return [need for need in method.needs if not need.is_met(query)]


VARIANTS = [
    *("prototype:variant=single", "prototype:variant=svm"),
    *("bayesian:regulariser=laplacian", "bayesian:regulariser=normalised"),
    *(f"{name}:features=classic" for name, method in METHODS.items() if "features" in method.options),
    *(f"{name}:pool=text" for name in ("auto", "prf", "intent-search")),
]
CASES = [(name, query) for name, method in METHODS.items() for query in QUERIES if reads(method, query)]
CASES += [(name, "concept" if "concept" in name else "words and like") for name in VARIANTS]
UNMET = [(name, query) for name, query in CASES if lacks(method_named(name), QUERIES[query])]
REFUSED = [
    ("concept-svm", "concept without answers"),
    ("concept-svm", "concept with one kind of answer"),
    ("total-recall", "words and a box without features"),
]


def test_a_method_says_what_it_lacks():
    for name, query in UNMET:
        missing = lacks(method_named(name), QUERIES[query])[0].value
        with pytest.raises(IntentlyError, match=f"{name} needs {missing[:10]}"):
            method_named(name)(QUERIES[query], POOLS["two"].pool())
    assert {name for name, query in CASES if (name, query) not in UNMET} >= METHODS.keys()


@pytest.mark.parametrize(("method", "query"), REFUSED)
def test_a_method_with_too_little_to_go_on_points_to_auto(method, query):
    with pytest.raises(IntentlyError, match=r"or use .*auto"):
        METHODS[method](QUERIES[query], POOLS["two"].pool())


@pytest.mark.parametrize("query", ["concept", "comparison", "attribute"])
def test_a_method_refuses_what_it_would_ignore(query):
    with pytest.raises(IntentlyError, match=f"prf makes no use of {NARROWED[query][0].value[:9]}"):
        METHODS["prf"](QUERIES[query], POOLS["two"].pool())


@pytest.mark.parametrize(("method", "query"), [case for case in CASES if case not in UNMET + REFUSED])
def test_conformance(method, query):
    """On every pool, a method ranks every candidate, finitely and repeatably."""
    for collection in POOLS.values():
        if not lacks(method_named(method), asked := within(QUERIES[query], collection)):
            conforms(method_named(method), asked, collection)


def conforms(method, query, collection):
    pool = collection.pool()
    ranking, again = method(query, pool), method(query, pool)
    assert not len((ranking.pool or pool).lacking(pool.candidates)) or Need.CLICKS not in method.needs
    pool = ranking.pool or pool
    assert len(set(pool.candidates)) == len(pool) and not np.isnan(ranking.evidence).any()
    assert ranking.scores.shape == ranking.matches.shape == (len(pool),) and ranking.matches.dtype == bool
    assert np.isfinite(ranking.scores).all()
    assert np.array_equal(ranking.scores, again.scores) and np.array_equal(ranking.matches, again.matches)
    order = ranking.order()
    assert sorted(order) == list(range(len(pool)))
    assert (np.diff(ranking.falling_scores()[order]) <= 0).all() and (
        np.diff(1 * ranking.matches[order]) <= 0
    ).all()
    if collection is POOLS["identical"] and not (query.clicks or query.region):
        assert np.ptp(ranking.scores) < 1e-4


@pytest.mark.parametrize("collection", POOLS.values(), ids=POOLS)
@pytest.mark.parametrize("query", ["nothing", "words", "words and like", *CLICKS])
@pytest.mark.parametrize("grouper", GROUPERS.values(), ids=GROUPERS)
def test_grouper_conformance(grouper, query, collection):
    """A grouper puts each match in one group, repeatably, and each group gets a name of its own."""
    query = within(QUERIES[query], collection)
    if not all(need.is_met(query) for need in grouper.needs):
        with pytest.raises(IntentlyError, match=f"{grouper.name} needs"):
            grouper(query, collection.pool())
        return
    groups, again = ([group.tolist() for group in grouper(query, collection.pool())] for _ in range(2))
    assert groups == again and all(groups)
    assert sorted(each for group in groups for each in group) == sorted(collection.matches())
    assert len(set(names_of(list(map(np.array, groups)), query.words, collection))) == len(groups)
    if collection is POOLS["identical"] and not query.clicks:
        assert len(groups) == 1


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("mmr:balance=2", "takes a number above 0, up to 1, not '2'"),
        ("mmr:balance=nan", "takes a number"),
        ("mmr:balance", "takes a number"),
        ("mmr:cut=1", "no option 'cut'; it has only balance, pool"),
        ("co-click:pool=text", "it has none"),
        ("prf:features=sift", "takes one of vector, classic"),
        ("prf:pool=text:pool=usual", "given twice"),
        ("intent-weights:category=dog", "takes one of object, plain"),
    ],
)
def test_a_bad_option_says_what_would_do(index, name, message):
    with pytest.raises(IntentlyError, match=message):
        index.search("x", method=name)


def test_an_unknown_method_lists_the_known_ones(index):
    with pytest.raises(IntentlyError, match=r"choose from auto, .*classic, .*rocchio"):
        index.search("x", method="magic")


def test_cosine_is_the_cosine():
    collection = Arrays(20)
    scores = METHODS["cosine"](Query(like=(A,)), collection.pool()).scores
    assert scores == pytest.approx(collection.rows[VECTOR] @ A.features(VECTOR))


def test_rocchio_moves_the_query_by_the_classic_weights():
    collection = Arrays(20)
    vectors, (first, second, third) = collection.rows[VECTOR], (Member(collection, n) for n in range(3))
    scores = METHODS["rocchio"](Query(like=(first, second), unlike=(third,)), collection.pool()).scores
    assert scores == pytest.approx(vectors @ unit(vectors[0] + 0.75 * vectors[1] - 0.15 * vectors[2]))


@pytest.mark.parametrize("method", ["rocchio", "auto"])
def test_a_dislike_lowers_its_unmarked_neighbours(method):
    collection = Arrays(4, identical=True, vectors=[[1, 0, 0], [1, 0.5, 0], [0, 0.5, 1], [0, 0, 1]])
    for disliked, neighbour, far in ((0, 1, 2), (3, 2, 1)):
        query = Query("x", unlike=(Member(collection, disliked),))
        scores = METHODS[method](query, collection.pool()).scores
        assert scores[neighbour] < scores[far]


def test_a_picture_whose_look_alikes_match_is_lifted():
    vectors = np.eye(40)
    vectors[[0, 1, 2, 21]] = vectors[0]
    steadied = smoothed(np.linspace(2, -2, 40), vectors.__getitem__)
    assert steadied[21] > steadied[20]


def stripes(vertical, width=4, shift=2):
    plane = np.tile(((np.arange(256) + shift) // width % 2 * 255).astype(np.uint8), (256, 1))
    return Image.fromarray(plane if vertical else plane.T).convert("RGB")


def test_classic_parts_have_their_stated_lengths():
    assert {name: part.size for name, part in classic_parts(drawn()).items()} == CLASSIC_PARTS


def test_turning_stripes_swaps_the_edge_bins():
    upright, turned = (classic_parts(stripes(vertical, 8, 4)) for vertical in (True, False))
    assert upright["edge histogram"].mean(axis=0).tolist() == [1, 0, 0, 0, 0]
    assert turned["edge histogram"].mean(axis=0).tolist() == [0, 1, 0, 0, 0]
    assert (upright["edge orientation"].argmax(), turned["edge orientation"].argmax()) == (0, 18)


def test_side_cells_leave_the_centre_histogram_alone():
    plain = Image.new("RGB", (256, 256), "red")
    (edited := plain.copy()).paste("blue", (0, 64, 64, 192))
    before, after = classic_parts(plain), classic_parts(edited)
    assert np.array_equal(before["centre colours"], after["centre colours"])
    assert not np.array_equal(before["cell colours"], after["cell colours"])


def test_hue_is_circular():
    either_side_of_red = drawn((255, 20, 0), (255, 0, 20), 0.5, size=(256, 256))
    parts = classic_parts(either_side_of_red)
    assert parts["centre colours"].max() == 1 and parts["colour moments"][2][3] < 0.02


def test_hu_moments_survive_a_turn_and_a_move():
    shape = Image.new("RGB", (256, 256))
    shape.paste("white", (30, 40, 90, 200)), shape.paste("white", (90, 150, 170, 200))
    moved = shape.rotate(90, translate=(15, -10))
    assert classic_parts(moved)["hu moments"] == pytest.approx(classic_parts(shape)["hu moments"], abs=0.01)


def test_classic_sees_what_the_model_does_not(index, photos, encoder):
    stripes(False, 9).save(photos / "across.png"), stripes(True, 9).save(photos / "upright.png")
    save(photos / "halves.png", "black", "white", 0.5)
    index.add(photos)
    assert names(index.search(like=stripes(True, 10), method="classic"))[0] == "upright.png"
    assert names(index.search(like=stripes(False, 10), method="classic"))[0] == "across.png"
    across, upright = (encoder.encode_picture(stripes(way, 10)) for way in (False, True))
    assert across @ upright > 0.999


def test_text_never_calls_the_model(index, manifest, encoder):
    index.add(manifest({"caption": "heron"}))
    assert (len(index.search("heron -red", method="text")), encoder.texts) == (1, [])


def test_auto_still_heeds_the_words_when_nothing_matches_them():
    collection = Arrays(3, identical=True, prior=[-9.0, -6.0, -8.0])
    assert list(ranked(METHODS["auto"], Query("x", like=(A,)), collection)) == [1, 2, 0]
