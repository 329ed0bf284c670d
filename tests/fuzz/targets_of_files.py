"""Targets that read a file by themselves."""

import gzip
import io
import re
import struct
import tarfile
import warnings
import zipfile
from contextlib import suppress
from unittest.mock import patch

import openpyxl
from PIL import Image

from fuzzing import assert_cells, assert_text, target, written
from helpers import drawn, encoded
from intently.clicks.imports.formats.reading import read_log
from intently.clicks.imports.formats.records import MOST, Broken, Event, Search, Total
from intently.core.columns import Columns
from intently.core.errors import PictureError
from intently.core.limits import MAX_LOGGED_NAME_CHARS
from intently.core.reports import Skipped
from intently.imaging.decode import decode
from intently.imaging.metadata.captions import MAX_TEXT_CHARS
from intently.judgments.trec import read_qrels, read_topics
from intently.sources.fetch import fetch
from intently.sources.join import Join, Joined
from intently.sources.packed.shards import read_shard
from intently.sources.sidecar_text import read_sidecars
from intently.sources.tables.table import read_table
from intently.sources.web.crawl.listings import read_listing
from intently.sources.web.pages.extraction import MAX_MENTIONS, read_page
from intently.sources.web.pages.page import Page
from intently.sources.web.pages.places import Found, Visit, items_of
from intently.sources.web.pages.urls import normalised
from intently.sources.web.warc.captures import PICTURE, UnreadableError, captures_of
from intently.sources.web.warc.timeline import Timeline
from targets_of_index import CATALOGUE, LOG_TABLES, METARANK, UBI
from warcs import arc, digest, gzipped, http, record

DOT = encoded(drawn(size=(4, 4)))


