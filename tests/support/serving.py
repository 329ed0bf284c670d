"""Real servers on loopback."""

import sqlite3
import threading
import time
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

from helpers import ColourEncoder
from intently.server.access import Access
from intently.server.running import listening, server_for
from intently.server.service import Service, Settings
from intently.server.worker import Workplace

TOKEN = "the-owners-token"


class Served:
    """A running server, with a client that holds the token and one that does not."""

    def __init__(self, service, port):
        self.service, self.port, self.url = service, port, f"http://127.0.0.1:{port}"
        self.owner = self.client(headers={"Authorization": f"Bearer {TOKEN}"})
        self.visitor = self.client()

    def client(self, **options):
        return httpx.Client(base_url=f"{self.url}/api/v1", trust_env=False, timeout=30, **options)

    def wait_until_idle(self):
        eventually(lambda: not self.service.indexing.is_working)


@contextmanager
def serving(
    folder, encoder=None, host="127.0.0.1", urls=(), public=False, allowed_hosts=(), visits=None, **settings
):
    """It always listens on loopback. `host` is only the address on which it believes that it does."""
    workplace = Workplace(folder, encoder or ColourEncoder(), None, allowed_hosts, visits)
    service = Service(Settings(workplace, Access(host, urls, TOKEN, public), **settings))
    with listening("127.0.0.1", 0) as listener:
        server = server_for(service)
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        eventually(lambda: server.started)
        served = Served(service, listener.getsockname()[1])
        try:
            yield served
        finally:
            served.owner.close(), served.visitor.close()
            server.should_exit = True
            thread.join(20)


def logged(served, sql):
    """Rows of the click log, once all that is waiting has been written."""
    served.owner.post("/events", json=[])
    if not (path := served.service.index.path / "activity.db").exists():
        return []
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        is_made = db.execute("PRAGMA user_version").fetchone()[0]  # a later search may just be making it
        return db.execute(sql).fetchall() if is_made else []


@contextmanager
def answering(handle):
    """A server that gives each request to `handle`, and its port."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            try:
                handle(self)
            except ConnectionError:
                self.close_connection = True

        do_POST = do_GET

        def reply(self, status, body=b"", **headers):
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server.server_port
        server.shutdown()


def proxy_to(get_url, prefix, strips=True):
    """What a reverse proxy does with a sub-path. It passes the browser's Host on."""

    def handle(request):
        if not request.path.startswith(prefix):
            return request.reply(404)
        body = request.rfile.read(int(request.headers.get("Content-Length", 0)))
        path = request.path.removeprefix(prefix) if strips else request.path
        headers = dict(request.headers) | {"X-Forwarded-For": "198.51.100.7"}
        answer = httpx.request(
            request.command, get_url() + path, headers=headers, content=body, trust_env=False, verify=False
        )
        passed = {name: value for name, value in answer.headers.items() if name not in _OWN_HEADERS}
        return request.reply(answer.status_code, answer.content, **passed)

    return handle


_OWN_HEADERS = ("content-length", "transfer-encoding", "connection", "date")


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return outcome
