"""Crawling servers that misbehave, and pages that point where they should not."""

import gzip
import socket
import struct
import time

import pytest

from intently import Index
from intently.core.errors import PictureError
from intently.sources.fetch import fetch
from intently.sources.network.download import download
from intently.sources.web.crawl import client, documents, pace
from websites import own_web, page, picture, reasons, reply, shown


@pytest.fixture
def web(monkeypatch):
    with own_web(monkeypatch) as web:
        yield web


def hosts(web):
    return {each.host for each in web.log}


def test_a_public_page_leads_to_no_private_address(web, index):
    inner, cdn = web.url("", "inner.test"), web.url("", "cdn.public.test")
    web.routes |= {
        "public.test/robots.txt": f"Sitemap: {inner}/map.xml".encode(),
        "cdn.public.test/robots.txt": reply(302, Location=f"{inner}/robots.txt"),
        "/": page(
            "a.png", f"{inner}/b.png", web.url("/c.png"), "to.png", f"{cdn}/d.png", links=[inner, "to"]
        ),
        "/to.png": reply(302, Location=f"{inner}/e.png"),
        "/to": reply(302, Location=inner),
    }
    said = reasons(index.add(web.url("/", "public.test")))
    assert hosts(web) == {"public.test", "cdn.public.test"} and shown(index) == ["a.png"]
    assert all(
        "no public address" in said[path] for path in ("/b.png", "/c.png", "/to.png", "/d.png", "/map.xml")
    )


def test_a_named_host_is_trusted_on_its_own_port_only(web, index, site):
    web.routes["/"] = page("a.png", f"{site[1]}/b.png")
    assert "no public address" in reasons(index.add(web.url()))["/b.png"]


def test_a_public_site_cannot_turn_its_name_to_a_private_address(web, index):
    def turn(request):
        web.private.add("public.test")
        request.reply(200, page("a.png"))

    web.routes["/"] = turn
    assert "no public address" in reasons(index.add(web.url("/", "public.test")))["/a.png"]
    assert "/a.png" not in web.paths()


def test_the_owner_can_allow_a_private_host(web, tmp_path, encoder):
    web.routes["/"] = page(web.url("/a.png", "inner.test"))
    for allowed in (["inner.test"], []):  # it is remembered
        with Index(tmp_path / "i", model=encoder, allowed_hosts=allowed) as index:
            assert not index.add(web.url()).skipped
            assert fetch(index.search("red")[0].places[0].origin)


def test_a_bare_origin_is_fetched_politely_and_from_public_addresses_only(web):
    web.routes |= {"/robots.txt": b"User-agent: *\nDisallow: /no", "/a.png": picture()}
    assert fetch(f"crawl:{web.url('/a.png', 'public.test')}") == picture()
    with pytest.raises(PictureError, match=r"robots\.txt forbids"):
        fetch(f"crawl:{web.url('/no.png', 'public.test')}")
    for url in (web.url("/a.png"), web.url("/a.png allowed=inner.test", "inner.test")):
        with pytest.raises(PictureError, match="no public address"):
            fetch(f"crawl:{url}")
    assert web.paths() == ["/robots.txt", "/a.png"]


def test_a_manifests_public_url_cannot_redirect_to_a_private_one(web):
    web.routes |= {
        f"/to-{name}": reply(302, Location=web.url("/a.png", name)) for name in ("in.test", "public.test")
    }
    with pytest.raises(PictureError, match="no public address"):
        download(web.url("/to-in.test", "public.test"))
    assert "in.test" not in hosts(web)
    assert download(web.url("/to-public.test", "a.public.test")) == download(web.url("/to-in.test"))


