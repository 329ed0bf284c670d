"""`auto` with likes and dislikes."""

import numpy as np
import pytest

from arrays import Arrays, Member, planted, ranked
from helpers import drawn, matching, names, save
from intently import IntentlyError
from intently.core.arrays import unit
from intently.core.query import PALETTE, Query
from intently.ranking.known import METHODS

AUTO = METHODS["auto"]


def flat(count):
    return {PALETTE: unit(np.ones((count, 4), np.float32))}


def test_likeness_follows_a_dense_path_where_cosine_would_jump():
    """Two long arcs lie side by side. An end of one is nearer to the other arc than to its own far end."""
    angles = np.tile(np.linspace(0, 1.6, 80), 2)
    vectors = np.column_stack([np.cos(angles), np.sin(angles), np.repeat([0.2, -0.2], 80), np.full(160, 2)])
    collection = Arrays(160, vectors=vectors, prior=1, **flat(160))
    query = Query("x", like=(Member(collection, 0),))
    own = {name: (ranked(METHODS[name], query, collection)[:50] < 80).mean() for name in ("auto", "cosine")}
    assert own["auto"] == 1 and own["cosine"] < 0.7


def test_colour_tells_apart_what_the_model_does_not():
    vectors, _ = planted(60)
    colours, kinds = planted(30, 30, seed=1)
    collection = Arrays(60, vectors=vectors, prior=1, palette=unit(np.float32(colours)))
    assert kinds[ranked(AUTO, Query("x", like=(Member(collection, 40),)), collection)[:25]].all()


def test_words_that_show_and_describe_other_things_count_and_brands_do_not():
    """Black and brown are hard to see apart, and a brand is a style of photo, which is easy."""
    random = np.random.default_rng(0)
    is_black, brands = random.random(200) < 0.5, random.integers(4, size=200)
    vectors = np.eye(16)[brands] + 0.3 * np.eye(16)[5] * is_black[:, None] + random.normal(0, 0.1, (200, 16))
    colours = np.eye(8)[1 * is_black] + random.normal(0, 0.4, (200, 8))
    things = ["bag"] * 140 + ["coat"] * 60
    brand_names = np.where(np.arange(200) < 140, np.array(["Acme", "Bolt", "Crux", "Dune"])[brands], "Eon")
    captions = [
        f"{brand} {'black' if black else 'brown'} {thing}"
        for brand, black, thing in zip(brand_names, is_black, things, strict=True)
    ]
    prior = np.where(np.arange(200) < 140, 5, -9)
    collection = Arrays(
        200, vectors=vectors, captions=captions, prior=prior, palette=unit(np.float32(colours))
    )
    click, wanted = int(is_black.argmax()), is_black[:140].sum()
    top = ranked(AUTO, Query("bag", like=(Member(collection, click),)), collection)[:wanted]
    assert is_black[top].mean() > 0.95 and brands[top[:10]].tolist() == [brands[click]] * 10


def test_the_right_pictures_are_fetched_from_outside_the_pool():
    vectors, kinds = planted(50, 50, 20)
    collection = Arrays(120, vectors=vectors, prior=np.linspace(5, 1, 120), pooled=80, **flat(120))
    assert (kinds[ranked(AUTO, Query("x", like=(Member(collection, 110),)), collection)[:20]] == 2).all()


@pytest.mark.parametrize(("prior", "is_lifted"), [(-2, True), (-9, False)])
def test_a_click_lifts_its_look_alikes_unless_the_words_rule_them_out(prior, is_lifted):
    vectors, kinds = planted(30, 30, 30)
    collection = Arrays(90, vectors=vectors, prior=np.where(kinds, prior, 3), **flat(90))
    ranking = AUTO(Query("x", like=(Member(collection, 89),)), collection.pool())
    assert ranking.matches.tolist() == ((kinds == 0) | ((kinds == 2) & is_lifted)).tolist()
    assert set(kinds[ranking.order()[:30]]) == {2 if is_lifted else 0}


def test_likes_of_two_kinds_each_keep_their_look_alikes_and_a_dislike_sinks_its_own():
    vectors, kinds = planted(20, 20, 20, 20)
    collection = Arrays(80, vectors=vectors, prior=1, **flat(80))
    first, second, third = (Member(collection, number) for number in (25, 65, 5))
    order = kinds[ranked(AUTO, Query("x", like=(first, second), unlike=(third,)), collection)]
    assert set(order[:40]) == {1, 3} and set(order[40:60]) == {2}


def test_an_upload_works_in_a_collection_without_text(index, photos):
    for number, other in enumerate(["blue", "yellow"] * 6):
        save(photos / f"{number}.png", "red", other, 0.3 + number / 200)
    index.add(photos)
    top = names(index.search("red", like=drawn("red", "yellow", 0.3)))[:6]
    assert sorted(int(name[:-4]) % 2 for name in top) == [1] * 6


def test_matches_go_on_past_the_pool_whatever_the_click(index, photos, monkeypatch):
    monkeypatch.setattr("intently.retrieval.search.POOL_SIZE", 5)
    monkeypatch.setattr("intently.ranking.auto.default._LOOK_ALIKES", 2)
    reds = [save(photos / f"r{number}.png", "red", "blue", number / 50) for number in range(12)]
    sky = save(photos / "sky.png", "blue")
    index.add(photos)
    hits = index.search("red", like=reds[-1], unlike=sky)
    assert hits.matches == len(matching(hits)) == 12 and matching(hits) == names(hits)[: hits.matches]
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    pages = [
        names(index.search("red", like=reds[-1], unlike=sky, limit=3, offset=at)) for at in range(0, 13, 3)
    ]
    assert [name for page in pages for name in page] == names(hits)


def test_liking_and_disliking_one_picture_is_an_error(index, photos):
    index.add(path := save(photos / "a.png"))
    with pytest.raises(IntentlyError, match="both liked and disliked"):
        index.search("red", like=path, unlike=index.search()[0].id)
