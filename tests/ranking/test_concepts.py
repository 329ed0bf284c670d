"""Teaching concepts, searching by them, the keyword network, and tables of answers."""

import csv
import io
import json
import shutil

import pytest
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from helpers import ColourEncoder, matching, names, save
from intently import Index, IntentlyError
from intently.core.concepts import Link

SHARES = (0.0, 0.1, 0.2, 0.3, 0.4)


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    """Five pictures in each of three colours, with ever more white, and beside them their index."""
    folder = tmp_path_factory.mktemp("concepts").resolve() / "photos"
    for colour in ("red", "blue", "lime"):
        for number, share in enumerate(SHARES):
            save(folder / "toys" / f"{colour[0]}{number}.png", colour, "white", share)
    with Index(folder.parent / "template", model=ColourEncoder()) as index:
        index.add(folder)
    return folder


@pytest.fixture
def index(photos, tmp_path, encoder):
    with Index(shutil.copytree(photos.parent / "template", tmp_path / "index"), model=encoder) as opened:
        yield opened


@pytest.fixture
def ids(index):
    return {names([hit])[0][:2]: hit.id for hit in index.search(limit=99)}


@pytest.fixture
def mine(index, ids):
    """The blue pictures, taught under a name that says nothing."""
    index.concepts.add("Mine", "")
    index.concepts.answer("mine", yes=[ids["b0"], ids["b3"]], no=[ids["r0"], ids["l2"]])
    return index.concepts


def kinds(found):
    return "".join(name[0] for name in found)


def first(index, words="toys", **intent):
    results = index.search(words, **intent)
    return results.concept, names(results)[0][0]


def choose(index, concept, *clients):
    for client in clients:
        index.log.record("toys", index.search("toys", concept=concept), client=client, concept=concept)


def test_starters_are_there_and_nothing_is_written_until_somebody_teaches(index, ids, encoder):
    listed = index.concepts.list()
    assert {"close-up", "indoors", "night", "people", "text", "drawing"} <= {each.name for each in listed}
    assert index.search("red").concept is None and encoder.texts == ["red"]
    assert index.search("red", concept="night").concept == "night" and index.concepts.ask("night")
    assert not (index.path / "activity.db").exists()


def test_a_starter_can_be_taught_and_removed(index, ids):
    taught = index.concepts.answer("Night", yes=ids["b1"])
    assert (taught.yes, taught.is_starter, taught.prompt) == (1, True, "a photo taken at night")
    index.concepts.remove("night")
    assert "night" not in [each.name for each in index.concepts.list()]
    assert index.concepts.add("night").yes == 0


def test_a_prompt_alone_ranks_and_filters(index, ids):
    index.concepts.add("sky", "blue")
    assert kinds(matching(index.search(concept="sky"))) == "bbbbb" and not index.concepts.answers("sky")
    assert kinds(names(index.search(where="concept=sky"))) == "bbbbb"


def test_answers_rank_filter_count_and_label(index, mine, ids):
    assert kinds(matching(index.search(concept="mine"))) == "bbbbb"
    plain, ordered = index.search("toys"), index.search("toys", concept="mine", explain=True)
    assert kinds(names(ordered)[:5]) == "bbbbb" and (ordered.matches, ordered.concept) == (
        plain.matches,
        "Mine",
    )
    assert [any(label.name == "Mine" for label in hit.why.labels) for hit in ordered] == [True] * 5 + [
        False
    ] * 10
    for view in (index, index.for_visitors()):
        assert {hit.id for hit in view.search(where="concept=mine")} == {ids[f"b{n}"] for n in range(5)}
        assert view.search(where="concept != MINE").total == 10
        [count] = view.counts(by="concept", where="concept=mine")["concept"]
        assert (count.value, count.count, view.search(where=count.filter).total) == ("Mine", 5, 5)
    chances = mine.chances("mine")
    assert len(chances) == 15 and chances[ids["b1"]]["Mine"] > 0.8 > 0.2 > chances[ids["r1"]]["Mine"]


@pytest.mark.parametrize("words", ["", "toys"])
def test_a_concept_reaches_beyond_the_pool(index, mine, monkeypatch, words):
    monkeypatch.setattr("intently.retrieval.search.POOL_SIZE", 2)
    index.concepts.add("grass", "lime")
    assert kinds(names(index.search(words, concept="grass", limit=5))) == "lllll"