def zipped(members, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as package:
        for name, data in members.items():
            package.writestr(zipfile.ZipInfo(name), data, method)
    return file.getvalue()


def check_log(data):
    numbers = []
    for number, records in read_log(written("log", data), {}, str):
        numbers.append(number)
        for each in records:
            if isinstance(each, Broken):
                assert "\n" not in each.reason and len(each.reason) < 1200
            if isinstance(each, Search | Total):
                assert_text(each.text)
            if isinstance(each, Search | Event):
                assert len(each.client) <= MAX_LOGGED_NAME_CHARS and abs(each.time) < 1 << 63
            if isinstance(each, Event | Total):
                assert 0 <= each.count <= MOST
    assert numbers == sorted(numbers)


@target(UBI, f'{{"_source":{UBI.splitlines()[0]}}}', words='intently_forget|view|"ext":{"ubi":|true|1.5|},{')
def ubi(data):
    check_log(data)


@target(METARANK, gzip.compress(METARANK.encode(), mtime=0), words='item|{,},|},{|\n{|[{"a":')
def metarank(data):
    check_log(data)


@target(*LOG_TABLES, words="action|view|yes|13/03/2026|pm|EST|+25:00|0001|24:00|T|1.000")
def log_table(data):
    check_log(data)


def check_table(path):
    table = read_table(path)
    assert len(set(table.columns)) == len(table.columns)
    assert [row.line for row in table.rows] == sorted({row.line for row in table.rows})
    for row in table.rows:
        assert row.cells.keys() <= set(table.columns) and all(row.cells.values())
        assert_cells(row.cells)
    joined = Joined(Join(path, "/photos", Columns()), ["/photos/a.png", "/photos/b_2.png"], [])
    assert joined.report.matched_rows + len(joined.report.unmatched_rows) == len(table.rows)


@target(
    CATALOGUE, 'Stock\n\nfile;title;title\n"a.png";"two\nlines";x\n', words='""|sep=;|file://|column 2|\\'
)
def csv_table(data):
    check_table(written("table.csv", data))


@target(
    '{"path":"a.png","tags":["x",{"y":1.50}],"date":null}\n{"id":"b","date":"03/04/2020"}\n', words='{"a":'
)
def json_table(data):
    check_table(written("table.jsonl", data))


def workbook_parts():
    book = openpyxl.Workbook()
    book.active.append(["path", "id", "date"]), book.active.append(["a.png", 42, 1.5])
    book.active["B2"].number_format, book.active["C2"].number_format = "0000", "yyyy-mm-dd"
    book.save(file := io.BytesIO())
    with zipfile.ZipFile(file) as package:
        return {name: package.read(name) for name in package.namelist()}


WORKBOOK, SHEET = workbook_parts(), "xl/worksheets/sheet1.xml"


@target(WORKBOOK[SHEET], words="XFD1048576|2000000000|<row/>|<c/>|b|e|d|_x000D_|_xD800_")
def xlsx_table(data):
    check_table(written("table.xlsx", zipped(WORKBOOK | {SHEET: data})))


@target(
    "<top>\n<num> Number: 051\n<title> Topic: red &amp; blue\n</top>", "q1\tred boots\n", words="<top |<num>"
)
def trec_topics(data):
    for id, words in read_topics(written("topics", data)).items():
        assert len(id.split()) == 1 and words and '"' not in words


@target("051 0 a.png 2\n# a remark\nq1\t0\tmy photo.png\t-1.0\n")
def trec_qrels(data):
    for topic, grades in read_qrels(written("qrels", data)).items():
        assert all(len(f"{topic} {name}".split()) == 2 and 0 <= each < 1000 for name, each in grades.items())


@target(
    """<!doctype html><meta charset="latin1"><base href="/b/"><title>Cats | Zoo</title>
<meta property="og:image" content="o.jpg"><meta http-equiv="refresh" content="0; url=n.html">
<script type="application/ld+json">{"name":"Tom",
"image":[{"url":"j.jpg","caption":"a &amp; b"},"k.jpg"]}</script>
<figure><a href="big.jpg" title="t"><img src="a.jpg" srcset="a2.jpg 2x, a3.jpg 900w" alt="é" width="300"
style="height:200px"></a><figcaption>A <b>cat</b></figcaption></figure>""",
    b'<meta charset="latin1"><picture><source srcset="a.webp"><img data-src="%7e.png" alt="\xe9"></picture>',
    words="utf-7|utf-16|punycode|idna|hex|rot13|<div>|<b>|<table>|<svg>|<noscript>|<a href=a.png>|"
    "<img src=a>|<p class=caption>|<!--|data:image/png;base64,| x=y|<select>|<template>|noindex|../|xn--",
)
def page(data):
    read = read_page("https://example.org/a/page.html", data)
    assert len(read.mentions) <= MAX_MENTIONS and Page.from_json(read.as_json()) == read
    assert all(normalised(link) == link for link in read.links)
    for item in items_of(lambda: [Visit(read, read.url)], lambda url, _: Found(url, "")):
        texts = [text for each in item.description.texts.values() for text in each]
        assert_text(item.location, *texts)
        assert max(map(len, texts), default=0) <= 1000


SITEMAP = """<?xml version="1.0" encoding="UTF-8"?><urlset xmlns:image="i"><url><loc>/a?b=1&amp;c</loc>
<image:image><image:loc>a.jpg</image:loc><image:caption><![CDATA[A cat]]></image:caption></image:image></url>
<sitemap><loc>more.xml</loc></sitemap></urlset>"""


@target(
    *(SITEMAP, gzip.compress(SITEMAP.encode(), mtime=0), "url\nhttps://example.org/a.jpg # a cat\n"),
    words="utf-7|utf-16|hex|<url>|<!--|<!DOCTYPE a [<!ENTITY b 'c'>]>|&#xD800;",
)
def sitemap(data):
    listing = read_listing(data, "https://example.org/sitemap.xml")
    assert_text(*listing.entries, *listing.sitemaps, *listing.faults.values())
    assert all(image["loc"] for images in listing.entries.values() for image in images)


CHUNKED = b"%x\r\n%s\r\n0\r\n\r\n" % (len(packed := gzip.compress(DOT, mtime=0)), packed)
RECORDS = [
    record("/", http(b"<img src=a.png alt=cat>", "text/html")),
    record("/a.png", http(CHUNKED, Transfer_Encoding="chunked", Content_Encoding="gzip")),
    record("/b.png", http(b"", status="301 Moved", Location="a.png")),
    record("/a.png", http(b""), "revisit", "2021-01-01", Payload_Digest=digest(DOT)),
]


@target(
    *(b"".join(RECORDS), gzipped(RECORDS[:2]), b"".join(arc({"/a.png": http(DOT)}))),
    zipped({"archive/a.warc": RECORDS[1]}, zipfile.ZIP_DEFLATED),
    words="resource|br|zstd|deflate|\r\n|WARC/1.1\r\n|ffffffff|0001|dns:|; charset=utf-16",
)
def archive(data):
    captures = []
    with suppress(UnreadableError):
        captures += (
            each[0] for each in captures_of(written("a.warc", data)) if not isinstance(each, Skipped)
        )
    for capture in Timeline(captures).all(PICTURE):
        assert_text(capture.url)
        try:
            fetch(capture.where)
        except PictureError as error:
            assert "has changed" not in str(error)


def tarred(members):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w") as tar:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return file.getvalue().rstrip(b"\0") + bytes(2048)


def with_checksums(data):
    """Or hardly any spoiled header would be read."""
    data = bytearray(data)
    for at in range(0, len(data) - 511, 512):
        if data[at + 257 : at + 262] == b"ustar":
            data[at + 148 : at + 156] = b" " * 8
            data[at + 148 : at + 155] = b"%06o\0" % sum(data[at : at + 512])
    return bytes(data)


@target(
    tarred({"1.png": DOT, "1.json": b'{"caption":"a cat","width":4}', "é.txt": b"a dog", "é.png": DOT}),
    words="x|g|L|S|77777777777|-0000001000|size|path|GNU.sparse.map",
)
def shard(data):
    for sample in read_shard(written("0.tar", with_checksums(data))).samples:
        assert len(fetch(sample.origin)) <= len(data) and ".." not in sample.name.split("/")
        assert_cells(sample.cells)


def check_description(said):
    texts = [text for each in said.texts.values() for text in each]
    assert_text(*texts, *said.fields.values())
    assert all(0 < len(text) <= 5 * MAX_TEXT_CHARS for text in texts)
    assert not said.date or said.date[0] <= said.date[1]


XMP = """<?xml version="1.0" encoding="UTF-8"?><x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description
xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:p="http://ns.adobe.com/photoshop/1.0/"
p:DateCreated="2020-03">
<dc:title><rdf:Alt><rdf:li xml:lang="x-default">A cat</rdf:li></rdf:Alt></dc:title>
</rdf:Description></rdf:RDF></x:xmpmeta>"""


@target(XMP, words="utf-7|utf-16|hex|idna|<rdf:li>|<a/>|<!DOCTYPE a [<!ENTITY b 'c'>]>|&b;|IMG_|DIGITAL ")
def xmp(data):
    check_description(read_sidecars([written("a.xmp", data)], None, [])[0])


@target('{"description":"A cat","people":[{"name":"Tom"}],"photoTakenTime":{"timestamp":"1583020800"}}')
def sidecars(data):
    check_description(read_sidecars([written("a.json", data), written("a.txt", data)], None, [])[0])


def check_picture(data):
    with patch.object(Image, "MAX_IMAGE_PIXELS"), warnings.catch_warnings(action="ignore"):  # as in a decoder
        decoded = decode(data, most_pixels=4 * 10**6)
    assert decoded.image.mode == "RGB" and max(decoded.image.size) <= 1024
    assert min(decoded.width, decoded.height) >= 1
    check_description(decoded.embedded)
    return decoded


PHOTO, COPY = (
    encoded(Image.new("L", size, 99).convert("RGB"), "JPEG") for size in [(2048, 256), (1024, 128)]
)
MPF = (
    b"II*\0\x08\0\0\0\x03\0"
    + struct.pack("<HHI4sHHIIHHII4x", 0xB000, 7, 4, b"0100", 0xB001, 4, 1, 2, 0xB002, 7, 32, 50)
    + struct.pack("<III4xIII4x", 0x030000, len(PHOTO) + 90, 0, 0x010002, len(COPY), len(PHOTO) + 80)
)


@target(MPF)
def mpf(data):
    """Whatever its table says, the photo is kept."""
    table = b"\xff\xe2\0\x58MPF\0" + data[: len(MPF)].ljust(len(MPF), b"\0")
    try:
        decoded = check_picture(PHOTO[:2] + table + PHOTO[2:] + COPY)
    except PictureError as error:
        raise AssertionError("the photo was lost") from error
    assert (decoded.width, decoded.height) == (2048, 256)


@target(
    '<svg width="9px" viewBox="0 0 400 4"><title>A</title><use href="#a"/><rect id="a" width="9"/></svg>',
    words="cm|data:image/png;base64,|<g>|<!--|<?",
)
def svg(data):
    if not re.search(rb"<(?!/?(svg|title|use|rect|g)\b)\w", data):  # the rest is the renderer's affair
        check_picture(data)
