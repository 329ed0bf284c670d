"""Tables as sources, and catalogues joined to folders."""

import json
from pathlib import Path

import pytest

from helpers import matching, names, save
from intently import Columns, Index, IntentlyError
from intently.core.dates import period_of
from intently.core.numbers import numbers_of
from intently.sources.tables.table import read_table

CLEAN = 'path,title,year\na.png,"Café; by night, 1",1888\nb.png,Señora,1901\n'
CELLS = [
    {"path": "a.png", "title": "Café; by night, 1", "year": "1888"},
    {"path": "b.png", "title": "Señora", "year": "1901"},
]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("m.csv", CLEAN.encode()),
        ("m.csv", CLEAN.encode("utf-8-sig")),
        ("m.csv", CLEAN.encode("utf-16")),
        ("m.csv", CLEAN.replace("\n", "\r\n").encode()),
        ("m.csv", CLEAN.replace("\n", "\r").encode()),
        ("m.csv", ("Export of 3 May,,\n,,\n" + CLEAN + "\n,,\n").encode()),
        ("m.csv", 'sep=;\npath;title;year\na.png;"Café; by night, 1";1888\nb.png;Señora;1901'.encode()),
        ("m.csv", 'path, title, year\na.png, "Café; by night, 1", 1888\nb.png , Señora , 1901\n'.encode()),
        ("m.tsv", "path\ttitle\tyear\na.png\tCafé; by night, 1\t1888\nb.png\tSeñora\t1901\n".encode()),
        ("m.jsonl", "\n\n".join(json.dumps(row | {"year": int(row["year"])}) for row in CELLS).encode()),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    assert [row.cells for row in read_table(str(tmp_path / name)).rows] == CELLS


def test_quotes_in_a_tsv_file_may_be_plain_characters(tmp_path):
    (tmp_path / "m.tsv").write_text('path\ttitle\na.png\t"Heroes" sleeve\nb.png\t12" single\n')
    assert [row.cells["title"] for row in read_table(str(tmp_path / "m.tsv")).rows] == [
        '"Heroes" sleeve',
        '12" single',
    ]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("m.csv", "title,year\nx,1\n", "no path or url column .it has title, year"),
        ("m.csv", "", "has no rows"),
        ("m.csv", "path,title\n", "has no rows"),
        ("m.csv", "path,title\na.png,Café\n", "line 2, is not UTF-8; save it again"),
        ("m.csv", 'path,title\na.png,"open\nb.png,x\n', "line 2, has a stray quote"),
        ("m.csv", "path,title\na.png,x\nb.png,one, two\n", "line 3, has more cells"),
        ("m.jsonl", '{"path": "a.png"}\n{"path": \n', "line 2, is not JSON Lines"),
        ("m.jsonl", "[" * 100_000, "line 1, is not JSON Lines"),
    ],
    ids=lambda value: value[:20],
)
def test_an_unusable_table_is_refused_and_changes_nothing(index, photos, name, text, message):
    (photos / name).write_text(text, "cp1252")
    with pytest.raises(IntentlyError, match=message):
        index.add(photos / name)
    assert index.status().sources == []


def test_paths_are_relative_to_the_manifest_in_any_notation(index, photos):
    a, b, c = (save(photos / "images" / name) for name in ("a.png", "b b.png", "c.png"))
    (photos / "m.csv").write_text(f"Path,Title\nimages\\a.png,x\n{b.as_uri()},y\n{c},z\n,none\nlost.png,w\n")
    report = index.add(photos / "m.csv")
    assert [hit.location for hit in index.search()] == [str(a), str(b), str(c)]
    assert [(Path(each.location).name, each.reason) for each in report.skipped] == [
        ("lost.png", "No such file or directory"),
        ("m.csv, line 5", "no Path"),
    ]


def test_a_file_is_found_in_another_letter_case_and_kept_while_it_is_unplugged(index, photos):
    files = [save(photos / "Disk" / name) for name in ("Cafe\u0301.png", "b.png", "B.png")]
    (photos / "m.csv").write_text("path\nDISK\\CAFÉ.PNG\ndisk/b.png\ndisk/b.PNG\n")
    assert [Path(each.location).name for each in index.add(photos / "m.csv").skipped] == ["b.PNG"]
    (photos / "Disk").rename(photos / "elsewhere")
    assert index.add(photos / "m.csv").removed == 0
    assert [hit.location for hit in index.search()] == list(map(str, files[:2]))


