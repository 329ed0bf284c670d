"""An index's concepts, as its owner uses them."""

import builtins
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from intently.answers.asking import questions_about
from intently.answers.questions import Inquiries
from intently.concepts import tables
from intently.concepts.editing import Change, apply, plain
from intently.core.arrays import sigmoid
from intently.core.concepts import ConceptSummary, LabelReport, Link
from intently.core.errors import NotFoundError, QueryError
from intently.core.limits import MAX_LOGGED_QUERY_CHARS
from intently.core.results import Hit
from intently.core.visits import topic_of
from intently.ranking.choosing import asker_named
from intently.retrieval.concepts.book import Book
from intently.retrieval.concepts.starters import STARTERS
from intently.retrieval.corpora.by_concept import odds_in
from intently.retrieval.corpora.filters import Where
from intently.store.activity import concepts as stored
from intently.store.activity.concepts import Entry

Ids = str | Iterable[str]


class Concepts:
    """Each is a classifier, which starts from a prompt and learns from answers at the next search."""

    def __init__(self, current: Callable[[], Inquiries]) -> None:
        self._current = current

    @property
    def _book(self) -> Book:
        return self._current().book

    def list(self) -> builtins.list[ConceptSummary]:
        """The owner's own, and then the starters."""
        return [self._summary(entry) for entry in self._book.entries().values()]

    def get(self, name: str) -> ConceptSummary:
        return self._summary(self._book.entry(name))

    def add(self, name: str, prompt: str | None = None, opposite: str | None = None) -> ConceptSummary:
        """Make a concept, or change its prompt. That is its name at first, and "" for none.

        `opposite` describes what lacks it, which helps with a quality such as "indoors".
        """
        apply(self._book.activity, [Change(name, prompt, opposite)])
        return self.get(name)

    def remove(self, name: str) -> None:
        """Delete it, with its answers and its links."""
        key = self._book.entry(name).key
        with (db := self._book.activity.writer).transaction():
            stored.remove_concept(db, key)

    def ask(
        self, name: str, limit: int = 5, method: str = "auto", where: Where | None = None
    ) -> builtins.list[Hit]:
        """The pictures whose answers would teach it most. A hit's confidence is its present chance."""
        return questions_about(self._current(), name, where, asker_named(method), limit)

    def answer(
        self, name: str, yes: Ids = (), no: Ids = (), skip: Ids = (), forget: Ids = ()
    ) -> ConceptSummary:
        """Pictures are given by id. A skipped one is not asked about again; `forget` takes answers back."""
        book, given = self._book, dict[int, bool | None]()
        entry, forgotten = book.entry(name), self._pictures(forget)
        for ids, answer in ((yes, True), (no, False), (skip, None)):
            for picture, id in self._pictures(ids).items():
                if given.setdefault(picture, answer) != answer or picture in forgotten:
                    raise QueryError(f"the picture {id} is given two different answers")
        earlier = book.pictures_with([id for id, _ in book.answers(entry)]) if forgotten else {}
        gone = [id for id, picture in earlier.items() if picture in forgotten]  # under any of its ids
        if given or gone:
            answers = [*self._by_id(given).items()]
            apply(book.activity, [Change(entry.name, answers=answers, forgotten=gone)])
        return self.get(name)

    def answers(self, name: str) -> dict[str, bool]:
        """By picture id, whether it got a yes."""
        given = self._by_id(self._book.given(self._book.entry(name)))
        return {id: answer for id, answer in given.items() if answer is not None}

    def chances(self, *names: str) -> dict[str, dict[str, float]]:
        """By picture id, its chance of showing each of these concepts, or of all."""
        book = self._book
        snapshot, concepts = book.snapshot, [book.named(name) for name in names or book.entries()]
        pictures, read = snapshot.candidates.pictures, np.flatnonzero(snapshot.has_picture)
        columns = {each.name: sigmoid(odds_in(snapshot, each)).tolist() for each in concepts}
        ids = snapshot.store.catalogue.picture_ids(pictures[read])
        return {
            ids[picture]: {name: column[at] for name, column in columns.items()}
            for at, picture in zip(read.tolist(), pictures[read].tolist(), strict=True)
            if picture in ids
        }

    def label(self, path: str | Path, *names: str) -> int:
        """Write `chances` as a table (.csv, .tsv or .jsonl), and return the number of pictures."""
        target, chances, book = tables.new_table(path), self.chances(*names), self._book
        rows = [
            {"path": hit.location, "picture_id": id}
            | {tables.column_for(name): f"{chance:.4f}" for name, chance in chances[id].items()}
            for id, hit in tables.hits_by_picture(book, book.snapshot.candidates.pictures.tolist()).items()
            if id in chances
        ]
        tables.write(target, rows)
        return len(rows)

    def export(self, path: str | Path, *names: str) -> int:
        """Write the prompts and answers of these concepts, or of the owner's, and return how many answers."""
        target, book = tables.new_table(path), self._book
        if not (entries := dict.fromkeys(map(book.entry, names)) or book.owned()):
            raise QueryError("no concept has been added or taught, so there is nothing to export")
        rows = [row for entry in entries for row in tables.answer_rows(book, entry)]
        tables.write(target, rows)
        return sum(bool(row["answer"]) for row in rows)

    def load(self, path: str | Path) -> LabelReport:
        """Import a table with the columns concept, answer, and picture_id, path, url or id."""
        inquiries = self._current()
        return tables.load(inquiries.book, inquiries.crowd.things, path)

    def link(self, keyword: str, name: str, weight: float = 1.0) -> None:
        """Let searches that hold this word or phrase choose the concept. A weight of 0 deletes the link."""
        key, words = self._book.entry(name).key, topic_of(plain(keyword, "a keyword", MAX_LOGGED_QUERY_CHARS))
        if not (words and 0 <= weight <= 1):
            raise QueryError("a link has a keyword, and a weight from 0 to 1")
        with (db := self._book.activity.writer).transaction():
            stored.put_link(db, words, key, weight)

    def links(self) -> builtins.list[Link]:
        """As the owner has set them."""
        activity, entries = self._book.activity, self._book.entries()
        rows = stored.links(activity.reader) if activity.exists else []
        return [Link(keyword, entries[key].name, weight) for keyword, key, weight in rows if key in entries]

    def weights(self, query: str) -> dict[str, float]:
        """The summed weights for these words, as use has changed them. The first is chosen from 0.3 up."""
        weights = self._current().network.weights(query)
        return {self._book.entry(key).name: weight for key, weight in weights.items()}

    def _pictures(self, ids: Ids) -> dict[int, str]:
        named = [ids] if isinstance(ids, str) else [str(each) for each in ids]
        pictures = self._book.pictures_with(named)
        if unknown := [id for id in named if id not in pictures]:
            raise NotFoundError(f"no picture that has been read into this index has the id {unknown[0]!r}")
        return {picture: id for id, picture in pictures.items()}

    def _by_id(self, given: dict[int, bool | None]) -> dict[str, bool | None]:
        ids = self._book.snapshot.store.catalogue.picture_ids(given)
        return {ids[picture]: answer for picture, answer in given.items() if picture in ids}

    def _summary(self, entry: Entry) -> ConceptSummary:
        counts = Counter(self._book.given(entry).values())
        judged = [id for id, answer in self._book.answers(entry) if answer is not None]
        return ConceptSummary(
            entry.name,
            entry.prompt,
            entry.opposite,
            counts[True],
            counts[False],
            counts[None],
            entry.key in STARTERS,
            len(judged) - len(self._book.pictures_with(judged)),
        )
