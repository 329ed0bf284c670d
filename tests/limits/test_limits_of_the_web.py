"""The stated limits on pages, crawls and archives."""

import gzip
from contextlib import contextmanager

import pytest

from caps import MIB, capped, index_in, padded, refused
from intently.sources.fetch import fetch
from intently.sources.web.crawl.listings import read_listing
from intently.sources.web.pages.extraction import read_page
from intently.sources.web.warc.captures import captures_of
from warcs import http, image, record, write
from websites import own_web, page, reasons, reply, shown

pytestmark = pytest.mark.slow

LAST = b'<img src="last.jpg">'


def pictures_on(data):
    read = read_page("https://example.org/", data)
    return [each.urls[0].rpartition("/")[2] for each in read.mentions], read.is_cut


def packed(start, size):
    """Filled up with spaces, and quick to make."""
    rest = size - len(start)
    return gzip.compress(start + b" " * (rest % MIB)) + gzip.compress(b" " * MIB) * (rest // MIB)


@capped(mib=1024)
def test_a_page_of_64_mib():
    data = LAST.rjust(64 * MIB, b"a")
    assert pictures_on(data) == (["last.jpg"], False) and pictures_on(b"a" + data) == ([], True)


@capped()
def test_a_pages_tags_and_pictures():
    assert pictures_on(b"<br>" * 199_999 + LAST) == (["last.jpg"], False)
    assert pictures_on(b"<br>" * 200_000 + LAST) == ([], True)
    found, is_cut = pictures_on(b"".join(b"<img src=%d.jpg>" % number for number in range(20_001)))
    assert is_cut and found == [f"{number}.jpg" for number in range(20_000)]


@capped()
def test_a_tags_attributes_texts_and_urls():
    def tag(others):
        return (
            b"a" * 50_000 + b"<img " + b"".join(b"a%d " % number for number in range(others)) + b"src=a.jpg>"
        )

    assert [pictures_on(tag(others))[0] for others in (499, 500, 200_000)] == [["a.jpg"], [], []]
    urls = ("https://example.org/a.jpg?".ljust(length, "a") for length in (8192, 8193))
    data = "".join(f'<img src="{url}" alt="{"a" * 1001}">' for url in urls).encode()
    [mention] = read_page("https://example.org/", data).mentions
    assert len(mention.urls[0]) == 8192 and mention.texts["alt"] == ["a" * 1000]


@capped(mib=1024)
def test_an_archives_pages_and_pictures(tmp_path):
    def read(body, kind):
        block = http(gzip.compress(body, 1), kind, Content_Encoding="gzip")
        return next(captures_of(str(write(tmp_path / "a.warc", record("/a", block)))))

    assert len(read(LAST.ljust(64 * MIB), "text/html")[1].mentions) == 1
    assert "64 MiB" in read(LAST.ljust(64 * MIB + 1), "text/html").reason
    assert len(fetch(read(padded(256 * MIB), "image/png")[0].where)) == 256 * MIB
    origin = read(padded(256 * MIB + 1), "image/png")[0].where
    with refused("256 MiB"):
        fetch(origin)


@capped()
def test_a_records_headers(tmp_path):
    index, long = index_in(tmp_path), (record("/", b"", "metadata", Note="a" * n) for n in (MIB - 300, MIB))
    report = index.add(write(tmp_path / "a.warc", next(long), image("a"), next(long), image("b")), ocr=False)
    assert shown(index) == ["a.png"] and "1 MiB" in report.warnings[0]


@contextmanager
def crawling(folder):
    with pytest.MonkeyPatch.context() as patch, own_web(patch) as web:
        yield index_in(folder), web


@capped(mib=1024)
def test_a_crawls_pages_pictures_and_lists(tmp_path):
    with crawling(tmp_path) as (index, web):
        kinds = {16: page("a.png"), 64: web.url("/b.png").encode() + b"\n", 128: padded(0)}
        for mib, start in kinds.items():
            for more in (0, 1):
                web.routes[f"/{mib}-{more}"] = reply(
                    200, packed(start, mib * MIB + more), Content_Encoding="gzip"
                )
        (urls := tmp_path / "a.urls").write_text("\n".join(map(web.url, web.routes)))
        report = index.add(urls, ocr=False)
        assert reasons(report) == {f"/{mib}-1": f"larger than the limit of {mib} MiB" for mib in kinds}
        assert shown(index) == ["128-0", "a.png", "b.png"]


@capped()
def test_robots_rules_links_and_redirects(tmp_path):
    with crawling(tmp_path) as (index, web):
        rules = b"User-agent: *\n#".ljust((512 << 10) - 14) + b"\nDisallow: /b\nDisallow: /c\n"
        long = [web.url("/page?").ljust(length, "a") for length in (2000, 2001)]
        web.routes = {"/robots.txt": rules, "/": page("b.png", "c.png", links=[*long, "/10", "/11"])}
        web.routes |= {f"/{n}": reply(302, Location=f"/{n - 1}") for n in range(1, 12)} | {
            "/0": page("a.png")
        }
        report = index.add(web.url(), ocr=False)
        assert shown(index) == ["a.png", "c.png"] and "10 " in reasons(report)["/11"]
        assert "/10" not in reasons(report)
        assert [len(web.url(path)) for path in web.paths() if "?" in path] == [2000]


@capped()
def test_a_chain_without_pictures(tmp_path):
    with crawling(tmp_path) as (index, web):
        web.routes = {"/": page("a.png", links=["/1"])} | {
            f"/{n}": page(links=[f"/{n + 1}"]) for n in range(99)
        }
        report = index.add(web.url(), ocr=False)
        assert "50 pages" in report.warnings[0] and "/50" in web.paths() and "/53" not in web.paths()


@capped()
def test_sitemaps(tmp_path):
    def nested(depth):
        return b"<urlset>" + b"<a>" * (depth - 1) + b"</a>" * (depth - 1) + b"</urlset>"

    assert read_listing(nested(20), "a").is_sitemap
    with refused("20 deep"):
        read_listing(nested(21), "a")
    with refused("64 MiB"):
        read_listing(packed(b"<urlset>", 4096 * MIB), "a")
    with crawling(tmp_path) as (index, web):
        entries = "".join(f"<sitemap><loc>/{number}.xml</loc></sitemap>" for number in range(1001))
        web.routes["/all.xml"] = f"<sitemapindex>{entries}</sitemapindex>".encode()
        web.routes["/999.xml"] = b"<urlset><url><loc>/a.png</loc></url></urlset>"
        report = index.add(web.url("/all.xml"), ocr=False)
        assert shown(index) == ["a.png"] and "/1000.xml" not in web.paths()
        assert any("1,000 sitemaps" in each for each in report.warnings)
