"""What fuzzing, and trying files as people save them, has found. Each has its right value."""

import gzip
import json
import struct
import tarfile
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image

from fuzzing import within_cpu_time, written
from helpers import encoded
from intently import IntentlyError
from intently.clicks.imports.formats.reading import read_log
from intently.clicks.imports.formats.records import Broken
from intently.core.columns import Columns
from intently.core.dates import period_of
from intently.core.numbers import numbers_of, whole_number
from intently.imaging.decode import decode
from intently.imaging.formats.svg import open_svg
from intently.judgments.trec import read_qrels, read_topics
from intently.retrieval.evidence.statements import pairs_in
from intently.retrieval.words.thesaurus import Thesaurus
from intently.sources.compression import zstd
from intently.sources.fetch import fetch
from intently.sources.join import Join, Joined
from intently.sources.packed.shards import read_shard
from intently.sources.sidecar_text import read_sidecars
from intently.sources.tables.table import read_table
from intently.sources.web.crawl.listings import read_listing
from intently.sources.web.pages.extraction import read_page
from intently.sources.web.warc.captures import UnreadableError, captures_of
from targets_of_files import DOT, RECORDS, SHEET, WORKBOOK, tarred, with_checksums, zipped
from targets_of_index import shop
from warcs import http, record

HUGE_ENTITY = "&#" + "9" * 5000 + ";"


@pytest.fixture(autouse=True)
def soon():
    """Several of these took minutes or hours."""
    with within_cpu_time():
        yield


@pytest.mark.parametrize(
    ("text", "period"),
    [
        ("1 March12 2024", ("2024-01-01", "2024-12-31")),
        ("2021:" + "9" * 99, ("2021-01-01", "2021-12-31")),
        ("13/03/2024 10:15 " + "1999" * 250_000, ("2024-01-01", "2024-12-31")),
        ("20240301120000", ("2024-03-01", "2024-03-01")),
    ],
    ids=range(4),
)
def test_a_muddled_date_gives_its_own_year(text, period):
    assert period_of(text) == period


@pytest.mark.parametrize(("years", "keys"), [("1920s", ["b"]), ("1890–95", []), ("1929-2020", ["a", "b"])])
def test_a_filter_takes_years_as_a_cell_gives_them(years, keys):
    assert sorted(hit.key for hit in shop().search(where=f"date={years}")) == keys


def test_several_numbers_are_not_run_together_and_signs_are_read():
    expected = dict.fromkeys(["3 4", "38 40 42", "1.2.3", "2020.03.01"])
    expected |= {"+5": 5, "–5": -5, "5-": -5, "5,-": 5, "1’234": 1234, "1,23,456": 123456, "1 000 ": 1000}
    assert {cell: numbers_of([cell])[cell] for cell in expected} == expected


def test_a_count_may_have_an_exponent():
    assert list(map(whole_number, ["1e+05", "1.200E+03", "1.25e1", "1,000"])) == [100_000, 1200, None, 1000]
    assert whole_number("1.000", doubting=True) is None


def test_a_statement_is_cut_rightly_after_a_letter_that_is_longer_in_lower_case():
    assert pairs_in("more İznik than abc") == [("more İznik", "abc")]


def test_synonyms_may_be_quoted():
    own = Path(written("synonyms.txt", '"wellies"," rubber\xa0boots"'.encode()))
    assert Thesaurus(own).synonyms("wellies") == ["rubber boots"]


def test_a_numbered_column_takes_no_other_columns_place():
    table = read_table(written("a.csv", b"path,a 4,a,a,price\np,1,2,3,4\n"))
    assert table.rows[0].cells == {"path": "p", "a 4": "1", "a": "2", "a 4 4": "3", "price": "4"}


def test_half_an_emoji_is_replaced_but_a_paths_bytes_stay():
    table = read_table(written("a.jsonl", rb'{"path":"caf\udce9.png","title":"boots \ud83d"}'))
    assert table.rows[0].cells == {"path": "caf\udce9.png", "title": "boots \ufffd"}


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_a_pile_of_accents_is_cut(name):
    pile = "a" + "\u0301\u0316" * 100_000
    text = f"path\n{pile}" if name == "a.csv" else json.dumps({"path": pile})
    assert read_table(written(name, text.encode())).rows[0].cells == {"path": pile[:31]}


