"""Click logs for tests, and what an index holds after reading them."""

import json
import shutil
import sqlite3
import time
from contextlib import closing

import numpy as np
import pytest

from helpers import ColourEncoder, save
from intently import Columns, Index
from intently.core.visits import iso_time

START = (int(time.time()) // 86400 - 10) * 86_400_000


def at(second):
    return iso_time(START + round(1000 * second))


def search(id, text="red", hits="abc", second=0, client="ann", **attributes):
    record = {"query_id": id, "user_query": text, "client_id": client, "query_attributes": attributes}
    record |= {} if second is None else {"timestamp": at(second)}
    return record | ({} if hits is None else {"query_response_hit_ids": list(hits)})


def event(id, item, second=1, action="click", client="ann", **position):
    attributes = {"object": {"object_id": item}, "position": position}
    common = {"query_id": id, "client_id": client, "timestamp": at(second)}
    return common | {"action_name": action, "event_attributes": attributes}


def written(path, *records):
    lines = (each if isinstance(each, bytes) else json.dumps(each).encode() for each in records)
    path.write_bytes(b"".join(line + b"\n" for line in lines))
    return path


def rows(index, sql):
    with closing(sqlite3.connect(index.path / "activity.db")) as db:
        return db.execute(sql).fetchall()


def visits(index):
    """Each one's query, the keys that it showed, and its events as "action key position*count"."""
    keys, found = dict(rows(index, "SELECT number, key FROM things")), []
    for row, text, shown in rows(index, "SELECT row, text, shown FROM visits ORDER BY time, id, text"):
        listed = shown and "".join(keys.get(each, "?") for each in np.frombuffer(shown, "<i8").tolist())
        events = rows(index, f"SELECT action, thing, position, count FROM events WHERE visit = {row}")
        said = [f"{what} {keys[thing]} {place}" + f"*{n}" * (n > 1) for what, thing, place, n in events]
        found.append((text, listed, *sorted(said)))
    return found


def learned(index):
    """All that searches read, without the numbers that depend on a log's history."""
    queries = [
        "SELECT id, stamp, text, topic, time, client, shown, skipped, columns, matches, is_narrowed, "
        "is_repeat FROM visits",
        "SELECT id, stamp, text, thing, action, events.time, position, count "
        "FROM events JOIN visits ON visit = row",
        "SELECT number, text, clicked_at, visits, people FROM topics",
        "SELECT * FROM favourites",
        "SELECT * FROM things",
        "SELECT value FROM settings WHERE name = 'bias'",
    ]
    return [sorted(rows(index, sql), key=repr) for sql in queries]


def random_log(rng, count=40, clients=("ann", "bob", "cy")):
    """With reused ids, conflicting records, impressions, repeats, and events without a query."""
    records = []
    for _ in range(count):
        id, second, client = f"q{rng.randrange(count)}", rng.randrange(4), rng.choice(clients)
        hits = rng.choice([None, rng.sample("abcdx", 4), rng.sample("abcd", 3)])
        said = rng.choice([{}, {"offset": 20, "columns": 4}, {"narrowed": True, "matches": 0}])
        records.append(search(id, rng.choice(["red", "Red", "blue"]), hits, second, client, **said))
        for _ in range(rng.randrange(5)):
            action = rng.choice(["click", "click", "impression", "purchase", "dislike", "page_exit"])
            id = rng.choice([id, id, id, "absent"])
            records.append(
                event(id, rng.choice("abcdx"), second + 1, action, client, ordinal=rng.randrange(1, 5))
            )
    return records


@pytest.fixture(scope="module")
def stock(tmp_path_factory):
    """The folder of four red products, with the keys a to d, and of their index."""
    folder = tmp_path_factory.mktemp("stock").resolve()
    lines = [f"{key},{save(folder / f'{number}.png').name}\n" for number, key in enumerate("abcd")]
    (folder / "products.csv").write_text("".join(["sku,path\n", *lines]))
    with Index(folder / "index", model=ColourEncoder()) as index:
        index.add(folder / "products.csv", columns=Columns(key="sku"))
    return folder


@pytest.fixture
def shop(stock, tmp_path, encoder):
    with Index(shutil.copytree(stock / "index", tmp_path / "index"), model=encoder) as index:
        yield index
