import csv
import os
import shlex
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from hypothesis import settings

from helpers import ColourEncoder, save
from intently import Index
from intently.cli import main
from intently.ingest import decoder
from pages import browser, visit  # noqa: F401

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_default_index(tmp_path, monkeypatch):
    monkeypatch.setenv("INTENTLY_INDEX", str(tmp_path / "index"))
    monkeypatch.setenv("INTENTLY_VISITS", str(tmp_path / "visits"))
    monkeypatch.setenv("INTENTLY_OCR", "0")
    for name in ("INTENTLY_RECIPE", "INTENTLY_TOKEN"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(autouse=True, scope="module")
def modules_own_pictures():
    save.count = 1 << 15


@pytest.fixture(autouse=True)
def own_pictures(monkeypatch):
    """They are the same whichever tests came before."""
    monkeypatch.setattr(save, "count", 0)


@pytest.fixture(autouse=True)
def shared_decoders(request, monkeypatch):
    """Closing an index leaves its decoder processes to the next test, which halves the time of most."""
    if "own_decoders" not in request.fixturenames:
        monkeypatch.setattr(decoder, "end_spare_decoders", lambda: None)


@pytest.fixture
def own_decoders():
    decoder.end_spare_decoders()
    yield
    decoder.end_spare_decoders()


@pytest.fixture
def encoder():
    return ColourEncoder()


@pytest.fixture
def index(tmp_path, encoder):
    with Index(tmp_path / "index", model=encoder) as opened:
        yield opened


@pytest.fixture
def photos(tmp_path):
    folder = tmp_path.resolve() / "photos"
    folder.mkdir()
    return folder


@pytest.fixture
def manifest(photos):
    """Writes a manifest from rows, and a picture for each row in the colours of its `paint` entry."""

    def write(*rows, name="manifest.csv"):
        rows = [{"path": f"{number}.png"} | row for number, row in enumerate(rows)]
        for row in rows:
            paint = row.pop("paint", "white")
            if not (photos / row["path"]).exists():
                save(photos / row["path"], *([paint] if isinstance(paint, str) else paint))
        with open(photos / name, "w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, dict.fromkeys(column for row in rows for column in row))
            writer.writeheader()
            writer.writerows(rows)
        return photos / name

    return write


@pytest.fixture
def site(tmp_path):
    """A folder, and the address on loopback at which it is served."""
    folder = tmp_path / "site"
    folder.mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield folder, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def run(capfdbinary, monkeypatch, encoder, photos):
    monkeypatch.setattr("intently.store.model.SiglipEncoder", lambda *_: encoder)
    monkeypatch.chdir(photos.parent)

    def command(line):
        with pytest.raises(SystemExit) as exit:
            main(shlex.split(line))
        out, err = map(os.fsdecode, capfdbinary.readouterr())
        return SimpleNamespace(code=exit.value.code, out=out, err=err)

    return command


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also run the tests that are marked slow")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--all", False):
        config.hook.pytest_deselected(items=[each for each in items if each.get_closest_marker("slow")])
        items[:] = [each for each in items if not each.get_closest_marker("slow")]