def test_edited_rows_change_the_text_and_cost_no_reading(index, manifest, encoder):
    index.add(manifest({"caption": "heron"}, {"caption": "crane"}, {"caption": "stork"}))
    report = index.add(manifest({"path": "1.png", "caption": "crane"}, {"path": "0.png", "caption": "egret"}))
    assert (report.updated, report.unchanged, report.removed, len(encoder.pictures)) == (1, 1, 1, 3)
    assert [matching(index.search(word)) for word in ("egret", "heron", "stork")] == [["0.png"], [], []]


def test_rows_on_an_unplugged_disk_keep_their_pictures(index, manifest, photos):
    table = manifest({"path": "disk/a.png"}, {"path": "here/b.png"}, {"path": "here/c.png"})
    index.add(table)
    (photos / "disk").rename(photos / "elsewhere"), (photos / "here" / "b.png").unlink()
    assert len(index.add(table).skipped) == 1
    assert names(index.search()) == ["a.png", "c.png"]


def test_urls_are_downloaded_and_failures_are_tried_again(index, photos, site):
    folder, address = site
    save(folder / "garden" / "rose.png")
    (photos / "m.jsonl").write_text(
        f'{{"url": "{address}/garden/rose.png"}}\n{{"url": "{address}/late.png"}}'
    )
    assert [each.reason for each in index.add(photos / "m.jsonl").skipped] == [
        "the server answered 404 File not found"
    ]
    assert [hit.location for hit in index.search("rose", where="site=127.0.0.1")] == [
        f"{address}/garden/rose.png"
    ]
    assert len(index.search(where="site=example.org")) == 0
    save(folder / "late.png")
    assert index.add(photos / "m.jsonl").embedded == 1


def test_results_are_one_for_each_key(index, manifest):
    index.add(
        manifest(
            {"id": "shirt", "path": "front.png", "paint": "red"},
            {"id": "shirt", "path": "back.png", "paint": "blue"},
            {"id": "small", "path": "shared.png", "paint": "lime"},
            {"id": "large", "path": "shared.png"},
        )
    )
    assert [hit.key for hit in index.search()] == ["shirt", "small", "large"]
    assert names(index.search("blue")[0].places) == ["back.png", "front.png"]
    assert [hit.key for hit in index.search("lime") if hit.is_match] == ["small", "large"]
    assert index.search("large")[0].key == "large"


def test_equal_keys_in_different_manifests_stay_apart(index, manifest):
    index.add(
        manifest({"id": "1", "path": "a.png"}), manifest({"id": "1", "path": "b.png"}, name="other.csv")
    )
    assert len(index.search()) == 2


def test_a_file_and_its_row_are_one_hit(index, manifest, photos):
    index.add(manifest({"id": "7", "caption": "heron"}).parent)
    index.add(photos / "manifest.csv")
    [hit] = index.search("white")
    assert (hit.key, hit.caption, len(hit.places)) == ("7", "heron", 2)


def test_the_owner_gives_columns_their_roles_and_they_are_remembered(tmp_path, manifest, encoder):
    row = {
        "Title": "jug",
        "Notes": "chipped",
        "Donor": "Ashcombe",
        "Made": "c. 1890",
        "Record": "https://a.example/7",
    }
    table = manifest(row, {"Title": "plate"})
    said = Columns(text=["title", "donor"], private=["donor"], date="made", link="record")
    for columns in (said, None, Columns(date="made")):
        with Index(model=encoder) as index:
            index.add(table, columns=columns)
            hit = index.search("jug")[0]
            assert (hit.link, hit.date) == ("https://a.example/7", "1890-01-01/1890-12-31")
            assert "Ashcombe" not in repr(hit) and hit.fields["Notes"] == "chipped"
            assert matching(index.search("ashcombe")) == matching(index.search("chipped")) == []
            assert names(index.search(where="donor=ashcombe")) == ["0.png"]
    with Index(model=encoder) as index:
        index.add(table, columns=Columns(private=[]))
        assert matching(index.search("ashcombe")) == ["0.png"]


