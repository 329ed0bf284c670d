"""Sources in S3-compatible storage. tests/sources/test_confined.py runs these."""

import gzip
import os
from pathlib import Path

import pytest
from buckets import bucket, collection, contents, loopback, server  # noqa: F401

import warcs
from helpers import ColourEncoder, drawn, encoded, matching, names, on_disk
from intently import Index, IntentlyError
from serving import serving
from test_datasets import write_tar

# ruff: noqa: F811


def png(colour="red", mark=0):
    return encoded(drawn(colour, mark=mark))


def test_every_kind_of_source_gives_what_it_gives_on_a_disk(index, photos, bucket, tmp_path):
    sources = collection(photos)
    bucket.mirror(photos)
    with Index(tmp_path / "from disk", model=ColourEncoder()) as local:
        for source in sources:
            local.add(photos / source), index.add(f"{bucket.url}/{source}/")
        assert contents(index, bucket.url) == contents(local, photos)
        assert [each.kind for each in index.status().sources] == [
            each.kind for each in local.status().sources
        ]
    assert index.status().pictures == 10
    bucket.read()
    report = index.add()
    assert (report.added, report.updated, report.removed) == (0, 0, 0)
    assert [key for key in bucket.read() if not key.endswith((".csv", ".intentlyignore"))] == []
    index.export(tmp_path / "out", "toad")
    assert (tmp_path / "out" / "p1.png").read_bytes() == warcs.picture("lime", 1)
    assert index.remove(f"{bucket.url}/crawls/pictures.warc.gz") == 3
    assert b"the-owners" not in on_disk(filter(Path.is_file, index.path.rglob("*")))


def test_a_refresh_reads_only_what_changed(index, bucket):
    for name in "abc":
        bucket.put(f"p/{name}.bmp", encoded(drawn(mark=ord(name)), "BMP"))
    bucket.put("p/", b""), bucket.put("p2/other.png", png())
    index.add(f"{bucket.url}/p")
    bucket.put("p/a.bmp", encoded(drawn("blue"), "BMP"))  # of the same size, and perhaps in the same second
    bucket.delete("p/b.bmp"), bucket.put("p/new + old/d%20.png", png("lime")), bucket.read()
    assert index.add(crawls=False).added == 0 and bucket.requests == []
    report = index.add()
    assert (report.added, report.updated, report.removed, report.unchanged) == (1, 1, 1, 1)
    assert bucket.read() == ["p/a.bmp", "p/new + old/d%20.png"]
    assert matching(index.search("blue")) == ["a.bmp"]
    assert names(index.search(where=f"in={bucket.url}/p/new + old")) == ["d%20.png"]
    assert index.hide(f"{bucket.url}/p/new + old/") == 1
    bucket.put("p/new + old/e.png", png("white"))
    assert index.add(f"{bucket.url}/p/new + old").added == 1
    assert names(index.search()) == ["a.bmp", "c.bmp"] and len(index.status().sources) == 1
    index.add(bucket.url)
    assert [each.location for each in index.status().sources] == [bucket.url] and len(index.search()) == 3


def test_a_manifest_of_objects_does_not_ask_about_each(index, bucket, photos):
    for number in range(30):
        bucket.put(f"{number}.png", png(mark=number))
    rows = [f"{bucket.url}/{number}.png,row{number}" for number in range(31)]
    (photos / "m.csv").write_text("\n".join(["path,title", *rows, f"s3://me:a/secret@{bucket.name}/1.png,x"]))
    bucket.read()
    report = index.add(photos / "m.csv")
    assert report.embedded == 30 and [method for method, _ in bucket.requests].count("HEAD") < 10
    assert len(report.skipped) == 2 and "secret" not in repr(report) + repr(index.status())
    assert index.search("row7")[0].location == f"{bucket.url}/7.png"


def test_a_listing_goes_on_past_its_first_page(index, bucket, monkeypatch):
    monkeypatch.setenv("MOTO_S3_DEFAULT_MAX_KEYS", "2")
    for key in ("a.png", "b/c.png", "d.png", "e/f.png", "g.png"):
        bucket.put(key, png())
    bucket.read()
    assert index.add(bucket.url, reads=False).added == 5
    assert bucket.requests.count(("GET", f"/{bucket.name}")) > 5


def test_large_archives_and_shards_are_read_in_few_requests(index, bucket, tmp_path):
    filler = [warcs.record(f"/{n}.bin", warcs.http(os.urandom(50_000), "a/b")) for n in range(100)]
    bucket.put("whole.warc.gz", gzip.compress(b"".join([*filler, warcs.image("last")]), 1))
    members = {f"{n}.bin": os.urandom(50_000) for n in range(100)} | {"last.png": png("blue")}
    bucket.put("shard.tar", write_tar(tmp_path / "shard.tar", members).read_bytes())
    bucket.read()
    assert index.add(f"{bucket.url}/whole.warc.gz", f"{bucket.url}/shard.tar").embedded == 2
    assert len(bucket.read()) < 20


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("{}/nothing", "No such object or prefix"),
        ("s3://no-such-bucket/photos", "No such bucket"),
        ("s3://forbidden/photos", "refuses access"),
        ("s3://", "not a valid name"),
        ("s3://the-owners-key:the-owners/secret@bucket/photos", "takes no credentials"),
    ],
)
def test_what_cannot_be_added_says_why(index, bucket, name, said):
    with pytest.raises(IntentlyError, match=said) as error:
        index.add(name.format(bucket.url))
    assert "the-owners" not in str(error.value) and index.status().sources == []


def test_nothing_is_lost_while_the_server_is_away(index, bucket, photos, monkeypatch):
    bucket.put("p/a.png", png()), bucket.put("q/b.png", png("blue"))
    (photos / "m.csv").write_text(f"path\n{bucket.url}/q/b.png")
    index.add(f"{bucket.url}/p"), index.add(photos / "m.csv")
    with monkeypatch.context() as patch:
        patch.setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:9"), patch.setenv("AWS_MAX_ATTEMPTS", "1")
        warnings = index.add().warnings
        assert len(warnings) == 2 and all("does not answer" in each and "stay" in each for each in warnings)
    assert index.add().warnings == [] and names(index.search()) == ["a.png", "b.png"]


def test_a_name_from_a_stranger_is_never_fetched(index, bucket, photos, site):
    bucket.put("private.png", png("blue")), bucket.put("p/public.png", png())
    name = f"{bucket.url}/private.png"
    page = f'<title>t</title><img src="{name}" alt="x"><a href="{name}">y</a>'
    (site[0] / "index.html").write_text(page)
    archive = warcs.write(
        photos / "a.warc.gz",
        warcs.record("/", warcs.http(page.encode(), "text/html")),
        warcs.record(name, warcs.http(png("lime"))),
    )
    shard = write_tar(photos / "s.tar", {"0.png": png("white"), "0.json": b'{"url": "%s"}' % name.encode()})
    index.add(f"{bucket.url}/p"), bucket.read()
    index.add(site[1], rate=100), index.add(site[0], archive, live=True), index.add(shard)
    index.rerank("blue", [name, {"image": name}, {"id": name}, Path(name)])
    with serving(index.path) as served:
        answers = [
            served.owner.post(
                f"{served.url}/v1/rerank", json={"query": name, "documents": [name, {"image": name}]}
            ),
            served.visitor.get("/search", params={"like": name}),
            served.owner.post("/add", json={"sources": [f"{bucket.url}/p/../private.png"]}),
        ]
        assert [answer.status_code for answer in answers] == [200, 422, 403]
    assert bucket.requests == []
