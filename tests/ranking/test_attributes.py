"""Statements about attributes: reading them, whittle, dominance, auto's use of them, and training."""

import csv
import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.optimize import minimize

from arrays import Arrays, Member, planted, ranked
from helpers import matching, names, save
from intently import IntentlyError
from intently.core.attributes import MAX_ATTRIBUTES, MAX_STATEMENTS, Statement
from intently.core.query import Query
from intently.imaging.features.thumbnail import thumbnail_features
from intently.imaging.features.tones import colourfulness, lightness
from intently.learning.pairs import ranking_svm
from intently.ranking.auto.refining import refined
from intently.ranking.known import METHODS
from intently.retrieval.evidence.statements import statements_of
from intently.retrieval.scoring.confidence import Outlook
from test_methods import POOLS, A, B

ID = "0123456789abcdef"
SHARES = range(1, 10)


def read(said, like=("last",)):
    return statements_of(said, like, lambda given: given)


@pytest.mark.parametrize(
    ("said", "meant"),
    [
        ("more formal", ("formal", "more", "last")),
        ("  But MORE  Formal. ", ("formal", "more", "last")),
        ("like this one, but darker", ("dark", "more", "last")),
        ("fewer people", ("people", "less", "last")),
        ("too shiny", ("shiny", "less", "last")),
        ("not as shiny as this one", ("shiny", "less", "last")),
        ("no darker", ("dark", "less", "last")),
        ("not more formal", ("formal", "less", "last")),
        ("no less formal", ("formal", "more", "last")),
        ("more black and white", ("black and white", "more", "last")),
        ("same colourful", ("colourful", "same", "last")),
        ("just as tall", ("tall", "same", "last")),
        ("bigger", ("big", "more", "last")),
        ("redder", ("red", "more", "last")),
        ("prettier", ("pretty", "more", "last")),
        ("wider", ("wide", "more", "last")),
        ("longer sleeves", ("long sleeves", "more", "last")),
        ("much more formal", ("formal", "more", "last", 2)),
        ("a bit darker", ("dark", "more", "last", 0.5)),
        ("more 正式", ("正式", "more", "last")),
        (f"more formal than {ID}", ("formal", "more", ID)),
        (f"as formal as {ID}", ("formal", "same", ID)),
        (f"less dark@{ID}", ("dark", "less", ID)),
        (("less shiny", ID), ("shiny", "less", ID)),
        ([["darker than", Path("a.png")]], ("dark", "more", Path("a.png"))),
        ("not red", ("red", None, None, 1, True)),
        *(
            (word, (word,))
            for word in ["silver", "leather", "summer", "terrier", "far away", "asphalt", "nordic"]
        ),
    ],
    ids=str,
)
def test_statements_are_read_as_typed(said, meant):
    assert read(said) == (Statement(*meant),)


@pytest.mark.parametrize("joint", [" and ", ", ", ",", " but ", ", and ", "; "])
def test_each_comparison_in_a_sentence_is_a_statement(joint):
    assert read(f"like this one, but more black and white{joint}a bit darker than {ID}") == (
        Statement("black and white", "more", ID),
        Statement("dark", "more", ID, 0.5),
    )


def test_two_words_in_a_tuple_are_two_statements_and_blanks_and_repeats_are_none():
    assert list(map(str, read(("darker", "shiny")))) == ["more dark", "shiny"]
    assert list(map(str, read(["darker", " ", "more dark"]))) == ["more dark"]


@pytest.mark.parametrize(
    ("said", "message"),
    [
        ("more", "names no attribute"),
        ("less ?", "names no attribute"),
        ([("shiny", ID)], 'needs "more", "less" or "as"'),
        ([3], "a statement is some words"),
        (3, "are a list"),
        ("more " + "x" * 300, "at most 200 characters"),
        (["darker, bigger"] * MAX_STATEMENTS, "at most 100 statements"),
        (["darker"] * (MAX_STATEMENTS + 1), "at most 100 statements"),
        ([f"more a{n}" for n in range(MAX_ATTRIBUTES + 1)], "at most 16 different"),
    ],
    ids=range(9),
)
def test_a_bad_statement_says_what_would_do(said, message):
    with pytest.raises(IntentlyError, match=message):
        read(said)


