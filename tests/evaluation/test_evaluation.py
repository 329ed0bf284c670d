"""Evaluation, with the colour encoder."""

import json
import math
import re
import shutil
from dataclasses import replace
from functools import partial
from html.parser import HTMLParser

import ir_measures
import pytest
from scipy.stats import ttest_rel

from helpers import ColourEncoder, save
from intently import Columns, IntentlyError
from intently.evaluation import evaluate, write_report, write_runs
from intently.evaluation.measures import holm, measured, paired_p
from intently.judgments.trec import read_qrels, read_topics
from intently.ranking.known import METHODS
from intently.ranking.method import Need

TWO = ["text", "cosine"]


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("INTENTLY_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def compare(encoder):
    return partial(evaluate, model=encoder, methods=TWO)


@pytest.fixture
def colours(manifest):
    """Three pictures for each of three labels, which only the model can tell apart."""
    return manifest(*({"label": colour, "paint": colour} for colour in ["red", "lime", "blue"] * 3))


@pytest.fixture
def trec(tmp_path, index, manifest):
    """Evaluates qrels on an index in which "red" ranks a, b, c, d, in that order."""
    paths = ["x/a.png", "x/my b.png", "x/c.png", "y/c.png"]
    rows = [{"path": path, "paint": ("red", "blue", n / 4)} for n, path in enumerate(paths)]
    index.add(manifest(rows[0] | {"id": "k1"}, *rows[1:]))

    def judged(qrels, topics="1\tred\n"):
        (tmp_path / "topics").write_text(topics), (tmp_path / "qrels").write_text(qrels)
        files = {"topics": tmp_path / "topics", "qrels": tmp_path / "qrels"}
        return evaluate(**files, index=index, methods=["cosine"], task="words")

    return judged


def scores(evaluation, task="words", measure="mAP"):
    return {name: outcome.measures[measure] for name, outcome in evaluation.tasks[task].methods.items()}


def topics_of(evaluation):
    return {case.id: (case.words, sorted(case.grades)) for case in evaluation.tasks["words"].cases}


def test_precision_by_scope():
    ranking = [f"d{n}" for n in range(100)]
    values = measured({"q": dict.fromkeys(ranking[:20], 1), "lost": {"d0": 1}}, {"q": ranking, "lost": []})
    assert (values["q"]["P@20"], values["q"]["P@100"], values["q"]["mAP"]) == (1.0, 0.2, 1.0)
    assert set(values["lost"].values()) == {0.0}


def test_the_paired_test_is_two_sided_and_never_nan():
    ours, theirs = [0.9, 0.8, 0.7, 0.95], [0.5, 0.75, 0.4, 0.6]
    assert paired_p(ours, theirs) == paired_p(theirs, ours) == pytest.approx(ttest_rel(ours, theirs).pvalue)
    assert paired_p([0.9], [0.1]) == paired_p(ours, ours) == 1
    assert paired_p([0.3, 0.4, 0.8], [0.2, 0.3, 0.7]) == 0.25
    assert holm({"a": 0.04, "b": 0.01, "c": 0.03, "d": 0.6}) == pytest.approx(
        {"a": 0.09, "b": 0.04, "c": 0.09, "d": 0.6}
    )


def test_each_task_gets_every_method_whose_needs_it_meets(compare, colours, monkeypatch):
    monkeypatch.setitem(METHODS, "new", replace(METHODS["cosine"], name="new", needs=(Need.EXAMPLE,)))
    found = compare(colours, methods=(), clicks=1)
    words, click = scores(found), scores(found, "click")
    assert words["cosine"] == click["cosine"] == click["new"] == 1
    assert {"auto", "text"} <= words.keys() < click.keys() and not {"classic", "new"} & words.keys()
    assert list(compare(colours, methods="new").tasks) == ["click"]


def test_labels_cannot_be_searched(compare, manifest):
    rows = [{"Class": name, "title": name, "category": name * 2, "note": "x"} for name in ["cat", "dog"] * 2]
    found = compare(manifest(*rows))
    # With nothing to read, the text method keeps the rows' order: ranks 1 and 3, or 2 and 4.
    assert scores(found)["text"] == pytest.approx((5 / 6 + 1 / 2) / 2)
    assert found.hidden == ["Class", "title", "category"] and not found.notes
    assert {column for hit in found.documents.values() for column in hit.fields} == {"path", "note"}


def test_names_and_columns_that_give_labels_away_are_reported(compare, manifest, photos):
    names = ["sea_lion", "dog"] * 2
    listed = manifest(*({"path": f"{name}/{n}.png", "animal": name} for n, name in enumerate(names)))
    (photos / "l.csv").write_text("file,label\n" + "".join(f"{n}.png,{x}\n" for n, x in enumerate(names)))
    told = " ".join(compare(listed, labels=photos / "l.csv").notes)
    assert "file or folder names" in told and "'animal'" in told


def test_the_users_index_is_left_alone_and_a_repeat_embeds_nothing(compare, colours, index, encoder):
    index.add(colours)
    before = index.status(), index.search("red", method="text").hits
    first = compare(colours)
    encoder.pictures.clear()
    assert scores(compare(colours), "click") == scores(first, "click") and not encoder.pictures
    with pytest.raises(IntentlyError, match="can search the labels in the column 'label'"):
        compare(colours, index=index.path)
    assert (index.status(), index.search("red", method="text").hits) == before


def test_a_named_index_is_searched_only_within_the_source(compare, colours, index, tmp_path):
    index.add(colours, columns=Columns(private=["label"]))
    index.add(save(tmp_path / "elsewhere.png"))
    found = compare(colours, index=index)
    assert (len(found.documents), found.added, scores(found)["cosine"]) == (9, None, 1)
    with pytest.raises(IntentlyError, match="would change your index"):
        compare(colours, index=index, columns=Columns(private=["path"]))


def test_a_new_index_follows_the_manifest_and_forgets_earlier_roles(compare, manifest, tmp_path):
    rows = [{"label": "dog", "note": "a cat"}, {"label": "cat", "note": "my dog"}]
    there = partial(compare, index=tmp_path / "new", task="words")
    assert scores(there(manifest(*rows), columns=Columns(text=[], private=["note"])))["text"] == 0.75
    assert scores(there(manifest(*rows)))["text"] == 0.5
    assert there(manifest(*rows, {"label": "eel"})).added.embedded == 1


def test_several_labels_and_broad_words(compare, manifest):
    cells = ["Sea_lion; fruit/red", "['sea lion', 'fruit/lime']", "", "-odd|fruit/red"]
    assert topics_of(compare(manifest(*({"label": cell} for cell in cells)))) == {
        "Sea_lion": ("Sea lion", ["0.png", "1.png"]),
        "fruit/red": ("fruit", ["0.png", "3.png"]),
        "fruit/lime": ("fruit", ["1.png"]),
        "-odd": ("odd", ["3.png"]),
    }


def test_a_query_column_is_typed_and_is_hidden_unless_asked_for(compare, manifest):
    listed = manifest({"kind": "AC/DC, live", "word": "band"}, {"kind": "7", "word": "train"})
    asked = partial(compare, listed, label_column="Kind", query_column="word", separators="")
    assert topics_of(asked()) == {"band/AC/DC,%20live": ("band", ["0.png"]), "train/7": ("train", ["1.png"])}
    assert (scores(asked())["text"], scores(asked(columns=Columns(text=["word"])))["text"]) == (0.75, 1)


def test_labels_beside_a_folder_or_an_index(compare, photos, tmp_path, index):
    save(photos / "a.png"), save(photos / "b.png", "blue"), shutil.copy(photos / "a.png", photos / "copy.png")
    rows = "path;label\r\nphotos\\a.png;red\r\n\r\ncopy.png;red\r\nb.png;blue\r\ngone.png;blue\r\n"
    (labels := tmp_path / "labels.csv").write_text(rows, "utf-16", newline="")
    found = compare(photos, labels=labels)
    assert topics_of(found) == {"red": ("red", ["a.png"]), "blue": ("blue", ["b.png"])}
    assert found.missing == ["gone.png"] and list(found.tasks) == ["words"]
    index.add(photos)
    assert scores(compare(labels=labels, index=index)) == scores(found)


def test_a_whole_path_wins_over_the_end_of_another(compare, manifest, tmp_path):
    listed = manifest({"path": "x/a.png", "paint": "red"}, {"path": "a.png"})
    (tmp_path / "topics").write_text("1\tred"), (tmp_path / "qrels").write_text("1 0 a.png 1")
    assert scores(compare(listed, topics=tmp_path / "topics", qrels=tmp_path / "qrels"))["cosine"] == 0.5


def test_clicks_are_seeded_relevant_and_left_out(compare, colours):
    def clicked(**options):
        return [case.clicked for case in compare(colours, task="click", **options).tasks["click"].cases]

    assert clicked() == clicked() != clicked(seed=1) and len(set(clicked())) == 9
    assert len(clicked(sample=2, clicks=5)) == 10
    comparison = compare(colours).tasks["click"]
    for case in comparison.cases:
        assert int(case.clicked[0]) % 3 == ["red", "lime", "blue"].index(case.topic)
        assert len(case.grades) == 2 and case.clicked not in case.grades
        for outcome in comparison.methods.values():
            ranking = outcome.trial.rankings[case.id]
            assert len(ranking) == 8 and case.clicked not in ranking


def test_products_that_share_a_picture_keep_their_labels_and_share_a_click(compare, manifest):
    rows = [("a", "0.png", "red"), ("b", "0.png", "hat"), ("c", "1.png", "red"), ("c", "2.png", "red")]
    found = compare(manifest(*({"id": id, "path": path, "label": label} for id, path, label in rows)))
    assert topics_of(found) == {"red": ("red", ["a", "c"]), "hat": ("hat", ["b"])}
    assert {case.clicked: case.left_out for case in found.tasks["click"].cases} == {
        "a": {"a", "b"},
        "c": {"c"},
    }


def test_no_method_is_charged_with_encoding_the_words(colours, monkeypatch):
    slow = ColourEncoder()
    monkeypatch.setattr("intently.evaluation.trials.perf_counter", lambda: len(slow.texts))
    outcomes = evaluate(colours, model=slow, methods=TWO, task="words").tasks["words"].methods
    assert len(slow.texts) == 3 and [each.latency_ms.slowest for each in outcomes.values()] == [0, 0]


def test_learning_on_first_use_is_timed_apart(compare, colours, monkeypatch):
    learned, cosine = set(), METHODS["cosine"]
    learning = replace(cosine, run=lambda query, pool: learned.add(query.words) or cosine.run(query, pool))
    monkeypatch.setitem(METHODS, "learning", learning)
    monkeypatch.setattr("intently.evaluation.trials.perf_counter", lambda: len(learned))
    latency = compare(colours, methods="learning", task="click").tasks["click"].methods["learning"].latency_ms
    assert (latency.first, latency.median, latency.p95) == (1000, 0, 0)


def test_graded_qrels_with_a_missing_document(trec):
    found = trec("1 0 my%20b 2\n1 0 y/c.png 1\n1 0 gone 1\n1 0 k1 -2\n2 0 k1 1\n", "01\tred\n3\tblue\n")
    assert scores(found)["cosine"] == pytest.approx((1 / 2 + 2 / 4) / 3)
    ideal = 2 + 1 / math.log2(3) + 1 / 2
    assert scores(found, measure="nDCG")["cosine"] == pytest.approx(
        (2 / math.log2(3) + 1 / math.log2(5)) / ideal
    )
    assert found.missing == ["gone"] and [note[-1] for note in found.notes[:2]] == ["3", "2"]


def test_documents_go_by_key_id_path_or_file_name(trec, index, photos):
    id = index.search("red", method="cosine")[0].id
    for name in ("k1", id, id[:10], photos / "x/a.png", "x\\a.png", "a.png", "a"):
        ranking = trec(f"1 0 {name} 1").tasks["words"].methods["cosine"].trial.rankings["1"]
        assert ranking[0] == str(name) and len(set(ranking)) == 4
    assert scores(trec("1\t0\tmy b.png\t1")) == {"cosine": 0.5}


@pytest.mark.parametrize(
    ("qrels", "topics", "message"),
    [
        ("1 0 c.png 1", "1\tred", r"'c.png' could be \S+x/c.png or \S+y/c.png"),
        ("1 0 gone 1", "1\tred", "lacks 'gone'"),
        ("2 0 k1 1", "1\tred", "no topic of"),
        ("1 0 k1 1\n\n1 0 k1 0", "1\tred", "line 3, gives k1 a second grade"),
        ("1 Q0 k1 1 0.8 run", "1\tred", "line 1, is not a judgment"),
        ("1 0 k1 0.5", "1\tred", "line 1, is not a judgment"),
        ("", "1\tred", "has no judgments"),
        ("1 0 k1 1", "1\tred\n1\tblue", "line 2, gives topic 1 a second text"),
        ("1 0 k1 1", "1\tred\n2", "line 2, is not a topic"),
        ("1 0 k1 1", "\n<top><num>1</num></top>", "line 2, is not a topic"),
    ],
)
def test_bad_trec_files(trec, qrels, topics, message):
    with pytest.raises(IntentlyError, match=message):
        trec(qrels, topics)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_trec_files_as_people_save_them(tmp_path, encoding):
    def saved(text):
        (tmp_path / "file").write_text(text, encoding, newline="\r\n")
        return str(tmp_path / "file")

    tagged = (
        "<top>\n<num> Number: 051\n<title> Topic: café &amp;\nbar\n<desc> More\n</top>\n\n"
        "<TOP><NUM>b</NUM><TITLE>x-ray</TITLE></TOP>"
    )
    expected = {"51": "café & bar", "b": "x-ray"}
    assert read_topics(saved(tagged)) == read_topics(saved('51\t"café & bar"\t\n\nb x-ray\n')) == expected
    assert read_qrels(saved('51 0 é 2\n\n b\tQ0\tx  "1.0" \n')) == {"51": {"é": 2}, "b": {"x": 1}}


def test_runs_reproduce_the_table(compare, manifest, tmp_path):
    labels = ["red hot", "#blue"] * 3
    rows = (
        {"path": f"é {n}%.png", "label": x, "paint": ("red", "blue", n / 6)} for n, x in enumerate(labels)
    )
    found = compare(manifest(*rows))
    write_runs(found, tmp_path / "runs")
    for task in ("words", "click"):
        qrels = list(ir_measures.read_trec_qrels(str(tmp_path / f"runs/{task}.qrels")))
        for method in TWO:
            lines = list(ir_measures.read_trec_run(str(tmp_path / f"runs/{task}.{method}.run")))
            again = ir_measures.calc_aggregate([ir_measures.AP], qrels, lines)[ir_measures.AP]
            assert again == pytest.approx(scores(found, task)[method]) and 0 < again < 1
    assert (tmp_path / "runs/words.text.run").read_text().splitlines()[:2] == [
        "red%20hot Q0 %C3%A9%200%25.png 1 6 text",
        "red%20hot Q0 %C3%A9%201%25.png 2 5 text",
    ]


@pytest.mark.parametrize(
    ("write", "target", "file"),
    [(write_runs, "runs", "runs/words.qrels"), (write_report, "report.html", "report.html")],
)
def test_only_earlier_outputs_are_replaced(compare, colours, tmp_path, write, target, file):
    write(compare(colours), tmp_path / target)
    before = (tmp_path / file).read_bytes()
    write(found := compare(colours, sample=1), tmp_path / target)
    assert (tmp_path / file).read_bytes() != before
    (tmp_path / file).write_text("mine")
    with pytest.raises(IntentlyError, match="choose another"):
        write(found, tmp_path / target)
    assert (tmp_path / file).read_text() == "mine"


def test_the_report_marks_pictures_and_keeps_text_as_text(compare, manifest, tmp_path):
    nasty = '<script>"x" red'
    rows = [{"label": nasty, "caption": nasty + "!", "paint": "red"}, {"paint": "blue"}]
    write_report(compare(manifest(*rows, rows[0]), task="words"), tmp_path / "r.html")
    page, tags, parser = (tmp_path / "r.html").read_text("utf-8"), [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(page)
    tiles = [attributes for tag, attributes in tags if tag == "span"]
    assert [tile["class"].split()[-1] for tile in tiles] == ["right", "right", "wrong"] * 2
    assert tiles[0]["title"].endswith(nasty + "!") and "script" not in dict(tags)
    assert re.findall(r"url\((\w+)", page) == ["data"] * 3 and "http" not in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": ["nope"]}, "no method 'nope'"),
        ({"methods": ["classic"], "task": "words"}, "classic needs an example"),
        ({"task": "nope"}, "choose from words, click"),
        ({"depth": 10}, "depth at least 100"),
        ({"label_column": "nope"}, r"no column 'nope' \(it has path, label\)"),
        ({"labels": "nope.csv"}, "cannot read nope.csv"),
        ({"qrels": "qrels"}, "one kind of judgments"),
        ({"columns": Columns(text=["label"])}, "cannot be searched"),
    ],
)
def test_bad_requests_stop_before_any_picture_is_read(compare, colours, encoder, options, message):
    with pytest.raises(IntentlyError, match=message):
        compare(colours, **options)
    assert not encoder.pictures


