"""Whether visits are logged, for how long they are kept, and under which names."""

import hashlib
import json
import re
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache
from ipaddress import ip_address

from intently.core.errors import QueryError
from intently.core.limits import MAX_RETENTION_DAYS
from intently.core.visits import DAY
from intently.store.activity.access import Activity, set_setting, setting
from intently.store.database import Database

USUAL_RETENTION_DAYS = 730

_FAMILY = "family"
_ADDRESS = re.compile(r"\d{1,3}(\.\d{1,3}){3}|::|([0-9a-fA-F]{1,4}:){7}")


def now() -> int:
    return time.time_ns() // 1_000_000


def is_on(activity: Activity) -> bool:
    return bool(activity.setting("is on", True))


def retention_days(activity: Activity) -> int:
    return int(activity.setting("retention", USUAL_RETENTION_DAYS))


def oldest_kept(activity: Activity) -> int:
    return now() - retention_days(activity) * DAY


def configure(activity: Activity, on: bool | None, days: int | None) -> None:
    if days is not None and not (isinstance(days, int) and 1 <= days <= MAX_RETENTION_DAYS):
        raise QueryError(f"visits are kept for a whole number of days, from 1 to {MAX_RETENTION_DAYS:,}")
    activity.require_writable()
    for name, value in (("is on", on), ("retention", days)):
        if value is not None:
            set_setting(activity.writer, name, value)


def family(db: Database) -> str:
    """Ready the log for a snapshot, whose servers must name clients as it does, and return its name."""
    _drawn(db, "key")
    return _drawn(db, _FAMILY)


def has_snapshots(activity: Activity) -> bool:
    return bool(activity.setting(_FAMILY))


def pseudonyms(db: Database) -> Callable[[str], str]:
    """Gives the name under which a client is logged: its own, unless that holds an IP address."""

    @cache
    def key() -> bytes:
        return bytes.fromhex(_drawn(db, "key"))

    @lru_cache(1024)
    def hidden(client: str) -> str:
        if not _ADDRESS.search(client):
            return client
        with suppress(ValueError):
            client = str(ip_address(client))
        return hashlib.blake2b(client.encode(errors="replace"), digest_size=12, key=key()).hexdigest()

    return lambda client: hidden(client) if "." in client or ":" in client else client


def _drawn(db: Database, name: str) -> str:
    """A setting that is drawn at random when it is first needed."""
    if not setting(db, name):
        db.rows("INSERT OR IGNORE INTO settings VALUES (?, ?)", name, json.dumps(secrets.token_hex(16)))
    return str(setting(db, name))
