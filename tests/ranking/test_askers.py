"""The askers' conformance suite, and the tests of the methods that learn from yes and no."""

from dataclasses import dataclass

import numpy as np
import pytest

from arrays import Arrays, Member, planted, ranked
from intently.core.arrays import sigmoid, unit
from intently.core.query import VECTOR, Query
from intently.learning.graphs import affinities, squared_distances
from intently.learning.teaching import taught
from intently.ranking.by_feedback.active import most_telling, projection
from intently.ranking.choosing import asker_named, method_named
from intently.ranking.known import ASKERS
from test_methods import POOLS, QUERIES

VARIANTS = ["svm-feedback:variant=ensemble", "concept-svm:features=vector"]


@dataclass(frozen=True, eq=False)
class Answered:
    """A concept that is nothing but answers about some of a collection's pictures."""

    collection: Arrays
    numbers: np.ndarray
    answers: np.ndarray
    name, is_manual = "answered", True

    def features(self, family):
        return self.collection.rows[family][self.numbers]

    def log_odds(self, vectors):
        return 5 * (vectors @ self.features(VECTOR).T @ np.where(self.answers, 1, -1))


CONCEPT = Answered(Arrays(12), np.arange(12), np.arange(12) % 2 == 0)
ASKED = {name: QUERIES[name] for name in ("words", "like", "only dislike", "liked and disliked")}


def liking(collection, like, unlike):
    return Query("x", *(tuple(Member(collection, each) for each in side) for side in (like, unlike)))


@pytest.mark.parametrize("collection", POOLS.values(), ids=POOLS)
@pytest.mark.parametrize("name", [*ASKERS, *VARIANTS])
def test_asker_conformance(name, collection):
    """An asker gives as many pictures as it may, repeatably, and none that has an answer or a twin."""
    asker, pool = asker_named(name), collection.pool()
    for query in (*ASKED.values(), Query(concept=CONCEPT)):
        asked = asker(query, pool, 5)
        assert asked.tolist() == asker(query, pool, 5).tolist() and set(asked) <= set(pool.candidates)
        answered = [each.features(VECTOR) for each in query.like + query.unlike]
        closed = {each.tobytes() for each in (CONCEPT.features(VECTOR) if query.concept else answered)}
        choices = {each.tobytes() for each in pool.vectors[pool.has_picture]} - closed
        looks = {each.tobytes() for each in collection.features(VECTOR, asked)}
        assert looks <= choices and len(asked) == len(looks) == min(5, len(choices))


@pytest.mark.parametrize("collection", POOLS.values(), ids=POOLS)
@pytest.mark.parametrize(
    "name",
    ["auto", "concept-network", "concept-svm", *VARIANTS[1:], "svm-feedback:variant=mixture", VARIANTS[0]],
)
def test_conformance_with_answers(name, collection):
    query = QUERIES["liked and disliked"] if "feedback" in name else Query("x", concept=CONCEPT)
    ranking, again = (method_named(name)(query, collection.pool()) for _ in range(2))
    assert np.isfinite(ranking.scores).all() and np.array_equal(ranking.scores, again.scores)
    assert np.array_equal(ranking.matches, collection.pool().prior.matches)


def bridged():
    """Two groups of 40, and then 6 pictures halfway between them."""
    vectors, _ = planted(40, 40, noise=0.03)
    return Arrays(86, vectors=np.vstack([vectors, (vectors[:6] + vectors[40:46]) / 2]))


def test_concept_svm_asks_between_clusters(monkeypatch):
    monkeypatch.setattr("intently.ranking.by_concept.concept_svm._CLUSTERS", 2)
    assert sorted(asker_named(VARIANTS[1])(Query(), bridged().pool(), 6)) == list(range(80, 86))


@pytest.mark.parametrize("features", ["vector", "classic"])
def test_swapping_the_answers_reverses_concept_svm(features):
    vectors, kinds = planted(30, 30, noise=0.2)
    collection = Arrays(60, vectors=vectors)
    classic = collection.rows["classic"] + np.float32(0.05) * kinds[:, None].astype(np.float32)
    collection, numbers = Arrays(60, vectors=vectors, classic=classic), np.arange(0, 60, 4)
    order, swapped = (
        ranked(
            method_named(f"concept-svm:features={features}"),
            Query("x", concept=concept),
            Arrays(60, vectors=vectors, classic=classic, prior=1),
        )
        for concept in (Answered(collection, numbers, kinds[numbers] == kind) for kind in (1, 0))
    )
    assert kinds[order[:30]].mean() > 0.9 and order.tolist() == swapped[::-1].tolist()


