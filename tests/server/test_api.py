"""The HTTP API, on a real server."""

import base64
import csv
import io
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import cohere
import numpy as np
import pytest
from PIL import ExifTags, Image
from prometheus_client.parser import text_string_to_metric_families

from helpers import ColourEncoder, drawn, encoded, save
from intently import Columns, Index
from serving import TOKEN, answering, serving

HOSTILE = '=cmd|"<img src=x onerror=alert(1)>\r\nX-Evil: 1'
RED, BLUE = (base64.b64encode(encoded(drawn(colour, mark=7))).decode() for colour in ("red", "blue"))


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("api").resolve()
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitude] = (48.0, 51.0, 30.0)
    exif[ExifTags.Base.Software] = "Whereabouts"
    (root / "photos").mkdir()
    drawn("yellow", size=(1600, 1200)).save(root / "photos/gps.jpg", exif=exif)
    (root / "photos/drawing.svg").write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9">'
        '<script>1</script><path d="M0 0h9v9H0"/></svg>'
    )
    save(root / 'photos/a"b\r\nX-Evil: 1.png', "white")
    rows = [
        ("A-1", "blue", "wool scarf", "2001"),
        ("B-2", "red", "wool scarf", "2002"),
        ("C-3", "lime", HOSTILE, ""),
    ]
    with open(root / "shop.csv", "w", newline="") as file:
        table = [
            (f"shop/{save(root / 'shop' / f'{id}.png', paint).name}", id, *rest, "Smith")
            for id, paint, *rest in rows
        ]
        csv.writer(file).writerows([("path", "id", "title", "date", "supplier"), *table])
    with Index(root / "index", model=ColourEncoder()) as index:
        index.add(root / "photos"), index.add(root / "shop.csv", columns=Columns(private=["supplier"]))
    return root


@pytest.fixture(scope="module")
def api(root):
    with serving(root / "index") as served:
        yield served


def hits(client, **asked):
    return client.get("/search", params=asked).raise_for_status().json()["hits"]


def keys(client, **asked):
    return [hit["key"] for hit in hits(client, **asked) if hit["is_match"]]


def test_a_search_gives_what_the_index_gives(api):
    answer = api.owner.get("/search", params={"q": "red", "limit": 4, "offset": 1, "explain": True}).json()
    results = api.service.index.search("red", limit=4, offset=1, explain=True)
    assert [(hit["id"], hit["score"], hit["location"]) for hit in answer["hits"]] == [
        (hit.id, hit.score, hit.location) for hit in results
    ]
    assert (answer["total"], answer["matches"], answer["hits"][0]["why"]["words"]) == (6, 1, [])
    assert len(answer["query_id"]) == 32


def test_every_part_of_an_intent_is_taken(api):
    ids = {hit["key"]: hit["id"] for hit in hits(api.visitor)}
    assert keys(api.visitor, q="scarf", like=ids["B-2"][:16]) == ["B-2", "A-1"]
    assert keys(api.visitor, q="scarf", unlike=ids["B-2"]) == ["A-1"]
    assert keys(api.visitor, q="scarf", where=["date>2001"]) == ["B-2"]
    assert keys(api.visitor, q="scarf", sort="oldest", method="text") == ["A-1", "B-2"]
    [sense] = api.visitor.get("/senses", params={"q": "red", "limit": 5}).json()
    assert (sense["size"], sense["cover"]["key"], len(sense["hits"])) == (1, "B-2", 1)
    assert keys(api.visitor, q="red", sense=sense["id"]) == ["B-2"]


