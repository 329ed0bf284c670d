"""Derived files that are deleted or damaged, and pictures that are fatal to their decoder."""

import os
import random
import shutil
import sys

import pytest

from helpers import COLOURS, ColourEncoder, drawn, encoded, names, save
from intently import Index
from intently.core import limits
from intently.ingest import decoder
from intently.store.derived import revisions
from intently.store.derived.mapped import Mapped, write_mapped


def overwrite(path, make):
    with path.open("r+b") as file:
        file.write(make(path.stat().st_size))


HARMS = {
    "deleted": os.unlink,
    "emptied": lambda path: os.truncate(path, 0),
    "cut": lambda path: os.truncate(path, path.stat().st_size // 2),
    "garbage": lambda path: overwrite(path, random.Random(0).randbytes),
    "zeros": lambda path: overwrite(path, bytes),
}
FILES = ["revision", "base-*", "postings-*", "vectors-*", "codes-*", "table-*", "words-*/meta.json"]
FILES += [f"words-*/*.{kind}" for kind in ("idx", "term", "pos", "fast", "fieldnorm", "store")]
FILES += ["words-*/.managed.json"]
DEFAULT = {(file, [*HARMS][number % len(HARMS)]) for number, file in enumerate(FILES)}


def answers(index):
    asked = [("red", "kind=a"), ('"grey heron"', None), ("heron", None)]
    found = [[(hit.id, hit.is_match) for hit in index.search(words, where=where)] for words, where in asked]
    return found, index.suggest("her")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("damage")
    rows = [
        f"{save(folder / f'{n}.png', COLOURS[n % 6], 'red', n / 20)},{'ab'[n % 2]},{'grey ' * (n < 3)}heron"
        for n in range(9)
    ]
    (folder / "list.csv").write_text("\n".join(["path,kind,caption", *rows]))
    with pytest.MonkeyPatch.context() as patch, Index(folder / "index", model=ColourEncoder()) as index:
        patch.setattr(limits, "JUDGED_WHOLE", 8)
        index.add(folder / "list.csv", ocr=False)
        return folder / "index", answers(index)


@pytest.mark.parametrize(
    ("file", "harm"),
    [
        pytest.param(file, harm, marks=[] if (file, harm) in DEFAULT else pytest.mark.slow)
        for file in FILES
        for harm in HARMS
    ],
)
@pytest.mark.parametrize("is_open", [False, True])
def test_a_damaged_file_is_made_again(original, tmp_path, encoder, monkeypatch, file, harm, is_open):
    monkeypatch.setattr(limits, "JUDGED_WHOLE", 8)
    monkeypatch.setattr(revisions, "_WATCH_SHARE", float("inf"))
    with Index(shutil.copytree(original[0], tmp_path / "index"), model=encoder) as index:
        if is_open:
            index.probe()
        assert [HARMS[harm](path) for path in index.path.glob(f"derived/{file}")]
        assert answers(index) == original[1] and not encoder.pictures
        assert file.startswith("table") or index.check().problems == []


def test_files_of_the_last_layout_are_read_until_the_next_write(original, tmp_path, encoder, monkeypatch):
    monkeypatch.setattr(limits, "JUDGED_WHOLE", 8)
    folder = shutil.copytree(original[0], tmp_path / "index") / "derived"
    said = (top := Mapped(folder / "revision")).header
    (folder / said.pop("vectors")).rename(folder / "vectors.f32")
    (folder / said.pop("words")["0"]).rename(folder / "words")
    del said["space"]
    write_mapped(top.path, said | {"layout": 3}, top.arrays)
    with Index(model=encoder) as index:
        assert answers(index) == original[1] and (folder / "words").exists()
        index.add()
        assert answers(index) == original[1] and not {"words", "vectors.f32"} & set(os.listdir(folder))


FRAGILE_DECODER = """
import os, sys
from intently.imaging import decode as imaging
from intently.ingest import decoder
def fragile(data, *more, decode=imaging.decode):
    if data.endswith(b"crash"):
        with open(sys.argv[1], "a") as tries:
            tries.write(".")
        os.kill(os.getpid(), 9)
    return decode(data, *more)
imaging.decode = fragile
decoder.serve()
"""


@pytest.mark.slow
def test_a_fatal_picture_is_not_decoded_again_as_a_copy_or_at_a_url(index, site, monkeypatch, own_decoders):
    folder, address = site
    monkeypatch.setattr(decoder, "_COMMAND", [sys.executable, "-c", FRAGILE_DECODER, folder / "tries"])
    for name in ("a.png", "b.png"):
        (folder / name).write_bytes(encoded(drawn()) + b"crash")
    (folder / "list.csv").write_text(f"url\n{address}/a.png\n{address}/b.png")
    for _ in range(2):
        skipped = index.add(folder / "list.csv").skipped
        assert [each.reason[:19] for each in skipped] == ["the decoder crashed"] * 2
        assert (folder / "tries").read_text() == ".."  # once more, in case memory was short
    save(folder / "a.png")
    assert index.add().embedded == 1 and names(index.search()) == ["a.png"]
