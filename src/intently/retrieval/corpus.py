"""What a first stage searches: an index's revision, or a caller's own list."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

import numpy as np

from intently.core.arrays import Floats, Ints, Mask, evenly
from intently.core.memo import Memo
from intently.core.pool import Kept
from intently.core.query import VECTOR
from intently.core.words import Text, Word
from intently.retrieval.bm25 import Bm25
from intently.retrieval.candidates import Candidates
from intently.retrieval.filters import Condition
from intently.store.analysis import runs_of
from intently.store.derived import Revision
from intently.store.words import Texts, Words

_SPREAD_SAMPLE = 2000
_MOST_TEXTS = 50_000
_TEXT_CHARS, _TEXT_RUNS = 1000, 100  # re-rankers read the start of a long text


class Corpus(ABC):
    """Places, with their words and their pictures' features."""

    def __init__(self, revision: Revision[Words]) -> None:
        self.revision, self.candidates, self.bm25 = revision, Candidates(revision), Bm25(revision)
        self.has_picture: Mask = self.candidates.pictures != 0
        self._spreads: dict[str, Floats] = {}
        self._texts = Memo[int, Text](_MOST_TEXTS)

    @abstractmethod
    def allowed_places(self, conditions: Iterable[Condition]) -> Mask: ...

    @abstractmethod
    def picture_features(self, family: str, pictures: list[int]) -> Floats:
        """A row for each picture."""

    @abstractmethod
    def place_texts(self, rows: list[int]) -> Mapping[int, Texts]: ...

    @abstractmethod
    def kept(self, name: str, make: Callable[[], Kept]) -> Kept: ...

    def cosines(self, vectors: Floats) -> Floats:
        """Each candidate's highest cosine to any of the vectors, or 0 if it has no picture."""
        by_slot = (vectors @ self.revision.vectors.T).max(axis=0)
        return np.where(self.has_picture, by_slot[self.candidates.slots], 0)

    def features(self, family: str, candidates: Ints) -> Floats:
        has_picture = self.has_picture[candidates]
        if family == VECTOR:
            found = self.revision.vectors[self.candidates.slots[candidates[has_picture]]]
        else:
            found = self.picture_features(family, self.candidates.pictures[candidates[has_picture]].tolist())
        if has_picture.all():
            return found
        values = np.zeros((len(candidates), found.shape[1]), np.float32)
        values[has_picture] = found
        return values

    def spread(self, family: str) -> Floats:
        """Estimated from evenly spaced pictures, when there are many."""
        if family not in self._spreads:
            sample = evenly(np.flatnonzero(self.has_picture), _SPREAD_SAMPLE)
            self._spreads[family] = self.features(family, sample).std(axis=0)
        return self._spreads[family]

    def texts(self, candidates: Ints) -> list[Text]:
        """Each candidate's words, from all its places. Those of a URL say little, and are left out."""
        return self._texts.get(candidates.tolist(), self._read_texts)

    def _read_texts(self, candidates: list[int]) -> list[Text]:
        at, owners = self.candidates.own_places(np.array(candidates))
        rows, runs = (
            self.candidates.places["row"][at].tolist(),
            defaultdict[int, list[tuple[Word, ...]]](list),
        )
        said = self.place_texts(rows)
        for row, owner in zip(rows, owners.tolist(), strict=True):
            for kind, texts in said.get(row, {}).items():
                runs[owner] += [run for text in texts if kind != "url" for run in runs_of(text[:_TEXT_CHARS])]
        return [tuple(dict.fromkeys(runs[candidate]))[:_TEXT_RUNS] for candidate in candidates]
