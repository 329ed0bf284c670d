"""Boxes, attributes, concepts and questions over HTTP."""

import csv
import io
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from badges import BADGES, BOX, FLAGS, badged, bounds, collection, expected_bounds
from helpers import encoded
from serving import eventually, logged, serving


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    return collection(tmp_path_factory.mktemp("refining").resolve())


@pytest.fixture(scope="module")
def ids(made):
    return made[1]


@pytest.fixture(scope="module")
def api(made, tmp_path_factory):
    with serving(shutil.copytree(made[0], tmp_path_factory.mktemp("served") / "index")) as served:
        yield served


def found(api, path="/search", **asked):
    answer = api.visitor.get(path, params=asked)
    assert answer.status_code == 200, answer.text
    return answer.json()


def matching(results):
    return [hit["caption"] for hit in results["hits"] if hit["is_match"]]


def posted(api, path, **body):
    answer = api.owner.post(path, json=body)
    assert answer.is_success, answer.text
    return answer.json()


@pytest.mark.parametrize("is_upload", [False, True])
def test_a_box_outlines_its_object_in_results_and_details(api, ids, is_upload):
    upload = api.visitor.post("/uploads", content=encoded(badged(BADGES["badge 0"]), "BMP")).json()["id"]
    asked = {"like": upload if is_upload else ids["badge 0"], "box": BOX}
    outlined = {hit["caption"]: hit["region"] for hit in found(api, **asked)["hits"] if hit["region"]}
    assert outlined.keys() == BADGES.keys()
    for title, corners in outlined.items():
        assert bounds(corners) == pytest.approx(expected_bounds(title), abs=4)
    assert found(api, f"/pictures/{ids['badge 1']}", **asked)["hit"]["region"] == outlined["badge 1"]


def test_statements_narrow_a_search_its_counts_and_its_export(api, ids):
    asked = {"q": "flag", "attribute": [f"more blue@{ids['flag 2']}", f"less blue@{ids['flag 6']}"]}
    between = set(FLAGS[3:6])
    assert set(matching(found(api, **asked))) == between
    assert {each["value"] for each in found(api, "/counts", by="title", **asked)["title"]} == between
    rows = csv.DictReader(io.StringIO(api.owner.get("/export", params=asked).text.lstrip("\ufeff")))
    assert {row["title"] for row in rows} == between


def test_attributes_are_offered_and_described(api, ids):
    assert "blue" in found(api, "/attributes", q="flag")
    assert found(api, f"/pictures/{ids['flag 9']}")["hit"]["why"]["stands_out"][0] == "blue"


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"box": "1,2,3"}, "a box is four numbers"),
        ({"box": "1,2,3,nan"}, "a box is four numbers"),
        ({"box": BOX, "like": []}, "give one (like)"),
        ({"box": "900,900,990,990"}, "outside the picture"),
        ({"attribute": "more"}, "names no attribute"),
        ({"attribute": [f"more a{n}" for n in range(17)]}, "at most 16"),
        ({"attribute": "more blue@{path}"}, "has the id"),
        ({"concept": "unheard of"}, "no concept"),
    ],
    ids=str,
)
def test_bad_input_gets_a_message(api, ids, made, asked, message):
    if "{path}" in asked.get("attribute", ""):
        asked = {"attribute": asked["attribute"].format(path=made[0].parent / "flag 1.png")}
    answer = api.visitor.get("/search", params={"like": ids["badge 0"]} | asked)
    assert answer.status_code in (404, 422) and message in answer.json()["message"]


def test_a_rerank_takes_attributes_and_a_concept_but_no_path(api, ids, made):
    def best(**asked):
        body = {"query": "flag", "documents": [ids[title] for title in FLAGS]} | asked
        answer = api.visitor.post(f"{api.url}/v2/rerank", json=body)
        return answer.json()["results"][0]["index"] if answer.is_success else answer.status_code

    posted(api, "/concepts", name="sea", prompt="blue")
    assert best(attributes=[f"more blue@{ids['flag 7']}"]) > 7 and best(concept="sea") > 5 > best()
    assert best(attributes=[f"more blue@{made[0].parent / 'flag 7.png'}"]) == 422


def test_questions_are_never_about_what_has_an_answer(api, ids):
    said = {"like": ids["flag 0"], "unlike": ids["flag 9"], "skip": [ids["flag 4"], ids["flag 5"]]}
    asked = {hit["caption"] for hit in found(api, "/questions", q="flag", limit=3, **said)}
    assert len(asked) == 3 and not asked & {"flag 0", "flag 9", "flag 4", "flag 5"}
    kinds = {each["name"]: each for each in found(api, "/methods") if each["kind"] == "asks"}
    assert all(found(api, "/questions", q="flag", method=name, **said) for name in ("auto", "active"))
    assert {"auto", "active", "svm-feedback"} <= kinds.keys()


