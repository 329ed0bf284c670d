"""The stated limits on pictures, tables and logs: at each the job is done, and past it refused."""

import gzip
import io
import json
import struct
import zipfile

import openpyxl
import pytest

from caps import MIB, blank_png, capped, index_in, outcome, quickly, refused, stretched_jpeg
from helpers import drawn, encoded, matching, save
from intently.clicks.imports.formats.reading import read_log
from intently.imaging.decode import decode
from intently.sources.sidecar_text import read_sidecars
from intently.sources.tables.table import read_table

pytestmark = pytest.mark.slow


def xmp(properties, size=0, filling=b"<a/>"):
    start = b'<RDF xmlns="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:d="http://purl.org/dc/elements/1.1/">'
    start += b"<Description>" + properties.encode()
    return (start + filling * ((size - len(start) - 20) // len(filling))) + b"</Description></RDF>".rjust(20)


@capped()
def test_pictures_past_their_limits_are_skipped(tmp_path):
    index = index_in(tmp_path)
    with save(huge := tmp_path / "huge.png").open("ab") as file:
        file.truncate(1024 * MIB + 1)
    assert "1024 MiB" in outcome(index, huge)
    for naming, data in {
        "500 megapixels": blank_png(25_000, 20_001, rows=0),
        "268 megapixels": stretched_jpeg(16_384, 16_385, progressive=True, subsampling="4:4:4"),
        "403 megapixels": stretched_jpeg(24_576, 16_385, progressive=True, subsampling="4:2:2"),
        "32 MiB": gzip.compress(b"<svg/>".ljust(32 * MIB + 1), 1),
    }.items():
        with quickly():
            assert naming in outcome(index, tmp_path / naming, data)


@capped()
def test_a_baseline_jpeg_of_500_megapixels_takes_little_memory(tmp_path):
    assert outcome(index_in(tmp_path), tmp_path / "a.jpg", stretched_jpeg(25_000, 20_000)) == (25_000, 20_000)


@capped(mib=600)
@pytest.mark.parametrize(("bits", "kind"), [(8, 6), (16, 0)], ids=["with alpha", "16 bits"])
def test_a_large_picture_is_not_copied_whole(bits, kind):
    assert decode(blank_png(10_000, 10_000, bits, kind)).image.size == (1024, 1024)


@capped(mib=200)
def test_a_picture_that_lacks_memory_is_not_called_damaged():
    with refused("not enough memory"):
        decode(blank_png(20_000, 20_000, rows=1))


@capped()
def test_a_sidecar_of_8_mib(tmp_path):
    data = xmp("<d:title>A heron</d:title>", 8 * MIB).ljust(8 * MIB)
    (path := tmp_path / "a.xmp").write_bytes(data)
    assert read_sidecars([str(path)], None, [])[0].fields == {"title": "A heron"}
    path.write_bytes(data + b" ")
    with quickly():
        assert not read_sidecars([str(path)], None, warnings := [])[0].fields and "8 MiB" in warnings[0]


@capped()
def test_text_in_a_file_is_cut(tmp_path):
    keywords = "".join(f"<li>k{number}</li>" for number in range(501))
    packet = xmp(f"<d:title>{'t' * 5001}</d:title><d:subject>{keywords}</d:subject>")
    outcome(index := index_in(tmp_path), tmp_path / "a.jpg", encoded(drawn(), "JPEG", xmp=packet))
    fields = index.search()[0].fields
    assert fields["title"] == "t" * 5000 and fields["keywords"].endswith("k498, k499")


@capped()
def test_a_cell_of_a_million_characters(tmp_path):
    save(tmp_path / "a.png")
    index, cell = index_in(tmp_path), " ".join(f"w{number}" for number in range(200_000))[:999_994] + " heron"
    (table := tmp_path / "a.csv").write_text(f"path,title\na.png,{cell}")
    index.add(table, ocr=False)
    assert matching(index.search("heron")) == ["a.png"] and index.senses("heron")
    table.write_text(f"path,title\na.png,{cell}s")
    with refused("1000000"):
        index.add(table)


def workbook(path, rows):
    book = openpyxl.Workbook()
    book.active.append(["path"])
    book.save(plain := io.BytesIO())
    with zipfile.ZipFile(plain) as parts, zipfile.ZipFile(path, "w") as package:
        for name in parts.namelist():
            package.writestr(name, parts.read(name).replace(b"</sheetData>", f"{rows}</sheetData>".encode()))
    return str(path)


@capped()
def test_a_sheets_rows_and_a_workbooks_size(tmp_path):
    path, row = tmp_path / "a.xlsx", '<row r="{}"><c><v>7</v></c></row>'
    assert [each.line for each in read_table(workbook(path, row.format(1_048_576))).rows] == [1_048_576]
    with refused("1,048,576 rows"):
        read_table(workbook(path, row.format(1_048_577)))
    data = bytearray(path.read_bytes())
    struct.pack_into("<I", data, data.rfind(b"PK\1\2") + 24, 1024 * MIB)  # the size that a member states
    path.write_bytes(data)
    with refused("1024 MiB"):
        read_table(str(path))


@capped()
@pytest.mark.parametrize("layout", ["{}\n{}\n", "[{},\n{}]"])
def test_a_logs_line(tmp_path, layout):
    def line(length):
        return '{"user_query":"red"'.ljust(length - 1) + "}"

    (log := tmp_path / "log").write_text(layout.format(line(MIB), line(MIB + 1)))
    (_, [search]), (_, [broken]) = read_log(str(log), {}, str)
    assert search.text == "red" and "1,048,576" in broken.reason


@capped(mib=128)
def test_an_endless_line_is_never_held(tmp_path):
    data = (
        gzip.compress(b'{"a":"') + gzip.compress(b"a" * MIB) * 256 + gzip.compress(b'\n{"user_query":"red"}')
    )
    (log := tmp_path / "log").write_bytes(data)
    assert [type(each).__name__ for _, [each] in read_log(str(log), {}, str)] == ["Broken", "Search"]


@capped()
def test_a_logged_visit(tmp_path):
    index = index_in(tmp_path, pictures=2)
    said = {"user_query": "r" * 1001, "query_response_hit_ids": ["0.png"] * 1001}
    (log := tmp_path / "log").write_text(
        "\n".join(json.dumps(said | {"query_id": "q" * n}) for n in (256, 257))
    )
    report = index.learn(log)
    assert report.visits == 1 and "256" in repr(report.skipped)
    index.log.export(tmp_path / "out.jsonl")
    visit = json.loads((tmp_path / "out.jsonl").read_text())
    assert (len(visit["user_query"]), len(visit["query_response_hit_ids"])) == (1000, 1000)