def test_a_concept_orders_another_engines_results(index, mine, ids, tmp_path):
    outside = save(tmp_path / "new.png", "blue", "white", 0.25)
    assert [each.index for each in index.rerank("", [ids["r1"], outside], concept="mine")] == [1, 0]


def test_an_answer_takes_effect_at_the_next_search_of_another_process(index, mine, ids, encoder):
    def seen():
        return matching(index.search(concept="mine")), names(index.search(where="concept=mine"))

    assert all("b2.png" in each for each in seen())
    with Index(index.path, model=encoder) as other:
        other.concepts.answer("mine", no=ids["b2"])
    assert not any("b2.png" in each for each in seen())
    assert mine.answer("mine", forget=ids["b2"]).no == 2 and all("b2.png" in each for each in seen())


def test_one_kind_of_answer_is_of_use(index, ids):
    index.concepts.add("only yes", "")
    index.concepts.answer("only yes", yes=[ids["l0"], ids["l1"]])
    assert kinds(names(index.search(concept="only yes", limit=5))) == "lllll"
    index.concepts.add("only no", "")
    index.concepts.answer("only no", no=[ids["l0"], ids["r0"]])
    found = index.search(concept="only no", limit=5)
    assert (kinds(names(found)), found.matches) == ("bbbbb", 0)
    with pytest.raises(IntentlyError, match="needs 5 answers of each kind, and 'only no' has 0 yes and 2 no"):
        index.search(concept="only no", method="concept-svm")


@pytest.mark.parametrize("method", ["auto", "active", "svm-feedback", "concept-svm", "random"])
def test_no_question_is_repeated(index, ids, method):
    asked = []
    index.concepts.add("x")
    while hits := index.concepts.ask("x", 4, method):
        index.concepts.answer("x", yes=hits[0].id, no=[hit.id for hit in hits[2:]], skip=hits[1].id)
        asked += [hit.id for hit in hits]
    assert sorted(asked) == sorted(ids.values())
    left = index.questions(
        "toys", like=ids["r0"], unlike=ids["b0"], skip=[ids["l0"]], method=method, limit=99
    )
    assert {hit.id for hit in left} == set(ids.values()) - {ids["r0"], ids["b0"], ids["l0"]}


def test_an_import_restores_the_lack_of_an_opposite(index, tmp_path):
    concepts = index.concepts
    before = concepts.add("indoors", opposite="")
    concepts.export(tmp_path / "kept.csv")
    concepts.add("indoors", opposite="a field")
    concepts.load(tmp_path / "kept.csv")
    assert concepts.get("indoors") == before


def test_answers_outlive_moves_edits_of_metadata_and_the_log(index, mine, ids, photos, tmp_path):
    index.add(shutil.copytree(photos, tmp_path / "own"))
    index.remove(photos)
    photos = tmp_path / "own"
    (photos / "toys/r0.png").rename(photos / "moved.png")
    (notes := PngInfo()).add_text("Title", "edited")
    Image.open(photos / "toys/b0.png").copy().save(photos / "toys/b0.png", pnginfo=notes)
    index.add(photos)
    choose(index, "mine", "a")
    index.log.forget_all()
    [edited] = index.look_up(ids["b0"])
    assert edited.id != ids["b0"]
    assert mine.answers("mine") == {edited.id: True, ids["b3"]: True, ids["r0"]: False, ids["l2"]: False}
    assert mine.answer("mine", no=edited.id).yes == 1
    mine.answer("mine", forget=edited.id)
    assert len(mine.answers("mine")) == 3


