"""Between the log's things, the names that callers have for them, and a snapshot's candidates."""

import os
import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from intently.core.arrays import Ints
from intently.core.locations import is_remote
from intently.core.memo import Memo
from intently.core.results import Hit, Ranked
from intently.core.visits import Thing
from intently.retrieval.corpora.snapshot import Snapshot
from intently.store.activity.access import Activity
from intently.store.activity.visits import things_numbered

_ID = re.compile("[0-9a-fA-F]{16,64}")
_MOST_KEPT, _FEW = 200_000, 200


class Things:
    """Serves one snapshot."""

    def __init__(self, snapshot: Snapshot, activity: Activity) -> None:
        self._snapshot, self._activity = snapshot, activity
        self._of_candidate, self._of_number = Memo[int, Thing](_MOST_KEPT), Memo[int, int](_MOST_KEPT)
        self._of_result = Memo[tuple[str, str], Thing | None](_MOST_KEPT // 10)

    def of(self, candidates: Ints) -> list[Thing]:
        return self._of_candidate.get(candidates.tolist(), self._read_things)

    def of_found(self, candidates: list[int]) -> list[Thing | None]:
        """None for -1."""
        things = iter(self.of(np.array([each for each in candidates if each >= 0], np.int64)))
        return [next(things) if each >= 0 else None for each in candidates]

    def named(self, names: Sequence[str]) -> list[Thing | None]:
        """By our ids, the owner's keys, URLs, and paths that are absolute or relative to a source.

        A key that several tables use for different things names none.
        """
        snapshot, candidates = self._snapshot, self._snapshot.candidates
        by_key = snapshot.places_with_keys(names)
        known = by_key | snapshot.places_with_ids([name for name in names if len(name) == 64])
        found = []
        for name in names:
            places = known.get(name) or self._places_named(name, len(names) > _FEW)
            owners = self._owners(places) if places else []
            is_clear = (
                name not in by_key or len(owners) == 1 or len(set(candidates.groups[owners].tolist())) == 1
            )
            found.append(owners[0] if owners and is_clear else -1)
        return self.of_found(found)

    def shown(self, results: Sequence[Hit | Ranked]) -> list[Thing | None]:
        """Those of results. A caller's own picture, which the index lacks, is a thing too."""
        return self._of_result.get([(each.key or "", each.id or "") for each in results], self._read_shown)

    def candidates(self, numbers: Ints) -> Ints:
        """A candidate for each of the log's numbers, or -1 for a thing that the index does not show."""
        return np.array(self._of_number.get(numbers.tolist(), self._find), np.int64)

    def _places_named(self, name: str, is_among_many: bool) -> Sequence[int]:
        snapshot = self._snapshot
        if _ID.fullmatch(name) and (places := snapshot.places_showing(name)):
            return places
        if is_among_many and hash(_last_part(name)) not in self._last_parts:
            return ()
        if is_remote(name) or os.path.isabs(name):
            return snapshot.places_at(name)
        if not os.path.splitext(name)[1]:
            return ()
        paths = (os.path.join(root, name.replace("\\", os.sep)) for root in snapshot.roots)
        found = [places for path in paths if (places := snapshot.places_at(path))]
        return found[0] if len(found) == 1 else ()

    @cached_property
    def _last_parts(self) -> set[int]:
        """Rules most unknown paths and URLs out, which is far quicker than resolving each."""
        rows = self._snapshot.store.catalogue.db.stream("SELECT location FROM places")
        return {hash(_last_part(os.fsdecode(location))) for (location,) in rows}

    def _owners(self, places: Sequence[int]) -> list[int]:
        return sorted(
            {each for each in self._snapshot.candidates.of_place[list(places)].tolist() if each >= 0}
        )

    def _read_things(self, chosen: list[int]) -> list[Thing]:
        candidates, catalogue = self._snapshot.candidates, self._snapshot.store.catalogue
        at, owners = candidates.places_of(candidates.groups[chosen])
        table = {name: candidates.places[name][at] for name in ("row", "key", "picture")}
        keys, ids = catalogue.keys(table["row"][table["key"] != 0]), catalogue.picture_ids(table["picture"])
        key_of, picture_of = dict[int, str](), dict[int, str]()
        for row, picture, group in zip(
            table["row"].tolist(), table["picture"].tolist(), candidates.groups[owners].tolist(), strict=True
        ):
            key_of[group] = key_of.get(group) or keys.get(row, "")
            picture_of[group] = picture_of.get(group) or ids.get(picture, "")
        return [Thing(key_of[group], picture_of[group]) for group in candidates.groups[chosen].tolist()]

    def _read_shown(self, pairs: list[tuple[str, str]]) -> list[Thing | None]:
        return [
            known or (Thing(key, id) if id else None)
            for known, (key, id) in zip(self.of_found(self._showing(pairs)), pairs, strict=True)
        ]

    def _find(self, numbers: list[int]) -> list[int]:
        known = things_numbered(self._activity.reader, numbers)
        found = dict(zip(known, self._showing([*known.values()]), strict=True))
        return [found.get(number, -1) for number in numbers]

    def _showing(self, pairs: Sequence[tuple[str, str]]) -> list[int]:
        """A candidate, or -1, for each key and picture. A key outlives its photos, and a photo its key."""
        snapshot, found = self._snapshot, []
        by_key = snapshot.places_with_keys([key for key, _ in pairs if key])
        by_id = snapshot.places_with_ids([picture for _, picture in pairs])
        for key, picture in pairs:
            keyed, showing = by_key.get(key, []), by_id.get(picture) or snapshot.places_showing(picture)
            found.append(min(self._owners([*{*keyed} & {*showing}] or keyed or showing), default=-1))
        return found


def _last_part(location: str) -> str:
    return location.replace("\\", "/").rpartition("/")[2]
