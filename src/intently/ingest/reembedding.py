"""Changing an index's model: every picture is embedded again, and then all switch at once.

An original on a disk gives the vector that a new index would have. A preview serves for any other, so that no
site is asked again and no disk has to be plugged in.
"""

import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from urllib.parse import quote

from intently.core.batches import batches
from intently.core.errors import StoreError
from intently.core.machine import usable_cores
from intently.core.query import VECTOR
from intently.core.reports import OnProgress, Progress, ReembedReport
from intently.encoding.encoder import Encoder, Space
from intently.ingest.cluster.digests import Digests
from intently.ingest.lanes import Lanes
from intently.ingest.saving import SAVE_SECONDS
from intently.sources.fetch import is_far, is_paced
from intently.store.catalogue.writer import Writer
from intently.store.folder import TRAINED
from intently.store.previews import Previews
from intently.store.store import Store

_TASK = "Embedding again"
_BATCH = 5000

Vectors = dict[int, bytes]  # by picture


def reembed(store: Store, encoder: Encoder, progress: OnProgress) -> ReembedReport:
    store.require_writable()
    report = ReembedReport((space := encoder.space).model)
    with store.writing() as writer:
        is_changed = (old := writer.space) is not None and old.id != space.id
        with writer.db.transaction():
            writer.aim_at(space if is_changed else None)
        if not (old and is_changed):
            writer.set("space", asdict(space))
            return report
        store.publish(writer)  # searches go on with this revision, until the one after the switch is whole
        encoder.encode_text("")  # what searches need is built now, and fails before the long work
        _embed_all(store, writer, encoder, report, progress)
        encoder.vocabulary(build=True)
        progress(Progress("Switching to the new model"))
        report.untrained = _set_aside(store.folder / TRAINED, old)
        with writer.in_bulk(), writer.db.transaction():
            writer.switch_to(space)
    return report


def _embed_all(
    store: Store, writer: Writer, encoder: Encoder, report: ReembedReport, progress: OnProgress
) -> None:
    pictures, unsaved = writer.pictures_outside(encoder.space), Vectors()

    def save() -> None:
        with writer.db.transaction():
            writer.put_next_vectors(encoder.space, unsaved)
        unsaved.clear()

    progress(Progress(_TASK, 0, len(pictures)))
    save_at = time.monotonic() + SAVE_SECONDS
    try:
        for batch in batches(pictures, _BATCH):
            for vectors in _embedded(store.previews, writer, encoder, writer.picture_ids(batch), report):
                unsaved |= vectors
                report.embedded += len(vectors)
                progress(Progress(_TASK, report.embedded, len(pictures)))
                if (now := time.monotonic()) >= save_at:
                    save()
                    save_at = now + SAVE_SECONDS
                    store.publish_now_and_then(writer)  # readers cannot mend derived files meanwhile
    finally:
        save()
    if lost := writer.pictures_outside(encoder.space):
        [id] = writer.picture_ids(lost[:1]).values()
        raise StoreError(
            f"the model is not changed yet: {len(lost):,} of the pictures, such as {id[:10]}, have neither "
            "a preview nor an original on a disk; mend them with intently check and intently add, or remove "
            "them, and run this again"
        )


def _embedded(
    previews: Previews, writer: Writer, encoder: Encoder, ids: dict[int, str], report: ReembedReport
) -> Iterator[Vectors]:
    left, found = {id: row for row, id in ids.items()}, dict[str, bytes]()
    places = writer.places(row for rows in writer.places_of_ids(left).values() for row in rows).values()
    origins = ((each.picture_row, each.origin or each.location) for each in places)
    originals = {row: origin for row, origin in origins if not _is_remote(origin)}
    with closing(Lanes(Digests(), encoder, min(usable_cores() + 1, len(ids)), lambda _: None)) as lanes:

        def read(locations: list[str]) -> Iterator[tuple[str, str]]:
            """Each that holds a picture, and the id under which its vector is then found."""
            for [(location, id, picture, _)] in lanes.readings(list(dict.fromkeys(locations))):
                if isinstance(id, str):
                    if picture:
                        found[id] = picture.features[VECTOR]
                    yield location, id

        lanes.warm_up()
        for _, id in read(list(originals.values())):
            if id in left:  # or the file has changed
                yield {left.pop(id): found[id]}
        rows = {previews.path(id): row for id, row in left.items()}
        for location, id in read(list(rows)):
            report.from_previews += 1
            yield {rows[location]: found[id]}


def _is_remote(origin: str) -> bool:
    return is_far(origin) or is_paced(origin)


def _set_aside(folder: Path, old: Space) -> list[str]:
    """What was trained means nothing in another space. The files stay, under names that nothing reads."""
    ending = f".npz.{quote(old.id, safe='')}"
    for path in sorted(folder.glob("*.npz")):
        path.replace(folder / f"{path.stem}{ending}")
    return sorted(path.name.removesuffix(ending) for path in folder.glob(f"*{ending}"))
