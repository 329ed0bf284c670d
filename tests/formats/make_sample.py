"""Makes a small index with the code of a git revision, as an archive for test_stored_formats.py.

    python tests/formats/make_sample.py HEAD

The archive is named for the formats in it, and holds the generated originals, the index and, once that
code can take one, a snapshot. A sample of a released format is never made again.
"""

import io
import json
import os
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

HERE = Path(__file__).resolve().parent
PAINTS = ["red", "red", "red", "lime", "blue", "yellow", "white", "black"]
CAPTIONS = ["grey heron", "heron at dawn", "old barn", "tree frog", "blue whale", "Bücher", "swan", "secret"]


def fill(folder):
    """It runs on the revision's code, and uses whatever that has."""
    from helpers import ColourEncoder, drawn
    from intently import Columns, Index

    (photos := folder / "photos").mkdir()
    rows = ["sku,path,caption,rights"]
    for n, (paint, caption) in enumerate(zip(PAINTS, CAPTIONS, strict=True)):
        drawn(paint, "white", n / 20, mark=n).save(photos / f"{n}.png")
        rows.append(f"k{n},{n}.png,{caption},{'closed' if caption == 'secret' else 'open'}")
    (photos / "rows.csv").write_text("\n".join(rows), encoding="utf-8")
    with Index(folder / "index", model=ColourEncoder()) as index:
        index.add(photos / "rows.csv", columns=Columns(key="sku"))
        ids = {hit.key: hit.id for hit in index.search()}
        (index.path / "synonyms.txt").write_text("egret, heron\n")
        if hasattr(index, "hide"):
            index.hide("rights=closed")
        if hasattr(index, "learn"):
            index.log.configure(retention_days=36_500)
            (log := folder / "log.jsonl").write_text("\n".join(map(json.dumps, clicks())))
            index.learn(log)
            index.concepts.add("ripe", "red")
            index.concepts.answer("ripe", yes=ids["k0"], no=ids["k3"])
            pairs = [f"fancy,{ids[f'k{n + 1}']},{ids[f'k{n}']}" for n in range(5)]
            (table := folder / "pairs.csv").write_text("\n".join(["attribute,more,less", *pairs]))
            index.train("whittle", table)
        if hasattr(index, "snapshot"):
            index.snapshot(folder / "snapshot")


def clicks():
    for n in range(6):
        common = {"query_id": f"q{n}", "client_id": f"c{n}", "timestamp": f"2025-01-0{n + 1}T12:00:00Z"}
        yield common | {"user_query": "red", "query_response_hit_ids": ["k0", "k1", "k2"]}
        yield common | {"action_name": "click", "event_attributes": {"object": {"object_id": "k2"}}}


def format_of(path):
    with closing(sqlite3.connect(path)) as db:
        return f"{path.stem}-{db.execute('PRAGMA user_version').fetchone()[0]}"


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


def make(revision):
    with TemporaryDirectory() as code, TemporaryDirectory(prefix="sample-") as made:
        tree = subprocess.check_output(["git", "archive", revision, "src", "tests"], cwd=HERE.parents[1])
        with tarfile.open(fileobj=io.BytesIO(tree)) as archive:
            archive.extractall(code)
        paths = os.pathsep.join(os.path.join(code, part) for part in ("src", "tests", "tests/support"))
        settings = os.environ | {"PYTHONPATH": paths, "INTENTLY_OCR": "0"}
        subprocess.run([sys.executable, __file__, "--fill", made], env=settings, check=True)
        name = "_".join(map(format_of, sorted(Path(made).glob("index/*.db"), reverse=True)))
        with tarfile.open(HERE / f"{name}.tar.xz", "x:xz") as archive:
            for folder in sorted(Path(made).glob("*/")):
                archive.add(folder, folder.name, filter=anonymous)


if __name__ == "__main__":
    fill(Path(sys.argv[2])) if sys.argv[1] == "--fill" else make(sys.argv[1])
