"""What a first stage searches: an index's revision, or a caller's own list."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, partial, reduce

import numpy as np

from intently.core import limits
from intently.core.arrays import Floats, Ints, Mask, evenly, taken
from intently.core.machine import keep_freed_memory, on_cores
from intently.core.memo import Memo, Recent
from intently.core.pool import Kept
from intently.core.query import VECTOR
from intently.core.words import Text, Word
from intently.retrieval.corpora.candidates import Candidates
from intently.retrieval.corpora.filters import Condition
from intently.retrieval.words.bm25 import Bm25
from intently.store.derived.analysis import runs_of
from intently.store.derived.publishing import Revision
from intently.store.derived.words import Texts, Words

_SPREAD_SAMPLE = 2000
_PLACES_OF_A_PICTURE = 4  # with more places than that, few pictures make a large index too
_PICKED = 128  # vectors at a time, which then stay in the cache of the processor
_MOST_PASSES = 8
_MOST_CONCEPTS = 16
_MOST_TEXTS = 50_000
_TEXT_CHARS, _TEXT_RUNS = 1000, 100  # re-rankers read the start of a long text


class Corpus(ABC):
    """Places, with their words and their pictures' features."""

    def __init__(self, revision: Revision[Words]) -> None:
        self.revision, self.candidates, self.bm25 = revision, Candidates(revision), Bm25(revision)
        self.has_picture: Mask = self.candidates.pictures != 0
        if self.is_large:
            keep_freed_memory()
        self._spreads: dict[str, Floats] = {}
        self._texts = Memo[int, Text](_MOST_TEXTS)
        self.odds = Recent[object, Floats](_MOST_CONCEPTS)  # by concept, each candidate's

    @abstractmethod
    def allowed_places(self, conditions: Iterable[Condition]) -> Mask: ...

    @abstractmethod
    def picture_features(self, family: str, pictures: list[int]) -> Floats:
        """A row for each picture."""

    @abstractmethod
    def place_texts(self, rows: list[int]) -> Mapping[int, Texts]: ...

    @abstractmethod
    def kept(self, name: str, make: Callable[[], Kept]) -> Kept: ...

    @property
    def is_large(self) -> bool:
        """Too large for every search to judge all of it."""
        return self.revision.codes is not None or self.bm25.count > _PLACES_OF_A_PICTURE * limits.JUDGED_WHOLE

    @cached_property
    def some_candidates(self) -> Ints:
        """All, or evenly spaced ones if they are very many."""
        return evenly(np.flatnonzero(self.candidates.exists), limits.JUDGED_WHOLE)

    @cached_property
    def brevity(self) -> Floats:
        """For each candidate, the share that one word has of its shortest text."""
        lengths = self.bm25.lengths
        return self.candidates.best((lengths > 0) / np.maximum(lengths, 1))

    def of_vectors(self, measure: Callable[[Floats], Floats], candidates: Ints) -> Floats:
        """A measure of each candidate's vector. It means nothing for one that has no picture."""
        vectors, slots = self.revision.vectors, self.candidates.slots[candidates]
        if not (len(slots) and len(vectors)):
            return np.zeros(len(slots), np.float32)
        if len(slots) > len(vectors) / 4:  # reading straight through is quicker than picking
            return measure(vectors)[slots]
        found = np.empty(len(slots), np.float32)

        def pick(block: slice) -> None:
            found[block] = measure(vectors.take(slots[block], axis=0))

        on_cores(pick, len(slots), _PICKED)
        return found

    def cosines(self, vectors: Floats, candidates: Ints) -> Floats:
        """Each candidate's highest cosine to any of the vectors, or 0 if it has no picture."""
        # BLAS would start threads of its own, which then spin on the cores that ours need.
        alone = partial(np.vecdot, vectors[0]) if len(vectors) == 1 and self.revision.codes else None
        highest = self.of_vectors(alone or (lambda own: (vectors @ own.T).max(axis=0)), candidates)
        return np.where(self.has_picture[candidates], highest, 0)

    def rough_products(self, vector: Floats, level: float = 0.0) -> Floats:
        """A vector's product with every candidate's, plus a level: from the codes, if there are any."""
        if not (codes := self.revision.codes):
            return self.cosines(vector[None], np.arange(len(self.candidates))) + level
        found = taken(codes.products(vector, len(self.revision.slots), level), self.candidates.slots)
        found[self.unread] = level
        return found

    @cached_property
    def unread(self) -> Ints:
        return np.flatnonzero(self.candidates.exists & ~self.has_picture)

    def roughly_nearest(self, vectors: Floats, origin: Floats | None = None) -> Floats:
        """The highest of those, seen from an origin. Each costs a pass, so the earlier of many share some."""
        alone = _MOST_PASSES // 2 if len(vectors) > _MOST_PASSES else len(vectors)
        earlier = np.array_split(vectors[:-alone], _MOST_PASSES - alone) if alone < len(vectors) else []
        rough = (
            self.rough_products(each, 0 if origin is None else -float(each @ origin))
            for each in [*vectors[-alone:], *(part.mean(axis=0) for part in earlier)]
        )
        return reduce(np.maximum, rough)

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
