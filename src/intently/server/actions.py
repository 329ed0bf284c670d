"""Logging what was done with a result, as far as the caller has a right to say so."""

import threading
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from cachetools import LRUCache

from intently.clicks.shown import Shown, position_among
from intently.core.errors import NotFoundError
from intently.core.locations import is_url
from intently.core.results import Hit
from intently.core.visits import Thing, number_of, topic_of
from intently.index import Index
from intently.server.access import Role
from intently.server.callers import visit_id

_MOST_COVERS = 20_000
_LEAST_ID_CHARS = 16


class Action(NamedTuple):
    kind: str
    query_id: str
    name: str | None
    position: int | None


class Actions:
    """Without the token, a name is only compared with what was shown. So no answer tells what else exists."""

    def __init__(self, index: Index, public_index: Index) -> None:
        self._index, self._public_index = index, public_index
        self._covers, self._turn = LRUCache[tuple[int, str], bool](_MOST_COVERS), threading.Lock()

    def offer(self, query: str, covers: Iterable[Hit]) -> None:
        """A sense's cover is shown above the results, and need not be among them."""
        topic = number_of(topic_of(query))
        with self._turn:
            self._covers.update({(topic, name): True for hit in covers for name in (hit.id, hit.key) if name})

    def record(self, action: Action, role: Role) -> None:
        id, name, position = visit_id(action.query_id, role), action.name, action.position
        if not (shown := self._index.log.shown(id)):
            if name and self._index.is_read_only:  # a load balancer may have sent the search elsewhere
                self._index.log.keep_stray(id, name, position, action.kind)
                return
            raise NotFoundError(f"the log has no search with the id {action.query_id!r}")
        # Whoever may re-rank can ask about any URL that way.
        if name and not (role is Role.OWNER or (role is Role.CALLER and is_url(name))):
            if found := self._position(shown, name, position, role):
                name, position = None, found
            elif not self._is_cover(shown.topic, name):
                raise NotFoundError("that search did not show that")
        self._index.log.click(id, name, position=position, action=action.kind)

    def _is_cover(self, topic: int, name: str) -> bool:
        with self._turn:
            return (topic, name) in self._covers

    def _position(self, shown: Shown, name: str, position: int | None, role: Role) -> int | None:
        is_id = len(name) >= _LEAST_ID_CHARS
        keys = self._keys_of(name) if is_id else set()  # a product is logged with its first photo only

        def fits(thing: Thing) -> bool:
            if thing.key == name:
                return role >= Role.CALLER or self._is_public(thing)
            return thing.key in keys or (is_id and thing.picture.startswith(name))

        return position_among(shown.things, fits, position)

    def _keys_of(self, picture: str) -> set[str]:
        with suppress(NotFoundError):
            return {place.key for hit in self._index.look_up(picture) for place in hit.places if place.key}
        return set()

    def _is_public(self, thing: Thing) -> bool:
        with suppress(NotFoundError):
            return any(hit.key == thing.key for hit in self._public_index.look_up((thing.picture, thing.key)))
        return False