def test_a_column_called_concept_keeps_its_filter(index, photos, tmp_path):
    (table := tmp_path / "t.csv").write_text(f"path,concept\n{photos}/toys/r0.png,night\n")
    index.add(table)
    index.concepts.add("night", "blue")
    assert names(index.search(where="concept=night")) == ["r0.png"]
    assert kinds(names(index.search(where="picture.concept=night"))) == "bbbbb"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda index: index.search(concept="nihgt"), "no concept 'nihgt'; choose from aerial"),
        (lambda index: index.search(where="concept>night"), "takes = or !="),
        (lambda index: index.search("red", concept="night", method="cosine"), "makes no use of a concept"),
        (lambda index: index.concepts.add(" "), "needs a name"),
        (lambda index: index.concepts.add("None"), "kept for choosing no concept"),
        (lambda index: index.concepts.add("a\x1b[2J"), "60 printable"),
        (lambda index: index.concepts.add("a", "", "b"), "an opposite needs a prompt"),
        (lambda index: index.concepts.answer("night", yes="feedfeed"), "no picture"),
        (lambda index: index.concepts.answer("night", *[index.search()[0].id] * 2), "two different"),
        (lambda index: index.concepts.ask("night", 999), "from 0 to 200"),
        (lambda index: index.concepts.ask("night", method="x"), "no method of asking 'x'"),
        (lambda index: index.concepts.link("a", "night", float("nan")), "from 0 to 1"),
        (lambda index: index.concepts.export(index.path / "a.csv"), "nothing to export"),
        (lambda index: index.concepts.label(index.path / "catalogue.db"), "ends in .csv"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_bad_input_is_named_and_changes_nothing(index, ids, call, message):
    before = index.concepts.list()
    with pytest.raises(IntentlyError, match=message):
        call(index)
    assert index.concepts.list() == before


def test_an_empty_index_has_nothing_to_ask(tmp_path, encoder):
    with Index(tmp_path / "empty", model=encoder) as index:
        assert not (index.concepts.ask("night") or index.search(concept="night") or index.concepts.chances())


# The keyword network


@pytest.fixture
def linked(index, mine):
    mine.add("grass", "lime")
    mine.link("Toy", "mine")
    return mine


def test_a_link_chooses_unless_the_searcher_does(index, linked, ids):
    assert linked.links() == [Link("toy", "Mine", 1.0)]
    assert first(index) == ("Mine", "b") and first(index, concept="grass") == ("grass", "l")
    assert index.search("toys").matches == index.search("toys", concept="none").matches == 15
    assert first(index, concept="None")[0] is None and first(index, like=ids["r0"]) == (None, "r")
    linked.link("toy", "mine", 0)
    assert first(index)[0] is None and not linked.links()


def test_weights_are_summed_over_keywords(index, linked):
    for keyword, name, weight in (("toy", "mine", 0.25), ("toy", "grass", 0.2), ("small", "grass", 0.2)):
        linked.link(keyword, name, weight)
    assert (first(index)[0], first(index, "small toys")[0]) == (None, "grass")


def test_repeated_overrides_change_the_choice_until_they_are_forgotten(index, linked):
    choose(index, "grass", *"a" * 20)
    assert linked.weights("toys") == {"Mine": pytest.approx(5 / 6)}
    choose(index, "grass", *"bcdef")
    assert linked.weights("toys") == pytest.approx({"grass": 6 / 11, "Mine": 5 / 11})
    assert first(index) == first(index, method="concept-network") == ("grass", "l")
    index.log.forget("a"), index.log.forget("b")
    assert first(index) == ("Mine", "b")
    index.log.forget_all()
    assert linked.weights("toys") == {"Mine": 1.0}


def test_neither_automatic_choices_nor_a_log_that_is_off_teach(index, linked):
    linked.link("toy", "mine", 0.5)
    index.log.record("toys", index.search("toys"), client="a")
    index.log.configure(on=False)
    choose(index, "grass", *"bcd")
    assert linked.weights("toys") == {"Mine": 0.5}


def test_choices_expire_with_their_visits(index, linked, monkeypatch):
    monkeypatch.setattr("intently.clicks.privacy.now", lambda: 1)
    choose(index, "none", *"abcde")
    assert linked.weights("toys") == {"Mine": 0.5}
    monkeypatch.undo()
    assert linked.weights("toys") == {"Mine": 1.0}


def test_a_click_goes_to_its_pictures_likeliest_concept(index, linked, ids):
    linked.link("toy", "grass", 0.2)
    for client, picture in enumerate(["l0", "l1", "l2", "b1", "r1"]):
        index.log.click(index.log.record("toys", index.search("toys"), client=str(client)), ids[picture])
    assert linked.weights("toys") == pytest.approx({"Mine": 6 / 10, "grass": 4 / 10})


def test_only_the_named_method_guesses_for_an_unknown_keyword(index, mine):
    for starter in mine.list()[1:]:
        mine.remove(starter.name)
    assert [first(index, words, method="concept-network")[0] for words in ("blue", "red")] == ["Mine", None]
    assert "no concept is chosen" in index.search("red", method="concept-network").notes[0]
    assert first(index, "blue")[0] is None
    choose(index, "mine", *"abc")
    assert first(index) == ("Mine", "b")


# Tables


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl"])
def test_export_and_import_give_the_same_concepts(index, mine, ids, photos, tmp_path, encoder, suffix):
    mine.add("=SUM(1)", "-blue", "@red")
    mine.answer("mine", skip=ids["b4"])
    file = tmp_path / f"answers.{suffix}"
    assert mine.export(file) == 5
    assert ("'=SUM(1)" in file.read_text()) == (suffix != "jsonl")
    with Index(tmp_path / "other", model=encoder) as other:
        report = other.concepts.load(file)
        assert (report.answers, report.waiting) == (5, 5)
        other.add(shutil.copytree(photos / "toys", tmp_path / "copy"))
        assert other.concepts.list() == mine.list()
        assert other.concepts.chances("mine")[ids["b1"]] == pytest.approx(mine.chances("mine")[ids["b1"]])
    with pytest.raises(IntentlyError, match="exists"):
        mine.export(file)


def test_a_typed_table_is_read_and_unknown_pictures_are_reported(index, ids, photos):
    rows = (
        "File Name;Concept;Answer\ntoys/b0.png;Sky;YES\ntoys/r0.png;sky;0\nlost.png;sky;y\ntoys/l0.png;sea;\n"
    )
    (file := photos / "typed.csv").write_text(rows)
    report = index.concepts.load(file)
    assert index.concepts.answers("sky") == {ids["b0"]: True, ids["r0"]: False}
    assert report.concepts == ["Sky"]
    assert [each.location for each in report.skipped] == [f"{file}, line 4"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("path,concept,answer\ntoys/b0.png,a,yes\ntoys/b1.png,a,maybe", "line 3, .* not 'maybe'"),
        ("path,concept,answer\ntoys/b0.png,a,yes\ntoys/b0.png,A,no", "line 3, contradicts"),
        ("path,concept,answer\ntoys/b0.png,a,yes\ntoys/b0.png,none,no", "needs a name"),
        ("path,concept\ntoys/b0.png,a", "no column 'answer'"),
    ],
)
def test_a_bad_table_imports_nothing(index, ids, photos, rows, message):
    (photos / "bad.csv").write_text(rows)
    with pytest.raises(IntentlyError, match=message):
        index.concepts.load(photos / "bad.csv")
    assert all(each.is_starter for each in index.concepts.list())


