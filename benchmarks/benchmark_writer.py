"""Time the single writer as it takes a cluster's results.

python benchmarks/benchmark_writer.py [--count 60000] [--holding 1000000 | --index INDEX]

Prepared results take the place of Ray's workers, and pass through all that follows them in `add --ray`: the
driver's process writes a 40 KB preview for each and waits for the disk, and the writer records the picture,
three families of features and the link to its place. One picture in ten has a caption in its metadata. Ids
and vectors are random. The time runs from the first result to the last commit.

`--holding` first fills a temporary index with that many pictures. `--index` uses one that exists, and
removes the new pictures from it afterwards.
"""

import argparse
import hashlib
import os
import pickle
import sys
import tempfile
import time
import uuid
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np

from intently.core.arrays import unit
from intently.core.batches import batches
from intently.core.items import Description, Item
from intently.core.query import VECTOR
from intently.core.reports import AddReport
from intently.encoding.encoder import Space
from intently.imaging.features.families import AT_INGEST, blank_features
from intently.ingest.cluster import driver, job
from intently.ingest.cluster.runs import runs_of
from intently.ingest.cluster.worker import Outcome, packed
from intently.ingest.embedding import embed_on_cluster
from intently.ingest.lanes import Reading
from intently.ingest.removing import remove
from intently.store.catalogue.records import NewPicture, description_json, feature_bytes
from intently.store.store import Store

SPACE = Space("benchmark", "benchmark", 768, 224, 2, 100.0, -15.0)
PREVIEW_BYTES = 40_000


@dataclass(frozen=True)
class Measured:
    pictures_a_second: float
    publishing_seconds: float  # afterwards, until searches see them all
    held: int  # pictures that the index had before


def measure(count: int = 60_000, holding: int = 0, index: str | Path | None = None) -> Measured:
    with tempfile.TemporaryDirectory() as scratch, closing(Store(index or scratch, not index)) as store:
        source = f"s3://benchmark/{uuid.uuid4().hex}"
        with store.writing() as writer:
            space = writer.space or SPACE
            writer.set("space", asdict(space))
            if holding:
                fill(writer, f"{source}-held", holding, space.dimensions)
            held, locations = writer.picture_count(), scanned(writer, source, count)
        try:
            return Measured(*timed(store, space, source, locations), held)
        finally:
            if index:
                remove(store, [source])


def timed(store, space, source, locations):
    first, report, address = [], AddReport(), f"{source} {len(locations)} {space.dimensions}"

    def progress(now):
        if now.done and not first:
            first.extend([time.perf_counter(), now.done])

    with store.writing() as writer, patch.object(job, "_COMMAND", [sys.executable, __file__, "--feed"]):
        embed_on_cluster(
            store, writer, SimpleNamespace(space=space, needs_gpu=False), address, locations, report, progress
        )
        saved = time.perf_counter()
    assert report.embedded == len(locations)
    return (len(locations) - first[1]) / (saved - first[0]), time.perf_counter() - saved


def locations_in(source, count):
    return [f"{source}/{number // 10_000:05}/{number:09}.jpg" for number in range(count)]


def scanned(writer, source, count):
    row, locations = writer.put_source("folder", source, {"joins": []}), locations_in(source, count)
    for batch in batches(locations, 20_000):
        items = [Item(each, "1:1:1", Description({"name": [Path(each).stem]})) for each in batch]
        with writer.db.transaction():
            writer.put_places(row, ((item, description_json(item.description)) for item in items))
    return locations


def fill(writer, source, count, dimensions):
    """Without previews, which the timed part never looks at."""
    for batch in batches(scanned(writer, source, count), 20_000):
        readings = readings_of(batch, dimensions)
        with writer.db.transaction():
            rows = writer.put_pictures({each.outcome: each.picture for each in readings})
            writer.mark_read((each.location, rows[each.outcome], None) for each in readings)


def readings_of(locations, dimensions):
    vectors = unit(np.random.default_rng().standard_normal((len(locations), dimensions), np.float32))
    readings = []
    for number, (location, vector) in enumerate(zip(locations, vectors, strict=True)):
        digest = hashlib.sha512(location.encode()).hexdigest()
        features = {family: feature_bytes(blank_features(family)) for family in AT_INGEST}
        said = description_json(Description({} if number % 10 else {"caption": ["a heron on a roof"]}))
        picture = NewPicture(
            digest[96:], 640, 480, 99_000, None, said, features | {VECTOR: feature_bytes(vector)}
        )
        readings.append(Reading(location, digest[:64], picture))
    return readings


def prepared(given):
    """In place of a cluster. Only the previews are packed on the way, as Ray would copy them out then."""
    source, count, dimensions = given.address.split()
    runs = (readings_of(run, int(dimensions)) for run in runs_of(locations_in(source, int(count)), 1))
    rows = [(packed(Outcome("", run), {}), [each.outcome for each in run]) for run in runs]
    jpegs = [os.urandom(PREVIEW_BYTES) for _ in rows[0][1]]
    return lambda *_: (
        row | {"previews": pickle.dumps(dict(zip(ids, jpegs, strict=False)))} for row, ids in rows
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--count", type=int, default=60_000)
    parser.add_argument("--holding", type=int, default=0)
    parser.add_argument("--index")
    found = measure(**vars(parser.parse_args()))
    print(
        f"{found.pictures_a_second:,.0f} pictures/s into an index of {found.held:,}; "
        f"then {found.publishing_seconds:.1f} s to publish"
    )


if __name__ == "__main__":
    driver.serve(prepared) if sys.argv[1:] == ["--feed"] else main()
