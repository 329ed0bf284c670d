"""Query-specific semantic signatures (M6 to M9), and IntentSearch (M10, M11)."""

import numpy as np
import pytest

from arrays import SIZES, Arrays, Member, planted, ranked
from helpers import drawn, names, save
from intently import Index
from intently.core.arrays import softmax
from intently.core.query import VECTOR, Query
from intently.imaging.features.classic import CLASSIC_PARTS
from intently.learning.linear import margins, svm
from intently.ranking.by_example import signatures
from intently.ranking.by_example.expansions import expansions
from intently.ranking.by_example.intent_weights import CATEGORIES, category_of
from intently.ranking.by_example.reference_classes import distinct, inliers
from intently.ranking.choosing import method_named
from intently.ranking.known import METHODS


def apples():
    """Fruit, laptops and logos. Fruit is called both "fruit" and "fresh", and is also food, as is bread."""
    vectors, kinds = planted(40, 40, 40, 40)
    captions = np.array(["apple fruit fresh food", "apple laptop", "apple logo", "bread food"])[
        kinds
    ].tolist()
    return Arrays(160, vectors=vectors, captions=captions, prior=np.where(kinds < 3, 1, -9)), kinds


def test_the_svm_is_the_one_that_scikit_learn_fits():
    from sklearn.svm import LinearSVC

    points, kinds = planted(30, 30, noise=0.6, dimensions=5)
    theirs = LinearSVC(dual=False, intercept_scaling=1000, tol=1e-10).fit(points, kinds)
    assert margins(svm(points, kinds == 1), points) == pytest.approx(
        theirs.decision_function(points), abs=1e-3
    )


def test_expansions_are_the_words_of_neighbours_and_never_the_keyword():
    votes = expansions(apples()[0].pool(), "apples")
    assert votes == {"food": 120, "laptop": 120, "logo": 120, "fresh": 80, "fruit": 40}


def test_duplicate_classes_collapse():
    vectors, kinds = planted(80, 40)
    assert distinct([vectors[:40], vectors[40:80], vectors[kinds == 1]], np.array([2.0, 3, 1])) == [1, 2]
    learned = signatures.classifiers(apples()[0].pool(), "Apple")
    assert sorted(learned.classes) == ["food apple", "laptop apple", "logo apple"]


def test_planted_outliers_vanish():
    vectors, kinds = planted(60, 2, 1, noise=0.02)
    is_kept = inliers(np.float32(vectors))
    assert not is_kept[kinds > 0].any() and is_kept[kinds == 0].mean() > 0.9


def test_one_picture_has_different_signatures_under_two_keywords():
    collection, _ = apples()
    collection.prior = np.ones(160)
    click = Query(like=(Member(collection, 0),))
    for keyword, count in (("apple", 3), ("food", 2)):
        learned = signatures.classifiers(collection.pool(), keyword)
        [signature] = signatures.of_examples(click, collection.pool(), learned)[VECTOR]
        assert len(signature) == count and signature.sum() == pytest.approx(1) and signature.max() > 0.9


@pytest.mark.parametrize("method", signatures.METHODS, ids=lambda method: method.name)
def test_signatures_put_the_clicked_meaning_first(method):
    collection, kinds = apples()
    collection.prompts = {
        f"a photo of {word} apple": np.eye(32)[n] for n, word in enumerate(["food", "laptop", "logo"])
    }
    query = Query("apple", like=(Member(collection, 50),))
    assert (kinds[ranked(method, query, collection)[:40]] == 1).all()
    assert not method(query, collection.pool()).notes


def test_a_feature_that_is_unsure_of_the_click_counts_for_less():
    rows = np.eye(2)
    sure, unsure = (signatures.exact_distances([rows], [np.array(click)]) for click in ([1, 0], [0.5, 0.5]))
    assert sure == pytest.approx([0, 2 / 2]) and unsure == pytest.approx([1 / 3, 1 / 3])


def test_correlation_brings_a_related_class_closer():
    collection, kinds = apples()
    vectors = (
        collection.rows[VECTOR] + np.eye(32)[9] * (kinds != 1)[:, None]
    )  # logos look a little like fruit
    collection = Arrays(160, vectors=vectors, captions=collection.captions, prior=collection.prior)
    query = Query("apple", like=(Member(collection, 0),))
    plain, correlated = (
        METHODS[name](query, collection.pool()).scores for name in ("signatures", "correlated-signatures")
    )
    assert (
        plain[80:120].mean() / plain[40:80].mean()
        > 0.9
        > 0.5
        > correlated[80:120].mean() / correlated[40:80].mean()
    )


def test_other_phrases_reorder_fixed_embeddings():
    tops = []
    for axes in ([0, 1], [2, 3]):
        vectors = np.array([[1, 0, 1, 0], [1, 0, 0, 1], [0, 1, 1, 0]] * 2)
        collection = Arrays(6, vectors=vectors, captions=["x one", "x two", "x two"] * 2, prior=1)
        collection.prompts = {
            f"a photo of {word} x": np.eye(4)[axis] for word, axis in zip(["one", "two"], axes, strict=True)
        }
        order = ranked(METHODS["zero-shot-signatures"], Query("x", like=(Member(collection, 0),)), collection)
        tops.append(set(order[:4] % 3))
    assert tops == [{0, 1}, {0, 2}]


