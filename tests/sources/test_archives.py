"""WARC, ARC and WACZ files as sources."""

import gzip
import random
import shutil
import tracemalloc
import zipfile
import zlib

import brotli
import pytest

from helpers import matching, names, save
from intently import IntentlyError
from intently.sources.fetch import fetch
from intently.sources.web.warc import captures, ledger, streams
from warcs import SITE, arc, digest, gzipped, html, http, image, page, picture, record, wacz, write

RECORDS = [page(a="heron", b="crane"), image("a", "red"), image("b", "blue")]
BLOCKS = {
    "/page.html": http(html(a="heron", b="crane"), "text/html"),
    "/a.png": http(picture("red")),
    "/b.png": http(picture("blue")),
}


def shown(index, *words, **options):
    """By file name and caption, the bytes."""
    hits = [hit for hit in index.search(*words, **options) if hit.is_match or not words]
    return {(names([hit])[0], hit.caption): fetch(hit.places[0].origin) for hit in hits}


BOTH = {("a.png", "heron"): picture("red"), ("b.png", "crane"): picture("blue")}


@pytest.mark.parametrize(
    "make",
    [
        lambda path: path.write_bytes(b"".join(RECORDS)),
        lambda path: path.write_bytes(gzipped(RECORDS) + bytes(100)),
        lambda path: path.write_bytes(gzip.compress(b"".join(RECORDS))),
        lambda path: path.write_bytes(gzipped([RECORDS[0], b"".join(RECORDS[1:])])),
        lambda path: path.write_bytes(b"".join(each[:-4] + b"xy\r\n\r\n" for each in RECORDS)),
        lambda path: path.write_bytes(b"".join(arc(BLOCKS))),
        lambda path: path.write_bytes(gzipped(arc(BLOCKS))),
        lambda path: wacz(path, {"1.warc.gz": gzipped(RECORDS[:1]), "2.warc": b"".join(RECORDS[1:])}),
        lambda path: wacz(path, {"1.warc.gz": gzipped(RECORDS)}, zipfile.ZIP_DEFLATED),
        lambda path: wacz(path, {"1.warc": b"".join(RECORDS)}, zipfile.ZIP_DEFLATED),
    ],
)
def test_every_container_is_known_by_content_and_gives_the_same(index, photos, make):
    make(photos / "no: suffix")
    report = index.add(photos / "no: suffix")
    assert (report.warnings, report.skipped, shown(index)) == ([], [], BOTH)
    hit = index.search("heron")[0]
    assert (hit.location, hit.link, hit.date) == (f"{SITE}/a.png", f"{SITE}/page.html", "2020-05-01")


def chunked(data):
    pieces = [data[start : start + 20] for start in range(0, len(data), 20)]
    return b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in [*pieces, b""])


@pytest.mark.parametrize(
    ("pack", "headers"),
    [
        (gzip.compress, {"Content_Encoding": "gzip"}),
        (zlib.compress, {"Content_Encoding": "deflate"}),
        (lambda data: zlib.compress(data, wbits=-15), {"Content_Encoding": "deflate"}),
        (brotli.compress, {"content_encoding": "br"}),
        (chunked, {"Transfer_Encoding": "Chunked"}),
        (
            lambda data: chunked(gzip.compress(data)),
            {"Transfer_Encoding": "chunked", "Content_Encoding": "gzip"},
        ),
        (bytes, {"Transfer_Encoding": "chunked", "Content_Encoding": "gzip"}),
        (bytes, {"Content_Encoding": "br"}),
    ],
)
def test_payloads_are_unpacked_whatever_type_the_server_gave(index, photos, pack, headers):
    text = record("/page.html", http(pack(html(a="heron")), "text/html", **headers))
    index.add(
        write(photos / "a.warc", text, record("/a.png", http(pack(picture()), "text/plain", **headers)))
    )
    assert shown(index) == {("a.png", "heron"): picture()}