COMPARED = {
    "several": Query(
        "x",
        like=(A,),
        statements=(Statement("dark", "more", A), Statement("tall", "less", B), Statement("red", "same", A)),
    ),
    "contradictory": Query(statements=(Statement("tall", "more", A), Statement("tall", "less", A))),
    "no reference": Query("x", statements=(Statement("tall", "more"),)),
}
BARE = {
    "bare": Query("x", statements=(Statement("red"), Statement("shiny", is_absent=True))),
    "with and without": Query(statements=(Statement("red"), Statement("red", is_absent=True))),
}


@pytest.mark.parametrize("collection", POOLS.values(), ids=POOLS)
@pytest.mark.parametrize(
    ("method", "query"),
    [*(("whittle", each) for each in COMPARED), *(("dominance", each) for each in BARE)]
    + [("auto", each) for each in COMPARED | BARE],
)
def test_conformance(method, query, collection):
    query, pool = (COMPARED | BARE)[query], collection.pool()
    ranking, again = METHODS[method](query, pool), METHODS[method](query, pool)
    pool = ranking.pool or pool
    assert len(set(pool.candidates)) == len(pool) == len(ranking.scores) == len(ranking.evidence)
    assert np.isfinite(ranking.scores).all() and not np.isnan(ranking.evidence).any()
    assert np.array_equal(ranking.scores, again.scores) and np.array_equal(ranking.matches, again.matches)
    if (pool.prior.matches & pool.has_picture).any():
        assert ranking.matches.any()
    if collection is POOLS["identical"]:
        assert np.ptp(ranking.scores) < 1e-3


def heights(count, **options):
    """Pictures that grow taller with their numbers."""
    angles = np.linspace(0, 1, count)
    vectors = np.column_stack([np.sin(angles), np.cos(angles), np.zeros(count)])
    collection = Arrays(count, vectors=vectors, prior=1, **options)
    up, nowhere = [1, 0, 0], [0, 0, 1]
    collection.text_vector = lambda text: np.float32(up if "tall" in text and "not" not in text else nowhere)
    return collection


def between(collection, low, high):
    low, high = Member(collection, low), Member(collection, high)
    return Query(statements=(Statement("tall", "more", low), Statement("tall", "less", high)))


@pytest.mark.parametrize("method", ["whittle", "auto"])
@pytest.mark.parametrize("pooled", [None, 5])
def test_more_than_one_and_less_than_another_puts_exactly_those_between_first(method, pooled):
    collection = heights(30, pooled=pooled)
    query = between(collection, 10, 16)
    assert sorted(ranked(METHODS[method], query, collection)[:5]) == [11, 12, 13, 14, 15]
    assert METHODS[method](query, collection.pool()).matches.sum() == 5


@pytest.mark.parametrize("method", ["whittle", "auto"])
def test_matches_beyond_reach_are_not_passed_off_as_meeting_a_statement(method, monkeypatch):
    monkeypatch.setattr("intently.ranking.by_attributes.comparing._REACH", 4)
    collection = heights(30, pooled=5)
    query = Query(statements=(Statement("tall", "more", Member(collection, 27)),))
    ranking = METHODS[method](query, collection.pool())
    assert len(ranking.pool) == 30 and set(ranking.pool.candidates[ranking.matches]) <= {28, 29}


@pytest.mark.parametrize("method", ["whittle", "auto"])
def test_what_fails_a_statement_still_comes_before_what_fails_the_words(method):
    collection = heights(30)
    collection.prior = np.where(np.arange(30) < 10, 1.0, -1.0)
    query = Query("x", statements=(Statement("tall", "more", Member(collection, 7)),))
    order = ranked(METHODS[method], query, collection)
    assert set(order[:2]) == {8, 9} and set(order[:10]) == set(range(10))


