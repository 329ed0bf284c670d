"""Filling in a family of features from previews, for the pictures that lack it."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from PIL import Image

from intently.core.arrays import Floats
from intently.core.batches import batches
from intently.core.errors import StoreError
from intently.core.machine import usable_cores
from intently.core.reports import OnProgress, Progress
from intently.imaging.features.families import AT_INGEST, FAMILIES, blank_features
from intently.store.catalogue.records import feature_bytes, features_from
from intently.store.store import Store


def fill_features(store: Store, family: str, pictures: list[int], progress: OnProgress) -> dict[int, Floats]:
    """Compute the features, and keep them batch by batch if the index can be written now."""
    damaged = set()

    def compute(picture_id: str) -> Floats:
        try:
            with Image.open(store.previews.path(picture_id)) as preview:
                values = FAMILIES[family](preview)
        except OSError as error:
            if family not in AT_INGEST:
                raise StoreError(
                    f"a preview is missing or damaged: {store.previews.path(picture_id)}"
                ) from error
            damaged.add(picture_id)  # every search reads these, and must not fail for one picture
            values = blank_features(family)
        rounded: Floats = features_from([feature_bytes(values)])[0]  # as later searches will read them
        return rounded

    computed: dict[int, Floats] = {}
    with ThreadPoolExecutor(usable_cores()) as workers:
        for batch in batches(pictures, 256):
            progress(Progress(f"Computing {family} features", len(computed), len(pictures)))
            ids = store.catalogue.picture_ids(batch)
            new = dict(zip(ids, workers.map(compute, ids.values()), strict=True))
            with suppress(StoreError), store.writing(patience=0) as writer, writer.db.transaction():
                writer.put_features(family, {row: new[row] for row in new if ids[row] not in damaged})
            computed |= new
    return computed
