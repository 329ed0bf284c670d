"""What holds across crawls, archives and saved sites."""

import base64
import ssl
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import PurePosixPath

import pytest
import trustme

import warcs
from helpers import ColourEncoder, drawn, encoded, matching
from intently import Index, IntentlyError
from intently.answers.files import original_of
from intently.sources.network import addresses
from websites import own_web, page, picture, shown


def svg(side, colour):
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {side} {side}">'
        f'<rect width="{side}" height="{side}" fill="{colour}"/></svg>'
    ).encode()


def framed(title, body, start=""):
    menu = "".join(f"<a href=/{name}>go</a>" for name in ("index.html", "birds/waders.html", "map.html"))
    return (
        f"{start}<!doctype html><title>{title} | Marsh</title><nav><img src=/logo.svg>{menu}</nav>"
        f"{body}<p><img src=/badge.png></p>"
    ).encode()


INLINE = base64.b64encode(encoded(drawn("lime", size=(60, 60)), "BMP")).decode()
FILES = {
    "index.html": framed(
        "Welcome", "<p>At dawn <a href=img/heron.png><img src=img/small.png alt=heron></a> it waits.</p>"
    ),
    "birds/waders.html": framed(
        "Waders",
        "<figure><img src=../img/stork.png><figcaption>A stork</figcaption></figure>"
        f"<p><img src=../star.svg><img src='data:image/bmp;base64,{INLINE}' alt=reeds></p>",
    ),
    # It starts as an SVG file with a long licence does.
    "map.html": framed("Paths", "<p><img src=map.svg title=paths></p>", f"<!-- {'licence ' * 2000} -->"),
    "map.svg": svg(300, "blue"),
    "star.svg": svg(24, "yellow"),
    "logo.svg": svg(200, "black"),
} | {
    f"{name}.png": picture(mark=n) for n, name in enumerate(("img/heron", "img/small", "img/stork", "badge"))
}


@pytest.fixture
def web(monkeypatch):
    with own_web(monkeypatch) as own:
        yield own


def told(folder, source):
    """Each picture's bytes and texts."""
    with Index(folder, model=ColourEncoder()) as index:
        assert not index.add(source).skipped
        hits = index.search("", limit=100)
        for hit in index.for_visitors().search("", limit=100):
            assert str(folder.parent) not in repr(hit.places)
        snapshot = index._current().snapshot
        places = snapshot.store.catalogue.places_of_picture
        rows = {hit: places(snapshot.store.catalogue.picture_with(hit)) for hit in (hit.id for hit in hits)}
        return {original_of(hit): list(snapshot.place_texts(rows[hit.id]).values()) for hit in hits}


def test_a_site_gives_the_same_when_crawled_recorded_and_saved(site, tmp_path):
    folder, url = site
    records = []
    for name, data in FILES.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(data)
        type = {".html": "text/html", ".svg": "image/svg+xml", ".png": "image/png"}[
            PurePosixPath(name).suffix
        ]
        records.append(warcs.record(f"/{name}", warcs.http(data, type)))
    saved = told(tmp_path / "saved", folder)
    wanted = {FILES[name] for name in ("img/heron.png", "img/stork.png", "map.svg")}
    assert set(saved) == wanted | {base64.b64decode(INLINE)}
    assert saved[FILES["img/stork.png"]][0]["caption"] == ["A stork"]
    assert told(tmp_path / "crawled", f"{url}/index.html") == saved
    assert told(tmp_path / "recorded", warcs.write(tmp_path / "site.warc.gz", *records)) == saved


def test_a_crawl_over_https_checks_the_certificate(index, photos, web, monkeypatch):
    (photos / "index.html").write_bytes(page("a.png"))
    (photos / "a.png").write_bytes(picture())
    authority, trusted = trustme.CA(), ssl.create_default_context()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("site.test").configure_cert(context)
    authority.configure_trust(trusted)
    monkeypatch.setattr(addresses, "trust", lambda: trusted)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=photos)) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            index.add(f"https://site.test:{server.server_port}/")
            with pytest.raises(IntentlyError, match="certificate"):
                index.add(f"https://other.test:{server.server_port}/")
        finally:
            server.shutdown()
    assert shown(index) == ["a.png"]