def test_a_private_column_that_is_misspelt_or_renamed_is_an_error(index, manifest):
    with pytest.raises(
        IntentlyError, match="no column 'doner' to use as private; its columns are path, donor"
    ):
        index.add(manifest({"donor": "x"}), columns=Columns(private=["doner"]))
    index.add(manifest({"donor": "x"}), columns=Columns(private=["donor"]))
    with pytest.raises(IntentlyError, match="no column 'donor'"):
        index.add(manifest({"given by": "x"}))


@pytest.mark.parametrize(
    ("text", "period"),
    [
        ("2024-03-01T10:00:00Z", ("2024-03-01", "2024-03-01")),
        ("20240301", ("2024-03-01", "2024-03-01")),
        ("２０２４／３／１", ("2024-03-01", "2024-03-01")),
        ("2024年3月1日", ("2024-03-01", "2024-03-01")),
        ("1 March 2024", ("2024-03-01", "2024-03-01")),
        ("25.03.2024", ("2024-03-25", "2024-03-25")),
        ("2024-02", ("2024-02-01", "2024-02-29")),
        ("Feb 2023", ("2023-02-01", "2023-02-28")),
        ("1887", ("1887-01-01", "1887-12-31")),
        ("ca. 1890", ("1890-01-01", "1890-12-31")),
        ("1890–95", ("1890-01-01", "1895-12-31")),
        ("1890-1902", ("1890-01-01", "1902-12-31")),
        ("1920s", ("1920-01-01", "1929-12-31")),
        ("01/02/2024", ("2024-01-01", "2024-12-31")),
        ("unknown", None),
        ("1/2/24", None),
    ],
)
def test_dates_are_read_as_periods(text, period):
    assert period_of(text) == period


def test_the_order_of_day_and_month_comes_from_the_column_or_the_owner(index, manifest):
    assert index.add(manifest({"date": "01/02/2024"}, {"date": "25/12/2024"})).warnings == []
    assert index.search()[0].date == "2024-02-01"
    table = manifest({"date": "01/02/2024"}, {"date": ""})
    assert "line 2: the date '01/02/2024' could be day or month first" in index.add(table).warnings[0]
    assert [hit.date for hit in index.search()] == ["2024-01-01/2024-12-31", None]
    index.add(table, columns=Columns(day_first=False))
    assert index.search()[0].date == "2024-01-02"


@pytest.mark.parametrize(
    "expected",
    [
        {"$1,200": 1200, "9.99": 9.99, "n/a": None, "-3": -3, "1e3": 1000, "１２．５": 12.5},
        {"1.200 €": 1200, "9,99 €": 9.99, "1 234,5": 1234.5},
        {"1.234": 1.234, "12": 12},
        {"1,234,567": 1234567, "1,234": 1234},
    ],
)
def test_numbers_follow_their_column(expected):
    assert numbers_of(expected) == expected


def test_a_number_with_two_readings_is_refused():
    with pytest.raises(IntentlyError, match="thousands or decimals"):
        numbers_of(["1,234", "7"])


