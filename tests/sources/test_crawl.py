"""Crawling a site, and coming back to it."""

import time
from email.utils import formatdate

import pytest

from intently import Index, __version__
from intently.core.errors import SourceError
from intently.sources.fetch import fetch
from intently.sources.web.crawl import client, spool
from websites import own_web, page, picture, reasons, reply, shown


@pytest.fixture
def web(monkeypatch):
    with own_web(monkeypatch) as web:
        yield web


@pytest.fixture
def pair(web):
    web.routes |= {"/": page("a.png", links=["next"]), "/next": page("b.png")}
    return web


def test_it_stays_below_its_folder_and_asks_for_each_url_once(web, index):
    elsewhere, cdn = web.url("/docs/away", "other.public.test"), web.url("/cdn.png", "cdn.public.test")
    web.routes |= {
        "/docs": reply(301, Location="/docs/"),
        "/docs/": page(
            "/a.png", cdn, links=["sub/p#x", "sub/p", "/up", "/docs2/", elsewhere, "out", "x.pdf"]
        ),
        "/docs/sub/p": page("/a.png", "b.png", links=["../"]),
        "/docs/out": reply(302, Location=elsewhere),
    }
    report = index.add(web.url("/docs"))
    assert shown(index) == ["a.png", "b.png", "cdn.png"]
    assert sorted(path for path in web.paths() if path != "/robots.txt") == [
        *("/a.png", "/cdn.png", "/docs", "/docs/", "/docs/out", "/docs/sub/b.png", "/docs/sub/p")
    ]
    assert reasons(report) == {"/docs/out": f"it redirects out of the crawl, to {elsewhere}"}
    assert {each.headers["User-Agent"] for each in web.log} == {f"Intently/{__version__}"}
    [hit] = [hit for hit in index.search("red") if hit.location.endswith("/a.png")]
    assert {place.link for place in hit.places} == {web.url("/docs/"), web.url("/docs/sub/p")}


def test_the_starts_redirect_names_the_site(web, index):
    web.routes |= {
        "public.test/": reply(301, Location=web.url("/en/", "www.public.test")),
        "www.public.test/en/": page("/a.png", links=[web.url("/de/", "public.test")]),
        "www.public.test/de/": page("/b.png"),
    }
    index.add(web.url("/", "public.test"))
    assert shown(index) == ["a.png", "b.png"]


def test_robots_txt_binds_pages_pictures_and_redirects_on_each_host(web, index):
    hosts = {name: web.url("", f"{name}.public.test") for name in ("strict", "broken", "shut")}
    web.routes |= {
        "127.0.0.1/robots.txt": b"\xef\xbb\xbfUser-agent: intently\nDisallow: /no\n"
        b"User-agent: *\nDisallow: /",
        "strict.public.test/robots.txt": b"User-agent: *\nDisallow: /*.png$",
        "broken.public.test/robots.txt": reply(500),
        "shut.public.test/robots.txt": reply(403),
        "/": page(
            "a.png", "no.png", *(f"{url}/{name}.png" for name, url in hosts.items()), links=["no", "to"]
        ),
        "/to": reply(302, Location="/nowhere"),
    }
    said = reasons(index.add(web.url()))
    assert shown(index) == ["a.png", "shut.png"]
    assert "500" in said.pop("/broken.png")
    assert said == dict.fromkeys(["/no", "/no.png", "/strict.png", "/to"], "robots.txt forbids it")
    assert set(web.paths()) == {"/robots.txt", "/", "/to", "/a.png", "/shut.png"}


def test_the_robots_header_binds_pages_and_pictures(web, index):
    web.routes |= {
        "/": page("a.png", "b.png", links=["p"]),
        "/p": reply(200, page("c.png"), X_Robots_Tag="noimageindex"),
        "/a.png": reply(200, picture(), X_Robots_Tag="otherbot: noindex"),
    }
    index.add(web.url())
    assert shown(index) == ["a.png", "b.png"]

    def barred(request):
        status = 304 if request.headers["If-None-Match"] else 200
        reply(status, picture() if status == 200 else b"", X_Robots_Tag="noindex")(request)

    web.routes["/b.png"] = barred
    assert "X-Robots-Tag" in reasons(index.add(web.url()))["/b.png"]
    assert shown(index) == ["a.png"]


@pytest.mark.parametrize("how", ["option", "crawl-delay", "public"])
def test_requests_to_a_host_are_spaced(web, index, monkeypatch, how):
    web.routes["/"] = page(*(f"{number}.png" for number in range(6)))
    if how == "crawl-delay":
        web.routes["/robots.txt"] = b"User-agent: *\nCrawl-delay: 0.1"
    monkeypatch.setattr(client, "DEFAULT_RATE", 10 if how == "public" else 1000)
    began = time.monotonic()
    index.add(
        web.url("/", "public.test" if how == "public" else "127.0.0.1"), rate=10 if how == "option" else None
    )
    assert len(web.log) == 8 and web.log[-1].at - began >= 0.7


@pytest.mark.parametrize("is_date", [False, True])
def test_retry_after_is_waited_for(pair, index, is_date):
    def busy(request):
        pair.routes["/next"] = page("b.png")
        reply(429, Retry_After=formatdate(time.time() + 2, usegmt=True) if is_date else 1)(request)

    pair.routes["/next"] = busy
    assert not index.add(pair.url()).skipped and shown(index) == ["a.png", "b.png"]
    first, second = (each.at for each in pair.log if each.path == "/next")
    assert second - first > 0.9