@pytest.mark.parametrize("kind", ["page", "archive"])
def test_live_keeps_to_the_allowed_hosts_and_the_rate_and_remembers_them(
    index, photos, web, kind, monkeypatch
):
    def write(*names):
        html = page(*(web.url(name, "inner.test") for name in names))
        record = warcs.record("/", warcs.http(html, "text/html"))
        path.write_bytes(html if kind == "page" else record)

    gaps, path = [], photos / ("p.html" if kind == "page" else "p.warc")
    monkeypatch.setattr("intently.sources.web.crawl.pace.Pace.wait", lambda _, gap: gaps.append(gap))
    write("/a.png")
    assert "not allowed" in index.add(path, live=True).skipped[0].reason
    assert web.log == []
    index.add(path, allowed_hosts="inner.test", rate=0.25)
    assert shown(index) == ["a.png"]
    write("/a.png", "/b.png")
    gaps.clear()
    index.add()
    assert (shown(index), set(gaps)) == (["a.png", "b.png"], {4})
    web.log.clear()
    index.add(allowed_hosts="other.test")
    assert web.log == []


def test_a_refresh_that_allows_another_host_keeps_those_of_a_crawl(index, web, encoder):
    web.routes["/"] = page(web.url("/a.png", "inner.test"))
    index.add(web.url(), allowed_hosts="inner.test")
    web.routes["/"] = page(web.url("/b.png", "inner.test"))
    index.add(allowed_hosts="other.test")
    assert shown(index) == ["b.png"]
    assert "not allowed" in index.add(web.url(), allowed_hosts="").skipped[0].reason


@pytest.mark.parametrize("start", ["/", "/sitemap.xml"])
def test_a_start_that_is_suddenly_empty_removes_nothing(index, web, start):
    web.routes["/"], web.routes["/birds"] = page(links=["/birds"]), page("a.png")
    web.routes["/sitemap.xml"] = f"<urlset><url><loc>{web.url('/birds')}</loc></url></urlset>".encode()
    index.add(web.url(start))
    web.routes["/"] = b"<html>Back soon. <a href=http://status.public.test/>Status</a>"
    web.routes["/sitemap.xml"] = b"<urlset></urlset>"
    for _ in range(2):
        assert "intently remove" in index.add().warnings[0]
        assert shown(index) == ["a.png"]


def test_an_unplugged_site_keeps_what_came_from_the_web(index, photos, web):
    (photos / "index.html").write_bytes(page("a.png", "b.png"))
    (photos / "a.png").write_bytes(picture())
    index.add(photos, base_url=web.url("/", "public.test"), live=True)
    assert shown(index) == ["a.png", "b.png"]
    for file in list(photos.iterdir()):
        file.unlink()
    assert "intently remove" in index.add().warnings[0]
    assert shown(index) == ["a.png", "b.png"]


def test_photos_with_a_gallery_keep_their_sidecars_and_odd_names(index, photos):
    (photos / "index.html").write_bytes(page("a.png", "b.png", "c.png"))
    for mark, name in enumerate(("a.png", "b.png", "c.png", "d.png", "e.jpg_large")):
        (photos / name).write_bytes(picture(mark=mark))
    (photos / "a.txt").write_text("heron"), (photos / "d.txt").write_text("stork")
    (photos.parent / "secret.txt").write_text("secret")
    (photos / "b.txt").symlink_to(photos.parent / "secret.txt")
    index.add(photos)
    assert index.add().updated == 0
    assert index.status().sources[0].kind == "site"
    found = [matching(index.search(word)) for word in ("heron", "stork", "secret")]
    assert found == [["a.png"], ["d.png"], []]
    assert "e.jpg_large" in shown(index)


def test_photos_in_a_linked_folder_count_against_a_site(index, photos, tmp_path):
    (photos / "index.html").write_bytes(page("a.png"))
    (tmp_path / "disk").mkdir()
    (photos / "more").symlink_to(tmp_path / "disk")
    for mark, name in enumerate(("a.png", "more/b.png", "more/c.png")):
        (photos / name).write_bytes(picture(mark=mark))
    index.add(photos)
    assert shown(index) == ["a.png", "b.png", "c.png"]


def test_ignored_archives_stay_out(index, photos):
    warcs.write(photos / "a.warc.gz", warcs.image("a"))
    warcs.write(photos / "drafts/b.warc.gz", warcs.image("b", "blue"))
    index.add(photos, ignore="drafts/")
    index.add()
    assert shown(index) == ["a.png"]
