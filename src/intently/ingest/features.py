"""Filling in a family of features from previews, for the pictures that lack it."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from PIL import Image

from intently.core.arrays import Floats
from intently.core.batches import batches
from intently.core.errors import BusyError, StoreError
from intently.core.machine import usable_cores
from intently.core.reports import OnProgress, Progress
from intently.imaging.families import FAMILIES
from intently.store.records import feature_bytes, features_from
from intently.store.store import Store


def fill_features(store: Store, family: str, pictures: list[int], progress: OnProgress) -> dict[int, Floats]:
    """Compute the features, and keep them batch by batch unless another process is writing the index."""

    def compute(picture_id: str) -> Floats:
        try:
            with Image.open(store.previews.path(picture_id)) as preview:
                values = FAMILIES[family](preview)
        except OSError as error:
            raise StoreError(f"a preview is missing or damaged: {store.previews.path(picture_id)}") from error
        rounded: Floats = features_from([feature_bytes(values)])[0]  # as later searches will read them
        return rounded

    computed: dict[int, Floats] = {}
    with ThreadPoolExecutor(usable_cores()) as workers:
        for batch in batches(pictures, 256):
            progress(Progress(f"Computing {family} features", len(computed), len(pictures)))
            ids = store.catalogue.picture_ids(batch)
            new = dict(zip(ids, workers.map(compute, ids.values()), strict=True))
            with suppress(BusyError), store.writing(patience=0) as writer, writer.db.transaction():
                writer.put_features(family, new)
            computed |= new
    return computed
