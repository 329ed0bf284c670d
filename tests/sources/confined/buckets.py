"""Loopback, an S3-compatible server on it, and a collection of every kind of source."""

import fcntl
import logging
import os
import socket
import struct
import threading
import uuid
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest

import warcs
from helpers import save
from test_datasets import LAYOUTS, write_shard

_SET_FLAGS, _UP_LOOPBACK = 0x8914, 0x1 | 0x8


@pytest.fixture(scope="session", autouse=True)
def loopback():
    routes = Path("/proc/net/route").read_text().splitlines()[1:]
    if (
        [name for _, name in socket.if_nameindex()] != ["lo"]
        or routes
        or "AWS_ENDPOINT_URL" not in os.environ
    ):
        pytest.exit("these run only through tests/sources/test_confined.py", 1)
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP_LOOPBACK))


@pytest.fixture(scope="session")
def server(loopback):
    """Its client, and the requests that it has had."""
    from botocore.session import get_session
    from moto.server import DomainDispatcherApplication, create_backend_app
    from werkzeug.serving import make_server

    app, requests = DomainDispatcherApplication(lambda _: create_backend_app("s3")), []

    def noting(environ, respond):
        requests.append((environ["REQUEST_METHOD"], environ["PATH_INFO"]))
        if environ["PATH_INFO"].startswith("/forbidden"):
            respond("403 Forbidden", [])
            return [b"<Error><Code>AccessDenied</Code><Message>the-owners-key</Message></Error>"]
        return app(environ, respond)

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    running = make_server("127.0.0.1", urlsplit(os.environ["AWS_ENDPOINT_URL"]).port, noting, threaded=True)
    threading.Thread(target=running.serve_forever, daemon=True).start()
    yield get_session().create_client("s3"), requests
    running.shutdown()


class Bucket:
    def __init__(self, client, requests):
        self._client, self.requests, self.name = client, requests, uuid.uuid4().hex
        self.url = f"s3://{self.name}"
        client.create_bucket(Bucket=self.name)

    def put(self, key, data):
        self._client.put_object(Bucket=self.name, Key=key, Body=data)

    def delete(self, key):
        self._client.delete_object(Bucket=self.name, Key=key)

    def mirror(self, folder):
        for path in filter(Path.is_file, folder.rglob("*")):
            self.put(path.relative_to(folder).as_posix(), path.read_bytes())

    def read(self):
        """The keys whose bytes were asked for since the last call."""
        keys = [path.split("/", 2)[2:] for method, path in self.requests if method == "GET"]
        self.requests.clear()
        return sorted(key for each in keys for key in each if key)


@pytest.fixture
def bucket(server):
    return Bucket(*server)


def collection(root):
    """Returns the sources' names."""
    save(root / "folder" / "harbour" / "tug boat.png", "blue", "red", 0.3)
    (root / "folder" / "copy.png").write_bytes(save(root / "folder" / "original.png").read_bytes())
    (root / "folder" / "original.txt").write_text("a caption beside it")
    (root / "folder" / "broken.jpg").write_bytes(b"\xff\xd8\xff\xe0 and no more")
    (root / "folder" / ".intentlyignore").write_text("drafts/")
    save(root / "folder" / "drafts" / "secret.png")
    save(root / "shop" / "boot.png", "yellow")
    (root / "shop" / "list.csv").write_text("path,title\nboot.png,Suede boot\ngone.png,Sold out")
    records = [warcs.image(f"p{number}", "lime", mark=number) for number in range(3)]
    warcs.write(root / "crawls" / "pictures.warc.gz", *records)
    warcs.write(root / "crawls" / "pages.warc.gz", warcs.page(p0="a frog", p1="a toad"))
    for layout, colour in zip(LAYOUTS, ("white", "black", "yellow"), strict=True):
        write_shard(root / layout, layout, {"heron": colour, "crane": None, "stork": "blue"})
    return ["folder", "shop/list.csv", "crawls", *LAYOUTS]


def contents(index, root=""):
    """By location, each place's picture, text and problem. And by id, each picture's features and preview."""
    catalogue = index._store.catalogue
    places = catalogue.places(row for [row] in catalogue.db.rows("SELECT row FROM places")).values()
    said = sorted(
        (
            each.location.removeprefix(str(root)),
            each.picture and each.picture.id,
            each.description.texts,
            each.description.fields,
            bool(each.problem),
        )
        for each in places
    )
    sql = "SELECT id, family, data FROM pictures LEFT JOIN features ON picture = row"
    features = {
        (id, family): np.frombuffer(data, "<f2").tolist() for id, family, data in catalogue.db.rows(sql)
    }
    previews = {path.stem: path.read_bytes() for path in index.path.glob("previews/*/*")}
    assert previews.keys() == {id for id, _ in features}
    return said, features, previews
