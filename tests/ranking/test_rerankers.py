"""The automatic re-rankers (M12, M14 to M16), M18 and M19, the options that methods share, and plugins."""

import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest

from arrays import SIZES, Arrays, Member, planted, ranked
from helpers import VOCABULARY, drawn, encoded, names
from intently import IntentlyError
from intently.core.arrays import unit
from intently.core.query import Query
from intently.evaluation import evaluate
from intently.learning.bayesian import REGULARISERS, rescored
from intently.learning.graphs import affinities, squared_distances
from intently.ranking import third_party
from intently.ranking.by_example import k_reciprocal, qbse
from intently.ranking.by_order import prototype
from intently.ranking.by_order.visual_rank import visits
from intently.ranking.choosing import method_named
from intently.ranking.known import GROUPERS, METHODS
from serving import serving

ROOT = Path(__file__).parents[2]
PROTOTYPES = [f"prototype:variant={each}" for each in prototype.VARIANTS]
BAYESIANS = [f"bayesian:regulariser={each}" for each in REGULARISERS]
AUTOMATIC = ["prf", *PROTOTYPES, *BAYESIANS, "visual-rank"]


def in_given_order(vectors, **more):
    return Arrays(len(vectors), vectors=vectors, prior=np.linspace(2, 1, len(vectors)), **more)


def order_by(name, vectors, like=None):
    collection = in_given_order(vectors)
    query = Query("x", like=() if like is None else (Member(collection, like),))
    return ranked(method_named(name), query, collection).tolist()


def noisy_order():
    """Vectors of four kinds, and the kind of each. The first kind grows rarer down the list."""
    vectors, kinds = planted(75, 75, 75, 75)
    order = np.argsort(np.random.default_rng(0).normal(size=300) - 1.5 * (kinds == 0))
    return vectors[order], kinds[order]


def test_the_top_ten_alone_decide_which_cluster_prf_raises():
    vectors, kinds = planted(110, 110)
    rest = np.arange(220).reshape(2, 110)[:, 10:].T.ravel()  # the kinds take turns
    for kind in (0, 1):
        given = np.concatenate([np.arange(10) + 110 * kind, rest])
        assert (kinds[given][order_by("prf", vectors[given])[:40]] == kind).mean() > 0.9


@pytest.mark.parametrize("name", AUTOMATIC)
def test_an_automatic_method_cleans_a_noisy_order(name):
    vectors, kinds = noisy_order()
    assert (kinds[order_by(name, vectors)[:60]] == 0).mean() > (kinds[:60] == 0).mean() + 0.1


def test_variants_are_different_methods():
    assert len({tuple(order_by(name, noisy_order()[0])) for name in AUTOMATIC}) == len(AUTOMATIC)


def test_a_prototype_does_not_vote_for_itself():
    cosines = prototype.VARIANTS["single"](points := unit(noisy_order()[0]))
    assert cosines[3, 3] == pytest.approx(np.delete(points @ points[3], 3).mean())
    assert prototype.VARIANTS["mean"](points)[99, 4] == pytest.approx(points[99] @ points[:5].mean(axis=0))


def test_bayesian_without_a_regulariser_keeps_the_order():
    assert rescored(np.zeros((50, 50))) == pytest.approx(np.arange(50)[::-1])


@pytest.mark.parametrize("name", BAYESIANS)
def test_a_low_ranked_twin_of_the_leader_rises(name):
    vectors = np.repeat(np.eye(16)[:8], 12, axis=0) + np.random.default_rng(0).normal(0, 0.05, (96, 16))
    vectors[80] = vectors[0]
    assert order_by(name, vectors).index(80) < 40
    assert order_by(f"{name}:fidelity=1000", vectors).index(80) > 75


def test_visual_rank_sums_to_one_and_a_hub_beats_an_isolated_first():
    edges = np.zeros((12, 12))
    edges[7, 1:], edges[1:, 7], edges[7, 7] = 1, 1, 0
    shares = visits(edges)
    assert shares.sum() == pytest.approx(1) and shares.argmax() == 7
    vectors = np.vstack([-np.ones(32), planted(90)[0]])
    assert visits(affinities(unit(vectors))).sum() == pytest.approx(1)
    assert order_by("visual-rank", vectors).index(0) > 30


