"""Near-copies: pictures that were resized, recompressed or lightly cropped from one original.

Each picture is laid over the few before it whose *sketches* (a short vector and an outline) are nearest.
If one of them fits, and so does the first of that one's stack, the picture joins the stack.
"""

from collections import defaultdict
from weakref import WeakKeyDictionary

import numpy as np

from intently.core.arrays import Floats, Ints, Mask, unit
from intently.core.batches import batches
from intently.core.memo import Memo
from intently.core.query import VECTOR
from intently.core.reports import OnProgress, Progress, silently
from intently.imaging.features.overlay import OUTLINE_LENGTH, are_copies, outlines
from intently.imaging.features.thumbnail import THUMBNAIL
from intently.retrieval.corpora.snapshot import Snapshot

NO_COPY = -1

_TRIES_IN_A_SEARCH, _TRIES_IN_A_LISTING = 2, 8
_FOLDED_LENGTH = 128
# Sketches are whole numbers, so that their distances are exact and no mark depends on how hits are paged.
_SKETCH_SCALE = 128
_WHOLE, _OUTLINE = slice(None), slice(_FOLDED_LENGTH, None)
_FARTHEST, _FARTHEST_UNCROPPED = 1.1, 0.12
_ROWS, _COLUMNS, _BATCH = 512, 4096, 128  # handled at a time
_MOST_VERDICTS, _MOST_THUMBNAILS, _MOST_SKETCHES = 100_000, 4096, 30_000  # remembered, in about 16 MB each

Pair = tuple[int, int]


def first_copies(snapshot: Snapshot, ordered: Ints, offset: int) -> Ints:
    """For each candidate from `offset` on, the position of the first of its stack, unless it is that."""
    firsts = _firsts(snapshot, ordered, offset, _TRIES_IN_A_SEARCH, silently)
    return np.where(firsts == np.arange(offset, len(ordered)), NO_COPY, firsts)


def sketch_ahead(snapshot: Snapshot, candidates: Ints) -> None:
    _Lineup(snapshot, candidates, 0, silently)


def copy_groups(snapshot: Snapshot, here: Mask, there: Mask | None, progress: OnProgress) -> list[Ints]:
    """Groups of candidates that copy each other: among the places `here`, or between those and `there`.

    The largest picture of a group comes first. A picture with exact copies can be a group by itself.
    """
    candidates = snapshot.candidates
    places = np.flatnonzero(candidates.of_place >= 0)
    owners = candidates.of_place[places]
    is_chosen = (here if there is None else here | there)[places] & snapshot.has_picture[owners]
    sizes: dict[int, Pair] = {}
    found: dict[int, dict[int, str]] = defaultdict(dict)  # by candidate and place, the location
    for batch in batches(zip(places[is_chosen].tolist(), owners[is_chosen].tolist(), strict=True)):
        rows = candidates.places["row"][[place for place, _ in batch]]
        stored = snapshot.store.catalogue.places(rows)
        for (place, owner), each in zip(batch, map(stored.get, rows.tolist()), strict=True):
            if each and each.picture:  # or it was removed a moment ago
                sizes[owner] = (each.picture.width * each.picture.height, each.picture.bytes)
                found[owner][place] = each.location

    def has_copies(stack: list[int]) -> bool:
        if there is None:
            return len(stack) > 1 or len(set(found[stack[0]].values())) > 1
        at = [place for owner in stack for place in found[owner]]
        return len(at) > 1 and bool(here[at].any() and there[at].any())

    ordered = np.array(sorted(sizes, key=sizes.__getitem__, reverse=True), np.int64)
    firsts, stacks = _firsts(snapshot, ordered, 0, _TRIES_IN_A_LISTING, progress), defaultdict(list)
    for candidate, first in zip(ordered.tolist(), firsts.tolist(), strict=True):
        stacks[first].append(candidate)
    return [np.array(stack) for stack in stacks.values() if has_copies(stack)]


def _firsts(snapshot: Snapshot, ordered: Ints, offset: int, tries: int, progress: OnProgress) -> Ints:
    """For each candidate from `offset` on, the position of the first of its stack, which may be its own."""
    pictures = snapshot.candidates.pictures[ordered]
    _, earliest, numbers = np.unique(pictures, return_index=True, return_inverse=True)
    firsts: Ints = np.where(pictures, earliest[numbers], np.arange(len(ordered)))[offset:]
    distinct, is_read = np.sort(earliest[pictures[earliest] != 0]), pictures[offset:] != 0
    if len(distinct) > 1 and is_read.any():
        wanted = np.searchsorted(distinct, firsts[is_read]).tolist()
        stacked = _Lineup(snapshot, ordered[distinct], tries, progress).firsts(set(wanted))
        firsts[is_read] = distinct[[stacked[position] for position in wanted]]
    return firsts


class _Memory:
    """What has been worked out about one snapshot's candidates."""

    def __init__(self) -> None:
        self.sketches = Memo[int, bytes](_MOST_SKETCHES, _ROWS)
        self.verdicts = Memo[Pair, bool](_MOST_VERDICTS, _BATCH)
        self.thumbnails = Memo[int, Floats](_MOST_THUMBNAILS, _BATCH)


_memories: WeakKeyDictionary[Snapshot, _Memory] = WeakKeyDictionary()