@pytest.mark.slow
@pytest.mark.parametrize(
    "rows",
    [
        [{"path": "a/" * 400_000 + "a.png"}],
        [{"path": "a.png"} | {f"c{n}": f"v{n}" for n in range(50_000)}],
        [{"path": "b.png", f"c{n}": "v"} for n in range(30_000)],
    ],
    ids=["deep", "wide", "sparse"],
)
def test_a_table_of_an_odd_shape_is_joined_and_added(index, photos, rows):
    (path := photos / "odd.jsonl").write_text("\n".join(map(json.dumps, rows)))  # with no a.png beside it
    report = Joined(Join(str(path), "/photos", Columns()), ["/photos/a.png"], []).report
    assert report.matched_rows == (len(rows) == 1)
    if len(rows) == 1:
        index.add(path, reads=False)
        assert index.status().pending == 1


def test_a_far_row_in_a_small_workbook_is_refused():
    sheet = WORKBOOK[SHEET].replace(b'<row r="2"', b'<row r="2000000000"')
    with pytest.raises(IntentlyError, match="over 1,048,576 rows"):
        read_table(written("a.xlsx", zipped(WORKBOOK | {SHEET: sheet})))


def test_many_broken_records_in_an_array_cost_only_themselves():
    good = json.dumps({"query": "boots" + " " * 5000 + "\U0001f462" * 20_000, "item": "a"})
    text = "[" + ("{'query': 'boots'}," + " " * 80) * 20_000 + good + "]"
    records = [each for _, (each,) in read_log(written("log", text.encode()), {}, str)]
    assert all(isinstance(each, Broken) for each in records[:-1]) and len(records) == 20_001
    assert records[-1].text == json.loads(good)["query"]


def test_ubi_allows_further_keys_of_any_type():
    record = {"user_query": "boots", "params": "rows=10", "ext": ["a"], "_source": 1}
    [(_, [search])] = read_log(written("log", json.dumps(record).encode()), {}, str)
    assert search.text == "boots"


def test_trec_files_that_took_quadratic_time_or_crashed():
    assert read_topics(written("t", b"0" * 300_000 + b"x\t" + b"<top " * 100_000)).keys() == {
        "0" * 300_000 + "x"
    }
    assert read_topics(written("t", f"<top><num>00<title>a{HUGE_ENTITY}".encode())) == {"0": "a\ufffd"}
    with pytest.raises(IntentlyError, match="line 1, is not a judgment"):
        read_qrels(written("q", b"q1\t0\t\t1\n"))


def test_a_huge_entity_in_json_ld_costs_no_page():
    said = json.dumps({"image": {"url": "a.jpg", "caption": f"a{HUGE_ENTITY}"}})
    page = read_page("https://example.org/", f'<script type="application/ld+json">{said}</script>'.encode())
    assert page.mentions[0].texts["caption"] == ["a\ufffd"]


def test_a_page_in_an_old_encoding_may_be_cut_off_anywhere():
    data = b'<img src=a.jpg alt=caf\xe9><META name="a"><meta charset="latin1">'
    for end in range(data.index(b">") + 1, len(data)):
        assert read_page("https://example.org/", data[:end]).mentions[0].texts["alt"][0].startswith("caf")


def test_one_bad_url_costs_no_sitemap():
    data = b"<urlset><url><loc>http://[</loc></url><url><loc>/a</loc></url></urlset>"
    assert list(read_listing(data, "https://example.org/").entries) == ["http://[", "https://example.org/a"]


