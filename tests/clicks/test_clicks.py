"""What `auto` makes of clicks."""

import json
import random
import sqlite3
import time
from contextlib import closing

import numpy as np
import pytest

from arrays import Arrays, planted, ranked
from helpers import save
from intently.core.clicks import Clicks, Counts
from intently.core.query import Query
from intently.learning.rates import fit_rates
from intently.ranking.known import METHODS
from logs import event, search, written

PAINTS = ("red", "lime", "blue")


@pytest.fixture
def shop(index, manifest):
    """Fifteen hats of each of three colours. A key starts with its colour."""
    rows = [
        {"id": f"{paint}{number}", "caption": "winter hat", "paint": (paint, "white", number / 100)}
        for number in range(15)
        for paint in PAINTS
    ]
    index.add(manifest(*rows))
    return index


def paints(hits):
    return [hit.key.rstrip("0123456789") for hit in hits]


def keys(index, query="hat", **options):
    return [hit.key for hit in index.search(query, limit=100, **options)]


@pytest.fixture
def teach(shop, tmp_path):
    """Imports visits to the first four hats of each colour, in turning order, with clicks on those wanted."""
    turn = random.Random(0)

    def visits(count, wanted, query="hat", days_ago=0, client=None, action="click", index=shop):
        stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - 60 - days_ago * 86400))
        with open(log := tmp_path / "log.jsonl", "w") as file:
            for _ in range(count):
                shown = turn.sample([f"{paint}{number}" for paint in PAINTS for number in range(4)], 12)
                id = str(turn.random())
                common = {"query_id": id, "client_id": client or id, "timestamp": stamp}
                print(json.dumps(common | {"user_query": query, "query_response_hit_ids": shown}), file=file)
                for key in [key for key in shown if key.startswith(wanted)][:2]:
                    event = {"action_name": action, "event_attributes": {"object": {"object_id": key}}}
                    print(json.dumps(common | event), file=file)
        index.learn(log)

    return visits


@pytest.mark.parametrize("paint", PAINTS)
def test_clicks_spread_to_look_alikes_that_were_never_shown(shop, teach, paint):
    teach(30, paint)
    assert paints(shop.search("hat", limit=15)) == [paint] * 15


def test_reranking_learns_from_pictures_that_are_not_in_the_list(shop, teach):
    listed = ["red9", "lime9", "red10", "blue9", "lime10", "blue10"]
    assert shop.rerank("hat", listed)[0].candidate == "red9"
    teach(30, "blue")
    assert {each.candidate for each in shop.rerank("hat", listed)[:2]} == {"blue9", "blue10"}
    assert sorted(each.index for each in shop.rerank("hat", listed, method="gp-clicks")) == list(range(6))


def test_clicks_on_a_callers_own_pictures_teach_its_next_list(index, photos):
    listed = [
        {"id": f"sku{n}", "image": save(photos / f"{n}.png", PAINTS[n % 3]), "text": "hat"} for n in range(9)
    ]
    for client in range(12):
        id = index.log.record("hat", index.rerank("hat", listed), client=str(client))
        index.log.click(id, "sku8")
    assert index.rerank("hat", listed)[0].index == 8


def test_filters_hold_and_what_they_leave_out_still_teaches(shop, teach):
    teach(30, "blue")
    assert keys(shop, where=["id=red9", "id=blue9", "id=lime9"])[0] == "blue9"
    assert sorted(keys(shop, where=["id=red9", "id=red8"])) == ["red8", "red9"]


@pytest.mark.parametrize(
    ("logged", "asked", "is_same"),
    [
        ("hat", " HAT", True),
        ("hats", "hat", True),
        ("a photo of a hat", "hat", True),
        ("hat for winter", "winter hat", True),
        ("chapeau", "hat", True),
        ("hat men", "hat women", False),
        ("hat cheap", "hat", False),
        ("not hat", "hat", False),
        ("blue", "hat", False),
    ],
)
def test_clicks_serve_queries_that_mean_the_same(shop, teach, logged, asked, is_same):
    before = keys(shop, asked)
    teach(30, "blue", logged)
    if is_same:
        assert paints(shop.search(asked, limit=8)) == ["blue"] * 8
    else:
        assert keys(shop, asked) == before


