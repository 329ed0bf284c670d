"""Candidates' text, as re-rankers read it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from intently.core.arrays import Floats, Mask

_MOST_WORDS = 2000


class Word(NamedTuple):
    stem: str
    spelling: str


Text = tuple[tuple[Word, ...], ...]  # runs of words that follow each other, with no stop words or codes


def stems_of(text: Text) -> set[str]:
    return {word.stem for run in text for word in run}


class WordTable:
    """Which of some texts hold which words."""

    def __init__(self, texts: Sequence[Text]) -> None:
        self._texts, self._rows = texts, defaultdict[str, list[int]](list)
        for row, text in enumerate(texts):
            for stem in stems_of(text):
                self._rows[stem].append(row)

    def holding(self, stems: Sequence[str]) -> Floats:
        """A row for each text, with 1 for each of the stems that it holds."""
        table = np.zeros((len(self._texts), len(stems)), np.float32)
        for column, stem in enumerate(stems):
            table[self._rows.get(stem, []), column] = 1
        return table

    @cached_property
    def stems(self) -> list[str]:
        """The commonest words, which are the columns of `holds`."""
        return sorted(self._rows, key=lambda stem: (-len(self._rows[stem]), stem))[:_MOST_WORDS]

    def dividing(self, count: int) -> tuple[list[str], Floats]:
        """The words that divide the texts most evenly, and the share that holds each."""
        total, common = len(self._texts), [stem for stem, rows in self._rows.items() if len(rows) > 1]
        stems = sorted(common, key=lambda stem: (abs(2 * len(self._rows[stem]) - total), stem))[:count]
        return stems, np.array([len(self._rows[stem]) / total for stem in stems], np.float32)

    @cached_property
    def holds(self) -> Floats:
        return self.holding(self.stems)

    @cached_property
    def spellings(self) -> list[str]:
        counts = Counter(word for text in self._texts for run in text for word in run)
        commonest = dict(word for word, _ in reversed(counts.most_common()))
        return [commonest[stem] for stem in self.stems]

    @cached_property
    def rarities(self) -> Floats:
        """Each word's inverse document frequency, which is 0 for one that every text holds."""
        rarities: Floats = np.log(len(self.holds) / self.holds.sum(axis=0))
        return rarities

    def telling(self, query: Collection[str]) -> Mask:
        """The words that can tell texts apart: those that some lack, and that are not the query's."""
        return np.where(self.rarities > 0, [stem not in query for stem in self.stems], False).astype(bool)