@pytest.mark.parametrize(
    ("pack", "name"), [(gzip.compress, "gzip"), (lambda data: brotli.compress(data, quality=1), "br")]
)
def test_a_payload_that_expands_past_the_limit_is_refused_in_bounded_memory(
    index, photos, monkeypatch, pack, name
):
    monkeypatch.setattr(captures, "MAX_PAGE_BYTES", 1 << 20)
    huge = record("/huge.html", http(pack(bytes(40 << 20)), "text/html", Content_Encoding=name))
    path = write(photos / "a.warc", huge, record("/film.mp4", http(bytes(40 << 20), "video/mp4")), *RECORDS)
    tracemalloc.start()
    list(captures.captures_of(str(path)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 << 20
    assert [each.reason for each in index.add(path).skipped] == ["larger than the limit of 1 MiB"]
    assert shown(index) == BOTH


def test_resources_and_redirects_count_but_errors_do_not(index, photos):
    def redirect(path, target):
        return record(path, http(b"", status="302 Found", Location=target))

    records = [
        record("/page.html", html(a="heron", b="crane", c="loop", d="gone"), "resource", type="text/html"),
        redirect("/a.png", "https://site.invalid/a.png"),
        record("https://site.invalid/a.png", picture("red"), "resource", type="image/png"),
        redirect("/b.png", "cdn/moved.png"),
        image("cdn/moved", "blue"),
        redirect("/c.png", "/e.png"),
        redirect("/e.png", "/c.png"),
        record("/d.png", http(picture("lime"), status="404 Not Found")),
    ]
    assert index.add(write(photos / "a.warc", *records)).added == 2
    assert shown(index) == BOTH


@pytest.mark.parametrize(
    "refers",
    [
        {"Payload_Digest": digest(picture())},
        {"Refers_To": "<urn:uuid:1>"},
        {"Refers_To_Target_URI": f"{SITE}/old.png", "Refers_To_Date": "2019-01-01T10:20:30Z"},
    ],
)
def test_a_revisit_finds_its_original_in_another_file(index, photos, refers):
    later = write(photos / "1.warc", page(a="heron"), record("/a.png", http(b""), "revisit", **refers))
    first = write(
        photos / "2.warc", record("/old.png", http(picture()), date="2019-01-01", Record_ID="<urn:uuid:1>")
    )
    assert (
        "1 of its pictures, such as http://site.invalid/a.png, are only revisits"
        in index.add(later).warnings[0]
    )
    assert index.add(later, first).warnings == []
    assert shown(index, "heron") == {("a.png", "heron"): picture()}


def test_each_capture_of_a_page_takes_the_nearest_picture_and_keeps_its_time(index, photos):
    again = record("/page.html", b"", "revisit", "2015-01-01", Payload_Digest=digest(html(a="heron")))
    pictures = [
        image("a", "red", "2010-03-01"),
        image("a", "blue", "2014-10-01"),
        image("a", "lime", "2022-01-01"),
    ]
    path = write(photos / "a.warc", page(date="2010-01-01", a="heron"), again, *pictures)
    index.add(path, replay="https://replay.invalid/{timestamp}/{url}")
    assert index.add(path).unchanged == 3
    assert shown(index, where="date=2010") == {("a.png", "heron"): picture("red")}
    assert shown(index, where="date=2015") == {("a.png", "heron"): picture("blue")}
    assert shown(index, where="date=2022") == {("a.png", ""): picture("lime")}
    assert index.search("blue")[0].link == f"https://replay.invalid/20150101102030/{SITE}/page.html"
    with pytest.raises(IntentlyError, match="a replay template is a URL with"):
        index.add(path, replay="https://replay.invalid/")


def test_pictures_that_no_page_uses_are_found_unless_they_are_icons_or_furniture(index, photos):
    text = record("/page.html", http(b'<nav><img src="frame.png"></nav>', "text/html"))
    index.add(write(photos / "a.warc", text, image("frame"), image("egret", "blue"), image("dot", side=16)))
    assert (
        names(index.search())
        == matching(index.search("egret"))
        == matching(index.search("blue"))
        == ["egret.png"]
    )


def test_a_theme_and_what_a_page_withholds_are_not_taken_for_unused_pictures(index, photos):
    pages = [page(f"/{number}.html", **{f"p{number}": "heron"}) for number in range(20)]
    secret = record("/secret.html", http(html(secret="crane"), "text/html", X_Robots_Tag="noindex"))
    pictures = [image(name) for name in ("backdrop", "secret", *(f"p{number}" for number in range(20)))]
    report = index.add(write(photos / "a.warc", *pages, secret, *pictures))
    assert report.added == 20 and "left out 1 of its pictures" in report.warnings[0]


def test_the_web_is_asked_only_if_the_owner_says_so(index, photos, monkeypatch):
    asked = []
    monkeypatch.setattr(
        "intently.sources.kinds.crawl.read",
        lambda url: asked.append(url) or picture("blue"),
        raising=False,
    )
    path = write(photos / "a.warc", *RECORDS[:2])
    assert (index.add(path).added, asked) == (1, [])
    assert (index.add(path, live=True).added, asked) == (1, [f"{SITE}/b.png"])


class TestSeveralFiles:
    @pytest.fixture
    def files(self, photos):
        (photos / "crawl.log").write_text("done")
        return write(photos / "pages.warc.gz", RECORDS[0]), write(
            photos / "more" / "images.warc.gz", *RECORDS[1:]
        )

    def test_named_together_they_are_one_source_that_either_refreshes(self, index, files):
        index.add(*files)
        assert (index.add(files[1]).unchanged, len(index.status().sources), shown(index)) == (2, 1, BOTH)

    def test_only_changed_files_are_read_again(self, index, files, photos, monkeypatch, encoder):
        assert index.add(photos).skipped == [] and shown(index) == BOTH
        read = []
        monkeypatch.setattr(
            ledger, "captures_of", lambda path: read.append(path) or captures.captures_of(path)
        )
        write(files[0], page(a="egret", b="crane"))
        assert (index.add(photos).updated, read, len(encoder.pictures)) == (1, [str(files[0])], 2)
        files[1].unlink()
        assert index.add(photos).removed == 2

    def test_a_folder_with_photos_is_an_ordinary_folder(self, index, files, photos):
        (photos / "more" / "no suffix").write_bytes(picture())
        index.add(photos)
        assert ([each.kind for each in index.status().sources], names(index.search())) == (
            ["folder"],
            ["no suffix"],
        )

    def test_photos_that_come_later_are_not_lost(self, index, files, photos):
        index.add(photos)
        save(photos / "loose.png")
        assert index.add(photos).added == 1

    @pytest.mark.parametrize("mishap", [lambda path: path.unlink(), lambda path: path.write_bytes(b"")])
    def test_a_missing_or_emptied_file_removes_nothing(self, index, files, mishap):
        index.add(*files)
        mishap(files[1])
        report = index.add(files[0])
        assert report.removed == 0 and f"intently remove {files[0]}" in report.warnings[0]
        assert matching(index.search("heron")) == ["a.png"]
        assert index.remove(files[0]) == 2

    def test_an_unplugged_folder_removes_nothing(self, index, files, photos):
        index.add(photos)
        shutil.rmtree(photos), photos.mkdir()
        report = index.add(photos)
        assert report.unchanged == 2 and f"intently remove {photos}" in " ".join(report.warnings)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (gzipped(RECORDS)[:-40], "is cut short after 2 whole records"),
        (b"".join(RECORDS)[:-40], "is cut short after 2 whole records"),
        (b"".join(RECORDS[:2]) + RECORDS[2][:30], "is cut short after 2 whole records"),
        (gzipped(RECORDS[:2]) + b"something else" * 9, "is damaged after 2 whole records"),
        (b"".join(RECORDS[:2]) + b"something else\n" * 9, "is damaged after 2 whole records"),
        (gzipped([*RECORDS[:2], b"WARC/1.0\r\n" + b"a" * (2 << 20)]), "headers do not end"),
    ],
    ids=range(6),
)
def test_a_damaged_file_keeps_what_came_before(index, photos, data, message):
    (photos / "a.warc").write_bytes(data)
    for _ in range(2):
        assert message in index.add(photos / "a.warc").warnings[0]
    assert shown(index) == {("a.png", "heron"): picture()}