def test_a_proxy_gets_only_the_hosts_that_the_owner_chose(web, index, monkeypatch):
    monkeypatch.setenv("http_proxy", web.url(""))
    start = web.url("/", "public.test")
    web.routes[start] = page("a.png", web.url("/b.png", "cdn.public.test"), web.url("/c.png", "inner.test"))
    index.add(start)
    assert shown(index) == ["a.png", "b.png"]
    assert {(each.host, each.path.startswith("http:")) for each in web.log} == {
        ("public.test", True),
        ("cdn.public.test", False),
    }


def stall(request):
    request.connection.recv(1)  # until the crawler hangs up


def reset(request):
    request.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    request.connection.close()


def stream(start, piece, pause=0.0):
    def handle(request):
        request.wfile.write(b"HTTP/1.0 200 OK\r\n" + start)
        while True:
            request.wfile.write(piece)
            time.sleep(pause)

    return handle


def test_a_crawl_reports_each_failure_and_keeps_the_rest(web, index, monkeypatch):
    monkeypatch.setattr(client, "SILENCE_SECONDS", 1)
    monkeypatch.setattr(client, "DOWNLOAD_SECONDS", 2)
    monkeypatch.setattr(documents, "MAX_PAGE_BYTES", 1 << 20)
    monkeypatch.setattr(documents, "MAX_PICTURE_BYTES", 1 << 20)
    expected = {}
    for suffix, body in (("", page()), (".png", picture())):
        troubles = {
            "stall": (stall, "timed out"),
            "reset": (reset, "the download failed"),
            "loop": (reply(302, Location=f"/loop{suffix}"), "redirects without end"),
            "short": (reply(200, body, Content_Length=len(body) + 9), "without sending complete"),
            "huge": (reply(200, body + bytes(1 << 14), Content_Length=1 << 40), "limit of 1 MiB"),
            "endless": (stream(b"\r\n" + body, bytes(1 << 16)), "limit of 1 MiB"),
            "drip": (stream(b"\r\n" + body, b" ", 0.02), "took over 2 seconds"),
            "headers": (stream(b"X: ", b"x", 0.02), "took over 2 seconds"),
            "bomb": (
                reply(200, gzip.compress(body + bytes(1 << 24)), Content_Encoding="gzip"),
                "limit of 1 MiB",
            ),
            "unpacked": (reply(200, body, Content_Encoding="gzip"), "compression is damaged"),
            "cut": (reply(200, gzip.compress(body)[:-12], Content_Encoding="gzip"), "ends too soon"),
            "busy": (reply(503, Retry_After=0), "503"),
            "cached": (reply(304), "304"),
            "garbage": (lambda request: request.wfile.write(b"hello\r\n\r\n"), "the download failed"),
        }
        web.routes |= {f"/{name}{suffix}": route for name, (route, _) in troubles.items()}
        expected |= {f"/{name}{suffix}": reason for name, (_, reason) in troubles.items()}
    expected |= {"/text.png": "not a picture", "/file.png": "not a web address"}
    pictures = [path for path in expected if path.endswith(".png")]
    web.routes |= {
        "/": page(*pictures, "typed.png", links=[*(expected.keys() - pictures), "good"]),
        "/text.png": reply(200, page(), Content_Type="image/png"),
        "/file.png": reply(302, Location="file:///absent.png"),
        "/typed.png": reply(200, picture(), Content_Type="text/html"),
        "/good": reply(200, gzip.compress(page("a.png")), Content_Type="image/png", Content_Encoding="gzip"),
    }
    said = reasons(index.add(web.url()))
    assert said.keys() == expected.keys()
    assert not {path: said[path] for path in said if expected[path] not in said[path]}
    assert shown(index) == ["a.png", "typed.png"]


def test_a_host_that_keeps_stalling_is_given_up(web, index, monkeypatch):
    monkeypatch.setattr(client, "SILENCE_SECONDS", 0.5)
    monkeypatch.setattr(pace, "_MOST_STALLS", 2)
    web.routes["/"], web.otherwise = page(links=range(40)), lambda path: stall
    assert len(index.add(web.url()).skipped) == 40 and len(web.log) < 12
