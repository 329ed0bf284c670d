"""Another engine as the first stage. It and its pictures are on the test's own server."""

import json
from urllib.parse import parse_qs, urlsplit

import pytest

from helpers import drawn, encoded
from intently import IntentlyError
from intently.sources.network.engine import Engine
from serving import answering, eventually, serving

KINDS = {"crane": {"red": "crane bird", "yellow": "tower crane"}, "sea": {"blue": "waves"}}


@pytest.fixture
def engine():
    """Its address, the queries that it was asked, and answers to give in place of its own."""
    asked, answers = [], {}

    def handle(request):
        url = urlsplit(request.path)
        if url.path.startswith("/pictures/"):
            _, _, colour, number = url.path.split("/")
            picture = (
                drawn(colour, "white", int(number) / 150, mark=int(number)) if colour != "gone" else None
            )
            return request.reply(200, encoded(picture)) if picture else request.reply(404)
        asked.append(query := parse_qs(url.query))
        results = [
            {"img_src": f"/pictures/{colour}/{n}", "title": title, "url": f"https://{colour}.test/{n}"}
            for n in range(15)
            for colour, title in KINDS.get(query["q"][0], {}).items()
        ]
        for result in results[:1]:
            result |= {"thumbnail_src": result["img_src"], "img_src": "/pictures/gone/0"}
        return request.reply(*answers.get(query["q"][0], (200, json.dumps({"results": results}).encode())))

    with answering(handle) as port:
        yield f"http://127.0.0.1:{port}", asked, answers


def search(served, **asked):
    answer = served.visitor.get("/search", params={"limit": 50} | asked).json()
    assert "hits" in answer, answer
    return answer if all(hit["thumbnail"] for hit in answer["hits"]) and not answer["pending"] else None


def test_a_keyword_brings_the_engines_results_with_senses_ticks_and_clicks(engine, tmp_path):
    address, asked, _ = engine
    with serving(tmp_path / "index", engine=Engine(address)) as served:
        assert eventually(lambda: search(served, q="sea"))["matches"] == 15
        answer = eventually(lambda: search(served, q="Crane"))
        assert (answer["total"], answer["matches"]) == (30, 30)
        assert served.visitor.get(f"{served.url}/{answer['hits'][0]['thumbnail']}").status_code == 200
        senses = {each["name"]: each["id"] for each in served.visitor.get("/senses?q=crane").json()}
        assert sorted(senses) == ["crane bird", "tower crane"]
        ticked = search(served, q="crane", sense=senses["tower crane"])["hits"]
        assert [hit["caption"] for hit in ticked if hit["is_match"]] == ["tower crane"] * 15
        clicked = search(served, q="crane", like=ticked[-1]["id"])["hits"][:15]
        assert {urlsplit(hit["link"]).hostname for hit in clicked} == {urlsplit(ticked[-1]["link"]).hostname}
        assert [query["q"] for query in asked] == [["sea"], ["crane"]] and asked[0]["format"] == ["json"]
        # Nobody can browse what others have searched for.
        assert search(served)["total"] == search(served, q="unheard of")["total"] == 0
        assert served.visitor.get("/suggestions?q=wa").json() == []


def test_only_the_latest_queries_are_kept(engine, tmp_path, monkeypatch):
    monkeypatch.setattr("intently.server.upstream.MOST_QUERIES", 1)
    with serving(tmp_path / "index", engine=Engine(engine[0])) as served:
        for query, count in (("crane", 30), ("sea", 15), ("crane", 30)):
            assert eventually(lambda query=query: search(served, q=query))["total"] == count
            eventually(lambda count=count: served.service.index.status().pictures == count)
        eventually(lambda: len(list((tmp_path / "index/results").glob("*/*.jsonl"))) == 1)


def test_a_result_cannot_lead_to_a_private_address(engine, tmp_path):
    address, _, answers = engine
    reached = []
    with answering(reached.append) as port, serving(tmp_path / "index", engine=Engine(address)) as served:
        answers["x"] = (200, json.dumps([{"image": f"http://127.0.0.1:{port}/a.png"}]).encode())
        assert "none of the upstream engine's 1 pictures" in served.owner.get("/search?q=x").text
    assert reached == []


@pytest.mark.parametrize(
    "answer",
    [
        {"took": 1, "hits": {"hits": [{"_source": {"Image URL": "/a.jpg", "name": "A", "link": "/a"}}]}},
        {"tags": ["x", "y"], "value": [{"contentUrl": "/a.jpg", "name": "A", "hostPageUrl": "/a"}, {}, 3]},
        [{"url": "/a.jpg", "title": "A", "foreign_landing_url": "/a"}, {"url": "file:///etc/hostname"}],
    ],
)
def test_a_template_takes_the_usual_shapes_of_json(engine, answer):
    address, _, answers = engine
    answers["a&b c"] = (200, json.dumps(answer).encode())
    [result] = Engine(address + "/api?q={query}").search("a&b c")
    assert (result.urls, result.title, result.page) == ((f"{address}/a.jpg",), "A", f"{address}/a")


@pytest.mark.parametrize(
    ("answer", "message"), [((403, b""), "needs json"), ((200, b"<html>"), "not answer in JSON")]
)
def test_an_engine_that_fails_is_explained(engine, answer, message):
    engine[2]["x"] = answer
    with pytest.raises(IntentlyError, match=message):
        Engine(engine[0]).search("x")
