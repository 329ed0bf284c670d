"""Generate a large index from a real one, to measure searches without embedding a million pictures.

    python benchmarks/generate_index.py REAL_INDEX NEW_INDEX [--pictures 1000000]

Each picture is a real one's features, blended with those of one of its neighbours and of a stranger, and with
noise that has the real vectors' covariance. It takes the real one's text and preview, and a random folder,
day, size, shelf and price. No file lies at its location.
"""

import argparse
import hashlib
import os
from dataclasses import astuple, replace
from datetime import date, timedelta
from pathlib import Path

import numpy as np

from intently.core.arrays import few_highest, unit
from intently.core.query import VECTOR
from intently.imaging.features.families import AT_INGEST
from intently.store.catalogue.records import Picture, description_json, feature_bytes
from intently.store.store import Store

ROOT = os.path.abspath("/generated")
FOLDERS, SHELVES, FIRST_DAY, DAYS = 2000, 40, date(2000, 1, 1), 9000
BATCH = 5000
SHARES = np.array([0.8, 0.3, 0.15], np.float32)  # of the real picture, its neighbour and the stranger
NOISE = 0.35


class Generator:
    def __init__(self, real: Store) -> None:
        rows = real.catalogue.db.rows("SELECT row FROM places WHERE picture NOT NULL GROUP BY picture")
        self.places = list(real.catalogue.places(row for (row,) in rows).values())
        pictures = [place.picture_row for place in self.places]
        self.features = {}
        for family in (VECTOR, *AT_INGEST):
            found = dict(zip(*real.catalogue.features(family, pictures), strict=True))
            self.features[family] = np.array([found[each] for each in pictures])
        self.mean = self.features[VECTOR].mean(axis=0)
        centred = self.features[VECTOR] = self.features[VECTOR] - self.mean
        variances, axes = np.linalg.eigh(np.cov(centred, rowvar=False))
        self.colouring = (axes * variances.clip(0) ** 0.5).T.astype(np.float32)
        blocks = np.array_split(centred, len(centred) // 1000 + 1)
        self.neighbours = np.vstack([few_highest(each @ centred.T, 20)[0] for each in blocks])
        self.random = np.random.default_rng(0)

    def blends(self, count: int) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """The real pictures, and the features made from them."""
        own, strangers = self.random.integers(len(self.places), size=(2, count))
        parents = (
            own,
            self.neighbours[own, self.random.integers(self.neighbours.shape[1], size=count)],
            strangers,
        )
        made = {
            family: sum(share * values[each] for share, each in zip(SHARES, parents, strict=True))
            for family, values in self.features.items()
        }
        noise = self.random.standard_normal(made[VECTOR].shape, np.float32) @ self.colouring
        vectors = unit(self.mean + made.pop(VECTOR) + NOISE * noise)
        return own, {family: values / SHARES.sum() for family, values in made.items()} | {VECTOR: vectors}

    def record(self, row: int, real: int) -> tuple[Picture, str, str]:
        """A picture, with its place's location and description."""
        folder, shelf, day, price, width, height = self.random.integers(
            (FOLDERS, SHELVES, DAYS, 500, 3000, 3000)
        ).tolist()
        id, said = hashlib.sha256(b"%d" % row).hexdigest(), self.places[real].description
        cells = {"id": f"item-{row}", "shelf": f"shelf {shelf}", "price": str(price)}
        described = replace(
            said,
            texts=said.texts
            | {"name": [f"item-{row}"], "title": [f"box {folder}"], "body": [cells["shelf"]]},
            fields={name: cell for name, cell in said.fields.items() if name != "path"} | cells,
            key=cells["id"],
            date=((FIRST_DAY + timedelta(day)).isoformat(),) * 2,
        )
        picture = Picture(id, id[:32], 300 + width, 300 + height, 10 * width * height, None)
        location = os.path.join(ROOT, f"room {folder % 10}", f"box {folder}", f"item-{row}.jpg")
        return picture, location, description_json(described)


def generate(real_folder: Path, folder: Path, count: int) -> None:
    real, store = Store(real_folder, create=False), Store(folder)
    generator = Generator(real)
    with store.writing() as writer:
        writer.set("space", real.catalogue.setting("space"))
        source, db = (
            writer.put_source("manifest", os.path.join(ROOT, "catalogue.csv"), {"columns": {}}),
            writer.db,
        )
        for start in range(1, count + 1, BATCH):
            rows = range(start, min(start + BATCH, count + 1))
            own, features = generator.blends(len(rows))
            records = dict(zip(rows, map(generator.record, rows, own), strict=True))
            with db.transaction():
                db.each(
                    "INSERT INTO pictures VALUES (?, ?, ?, ?, ?, ?, ?, '{}', NULL)",
                    ((row, *astuple(picture)) for row, (picture, _, _) in records.items()),
                )
                db.each(
                    "INSERT INTO features VALUES (?, ?, ?)",
                    (
                        (row, name, feature_bytes(each[row - start]))
                        for row in rows
                        for name, each in features.items()
                    ),
                )
                db.each(
                    "INSERT INTO places (source, location, occurrence, stamp, description, picture, is_due) "
                    "VALUES (?, ?, 0, '', ?, ?, 0)",
                    (
                        (source, os.fsencode(location), said, row)
                        for row, (_, location, said) in records.items()
                    ),
                )
            for (picture, _, _), parent in zip(records.values(), own, strict=True):
                os.makedirs(os.path.dirname(preview := store.previews.path(picture.id)), exist_ok=True)
                os.link(real.previews.path(generator.places[parent].picture.id), preview)
    real.close(), store.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("real", type=Path)
    parser.add_argument("new", type=Path)
    parser.add_argument("--pictures", type=int, default=1_000_000)
    arguments = parser.parse_args()
    generate(arguments.real, arguments.new, arguments.pictures)