def test_qbse_is_asymmetric_and_ignores_the_keyword():
    sure, torn = qbse.posteriors(unit(np.float32([np.eye(7)[0], np.eye(7)[:2].sum(axis=0)])), VOCABULARY)
    assert qbse.divergences(torn[None], sure[None]) > 1.5 * qbse.divergences(sure[None], torn[None]) > 0
    # The last dimension means nothing to the vocabulary, so it misleads only the cosine.
    collection = in_given_order([[1, 0, 0, 0, 0, 0, 2], [0, 1, 0, 0, 0, 0, 2], [1, 0, 0, 0, 0, 0, -1]])
    like = (Member(collection, 0),)
    assert "no vocabulary" in METHODS["qbse"](Query(like=like), collection.pool()).notes[0]
    collection.vocabulary = VOCABULARY
    one, other = (METHODS["qbse"](Query(words, like=like), collection.pool()) for words in ("frog", "swan"))
    assert one.scores.tolist() == other.scores.tolist() and one.order()[-1] == 1
    assert ranked(METHODS["cosine"], Query(like=like), collection)[-1] == 2


def test_a_mutual_neighbour_overtakes_a_closer_one_sided_one():
    # Picture 1 is close to the click, but closer to a crowd. The last is of the click's own loose group.
    angles = np.concatenate([[0, 0.3], np.linspace(0.45, 0.5, 40), -np.linspace(0.05, 0.4, 12)])
    vectors = np.column_stack([np.cos(angles), np.sin(angles)])
    plain, mutual = (order_by(name, vectors, like=0) for name in ("cosine", "k-reciprocal"))
    assert plain.index(1) < plain.index(53) and mutual.index(53) < mutual.index(1)


def test_k_reciprocal_follows_its_definition():
    points = unit(np.random.default_rng(0).normal(size=(80, 4)))
    plain = squared_distances(points, points)
    plain /= plain.max(axis=1, keepdims=True)
    nearest, weights = plain.argsort(axis=1), np.zeros((80, 80))

    def mutual(one, count):
        return {other for other in nearest[one, : count + 1] if one in nearest[other, : count + 1]}

    for one in range(80):
        wide, closes = mutual(one, 20), [mutual(other, 10) for other in mutual(one, 20)]
        members = list(wide.union(*(each for each in closes if 3 * len(each & wide) > 2 * len(each))))
        weights[one, members] = np.exp(-plain[one, members]) / np.exp(-plain[one, members]).sum()
    codes = weights[nearest[:, :6]].mean(axis=1)
    jaccard = 1 - np.minimum(codes, codes[-1]).sum(axis=1) / np.maximum(codes, codes[-1]).sum(axis=1)
    for pooled in (80, 79):  # with the click in the pool, and outside it
        found = k_reciprocal.distances(points[-1:], points[:pooled])[0]
        assert found == pytest.approx((0.7 * jaccard + 0.3 * plain[-1])[:pooled], abs=1e-6)


@pytest.mark.parametrize(
    "name", ["prf", "prototype", "bayesian", "visual-rank", "k-reciprocal", "multi-select"]
)
def test_classic_features_stand_in_for_the_vectors(name):
    vectors, kinds = noisy_order()
    classic = np.float32(vectors @ np.random.default_rng(0).normal(size=(32, SIZES["classic"])))
    collection = in_given_order(np.ones((300, 8)), classic=classic)
    query = Query("x", like=(Member(collection, int(kinds.argmin())),))
    blind, seeing = (
        ranked(method_named(name + each), query, collection) for each in ("", ":features=classic")
    )
    assert blind.tolist() == list(range(300))
    assert (kinds[seeing[:60]] == 0).mean() > (kinds[:60] == 0).mean() + 0.1


def test_signatures_are_learned_on_the_features_that_are_asked_for():
    vectors, kinds = planted(40, 40)
    classic = np.float32(vectors @ np.random.default_rng(0).normal(size=(32, SIZES["classic"])))
    captions = np.array(["apple laptop", "apple fruit"])[kinds].tolist()
    collection = in_given_order(np.ones((80, 8)), classic=classic, captions=captions)
    query = Query("apple", like=(Member(collection, 79),))
    assert "zero-shot" in METHODS["signatures"](query, collection.pool()).notes[0]
    found = method_named("signatures:features=classic")(query, collection.pool())
    assert not found.notes and kinds[found.order()[:40]].all()


@pytest.fixture
def boats(index, manifest):
    rows = [{"paint": ("red", "white", n / 20), "caption": "red boat"} for n in range(8)]
    odd, silent = {"paint": "blue", "caption": "red boat"}, {"paint": "red", "caption": ""}
    index.add(manifest(odd, *rows, silent))
    return index