@pytest.mark.parametrize("end", [b"", b"\n<!-- cached -->"])
def test_lists_that_were_compressed_and_then_joined_are_read_whole(end):
    urls = [f"https://example.org/{number}" for number in range(2000)]
    data = b"".join(gzip.compress(f"{url}\n".encode()) for url in urls) + end
    assert list(read_listing(data, "list").entries) == urls


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (
            b'<?x <urlset ?><!DOCTYPE a [<!ATTLIST a b CDATA "c">]><urlset/>',
            "declares entities or attributes",
        ),
        (b"https://example.org/\n" + b"ab\n" * 1001, "over 1,000 lines"),
    ],
    ids=["attributes", "lines"],
)
def test_a_listing_that_could_fill_the_memory_is_refused(data, reason):
    with pytest.raises(IntentlyError, match=reason):
        read_listing(data, "list")


def test_a_namespace_that_could_fill_the_memory_is_refused():
    read_sidecars([written("a.xmp", b'<a><b xmlns:n="%s"/></a>' % (b"u" * 257))], None, warnings := [])
    assert "a namespace's name is over 256 characters" in warnings[0]


def test_a_drawings_endless_width_is_passed_over():
    assert open_svg(b'<svg width="%sx" viewBox="0 0 400 4"/>' % (b"1" * 200_000)).size == (400, 4)


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P", "1", "I;16"])
def test_a_picture_that_is_reduced_in_strips_looks_the_same(mode, monkeypatch):
    image = Image.radial_gradient("L").resize((4200, 300))
    image = image.convert("I").point(lambda value: value * 256) if mode == "I;16" else image
    (exif := Image.Exif())[ExifTags.Base.Orientation] = 6
    data = encoded(image.convert(mode), exif=exif, compress_level=0)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", Image.MAX_IMAGE_PIXELS)
    whole = np.asarray(decode(data).image, int)
    monkeypatch.setattr("intently.imaging.decode._MOST_COPIED", 0)
    assert whole.shape == (1024, 73, 3) and np.abs(whole - np.asarray(decode(data).image)).mean() < 3


def test_a_payload_in_zstandard_is_read():
    picture = DOT + b"".join(struct.pack("d", number**0.5) for number in range(40_000))
    frames = zstd.compress(picture[:-9]) + zstd.compress(picture[-9:])
    data = record("/a", http(frames, "text/plain", Content_Encoding="zstd"))
    [(capture, _)] = captures_of(written("a.warc", data))
    assert fetch(capture.where) == picture


@pytest.mark.parametrize("lie", ["overlap", "before the start"])
def test_a_wacz_whose_members_are_not_where_it_says_is_damaged(lie):
    data = bytearray(zipped({"a.warc": RECORDS[0], "b.warc": RECORDS[0]}))
    at, value = (data.rfind(b"PK\1\2") + 42, 0) if lie == "overlap" else (len(data) - 6, 1 << 20)
    struct.pack_into("<I", data, at, value)
    with pytest.raises(UnreadableError, match="damaged"):
        list(captures_of(written("a.wacz", data)))


def header(kind, size):
    block = bytearray(tarfile.TarInfo("x").tobuf())
    block[124:136], block[156:157] = (b"\xff" if size < 0 else b"\x80") + size.to_bytes(11, signed=True), kind
    return with_checksums(block)


@pytest.mark.parametrize(
    "lie",
    [
        header(b"0", -512),
        header(b"0", 1 << 80),
        header(b"x", 1 << 40),
        header(b"L", 1 << 80),
        header(b"L", 0) * 2000,
    ],
    ids=["negative", "huge", "huge extension", "huge name", "endless names"],
)
def test_a_tar_header_that_lies_costs_only_the_rest(lie):
    written("0_stats.json", b'{"count": 1e999, "successes": 1}')
    shard = read_shard(written("0.tar", tarred({"1.png": DOT})[:1024] + lie + bytes(2048)))
    assert [fetch(each.origin) for each in shard.samples] == [DOT] and "damaged" in shard.damage


def test_a_site_without_its_scheme_gets_advice(index):
    with pytest.raises(IntentlyError, match="start with https://"):
        index.add("example.org/gallery")
    with pytest.raises(IntentlyError, match=r"directory$"):
        index.add("photos/catalogue.csv")
