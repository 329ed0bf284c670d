"""The word index: which places hold a word or a phrase, in which kind of text, and how often.

Tantivy finds phrases and completes words. Single words come from the postings.

Tantivy keeps a deleted text until it chooses to merge, and cannot be told to. So its index is in *parts*, by
the places' rows, each small enough to be written anew.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache
from itertools import product
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
import tantivy

from intently.core.arrays import Ints, Mask, positions_of
from intently.core.errors import StoreError
from intently.core.items import TEXT_WEIGHTS
from intently.store.derived.analysis import Tokens, codes, readings
from intently.store.derived.places import GONE, Places
from intently.store.derived.postings import PostingsWriter, Segment, term_number
from intently.store.folder import is_on_full_disk

PART_ROWS = 1 << 16
_MOST_REPEATS = 8  # BM25 has long saturated by then

Texts = Mapping[str, list[str]]


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder().add_integer_field("place", stored=True, indexed=True, fast=True)
    for kind in TEXT_WEIGHTS:
        builder.add_text_field(kind, stored=True, tokenizer_name="whitespace")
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
    with writing_part(folder) as writer:
        yield WordWriter(writer, postings)


def copy_part(source: Path, target: Path) -> None:
    """Without what was deleted. Its stored tokens are many times quicker to index than the texts."""
    searcher = _searcher(source)
    found = searcher.search(tantivy.Query.all_query(), searcher.num_docs, order_by_field="place").hits
    with writing_part(target) as writer:
        for address in sorted((each for _, each in found), key=lambda each: (each.segment_ord, each.doc)):
            writer.add_document(searcher.doc(address))


@contextmanager
def writing_part(folder: Path) -> Iterator[tantivy.IndexWriter]:
    """Change the part in `folder`, or start one. Readers see all the changes or none."""
    folder.mkdir(exist_ok=True)
    try:
        writer = tantivy.Index(_SCHEMA, str(folder)).writer(heap_size=64_000_000, num_threads=1)
        try:
            writer.garbage_collect_files()  # a commit that never ended has left names that this one needs
            yield writer
            writer.commit()
        finally:
            writer.wait_merging_threads()  # also releases the index's lock
    except ValueError as error:  # on a full disk, tantivy may say only that a thread has failed
        cause = "the disk is full" if is_on_full_disk(folder) else error
        raise StoreError(f"cannot write the word index in {folder}: {cause}") from error


def keeps_deleted(folder: Path, rows: Ints, is_present: Mask) -> bool:
    """Whether a part's files still hold an earlier text of one of these places."""
    searcher = _searcher(folder)  # its counts include what is deleted
    return bool(([searcher.doc_freq("place", row) for row in rows.tolist()] > is_present).any())


def _searcher(folder: Path) -> tantivy.Searcher:
    (folder / ".managed.json").stat()  # without this list, tantivy would never delete its old files
    index = tantivy.Index.open(str(folder))
    index.config_reader("manual")
    searcher = index.searcher()
    for kind in TEXT_WEIGHTS:  # it opens without its file of positions, and fails only here
        searcher.doc_freq(kind, "")
    return searcher


class WordReader:
    """The word index as it is when opened. `parts` names the folder of each, by its number."""

    def __init__(self, folder: Path, parts: dict[int, str], segments: list[Segment], places: Places) -> None:
        self.parts, self.segments, self._table = parts, segments, places
        self._searchers = [_searcher(folder / parts[number]) for number in sorted(parts, reverse=True)]

    def occurrences(self, tokens: Tokens, kind: str) -> Ints:
        found: list[Ints] = [np.empty(0, np.intp)]
        if len(tokens) == 1:
            found += [each.holders(term_number(kind, tokens[0]), self._written) for each in self.segments]
        else:
            # Tantivy may be a little ahead of the table of places.
            at = positions_of(np.fromiter(self._with_phrase(tokens, kind), np.int64), self._table["row"])
            found.append(at[self._table["is_listed"][at]])
        places = np.concatenate(found)
        places.sort(kind="stable")  # which is quick on a few runs
        return places

    def starting_with(self, start: str, most: int) -> list[str]:
        """The commonest tokens that start so."""
        counts = Counter[str]()
        for searcher, kind in product(self._searchers, TEXT_WEIGHTS):
            counts.update(dict(searcher.terms_with_prefix(kind, start, limit=most)))
        return [token for token, _ in counts.most_common(most)]

    def some_holding(self, tokens: Iterable[str], most: int) -> tuple[list[int], int]:
        """Some of the places that hold all the tokens, in any kind of text, and how many there are."""
        query, occur = tantivy.Query, tantivy.Occur
        anywhere = (
            [(occur.Should, query.term_query(_SCHEMA, kind, token, "basic")) for kind in TEXT_WEIGHTS]
            for token in tokens
        )
        every = query.boolean_query([(occur.Must, query.boolean_query(each)) for each in anywhere])
        rows, count = list[int](), 0
        for searcher in self._searchers:
            found = searcher.search(every, max(most - len(rows), 1), order_by_field="place")
            rows += [place for place, _ in found.hits]
            count += found.count  # type: ignore[attr-defined]
        return rows[:most], count

    def _with_phrase(self, tokens: Tokens, kind: str) -> Iterator[int]:
        phrase = tantivy.Query.phrase_query(_SCHEMA, kind, list(tokens))
        for searcher in self._searchers:
            if most := min(searcher.doc_freq(kind, token) for token in tokens):
                hits = searcher.search(phrase, most, count=False, order_by_field="place").hits
                yield from (row for row, _ in hits)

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
