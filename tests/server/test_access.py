"""Who may do what, and the server's limits."""

import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from PIL import Image

from helpers import ColourEncoder, encoded, save
from intently import Index, IntentlyError
from intently.server.access import Access
from serving import TOKEN, answering, eventually, proxy_to, serving

SEARCHING = [
    ("GET", "/api/v1/search"),
    ("GET", "/api/v1/pictures/{id}/thumbnail"),
    ("GET", "/api/v1/activity"),
    *(("GET", f"/api/v1/{name}") for name in ("concepts", "questions", "attributes", "methods")),
    ("POST", "/api/v1/events"),
    ("POST", "/api/v1/log/forget"),
]
CALLING = [("POST", "/v1/rerank"), ("POST", "/v2/rerank"), ("POST", "/api/v1/senses"), ("GET", "/metrics")]
OWNING = [("POST", f"/api/v1/{name}") for name in ("add", "remove", "hide", "unhide", "prepare")]
OWNING += [("POST", f"/api/v1/{name}") for name in ("log", "log/forget-all", "log/import")]
OWNING += [
    ("POST", f"/api/v1/{name}")
    for name in ("regions", "train", "untrain", "evaluate", "classify", "concepts")
]
OWNING += [("POST", f"/api/v1/concepts/{name}") for name in ("answers", "links", "remove", "import")]
OWNING += [
    ("GET", f"/api/v1/concepts/{name}")
    for name in ("questions", "answers", "links", "weights", "chances", "export")
]
OWNING += [("GET", f"/api/v1/{name}") for name in ("insights", "log", "log/export")]
OWNING += [
    ("GET", f"/api/v1/{name}") for name in ("status", "export", "duplicates", "pictures/{id}/original")
]
OPEN = [
    ("GET", path) for path in ("/", "/page/main.js", "/docs", "/openapi.json", "/health", "/api/v1/session")
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("access")
    with Index(root / "index", model=ColourEncoder()) as index:
        index.add(save(root / "photos" / "a.png").parent)
    return root / "index"


@pytest.fixture(scope="module")
def local(folder):
    with serving(folder) as served:
        yield served


def let_in(served, client, requests, **headers):
    id = served.service.index.search()[0].id
    answers = {
        (method, path): client.request(method, served.url + path.format(id=id), headers=headers).status_code
        for method, path in requests
    }
    return [request for request, status in answers.items() if status != 401]


@pytest.mark.parametrize(
    ("settings", "allowed"),
    [
        ({}, OPEN + SEARCHING + CALLING),
        ({"host": "0.0.0.0"}, OPEN),
        ({"urls": ["https://example.org/pictures"]}, OPEN),
        ({"host": "0.0.0.0", "public": True}, OPEN + SEARCHING),
    ],
)
def test_what_can_be_done_without_the_token(folder, settings, allowed):
    everything = OPEN + SEARCHING + CALLING + OWNING
    with serving(folder, **settings) as served:
        assert let_in(served, served.visitor, everything) == allowed
        assert let_in(served, served.visitor, everything, Authorization="Bearer guess") == allowed
        assert let_in(served, served.owner, everything) == everything


def test_no_route_is_open_by_oversight(folder):
    with serving(folder, host="0.0.0.0") as served:
        paths = served.visitor.get(f"{served.url}/openapi.json").json()["paths"]
        routes = [(method.upper(), path) for path, methods in paths.items() for method in methods]
        assert len(routes) > 20 and set(let_in(served, served.visitor, routes)) <= set(OPEN)


def test_a_proxys_visitors_only_search(local):
    assert let_in(local, local.visitor, SEARCHING + CALLING + OWNING, **{"X-Forwarded-For": "x"}) == SEARCHING


def test_the_cookie_shows_pictures_and_does_nothing_else(folder):
    with serving(folder, host="0.0.0.0") as served, served.client() as browser:
        cookie = browser.get("/session", headers={"Authorization": f"Bearer {TOKEN}"}).headers["Set-Cookie"]
        assert "HttpOnly" in cookie and "SameSite=strict" in cookie and TOKEN not in cookie
        assert let_in(served, browser, SEARCHING + CALLING + OWNING) == [SEARCHING[1], OWNING[-1]]
        browser.get("/session")
        assert let_in(served, browser, SEARCHING + OWNING) == []


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Host": "rebound.example"}, 403),
        ({"Host": "localhost.example"}, 403),
        ({"Host": "127.0.0.1.example"}, 403),
        (
            {"Host": "rebound.example", "Origin": "http://rebound.example", "Sec-Fetch-Site": "same-origin"},
            403,
        ),
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({"Host": "localhost:1", "Origin": "http://localhost:2"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "https://proxy.example", "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "no-cors"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}, 200),
    ],
)
def test_other_sites_pages_are_refused(local, headers, status):
    answer = local.owner.get("/search", headers=headers)
    assert answer.status_code == status and "Access-Control-Allow-Origin" not in answer.headers
    assert answer.headers["X-Content-Type-Options"] == "nosniff"


@pytest.mark.parametrize("strips", [True, False])
def test_it_works_behind_a_proxy_under_a_sub_path(folder, strips):
    named = {"Host": "example.org", "Origin": "https://example.org"}
    with (
        serving(folder, urls=["https://example.org/a/pictures/"], public=True) as served,
        answering(proxy_to(lambda: served.url, "/a/pictures", strips)) as port,
        httpx.Client(
            base_url=f"http://127.0.0.1:{port}/a/pictures/", headers=named, trust_env=False
        ) as client,
    ):
        [hit] = client.get("api/v1/search").json()["hits"]
        paths = ("", "page/main.js", "docs", "swagger/swagger-ui.css", hit["thumbnail"])
        assert [client.get(path).status_code for path in paths] == [200] * 5
        assert served.visitor.get(f"{served.url}/a/pictures?q=x").headers["Location"] == "/a/pictures/?q=x"


@pytest.mark.parametrize(
    "path", ["/page/../app.py", "/page/%2e%2e/app.py", "/page//etc/hostname", "/page/%00"]
)
def test_only_the_pages_own_files_are_served(local, path):
    assert local.owner.get(local.url, extensions={"target": path.encode()}).status_code in (400, 404)


@pytest.mark.parametrize(
    "settings", [{"token": ""}, {"token": "a b"}, {"urls": ["example.org"]}, {"urls": ["http://a:b"]}]
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(IntentlyError):
        Access(**settings)


def test_each_server_gets_a_token_of_its_own():
    assert len({Access().token for _ in range(3)}) == 3 and len(Access().token) >= 32


def test_limits_on_size(local, monkeypatch):
    def refusal(path, **options):
        answer = local.owner.post(path, **options)
        return answer.status_code, answer.json()["message"]

    rerank, as_json = f"{local.url}/v1/rerank", {"Content-Type": "application/json"}
    too_large = (413, "the request is larger than the limit of 64 MiB")
    assert refusal("/uploads", content=bytes((64 << 20) + 1)) == too_large
    assert refusal("/uploads", content=(bytes(1 << 20) for _ in range(65))) == too_large
    assert refusal("/export", json={"pictures": [{"id": "x" * (1 << 20)}]})[0] == 413
    bomb = encoded(Image.new("1", (11_000, 11_000)))
    assert refusal("/uploads", content=bomb) == (413, "larger than the limit of 120 megapixels")
    assert refusal("/uploads", content=b"<html/>") == (422, "not a picture in a supported format")
    status, message = refusal(rerank, json={"query": "a", "documents": ["a"] * 1001})
    assert status == 422 and "at most 1000" in message
    assert refusal(rerank, content=b"[" + b"[]," * 300_000 + b"0]", headers=as_json)[0] == 413
    assert refusal(rerank, content=b"[" * 100_000, headers=as_json)[0] in (400, 422)
    assert "Content-Type" in refusal(rerank, content=b'{"query": "a", "documents": []}')[1]
    monkeypatch.setattr("intently.server.routing.MAX_BODY_BYTES_AT_ONCE", 1000)
    assert refusal("/uploads", content=bytes(2000))[0] == 429
    assert local.service.body_bytes == 0


def test_too_much_slow_work_is_refused_and_holds_no_search_up(local, monkeypatch):
    gate = threading.Event()
    monkeypatch.setattr(local.service.index, "duplicates", lambda *_: gate.wait(30) and [])
    with ThreadPoolExecutor(20) as callers:
        calls = [callers.submit(local.owner.get, "/duplicates") for _ in range(20)]
        eventually(lambda: sum(call.done() for call in calls) == 4)
        assert local.owner.get("/search").status_code == 200
        gate.set()
    assert sorted(call.result().status_code for call in calls) == [200] * 16 + [429] * 4
    assert {call.result().headers.get("Retry-After") for call in calls} == {None, "1"}


def test_the_servers_own_trouble_names_no_path_to_a_visitor(folder):
    with serving(folder, ColourEncoder("another")) as served:
        told = [client.get("/search?q=red") for client in (served.owner, served.visitor)]
    assert [each.status_code for each in told] == [503, 503]
    assert "cannot be mixed" in told[0].text and "its log says why" in told[1].text