@pytest.mark.parametrize("said", ["like", "like and words", "reference"])
def test_a_doubtful_match_of_another_kind_does_not_lead_by_having_far_more(said):
    vectors, kinds = planted(40, 40, noise=0.03)
    vectors[:, 2] = np.where(kinds, 1.2, np.linspace(0, 0.1, 80))  # the second kind is far taller
    vectors[:, 3] = 2
    collection = Arrays(80, vectors=vectors, prior=1 if said == "reference" else np.where(kinds, 0.3, 6))
    collection.text_vector = lambda text: np.eye(32, dtype=np.float32)[2 if "tall" in text else 4]
    like = Member(collection, 5)
    query = Query(
        "x" * ("words" in said), (like,) * ("like" in said), statements=(Statement("tall", "more", like),)
    )
    assert not kinds[refined(query, pool := collection.pool(), pool.prior).order()[:10]].any()


def test_same_means_within_a_quarter_of_a_deviation():
    collection = heights(101)
    query = Query(statements=(Statement("tall", "same", Member(collection, 50)),))
    along = collection.rows["vector"][:, 0]
    matches = METHODS["whittle"](query, collection.pool()).matches
    assert matches.tolist() == (np.abs(along - along[50]) <= along.std() / 4).tolist() and matches.sum() > 5


def test_the_ranking_svm_minimises_the_sheets_objective():
    differences = np.random.default_rng(0).normal(0.3, 1, (40, 5))
    best = minimize(lambda w: w @ w / 2 + ((1 - differences @ w).clip(0) ** 2).sum(), np.zeros(5)).x
    assert ranking_svm(differences) == pytest.approx(best, abs=1e-3)


def test_swapping_two_attributes_changes_dominance_but_not_plain_dap():
    collection = Arrays(200, prior=1)
    one, other = (Query(statements=tuple(map(Statement, pair))) for pair in (("a", "b"), ("b", "a")))
    for method, changes in (
        (METHODS["dominance"], True),
        (METHODS["dominance"].with_setting("ordered=no"), False),
    ):
        assert (ranked(method, one, collection) != ranked(method, other, collection)).any() == changes


def test_tones_are_the_subjects_and_not_the_backdrops():
    def product(colour, side):
        picture = Image.new("RGB", (100, 100), "white")
        picture.paste(colour, (50 - side, 50 - side, 50 + side, 50 + side))
        return thumbnail_features(picture)

    small_black, large_grey, red = np.stack([product("black", 20), product("grey", 45), product("red", 20)])[
        :, None
    ]
    assert lightness(small_black) < lightness(large_grey)
    assert colourfulness(red) > colourfulness(large_grey) + 1


@pytest.fixture
def ids(index, photos):
    """Blue pictures with tenths of red, by their number of tenths."""
    for share in SHARES:
        save(photos / f"{share}.png", "blue", "red", share / 10, size=(40, 40))
    index.add(photos)
    return {int(Path(hit.location).stem): hit.id for hit in index.search()}


def tenths(hits):
    return sorted(int(Path(name).stem) for name in matching(hits))


def test_statements_narrow_step_by_step(index, ids):
    said = [("redder", ids[2]), f"less red than {ids[8][:16]}", f"more red@{ids[5]}"]
    assert [tenths(index.search(attributes=said[:count])) for count in (1, 2, 3)] == [
        [3, 4, 5, 6, 7, 8, 9],
        [3, 4, 5, 6, 7],
        [6, 7],
    ]


def test_a_statement_is_said_of_the_last_like_or_else_of_the_usual_match(index, ids):
    assert min(tenths(index.search(like=[ids[2], ids[6]], attributes="redder"))) == 7
    found = index.search(attributes="redder")
    assert tenths(found) == [6, 7, 8, 9] and "no picture to compare with" in found.notes[0]


def test_the_words_are_not_blamed_for_a_statements_doubts(index, ids, monkeypatch):
    monkeypatch.setattr("intently.retrieval.scoring.judges.outlook", lambda *_: Outlook(difficulty=0.9))
    assert index.search("blue").difficulty == 0.9
    assert index.search("blue", attributes="redder").difficulty is None


def test_darker_is_measured_from_pixels_and_is_the_opposite_of_brighter(index, ids):
    assert tenths(index.search(attributes=("darker", ids[4]))) == [1, 2, 3]  # blue is darker than red
    assert "contradict" in index.search(attributes=[("darker", ids[4]), ("brighter", ids[4])]).notes[0]


@pytest.mark.parametrize("method", ["whittle", "auto"])
def test_contradictory_statements_leave_results_and_a_note(index, ids, method):
    found = index.search(attributes=[("more red", ids[7]), ("less red", ids[3])], method=method)
    assert len(found) == len(ids) and found.matches and "'red' contradict each other" in found.notes[0]