def test_a_long_retry_after_ends_the_visit_and_loses_nothing(pair, index):
    index.add(pair.url())
    pair.routes["/next"] = reply(503, Retry_After=86400)
    assert "pause of 86400 seconds" in reasons(index.add(pair.url()))["/a.png"]
    assert pair.paths()[-1] == "/next" and shown(index) == ["a.png", "b.png"]


def test_a_revisit_downloads_only_what_changed(pair, index):
    index.add(pair.url())
    pair.log.clear()
    report = index.add(pair.url())
    assert (report.unchanged, report.updated, pair.paths(200), len(pair.paths(304))) == (2, 0, [], 4)
    pair.routes["/b.png"] = picture("blue")
    assert index.add(pair.url()).embedded == 1 and pair.paths(200) == ["/b.png"]
    assert index.search("blue")[0].is_match and index.status().pictures == 2


def test_a_change_shows_without_validators_too(pair, index):
    pair.routes["/b.png"] = reply(200, picture("red"))
    index.add(pair.url())
    assert index.add(pair.url()).unchanged == 2
    pair.routes["/b.png"] = reply(200, picture("blue"))
    assert index.add(pair.url()).embedded == 1


@pytest.mark.parametrize("path", ["/next", "/b.png"])
@pytest.mark.parametrize(("status", "stays"), [(404, False), (410, False), (500, True), (403, True)])
def test_what_is_deleted_goes_and_what_fails_stays(pair, index, path, status, stays):
    index.add(pair.url())
    pair.routes[path] = reply(status)
    assert str(status) in reasons(index.add(pair.url()))[path]
    assert shown(index) == ["a.png", "b.png"][: 1 + stays]


@pytest.mark.parametrize("trouble", ["down", "gone", "robots", "sign-in", "notice"])
def test_a_site_that_fails_keeps_all_that_it_had(pair, index, trouble):
    index.add(pair.url())
    pair.routes |= {
        "down": {"/": reply(502)},
        "gone": {"/": reply(404), "/next": reply(404)},
        "notice": {"/": b"Back soon"},
        "robots": {"/robots.txt": reply(503)},
        "sign-in": {"/": reply(302, Location=pair.url("/in", "id.public.test")), "/in": page()},
    }[trouble]
    for _ in range(2):
        report = index.add(pair.url())
        assert report.unchanged == 2 and f"intently remove {pair.url()}" in report.warnings[0]


def test_a_site_that_now_forbids_crawling_is_removed(pair, index):
    index.add(pair.url())
    pair.routes["/robots.txt"] = b"User-agent: *\nDisallow: /"
    assert index.add(pair.url()).removed == 2


def test_an_interrupted_crawl_goes_on_where_it_was(web, tmp_path, encoder):
    web.otherwise = lambda path: page(f"{path}p.png", links=[f"{path}x"] if len(path) < 6 else [])

    def interrupt(progress):
        if progress.task == "Crawling pages" and progress.done == 3:
            raise KeyboardInterrupt

    with Index(tmp_path / "i", model=encoder, progress=interrupt) as index, pytest.raises(KeyboardInterrupt):
        index.add(web.url())
    with Index(tmp_path / "i", model=encoder) as index:
        assert index.add(web.url()).embedded == 6
    asked = [path for path in web.paths() if path != "/robots.txt"]
    assert len(asked) == len(set(asked)) == 12


def test_the_most_pages_are_remembered(web, index):
    web.otherwise = lambda path: page(f"{path}p.png", links=[f"{path}x", f"{path}y"])
    for options in ({"max_pages": 4}, {}):
        assert "--max-pages" in index.add(web.url(), **options).warnings[0] and len(shown(index)) == 4


def test_traps_end(web, index):
    def endless(path):
        if path.startswith("/day/"):
            return page(links=[str(int(path[5:]) + 1)])
        session = f"{len(web.log):032}"
        return page(
            "a.png", links=[f"/p?id=1&sid={session}", f"/p;jsessionid={session}?id=1", "/day/0", "x" * 3000]
        )

    web.otherwise = endless
    assert "no new picture" in index.add(web.url()).warnings[0]
    assert [path for path in web.paths() if path[:2] in ("/p", "/x")] == ["/p?id=1"] and len(web.log) < 60


def test_pictures_are_fetched_again_through_their_origins(pair, index, monkeypatch):
    monkeypatch.setattr(spool, "_MOST_BYTES", 0)
    pair.routes["/a.png"] = picture("blue")
    assert index.add(pair.url()).embedded == 2
    assert fetch(index.search("blue")[0].places[0].origin) == picture("blue")


def test_a_picture_that_is_missing_gives_way_to_its_next_size(web, index):
    web.routes |= {"/": b'<html><a href="large.png"><img src="small.png"></a>', "/large.png": reply(404)}
    index.add(web.url())
    assert shown(index) == ["small.png"]


@pytest.mark.parametrize(
    ("path", "options", "reason"),
    [
        ("/absent", {}, "404"),
        ("/no", {}, "robots.txt forbids"),
        ("/other", {}, "not a page"),
        ("/", {"rate": 0}, "above 0"),
        ("/", {"max_pages": 0}, "1 or more"),
    ],
)
def test_a_bad_start_is_an_error_and_no_source(pair, index, path, options, reason):
    pair.routes |= {"/robots.txt": b"User-agent: *\nDisallow: /no", "/other": b"%PDF-1.4"}
    with pytest.raises(SourceError, match=reason):
        index.add(pair.url(path), **options)
    assert not index.status().sources


@pytest.mark.parametrize(
    "url", ["http://", "http://[bad/", "http://a b/\udce9", "http://me:secret@public.test/"]
)
def test_a_bad_url_is_an_error(web, index, url):
    with pytest.raises(SourceError) as error:
        index.add(url)
    assert "secret" not in str(error.value)
