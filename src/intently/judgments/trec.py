"""Judgments from TREC topics and qrels."""

import io
import re
from collections.abc import Iterator

from intently.core.errors import SourceError
from intently.core.files import read_text
from intently.imaging.markup import unescaped
from intently.judgments.documents import Documents, encoded
from intently.judgments.topics import Topic, note, plain_words

_TOP = re.compile(r"<top\b[^<>]*>", re.IGNORECASE)
_NUMBER = re.compile(r"<num>\s*(?:number\s*:)?([^<]*)", re.IGNORECASE)
_TITLE = re.compile(r"<title>\s*(?:topic\s*:)?([^<]*)", re.IGNORECASE)
_GRADE = re.compile(r"([+-]?\d{1,3})(?:\.0*)?", re.ASCII)


class Trec:
    secret_columns = ()

    def __init__(self, topics: str, qrels: str) -> None:
        self.location, self._words, self._grades = qrels, read_topics(topics), read_qrels(qrels)
        if self._words.keys().isdisjoint(map(_unpadded, self._grades)):
            raise SourceError(
                f"no topic of {topics} (such as {next(iter(self._words))!r}) "
                f"is judged in {qrels} (which has {next(iter(self._grades))!r})"
            )

    def topics(self, documents: Documents, notes: list[str], missing: list[str]) -> list[Topic]:
        asked = {id: grades for id, grades in self._grades.items() if _unpadded(id) in self._words}
        judged = set(map(_unpadded, asked))
        note(notes, "topics left out for want of judgments", [id for id in self._words if id not in judged])
        note(notes, "judged topics that have no text", [id for id in self._grades if id not in asked])
        spellings = dict.fromkeys(spelling for grades in asked.values() for spelling in grades)
        found = {spelling: documents.called(spelling, self.location) for spelling in spellings}
        missing += [spelling for spelling, name in found.items() if name is None]
        # Runs call documents what the qrels call them, so that they can be scored against either qrels.
        renamed = {name: spelling for spelling, name in reversed(found.items()) if name}
        documents.rename(renamed)
        topics = []
        for id, grades in asked.items():
            # Exact copies are one document, whose highest grade comes last here and so counts.
            rising = sorted(grades, key=grades.__getitem__)
            merged = {renamed.get(found[spelling] or "", spelling): grades[spelling] for spelling in rising}
            topics.append(Topic(id, self._words[_unpadded(id)], merged))
        return topics


def read_topics(location: str) -> dict[str, str]:
    """The words of each topic, by its id."""
    text, topics = read_text(location), dict[str, str]()
    for line, id, title in _tagged(text) if _TOP.search(text) else _tabbed(text):
        id, words = _unpadded(_one_word(id)), plain_words(title)
        if not (id and words):
            raise SourceError(
                f"{location}, line {line}, is not a topic: it needs an id, a tab and some words, "
                "or <top> with <num> and <title>"
            )
        if topics.setdefault(id, words) != words:
            raise SourceError(f"{location}, line {line}, gives topic {id} a second text")
    if not topics:
        raise SourceError(f"{location} has no topics")
    return topics


def read_qrels(location: str) -> dict[str, dict[str, int]]:
    """By topic, each document's grade. Negative grades, which mark junk, are as good as 0."""
    qrels: dict[str, dict[str, int]] = {}
    for line, content in _lines(read_text(location)):
        cells = content.split() if len(content.split()) == 4 else content.split("\t")
        cells = list(map(_one_word, cells))
        if len(cells) != 4 or not (cells[0] and cells[2] and (number := _GRADE.fullmatch(cells[3]))):
            raise SourceError(
                f"{location}, line {line}, is not a judgment: it needs a topic, 0, a document, "
                "and a whole grade below 1,000"
            )
        topic, document, grade = cells[0], cells[2], max(int(number[1]), 0)
        if qrels.setdefault(topic, {}).setdefault(document, grade) != grade:
            raise SourceError(f"{location}, line {line}, gives {document} a second grade for topic {topic}")
    if not qrels:
        raise SourceError(f"{location} has no judgments")
    return qrels


def _lines(text: str) -> Iterator[tuple[int, str]]:
    for line, content in enumerate(io.StringIO(text, newline=None), 1):
        if (content := content.strip()) and not content.startswith("#"):
            yield line, content


def _tabbed(text: str) -> Iterator[tuple[int, str, str]]:
    for line, content in _lines(text):
        id, *rest = re.split("\t+", content) if "\t" in content else content.split(maxsplit=1)
        yield line, id, rest[0] if rest else ""


def _tagged(text: str) -> Iterator[tuple[int, str, str]]:
    before, *blocks = _TOP.split(text)
    line = before.count("\n") + 1
    for block in blocks:
        number, title = _NUMBER.search(block), _TITLE.search(block)
        yield line, number[1] if number else "", unescaped(title[1]) if title else ""
        line += block.count("\n")


def _one_word(name: str) -> str:
    name = name.strip().strip('"')
    return name if name.isprintable() and " " not in name else encoded(name)


def _unpadded(id: str) -> str:
    """Classic topics are numbered 051 where their qrels say 51."""
    return (id.lstrip("0") or "0") if id.isdecimal() else id
