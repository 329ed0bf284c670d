"""A new kind of source is one file."""

import subprocess
import sys
import zipfile

import pytest

from helpers import drawn, encoded, matching, save
from intently import Index
from intently.sources import kinds

COMIC = '''
"""A comic book: a zip file of pages."""

import zipfile
from dataclasses import dataclass

from intently.core.items import Description, Item


@dataclass(frozen=True)
class Comic:
    kind = "comic"
    location: str

    def settings(self):
        return {}

    def items(self, scan):
        for page in zipfile.ZipFile(self.location).infolist():
            said, origin = Description({"name": [page.filename]}), f"comic:{page.filename}:{self.location}"
            yield Item(f"{self.location}/{page.filename}", str(page.CRC), said, origin=origin)


def claim(locations, options, known):
    taken = [each for each in locations if each.endswith(".cbz")]
    return list(map(Comic, taken)), taken


def restored(location, settings):
    return Comic(location)


def read(rest):
    page, path = rest.split(":", 1)
    return zipfile.ZipFile(path).read(page)
'''


@pytest.fixture
def comic(tmp_path, monkeypatch):
    (folder := tmp_path / "kinds").mkdir()
    (folder / "comic.py").write_text(COMIC)
    monkeypatch.setattr(kinds, "__path__", [*kinds.__path__, str(folder)])
    kinds.special_kinds.cache_clear()
    yield tmp_path / "book.cbz"
    kinds.special_kinds.cache_clear()
    sys.modules.pop(f"{kinds.__name__}.comic", None)


def draw(path, **pages):
    with zipfile.ZipFile(path, "w") as book:
        for name, colour in pages.items():
            book.writestr(f"{name}.png", encoded(drawn(colour)))


def test_one_file_adds_a_kind_that_is_indexed_refreshed_and_removed(comic, index, photos, encoder):
    draw(comic, cover="red", ending="blue")
    index.add(comic, save(photos / "lawn.png", "lime").parent)
    assert {each.kind for each in index.status().sources} == {"comic", "folder"}
    assert matching(index.search("blue")) == matching(index.search("ending")) == ["ending.png"]
    draw(comic, cover="red", sequel="blue")
    with Index(index.path, model=encoder) as again:
        again.add()
        assert matching(again.search("blue")) == ["sequel.png"]
        assert again.remove(comic) == 2


def test_a_search_and_a_known_folder_load_no_special_kind(index, photos):
    index.add(save(photos / "a.png").parent)
    program = (
        "import sys, intently\nindex = intently.Index(sys.argv[1])\n"
        "index.search('a', method='text'), index.add(sys.argv[2], reads=False)\nprint(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program, index.path, photos], text=True)
    assert kinds.__name__ in loaded.split() and f"{kinds.__name__}." not in loaded
