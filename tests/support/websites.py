"""A web of the tests' own. Every name leads, through a stand-in resolver, to one server on loopback."""

import socket
import time
import zlib
from contextlib import contextmanager
from functools import cache
from pathlib import PurePosixPath
from types import SimpleNamespace

from helpers import drawn, encoded
from intently.sources.network import addresses
from intently.sources.web.crawl import client, pace, permits, robots
from serving import answering

# The guard's look-ups get this for names that end in `public.test`. Every connection ends at the server.
PUBLIC = "127.0.0.2"


@cache
def picture(colour="red", mark=0):
    return encoded(drawn(colour, size=(160, 160), mark=mark))


def page(*pictures, links=(), head=""):
    tags = [f'<p><img src="{each}" alt="a picture"></p>' for each in pictures]
    tags += [f'<a href="{each}">more</a>' for each in links]
    return f"<!doctype html><html><head>{head}</head><body>{''.join(tags)}</body></html>".encode()


class Web:
    """`routes` has, by path or by host and path, a body or a handler. Other `.png` paths have a picture."""

    def __init__(self):
        self.routes, self.log, self.private = {}, [], set()
        self.otherwise = None

    def url(self, path="/", host="127.0.0.1"):
        return f"http://{host}:{self.port}{path}"

    def paths(self, status=None):
        return [each.path for each in self.log if status in (None, each.status)]

    def handle(self, request):
        host, path = request.headers["Host"].rpartition(":")[0], request.path
        entry = SimpleNamespace(host=host, path=path, headers=request.headers, at=time.monotonic(), status=0)
        self.log.append(entry)
        route = self.routes.get(host + path, self.routes.get(path))
        if route is None and path.endswith(".png"):
            route = picture(mark=zlib.crc32(path.encode()) >> 8)
        if route is None and self.otherwise and path != "/robots.txt":
            route = self.otherwise(path)
        if callable(route):
            return route(request)
        tag = f'"{zlib.crc32(route or b"")}"'
        entry.status = 404 if route is None else 304 if request.headers["If-None-Match"] == tag else 200
        return request.reply(entry.status, route if entry.status == 200 else b"", ETag=tag)


def reply(status, body=b"", **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return lambda request: request.reply(status, body, **named)


@contextmanager
def own_web(monkeypatch):
    web, real = Web(), socket.getaddrinfo

    def resolve(host, port, *rest, **options):
        is_public = port is None and host.endswith("public.test") and host not in web.private
        return real(PUBLIC if is_public else "127.0.0.1", port, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    monkeypatch.setattr(addresses, "is_public", lambda address: str(address) == PUBLIC)
    monkeypatch.setattr(client, "DEFAULT_RATE", 1000.0)
    monkeypatch.setattr(permits, "_seen_public", set())
    for name in ("http", "https", "all", "no"):
        monkeypatch.delenv(f"{name}_proxy", raising=False)
        monkeypatch.delenv(f"{name.upper()}_PROXY", raising=False)
    pace.pace_of.cache_clear(), robots.robots_of.cache_clear()
    with answering(web.handle) as web.port:
        yield web


def shown(index):
    """The file names of all places."""
    hits = index.search("red", limit=1000)
    return sorted({PurePosixPath(place.location).name for hit in hits for place in hit.places})


def reasons(report):
    return {"/" + each.location.split("/", 3)[-1]: each.reason for each in report.skipped}