def test_a_pool_of_text_alone_never_asks_the_model(boats, encoder):
    found = boats.search("red boat", method="visual-rank:pool=text")
    assert names(found)[-1] == "9.png" != names(found)[0] != "0.png" and found.matches == 9
    assert not encoder.texts
    assert boats.search("heron", method="prf:pool=text").notes == ("no picture's text has these words",)
    with pytest.raises(IntentlyError, match="prf:pool=text needs words"):
        boats.search(method="prf:pool=text")


def test_an_automatic_method_says_that_it_ignores_examples(boats):
    assert "not by examples" in boats.search("boat", like=drawn(), method="prf").notes[0]
    assert not boats.search(like=drawn(), method="prf").notes


def test_a_callers_own_order_is_cleaned_without_words(index):
    listed = [encoded(drawn("blue")), *(encoded(drawn("red", "white", n / 40, mark=n)) for n in range(11))]
    assert [each.index for each in index.rerank(None, listed, method="prototype")][-1] == 0


def test_only_the_nearest_groups_are_opened():
    vectors, kinds = planted(*[30] * 5, noise=0.1)
    collection = in_given_order(vectors, captions=[f"x {'abcde'[kind] * 3}" for kind in kinds])
    query, grouper = Query("x", like=(Member(collection, 149),)), GROUPERS["agglomerative"]
    for each, opened in ((grouper, 3), (grouper.with_setting("opened=9"), 5)):
        groups = each(query, collection.pool())
        assert groups[0][0] == 149
        assert [(np.diff(group) < 0).any() for group in groups] == [True] * opened + [False] * (5 - opened)


def test_softer_prompts_tell_apart_what_sharp_ones_tie():
    vectors, kinds = planted(20, 20)
    collection = in_given_order(vectors, captions=np.array(["x one", "x two"])[kinds].tolist())
    collection.prompts = {"a photo of one x": np.eye(32)[0], "a photo of two x": np.eye(32)[1]}
    query = Query("x", like=(Member(collection, 0),))
    sharp, soft = (
        method_named(f"zero-shot-signatures{each}")(query, collection.pool()).scores[:20]
        for each in ("", ":sharpness=3")
    )
    assert np.ptp(sharp) < 1e-6 and np.ptp(soft) > 0.01


def test_labels_use_a_keywords_classes_once_they_are_learned(index, manifest):
    def strength():
        (hit,) = (hit for hit in index.search("boat", explain=True, limit=99) if hit.caption == "boat")
        return {label.name: (label.strength, label.origin) for label in hit.why.labels}["ferry"]

    kinds = (("red", "boat ferry"), ("blue", "boat yacht"))
    rows = [
        {"paint": (colour, "white", n / 64), "caption": text} for colour, text in kinds for n in range(20)
    ]
    index.add(manifest(*rows, {"paint": "red", "caption": "boat"}))
    before = strength()
    assert len(index.prepare("boat")["boat"]) == 2
    assert before[1] == "look-alikes" and strength()[1] == "model" and strength()[0] > before[0] + 0.3


def test_suggestions_reach_the_command_line(boats, run):
    assert run("suggest bo").out.splitlines() == boats.suggest("bo") and "boat" in boats.suggest("bo")


def test_an_evaluation_reaches_the_api(boats):
    asked = {"params": {"method": "text", "task": "words"}, "content": "path,query,label\n1.png,boat,a\n"}
    with serving(boats.path) as served:
        found = served.owner.post("/evaluate", **asked).json()["tasks"]["words"]["methods"]["text"]
        assert (found["measures"]["mAP"], found["measures"]["P@10"]) == (0.5, 0.1)
        refused = served.owner.post("/evaluate", content="path,colour\n1.png,red\n")
        assert refused.status_code == 422 and "the file has no label column" in refused.text
    with serving(boats.path, host="0.0.0.0", public=True) as served:
        assert served.visitor.post("/evaluate", **asked).status_code in (401, 403)


