"""What a program writes by a format's rules is read back as it was meant."""

import csv
import gzip
import html
import io
import json
from datetime import UTC, date, datetime, timedelta, timezone

from hypothesis import given
from hypothesis import strategies as st

from fuzzing import SETTINGS, written
from intently.clicks.imports.formats.reading import read_log
from intently.core.dates import period_of
from intently.core.numbers import numbers_of
from intently.retrieval.words.syntax import parse
from intently.sources.fetch import fetch
from intently.sources.packed.shards import read_shard
from intently.sources.tables.table import read_table
from intently.sources.web.pages.extraction import read_page
from intently.sources.web.warc.captures import captures_of
from targets_of_files import DOT, tarred, zipped
from warcs import gzipped, http, record

WORDS = st.text("abÉ猫7'", min_size=1, max_size=4)
TEXTS = st.text("abÉ猫𝕏7 ,;|\t\n\"'\\<>&{}[]#", min_size=1, max_size=12).map(str.strip).filter(bool)
ENCODINGS = st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])
BODIES = st.lists(st.binary(max_size=600).map(DOT.__add__), min_size=1, max_size=4)


@SETTINGS
@given(st.lists(st.tuples(st.sampled_from(["", "-"]), st.lists(WORDS, min_size=1, max_size=3).map(" ".join))))
def test_phrases_and_exclusions(parts):
    parsed = parse(" ".join(f'{sign}"{words}"' for sign, words in parts))
    assert parsed.phrases == tuple(words for sign, words in parts if not sign)
    assert parsed.excluded == tuple(words for sign, words in parts if sign)


@SETTINGS
@given(
    st.dates(date(1000, 1, 1), date(2199, 12, 31)),
    st.sampled_from(
        ["%Y-%m-%d", "%Y:%m:%d 10:00", "%Y%m%d", "%d/%m/%Y", "%d.%m.%Y", "%d %B %Y", "%b %d, %Y"]
    ),
)
def test_dates(day, layout):
    assert period_of(day.strftime(layout), day_first=True) == (day.isoformat(), day.isoformat())


@SETTINGS
@given(st.lists(st.integers(-(10**12), 10**12)), st.sampled_from([",.", ".,", " ,", "’.", "\u202f,"]))
def test_prices(cents, marks):
    prices = {f"{each / 100:,.2f} €".translate(str.maketrans(",.", marks)): each / 100 for each in cents}
    assert numbers_of(prices) == prices


@SETTINGS
@given(st.lists(st.tuples(TEXTS, TEXTS), min_size=1, max_size=5), st.sampled_from(",;\t|"), ENCODINGS)
def test_delimited_tables(rows, delimiter, encoding):
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows([("path", "title"), *rows])
    table = read_table(written("a.csv", text.getvalue().encode(encoding)))
    assert [row.cells for row in table.rows] == [{"path": path, "title": title} for path, title in rows]


@SETTINGS
@given(
    st.lists(st.tuples(TEXTS, st.integers(10**11, 4 * 10**12), st.integers(-12, 14)), min_size=1, max_size=5),
    st.sampled_from(["lines", "array", "indented"]),
    ENCODINGS,
    st.sampled_from([bytes, gzip.compress]),
)
def test_json_logs(searches, layout, encoding, pack):
    def moment(time, zone):
        since = timedelta(milliseconds=time)
        return (
            (datetime.fromtimestamp(0, UTC) + since).astimezone(timezone(timedelta(hours=zone))).isoformat()
        )

    records = [{"user_query": text, "timestamp": moment(time, zone)} for text, time, zone in searches]
    text = json.dumps(records, indent=2 if layout == "indented" else None, ensure_ascii=False)
    text = "\n".join(map(json.dumps, records)) if layout == "lines" else text
    read = read_log(written("log", pack(text.encode(encoding))), {}, str)
    assert [(each.text, each.time) for _, (each,) in read] == [(text, time) for text, time, _ in searches]


@SETTINGS
@given(st.lists(TEXTS, max_size=5), ENCODINGS)
def test_alt_texts(alts, encoding):
    tags = "".join(f'<p><img src="{at}.jpg" alt="{html.escape(alt)}">' for at, alt in enumerate(alts))
    page = read_page("https://example.org/", tags.encode(encoding))
    assert [each.texts["alt"] for each in page.mentions] == [[" ".join(alt.split())] for alt in alts]


@SETTINGS
@given(
    BODIES,
    st.sampled_from([b"".join, gzipped, lambda records: gzip.compress(b"".join(records))]),
    st.sampled_from([None, 0, 8]),
)
def test_archived_pictures(bodies, pack, zip_method):
    data = pack([record(f"/{at}.png", http(body)) for at, body in enumerate(bodies)])
    path = written("a.warc", data if zip_method is None else zipped({"a.warc": data}, zip_method))
    assert [fetch(capture.where) for capture, _ in captures_of(path)] == bodies


@SETTINGS
@given(BODIES, WORDS, st.integers(1, 60), TEXTS)
def test_shards(bodies, word, repeats, caption):
    stems = [f"{word * repeats}/{at}" for at in range(len(bodies))]
    members = {f"{stem}.png": body for stem, body in zip(stems, bodies, strict=True)}
    shard = read_shard(written("1.tar", tarred(members | {f"{stems[0]}.txt": caption.encode()})))
    assert {each.name: fetch(each.origin) for each in shard.samples} == members and not shard.damage
    assert shard.samples[0].cells == {"caption": caption}
