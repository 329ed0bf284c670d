"""Reading a box on an example."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from intently.core.arrays import Ints, positions_of
from intently.core.errors import PictureError, QueryError
from intently.core.example import Example
from intently.core.inverted import InvertedFile
from intently.core.query import Query
from intently.core.region import Box, Coverage, Keypoints, Points, corners_of
from intently.imaging.features.keypoints import NONE
from intently.ingest.callers.crops import Pixels, box_of
from intently.ingest.callers.outside import Cutting, Outside, Outsider
from intently.ingest.passes.keypoints import keypoints_by_id
from intently.retrieval.corpora.snapshot import Snapshot
from intently.retrieval.evidence.examples import Given, Stored


@dataclass(frozen=True, slots=True)
class Boxed:
    """A region, with the means to look for it in a snapshot."""

    snapshot: Snapshot
    picture: int  # the example's row, or 0 if it is not in the index
    cutting: Cutting
    stamp: bytes | None  # an order is stale once more pictures' words are listed

    @property
    def keypoints(self) -> Keypoints:
        return self.cutting.keypoints

    @property
    def own(self) -> dict[int, Points]:
        x0, y0, x1, y1 = self.cutting.shares
        showing = np.flatnonzero(
            self.snapshot.has_picture & (self.snapshot.candidates.pictures == self.picture)
        )
        return dict.fromkeys(showing.tolist(), complex(x0, y0) + corners_of(complex(x1 - x0, y1 - y0)))

    def keypoints_of(self, candidates: Ints) -> list[Keypoints]:
        store, pictures = self.snapshot.store, self.snapshot.candidates.pictures[candidates].tolist()
        ids = store.catalogue.picture_ids(pictures)
        found = keypoints_by_id(store, list(ids.values()))
        return [found[ids[picture]] if picture in ids else NONE for picture in pictures]

    def coverage(self) -> Coverage:
        listed, file = self.snapshot.store.inverted.get(self.stamp, self._inverted)
        pictures = self.snapshot.candidates.pictures
        covered = np.flatnonzero(np.isin(pictures, listed))
        return Coverage(covered, positions_of(pictures[covered], listed), file)

    def _inverted(self) -> tuple[Ints, InvertedFile]:
        store = self.snapshot.store
        ids = store.catalogue.picture_ids(store.catalogue.picture_rows()) if self.stamp else {}
        kept = {row: each for row in sorted(ids) if (each := store.keypoints.postings(ids[row])) is not None}
        return np.fromiter(kept, np.int64), InvertedFile(list(kept.values()))


def boxed(query: Query, given: Sequence[Given], box: Box, snapshot: Snapshot, outside: Outside) -> Query:
    """The query with its `region`, and with the crop in the place of the first like."""
    box = box_of(box)
    if not query.like:
        raise QueryError("a box marks a part of an example picture; give one (like)")
    example, first = query.like[0], given[0]

    def pixels() -> Pixels:
        return _kept_pixels(example, outside) if isinstance(first, str) else outside.pixels(first)

    picture = example.picture if isinstance(example, Stored) else 0
    try:
        cutting = outside.cut((picture or example, isinstance(first, str)), pixels, box)
    except (PictureError, OSError) as error:
        raise QueryError(f"cannot cut the box out of the example: {error}") from error
    region = Boxed(snapshot, picture, cutting, snapshot.store.keypoints.stamp())
    return replace(query, region=region, like=(cutting.inside, *query.like[1:]))


def _kept_pixels(example: Example, outside: Outside) -> Pixels:
    if isinstance(example, Stored) and (picture := example.snapshot.store.catalogue.picture(example.picture)):
        try:
            preview = Path(example.snapshot.store.previews.path(picture.id)).read_bytes()
        except OSError as error:  # its message holds a path, which visitors must not see
            raise PictureError("its preview is missing") from error
        return Pixels(preview, picture.width, picture.height)
    if isinstance(example, Outsider) and (upload := outside.upload(example.id)):
        return upload
    raise PictureError("its pixels are no longer kept; upload it again")
