"""The published click methods and the position-bias estimate. All clicks are simulated."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import linprog

import check_click_model
from arrays import Arrays, Member, clicks_of, planted, ranked
from helpers import ColourEncoder, drawn
from intently import Index, IntentlyError
from intently.answers.questions import Question
from intently.clicks.bias import fitted_bias
from intently.core.query import PALETTE, VECTOR, Query
from intently.learning.graphs import squared_distances
from intently.learning.metrics import gains_of, sparse_weights, weights_near_one
from intently.learning.position import PositionBias, assumed
from intently.ranking.by_clicks import rcfst
from intently.ranking.by_clicks.click_feedback import Fusion
from intently.ranking.by_clicks.click_pool import FAMILIES, ClickPool
from intently.ranking.grouping.search_goals import goals_of
from intently.ranking.known import GROUPERS, METHODS
from simulated import BOT, SIMULATORS, Visitors, grid_looks, list_looks

CLICK_METHODS = ["click-debias", "rcfst", "gp-clicks", "co-click", "click-feedback"]
COLOURS, PAGE = ["red", "blue", "lime"], 30


def impressions(looks, queries, visits, moves):
    """Of an engine that puts appealing results first, give or take some places."""
    random = np.random.default_rng(0)
    appeals = -np.sort(-random.beta(1, 3, (queries, PAGE)), axis=1)
    order = np.argsort(np.arange(PAGE) + random.normal(0, moves, (visits, PAGE)), axis=1)
    pairs = random.integers(queries, size=(visits, 1)) * PAGE + order
    is_clicked = random.random(pairs.shape) < looks * appeals.ravel()[pairs]
    return pairs.ravel(), np.tile(np.arange(1, PAGE + 1), visits), is_clicked.ravel()


def fitted(columns, pairs, positions, is_clicked):
    return PositionBias.fitted(pairs, np.broadcast_to(columns, len(pairs)), positions, is_clicked)


def error(curve, looks):
    return np.abs(np.log(curve[: len(looks)] * looks[0] / looks)).mean()


@pytest.mark.parametrize(("queries", "moves"), [(20, 10), (1500, 3)], ids=["popular", "rare"])
def test_a_lists_and_a_grids_curves_are_recovered_from_one_log(queries, moves):
    curves = {1: list_looks(PAGE), 5: grid_looks(PAGE)}
    parts = [impressions(looks, queries, 4000, moves) for looks in curves.values()]
    bias = fitted(np.repeat([1, 5], 4000 * PAGE), *map(np.concatenate, zip(*parts, strict=True)))
    for columns, looks in curves.items():
        assert bias.is_measured(columns) and error(bias.curve(columns), looks) < 0.15
        assert error(assumed(columns), looks) > 0.7
    assert bias.curve(5)[6] > bias.curve(5)[4] and not bias.is_measured(3)


def test_deep_positions_follow_the_measured_ones():
    curve = fitted(1, *impressions(list_looks(PAGE), 20, 4000, 10)).curve(1)
    assert curve[PAGE] == pytest.approx(curve[PAGE - 1], rel=0.2)
    assert error(curve, list_looks(120)) < 0.2 and curve[-1] > 2.5 * assumed(1)[-1]


@pytest.mark.parametrize(("visits", "moves"), [(2000, 0), (3, 10), (0, 0)], ids=["fixed", "few", "none"])
def test_the_curve_is_assumed_unless_clicked_results_move(visits, moves):
    bias = fitted(1, *impressions(list_looks(PAGE), 20, visits, moves))
    assert not bias.is_measured(1) and bias.curve(1) == pytest.approx(1 / np.arange(1, 121))


def test_the_click_model_beats_both_click_rates_on_held_out_lines(tmp_path):
    pairs, _, flags = (each.reshape(-1, PAGE) for each in impressions(list_looks(PAGE), 10, 600, 10))
    lines = (
        f"{own[0] // PAGE}\t{' '.join(map(str, own))}\t{' '.join(map(str, 1 * clicks))}\n"
        for own, clicks in zip(pairs, flags, strict=True)
    )
    (path := tmp_path / "log.tsv").write_text("".join(lines))
    training, test = check_click_model.Log.read(path).split()
    *rates, model = (
        check_click_model.measures(each, training, test, 8) for each in check_click_model.MODELS.values()
    )
    assert all(model[0] > likelihood and model[1] < perplexity for likelihood, perplexity in rates)


@pytest.fixture(scope="module")
def hats(tmp_path_factory):
    """In three colours, which take turns in the first stage's order."""
    folder, rows = tmp_path_factory.mktemp("hats"), ["path,caption,kind"]
    for number, colour in enumerate(COLOURS * 12):
        drawn(colour, "white", number // 3 / 32).save(folder / f"{number}.png")
        rows.append(f"{number}.png,hat,{colour}")
    (folder / "manifest.csv").write_text("\n".join(rows))
    with Index(tmp_path_factory.mktemp("index"), model=ColourEncoder()) as index:
        index.add(folder / "manifest.csv", ocr=False)
        yield index


@pytest.fixture
def shop(hats):
    hats.log.forget_all()
    return hats


def kind_of(hit):
    return COLOURS[int(Path(hit.location).stem) % 3]


def test_one_bot_on_many_queries_does_not_bend_the_curve(shop):
    hits, random = list(shop.search("hat", limit=10)), np.random.default_rng(0)
    visitors = Visitors(SIMULATORS["position"], {"red": 1}, kind_of)
    for _ in range(400):
        visitors.visit(shop, "hat", [hits[each] for each in random.permutation(10)])
    before = fitted_bias(shop._activity.reader).curve(1)
    for visit in range(400):
        shown = [hits[each] for each in random.permutation(10)]
        shop.log.click(shop.log.record(f"hat {visit % 100}", shown, client=BOT, columns=1), position=10)
    after = fitted_bias(shop._activity.reader).curve(1)
    assert error(before, list_looks(10)) < 0.25 and after[:10] == pytest.approx(before[:10], rel=0.2)


def test_a_good_low_picture_overtakes_a_leader_with_more_clicks(shop):
    hits = list(shop.search("hat", limit=10))
    for client in range(10):
        visit = shop.log.record("hat", hits, client=str(client), columns=1)
        shop.log.click(visit, position=1 if client < 7 else 10)
    assert [hit.id for hit in shop.search("hat", method="click-debias", limit=2)] == [hits[9].id, hits[0].id]


def coloured(count=120, noise=0.1):
    """Every fourth picture has one colour, and no other feature tells which."""
    kinds = np.arange(count) % 4
    colours = np.eye(4)[kinds] + np.random.default_rng(0).normal(0, noise, (count, 4))
    return Arrays(count, prior=np.linspace(3, 1, count), **{PALETTE: np.float32(colours)}), kinds == 0


COLOUR_CLICKS = Query("x", clicks=clicks_of(*np.arange(0, 48, 4).reshape(-1, 2)))


def test_rcfst_learns_a_metric_that_holds_on_unseen_triplets():
    collection, is_wanted = coloured(noise=0.25)
    clicks = ClickPool(COLOUR_CLICKS, collection.pool())
    columns = rcfst.kernel_columns(clicks, np.arange(120))
    points, notes = rcfst.learned_points(columns, clicks.counts.corrected)
    unseen = 48 + rcfst.triplets_of(1.0 * is_wanted[48:])
    before, after = ((gains_of(each, unseen).sum(axis=1) > 0).mean() for each in (columns, points))
    assert not notes and 1 - after < (1 - before) / 2
    assert is_wanted[ranked(METHODS["rcfst"], COLOUR_CLICKS, collection)[:30]].mean() > 0.9


def test_rcfst_keeps_clusters_together_and_clicked_pictures_first_in_them():
    vectors, kinds = planted(*[8] * 10, noise=0.01)
    mixed = np.arange(80).reshape(10, 8).T.ravel()
    collection, kinds = Arrays(80, identical=True, vectors=vectors[mixed], prior=1), kinds[mixed]
    query = Query("x", clicks=clicks_of([77]))
    order = ranked(METHODS["rcfst"], query, collection)
    assert order[0] == 77 and np.count_nonzero(np.diff(kinds[order])) == 9
    assert "unlearned" in METHODS["rcfst"](query, collection.pool()).notes[0]


def test_a_cluster_is_more_typical_beside_a_clicked_one():
    similarity = np.array([[1, 0.8, 0.1], [0.8, 1, 0.1], [0.1, 0.1, 1]])
    clicked, beside, apart = rcfst.cluster_typicality(similarity, np.arange(3), np.array([1, 0.2, 0.2]))
    assert clicked > beside > apart


def test_adding_dimensions_as_needed_solves_the_whole_linear_program():
    gains = np.random.default_rng(0).normal(0.02, 0.2, (80, 200))
    weights = sparse_weights(gains, 100)
    whole = linprog(
        np.append(np.ones(200), np.full(80, 100 / 80)), -np.hstack([gains, np.eye(80)]), -np.ones(80)
    )
    assert weights.sum() + 100 * (1 - gains @ weights).clip(0).mean() == pytest.approx(whole.fun, rel=2e-3)


def test_weights_leave_one_only_as_far_as_the_margin_takes():
    gains = np.array([[0.4, 0, 0, 0], [0, 0.8, 0, 0], [0, 0, -3, 0], [0, 0, 0, 2]])
    assert weights_near_one(gains) == pytest.approx([1.4, 1.25, 0, 1], abs=1e-3)


@pytest.mark.parametrize("twin", ["by look", "by text"])
def test_gp_clicks_lifts_a_twin_that_was_never_shown(twin):
    vectors, captions = np.eye(40), [f"x {each}" for each in ["heron", "stork", "egret", "ibis"] * 10]
    if twin == "by look":
        vectors[39], captions = vectors[5], None
    else:
        captions[5] = captions[39] = "x kestrel"
    collection = Arrays(40, vectors=vectors, captions=captions, prior=1)
    query = Query("x", clicks=clicks_of([5], [5], [5]))
    assert list(ranked(METHODS["gp-clicks"], query, collection)).index(39) <= (1 if twin == "by look" else 12)
    assert bool(METHODS["gp-clicks"](query, collection.pool()).notes) == (twin == "by look")


def test_co_clicked_pictures_approach_and_shuffled_clicks_undo_it():
    vectors, _ = planted(10, 10, 10, 10, noise=0.1)
    collection, random = Arrays(40, vectors=vectors, prior=1), np.random.default_rng(0)
    # Clients click a picture of the first kind with one of the third, or two of the fourth.
    visits = np.array([[0, 20], [30, 30]] * 200)
    visits += random.integers(5, size=visits.shape)
    shuffled = np.column_stack([visits[:, 0], random.permutation(visits[:, 1])])

    def leads(visits):
        """Of the third kind over the fourth: among the clicked, and among the others."""
        query = Query("x", like=(Member(collection, 0),), clicks=clicks_of(*visits))
        scores = METHODS["co-click"](query, collection.pool()).scores
        return (scores[20:30] - scores[30:]).reshape(2, 5).mean(axis=1)

    assert (leads(visits) > [2, 0.5]).all() and (np.abs(leads(shuffled)) < leads(visits) / 3).all()


def test_co_click_says_when_it_does_not_know_the_example():
    collection = Arrays(40, prior=1)
    query = Query("x", like=(Member(collection, 30),), clicks=clicks_of([0], [1]))
    ranking, vectors = METHODS["co-click"](query, collection.pool()), collection.rows[VECTOR]
    assert len(ranking.notes) == 2
    assert list(ranking.order()) == list(np.argsort(squared_distances(vectors, vectors[[30]])[:, 0]))


def test_clicks_that_follow_colour_give_colour_the_largest_weight():
    collection, is_wanted = coloured()
    weights = Fusion(ClickPool(COLOUR_CLICKS, collection.pool())).weights
    assert FAMILIES[weights.argmax()] == PALETTE and weights.sum() == pytest.approx(1)
    assert is_wanted[ranked(METHODS["click-feedback"], COLOUR_CLICKS, collection)[:30]].mean() > 0.9


def test_click_feedback_takes_three_clicked_pictures():
    ranking = METHODS["click-feedback"](Query("x", clicks=clicks_of([8, 9])), Arrays(20).pool())
    assert "three clicked" in ranking.notes[0] and list(ranking.order()) == list(range(20))


def test_three_audiences_are_recovered_though_two_look_alike():
    vectors, _ = planted(20, 10, 10)
    collection, random = Arrays(40, vectors=vectors, prior=1), np.random.default_rng(0)
    audiences = np.repeat([0, 1, 2], [100, 60, 40])
    clicks = clicks_of(
        *(10 * each + random.choice(10 - 2 * (each == 2), 3, replace=False) for each in audiences)
    )
    goals = goals_of(clicks, collection)
    assert [set(goal.members // 10) for goal in goals] == [{0}, {1}, {2}]
    assert [goal.share for goal in goals] == pytest.approx([0.5, 0.3, 0.2])
    own = collection.rows[VECTOR][goals[0].members]
    assert squared_distances(own, own).sum(axis=1).argmin() == 0
    groups = GROUPERS["search-goals"](Query("x", clicks=clicks), collection.pool())
    assert [set(group // 10) for group in groups] == [{0}, {1}, {2}, {3}]  # the last is like no goal


def test_random_clicks_show_one_goal():
    vectors, _ = planted(10, 10, 10)
    random = np.random.default_rng(0)
    clicks = clicks_of(*(random.choice(30, 2, replace=False) for _ in range(100)))
    assert [goal.share for goal in goals_of(clicks, Arrays(30, vectors=vectors))] == pytest.approx([1])


def test_a_goal_can_be_chosen_and_follows_new_clicks_without_being_kept(shop):
    with pytest.raises(IntentlyError, match="needs clicks"):
        shop.senses("hat", method="search-goals")
    kept = []
    for seed, (audiences, visits) in enumerate([({"red": 2, "blue": 1}, 100), ({"blue": 1}, 150)]):
        Visitors(SIMULATORS["grid"], audiences, kind_of, seed).play(shop, "hat", visits, method="text")
        goal = shop.senses("hat", method="search-goals")[0]
        assert kind_of(goal.cover) == next(iter(audiences))
        chosen = shop.search(sense=goal, limit=36)
        assert {hit.id for hit in chosen if hit.is_match} == {hit.id for hit in goal.hits}
        kept.append(len(goal_pool(shop)._computed._slots))
    assert kept[0] == kept[1]


def goal_pool(index):
    return index._current().open(Question("hat"), GROUPERS["search-goals"]).pool


@pytest.mark.parametrize("method", CLICK_METHODS)
def test_clicked_pictures_beyond_the_pool_come_in_if_they_may(method, monkeypatch):
    collection = Arrays(60, prior=np.linspace(3, 1, 60), pooled=10)
    monkeypatch.setattr(collection, "allows", lambda candidates: candidates != 50)
    query = Query("x", like=(Member(collection, 0),), clicks=clicks_of([30, 40], [40, 50]))
    assert set(ranked(METHODS[method], query, collection)) == {*range(10), 30, 40}


@pytest.mark.parametrize("method", CLICK_METHODS)
def test_a_method_learns_for_the_index_and_for_a_callers_list(shop, method):
    hits = list(shop.search("hat", limit=36))
    like = [next(hit.id for hit in hits if kind_of(hit) == "blue")] * (method == "co-click")
    with pytest.raises(IntentlyError, match="needs clicks"):
        shop.search("hat", like=like, method=method)
    visitors = Visitors(SIMULATORS["grid"], {"blue": 1}, kind_of)
    for visit in range(36):
        visitors.visit(shop, "hat", hits[visit:] + hits[:visit])
    learned = shop.search("hat", like=like, method=method, limit=6)
    assert Counter(map(kind_of, learned))["blue"] >= 5 and (not learned.notes or method == "gp-clicks")
    filtered = shop.search("hat", like=like, method=method, where="kind=red", limit=36)
    assert Counter(map(kind_of, filtered)) == {"red": 12}
    listed = sorted(hits[:18], key=lambda hit: kind_of(hit) == "blue")
    reranked = shop.rerank("hat", [hit.id for hit in listed], like=like, method=method)
    assert len(reranked) == 18 and kind_of(listed[reranked[0].index]) == "blue"


def test_the_simulated_bot_sends_half_the_clicks_on_an_unwanted_kind(shop):
    Visitors(SIMULATORS["bot"], {"red": 2, "blue": 1}, kind_of).play(shop, "hat", 20, method="text")
    hits = shop.search("hat", limit=36, method="text")
    events = shop._activity.reader.rows("SELECT client, position FROM events JOIN visits ON row = visit")
    bots = [kind_of(hits[position - 1]) for client, position in events if client == BOT]
    assert set(bots) == {"lime"} and 2 * len(bots) == len(events)