def test_counts_suggestions_methods_and_details(api):
    counts = api.visitor.get("/counts", params={"q": "scarf", "by": ["year", "title"]}).json()
    assert counts["title"] == [
        {"value": "wool scarf", "count": 2, "filter": "title=wool scarf", "is_estimate": False}
    ]
    assert api.visitor.get("/suggestions", params={"q": "wo"}).json() == ["wool", "wool scarf"]
    assert api.visitor.get("/columns").json() == ["date", "id", "title"]
    methods = {(each["name"], each["kind"]): each for each in api.visitor.get("/methods").json()}
    assert methods["text", "ranks"]["needs"] == ["words to search for"] and ("kmeans", "groups") in methods
    details = api.owner.get(f"/pictures/{hits(api.owner, q='red')[0]['id']}", params={"q": "wool"}).json()
    assert details["hit"]["why"]["words"] == ["wool"] and details["places"][0]["location"].endswith("B-2.png")
    assert api.owner.get("/duplicates").json() == []
    assert list(api.owner.post("/prepare", json={"keywords": ["scarf"]}).json()) == ["scarf"]


def test_an_upload_is_an_example_and_is_never_served(api):
    id = api.visitor.post("/uploads", content=base64.b64decode(BLUE)).json()["id"]
    assert keys(api.visitor, like=id) == ["A-1"]
    for part in ("", "/thumbnail", "/preview", "/original"):
        assert api.owner.get(f"/pictures/{id}{part}").status_code == 404


def test_thumbnails_can_be_cached_and_carry_no_metadata(api):
    hit = hits(api.visitor, q="yellow")[0]
    for name, size in (("thumbnail", (533, 400)), ("preview", (800, 600))):
        answer = api.visitor.get(f"{api.url}/{hit[name]}")
        image = Image.open(io.BytesIO(answer.content))
        assert (image.format, image.size, dict(image.getexif())) == ("JPEG", size, {})
        assert b"Whereabouts" not in answer.content and "immutable" in answer.headers["Cache-Control"]
        again = api.visitor.get(answer.url, headers={"If-None-Match": answer.headers["ETag"]})
        assert (again.status_code, again.content) == (304, b"")


def test_an_original_is_a_picture_or_a_download_and_never_a_document(api, root):
    for colour, kind, way in (
        ("yellow", "image/jpeg", "inline"),
        ("black", "application/octet-stream", "attachment"),
    ):
        hit = hits(api.owner, q=colour)[0]
        answer = api.owner.get(f"/pictures/{hit['id']}/original")
        assert answer.content == Path(hit["location"]).read_bytes()
        assert (answer.headers["Content-Type"], answer.headers["Content-Disposition"].split(";")[0]) == (
            kind,
            way,
        )
        assert "sandbox" in answer.headers["Content-Security-Policy"]
    assert hit["location"].endswith(".svg")


def test_a_file_name_stays_text_in_a_header(api):
    answer = api.owner.get(f"/pictures/{hits(api.owner, q='white')[0]['id']}/original")
    assert answer.headers["Content-Disposition"] == "inline; filename*=UTF-8''a_b__X-Evil_%201.png"


def test_what_has_replaced_an_indexed_file_is_not_given_out(api, root):
    hit, secret = hits(api.owner, q="blue")[0], save(root / "secret.png")
    original = Path(hit["location"]).rename(root / "aside.png")
    try:
        Path(hit["location"]).symlink_to(secret)
        assert api.owner.get(f"/pictures/{hit['id']}/original").status_code == 404
        zipped = api.owner.post("/export", json={"pictures": [{"id": hit["id"]}], "format": "zip"})
        assert zipfile.ZipFile(io.BytesIO(zipped.content)).namelist() == ["manifest.csv", "skipped.txt"]
    finally:
        original.replace(hit["location"])


