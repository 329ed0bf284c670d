"""The word index: which places hold a word or a phrase, in which kind of text, and how often.

Tantivy finds phrases and completes words. Single words come from the postings.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
import tantivy

from intently.core.arrays import Ints, positions_of
from intently.core.errors import StoreError
from intently.core.items import TEXT_WEIGHTS
from intently.store.derived.analysis import Tokens, codes, readings
from intently.store.derived.places import GONE, Places
from intently.store.derived.postings import PostingsWriter, Segment, term_number

_MOST_REPEATS = 8  # BM25 has long saturated by then

Texts = Mapping[str, list[str]]


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder().add_integer_field("place", indexed=True, fast=True)
    for kind in TEXT_WEIGHTS:
        builder.add_text_field(kind, tokenizer_name="whitespace")
    return builder.build()


_SCHEMA = _schema()


class Analysed(NamedTuple):
    """A place's texts of one kind."""

    ways: list[Tokens]  # all that they can be read as
    counts: Counter[str]
    length: int

    def repeats(self, token: str) -> int:
        """Of a token that it holds."""
        return min(self.counts.get(token, 1), _MOST_REPEATS)


def _analysed(texts: Iterable[str]) -> Analysed:
    every_way, counts, length = list[Tokens](), Counter[str](), 0
    for text in texts:
        plain, *others = ways = readings(text) or [()]
        every_way += [*ways, codes(text)]
        counts.update([*plain, *set().union(*others).difference(plain)])
        length += len(ways[-1])
    return Analysed(every_way, counts, length)


class Words(Protocol):
    def occurrences(self, tokens: Tokens, kind: str) -> Ints:
        """The listed places' positions, in order: each as often as it holds a word, or once for a phrase."""


class WordWriter:
    def __init__(self, writer: tantivy.IndexWriter, postings: PostingsWriter) -> None:
        self._writer, self._postings = writer, postings

    def drop(self, rows: list[int]) -> None:
        self._writer.delete_documents_by_query(tantivy.Query.term_set_query(_SCHEMA, "place", rows))

    def add(self, position: int, row: int, texts: Texts) -> list[int]:
        """Index a place's texts, and return the number of tokens in each kind."""
        document, lengths, terms = tantivy.Document(), [], list[int]()
        document.add_integer("place", row)
        for kind in TEXT_WEIGHTS:
            if kind not in texts:
                lengths.append(0)
                continue
            analysed = _analysed(texts[kind])
            for tokens in filter(
                None, analysed.ways
            ):  # as separate values, so that no phrase runs across them
                document.add_text(kind, " ".join(tokens))
            for token in set[str]().union(*analysed.ways):
                terms += [term_number(kind, token)] * analysed.repeats(token)
            lengths.append(analysed.length)
        self._postings.add(position, terms)
        self._writer.add_document(document)
        return lengths


@contextmanager
def writing_words(folder: Path, postings: PostingsWriter) -> Iterator[WordWriter]:
    """Change the word index in `folder`, or start one. Readers see all the changes or none."""
    folder.mkdir(parents=True, exist_ok=True)
    writer = tantivy.Index(_SCHEMA, str(folder)).writer(heap_size=64_000_000, num_threads=1)
    try:
        yield WordWriter(writer, postings)
        writer.commit()
    except ValueError as error:  # how tantivy reports a full disk
        raise StoreError(f"cannot write the word index in {folder}: {error}") from error
    finally:
        writer.wait_merging_threads()  # also releases the index's lock


class WordReader:
    """The word index as it is when opened."""

    def __init__(self, folder: Path, segments: list[Segment], places: Places) -> None:
        self.segments, self._table = segments, places
        index = tantivy.Index.open(str(folder))
        index.config_reader("manual")
        self._searcher = index.searcher()

    def occurrences(self, tokens: Tokens, kind: str) -> Ints:
        found: list[Ints] = [np.empty(0, np.intp)]
        if len(tokens) == 1:
            found += [each.holders(term_number(kind, tokens[0]), self._written) for each in self.segments]
        elif most := min(self._searcher.doc_freq(kind, token) for token in tokens):
            phrase = tantivy.Query.phrase_query(_SCHEMA, kind, list(tokens))
            hits = self._searcher.search(phrase, most, count=False, order_by_field="place").hits
            # Tantivy may be a little ahead of the table of places.
            at = positions_of(np.array([row for row, _ in hits], np.int64), self._table["row"])
            found.append(at[self._table["is_listed"][at]])
        places = np.concatenate(found)
        places.sort(kind="stable")  # which is quick on a few runs
        return places

    def starting_with(self, start: str, most: int) -> list[str]:
        """The commonest tokens that start so."""
        counts = Counter[str]()
        for kind in TEXT_WEIGHTS:
            counts.update(dict(self._searcher.terms_with_prefix(kind, start, limit=most)))
        return [token for token, _ in counts.most_common(most)]

    def some_holding(self, tokens: Iterable[str], most: int) -> tuple[list[int], int]:
        """Some of the places that hold all the tokens, in any kind of text, and how many there are."""
        query, occur = tantivy.Query, tantivy.Occur
        anywhere = (
            [(occur.Should, query.term_query(_SCHEMA, kind, token, "basic")) for kind in TEXT_WEIGHTS]
            for token in tokens
        )
        every = query.boolean_query([(occur.Must, query.boolean_query(each)) for each in anywhere])
        found = self._searcher.search(every, most, order_by_field="place")
        return [place for place, _ in found.hits], found.count  # type: ignore[attr-defined]

    @cached_property
    def _written(self) -> Ints:
        return np.where(self._table["is_listed"], self._table["written"], GONE)


class WordList:
    """The same for a few places, in memory."""

    def __init__(self, texts: Sequence[Texts]) -> None:
        self._by_kind = {
            kind: [_searchable(tuple(each.get(kind, ()))) for each in texts] for kind in TEXT_WEIGHTS
        }
        self.lengths = list(
            zip(*([each.length for _, each in kind] for kind in self._by_kind.values()), strict=True)
        )

    def occurrences(self, tokens: Tokens, kind: str) -> Ints:
        wanted, places = f" {' '.join(tokens)} ", []
        for place, (joined, analysed) in enumerate(self._by_kind[kind]):
            if wanted in joined:
                places += [place] * (analysed.repeats(tokens[0]) if len(tokens) == 1 else 1)
        return np.array(places, np.int64)


@lru_cache(maxsize=1 << 13)
def _searchable(texts: tuple[str, ...]) -> tuple[str, Analysed]:
    analysed = _analysed(texts)
    return "\n".join(f" {' '.join(tokens)} " for tokens in analysed.ways), analysed
