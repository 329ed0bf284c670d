"""xlsx and Parquet files as manifests and catalogues."""

import sys
from datetime import date, datetime
from decimal import Decimal

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from helpers import matching, names, save
from intently import IntentlyError
from intently.sources.tables.table import read_table

CLEAN = (
    "path,id,price,date,seen,sold,tags\n"
    'a.png,1987,9.99,2024-03-01,2024-03-01 10:20:30,true,"jug, blue"\n'
    'b.png,,12,,,false,"two\nlines"\n'
)


def cells(path):
    return [row.cells for row in read_table(str(path)).rows]


def write_book(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


def test_typed_cells_are_the_text_of_a_clean_csv_file(photos):
    (photos / "m.csv").write_text(CLEAN)
    columns = {
        "path": ["a.png", "b.png"],
        "id": [1987.0, float("nan")],
        "price": pyarrow.array([9.99, 12], pyarrow.float32()),
        "date": [date(2024, 3, 1), None],
        "seen": pyarrow.array([1709288430 * 10**9 + 1, None], pyarrow.timestamp("ns")),
        "sold": [True, False],
        "tags": [["jug", None, "blue"], ["two\r\nlines"]],
        "thumbnail": [b"x", b"y"],
        "__index_level_0__": [Decimal(3), Decimal(4)],
    }
    pyarrow.parquet.write_table(pyarrow.table(columns), photos / "m.parquet")
    rows = [
        ["Export of 3 May"],
        [],
        CLEAN.split()[0].split(","),
        [
            "a.png",
            1987.0,
            9.99 + 2e-15,
            date(2024, 3, 1),
            datetime(2024, 3, 1, 10, 20, 30),
            True,
            "jug, blue",
        ],
        [],
        ["b.png", None, 12, None, None, False, "two_x000D_\nlines"],
    ]
    write_book(
        photos / "m.xlsx", about=[["Author", "me"], ["Year", 2024]], pictures=rows, more=[["path"], ["c"]]
    )
    assert cells(photos / "m.parquet") == cells(photos / "m.xlsx") == cells(photos / "m.csv")


def test_a_workbook_is_a_catalogue_whose_ids_keep_their_zeros(index, photos):
    save(photos / "0042_recto.png"), save(photos / "1987.10.png")
    book = write_book(photos / "c.xlsx", objects=[["No", "Title"], [42, "jug", "chipped"], [1987.1, "plate"]])
    book["objects"]["A2"].number_format, book["objects"]["A3"].number_format = "0000", "0.00"
    book.save(photos / "c.xlsx")
    assert index.add(photos, photos / "c.xlsx").skipped == []
    assert [matching(index.search(word)) for word in ("chipped", "plate")] == [
        ["0042_recto.png"],
        ["1987.10.png"],
    ]


def test_a_parquet_file_is_a_manifest_if_pyarrow_is_there(index, photos, monkeypatch):
    save(photos / "a.png")
    pyarrow.parquet.write_table(pyarrow.table({"Path": ["a.png"], "id": [7]}), photos / "m.parquet")
    index.add(photos / "m.parquet")
    assert [hit.key for hit in index.search()] == ["7"]
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(IntentlyError, match=r'pip install "\.\[parquet\]"'):
        index.add(photos / "m.parquet")
    assert names(index.search()) == ["a.png"]


@pytest.mark.parametrize(
    ("name", "message"), [("m.xlsx", "is not an xlsx file"), ("m.parquet", "as Parquet")]
)
def test_a_damaged_table_is_refused(index, photos, name, message):
    (photos / name).write_text(CLEAN)
    with pytest.raises(IntentlyError, match=message):
        index.add(photos / name)


def test_an_empty_workbook_is_refused(index, photos):
    write_book(photos / "m.xlsx")
    with pytest.raises(IntentlyError, match="has no rows"):
        index.add(photos / "m.xlsx")