def test_statements_that_nothing_meets_leave_the_closest_and_a_note(index, ids):
    found = index.search(attributes=("redder", ids[9]))
    assert names(found)[0] == "9.png" and "no match meets every statement" in found.notes[0]


def test_a_method_refuses_statements_that_it_would_ignore(index, ids):
    for method, said in (("cosine", "redder"), ("whittle", "red"), ("dominance", "redder")):
        with pytest.raises(IntentlyError, match="makes no use of"):
            index.search(like=ids[1], attributes=said, method=method)


def test_a_callers_list_is_reranked_by_a_statement_about_one_of_its_own(index, photos):
    paths = [str(save(photos / f"{n}.png", "blue", "red", n / 10, size=(40, 40))) for n in (2, 5, 8)]
    said = f"redder than {paths[1]}"
    assert [(each.index, each.is_match) for each in index.rerank("", paths, attributes=said)][:2] == [
        (2, True),
        (1, False),
    ]
    with pytest.raises(IntentlyError, match="cannot use an example"):
        index.rerank("", [Path(each).read_bytes() for each in paths], attributes=said, paths=False)


def test_whittle_and_auto_learn_an_attribute_that_the_model_has_no_word_for(index, ids, tmp_path):
    rows = [f"Fancier,{n + 1}.png,{ids[n]}" for n in SHARES[:-1]] + ["not fancy,1.png,9.png"]
    (pairs := tmp_path / "pairs.csv").write_text(
        "\n".join(["Attribute,More,Less", *rows, "fancy,1.png,", "fancy,1.png,1.png", "fancy,gone.png,1.png"])
    )
    assert len(tenths(index.search(attributes=("more fancy", ids[6]), method="whittle"))) == len(ids)
    report = index.train("whittle", pairs)
    assert report.summary == "fancy from 9 pairs"
    assert [each.rpartition(": ")[2] for each in report.warnings] == ["11", "12", "fancy", "gone.png"]
    for method in ("whittle", "auto"):
        assert tenths(index.search(attributes=("more fancy", ids[6]), method=method)) == [7, 8, 9]
    assert index.attributes(limit=2) == ["fancy", "dark"]


@pytest.mark.parametrize(
    ("method", "text", "message"),
    [
        ("whittle", "attribute,a,b\nx,1.png,2.png", "needs the columns attribute, more, less"),
        ("whittle", "attribute,more,less\nx,gone.png,2.png", "compares two.*gone.png"),
        ("dominance", "category,more,less,votes\nred,a,b,many", "line 2: 'many' is no clear number"),
        ("dominance", "category,more,less,picture\nx,a,b,gone.png", "no votes on a category"),
        ("dominance", "category,more,less\nkind=x,a,b", "category 'kind=x'"),
    ],
)
def test_a_bad_file_trains_nothing(index, ids, tmp_path, method, text, message):
    (file := tmp_path / "file.csv").write_text(text)
    with pytest.raises(IntentlyError, match=message):
        index.train(method, file)
    assert not index.untrain(method)


def test_a_training_from_another_models_space_is_refused(index, ids, tmp_path):
    (pairs := tmp_path / "pairs.csv").write_text("attribute,more,less\nfancy,2.png,1.png")
    index.train("whittle", pairs)
    kept = dict(np.load(path := index.path / "trained/whittle.npz"))
    np.savez(path, **kept | {"stamp": -kept["stamp"]})
    with pytest.raises(IntentlyError, match="trained with another model"):
        index.search(attributes="more fancy")
    assert index.search(attributes="more fancy", method="whittle:trained=no")


@pytest.fixture
def flags(index, manifest):
    """Two are red and blue, in different parts. The others have neither colour."""
    paints = {"mostly-red": ("red", "blue", 0.3), "mostly-blue": ("blue", "red", 0.3)}
    paints |= {colour: colour for colour in ("lime", "yellow", "white", "black")}
    index.add(
        manifest(*({"path": f"{name}.png", "paint": paint, "kind": name} for name, paint in paints.items()))
    )