class _Lineup:
    """Candidates in order, each with a picture of its own. They are named by their positions."""

    def __init__(self, snapshot: Snapshot, candidates: Ints, tries: int, progress: OnProgress) -> None:
        self._snapshot, self._candidates, self._tries, self._progress = snapshot, candidates, tries, progress
        self._memory = _memories.get(snapshot) or _memories.setdefault(snapshot, _Memory())
        self._sketched = np.empty((len(candidates), _FOLDED_LENGTH + OUTLINE_LENGTH), np.int16)
        for start in range(0, len(candidates), _ROWS):
            progress(Progress("Reading thumbnails", start, len(candidates)))
            found = self._memory.sketches.get(candidates[start : start + _ROWS].tolist(), self._sketch)
            self._sketched[start : start + _ROWS] = np.frombuffer(b"".join(found), np.int16).reshape(
                len(found), -1
            )

    def firsts(self, wanted: set[int]) -> dict[int, int]:
        """The first of each one's stack. Those before them are looked at only as far as links lead."""
        links: dict[int, int] = {}
        while wanted:
            new = self._links(sorted(wanted))
            links |= new
            wanted = {link for link in new.values() if link not in links}
        firsts = {position: link for position, link in links.items() if link == position}
        followers = defaultdict(list)
        for position in links.keys() - firsts.keys():
            followers[links[position]].append(position)
        # Each must fit the first itself, or a slow pan would become one stack.
        settled = list(firsts)
        while pairs := [(position, firsts[link]) for link in settled for position in followers[link]]:
            for (position, first), fits in zip(pairs, self._verdicts(pairs), strict=True):
                firsts[position] = first if fits else position
            settled = [position for position, _ in pairs]
        return firsts

    def _links(self, ascending: list[int]) -> dict[int, int]:
        """For each, the earliest of its nearest that it copies, or else itself."""
        links = {position: position for position in ascending}
        for number, rows in enumerate(batches(ascending, _ROWS)):
            self._progress(Progress("Looking for copies", number * _ROWS, len(ascending)))
            # The model is misled by a very small or rough copy, but its outline is all but the same.
            pairs = sorted(
                self._nearest(np.array(rows), _WHOLE, self._tries, _FARTHEST)
                | self._nearest(np.array(rows), _OUTLINE, 1, _FARTHEST_UNCROPPED)
            )
            for (position, earlier), fits in zip(pairs, self._verdicts(pairs), strict=True):
                if fits:
                    links[position] = min(links[position], earlier)
        return links

    def _nearest(self, rows: Ints, part: slice, count: int, farthest: float) -> set[Pair]:
        """Pair each with those before it that are nearest in a part of the sketch, the earliest of equals."""
        if not rows[-1]:
            return set()
        own, each = self._sketches(rows, part), np.arange(len(rows))
        found, distances = [], []
        for start in range(0, rows[-1], _COLUMNS):
            columns = np.arange(start, min(start + _COLUMNS, rows[-1]))
            others = self._sketches(columns, part)
            block = (-2 * own) @ others.T  # squared distances, less each row's own squared length
            block += np.vecdot(others, others)
            if columns[-1] >= rows[0]:
                block[columns >= rows[:, None]] = np.inf
            for _ in range(count):
                nearest = block.argmin(axis=1)
                found.append(columns[nearest])
                distances.append(block[each, nearest])
                block[each, nearest] = np.inf
        best = np.argsort(distances, axis=0, kind="stable")[:count]
        is_near = np.array(distances)[best, each] + np.vecdot(own, own) <= (farthest * _SKETCH_SCALE) ** 2
        later, earlier = rows[np.nonzero(is_near)[1]], np.array(found)[best, each][is_near]
        return set(zip(later.tolist(), earlier.tolist(), strict=True))

    def _verdicts(self, pairs: list[Pair]) -> list[bool]:
        def compare(batch: list[Pair]) -> Mask:
            thumbnails = self._thumbnails(np.ravel(batch))
            return are_copies(thumbnails[::2], thumbnails[1::2])

        named = [(one, other) for one, other in self._candidates[np.array(pairs, int)].tolist()]
        return self._memory.verdicts.get(named, compare)

    def _sketch(self, new: list[int]) -> list[bytes]:
        batch = np.array(new)
        parts = [_folded(self._snapshot.features(VECTOR, batch)), outlines(self._thumbnails(batch))]
        return [each.tobytes() for each in np.rint(np.hstack(parts) * _SKETCH_SCALE).astype(np.int16)]

    def _sketches(self, positions: Ints, part: slice) -> Floats:
        return self._sketched[positions, part].astype(np.float32)

    def _thumbnails(self, candidates: Ints) -> Floats:
        def read(batch: list[int]) -> Floats:
            return self._snapshot.features(THUMBNAIL, np.array(batch))

        return np.array(self._memory.thumbnails.get(candidates.tolist(), read))


def _folded(vectors: Floats) -> Floats:
    """Shorten vectors by adding up their pieces, which roughly keeps their cosines."""
    folded = np.zeros((len(vectors), _FOLDED_LENGTH), np.float32)
    for start in range(0, vectors.shape[1], _FOLDED_LENGTH):
        piece = vectors[:, start : start + _FOLDED_LENGTH]
        folded[:, : piece.shape[1]] += piece
    return unit(folded)
