"""Sitemaps, and lists of URLs."""

import gzip

import pytest

from intently.core.errors import SourceError
from websites import own_web, page, reasons, shown


@pytest.fixture
def web(monkeypatch):
    with own_web(monkeypatch) as web:
        web.routes |= {"/one": page("1.png", links=["two"]), "/two": page("2.png")}
        yield web


def sitemap(*urls, root="urlset", images=""):
    tag = "url" if root == "urlset" else "sitemap"
    entries = "".join(f"<{tag}><loc>\n {url} </loc>{images}</{tag}>" for url in urls)
    spaces = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:image="urn:image"'
    return f'\n<?xml version="1.0"?><!-- <by> a tool --><{root} {spaces}>{entries}</{root}>'.encode()


@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_a_lists_pages_are_read_but_not_followed(web, index, tmp_path, encoding, end):
    lines = ["# café", "URL", "", f" {web.url('/one')}  # why", f'"{web.url("/my logo.png", "inner.test")}"']
    (path := tmp_path / "urls.txt").write_bytes(end.join(lines).encode(encoding))
    report = index.add(path)
    assert shown(index) == ["1.png", "my%20logo.png"] and web.paths().count("/my%20logo.png") == 1
    assert [(each.location[-6:], each.reason) for each in report.skipped] == [("line 2", "not a URL: 'URL'")]
    path.write_text(web.url("/one"))
    assert index.add(path).removed == 1
    path.write_text("")
    with pytest.raises(SourceError, match="lists no URL"):
        index.add(path)
    assert shown(index) == ["1.png"]


def test_other_text_and_xml_files_are_not_crawled(web, index, photos):
    (photos / "notes.txt").write_bytes(f"Caf\xe9\nSee\n{web.url('/one')}\n".encode("latin-1"))
    (photos / "data.xml").write_text(f"<data><urlset><url><loc>{web.url('/one')}</loc></url></urlset></data>")
    index.add(*photos.iterdir())
    assert not web.log


def test_a_pictures_url_or_a_remote_list_can_be_added(web, index):
    web.routes["/list"] = web.url("/two").encode()
    index.add(web.url("/harbour.png"), web.url("/list"))
    assert shown(index) == ["2.png", "harbour.png"]
    assert index.search("harbour")[0].location == web.url("/harbour.png")


@pytest.mark.parametrize("how", ["url", "file", "robots"])
def test_sitemaps_with_indexes_gzip_and_images(web, index, tmp_path, how):
    def image(name):
        texts = "<image:caption>A <![CDATA[lighthouse]]></image:caption><image:title>Dusk</image:title>"
        return f"<image:image><image:loc>{web.url(name)}</image:loc>{texts}</image:image>"

    maps = sitemap(*map(web.url, ["/a.xml.gz", "/b.xml", "/index.xml", "/lost.xml"]), root="sitemapindex")
    web.routes |= {
        "/": page(),
        "/robots.txt": f"Sitemap: {web.url('/index.xml')}".encode(),
        "/index.xml": maps,
        "/a.xml.gz": gzip.compress(sitemap(web.url("/one"), images=image("/listed.png"))),
        "/b.xml": sitemap(web.url("/hidden"), images=image("/hidden.png")),
        "/hidden": page(head='<meta name="robots" content="noimageindex">'),
    }
    (tmp_path / "map.xml.gz").write_bytes(gzip.compress(maps))
    start = {"url": web.url("/index.xml"), "file": tmp_path / "map.xml.gz", "robots": web.url()}[how]
    assert list(reasons(index.add(start))) == ["/lost.xml"]
    assert shown(index) == ["1.png", *["2.png"] * (how == "robots"), "listed.png"]
    for word in ("lighthouse", "dusk"):
        hit = index.search(word)[0]
        assert (hit.location, hit.places[0].link) == (web.url("/listed.png"), web.url("/one"))
    assert index.add(start).updated == 0


def test_a_sites_sitemap_speaks_only_for_that_site(web, index):
    web.routes["/map"] = sitemap(web.url("/one"), web.url("/two", "other.public.test"))
    assert "left out" in index.add(web.url("/map")).warnings[0] and shown(index) == ["1.png"]


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"<urlset><url>", "not a valid sitemap"),
        (b'<!DOCTYPE urlset [<!ENTITY a "b">]><urlset/>', "entities"),
        (b"<urlset>" + b"<a>" * 100, "nested"),
        (gzip.compress(b"<urlset>" + b" " * (65 << 20), 1), "limit of 64 MiB"),
    ],
    ids=["cut", "entities", "deep", "bomb"],
)
def test_a_bad_sitemap_is_refused(index, tmp_path, data, reason):
    (tmp_path / "map.xml").write_bytes(data)
    with pytest.raises(SourceError, match=reason):
        index.add(tmp_path / "map.xml")