def test_a_selection_is_exported_with_originals_for_the_owner_and_previews_for_others(api, root):
    chosen = [hits(api.owner, q=colour)[0] for colour in ("lime", "yellow")]
    pictures = [{"id": hit["id"], "key": hit["key"]} for hit in chosen]

    def exported(client, format):
        return client.post("/export", json={"pictures": pictures, "format": format}).content

    rows = list(csv.DictReader(io.StringIO(exported(api.owner, "csv").decode("utf-8-sig"), newline="")))
    assert [row["path"] for row in rows] == [hit["location"] for hit in chosen]
    assert rows[0]["title"].startswith("'=cmd")
    owners, visitors = (
        zipfile.ZipFile(io.BytesIO(exported(each, "zip"))) for each in (api.owner, api.visitor)
    )
    assert owners.namelist() == ["C-3.png", "gps.jpg", "manifest.csv"]
    assert owners.read("gps.jpg") == (root / "photos/gps.jpg").read_bytes()
    assert visitors.namelist() == [*(f"{hit['id'][:16]}.jpg" for hit in chosen), "manifest.csv"]
    assert not any(word in exported(api.visitor, "zip") for word in (b"Whereabouts", b"gps.jpg", b"Smith"))
    assert json.loads(exported(api.visitor, "jsonl").splitlines()[1]) == {"picture_id": chosen[1]["id"]}


def test_every_match_can_be_exported(api):
    assert len(api.owner.get("/export", params={"q": "scarf"}).text.splitlines()) == 3
    vectors = np.load(io.BytesIO(api.owner.get("/export", params={"q": "scarf", "format": "npz"}).content))
    assert sorted(vectors["keys"]) == ["A-1", "B-2"]


def test_visitors_get_no_paths_or_private_columns(api, root):
    id = hits(api.visitor, q="red")[0]["id"]
    asked = [
        "/search?explain=1",
        "/senses?limit=9",
        f"/pictures/{id}",
        "/counts?by=title",
        "/columns",
        "/session",
    ]
    asked += [
        "/activity",
        "/search?where=nothing=1",
        "/counts?by=supplier",
        "/search?where=folder=..",
        "/status",
    ]
    told = "".join(api.visitor.get(path).text for path in asked) + api.visitor.get(f"{api.url}/metrics").text
    assert "wool scarf" in told and not any(word in told for word in (str(root), ".png", "Smith", "shop/"))
    assert str(root) in api.owner.get("/search").text and "Smith" not in api.owner.get("/search").text


@pytest.mark.parametrize(
    ("path", "status", "message"),
    [
        ("/search?limit=1001", 422, "limit: Input should be less than or equal to 1000"),
        ("/search?query=cat", 422, "query: Extra inputs are not permitted"),
        ("/search?method=best", 422, "there is no method 'best'"),
        ("/search?like=/etc/hostname", 422, "no picture"),
        ("/search?where=folder=%00", 422, "NUL"),
        ("/search?" + "like=x&" * 101, 422, "at most 100"),
        ("/pictures/..%2F..%2Fcatalogue.db/preview", 404, "Not Found"),
        ("/pictures/00000000/thumbnail", 404, "no picture"),
    ],
)
def test_a_bad_request_is_told_why(api, path, status, message):
    answer = api.owner.get(path)
    assert answer.status_code == status and message in answer.json()["message"]


def test_health_and_metrics(api):
    assert api.visitor.get(f"{api.url}/health").json() == {"status": "ok"}
    hits(api.visitor, q="a private query")
    text = api.visitor.get(f"{api.url}/metrics").text
    samples = [each for family in text_string_to_metric_families(text) for each in family.samples]
    values = {
        (each.name, each.labels.get("route"), each.labels.get("status")): each.value for each in samples
    }
    assert values["intently_results", None, None] == 6 and "private" not in text
    assert values["intently_request_seconds_count", "/api/v1/search", "200"] >= 1


def rerank(api, version="v1", **body):
    return api.visitor.post(f"{api.url}/{version}/rerank", json=body)


def order(answer):
    return [each["index"] for each in answer.raise_for_status().json()["results"]]


def test_jinas_shape(api):
    documents = [{"image": BLUE}, "a tower", {"text": "a flag", "image": RED}]
    answer = rerank(api, model="jina-reranker-m0", query="red", documents=documents, top_n=1).json()
    [best] = answer["results"]
    assert (answer["model"], answer["usage"], best["index"]) == ("jina-reranker-m0", {"total_tokens": 0}, 2)
    assert best["document"] == documents[2] and 0.5 < best["relevance_score"] <= 1
    assert "document" not in rerank(api, query="red", documents=documents, return_documents=False).text
    for query in ({"image": RED}, f"data:image/png;base64,{RED}", {"image": "B-2"}):
        assert order(rerank(api, query=query, documents=documents))[0] == 2
    assert order(rerank(api, query="red", documents=[])) == []


