"""The word index: which places hold a word or a phrase, in which kind of text, and how often."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
import tantivy

from intently.core.arrays import Ints
from intently.core.errors import StoreError
from intently.core.items import TEXT_WEIGHTS
from intently.store.analysis import Tokens, codes, readings

_MOST_REPEATS = 8  # BM25 has long saturated by then

Texts = Mapping[str, list[str]]


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder().add_integer_field("place", indexed=True, fast=True)
    for kind in TEXT_WEIGHTS:
        builder.add_text_field(kind, tokenizer_name="whitespace")
    # Tantivy keeps a word's count to itself and scores each field alone. BM25F needs the counts,
    # so the nth occurrence of a word is a term of its own.
    return builder.add_text_field("repeats", tokenizer_name="whitespace", index_option="basic").build()


_SCHEMA = _schema()


class Analysed(NamedTuple):
    """A place's texts of one kind."""

    ways: list[Tokens]  # all that they can be read as
    counts: Counter[str]
    length: int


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
        """The places that hold a word, each as often as it does, or that hold a phrase, each once."""


class WordWriter:
    def __init__(self, writer: tantivy.IndexWriter) -> None:
        self._writer = writer

    def drop(self, places: Iterable[int]) -> None:
        self._writer.delete_documents_by_query(tantivy.Query.term_set_query(_SCHEMA, "place", list(places)))

    def add(self, place: int, texts: Texts) -> list[int]:
        """Index a place's texts, and return the number of tokens in each kind."""
        document, lengths, repeats = tantivy.Document(), [], []
        document.add_integer("place", place)
        for kind in TEXT_WEIGHTS:
            if kind not in texts:
                lengths.append(0)
                continue
            ways, counts, length = _analysed(texts[kind])
            for tokens in ways:  # as separate values, so that no phrase runs across them
                document.add_text(kind, " ".join(tokens))
            repeats += [
                f"{kind}:{token}:{n}"
                for token, count in counts.items()
                if count > 1
                for n in range(2, min(count, _MOST_REPEATS) + 1)
            ]
            lengths.append(length)
        document.add_text("repeats", " ".join(repeats))
        self._writer.add_document(document)
        return lengths


@contextmanager
def writing_words(folder: Path) -> Iterator[WordWriter]:
    """Change the word index in `folder`, or start one. Readers see all the changes or none."""
    folder.mkdir(parents=True, exist_ok=True)
    writer = tantivy.Index(_SCHEMA, str(folder)).writer(heap_size=64_000_000, num_threads=1)
    try:
        yield WordWriter(writer)
        writer.commit()
    except ValueError as error:  # how tantivy reports a full disk
        raise StoreError(f"cannot write the word index in {folder}: {error}") from error
    finally:
        writer.wait_merging_threads()  # also releases the index's lock


class WordReader:
    """The word index as it is when opened."""

    def __init__(self, folder: Path) -> None:
        index = tantivy.Index.open(str(folder))
        index.config_reader("manual")
        self._searcher = index.searcher()

    def occurrences(self, tokens: Tokens, kind: str) -> Ints:
        most = min(self._searcher.doc_freq(kind, token) for token in tokens)
        if not most:
            return np.empty(0, np.int64)
        if len(tokens) > 1:
            return self._places(tantivy.Query.phrase_query(_SCHEMA, kind, list(tokens)), most)
        found = [self._places(tantivy.Query.term_query(_SCHEMA, kind, tokens[0], "basic"), most)]
        while most := self._searcher.doc_freq("repeats", repeat := f"{kind}:{tokens[0]}:{len(found) + 1}"):
            found.append(self._places(tantivy.Query.term_query(_SCHEMA, "repeats", repeat, "basic"), most))
        return np.concatenate(found)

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

    def _places(self, query: tantivy.Query, most: int) -> Ints:
        hits = self._searcher.search(query, most, count=False, order_by_field="place").hits
        return np.array([place for place, _ in hits], np.int64)


class WordList:
    """The same for a few places, in memory. They are numbered from 1."""

    def __init__(self, texts: Sequence[Texts]) -> None:
        self._by_kind = {
            kind: [_searchable(tuple(each.get(kind, ()))) for each in texts] for kind in TEXT_WEIGHTS
        }
        self.lengths = list(
            zip(*([each.length for _, each in kind] for kind in self._by_kind.values()), strict=True)
        )

    def occurrences(self, tokens: Tokens, kind: str) -> Ints:
        wanted, places = f" {' '.join(tokens)} ", []
        for place, (joined, analysed) in enumerate(self._by_kind[kind], 1):
            if wanted in joined:
                count = analysed.counts[tokens[0]] if len(tokens) == 1 else 1
                places += [place] * min(max(count, 1), _MOST_REPEATS)
        return np.array(places, np.int64)


@lru_cache(maxsize=1 << 13)
def _searchable(texts: tuple[str, ...]) -> tuple[str, Analysed]:
    analysed = _analysed(texts)
    return "\n".join(f" {' '.join(tokens)} " for tokens in analysed.ways), analysed