# The command line


def test_teaching_in_a_terminal_keeps_each_answer(run, index, ids, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("y\nwhat\nNo\ns\n"))
    taught = run("concept teach sky --prompt blue -n 2")
    assert not taught.code and taught.err.endswith("sky: 1 yes and 1 no.\n")
    assert "1 yes, 1 no, 1 skipped" in run("concept show sky").out


def test_answers_about_hidden_pictures_are_not_removed_unawares(run, index, ids):
    index.concepts.answer("night", yes=ids["b0"], skip=ids["b1"])
    index.hide(ids["b0"], ids["b1"])
    assert "1 answer about pictures that the index lacks" in run("concept show night").out
    assert "has 1 answer; add --force" in run("concept remove night").err


def test_a_mistaken_command_is_refused_and_changes_nothing(run, index):
    assert "no method of asking" in run("concept teach sky --method nope").err
    assert "needs both a keyword and" in run("concept link toy --weight 0").err
    assert all(each.is_starter for each in index.concepts.list())


def test_a_script_asks_answers_labels_and_removes(run, ids, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "by its prompt alone" in run("concept add sky --prompt blue").err
    asked = [hit["id"] for hit in json.loads(run("concept ask sky -n 2 --json --sheet q.png").out)]
    assert len(asked) == 2 and Image.open(tmp_path / "q.png").width > 500
    assert "better with a no" in run(f"concept answer sky --yes {ids['b0'][:10]},{ids['b1'][:10]}").err
    assert run("concept").out.splitlines()[1].split() == ["sky", "2", "0", "blue"]
    assert run("concept link toy sky --weight 0.5").out.splitlines()[1].split() == ["toy", "sky", "0.50"]
    run("concept label chances.csv sky"), run("concept export answers.csv")
    rows = csv.DictReader((tmp_path / "chances.csv").read_text("utf-8-sig").splitlines())
    assert kinds(row["path"][-6:] for row in rows if float(row["sky"]) > 0.5)[:5] == "bbbbb"
    assert "add --force" in run("concept remove sky").err and not run("concept remove sky --force").code
    assert "Imported 2 answers about 1 concept." in run("concept import answers.csv").err