def test_coheres_own_clients(api):
    second = cohere.ClientV2(api_key=TOKEN, base_url=api.url)
    answer = second.rerank(
        model="any", query="red", documents=["A-1", "C-3", "B-2"], top_n=2, max_tokens_per_doc=9
    )
    assert [each.index for each in answer.results] == [2, 0]
    assert answer.results[0].relevance_score > 0.5 > answer.results[1].relevance_score
    extra = {"additional_body_parameters": {"like": ["C-3"], "method": "cosine"}}
    assert (
        second.rerank(model="any", query="", documents=["A-1", "C-3"], request_options=extra).results[0].index
        == 1
    )

    first = cohere.Client(api_key="anything, on loopback", base_url=api.url)
    documents = [{"text": "x", "colour": "blue"}, {"text": "y", "colour": "red"}]
    answer = first.rerank(query="red", documents=documents, rank_fields=["colour"], return_documents=True)
    assert [each.document.text for each in answer.results] == ["y", "x"]
    with pytest.raises(cohere.UnprocessableEntityError, match="there is no method"):
        second.rerank(
            model="m",
            query="a",
            documents=["b"],
            request_options={"additional_body_parameters": {"method": "x"}},
        )


def test_documents_can_be_grouped(api):
    [sense] = api.visitor.post("/senses", json={"query": "scarf", "documents": ["C-3", "B-2"]}).json()
    assert (sense["name"], sense["cover"]["index"], len(sense["results"])) == ("scarf", 1, 1)


def test_a_caller_can_reach_neither_a_file_nor_a_private_address(api, root):
    reached, secret = [], str(save(root / "elsewhere.png"))
    with answering(lambda request: (reached.append(1), request.reply(200, base64.b64decode(RED)))) as port:
        names = [secret, f"file://{secret}", str(root / "shop/B-2.png"), f"http://127.0.0.1:{port}/a.png"]
        body = {"query": "red", "documents": [*names, *({"image": name} for name in names)]}
        results = api.owner.post(f"{api.url}/v1/rerank", json=body).json()["results"]
        assert all(each["problem"] for each in results) and "no public address" in results[3]["problem"]
        assert {rerank(api, query="", documents=["A-1"], like=name).status_code for name in names} == {422}
        assert reached == []
        with serving(root / "index", allowed_hosts=["127.0.0.1"]) as lenient:
            assert order(rerank(lenient, query="red", documents=["A-1", names[3]])) == [1, 0]


def test_the_example_runs(api, tmp_path):
    (
        save(tmp_path / "red car.png", "blue"),
        save(tmp_path / "my old red bicycle.png"),
        save(tmp_path / "x.png"),
    )
    example = Path(__file__).parents[2] / "examples" / "rerank_sqlite.py"
    lines = subprocess.check_output(
        [sys.executable, example, tmp_path, "red", api.url], text=True
    ).splitlines()
    assert [line.split()[:2] for line in lines[1:]] == [["1", "2"], ["2", "1"]]


def test_empty_documents_and_many_commas_are_taken(api):
    answer = rerank(
        api, query="red", documents=[{"text": None}, "A-1", "B-2", *["a, " * 3000] * 200], like=None
    )
    assert order(answer)[:2] == [0, 2]


def test_a_picture_that_is_gone_does_not_fail_a_selection(api):
    pictures = [{"id": "0" * 64}, {"id": hits(api.owner, q="red")[0]["id"]}]
    zipped = api.owner.post("/export", json={"pictures": pictures, "format": "zip"}).content
    assert zipfile.ZipFile(io.BytesIO(zipped)).namelist() == ["B-2.png", "manifest.csv", "skipped.txt"]
