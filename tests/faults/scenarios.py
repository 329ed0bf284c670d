"""Work that a fault may cut short, and how to tell what an index holds afterwards."""

import random
import shutil
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np
from PIL import Image, PngImagePlugin

from helpers import COLOURS, ColourEncoder, save
from intently import Columns, Index
from intently.store.trained import Shelf
from logs import event, random_log, search, written
from releases import unpacked


def click(index, _):
    if not index.log.shown("live"):
        index.log.record("red", index.search(where="sku=b"), query_id="live")
    index.log.click("live", position=1)


def reembed(index, _):
    index.reembed(ColourEncoder("next"))


def upgrade(index, _):
    index.log.status(), index.search("heron")


# Each step is acknowledged when it returns. It takes the index, and the folder that `prepare` filled.
STEPS = {
    "add": [
        lambda index, root: index.add(root / "new"),
        click,
        lambda index, root: index.add(),
    ],
    "remove": [
        lambda index, root: index.remove(root / "old" / "0.png"),
        lambda index, root: index.hide(root / "old" / "1.png"),
        lambda index, root: index.remove(root / "old" / "inner", root / "shop" / "rows.csv"),
    ],
    "learn": [
        lambda index, root: index.learn(root / "second.jsonl"),
        lambda index, root: index.concepts.answer("ripe", no=index.search("blue", method="text")[0].id),
        lambda index, root: index.learn(root / "third.jsonl"),
    ],
    "migrate catalogue": [upgrade],
    "migrate log": [upgrade],
    "reembed": [reembed],
    "forget": [
        lambda index, root: index.log.forget("bob"),
        lambda index, root: index.log.forget_all(),
    ],
}
ALL_OR_NOTHING = {"remove", "migrate catalogue", "migrate log"}
_SAMPLES = {"migrate catalogue": "catalogue-1", "migrate log": "catalogue-2_activity-1"}

_FACTS = {
    "catalogue.db": [
        "SELECT location FROM sources",
        "SELECT location, description, id, is_hidden FROM places JOIN pictures ON picture = pictures.row "
        "WHERE NOT is_due",
        "SELECT id, look, family, data FROM pictures JOIN features ON picture = row "
        "WHERE family NOT LIKE 'vector %'",  # which are the next model's
        "SELECT value FROM settings WHERE name = 'space'",
        "SELECT aliases.id, pictures.id FROM aliases JOIN pictures ON picture = row",
        "SELECT target, look FROM rules JOIN caught ON rule = row",
    ],
    "activity.db": [
        "SELECT id, text, client FROM visits",
        "SELECT id, text, thing, action FROM events JOIN visits ON visit = row",
        "SELECT concept, picture, answer FROM answers",
    ],
}
_WORKED_OUT = [
    "SELECT id, text, shown, is_repeat FROM visits",
    "SELECT text, visits, people FROM topics",
    "SELECT * FROM favourites",
    "SELECT * FROM things",
    "SELECT value FROM settings WHERE name IN ('bias', 'is erasing', 'is uncounted')",
]


def prepare(root):
    """An index with a past, whose sources have changed since. Returns each scenario's index."""
    for n in range(10):
        save(root / "old" / ("inner" if n > 6 else "") / f"{n}.png", COLOURS[n % 6], "red", n / 12)
    rows = [f"{key},{save(root / 'shop' / f'{key}.png').name},heron {key}" for key in "abcd"]
    (root / "shop" / "rows.csv").write_text("\n".join(["sku,path,caption", *rows]))
    for seed, name in enumerate(("first", "second")):
        written(root / f"{name}.jsonl", *random_log(random.Random(seed), 30))
    third = [(search(f"t{n}", f"red {n % 7}", second=n), event(f"t{n}", "b", n + 1)) for n in range(40)]
    written(root / "third.jsonl", *(record for pair in third for record in pair))
    with Index(root / "index", model=ColourEncoder()) as index:
        index.add(root / "old", ocr=False), index.add(root / "shop" / "rows.csv", columns=Columns(key="sku"))
        index.hide(root / "old" / "2.png"), index.learn(root / "first.jsonl")
        index.concepts.add("ripe", "red"), index.concepts.answer("ripe", yes=index.search("red")[0].id)
        index.counts("red")
        Shelf.now(index.path / "trained").put("some", {"weights": np.arange(9.0)})

    for n in range(14):
        save(root / "new" / f"heron {n}.png", COLOURS[n % 6], "blue", n / 16)
    shutil.copy(root / "old" / "0.png", root / "new" / "copy.png")
    (root / "new" / "broken.png").write_bytes((root / "old" / "0.png").read_bytes()[:40])
    (root / "old" / "3.png").unlink(), save(root / "old" / "4.png", "yellow")
    (root / "old" / "2.png").rename(root / "old" / "moved.png")
    (said := PngImagePlugin.PngInfo()).add_text("Description", "a new caption")
    Image.open(root / "old" / "5.png").save(root / "old" / "5.png", pnginfo=said)
    (root / "shop" / "rows.csv").write_text(
        "\n".join(["sku,path,caption", *rows]).replace("heron a", "stork")
    )
    olds = {name: unpacked(sample, root / sample) / "index" for name, sample in _SAMPLES.items()}
    return dict.fromkeys(STEPS, root / "index") | olds


@contextmanager
def opened(folder):
    """With the model that it names."""
    with (
        patch("intently.store.model.SiglipEncoder", lambda name, *_: ColourEncoder(name)),
        Index(folder) as index,
    ):
        yield index


def facts(folder):
    """What has been settled. Finishing a step may add to these, but changes none that it has added."""
    found = {(path.name, path.read_bytes()) for path in folder.glob("trained/*")}
    for name, queries in _FACTS.items():
        found |= _rows(folder / name, queries)
    return found


def everything(index):
    """All in which two indexes could differ for a user, with the files that take room."""
    asked = [index.search(words, limit=50) for words in ("red", "heron", '"new caption"', "")]
    answers = [[(hit.id, hit.location, round(hit.score, 4)) for hit in hits] for hits in asked]
    left = [path for each in ("previews/*/*", "**/*.partial", "importing*") for path in index.path.glob(each)]
    files, status = {path.relative_to(index.path) for path in left}, index.status()
    tallies = _rows(index.path / "activity.db", _WORKED_OUT)
    return facts(index.path), tallies, answers, files, status.sources, status.skipped


def _rows(path: Path, queries):
    if not path.exists():
        return set()
    with closing(sqlite3.connect(path)) as db:
        return {(sql, *row) for sql in queries for row in db.execute(sql)}