class TestJoins:
    @pytest.fixture
    def join(self, index, photos, tmp_path):
        def add(files, table, **columns):
            for name in files:
                save(photos / name)
            (tmp_path / "catalogue.csv").write_text(table)
            [report] = index.add(photos, tmp_path / "catalogue.csv", columns=Columns(**columns)).joins
            captions = {str(Path(hit.location).relative_to(photos)): hit.caption for hit in index.search()}
            return report, {name: caption for name, caption in captions.items() if caption}

        return add

    def test_by_an_id_that_starts_the_name(self, join, photos):
        files = [
            "1987.12.4_recto.tif",
            "1987.12.4_verso.tif",
            "1987.12.45.tif",
            "1987.12.4.1.tif",
            "stray.tif",
        ]
        table = "no,Year,Accession,Title\n1,1987,1987.12.4,Jug\n2,1987,1987.12.45,Plate\n3,1990,1990.1,Lost\n"
        report, captions = join(files, table)
        assert captions == {files[0]: "Jug", files[1]: "Jug", files[2]: "Plate"}
        assert (report.column, report.matched_rows, report.unmatched_rows) == ("Accession", 2, {4: "1990.1"})
        assert report.unmatched_files == [str(photos / files[3]), str(photos / files[4])]

    def test_the_longest_id_wins(self, join):
        _, captions = join(["A-1_x.png", "A-1-b_x.png"], "ref,title\nA-1,whole\nA-1-b,part\n")
        assert captions == {"A-1_x.png": "whole", "A-1-b_x.png": "part"}

    def test_by_path_and_by_name(self, join):
        files = ["2019/a.png", "2020/a.png", "2020/Cafe\u0301.png", "2020/d.png", "2020/e.png"]
        rows = [
            "2019/a.png,one",
            "D:\\scans\\2020\\a.png,two",
            "CAFÉ.PNG,three",
            "d,four",
            "2018/e.png,other",
        ]
        _, captions = join(files, "\n".join(["file,title", *rows]))
        assert captions == dict(zip(files, ["one", "two", "three", "four"], strict=False))

    def test_a_name_that_two_files_have_is_not_guessed(self, join):
        report, captions = join(["x/a.png", "y/a.png", "b.png"], "file,title\na.png,one\nb.png,two\n")
        assert (captions, report.unmatched_rows) == ({"b.png": "two"}, {2: "a.png"})

    def test_the_owner_can_name_the_column(self, join):
        _, captions = join(["7.png"], "new,old,title\n7,8,wrong\n9,7,right\n", path="old")
        assert captions == {"7.png": "right"}

    def test_a_catalogue_that_names_no_file_is_refused(self, join):
        with pytest.raises(IntentlyError, match=r"no column of .* holds the paths, names or ids"):
            join(["a.png"], "ref,title\nzzz,x\n")

    def test_it_is_remembered_until_it_is_removed(self, join, index, photos, tmp_path):
        join(["a1.png"], "ref,title,donor\na1,jug,Ashcombe\nb2,plate,x\n", private=["donor"])
        save(photos / "b2.png")
        index.add(photos)
        assert matching(index.search("plate")) == ["b2.png"] and matching(index.search("ashcombe")) == []
        (tmp_path / "catalogue.csv").write_text("ref,title,donor\na1,vase,Ashcombe\n")
        index.add(tmp_path / "catalogue.csv")
        assert (
            names(index.search(where={"in": tmp_path / "catalogue.csv"}))
            == matching(index.search("vase"))
            == ["a1.png"]
        )
        assert index.remove(tmp_path / "catalogue.csv") == 1
        assert [hit.fields for hit in index.search()] == [{}, {}] and index.add(photos).unchanged == 2

    def test_adding_it_again_while_its_folder_is_unplugged_loses_nothing(self, join, index, photos, tmp_path):
        join(["a1.png"], "ref,title\na1,jug\n")
        photos.rename(tmp_path / "unplugged")
        assert index.add(tmp_path / "catalogue.csv").removed == 0
        assert matching(index.search("jug")) == ["a1.png"]

    def test_a_catalogue_that_has_gone_loses_nothing(self, join, index, photos, tmp_path):
        join(["a1.png"], "ref,title\na1,jug\n")
        (tmp_path / "catalogue.csv").unlink()
        with pytest.raises(IntentlyError, match="put it back, or run: intently remove"):
            index.add(photos)
        assert matching(index.search("jug")) == ["a1.png"]

    def test_a_manifest_of_other_pictures_is_not_joined(self, index, manifest, tmp_path):
        save(tmp_path / "mine" / "0.png")
        report = index.add(tmp_path / "mine", manifest({"caption": "heron"}))
        assert report.joins == [] and sorted(hit.caption for hit in index.search()) == ["", "heron"]

    def test_one_catalogue_for_two_folders_has_one_report(self, index, photos):
        save(photos / "x" / "a1.png"), save(photos / "y" / "b2.png")
        (photos / "c.csv").write_text("ref,title\na1,jug\nb2,plate\nc3,lost\n")
        [report] = index.add(photos / "x", photos / "y", photos / "c.csv").joins
        assert (report.matched_rows, report.unmatched_rows) == (2, {4: "c3"})