def test_the_command(run, colours, tmp_path):
    table = run(f"evaluate {colours} --method text,cosine --runs runs --report runs/r.html").out
    assert re.search(r"^cosine +1.000 +1.000 +1.000 +baseline", table, re.MULTILINE)
    assert "one simulated click" in table and "hidden from the search: label." in table
    assert len(list(tmp_path.glob("runs/*.run"))) == 4 and (tmp_path / "runs/r.html").exists()
    assert not (tmp_path / "index").exists()
    told = json.loads(run(f"evaluate {colours} --method cosine --baseline text --task click --json").out)
    click = told["tasks"]["click"]
    cosine, text = click["methods"].values()
    assert click["simulated_clicks"] and text["p"] is None and 0 < cosine["p_corrected"] < 1
    assert cosine["difference"] == pytest.approx(1 - text["measures"]["mAP"])
    refused = run(f"evaluate {colours} --report {colours}")
    assert (refused.code, refused.err.count("\n")) == (1, 1)


def test_a_method_is_timed_and_not_the_memory_of_its_order(compare, colours, monkeypatch):
    runs, cosine = [], METHODS["cosine"]
    counting = replace(cosine, name="counting", run=lambda *given: runs.append(1) or cosine.run(*given))
    monkeypatch.setitem(METHODS, "counting", counting)
    monkeypatch.setattr("intently.evaluation.trials.perf_counter", lambda: len(runs))
    assert (
        compare(colours, methods="counting", task="words")
        .tasks["words"]
        .methods["counting"]
        .latency_ms.median
        == 1000
    )
