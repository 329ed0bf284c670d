"""The results that an index can give, and the names by which judgments know them."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import Protocol
from urllib.parse import quote, unquote

from intently.core.errors import QueryError, SourceError
from intently.core.locations import folder_prefix, is_url, spellings_of
from intently.core.results import Hit, Results
from intently.sources.manifest import local_path

_PAGE = 1000
_PICTURE_ID = re.compile("[0-9a-f]{8,64}")


class Searchable(Protocol):
    """As much of an index as it takes to list it."""

    @property
    def path(self) -> Path: ...

    def search(
        self,
        *,
        like: str = ...,
        where: dict[str, str] | None,
        method: str = ...,
        limit: int = ...,
        offset: int = ...,
    ) -> Results: ...


def encoded(name: str) -> str:
    """A name as TREC files can hold it: one word of ASCII."""
    return quote(name, safe="/:,+=@()&'", errors="surrogateescape")


class Documents:
    """A document is one result: a key of the owner's, or else a picture with all its exact copies."""

    def __init__(self, index: Searchable, source: str | None) -> None:
        self._index = index
        self.where = {"in": source} if source else None
        total = index.search(where=self.where, limit=0).total
        if not total:
            raise SourceError(f"the index in {index.path} holds no pictures" + f" of {source}" * bool(source))
        folder = source if source is None or os.path.isdir(source) else os.path.dirname(source)
        self.hits: dict[str, Hit] = {}  # by name
        self._names: dict[str, str] = {}  # by identity
        self._showing: dict[str, set[str]] = defaultdict(set)  # identities, by picture id and by location
        self._files: dict[str, list[tuple[str, str]]] = defaultdict(list)  # by stem, paths and identities
        pages = (index.search(where=self.where, limit=_PAGE, offset=at) for at in range(0, total, _PAGE))
        for hit in chain.from_iterable(pages):
            path = min(place.location for place in hit.places)
            name = encoded(hit.key or (path.removeprefix(folder_prefix(folder)) if folder else path))
            self.hits[name], self._names[_identity(hit)] = hit, name
            for handle in _handles(hit):
                self._showing[handle].add(_identity(hit))
            for path in {_spelled(place.location) for place in hit.places}:
                self._files[PurePosixPath(path).stem].append((path, _identity(hit)))

    def name_of(self, hit: Hit) -> str:
        return self._names.get(_identity(hit)) or hit.id  # or it was added a moment ago

    def rename(self, names: dict[str, str]) -> None:
        self._names = {identity: names.get(name, name) for identity, name in self._names.items()}
        self.hits = {names.get(name, name): hit for name, hit in self.hits.items()}

    def sharing_picture(self, name: str) -> frozenset[str]:
        """A document, and any under other keys that show its picture."""
        return frozenset(self._at([self.hits[name].id, self.hits[name].location]))

    def at(self, location: str) -> set[str]:
        return self._at([location]) or self._at(spellings_of(location))

    def in_cell(self, cell: str, table: str, origin: str, loosely: bool = True) -> list[str]:
        """The documents at a table's path or URL. If there is no such file, the one so `called`."""
        location = cell if is_url(cell) else local_path(cell, os.path.dirname(table))
        names = sorted(self.at(location))
        if not names and cell and loosely and not os.path.exists(location):
            return list(filter(None, [self.called(cell, origin)]))
        return names

    def called(self, text: str, origin: str) -> str | None:
        """The document with this key or whole path, or else with this id, end of a path, or file name."""
        for spelling in dict.fromkeys([text, unquote(text, errors="surrogateescape")]):
            if encoded(spelling) in self.hits:
                return encoded(spelling)
            found = sorted(self._at([spelling]) or self._ending(spelling) or self._with_id(spelling))
            if len(found) > 1:
                raise SourceError(
                    f"{origin}: {text!r} could be {found[0]} or {found[1]}; use a key or a longer path"
                )
            if found:
                return found[0]
        return None

    def _at(self, handles: Iterable[str]) -> set[str]:
        return {self._names[identity] for handle in handles for identity in self._showing.get(handle, ())}

    def _ending(self, text: str) -> set[str]:
        ending = PurePosixPath(_spelled(text))
        return {
            self._names[identity]
            for stem in (ending.stem, ending.name)
            for path, identity in self._files.get(stem, ())
            if any(whole.endswith(f"/{ending}") for whole in (path, os.path.splitext(path)[0]))
        }

    def _with_id(self, text: str) -> set[str]:
        """A listing shows only one picture of each key, so search for the others, and for shortened ids."""
        if _PICTURE_ID.fullmatch(text):
            with suppress(QueryError):
                nearest = self._index.search(like=text, where=self.where, method="cosine")
                return {self.name_of(hit) for hit in nearest if hit.id.startswith(text)}
        return set()


def _identity(hit: Hit) -> str:
    return f"key {hit.key}" if hit.key else hit.id


def _handles(hit: Hit) -> list[str]:
    return [hit.id, *(place.location for place in hit.places)]


def _spelled(path: str) -> str:
    return unicodedata.normalize("NFC", path).replace("\\", "/")