def test_the_hashed_shortlist_holds_most_of_the_exact_top_ten():
    rows = softmax(2 * np.random.default_rng(0).normal(size=(1000, 25)))
    held = []
    for click in rows[:30]:
        exact, hashed = (
            signatures.exact_distances([rows], [click]),
            signatures.hashed_distances([rows], [click]),
        )
        assert (exact == hashed).sum() == 100
        held.append(np.isin(np.argsort(exact)[:10], np.argsort(hashed)[:10]).mean())
    assert np.mean(held) >= 0.8


@pytest.fixture
def fruit(index, manifest):
    rows = [
        {"path": f"{kind}{n}.png", "caption": f"apple {kind}", "paint": (colour, "black", n / 100)}
        for kind, colour in (("gala", "red"), ("smith", "lime"))
        for n in range(14)
    ]
    index.add(manifest(*rows))
    return index


def test_signatures_are_learned_once_and_again_when_the_collection_changes(
    fruit, photos, encoder, monkeypatch
):
    learned, learn = [], signatures.learn
    monkeypatch.setattr(
        signatures, "learn", lambda *arguments: learned.append(arguments[1]) or learn(*arguments)
    )
    assert {word: sorted(classes) for word, classes in fruit.prepare("apple").items()} == {
        "apple": ["gala apple", "smith apple"]
    }
    with Index(fruit.path, model=encoder) as other:
        hits = other.search("Apple", like=photos / "smith3.png", method="signatures", limit=14)
    assert learned == ["apple"] and all(name.startswith("smith") for name in names(hits))
    fruit.remove(photos / "gala0.png")
    assert not list(fruit.path.glob("cache/*/*"))  # it could hold the words of what was removed
    fruit.search("apple", like=photos / "smith3.png", method="signatures")
    assert learned == ["apple", "apple"]


def test_a_damaged_or_oversized_cache_costs_only_time(fruit, monkeypatch):
    classes = fruit.prepare("apple")
    [path] = fruit.path.glob("cache/*/*")
    path.write_bytes(path.read_bytes()[:200])
    assert fruit.prepare("apple") == classes
    monkeypatch.setattr("intently.store.caches.searches.MAX_CACHE_BYTES", path.stat().st_size)
    fruit.prepare("gala")
    assert not path.exists()


def test_uploading_a_pool_picture_repeats_its_click_without_training(fruit, photos, monkeypatch):
    clicked = fruit.search("apple", like=fruit.search("smith")[0].id, method="signatures")
    monkeypatch.setattr(signatures, "learn", None)
    fruit.search("other words")
    uploaded = fruit.search(
        "apple", like=(photos / names(fruit.search("smith"))[0]).read_bytes(), method="by-image"
    )
    assert uploaded.hits == clicked.hits
    assert names(fruit.search("apple", like=drawn("lime"), method="by-image"))[0].startswith("smith")


def test_by_image_finds_its_keyword_or_says_that_it_fell_back(fruit):
    assert fruit.search(like=drawn("red"), method="by-image").added_words == ("gala",)
    stranger = fruit.search(like=drawn("blue"), method="by-image")
    assert "plain cosine" in stranger.notes[0] and not stranger.matches
    assert stranger.hits == fruit.search(like=drawn("blue"), method="cosine").hits


def test_without_telling_text_signatures_say_that_they_are_zero_shot(index, photos):
    index.add(*(save(photos / f"{number}.png") for number in range(3)))
    assert "zero-shot" in index.search("red", like=photos / "0.png", method="signatures").notes[0]


def test_another_category_flips_a_colour_match_and_a_shape_match():
    parts = np.repeat(list(CLASSIC_PARTS), list(CLASSIC_PARTS.values()))
    classic = np.zeros((3, SIZES["classic"]), np.float32)
    classic[1, np.isin(parts, ["gradients", "hu moments"])] = 1  # has the click's colours
    classic[2, np.char.find(parts, "colour") >= 0] = 1  # has its shape
    collection = Arrays(3, vectors=np.ones((3, 8)), prior=1, classic=classic)
    query = Query("x", like=(Member(collection, 0),))
    orders = [
        list(ranked(method_named(f"intent-weights:category={name}"), query, collection))
        for name in ("scene", "plain")
    ]
    assert orders == [[0, 1, 2], [0, 2, 1]]
    collection.prompts = {CATEGORIES["plain"][0]: np.ones(8)}
    assert category_of(query.like[0], collection.pool()) == "plain"
    assert list(ranked(METHODS["intent-weights"], query, collection)) == [0, 2, 1]


def test_intent_search_adds_the_clicks_word_and_reaches_outside_the_pool():
    vectors, kinds = planted(60, 12, 12, 6)
    kinds[kinds == 3] = 2
    vectors[84:] = vectors[72:78] + 0.01
    captions = np.array(["apple", "apple laptop", "apple fruit"])[kinds].tolist()
    classic = np.float32(np.eye(3)[kinds] @ np.random.default_rng(0).random((3, SIZES["classic"])))
    collection = Arrays(
        90, vectors=vectors, captions=captions, prior=np.linspace(3, 1, 90), pooled=84, classic=classic
    )
    for click, word in ((65, "laptop"), (75, "fruit")):
        query = Query("apple", like=(Member(collection, click),))
        assert METHODS["intent-search"](query, collection.pool()).added_words == (word,)
    assert set(ranked(METHODS["intent-search"], query, collection)[:18]) == set(range(72, 90))