def test_borrowing_clicks_does_not_wait_for_a_log_that_is_being_written(shop, teach, monkeypatch):
    teach(30, "blue", "hats")
    monkeypatch.setattr("intently.store.activity.access.time.sleep", lambda _: pytest.fail("it waited"))
    with closing(sqlite3.connect(shop.path / "activity.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        assert paints(shop.search("hat", limit=8)) == ["blue"] * 8


def test_old_clicks_fade_beside_new_ones_but_last_without(shop, teach):
    teach(200, "lime", days_ago=300)
    assert paints(shop.search("hat", limit=5)) == ["lime"] * 5
    teach(25, "blue")
    assert paints(shop.search("hat", limit=5)) == ["blue"] * 5


def test_a_purchase_outweighs_clicks(shop, teach):
    teach(40, "lime")
    teach(20, "blue", action="purchase")
    assert paints(shop.search("hat", limit=5)) == ["blue"] * 5


def test_one_client_is_one_vote_however_often_it_comes(shop, teach):
    teach(10, "lime")
    teach(900, "blue", client="bot")
    assert paints(shop.search("hat", limit=5)) == ["lime"] * 5


def test_the_searchers_own_choice_outranks_the_crowd(shop, teach):
    senses = [(sense.id, sense.size) for sense in shop.senses("hat")]
    teach(200, "blue")
    [red, blue] = (shop.search(where=f"id={key}")[0].id for key in ("red7", "blue7"))
    assert paints(shop.search("hat", like=red, limit=15)) == ["red"] * 15
    assert "blue" not in paints(shop.search("hat", unlike=blue, limit=15))
    assert [(sense.id, sense.size) for sense in shop.senses("hat")] == senses and len(senses) == 3


def test_a_new_kind_of_picture_still_gets_seen(shop, teach, manifest):
    teach(300, "blue")
    new = [
        {"id": f"yellow{n}", "caption": "winter hat", "paint": "yellow", "path": f"new{n}.png"}
        for n in range(6)
    ]
    shop.add(manifest(*new, name="new.csv"))
    first = paints(shop.search("hat", limit=12))
    assert first[0] == "blue" and 1 <= first.count("yellow") <= 4


def test_one_click_or_mere_searching_changes_nothing(shop):
    before = shop.search("hat", limit=100)
    shop.log.click(shop.log.record("hat", before, client="one"), position=9)
    for client in range(5):
        shop.log.record("hat", before, client=str(client))
    assert keys(shop) == [hit.key for hit in before]


def test_later_pages_keep_the_first_ones_order(shop, teach):
    first, whole = shop.search("hat", limit=10), keys(shop)
    teach(30, "blue")
    assert [hit.key for hit in shop.search("hat", offset=10, limit=90, after=first.query_id)] == whole[10:]
    assert keys(shop) != whole


def test_a_result_that_many_choose_matches_though_its_words_do_not(shop, manifest):
    shop.add(
        manifest({"id": "beret", "caption": "beret", "paint": "black", "path": "b.png"}, name="more.csv")
    )
    page = [*shop.search("hat", limit=9), *shop.search("beret", limit=1)]
    assert not shop.details(page[-1].id, "hat").hit.is_match
    for client in range(10):
        shop.log.click(shop.log.record("hat", page, client=str(client)), "beret")
    assert (shop.search("hat")[0].key, shop.search("hat")[0].is_match) == ("beret", True)
    assert "beret" not in keys(shop, "hat -beret")


def test_totals_without_positions_teach_too(shop, tmp_path):
    (log := tmp_path / "totals.tsv").write_text("lime3\that\t90\nlime4\that\t20\nred1\that\t2\n")
    shop.learn(log)
    assert keys(shop)[:2] == ["lime3", "lime4"]


def test_a_product_with_several_photos_keeps_its_clicks(index, manifest):
    index.add(manifest(*({"id": f"p{n // 3}", "caption": "hat", "paint": PAINTS[n % 3]} for n in range(24))))
    page = index.search("hat")
    for client in range(15):
        index.log.click(index.log.record("hat", page, client=str(client)), position=6)
    assert keys(index)[0] == page[5].key and len(keys(index)) == 8


def test_the_first_page_takes_turns_among_equally_good_kinds():
    vectors, kinds = planted(*[25] * 6, noise=0.12)
    order = ranked(
        METHODS["auto"], Query("fruit"), Arrays(150, vectors=vectors, prior=np.linspace(12, 11, 150))
    )
    assert order[0] == 0 and np.bincount(kinds[order[:20]], minlength=6).min() >= 2


def test_random_clicks_leave_a_good_order_about_as_it_is():
    collection = Arrays(200, vectors=planted(*[40] * 5, noise=0.2)[0], prior=np.linspace(4, -4, 200))
    before, positions, moved = ranked(METHODS["auto"], Query("x"), collection), np.arange(1, 31), []
    for seed in range(20):
        choosers, at = np.nonzero(np.random.default_rng(seed).random((100, 30)) < 0.2 * positions**-0.7)
        clicked, looks = np.bincount(at, minlength=30) * 1.0, 100 / positions
        counts = Counts(
            0 * looks + 100, looks, looks * np.log(positions), clicked, clicked, clicked, 0 * looks
        )
        query = Query("x", clicks=Clicks(before[:30], counts, choosers, at))
        moved.append(len({*before[:30]} - {*ranked(METHODS["auto"], query, collection)[:30]}))
    assert np.mean(moved) < 2


def test_rates_are_recovered_and_explain_more_than_chance():
    random = np.random.default_rng(0)
    features, usual = random.normal(size=(300, 2)), np.full(300, 200.0)
    counts = random.poisson(usual * np.exp(features @ [0.5, -0.2]))
    fit, chance = (fit_rates(spread * features, 0.0, counts, usual) for spread in (1, 0))
    assert (
        fit.weights == pytest.approx([0.5, -0.2], abs=0.015) and fit.log_evidence > chance.log_evidence + 100
    )


def without_lists(path, query, clicks):
    """A visit for each click, which is a key and its position, as from a site that logs no results."""
    records = []
    for number, (key, position) in enumerate(clicks):
        id = str(number)
        records += search(id, query, None, client=id), event(id, key, client=id, ordinal=position)
    return written(path, *records)


@pytest.mark.parametrize("fall", [0.7, 1.3])
def test_clicks_that_only_follow_position_move_nothing_without_lists_too(shop, tmp_path, fall):
    before, positions = keys(shop), range(1, 31)
    clicked = [at for at in positions for _ in range(round(60 * at**-fall))]
    shop.learn(without_lists(tmp_path / "log", "hat", [(before[at - 1], at) for at in clicked]))
    assert keys(shop) == before


def test_without_lists_a_click_far_down_says_more(shop, tmp_path):
    shop.learn(without_lists(tmp_path / "log", "hat", [("red3", 1)] * 30 + [("blue3", 12)] * 20))
    assert keys(shop)[0] == "blue3"


def test_clicks_without_lists_give_a_match_to_a_query_that_had_none(shop, tmp_path):
    assert not shop.search("xyzzy").matches
    shop.learn(without_lists(tmp_path / "log", "xyzzy", [("lime7", 15)] * 20))
    assert [hit.key for hit in shop.search("xyzzy") if hit.is_match] == ["lime7"]


def test_what_everyone_chooses_comes_before_its_look_alikes_in_a_callers_list(shop):
    listed = [f"blue{n}" for n in range(14)] + ["red0", "lime0", "red1", "lime1", "blue14"]
    page = shop.rerank("hat", listed[-5:])
    for client in range(8):
        shop.log.click(shop.log.record("hat", page, client=str(client)), "blue14")
    assert shop.rerank("hat", listed)[0].candidate == "blue14"
