"""A connection to one of an index's databases, which is checked and migrated on opening."""

import os
import re
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from intently.core.errors import DamagedError, StoreError
from intently.store.folder import ANEW, is_on_full_disk, is_sealed

OLDEST_SQLITE = (3, 36)  # 3.35 brought RETURNING, and needed five patches
_MOST_FLAWS = 3
# Builds differ in their defaults, and on macOS a plain fsync does not reach the disk.
_PRAGMAS = ("synchronous = FULL", "fullfsync = ON", "foreign_keys = ON", "secure_delete = ON")
_PATIENCE_SECONDS = 30.0


class Format(NamedTuple):
    application_id: int
    migrations: Sequence[Callable[[sqlite3.Connection], None]]
    remedy: str  # for a damaged file


class Database:
    """One connection, which threads may share. In a snapshot it only reads."""

    def __init__(self, path: Path, format: Format) -> None:
        _require_sqlite()
        self._path, self._turn = path, threading.RLock()
        sealed = is_sealed(path.parent)
        self._application_id, self._migrations = format.application_id, format.migrations
        self.remedy = ANEW if sealed else format.remedy
        name = unchanging(path) if sealed else path
        with self._using():
            self._db = sqlite3.connect(
                name, _PATIENCE_SECONDS, isolation_level=None, check_same_thread=False, uri=sealed
            )
        try:
            is_current = self._checked_version() == len(self._migrations)
            if sealed:
                if not is_current:
                    raise outdated(path.parent)
                return
            self._insisting("PRAGMA journal_mode = WAL")  # for this SQLite does not always wait by itself
            for pragma in _PRAGMAS:
                self.rows(f"PRAGMA {pragma}")
            if not is_current:
                self._migrate()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self._turn:
            self._db.close()

    def rows(self, sql: str, *parameters: Any) -> list[Any]:
        with self._using():
            return self._db.execute(sql, parameters).fetchall()

    def stream(self, sql: str, *parameters: Any) -> Iterator[Any]:
        """Yield rows that are too many to hold. Other threads wait until the last one."""
        with self._using():
            yield from self._db.execute(sql, parameters)

    def value(self, sql: str, *parameters: Any) -> Any:
        """The first column of the first row, or None."""
        return next((row[0] for row in self.rows(sql, *parameters)), None)

    def each(self, sql: str, parameters: Iterable[Sequence[Any]]) -> None:
        with self._using():
            self._db.executemany(sql, parameters)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._using(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    def flaws(self) -> list[str]:
        """What SQLite finds wrong with the file, its indexes or its references."""
        if (found := self.rows(f"PRAGMA main.integrity_check({_MOST_FLAWS})")) != [("ok",)]:
            return [f"{self._path} is damaged ({' '.join(found[0][0].split())})"]
        broken = self.rows('SELECT "table", parent, count(*) FROM pragma_foreign_key_check GROUP BY 1, 2')
        return [f"{table} that refer to missing {parent}: {count:,}" for table, parent, count in broken]

    def counted(self, rows_by_name: Mapping[str, str]) -> list[str]:
        """Each name that has any rows, with their number."""
        counts = {name: self.value(f"SELECT count(*) FROM {rows}") for name, rows in rows_by_name.items()}
        return [f"{name}: {count:,}" for name, count in counts.items() if count]

    @property
    def version(self) -> int:
        return int(self.value("PRAGMA user_version"))

    @property
    def edition(self) -> int:
        """It changes whenever another connection has committed."""
        return int(self.value("PRAGMA data_version"))

    @contextmanager
    def _using(self) -> Iterator[None]:
        try:
            with self._turn:
                yield
        except sqlite3.Error as error:
            if _code_of(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise DamagedError(f"{self._path} is damaged ({error})", self.remedy) from error
            # It is an I/O error if there is no room for the shared memory that even a reader needs.
            is_full = _code_of(error) == sqlite3.SQLITE_IOERR and is_on_full_disk(self._path.parent)
            raise StoreError(
                f"cannot use {self._path}: {'the disk is full' if is_full else error}"
            ) from error

    def _insisting(self, sql: str, *parameters: Any) -> list[Any]:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            try:
                return Database.rows(self, sql, *parameters)
            except StoreError as error:
                if _code_of(error.__cause__) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.0005)

    def _checked_version(self) -> int:
        [(application, version, tables)] = self.rows(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        )
        if tables and application != self._application_id:
            raise StoreError(f"{self._path} is a database, but not one of Intently's")
        if version > len(self._migrations):
            raise StoreError(
                f"the index in {self._path.parent} has format {version}, and this version of Intently "
                f"reads up to {len(self._migrations)}; upgrade Intently"
            )
        return int(version)

    def _migrate(self) -> None:
        with self.transaction():
            done = self._checked_version()  # another process may have been first
            for migration in self._migrations[done:]:
                migration(self._db)
            self.rows(f"PRAGMA user_version = {len(self._migrations)}")


def _require_sqlite() -> None:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise StoreError(
            f"this Python has SQLite {sqlite3.sqlite_version}, and Intently needs "
            f"{'.'.join(map(str, OLDEST_SQLITE))} or later; use a Python from python.org, uv or conda-forge"
        )


def _code_of(error: BaseException | None) -> int:
    """SQLite's primary result code, or 0."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def unchanging(path: Path) -> str:
    """The URI by which SQLite reads a file without locking it, and without writing anything beside it."""
    return f"{path.absolute().as_uri()}?mode=ro&immutable=1"


def outdated(snapshot: Path) -> StoreError:
    return DamagedError(
        f"the snapshot in {snapshot} is incomplete, or of another version of Intently",
        f"take a new one, or make an index of it with: intently restore {snapshot} --index NEW",
    )


def is_database(path: Path) -> bool:
    """SQLite does the looking: to close a database by any other means drops this process's locks on it."""
    try:
        if not (path.is_file() and path.stat().st_size):
            return False
        with closing(sqlite3.connect(unchanging(path), uri=True)) as db:
            return bool(db.execute("PRAGMA schema_version").fetchone())
    except OSError:
        return False
    except sqlite3.Error as error:
        return error.sqlite_errorcode == sqlite3.SQLITE_CORRUPT


def is_part_of_database(path: Path) -> bool:
    """Whether it is a database, or one of the files that SQLite keeps beside one."""
    return is_database(Path(re.sub("-(wal|shm)$", "", os.path.realpath(path))))


def copy_database(source: Path, target: Path) -> None:
    """As it is at one moment, while others write on. The copy is one file, and holds nothing deleted."""
    try:
        with closing(sqlite3.connect(source, _PATIENCE_SECONDS)) as db:
            db.execute("VACUUM INTO CAST(? AS TEXT)", [bytes(target)])
    except sqlite3.Error as error:
        raise StoreError(f"cannot copy {source}: {error}") from error
