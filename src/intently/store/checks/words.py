"""Whether the word index holds the catalogue's texts."""

import json
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

import numpy as np
import tantivy

from intently.core.arrays import Ints, evenly
from intently.store.derived.postings import PostingsWriter, Segment
from intently.store.derived.publishing import Published
from intently.store.derived.words import WordWriter, writing_part

_MOST_LOOKED_UP = 1000  # places; the files' own checksums stand for the rest
_TAIL = 8  # bytes of each of tantivy's files: the length of the footer before them, and a magic number


class Expected:
    """Takes texts as the word index would, but keeps only each place's sum of terms, and a few documents."""

    def __init__(self, rows: Ints) -> None:
        self.writer = WordWriter(cast(tantivy.IndexWriter, self), cast(PostingsWriter, self))
        self._sums, self._documents = np.zeros(len(rows), np.int64), list[dict[str, list[Any]]]()
        self._sampled = set(evenly(rows, _MOST_LOOKED_UP).tolist())

    def add(self, place: int, terms: list[int]) -> None:
        self._sums[place] = np.sum(terms, dtype=np.int64)

    def add_document(self, document: tantivy.Document) -> None:
        if document.get_first("place") in self._sampled:
            self._documents.append(document.to_dict())

    def agrees_with_postings(self, segments: list[Segment], written: Ints) -> bool:
        sums = np.zeros_like(self._sums)
        for each in segments:
            if each.starts[0] or each.starts[-1] != len(each.places) or (np.diff(each.terms) <= 0).any():
                return False
            if (np.diff(each.starts) <= 0).any() or (each.places < 0).any():
                return False
            is_current = written[each.places] <= each.edition
            np.add.at(sums, each.places[is_current], np.repeat(each.terms, np.diff(each.starts))[is_current])
        return np.array_equal(sums, self._sums)

    def agrees_with_phrases(self, parts: list[Path], rows: Ints) -> bool:
        indexes, query = [tantivy.Index.open(str(part)) for part in parts], tantivy.Query
        searchers = [index.searcher() for index in indexes]
        listed = (
            each.search(query.all_query(), each.num_docs + 1, order_by_field="place") for each in searchers
        )
        if sorted(row for each in listed for row, _ in each.hits) != rows.tolist():
            return False
        for document in self._documents:
            terms = [("place", document.pop("place")[0])]
            terms += {
                (kind, token) for kind, texts in document.items() for token in " ".join(texts).split(" ")
            }
            every = [
                (tantivy.Occur.Must, query.term_query(indexes[0].schema, *term, "basic")) for term in terms
            ]
            if not any(each.search(query.boolean_query(every), 1).hits for each in searchers):
                return False
        return True


def parts_of(revision: Published) -> list[Path]:
    return [revision.measures.folder / name for name in revision.words.parts.values()]


def are_intact(revision: Published) -> bool:
    """Whether tantivy's files are as it wrote them. It does not look itself."""
    return all(map(_is_intact, parts_of(revision)))


def _is_intact(folder: Path) -> bool:
    said = json.loads((folder / "meta.json").read_bytes())
    with TemporaryDirectory() as empty:
        with writing_part(Path(empty)):
            pass
        usual = json.loads(Path(empty, "meta.json").read_bytes())
    settings = () if folder.name == "words" else ("schema", "index_settings")  # layout 3 had others
    return all(said[name] == usual[name] for name in settings) and all(
        _has_its_checksum(path.read_bytes())
        for segment in said["segments"]
        for path in folder.glob(f"{segment['segment_id'].replace('-', '')}.*")
        if path.suffix != ".del" or path.suffixes[0] == f".{(segment['deletes'] or {}).get('opstamp')}"
    )


def _has_its_checksum(data: bytes) -> bool:
    end = len(data) - _TAIL - int.from_bytes(data[-_TAIL : -_TAIL // 2], "little")
    return bool(json.loads(data[end:-_TAIL])["crc"] == zlib.crc32(memoryview(data)[:end]))