@pytest.fixture
def plugins(tmp_path, monkeypatch):
    """Installs the example as pip would, beside plugins that are broken in every way."""
    folder = shutil.copytree(ROOT / "examples/plugin", tmp_path / "site-packages")
    points = tomllib.loads((folder / "pyproject.toml").read_text())["project"]["entry-points"]
    example = "".join(f"[{group}]\n{name} = {to}\n" for group in points for name, to in points[group].items())
    others = (
        "[intently.methods]\nabsent = nowhere:METHOD\nwrong = others:HALVES\ncosine = others:SHORT\n"
        "short = others:SHORT\nfailing = others:FAILING\n"
        "[intently.groupers]\nhalves = others:HALVES\nlossy = others:LOSSY\n"
    )
    for name, entries in (("example", example), ("others", others)):
        (info := folder / f"{name}-1.dist-info").mkdir()
        (info / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(entries)
    (folder / "others.py").write_text(
        "from intently.plugins import *\n"
        "SHORT = Method('a', '', lambda query, pool: pool.prior[[0]])\n"
        "FAILING = Method('b', '', lambda query, pool: 1 / 0)\n"
        "HALVES = Grouper('c', '', lambda query, pool, members: [members[::2], members[1::2]])\n"
        "LOSSY = Grouper('d', '', lambda query, pool, members: [members[1:]])\n"
    )
    monkeypatch.syspath_prepend(folder)
    third_party._entries.cache_clear()
    yield
    third_party._entries.cache_clear()


def test_a_plugin_works_everywhere(plugins, boats, run, photos):
    assert names(boats.search("boat", method="outliers:neighbours=2:pool=text"))[0] == "0.png"
    assert "0.png" in run("search boat --method outliers:pool=text -n 1").out
    (photos / "labels.csv").write_text("path,query,label\n0.png,red boat,odd\n")
    found = evaluate(labels=photos / "labels.csv", index=boats, methods="outliers:pool=text", task="words")
    assert found.tasks["words"].methods["outliers:pool=text"].measures["mAP"] == 1
    first, _ = boats.senses("red", method="halves")
    assert boats.search("red", sense=first.id).matches == first.size
    with serving(boats.path) as served:
        answer = served.owner.get("/search", params={"q": "boat", "method": "outliers:pool=text"}).json()
        assert answer["hits"][0]["id"] == boats.search("blue")[0].id
        assert "outliers" in [each["name"] for each in served.owner.get("/methods").json()]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("absent", r"absent cannot be loaded from nowhere:METHOD \(ModuleNotFoundError: No module"),
        ("wrong", "wrong cannot be loaded .* not a Method"),
        ("short", "short failed .* one score to each candidate"),
        ("failing", r"failing failed \(ZeroDivisionError"),
        ("magic", "choose from auto, .*, outliers"),
    ],
)
def test_a_broken_plugin_is_named(plugins, boats, name, message):
    with pytest.raises(IntentlyError, match=message):
        boats.search("boat", method=name)


def test_broken_plugins_break_nothing_else(plugins, boats, run):
    listed = run("methods")
    assert listed.code == 0 and "outliers" in listed.out and "halves" in listed.out
    assert re.findall(r"plugin (\w+)", listed.err) == ["absent", "cosine", "wrong"]
    assert len(boats.search("boat", method="cosine")) == 10
    with pytest.raises(IntentlyError, match=r"lossy failed .* exactly one group"):
        boats.senses("red", method="lossy")


def test_our_own_methods_load_nothing_heavy():
    code = (
        "import sys; from intently.ranking.choosing import *; method_named('prf'); grouper_named('auto');"
        "from intently.ranking.third_party import _entries;"
        "print(_entries.cache_info().misses, *{'scipy', 'sklearn', 'cv2'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["0"]


def test_every_published_method_is_there():
    published = """text synonyms classic signatures zero-shot-signatures hashed-signatures by-image
        intent-weights intent-search prf rocchio prototype bayesian visual-rank active qbse k-reciprocal
        total-recall whittle dominance click-debias rcfst gp-clicks co-click click-feedback multi-select mmr
        concept-svm concept-network svm-feedback"""
    assert not set(published.split()) - METHODS.keys()
    assert {"search-goals", "kmeans", "agglomerative"} <= GROUPERS.keys()


ONE_FILE = """
from intently.plugins import Method, Ranking
def rank(query, pool):
    return Ranking(-pool.prior.scores, pool.prior.evidence)
METHOD = Method("backwards", "the worst first", rank)
"""


def test_one_new_file_in_any_folder_of_ranking_adds_a_method(tmp_path):
    (tmp_path / "backwards.py").write_text(ONE_FILE)
    program = f"""
import intently.ranking.by_order as folder
folder.__path__.append({str(tmp_path)!r})
from intently.cli import main
main(["methods"])
"""
    assert "the worst first" in subprocess.check_output([sys.executable, "-c", program], text=True)
