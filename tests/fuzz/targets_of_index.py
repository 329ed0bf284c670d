"""Targets that go through an index: what is typed, and the files that are imported."""

import re
from datetime import date
from functools import cache
from pathlib import Path

from fuzzing import assert_cells, assert_text, target, typed, written
from helpers import ColourEncoder, drawn, encoded
from intently import Index
from intently.core.attributes import MAX_ATTRIBUTE_CHARS
from intently.core.dates import period_of
from intently.core.numbers import numbers_of, whole_number
from intently.core.spelling import written_box
from intently.retrieval.corpora.filters import conditions_of
from intently.retrieval.evidence.statements import statements_of
from intently.retrieval.words.syntax import parse
from intently.retrieval.words.terms import terms_of
from intently.retrieval.words.thesaurus import Thesaurus

CATALOGUE = "path,id,title,price,date\na.png,a,Red boots,9.50,2020-03-01\nb.png,b,Blue IMG_2041,12,1920s\n"


@cache
def shop(name="shop"):
    written("a.png", encoded(drawn("red"))), written("b.png", encoded(drawn("blue")))
    manifest = Path(written(f"{name}.csv", CATALOGUE.encode()))
    index = Index(manifest.with_suffix(""), model=ColourEncoder())
    index.add(manifest, ocr=False)
    return index


@target(
    'red "blue boots" -IMG_2041.jpg -"a b"', "12\" dog's 红色的靴子 ブーツ", words='“|”|-|"|the|1.2.3|ー|ก|·'
)
def query(data):
    parsed = parse(text := typed(data))
    assert_text(parsed.words, *parsed.excluded)
    assert all(each and each in parsed.words for each in parsed.phrases) and all(parsed.excluded)
    scores = [hit.score for hit in shop().search(text)]
    assert scores == sorted(scores, reverse=True)
    assert_text(*shop().suggest(text))


@target(
    *("date=2019..2021-03", "price>=9,50", "filesize<2.5MB", "site=example.org", "in=/", "title=Red boots"),
    words="folder|orientation|portrait|width|column.|picture.|concept|!=|==|<=|..|http://|€|megapixels",
)
def filters(data):
    (condition,) = conditions_of(text := typed(data))
    found = {hit.key for hit in shop().search(where=text)}
    if condition.comparison == "=":
        others = {hit.key for hit in shop().search(where=f"{condition.name} !={condition.value}")}
        assert found ^ others == {"a", "b"}


@target(
    *(
        "much more formal and darker than this one",
        "like this, but not as shiny as a",
        "no longer sleeves @b",
    ),
    words=" than | as |less |same |a bit |without |, |prettier",
)
def statements(data):
    for statement in statements_of(typed(data), [], lambda name: name):
        assert_text(statement.attribute)
        assert any(map(str.isalnum, statement.attribute)) and statement.step > 0
        assert len(statement.attribute) <= 18 * MAX_ATTRIBUTE_CHARS  # which is as far as NFKC expands


@target(
    *(
        "2024-03-01T10:00:00+01:00",
        "c. 1890–95",
        "1920s",
        "13/03/2024 10:15 pm",
        "1 March 2024",
        "2024年3月1日",
    ),
    words="Monday|Feb|31|00|12|99|0001|9999|1999|h|Z|UTC|th| of ",
)
def dates(data):
    for day_first in (None, True):
        if period := period_of(text := typed(data), day_first):
            first, last = map(date.fromisoformat, period)
            assert first <= last and period_of(period[0]) == (period[0], period[0])
            assert not text.isascii() or f"{first.year:04}" in text


@target("1.234,50 €\n-7\n1,5", "$1,234.50\n2.5e3\n.5 kg", words="−|'|USD |e-|000")
def numbers(data):
    cells = typed(data).split("\n")
    for cell, number in numbers_of(cells).items():
        if re.fullmatch(r"-?[0-9]{1,15}", cell):
            assert number == int(cell)
        assert number is None or number == number  # it is not NaN
        assert (whole_number(cell) or 0) >= 0


@target("(40, 60 200.5,-180)")
def box(data):
    corners = written_box(typed(data))
    assert written_box(",".join(map(str, corners))) == corners


@target("# ours\nboots, wellies; rubber boots\n靴，长靴\n", words="、|\t|#")
def synonyms(data):
    thesaurus = Thesaurus(Path(written("synonyms.txt", data)))
    assert "boots" not in thesaurus.synonyms("boots") and terms_of(parse("boots"), thesaurus)


@target(
    "concept,answer,path,prompt,opposite\nworn,yes,a.png,worn boots,new boots\nworn,no,b,,\n",
    words="skip|picture_id|id|(none)|none|'=|" + "ab" * 32,
)
def concept_answers(data):
    concepts = shop("taught").concepts
    report = concepts.load(written("answers.csv", data))
    assert report.answers >= report.waiting >= 0
    for name in report.concepts:
        concepts.remove(name)


def learned(name, data):
    report = shop("clicked").learn(written(name, data))
    assert_text(*report.warnings)
    assert shop("clicked").learn(written(name, data)).visits == 0


UBI = """\
{"query_id":"q1","user_query":"boots","client_id":"c","timestamp":"2026-03-01T10:00:00Z",\
"query_response_hit_ids":["a","b"],"query_attributes":{"offset":0,"columns":4}}
{"action_name":"click","timestamp":"2026-03-01T10:00:04Z","query_id":"q1",\
"event_attributes":{"object":{"object_id":"b"},"position":{"ordinal":2,"xy":{"x":1,"y":2}}}}
"""
METARANK = """\
[{"event":"ranking","id":"r1","timestamp":"1772359200000","user":"u",
  "fields":[{"name":"query","value":"boots"}],"items":[{"id":"a","label":1},{"id":"b"}]},
{"event":"interaction","id":"e1","timestamp":1772359204000,"ranking":"r1","type":"click","item":"b"}]
"""
LOG_TABLES = (
    "query,item,clicks,position,visit,user,time\nboots,a,1,1,v,u,2026-03-01 10:00\n"
    '"a, b",b,0,2,v,u,1 Mar 2026\n',
    "a\tpaper crane\t1,200\nb\tboots\t3\n",
    '{"query":"boots","item":"a","clicks":2,"time":1772359200.5}\n',
)


@target(UBI, METARANK, *LOG_TABLES, words="impression|1e308|0001-01-01|true|intently_forget")
def learning(data):
    learned("log", data)


@target(
    '{"path":"a.png","id":"a","title":"boots","tags":["x",{"y":1.50}],"date":"1 May 2020","link":"x"}\n',
    '{"path":"a.png","price":1}\n{"path":"b.png","price":"2,5"}\n',
)
def adding(data):
    index, manifest = shop("added"), written("added.jsonl", data)
    index.add(manifest, reads=False)
    for hit in index.search("boots"):
        assert_cells(hit.fields)
    index.counts(by=index.columns()[:5])
