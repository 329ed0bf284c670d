"""The pass that reads words, around a reader that names a picture's colour."""

import pytest

from helpers import matching, save
from intently import Index, IntentlyError
from intently.ingest.passes import ocr

WORDS = {(255, 0, 0): "invoice", (0, 0, 255): "timetable"}


@pytest.fixture
def seen(monkeypatch, photos):
    """The pictures that were read, and a None for each loading of the reader."""
    seen = []

    def read(picture):
        seen.append(picture)
        return WORDS[tuple(255 * (level > 128) for level in picture.getpixel((8, 8)))]

    monkeypatch.delenv("INTENTLY_OCR", raising=False)
    monkeypatch.setattr(ocr, "_is_installed", lambda: True)
    monkeypatch.setattr(ocr, "_reader", lambda: seen.append(None) or read)
    save(photos / "a.png", "red")
    save(photos / "b.png", "blue")
    return seen


def test_words_are_read_once_and_can_be_searched(index, photos, seen):
    index.add(photos)
    index.add(photos)
    assert matching(index.search("timetable")) == ["b.png"] and len(seen) == 3


def test_a_no_is_remembered_and_the_environment_is_only_a_default(index, photos, seen, monkeypatch):
    monkeypatch.setenv("INTENTLY_OCR", "0")
    index.add(photos)
    index.add(photos, ocr=False)
    monkeypatch.setenv("INTENTLY_OCR", "1")
    index.add(photos)
    assert not seen
    monkeypatch.setenv("INTENTLY_OCR", "0")
    index.add(photos, ocr=True)
    assert len(seen) == 3


def test_an_interrupted_pass_goes_on_from_where_it_was(index, photos, seen, encoder, tmp_path):
    def interrupt(progress):
        if progress.task == "Reading words" and progress.done == 1:
            raise KeyboardInterrupt

    with (
        pytest.raises(KeyboardInterrupt),
        Index(tmp_path / "index", model=encoder, progress=interrupt) as first,
    ):
        first.add(photos)
    assert len(index.search("red")) == 2
    index.add(photos)
    assert len(list(filter(None, seen))) == 2 and matching(index.search("invoice")) == ["a.png"]


def test_a_missing_extra_is_named_only_if_asked_for(index, photos, seen, monkeypatch):
    monkeypatch.setattr(ocr, "_is_installed", lambda: False)
    with pytest.raises(IntentlyError, match=r"pip install .*ocr"):
        index.add(photos, ocr=True)
    assert index.add(photos).warnings == [] and not seen