@pytest.mark.parametrize("method", ["dominance", "auto"])
def test_the_attribute_that_is_named_first_stands_out_most(index, flags, method):
    for said in (["red", "blue"], ["blue", "red"]):
        assert names(index.search(attributes=said, method=method))[0] == f"mostly-{said[0]}.png"
    assert not any(
        "mostly" in name for name in matching(index.search(attributes="not red", method=method))[:4]
    )


def test_the_same_colour_is_the_same_hue_and_not_just_as_colourful(index, flags, photos):
    found = index.search(attributes=("same colour", save(photos.parent / "yellow.png", "yellow")))
    assert matching(found) == ["yellow.png"]


def standing_out(index):
    return {Path(hit.location).stem: hit.why.stands_out for hit in index.search(explain=True)}


def test_what_stands_out_is_described_without_the_model(index, flags, encoder):
    described = standing_out(index)
    assert (described["mostly-red"][0], described["mostly-blue"][0]) == ("red", "blue")
    assert described["lime"] == ("lime",) and not encoder.texts


def test_votes_change_what_stands_out_and_can_name_an_absence(index, flags, tmp_path):
    (votes := tmp_path / "votes.csv").write_text(
        "category,more,less,votes,picture\n"
        "kind=mostly-red,blue,red,1.200,\nkind=mostly-red,red,blue,1,\nkind=mostly-blue,blue,red,,\n"
        "plain,not red,not blue,5,lime.png\nplain,,,,white.png\nplain,,,,black.png\n,red,blue,1,\n"
    )
    report = index.train("dominance", votes)
    assert report.summary.startswith("1,207 votes on blue, red") and report.warnings[0].endswith(": 8")
    described = standing_out(index)
    assert described["mostly-red"] == ("blue", "red") and described["yellow"] == ("not red", "not blue")


def test_votes_on_presence_and_absence_teach_an_attribute_that_the_model_has_no_word_for(
    index, manifest, tmp_path
):
    rows = [
        {"paint": (colour, "white", n / 40), "kind": colour} for colour in ("red", "blue") for n in range(10)
    ]
    index.add(manifest(*rows))
    (votes := tmp_path / "votes.csv").write_text(
        "category,more,less\nkind=red,hot,white\nkind=blue,not hot,white"
    )
    index.train("dominance", votes)
    found = index.search(attributes="hot", method="dominance")
    assert [hit.fields["kind"] for hit in found if hit.is_match] == ["red"] * 10


def test_order_tells_classes_with_the_same_attributes_apart(index, flags):
    classes = {"warm": ["red", "blue"], "cold": "blue, red", "grass": ["lime"]}
    ordered, plain = (
        {Path(each.hit.location).stem: each for each in index.classify(classes, ordered=flag)}
        for flag in (True, False)
    )
    assert [ordered[name].name for name in ("mostly-red", "mostly-blue", "lime")] == ["warm", "cold", "grass"]
    assert plain["mostly-red"].name == plain["mostly-blue"].name and plain["lime"].name == "grass"
    assert [each.name for each in index.classify(classes, where="kind=lime")] == ["grass"]


@pytest.mark.parametrize(
    ("classes", "message"),
    [
        ({"a": "red"}, "from 2 to"),
        ({"a": "red", "b": " "}, "'b' has no attributes"),
        ({"a": "red", "b": "Red"}, "the same attributes"),
        ({"a": "red", "b": "blue, not blue"}, "both has and lacks"),
        ({"a": "red", "b": [1]}, "a list of words"),
    ],
)
def test_bad_classes_are_refused(index, classes, message):
    with pytest.raises(IntentlyError, match=message):
        index.classify(classes)


def test_the_command_labels_the_collection_from_a_file(flags, run, tmp_path):
    (tmp_path / "classes.csv").write_text(
        'Class,Attributes\nwarm,"red, blue"\n=cold,blue\n=cold,red\ngrass,lime\n'
    )
    ran = run("classify classes.csv")
    labels = {Path(row["path"]).stem: row["class"] for row in csv.DictReader(io.StringIO(ran.out))}
    assert (labels["mostly-red"], labels["mostly-blue"], labels["lime"]) == ("warm", "'=cold", "grass")
    assert ran.err.startswith("Labelled 6 pictures")