def test_a_file_that_gives_nothing_is_refused(index, photos):
    path = wacz(photos / "a.wacz", {"1.warc.gz": gzipped(RECORDS)})
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(IntentlyError, match="is a zip file that is cut short"):
        index.add(path)
    assert index.status().sources == []


@pytest.mark.parametrize("container", ["gzip", "zip"])
def test_a_file_that_is_compressed_as_a_whole_is_not_inflated_anew_for_each_picture(
    photos, monkeypatch, container
):
    bodies = [picture(mark=number) + random.Random(number).randbytes(200_000) for number in range(60)]
    records, path = [record(f"/{number}.png", http(body)) for number, body in enumerate(bodies)], photos / "a"
    if container == "gzip":
        path.write_bytes(gzip.compress(b"".join(records), 1))
    else:
        wacz(path, {"1.warc.gz": gzipped(records)}, zipfile.ZIP_DEFLATED)
    origins = [capture.where for capture, _ in captures.captures_of(str(path))]
    taken, take = [], streams.Window.take
    monkeypatch.setattr(streams.Window, "take", lambda self, most: taken.append(most) or take(self, most))
    assert [fetch(origin) for origin in reversed(origins)] == bodies[::-1]
    assert sum(taken) < len(bodies) * streams.MARK_BYTES * 1.5