def test_a_concept_is_taught_used_exported_and_imported(api, ids):
    name = "mine/<b>"
    posted(api, "/concepts", name=name, prompt="")
    assert len(api.owner.get("/concepts/questions", params={"name": name, "limit": 3}).json()) == 3
    yes, no = (
        [ids["flag 8"], ids["flag 9"]],
        [ids[title] for title in ("flag 0", "flag 2", "badge 0", "decoy 0")],
    )
    summary = posted(api, "/concepts/answers", name=name, yes=yes, no=no)
    assert (summary["yes"], summary["no"]) == (2, 4)
    results = found(api, concept=name)
    assert results["concept"] == name and {"flag 7"} <= set(matching(results)) <= set(FLAGS[3:])
    assert {"name": name, "is_taught": True} in found(api, "/concepts")
    assert len(api.owner.get("/concepts/chances", params={"name": name}).text.splitlines()) == len(ids) + 1

    exported = api.owner.get("/concepts/export", params={"name": name}).content
    posted(api, "/concepts/remove", name=name)
    assert api.owner.get("/concepts/answers", params={"name": name}).status_code == 404
    assert api.owner.post("/concepts/import", content=exported).json()["answers"] == 6
    answers = api.owner.get("/concepts/answers", params={"name": name}).json()
    assert answers == dict.fromkeys(yes, True) | dict.fromkeys(no, False)


def test_a_file_that_cannot_be_imported_is_not_named_by_a_passing_path(api):
    for path in ("/concepts/import", "/train?method=whittle"):
        answer = api.owner.post(path, content=b"a,b\n1,2\n")
        assert answer.status_code == 422 and "/" not in answer.json()["message"]


def test_words_choose_a_concept_and_only_a_searchers_own_choice_teaches_them(made, tmp_path):
    with serving(shutil.copytree(made[0], tmp_path / "index")) as api:
        for name, prompt, weight in (("sea", "blue", 0.5), ("fire", "red", 0.4)):
            posted(api, "/concepts", name=name, prompt=prompt)
            links = posted(api, "/concepts/links", name=name, keyword="flag", weight=weight)
        assert {link["concept"]: link["weight"] for link in links} == {"sea": 0.5, "fire": 0.4}
        assert [found(api, q="flag", client_id=n)["concept"] for n in range(3)] == ["sea"] * 3
        assert api.owner.get("/concepts/weights?q=flag").json() == {"sea": 0.5, "fire": 0.4}
        assert found(api, q="flag", concept="none", log=False)["concept"] is None
        for client in range(3):
            found(api, q="flag", concept="fire", client_id=client)
        assert list(api.owner.get("/concepts/weights?q=flag").json()) == ["fire", "sea"]
        assert found(api, q="flag", log=False)["concept"] == "fire"

        found(api, q="flag", attribute="blue")
        found(api, q="badge", like=made[1]["badge 0"], box=BOX)
        assert logged(api, "SELECT is_narrowed FROM visits ORDER BY row") == [(0,)] * 3 + [(1,)] * 5


def test_training_and_classes_come_in_a_requests_body(api, ids):
    pairs = "".join(f"grand,{ids[FLAGS[n + 1]]},{ids[FLAGS[n]]}\n" for n in range(9))
    report = api.owner.post("/train?method=whittle", content=f"attribute,more,less\n{pairs}").json()
    assert report["summary"] == "grand from 9 pairs"
    grander = found(api, q="flag", attribute=f"more grand@{ids['flag 6']}", method="whittle")
    assert {hit["caption"] for hit in grander["hits"][:3]} == set(FLAGS[7:])
    assert [posted(api, "/untrain", method="whittle")["was_trained"] for _ in range(2)] == [True, False]
    assert api.owner.post("/train?method=prototype&topics=x", content="a").status_code == 422

    classified = posted(api, "/classify", classes={"sea": ["blue"], "fire": ["red"]})
    names = {each["id"]: each["name"] for each in classified}
    assert (names[ids["flag 0"]], names[ids["flag 9"]]) == ("fire", "sea")
    assert api.owner.post("/classify", json={"classes": "classes.csv"}).status_code == 422


@pytest.mark.parametrize("settings", [{}, {"regions": True, "refresh_seconds": 600}], ids=["asked", "option"])
def test_the_pass_for_boxes_runs_in_the_background(made, tmp_path, settings):
    with serving(shutil.copytree(made[0], tmp_path / "index"), **settings) as api:
        if not settings:
            assert api.owner.post("/regions").status_code == 202
        eventually(lambda: any(job.only_regions for job in api.service.indexing.outcomes))
        assert api.service.index.prepare_regions() == 0
        assert api.owner.get("/status").json()["errors"] == []


def test_boxes_hold_no_plain_search_up(api, ids, monkeypatch):
    gate, index = threading.Event(), api.service.public_index
    search = index.search
    monkeypatch.setattr(
        index, "search", lambda *words, **asked: (asked["box"] and gate.wait(30), search(*words, **asked))[1]
    )
    boxed = {"like": ids["badge 0"], "box": BOX, "log": False}
    with ThreadPoolExecutor(34) as callers:
        calls = [callers.submit(api.visitor.get, "/search", params=boxed) for _ in range(34)]
        eventually(lambda: sum(call.done() for call in calls) == 2)
        assert matching(found(api, q="flag"))
        gate.set()
    assert sorted(call.result().status_code for call in calls) == [200] * 32 + [429] * 2
