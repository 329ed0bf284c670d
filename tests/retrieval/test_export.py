"""Exporting matches."""

import csv
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from helpers import names, save
from intently import Columns, Index, IntentlyError
from samples import sample_photos


def rows_of(path):
    with open(path, newline="", encoding="utf-8-sig") as file:
        if path.suffix == ".jsonl":
            return list(map(json.loads, file))
        return list(csv.DictReader(file, dialect="excel-tab" if path.suffix == ".tsv" else "excel"))


@pytest.fixture
def shop(index, manifest):
    rows = [{"id": f"k{n}", "title": f'Café, "{n}"', "cost": "secret", "paint": "red"} for n in range(7)]
    index.add(manifest(*rows, {"id": "sky", "paint": "blue"}), columns=Columns(private=["cost"]))
    return index


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.jsonl"])
def test_a_manifest_has_every_match_with_its_public_columns_and_can_be_added(
    shop, tmp_path, monkeypatch, encoder, name
):
    monkeypatch.setattr("intently.retrieval.search.POOL_SIZE", 3)
    report, hits = shop.export(tmp_path / name, "red"), shop.search("red", limit=7)
    assert report.exported == 7
    assert rows_of(tmp_path / name) == [
        {"path": hit.location, "id": hit.key, "title": hit.caption} for hit in hits
    ]
    with Index(tmp_path / "again", model=encoder) as again:
        again.add(tmp_path / name)
        assert {hit.id for hit in again.search()} == {hit.id for hit in hits}


def test_a_filter_alone_chooses_and_no_match_gives_an_empty_table(shop, tmp_path):
    assert shop.export(tmp_path / "one.csv", where="id=sky").exported == 1
    assert shop.export(tmp_path / "none.csv", "yellow").exported == 0
    assert (tmp_path / "none.csv").read_text("utf-8-sig") == "path\n"


def test_vectors_come_with_their_ids(shop, tmp_path):
    shop.export(tmp_path / "all.npz")
    with np.load(tmp_path / "all.npz") as stored:
        assert stored["ids"].tolist() == [hit.id for hit in shop.search()] and stored["keys"][-1] == "sky"
        assert stored["vectors"].argmax(axis=1).tolist() == [0] * 7 + [2]


def test_files_are_copied_under_distinct_names_and_a_missing_one_is_reported(index, photos, tmp_path, site):
    folder, address = site
    originals = [save(photos / part) for part in ("a/x.png", "b/X.png", "c/x-2.png", "=sum.png", "gone.png")]
    originals.append(save(folder / "x.png"))
    (photos / "urls.csv").write_text(f"url\n{address}/x.png\n")
    index.add(photos, photos / "urls.csv")
    originals.pop(4).unlink()
    report = index.export(tmp_path / "out", "red")
    assert (report.exported, names(report.skipped)) == (5, ["gone.png"])
    copies = [tmp_path / "out" / row["path"] for row in rows_of(tmp_path / "out" / "manifest.csv")]
    assert sorted(path.read_bytes() for path in copies) == sorted(path.read_bytes() for path in originals)
    assert len({path.name.lower() for path in copies}) == 5


def test_a_file_that_has_changed_since_is_not_passed_off_as_the_match(index, photos, tmp_path):
    index.add(save(photos / "a.png"))
    save(photos / "a.png", "blue")
    report = index.export(tmp_path / "out", "red")
    assert report.exported == 0 and "changed" in report.skipped[0].reason


def test_cells_stay_text_in_a_spreadsheet(index, manifest, tmp_path):
    cells = ["=1+1", "@cmd", "+a", "-2+3", "-2.5", "a=b"]
    index.add(manifest(*({"=note": cell} for cell in cells)))
    index.export(tmp_path / "out.csv"), index.export(tmp_path / "out.jsonl")
    assert [row["'=note"] for row in rows_of(tmp_path / "out.csv")] == [
        "'=1+1",
        "'@cmd",
        "'+a",
        "'-2+3",
        "-2.5",
        "a=b",
    ]
    assert [row["=note"] for row in rows_of(tmp_path / "out.jsonl")] == cells


def test_near_copies_can_be_left_out(index, photos, tmp_path, encoder):
    encoder.space = replace(encoder.space, side=224, resample=Image.Resampling.BILINEAR)
    for photo in (sample_photos()[4], sample_photos()[6]):
        shutil.copy(photo, photos)
    Image.open(photos / "coffee.png").reduce(2).save(photos / "small.jpg")
    index.add(photos)
    report = index.export(tmp_path / "out.csv", copies=False)
    assert (report.exported, report.copies) == (2, 1) and index.export(tmp_path / "all.csv").exported == 3


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("photos", "exists"),
        ("photos/manifest.csv", "exists"),
        ("out.xlsx", "cannot export as .xlsx"),
        ("no/out.csv", "no folder"),
    ],
)
def test_nothing_is_written_over(shop, tmp_path, target, message):
    before = {path: path.read_bytes() for path in (tmp_path / "photos").iterdir()}
    with pytest.raises(IntentlyError, match=message):
        shop.export(tmp_path / target, "red")
    assert {path: path.read_bytes() for path in (tmp_path / "photos").iterdir()} == before


@pytest.mark.parametrize("name", ["found.csv", "found.jsonl"])
def test_a_table_without_rows_does_not_block_the_corrected_search(shop, tmp_path, name):
    assert shop.export(tmp_path / name, "zebra").exported == 0
    assert shop.export(tmp_path / name).exported > 0
    with pytest.raises(IntentlyError, match="exists"):
        shop.export(tmp_path / name)
