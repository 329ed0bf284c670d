"""Concepts, their answers and their links, in activity.db. What writes runs within a transaction."""

from collections.abc import Iterable
from typing import NamedTuple

from intently.store.activity.access import Activity, setting, tick
from intently.store.database import Database

_EDITION = "concepts"

Answer = tuple[str, bool | None]  # a picture's id, with yes, no, or None if it was skipped


class Entry(NamedTuple):
    key: str
    name: str
    prompt: str
    opposite: str = ""
    version: int = 0  # it rises with every change to the concept or its answers


def edition(activity: Activity) -> int:
    """It rises with every change that the owner makes, and is 0 until somebody uses a concept."""
    return int(activity.setting(_EDITION, 0))


def entries(db: Database) -> dict[str, Entry | None]:
    """By key, with None for a concept that was removed."""
    rows = db.rows("SELECT is_removed, key, name, prompt, opposite, version FROM concepts ORDER BY key")
    return {row[1]: None if row[0] else Entry(*row[1:]) for row in rows}


def answers(db: Database, key: str) -> list[Answer]:
    """The oldest first."""
    rows = db.rows("SELECT picture, answer FROM answers WHERE concept = ? ORDER BY row", key)
    return [(picture, None if answer is None else bool(answer)) for picture, answer in rows]


def answer_count(db: Database, key: str) -> int:
    return int(db.value("SELECT count(*) FROM answers WHERE concept = ?", key))


def links(db: Database) -> list[tuple[str, str, float]]:
    return db.rows("SELECT keyword, concept, weight FROM links ORDER BY keyword, weight DESC, concept")


def put_concept(db: Database, entry: Entry, given: Iterable[Answer] = ()) -> None:
    db.rows("INSERT OR REPLACE INTO concepts VALUES (?, ?, ?, ?, ?, 0)", *entry[:-1], tick(db, _EDITION))
    db.each(
        "INSERT OR REPLACE INTO answers (concept, picture, answer) VALUES (?, ?, ?)",
        ((entry.key, *answer) for answer in given),
    )


def delete_answers(db: Database, key: str, ids: Iterable[str]) -> None:
    db.each("DELETE FROM answers WHERE concept = ? AND picture = ?", ((key, id) for id in ids))


def remove_concept(db: Database, key: str) -> None:
    """A mark stays, or a starter would come back."""
    db.rows("INSERT OR REPLACE INTO concepts VALUES (?, '', '', '', ?, 1)", key, tick(db, _EDITION))
    for table in ("answers", "links", "choices"):
        db.rows(f"DELETE FROM {table} WHERE concept = ?", key)


def put_link(db: Database, keyword: str, key: str, weight: float) -> None:
    db.rows("INSERT OR REPLACE INTO links VALUES (?, ?, ?)", keyword, key, weight)
    db.rows("DELETE FROM links WHERE NOT weight")
    tick(db, _EDITION)


def put_choice(db: Database, visit: str, stamp: int, key: str) -> None:
    """Note the concept that a visit's searcher chose."""
    db.rows(
        "INSERT OR IGNORE INTO choices SELECT row, topic, ? FROM visits WHERE id = ? AND stamp = ?",
        *(key, visit, stamp),
    )
    if not setting(db, _EDITION):
        tick(db, _EDITION)
