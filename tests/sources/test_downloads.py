"""Callers' URLs. Every name leads, through a stand-in resolver, to a server of the test's own on loopback."""

import socket
import time
from ipaddress import ip_address

import pytest

from helpers import ColourEncoder, drawn, encoded
from intently import Index
from intently.core.errors import PictureError
from intently.sources.network import addresses, download
from intently.sources.network.addresses import is_public
from intently.sources.network.download import download_public
from serving import answering

RED = encoded(drawn())


@pytest.fixture
def lookups(monkeypatch):
    asked, real = [], socket.getaddrinfo

    def resolve(host, port, *rest, **options):
        asked.append(host)
        if host.endswith("missing.test"):
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return real("127.0.0.1", port, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    return asked


@pytest.fixture
def web(lookups):
    """The port of a server, and the requests that reached it."""
    reached = []

    def handle(request):
        reached.append((request.headers["Host"], request.path))
        _, action, rest = f"{request.path}/".split("/", 2)
        if action == "to":
            request.reply(302, Location=rest[:-1])
        elif action == "loop":
            request.reply(302, Location="/loop")
        elif action == "absent":
            request.reply(404)
        elif action == "huge":
            request.reply(200, RED + bytes(1 << 14), **{"Content-Length": 1 << 40})
        elif action in ("endless", "endless-redirect", "drip", "drip-headers"):
            status = b"302 Found\r\nLocation: /a.png" if action == "endless-redirect" else b"200 OK"
            request.wfile.write(
                b"HTTP/1.0 " + status + (b"\r\nX: " if "headers" in action else b"\r\n\r\n" + RED)
            )
            while True:
                request.wfile.write(b"x" if "drip" in action else bytes(1 << 16))
                time.sleep(0.02 * ("drip" in action))
        else:
            request.reply(200, RED)

    with answering(handle) as port:
        yield port, reached


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "127.9.9.9", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.7.7"),
        *("100.64.0.1", "192.0.0.9", "198.18.0.1", "224.0.0.1", "240.0.0.1", "255.255.255.255"),
        *("::", "::1", "fe80::1", "fc00::1", "fec0::1", "ff0e::1", "2001:db8::1", "::10.0.0.1"),
        *("::ffff:127.0.0.1", "64:ff9b::10.0.0.1", "64:ff9b:1::1", "2002:c0a8:101::", "2001::1"),
    ],
)
def test_private_addresses_are_known(address):
    assert not is_public(ip_address(address))


@pytest.mark.parametrize("address", ["93.184.215.14", "2606:2800:21f::1", "64:ff9b::93.184.215.14"])
def test_public_addresses_are_known(address):
    assert is_public(ip_address(address))


@pytest.mark.parametrize(
    "host", ["127.0.0.1", "localhost", "inner.test", "2130706433", "cdn.test@inner.test"]
)
def test_a_private_address_is_never_reached(web, host):
    port, reached = web
    with pytest.raises(PictureError, match="no public address"):
        download_public(f"http://{host}:{port}/a.png", ["cdn.test"])
    assert reached == []


def test_the_owner_can_allow_a_host_or_one_of_its_ports(web):
    port, reached = web
    for allowed in ("CDN.test", f"cdn.test:{port}"):
        assert download_public(f"http://cdn.test:{port}/a.png", [allowed]) == RED
    with pytest.raises(PictureError, match="no public address"):
        download_public(f"http://cdn.test:{port}/a.png", ["cdn.test:1", "test"])
    assert reached == [(f"cdn.test:{port}", "/a.png")] * 2


def test_every_redirect_is_checked(web):
    port, reached = web
    base = f"http://cdn.test:{port}"
    assert download_public(f"{base}/to/{base}/a.png", ["cdn.test"]) == RED
    with pytest.raises(PictureError, match=r"inner\.test has no public address"):
        download_public(f"{base}/to/{base}/to/http://inner.test:{port}/secret.png", ["cdn.test"])
    with pytest.raises(PictureError):
        download_public(f"{base}/to/file:///secret.png", ["cdn.test"])
    assert "/secret.png" not in [path for _, path in reached]


def test_a_name_is_looked_up_once_so_that_it_cannot_change_its_answer(web, lookups, monkeypatch):
    monkeypatch.setattr(addresses, "is_public", lambda address: True)
    assert download_public(f"http://shifty.test:{web[0]}/a.png", []) == RED
    assert lookups.count("shifty.test") == 1


def test_a_proxy_from_the_environment_is_not_used(web, monkeypatch):
    port, reached = web
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{port}")
    monkeypatch.setenv("no_proxy", "")
    with pytest.raises(PictureError, match="no public address"):
        download_public(f"http://inner.test:{port}/a.png", [])
    assert reached == []


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("absent", "answered 404"),
        ("loop", "redirects without end"),
        ("huge", "larger than the limit of 64 MiB"),
        ("endless", "larger than the limit of 64 MiB"),
        ("drip", "took over 0.3 seconds"),
        ("drip-headers", "took over 0.3 seconds"),
    ],
)
def test_a_bad_server_costs_a_bounded_time_and_memory(web, monkeypatch, path, reason):
    monkeypatch.setattr(download, "OUTSIDE_DOWNLOAD_SECONDS", 0.3 if "drip" in path else 60)
    with pytest.raises(PictureError, match=reason):
        download_public(f"http://cdn.test:{web[0]}/{path}", ["cdn.test"])


def test_a_redirects_body_is_not_read(web):
    assert download_public(f"http://cdn.test:{web[0]}/endless-redirect", ["cdn.test"]) == RED


@pytest.mark.parametrize(
    "url", ["http://", "http://missing.test/", "http://[bad/", "http://a b.missing.test/\0"]
)
def test_a_bad_url_is_a_pictures_error(lookups, url):
    with pytest.raises(PictureError):
        download_public(url, [])


def test_a_url_is_fetched_once_and_a_failure_is_not_retried_at_once(web, tmp_path):
    port, reached = web
    urls = [f"http://cdn.test:{port}/{name}" for name in ("absent", "a.png", "a.png")] + [
        f"http://inner.test:{port}/b"
    ]
    with Index(tmp_path / "index", model=ColourEncoder(), allowed_hosts=["cdn.test"]) as index:
        for _ in range(2):
            problems = [each.problem for each in index.rerank("red", urls)]
            assert "404" in problems[0] and problems[1:3] == [None, None] and "public" in problems[3]
    assert sorted(path for _, path in reached) == ["/a.png", "/absent"]