def test_concept_svm_says_when_it_has_learned_nothing_and_does_not_match_everything():
    vectors, _ = planted(*[2] * 13, noise=0.01)
    collection, numbers = Arrays(26, vectors=vectors), np.arange(26)
    twins = Answered(collection, numbers, np.isin(numbers % 4, (0, 3)))  # each gets the other answer
    ranking = method_named(VARIANTS[1])(Query(concept=twins), collection.pool())
    assert "a guess" in ranking.notes[0] and 0 < ranking.matches.sum() < 26


@pytest.mark.parametrize("name", ["svm-feedback", VARIANTS[0], "auto"])
def test_questions_come_from_the_boundary_and_not_the_top(name):
    collection = bridged()
    collection.prior = np.ones(86)
    asked = asker_named(name)(liking(collection, [10, 11], [50, 51]), collection.pool(), 4)
    assert (asked >= 80).all()


@pytest.mark.parametrize("name", ["svm-feedback", VARIANTS[0], "svm-feedback:variant=mixture", "active"])
def test_likes_and_dislikes_lift_the_liked_kind(name):
    vectors, kinds = planted(30, 30, 30)
    mixed = np.arange(90).reshape(3, 30).T.ravel()
    collection = Arrays(90, vectors=vectors[mixed], prior=1)
    order = ranked(method_named(name), liking(collection, [2, 5, 8, 11], [0, 1, 3, 4]), collection)
    assert (kinds[mixed][order[:30]] == 2).mean() >= 0.8 and not {0, 1, 3, 4} & set(order[:30])


def test_a_mixture_keeps_two_liked_kinds_above_what_lies_between():
    collection = bridged()
    collection.prior = np.ones(86)
    query = liking(collection, [10, 11, 12, 50, 51, 52], [])
    assert (ranked(method_named("svm-feedback:variant=mixture"), query, collection)[:20] < 80).all()
    assert "until there is a dislike" in method_named("svm-feedback")(query, collection.pool()).notes[0]


def test_active_prefers_dense_regions_and_never_asks_about_both_of_two_twins():
    crowd = planted(30, noise=0.02)[0]
    points = np.vstack([np.eye(32)[5], crowd[0], crowd, np.eye(32)[9]])  # a loner, and then two twins
    chances = np.array([0.5, 0.5, 0.5, *[0.99] * 30])
    asked = most_telling(chances, affinities(points), points, 3).tolist()
    assert asked[0] in (1, 2) and not {1, 2} <= set(asked)


def test_actives_projection_parts_yeses_from_noes():
    points, kinds = planted(100, 100, noise=0.4, dimensions=64)
    points, chosen = unit(points), np.arange(0, 200, 5)
    is_yes = kinds[chosen] == 1

    def ratio(rows):
        distances = np.sqrt(squared_distances(rows, rows))[is_yes]
        return distances[:, ~is_yes].mean() / distances[:, is_yes].mean()

    projected = points[chosen] @ projection(points, affinities(points), points[chosen], is_yes)
    assert ratio(projected) > 1.1 * ratio(points[chosen])


def test_taught_chances_are_about_calibrated_and_a_wrong_hunch_is_overcome():
    random = np.random.default_rng(0)
    points = unit(random.normal(size=(4000, 16)))
    odds = 10 * points[:, 0] - 1
    is_yes, hunches = random.random(4000) < sigmoid(odds), 8 * points[:, 1]
    chances = sigmoid(taught(points[:300], hunches[:300], is_yes[:300], points, 0)(points, hunches))[300:]
    for low in (0, 0.25, 0.5, 0.75):
        inside = (chances > low) & (chances <= low + 0.25)
        assert is_yes[300:][inside].mean() == pytest.approx(chances[inside].mean(), abs=0.1)
