"""One revision of an index, ready to be searched."""

import operator
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache, partial, reduce
from itertools import chain
from typing import NamedTuple

import numpy as np

from intently.core.arrays import Floats, Ints, Mask, is_among, positions_of, unit
from intently.core.columns import Columns
from intently.core.items import CAPTIONS
from intently.core.locations import is_url
from intently.core.memo import Memo
from intently.core.pool import Kept
from intently.core.query import PALETTE, VECTOR
from intently.core.reports import OnProgress
from intently.core.results import Place
from intently.imaging.features.families import blank_features
from intently.retrieval.corpora.by_concept import ByConcept, odds_in
from intently.retrieval.corpora.corpus import Corpus
from intently.retrieval.corpora.filters import Condition, Filters
from intently.sources.kinds import restored
from intently.sources.plan import roles_of
from intently.sources.tables.table import PATH_COLUMNS, plain_name
from intently.store.catalogue.records import Picture, StoredPlace
from intently.store.derived.places import key_number
from intently.store.derived.publishing import Published
from intently.store.derived.words import Texts
from intently.store.store import Store

_MOST_PLACES = 20_000


class Shown(NamedTuple):
    row: int
    place: Place
    picture: Picture | None


class Snapshot(Corpus):
    """What all searches of one revision share."""

    revision: Published

    def __init__(self, store: Store, revision: Published, progress: OnProgress) -> None:
        super().__init__(revision)
        self.store, self._progress, self.filters = (
            store,
            progress,
            Filters(store.catalogue, revision.measures),
        )
        self.words = revision.words
        self._shown = Memo[int, Shown | None](_MOST_PLACES)
        self._meeting = lru_cache(32)(self.filters.places)

    def allowed_places(self, conditions: Iterable[Condition]) -> Mask:
        """All conditions must hold, except that those with = on one name are alternatives."""
        required: dict[object, Mask] = {}
        for condition in map(self.checked, conditions):
            is_negated = condition.comparison == "!="
            if isinstance(condition, ByConcept):
                meets = self.candidates.at_places(odds_in(self, condition.concept) >= 0)
            else:
                comparison = "=" if is_negated else condition.comparison
                meets = self._meeting(condition.name, comparison, condition.value)
            group = condition.name.casefold() if condition.comparison == "=" else condition
            required[group] = required.get(group, np.False_) | (meets ^ is_negated)
        return reduce(operator.and_, required.values(), self.revision.places["is_listed"].copy())

    def picture_features(self, family: str, pictures: list[int]) -> Floats:
        """A row for each picture. Features that are not stored yet are computed, and kept."""
        if family == PALETTE and pictures:  # every search reads hundreds
            return np.array(self.store.palettes.get(pictures, partial(self._read_features, family)))
        found = self._read_features(family, pictures)
        own = self.revision.space
        if family == VECTOR and own and (latest := self.store.catalogue.space) and latest.id != own.id:
            return self._published_vectors(pictures)
        return found

    def _published_vectors(self, pictures: list[int]) -> Floats:
        """For the moment in which the catalogue is a model ahead of this revision."""
        slots, vectors = self.revision.slots, self.revision.vectors
        found = np.zeros((len(pictures), vectors.shape[1]), np.float32)
        for at, picture in enumerate(pictures):
            found[at] = vectors[slots == picture].sum(axis=0)
        return found

    def _read_features(self, family: str, pictures: list[int]) -> Floats:
        stored, values = self.store.catalogue.features(family, set(pictures))
        rows = dict(zip(stored, values, strict=True))
        if missing := sorted(set(pictures) - rows.keys()):
            from intently.ingest.passes.features import fill_features

            rows |= fill_features(self.store, family, missing, self._progress)
        # For one that was just removed.
        blank = np.zeros_like(next(iter(rows.values()))) if rows else self._blank(family)
        found = np.array([rows.get(picture, blank) for picture in pictures]).reshape(-1, len(blank))
        return unit(found) if family == VECTOR else found

    def place_texts(self, rows: list[int]) -> Mapping[int, Texts]:
        return self.store.catalogue.texts(rows)

    def kept(self, name: str, make: Callable[[], Kept]) -> Kept:
        return self.store.cache.kept(self.revision.number, name, make)

    def places_with_keys(self, keys: Sequence[str]) -> dict[str, list[int]]:
        """By each of the owner's keys that some table has, the positions of its places."""
        named = {key_number(source, key): key for source in self._tables for key in keys if key}
        numbers, found = self.revision.places["key"], defaultdict(list)
        at = np.flatnonzero(is_among(numbers, np.fromiter(named, np.int64))) if named else numbers[:0]
        for position, number in zip(at.tolist(), numbers[at].tolist(), strict=True):
            found[named[number]].append(position)
        return dict(found)

    def positions(self, rows: Iterable[int]) -> Ints:
        """Where in this revision's table of places the catalogue's rows lie, if it has them."""
        return positions_of(np.fromiter(rows, np.int64), self.revision.places["row"])

    def places_at(self, location: str) -> list[int]:
        return list(
            self.positions(self.store.catalogue.places_at(location) if location.isprintable() else ())
        )

    def places_with_ids(self, ids: Sequence[str]) -> dict[str, list[int]]:
        found = self.store.catalogue.places_of_ids(ids)
        positions = self.positions(chain.from_iterable(found.values()))
        at = dict(zip(self.revision.places["row"][positions].tolist(), positions.tolist(), strict=True))
        return {id: [at[row] for row in own if row in at] for id, own in found.items()}

    def places_showing(self, id: str) -> list[int]:
        picture = self.store.catalogue.find_picture(id)
        return list(self.positions(self.store.catalogue.places_of_picture(picture) if picture else ()))

    def shown_places(self, rows: Ints) -> dict[int, Shown]:
        """Those of the places that were not removed a moment ago."""
        wanted = rows.tolist()
        found = self._shown.get(wanted, self._read_places)
        if self.store.catalogue.revision != self.revision.number:  # so that all are of one moment
            found = self._read_places(wanted)
        return {row: shown for row, shown in zip(wanted, found, strict=True) if shown}

    def visible(self, place: StoredPlace) -> StoredPlace:
        """What this snapshot's users may see of a place."""
        return place

    def checked(self, condition: Condition) -> Condition:
        """Refuse a filter that this snapshot's users may not use."""
        return condition

    def has_column(self, name: str) -> bool:
        return bool(self.filters.columns_called(name))

    def can_show(self, cell: str) -> bool:
        return True

    def _blank(self, family: str) -> Floats:
        return (
            np.zeros(self.revision.vectors.shape[1], np.float32)
            if family == VECTOR
            else 0 * blank_features(family)
        )

    def _read_places(self, rows: list[int]) -> list[Shown | None]:
        stored = self.store.catalogue.places(rows)
        return [_shown(self.visible(stored[row])) if row in stored else None for row in rows]

    @cached_property
    def shown_columns(self) -> list[str]:
        """Those that no table keeps private, and that do not name pictures."""
        hidden = {*map(plain_name, self.filters.columns("private")), *self.path_columns}
        return [column for column in self.filters.columns("fields") if plain_name(column) not in hidden]

    @cached_property
    def path_columns(self) -> set[str]:
        said = (roles.path for tables in self._tables.values() for roles in tables if roles.path)
        return {*PATH_COLUMNS, *map(plain_name, said)}

    @cached_property
    def roots(self) -> set[str]:
        """The folders to which a path in a log may be relative."""
        locations = (each for _, each, _ in self.store.catalogue.sources() if not is_url(each))
        return {os.path.dirname(each) if os.path.isfile(each) else each for each in locations}

    @cached_property
    def _tables(self) -> dict[str, list[Columns]]:
        sources = (restored(*source) for source in self.store.catalogue.sources())
        return {source.location: roles for source in sources if (roles := roles_of(source))}


def _shown(stored: StoredPlace) -> Shown:
    said = stored.description
    day = (stored.picture and stored.picture.taken) or said.modified
    date = "/".join(dict.fromkeys(said.date)) if said.date else day
    caption = "; ".join(next(filter(None, map(said.texts.get, CAPTIONS)), ()))
    place = Place(
        stored.location, stored.source, said.key, caption, said.fields, said.link, date or None, stored.origin
    )
    return Shown(stored.row, place, stored.picture)
