"""One revision of an index, ready to be searched."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache, partial

import numpy as np

from intently.core.arrays import Floats, Ints, Mask, evenly, positions_of
from intently.core.memo import Memo
from intently.core.query import VECTOR
from intently.core.reports import OnProgress
from intently.core.words import Text, Word
from intently.retrieval.bm25 import Bm25
from intently.retrieval.candidates import Candidates
from intently.retrieval.filters import Condition, Filters
from intently.store.analysis import runs_of
from intently.store.derived import Revision
from intently.store.store import Store

_SPREAD_SAMPLE = 2000
_MOST_TEXTS = 50_000
_TEXT_CHARS, _TEXT_RUNS = 1000, 100  # re-rankers read the start of a long text


class Snapshot:
    """What all searches of one revision share."""

    def __init__(self, store: Store, revision: Revision, progress: OnProgress) -> None:
        self.store, self.revision, self._progress = store, revision, progress
        self.candidates, self.bm25 = Candidates(revision), Bm25(revision)
        self.has_picture: Mask = self.candidates.pictures != 0
        # No bound method, since a cycle would keep the revision's files open after it is replaced.
        self._meeting = lru_cache(32)(partial(_places_meeting, Filters(store.catalogue), revision))
        self._spreads: dict[str, Floats] = {}
        self._texts = Memo[int, Text](_MOST_TEXTS)

    def cosines(self, vectors: Floats) -> Floats:
        """Each candidate's highest cosine to any of the vectors, or 0 if it has no picture."""
        by_slot = (self.revision.vectors @ vectors.T).max(axis=1)
        return np.where(self.has_picture, by_slot[self.candidates.slots], 0)

    def allowed_places(self, conditions: Iterable[Condition]) -> Mask:
        """All conditions must hold, except that those with = on one name are alternatives."""
        required: dict[object, Mask] = {}
        for condition in conditions:
            is_negated = condition.comparison == "!="
            meets = self._meeting(
                condition.name, "=" if is_negated else condition.comparison, condition.value
            )
            group = condition.name.casefold() if condition.comparison == "=" else condition
            required[group] = required.get(group, np.False_) | (meets ^ is_negated)
        allowed: Mask = np.logical_and.reduce([self.revision.places["is_listed"], *required.values()])
        return allowed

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

    def picture_features(self, family: str, pictures: list[int]) -> Floats:
        """A row for each picture. Features that are not stored yet are computed, and kept."""
        stored, values = self.store.catalogue.features(family, set(pictures))
        rows = dict(zip(stored, values, strict=True))
        if missing := sorted(set(pictures) - rows.keys()):
            from intently.ingest.features import fill_features

            rows |= fill_features(self.store, family, missing, self._progress)
        blank = np.zeros_like(next(iter(rows.values()), np.zeros(1, np.float32)))  # for one just removed
        return np.array([rows.get(picture, blank) for picture in pictures]).reshape(-1, len(blank))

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
        said = self.store.catalogue.texts(rows)
        for row, owner in zip(rows, owners.tolist(), strict=True):
            for kind, texts in said.get(row, {}).items():
                runs[owner] += [run for text in texts if kind != "url" for run in runs_of(text[:_TEXT_CHARS])]
        return [tuple(dict.fromkeys(runs[candidate]))[:_TEXT_RUNS] for candidate in candidates]


def _places_meeting(filters: Filters, revision: Revision, name: str, comparison: str, value: str) -> Mask:
    rows = np.fromiter(filters.places(name, comparison, value), np.int64)
    meets = np.zeros(len(revision.places), bool)
    meets[positions_of(rows, np.ascontiguousarray(revision.places["row"]))] = True
    return meets
