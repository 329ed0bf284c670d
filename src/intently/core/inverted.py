"""Pictures by their visual words."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from intently.core.arrays import Floats, Ints, unit

WORDS = 4096
# A sketch says where within its word's cell a descriptor lies (Jégou, Douze and Schmid, 2008).
POSTING = np.dtype([("word", "<u2"), ("sketch", "<u8")])
Postings = NDArray[np.void]

_FARTHEST, _WIDTH = 22, 14.0  # in bits, between sketches


class InvertedFile:
    """For each word, its occurrences. Pictures are known by their positions in the list given."""

    def __init__(self, pictures: Sequence[Postings], idf: Floats | None = None) -> None:
        self.count = len(pictures)
        every = np.concatenate([np.zeros(0, POSTING), *pictures])
        order = np.argsort(every["word"], kind="stable")
        rows = np.repeat(np.arange(self.count, dtype=np.int32), np.fromiter(map(len, pictures), np.int64))
        self._rows, self._sketches = rows[order], every["sketch"][order]
        self._starts = np.append(0, np.cumsum(np.bincount(every["word"], minlength=WORDS)))
        holders = sum((counts_of(each["word"]) > 0 for each in pictures), np.zeros(WORDS))
        self.idf: Floats = np.log((self.count + 1) / np.maximum(holders, 1)) if idf is None else idf
        lengths = [np.linalg.norm(counts_of(each["word"]) * self.idf) for each in pictures]
        self._lengths = np.maximum(lengths, 1e-9)

    def vector(self, words: Ints) -> Floats:
        """Of tf-idf weights, with length one."""
        return unit(counts_of(words) * self.idf)

    def cosines(self, vector: Floats) -> Floats:
        products = np.zeros(self.count)
        for word in np.flatnonzero(vector).tolist():
            np.add.at(products, self._rows[self._span(word)], vector[word] * self.idf[word])
        cosines: Floats = products / self._lengths
        return cosines

    def votes(self, query: Postings) -> Floats:
        """Only close sketches vote, so a small object stands out where a cosine would drown it."""
        votes = np.zeros(self.count)
        for word, sketch in query.tolist():
            bits = np.bitwise_count(self._sketches[span := self._span(word)] ^ np.uint64(sketch))
            if len(close := np.flatnonzero(bits <= _FARTHEST)):
                rows, weights = self._rows[span][close], np.exp(-((bits[close] / _WIDTH) ** 2))
                # A pattern that repeats votes once, and one that many pictures have counts for little.
                firsts = np.flatnonzero(np.diff(rows, prepend=-1))
                rarity = np.log((self.count + 1) / len(firsts))
                votes[rows[firsts]] += rarity * np.maximum.reduceat(weights, firsts)
        scores: Floats = votes / np.sqrt(self._lengths)
        return scores

    def _span(self, word: int) -> slice:
        return slice(self._starts[word], self._starts[word + 1])


def counts_of(words: Ints) -> Ints:
    return np.bincount(words, minlength=WORDS)
